"""GCT 1.2 and 1.3, whose second line declares the rows and columns of values and annotations."""

from dataclasses import replace

import numpy as np

from polars_tsp._core.errors import InputError
from polars_tsp.data.names import find_name
from polars_tsp.io.parse.keys import annotations_of
from polars_tsp.io.parse.rows import GCT_VERSIONS, Header
from polars_tsp.io.parse.table import ParsedFile, Table

_NO_VALUE = "-666"


def is_gct(header: Header) -> bool:
    return len(header.above) >= 2 and header.above[-2].cells[0].strip() in GCT_VERSIONS


def read_gct(table: Table, header: Header, id: str | None) -> ParsedFile:
    sizes = " ".join(header.above[-1].cells).split()
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(f"{table.source} is a GCT file whose second line is not its size. Fix it.")
    n_genes, n_samples, beside, above = map(int, sizes if len(sizes) == 4 else [*sizes, "1", "0"])
    width = max((p for p, name in enumerate(table.names, 1) if name), default=0)
    found = table.height - above, width - beside - 1
    if found != (n_genes, n_samples) or not n_genes * n_samples:
        raise InputError(
            f"{table.source} declares {n_genes:,} rows and {n_samples:,} samples, but has "
            f"{found[0]:,} and {found[1]:,}. It may be cut short: copy it again, or fix line 2."
        )
    if len(sizes) == 4:
        table = replace(table, missing=(*table.missing, _NO_VALUE))
    samples, annotations = list(range(beside + 1, width)), None
    if above:
        top, fields = table.select(samples), dict[str, dict[str, list[str]]]()
        for row, field in enumerate(table.text(0).head(above)):
            for sample, cell in zip(top.names, top.row(row).replace(_NO_VALUE, ""), strict=True):
                fields.setdefault(field, {}).setdefault(sample, []).append(cell)
        annotations = annotations_of(table.source, "", top.names, fields)
    key = find_name(table.names[: beside + 1], id) or 0
    values = table.select([key, *samples]).take(np.arange(above, table.height))
    values = replace(values, columns=[values.text(0).replace(_NO_VALUE, ""), *values.columns[1:]])
    return ParsedFile(values, values.names[0], True, measured=True, annotations=annotations)
