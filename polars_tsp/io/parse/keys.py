"""Annotations as keys and values, where a sample may have one key more than once."""

from collections.abc import Mapping
from itertools import zip_longest

from polars_tsp.io.parse.numbers import is_number
from polars_tsp.io.parse.table import Table


def annotations_of(
    source: str, id_name: str, ids: list[str], fields: Mapping[str, Mapping[str, list[str]]]
) -> Table:
    """From key → sample → values. A key with several values becomes `key#1`, `key#2` and so on."""
    columns = {id_name: ids}
    for key, of_sample in fields.items():
        rows = _sorted_out([[value.strip() for value in of_sample.get(id, ())] for id in ids])
        if all(len(set(row) - {""}) <= 1 for row in rows):
            columns[key] = [max(row, default="") for row in rows]
        else:
            for number, cells in enumerate(zip_longest(*rows, fillvalue=""), start=1):
                columns[f"{key}#{number}"] = list(cells)
    return Table.of(source, columns)


def _sorted_out(rows: list[list[str]]) -> list[list[str]]:
    """With each word in one place in all rows, where the words that meet in a row allow that."""
    width, place = max(map(len, rows)), dict[str, int]()
    if width < 2 or all(is_number(value) for row in rows for value in row if value):
        return rows
    waiting = sorted({tuple(row): None for row in rows}, key=len, reverse=True)
    while waiting:
        row = max(waiting, key=lambda row: any(value in place for value in row))
        waiting.remove(row)
        free = [at for at in range(width) if at not in {place.get(value) for value in row}]
        for at, value in enumerate(row):
            if value and value not in place:
                free.remove(place.setdefault(value, at if at in free else free[0]))
    moved = [{place[value]: value for value in row if value} for row in rows]
    is_whole = all(
        len(own) == len(row) - row.count("") for own, row in zip(moved, rows, strict=True)
    )
    if not is_whole or len(place) == width:  # Both places hold the same words, such as yes and no.
        return rows
    return [[own.get(at, "") for at in range(width)] for own in moved]
