$schema: "https://json-schema.org/draft/2020-12/schema"
description: The keys of the polars_tsp workflow. A key without a value takes its default.
type: object
additionalProperties: false
properties:
  # Files
  input:
    type: string
    description: The table, as CSV, TSV (gzipped or not), Parquet, Arrow or xlsx. By default, the Golub table.
  target:
    type: string
    description: The column of classes or amounts. Needed with an input.
  outdir:
    type: string
    description: The folder for the results.
  shards:
    type: integer
    minimum: 1
    maximum: 10000
    description: How many jobs share the search. It never changes a result.
  signature:
    type: boolean
    description: Also fit and cross-validate a classifier, where the target allows one.
  # Reading the table
  id:
    type: string
    description: The column of sample ids, if it is not found without help.
  features_in_rows:
    type: boolean
    description: The file has a row for each gene and a column for each sample.
  labels:
    type: string
    description: A sample sheet, from which target and strata are joined by id.
  exclude:
    type: array
    items: {type: string}
    description: Columns to leave out, such as covariates.
  features:
    type: array
    items: {type: string}
    description: Search only these columns.
  classes:
    type: array
    items: {type: string}
    description: Keep only the samples of these classes.
  strata:
    type: string
    description: The column of batches, permuted within and held out whole.
  sheet:
    type: string
    description: The sheet of a workbook that has several tables.
  separator:
    type: string
    description: One character, or tab, comma, semicolon, pipe or space.
  decimal:
    type: string
    description: The decimal mark, a point or a comma.
  # The search
  k:
    type: integer
    description: How many pairs to list.
  top_k:
    type: integer
    description: Overrides k, since Snakemake's --config refuses a key of one letter.
  nperm:
    type: integer
    description: How many permutations repeat the search.
  seed:
    type: integer
    description: By default, one is drawn and kept.
  disjoint:
    type: boolean
    description: Use each feature in one pair at most.
  both_orders:
    type: boolean
    description: Also try b >= a, which differs where values tie.
  tie_break:
    type: string
    description: Among equal scores, margin or order.
  task:
    type: string
    description: classification or regression, where the target's values leave it open.
  bins:
    type: integer
    description: The quantile bins into which the search cuts a numeric target.
  depth:
    type: string
    description: check, thin or keep, for unequal sequencing depth.
  scale:
    type: boolean
    description: Standardise each feature before the search.
  sep:
    type: string
    description: What joins the two names of a pair.
  # Relief
  estimator:
    type: string
    description: By default ReliefFexpRank, or RReliefFexpRank for regression.
  ties:
    type: string
    description: corelearn or shared, for neighbours tied at the last place.
  relief_iterations:
    type: integer
    description: Rows to sample, or 0 for all.
  k_nearest_equal:
    type: integer
    description: Neighbours of equal weight.
  k_nearest_exp_rank:
    type: integer
    description: Neighbours weighted by rank or distance.
  quotient_exp_rank_distance:
    type: number
    description: How slowly weights fall with rank.
  num_attr_proportion_equal:
    type: number
    description: The share of a feature's range that counts as equal.
  num_attr_proportion_different:
    type: number
    description: The share of a feature's range that counts as different.
  cost_matrix:
    type: array
    items: {type: array, items: {type: number}}
    description: Costs, with a row for each true class and a column for each predicted one.
  attr_evaluation_instances:
    type: integer
    description: The most rows to use, or 0 for all.
  binary_evaluation:
    type: boolean
    description: Score each feature by its best split in two.
  discretization_sample:
    type: integer
    description: The cut points to try, or 0 for all.
  binary_evaluate_numeric_attributes:
    type: boolean
    description: MyopicReliefF cuts a numeric feature in two.
  min_node_weight_est:
    type: number
    description: The fewest rows on a side of a cut.
  discretization_lookahead:
    type: integer
    description: The further cuts to try when none improves.
