"""Mutual information between features and a target, and praznik's selectors."""

from polars_tsp.information.criteria import Method
from polars_tsp.information.expressions import score_expr
from polars_tsp.information.frames import scores, select

__all__ = ["Method", "score_expr", "scores", "select"]
