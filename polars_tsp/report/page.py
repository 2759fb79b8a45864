"""The report: one HTML file that needs nothing else."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from polars_tsp._core.checks import counted
from polars_tsp._core.installation import installed_versions
from polars_tsp.report.finding import (
    can_hold_up,
    caution,
    count_held,
    finding,
    further_notes,
    headline,
)
from polars_tsp.report.methods import methods
from polars_tsp.report.signature import signature_methods, signature_values
from polars_tsp.report.tables import (
    NAME_COLUMNS,
    gene_table,
    pair_table,
    relief_table,
    shares_in_words,
)
from polars_tsp.report.text import printable
from polars_tsp.screening.result import FEWEST_PAIRS_FOR_RELIEF
from polars_tsp.stats.permutations import ALPHA

if TYPE_CHECKING:
    from jinja2 import Environment

    from polars_tsp.screening import ScreenResult
    from polars_tsp.signature import Signature, Validation

_MOST_TABLE_ROWS, _MOST_GENES = 1_000, 15


def render_report(
    result: "ScreenResult",
    *,
    input_name: str | None = None,
    input_notes: Sequence[str] = (),
    versions: Mapping[str, str] | None = None,
    signature: "Signature | None" = None,
    validation: "Validation | None" = None,
    no_signature: str | None = None,
    cohorts: Mapping[str, "Validation"] | None = None,
) -> str:
    """The report of a screen, as HTML to be saved in UTF-8. The same result gives the same page.

    Args:
        input_name: The file that the table came from.
        input_notes: Sentences on how it was read.
        versions: Software → version, for the methods. By default, what is installed.
        signature: A signature fitted to the same table.
        validation: Its cross-validation.
        no_signature: A sentence on why there is none.
        cohorts: Its validations on other tables, by their names.

    >>> from polars_tsp import datasets, screen
    >>> result = screen(datasets.golub()[:, :302], "class", k=5, nperm=99, seed=1)
    >>> "pairs hold up</h1>" in render_report(result, input_name="golub.csv")
    True
    """
    from polars_tsp.report.figures import report_pictures

    return fill(
        "report.html",
        result=result,
        headline=headline(result),
        finding=finding(result),
        held=count_held(result),
        notes=further_notes(result),
        caution=caution(result),
        tested=can_hold_up(result.options["nperm"]),
        few_pairs=result.summary.height < FEWEST_PAIRS_FOR_RELIEF,
        table=pair_table(result, _MOST_TABLE_ROWS),
        shares=shares_in_words(result, _MOST_TABLE_ROWS),
        genes=gene_table(result, _MOST_GENES),
        relief=relief_table(result),
        pictures=None if result.summary.is_empty() else report_pictures(result),
        no_signature=no_signature,
        **signature_values(signature, validation, cohorts or {}),
        input_name=input_name,
        input_notes=input_notes,
        group_sizes=result.groups.value_counts().sort("group").rows(),
        left_out=_by_reason(result.left_out),
        methods=methods(
            result,
            signature_methods(signature, validation, cohorts or {}),
            versions or installed_versions(),
        ),
    )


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


def _by_reason(left_out: Mapping[str, str]) -> dict[str, list[str]]:
    columns = defaultdict(list)
    for name, reason in left_out.items():
        columns[reason].append(name)
    return columns
