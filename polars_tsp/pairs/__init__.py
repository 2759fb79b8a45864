"""One Boolean column for each pair of features: is the first at least the second?"""

from polars_tsp.pairs.expressions import at_least, transform_struct
from polars_tsp.pairs.frames import transform
from polars_tsp.pairs.options import Pairs
from polars_tsp.pairs.relations import kendall, kendall_inverse

__all__ = ["Pairs", "at_least", "kendall", "kendall_inverse", "transform", "transform_struct"]
