"""The Relief family of feature scores, with CORElearn's numbers, and its permutation test."""

from polars_tsp.relief.estimators import ESTIMATORS, EstimatorName
from polars_tsp.relief.options import ReliefOptions
from polars_tsp.relief.result import PermuteResult
from polars_tsp.relief.scoring import permute, score
from polars_tsp.relief.tuning import Ties

__all__ = [
    "ESTIMATORS",
    "EstimatorName",
    "PermuteResult",
    "ReliefOptions",
    "Ties",
    "permute",
    "score",
]
