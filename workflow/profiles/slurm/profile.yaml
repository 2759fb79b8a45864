# Needs snakemake-executor-plugin-slurm, and a file system that the nodes share.
executor: slurm
jobs: 100
# The most threads that one job asks for. Lower it to fit your nodes.
max-threads: 16
latency-wait: 60
# A retry asks for twice the memory and time.
retries: 1
# These two also suit a cluster that keeps no accounting database.
slurm-status-command: squeue
slurm-no-account: true
