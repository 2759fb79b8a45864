# Needs snakemake-executor-plugin-slurm, and a file system that the nodes share.
executor: slurm
jobs: 100
# No cap on the cores of all jobs together. Without it, a dry run shows one thread a job.
cores: 100000
# The most threads that one job asks for. Lower it to fit your nodes.
max-threads: 16
latency-wait: 60
# A retry asks for twice the memory and time.
retries: 1
# This also suits a cluster that keeps no accounting database.
slurm-status-command: squeue
