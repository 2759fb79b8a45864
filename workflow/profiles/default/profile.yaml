# A job that was cut short is simply run again.
rerun-incomplete: true
# The jobs form one chain with a fan in it, so there is nothing for a solver to optimise.
scheduler: greedy
# Spares each job a second Snakemake. A long job still gets a process of its own.
force-use-threads: true
