"""The features' names: a map from probes to genes, names that repeat, and dates among them."""

from collections import defaultdict

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import FilePath, counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.frames import numeric_matrix
from polars_tsp.data.names import find_candidates, folded, match_names, matching
from polars_tsp.data.words import as_labels
from polars_tsp.io.formats.registry import open_sheet
from polars_tsp.io.layout import Collapse, Layout, Notes
from polars_tsp.io.parse.table import frame_of

_GENE_WORDS = ("symbol", "genename", "gene")
_BETWEEN_GENES = "///"  # As GEO and Affymetrix list the several genes of a probe.
_MONTH = "(Feb|Mar|Apr|Sep|Oct|Nov|Dec)"
_DATE = (
    rf"\d\d?[-. ](?i:{_MONTH})(-\d+)?|{_MONTH}-\d\d?|\d{{4}}[-/]\d\d?[-/]\d\d?([ T]00:00:00[.0]*)?"
    r"|\d\d?[/.]\d\d?[/.]\d\d(\d\d)?"
)
_DAY_NUMBER = r"(3[6-9]|4\d)\d{3}"


def genes_of(
    probes: list[str], path: FilePath, layout: Layout, notes: Notes, *, stacked: bool
) -> dict[str, str]:
    """The gene of each probe that the map gives exactly one."""
    table = open_sheet(path, Layout(encoding=layout.encoding), notes).table
    if len(table.names) < 2:
        raise InputError(f"{table.source} needs two columns, the probe and its gene.")
    # The map may have no header, and a header is no probe.
    columns = [[name, *table.text(p)] for p, name in enumerate(table.names)]
    counts = [len(set(probes).intersection(column)) for column in columns]
    if not any(counts):
        counts = [len(find_candidates(probes, each, barcodes=False)) for each in columns[:3]]
    if not any(counts):
        raise InputError(
            f"No feature of the table ({listing(probes, most=3)}) is in {table.source} "
            f"({listing(columns[0][1:], most=3)}). Check {ref('gene_map')}."
        )
    key = counts.index(max(counts))
    signs = [[word in folded(name) for word in _GENE_WORDS] for name in table.names]
    value = max((p for p in range(len(columns)) if p != key), key=signs.__getitem__)
    if stacked and (signs[key], key) > (signs[value], value):
        return {name: name for name in probes}  # The map is for another of the files.
    genes: dict[str, set[str]] = defaultdict(set)
    for probe, gene in zip(columns[key], as_labels(pl.Series(columns[value])), strict=True):
        genes[probe] |= {name.strip() for name in (gene or "").split(_BETWEEN_GENES)} - {""}
    matches = match_names(probes, genes)
    if sentence := matches.sentence(f"features and probes of {table.source}"):
        notes.warn("respelt", sentence)
    notes.add("gene_map", f"Named the features by {table.names[value]!r} of {table.source}.")
    return {
        name: min(genes[probe]) for name, probe in matches.found.items() if len(genes[probe]) == 1
    }


def collapsed(frame: pl.DataFrame, names: list[str], how: Collapse, notes: Notes) -> pl.DataFrame:
    """The frame with one column for the numeric ones that share one of `names`."""
    columns, groups = frame.get_columns(), defaultdict(list)
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        groups[name if column.dtype.is_numeric() else (column.name,)].append(position)
    repeats = [group for group in groups.values() if len(group) > 1]
    parts = [columns[position] for group in repeats for position in group]
    values = numeric_matrix(frame, [part.name for part in parts])
    for group, end in zip(repeats, np.cumsum([len(group) for group in repeats]), strict=True):
        merged = pl.Series(_merged(values[:, end - len(group) : end], how), nan_to_null=True)
        is_whole = how != "mean" and all(columns[p].dtype.is_integer() for p in group)
        columns[group[0]] = merged.cast(pl.Int64) if is_whole else merged
    notes.add(
        "collapsed",
        f"Merged {counted(len(parts), 'feature')} into {len(repeats):,}, by their {how}.",
    )
    firsts, own = [group[0] for group in groups.values()], frame.columns
    return frame_of([columns[p] for p in firsts], [own[p] for p in firsts])


def warn_of_dates(names: list[str], source: str, notes: Notes) -> None:
    found = matching(names, f"{_DATE}|{_DAY_NUMBER}")
    if found and 2 * len(matching(names, r"[\d.]+")) > len(names):
        found = matching(names, _DATE)  # Among Entrez ids, 44256 is no day.
    if found:
        notes.warn(
            "dates",
            f"Some features of {source} are named like dates: {listing(names[p] for p in found)}.",
            "A spreadsheet does that to genes such as SEPT2; restore their names.",
        )


def _merged(values: NDArray[np.float64], how: Collapse) -> NDArray[np.float64]:
    """Missing values are passed over, unless a sample has no other."""
    present = np.ma.masked_array(values, np.isnan(values))
    if how == "highest":
        return values[:, present.mean(axis=0).filled(-np.inf).argmax()]
    return np.asarray(
        (present.sum(axis=1) if how == "sum" else present.mean(axis=1)).filled(np.nan)
    )
