# A job that was cut short is simply run again.
rerun-incomplete: true
