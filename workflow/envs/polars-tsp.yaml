# What polars_tsp and its workflow need. Install the package into it, and start Snakemake from it:
# every job runs on the Python that runs Snakemake, so that all steps agree on their versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - polars>=1.44,<3
  - numpy>=2,<3
  - numba>=0.62,<1
  - jinja2>=3.1,<4
  - matplotlib-base>=3.9,<4
  - psutil>=6
  - tqdm>=4.66,<5
  - typer>=0.16,<1
  - pip
  - pip:
      - snakemake>=9.27,<10
