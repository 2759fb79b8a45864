"""The `polars-tsp` command."""

from polars_tsp.cli.app import main, run

__all__ = ["main", "run"]
