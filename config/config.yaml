# Override these with --configfile, or with --config key=value. An empty key takes its default.
# `polars-tsp workflow --schema` describes every key.

# The table, and its column of classes, amounts or follow-up times. By default, the Golub table.
input:
target:

# Tables of other cohorts, on which the signature is tested.
validation:

outdir: results
shards: 2
