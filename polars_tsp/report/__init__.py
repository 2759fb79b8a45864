"""Results for people to read: the report, the plots and the printed forms.

Importing this loads neither matplotlib nor jinja2.
"""

from polars_tsp.report.page import render_report

__all__ = ["render_report"]
