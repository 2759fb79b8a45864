"""The report: one HTML file that needs nothing else."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from polars_tsp._core.installation import installed_versions
from polars_tsp.report.downloads import Download
from polars_tsp.report.finding import (
    caution,
    count_held,
    finding,
    further_notes,
    headline,
    markers_found,
    pairs_adding,
)
from polars_tsp.report.methods import methods
from polars_tsp.report.signature import SignatureSection
from polars_tsp.report.tables import (
    marker_table,
    pair_table,
    relief_table,
    shares_in_words,
    stratum_table,
)
from polars_tsp.report.templating import fill
from polars_tsp.results import (
    FEWEST_PAIRS_FOR_RELIEF,
    Recorded,
    ScreenRecord,
    SignatureRecord,
    ValidationRecord,
)

_MOST_TABLE_ROWS, _MOST_GENES, _MOST_STRATUM_ROWS = 1_000, 15, 30


def render_report(
    result: ScreenRecord,
    *,
    input_name: str | None = None,
    input_notes: Sequence[str] = (),
    versions: Mapping[str, str] | None = None,
    signature: Recorded[SignatureRecord] | None = None,
    validation: Recorded[ValidationRecord] | None = None,
    no_signature: str | None = None,
    cohorts: Mapping[str, Recorded[ValidationRecord]] | None = None,
    pooled: Recorded[ValidationRecord] | None = None,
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
        pooled: Its validation on all of those together.

    >>> from polars_tsp import datasets, screen
    >>> result = screen(datasets.golub()[:, :302], "class", k=5, nperm=99, seed=1)
    >>> "pairs hold up</h1>" in render_report(result, input_name="golub.csv")
    True
    """
    from polars_tsp.report.figures import report_pictures

    section = SignatureSection.of(signature, validation, cohorts or {}, pooled)
    n_strata = len(result.design.strata_names)
    return fill(
        "report.html",
        result=result,
        headline=headline(result),
        finding=finding(result),
        held=count_held(result),
        notes=further_notes(result),
        caution=caution(result),
        tested=result.can_hold_up,
        downsampled=any(note.code == "depth.downsampled" for note in result.coded_notes),
        few_pairs=result.summary.height < FEWEST_PAIRS_FOR_RELIEF,
        table=pair_table(result, _MOST_TABLE_ROWS),
        shares=shares_in_words(result, _MOST_TABLE_ROWS),
        markers=marker_table(result, _MOST_GENES),
        markers_found=markers_found(result),
        pairs_adding=pairs_adding(result),
        strata=stratum_table(result, _MOST_STRATUM_ROWS),
        files={
            name: [Download.of_table(name, table)]
            for name, table in (
                ("pairs", result.summary.head(_MOST_TABLE_ROWS)),
                ("markers", result.markers),
                ("pairs-by-stratum", result.by_stratum.head(_MOST_STRATUM_ROWS * n_strata)),
            )
        },
        relief=relief_table(result),
        pictures=None if result.summary.is_empty() else report_pictures(result),
        no_signature=no_signature,
        **section.values(),
        input_name=input_name,
        input_notes=input_notes,
        group_sizes=result.groups.value_counts().sort("group").rows(),
        left_out=_by_reason(result.left_out),
        methods=methods(
            result,
            section.methods(),
            versions or installed_versions(),
        ),
    )


def _by_reason(left_out: Mapping[str, str]) -> dict[str, list[str]]:
    columns = defaultdict(list)
    for name, reason in left_out.items():
        columns[reason].append(name)
    return columns
