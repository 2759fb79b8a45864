"""GEO's series matrix, and its SOFT files of a DataSet or a platform."""

import re
from collections import defaultdict
from typing import TypeAlias

from polars_tsp._core.errors import InputError
from polars_tsp.data.names import find_name
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.formats.text import read_text, split_rows
from polars_tsp.io.parse.keys import annotations_of
from polars_tsp.io.parse.table import ParsedFile, Table

_Fields: TypeAlias = dict[str, dict[str, list[str]]]

_ONE_SAMPLE = re.compile(r"^#(.+?) = Value for ", re.MULTILINE)
_NEXT_KEY = re.compile(r";(?=[^;:]+: )")
_OWN_FIELDS = ("title", "source_name_ch1", "description", "platform_id", "organism_ch1")


def _read_series_matrix(file: File) -> ParsedFile:
    source = file.name
    top, values = _split(file.text, b"series_matrix", source)
    lines = b"\n".join(re.findall(rb'^"?!Sample_.*', top, re.MULTILINE))
    separator = file.layout.separator or next((m for m in "\t;," if m.encode() in lines), "\t")
    rows = [row.cells for row in split_rows(lines, separator, source)]
    fields = [(name.removeprefix("!Sample_"), cells) for name, *cells in rows]
    ids = list(filter(None, dict(fields).get("geo_accession", [])))
    annotations = _described(source, ids, _characteristics(fields, ids)) if ids else None
    if values.strip().count(b"\n") == 0:
        if annotations is None:
            raise InputError(f"{source} has neither values nor samples. Download it again.")
        return ParsedFile(annotations.select([]), annotations=annotations)
    return _opened(read_text(values, file)[0], annotations)


def _read_soft(file: File) -> ParsedFile:
    data, source = file.text, file.name
    if b"!dataset_table_begin" not in data:
        if b"!platform_table_begin" not in data or b"^SAMPLE" in data:
            raise InputError(
                f"{source} is a SOFT file with no DataSet table: it is cut short, or the file of "
                "a series. For a series, download its series matrix."
            )
        return ParsedFile(read_text(_split(data, b"platform", source)[1], file)[0])
    top, values = _split(data, b"dataset", source)
    table = read_text(values, file, separator="\t")[0]
    subsets: _Fields = defaultdict(lambda: defaultdict(list))
    for entry in top.decode().split("^SUBSET")[1:]:
        about = dict(re.findall(r"^!subset_(\w+) *= *(.*?)\s*$", entry, re.MULTILINE))
        for sample in filter(None, about.get("sample_id", "").split(",")):
            subsets[about.get("type", "subset")][sample.strip()].append(
                about.get("description", "")
            )
    ids = _ONE_SAMPLE.findall(top.decode()) or table.names[2:]
    key = table.names[find_name(table.names, file.layout.id) or 0]
    table = table.without(set(table.names) - {key, *ids})
    table = table.select(sorted(range(len(table.names)), key=lambda p: table.names[p] != key))
    return _opened(table, _described(source, ids, subsets) if subsets and ids else None)


def _split(data: bytes, kind: bytes, source: str) -> tuple[bytes, bytes]:
    """What comes before the table, and the table with its lines where they were."""
    top, begun, rest = data.partition(b"!%b_table_begin" % kind)
    values, ended, _ = rest.partition(b"!%b_table_end" % kind)
    if begun and not ended:
        raise InputError(
            f"{source} is cut short: it lacks the line !{kind.decode()}_table_end. "
            "Download it again."
        )
    values = values[values.find(b"\n") : values.rfind(b"\n")]
    return top, b"\n" * top.count(b"\n") + values


def _characteristics(fields: list[tuple[str, list[str]]], ids: list[str]) -> _Fields:
    """Each sample's values for each key. A key can be on any line, as samples differ in theirs."""
    found: _Fields = defaultdict(lambda: defaultdict(list))
    for field, cells in fields:
        for sample, cell in zip(ids, cells, strict=False):
            if field in _OWN_FIELDS:
                found[field][sample].append(cell)
            elif field.startswith("characteristics") and cell:
                for key, colon, value in (part.partition(":") for part in _NEXT_KEY.split(cell)):
                    name = key.strip() + ":ch2" * field.endswith("ch2") if colon else field
                    again = rf"[,;|]\s*{re.escape(key.strip())}:"
                    found[name][sample] += re.split(again, value) if colon else [key]
    return found


def _described(source: str, ids: list[str], fields: _Fields) -> Table:
    return annotations_of(source, "geo_accession", ids, fields)


def _opened(table: Table, annotations: Table | None) -> ParsedFile:
    table = table.without({""}) if table.names[0] else table
    if annotations is not None:
        row_of = {sample: row for row, sample in enumerate(annotations.text(0))}
        known = all(name in row_of for name in table.names[1:])
        if not known and len(table.names) - 1 != annotations.height:
            raise InputError(f"{table.source} describes other samples than its table has. Fix it.")
        if known:
            annotations = annotations.take([row_of[name] for name in table.names[1:]])
    return ParsedFile(table, table.names[0], True, measured=True, annotations=annotations)


SERIES_MATRIX = Format(
    "series matrix",
    _read_series_matrix,
    start=rb'\s*"?!(Series_|Sample_|series_matrix_table_begin)',
)
SOFT = Format(
    "SOFT", _read_soft, start=rb"\s*\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE|Annotation)\b"
)
