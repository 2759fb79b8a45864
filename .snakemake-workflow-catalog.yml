usage:
  mandatory-flags:
    desc: Install polars-tsp[workflow] first, since the rules call the package.
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
