"""The pairs of features whose order says most about a target."""

from polars_tsp.ranking.rank import rank
from polars_tsp.search.rules import TieBreak

__all__ = ["TieBreak", "rank"]
