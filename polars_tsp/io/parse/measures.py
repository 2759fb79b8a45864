"""Tables with several columns a sample, such as 'Intensity s1' and 'Peptides s1'."""

import re
from collections import defaultdict
from dataclasses import replace

from polars_tsp._core.checks import counted, listing, repeated
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.names import find_name, folded
from polars_tsp.io.layout import Notes
from polars_tsp.io.parse.table import Table

_GAP = r"[\s_.:|()\[\]+-]+"
_QUANTITY = (
    r"(?:PG|EG|FG|PEP)\.\w+|intensity|ibaq|peptides|counts?|reads?|[fr]pkm|[tcr]pm|abundances?"
    r"|area|quantity|signal|p[ ._-]?val(?:ue)?|detection|coverage|psms?|ms/ms|beta|call|stde[rv]+"
)
_QUALIFIER = (
    r"(?:max)?lfq|razor|unique|total|spectral|sequence|reporter|corrected|avg|raw|expected|abs"
    r"|norm(?:ali[sz]ed)?|bead|scaled"
)
_MEASURE = rf"(?:(?:{_QUALIFIER}|{_QUANTITY}){_GAP})*(?:{_QUANTITY})"
_FORMS = (
    r"(?P<sample>.+)\.(?P<measure>(?:PG|EG|FG|PEP)\.\w+)",
    rf"(?P<measure>{_MEASURE}(?:{_GAP}(?:{_QUALIFIER}))*){_GAP}(?P<sample>.*?\w.*?)\W*",
    rf"(?P<sample>.+?){_GAP}(?P<measure>{_MEASURE})\W*",
)
_RUN_NUMBER = re.compile(r"^\[\d+\] ")


def one_measure(
    table: Table, key: int, measure: str | None, notes: Notes, *, declared: bool = False
) -> Table:
    """The `key` column and each sample's `measure`. Without one, the table may have only one."""
    groups = _by_measure(table.names, _FORMS)
    several = [
        name
        for name, samples in groups.items()
        if any(samples.keys() & others for other, others in groups.items() if other != name)
    ]
    if measure is None and several:
        likeliest = max(several, key=lambda name: ("lfq" in name.lower(), "intens" in name.lower()))
        raise InputError(
            f"{table.source} has several columns for each sample: {listing(several, most=12)}. "
            f"Choose one, as with {ref('measure', likeliest)}."
        )
    if measure is None and not (declared and groups):
        return table.select([key, *_values_beside(groups, table, key, notes)])
    measure = measure or max(groups, key=lambda name: len(groups[name]))
    chosen = _columns_of(measure, groups, table)
    notes.add("measure", f"Read {measure!r} of {counted(len(chosen), 'sample')}.")
    return replace(table.select([key, *chosen.values()]), names=[table.names[key], *chosen])


def _values_beside(
    groups: dict[str, dict[str, int]], table: Table, key: int, notes: Notes
) -> list[int]:
    """The columns but for those such as 'Detection Pval', which follow a sample's own column."""
    names = set(table.names)
    extra = {p for samples in groups.values() for sample, p in samples.items() if sample in names}
    unowned = {name for name in repeated(table.names) if re.fullmatch(_MEASURE, name, re.I)}
    extra |= {p for p, name in enumerate(table.names) if name in unowned}
    if extra:
        notes.warn(
            "other_measures",
            f"Left out further measures of the samples in {table.source}: "
            f"{listing(dict.fromkeys(table.names[p] for p in sorted(extra)), most=3)}.",
        )
    return sorted(set(range(len(table.names))).difference(extra, [key]))


def _columns_of(measure: str, groups: dict[str, dict[str, int]], table: Table) -> dict[str, int]:
    if (known := find_name(list(map(folded, groups)), folded(measure))) is not None:
        return list(groups.values())[known]
    named = rf"(?P<measure>{re.escape(measure)})"
    forms = (rf"{named}{_GAP}(?P<sample>.+)", rf"(?P<sample>.+?){_GAP}{named}\W*")
    if found := _by_measure(table.names, forms):
        return max(found.values(), key=len)
    if (position := find_name(table.names, measure)) is not None:
        return {table.names[position]: position}
    raise InputError(
        f"No column of {table.source} starts or ends with {measure!r} (given as "
        f"{ref('measure')}). It has {listing(groups or table.names, most=12)}."
    )


def _by_measure(names: list[str], forms: tuple[str, ...]) -> dict[str, dict[str, int]]:
    """Measure → sample → the position of its column."""
    patterns = [re.compile(form, re.IGNORECASE) for form in forms]
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for position, name in enumerate(names):
        found = next(filter(None, (each.fullmatch(name[:300]) for each in patterns)), None)
        if found and not re.fullmatch(rf"{_QUALIFIER}|{_MEASURE}|\W*", found["sample"], re.I):
            groups[found["measure"]].setdefault(_RUN_NUMBER.sub("", found["sample"]), position)
    return groups
