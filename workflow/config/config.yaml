# The defaults. Override them with --configfile, or with --config key=value.
# ../schemas/config.schema.yaml describes each key.

# Files
input:
target:
outdir: results
shards: 2
signature: true

# Reading the table
id:
features_in_rows: false
labels:
exclude:
features:
classes:
strata:
sheet:
separator:
decimal:

# The search
k: 20
nperm: 999
seed:
disjoint: true
both_orders: true
tie_break: margin
task:
bins: 3
depth: check
scale: false
sep: __

# Relief
estimator:
ties: corelearn
# Relief's other options, such as k_nearest_exp_rank or cost_matrix, are keys too.
