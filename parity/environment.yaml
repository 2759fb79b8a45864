# Live parity against praznik and R's tests. Install the project into it with pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - r-base=4.4
  - r-metafor
  - r-praznik
  - r-proc
  - r-survival
  - rpy2
  - scikit-survival
  - pip
  - pytest
  - hypothesis
