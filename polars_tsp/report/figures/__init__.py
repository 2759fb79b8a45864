"""The figures. Importing this loads matplotlib, so callers import it on first use."""

from polars_tsp.report.figures.compose import (
    plot_permuted,
    plot_screen,
    report_pictures,
    screen_exports,
)

__all__ = ["plot_permuted", "plot_screen", "report_pictures", "screen_exports"]
