"""Filling the HTML templates."""

from functools import cache
from typing import TYPE_CHECKING

from polars_tsp._core.checks import counted
from polars_tsp.report.tables import (
    NAME_COLUMNS,
)
from polars_tsp.report.text import printable
from polars_tsp.results import (
    ALPHA,
)

if TYPE_CHECKING:
    from jinja2 import Environment


def fill(template: str, **values: object) -> str:
    """Every value is escaped, and none is read as a template."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("polars_tsp.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # A file's name can hold bytes that UTF-8 cannot write.
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"alpha": ALPHA, "counted": counted, "name_columns": NAME_COLUMNS}
    environment.filters["thousands"] = "{:,}".format
    return environment
