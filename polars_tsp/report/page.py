"""The report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from polars_tsp.report.finding import finding, headline

if TYPE_CHECKING:
    from polars_tsp.screening import ScreenResult


def render_report(
    result: "ScreenResult",
    *,
    input_name: str | None = None,
    input_notes: Sequence[str] = (),
    versions: Mapping[str, str] | None = None,
    signature: Any = None,
    validation: Any = None,
    no_signature: str | None = None,
) -> str:
    """The report of a screen, as HTML to be saved in UTF-8."""
    import jinja2

    loader = jinja2.PackageLoader("polars_tsp.report")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template("report.html").render(
        result=result,
        headline=headline(result),
        finding=finding(result),
        input_name=input_name,
        notes=[*input_notes, *result.notes, *([no_signature] if no_signature else [])],
        versions=versions or {},
    )
