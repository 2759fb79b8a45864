"""GSEA's class file: one label for each sample, by position."""

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError
from polars_tsp.data.names import find_name
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.layout import Notes
from polars_tsp.io.parse.table import ParsedFile, Table


def _read(file: File) -> ParsedFile:
    source, lines = file.name, file.text.decode().split("\n")
    first, second, *rest = (line.strip() for line in lines if line.strip())
    if first == "#numeric":
        profiles = (part.partition("\n") for part in "\n".join([second, *rest]).split("#")[1:])
        columns = {name.strip(): values.split() for name, _, values in profiles}
        if len({len(values) for values in columns.values()} - {0}) != 1 or [] in columns.values():
            raise InputError(f"The profiles of {source} are empty or differ in length. Fix them.")
        return ParsedFile(Table.of(source, columns), by_position=True)
    n_samples, n_classes = map(int, first.split()[:2])
    names, labels = second[1:].split(), " ".join(rest).split()
    if len(names) != n_classes:
        names = [name.strip() for name in second[1:].strip().split("\t")]
    used = list(dict.fromkeys(labels))
    if not labels or len(labels) != n_samples or not len(used) <= len(names) == n_classes:
        raise InputError(
            f"{source} declares {n_samples:,} samples and {n_classes:,} classes, but has "
            f"{len(labels):,} labels, {len(used):,} of them distinct, and {len(names):,} class "
            "names. It may be cut short: copy it again, or fix line 1."
        )
    if not set(used) <= set(names):
        # A word means the name that it spells, whatever its case and place.
        spelt = {label: find_name(names, label) for label in used if not label.isdecimal()}
        used = [label for label in used if spelt.get(label) is None]
        names = [name for position, name in enumerate(names) if position not in spelt.values()]
        meaning = _meaning(used, names, source, file.notes)
        labels = [meaning.get(label, label) for label in labels]
    return ParsedFile(Table.of(source, {"class": labels}), by_position=True)


def _meaning(used: list[str], names: list[str], source: str, notes: Notes) -> dict[str, str]:
    """GSEA gives the names to the labels in the order in which those first appear."""
    by_number = {str(number): name for number, name in enumerate(names)}
    if len(used) < len(names) and set(used) <= set(by_number):
        return by_number
    meaning = dict(zip(used, names, strict=False))
    if used != sorted(used, key=lambda label: (len(label), label)):
        notes.warn(
            "class_order",
            f"Read the labels {listing(used)} of {source} as {listing(names)}: in the order of "
            "their first use, as GSEA does.",
            "If that is wrong, write the names as the labels.",
        )
    return meaning


CLS = Format("cls", _read, start=rb"\s*(\d+[ \t]+\d+[ \t]+1\s*\n\s*#|#numeric\s*\n\s*#)")
