"""Mutual information between features and a target, and praznik's other scores and selectors."""

from polars_tsp.information.criteria import Method
from polars_tsp.information.expressions import score_expr
from polars_tsp.information.frames import bin, matrix, scores, select
from polars_tsp.information.measures import MatrixName, ScoreName

__all__ = ["MatrixName", "Method", "ScoreName", "bin", "matrix", "score_expr", "scores", "select"]
