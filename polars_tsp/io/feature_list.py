"""Files that list features."""

from polars_tsp._core.checks import FilePath, listing
from polars_tsp._core.errors import InputError, ref, warn
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Source
from polars_tsp.data.names import folded, match_names
from polars_tsp.io.files import local_file, read_utf8

_HEADERS = ("gene", "genes", "geneid", "symbol", "genesymbol", "feature", "features", "name", "x")


def read_features(path: FilePath, frame: Source, encoding: str | None = None) -> list[str]:
    """The columns of `frame` that a file names, one a line. Absent ones are counted in a warning.

    Of a table, such as the one that `relief` writes, the first column is read.
    """
    file, schema = local_file(path), convert(frame).X.schema
    known = [name for name, dtype in schema.items() if dtype.is_numeric()]
    try:
        lines = [line.strip() for line in read_utf8(file, encoding).decode().split("\n")]
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    cells = (line if line in schema else line.split("\t")[0] for line in lines)
    cells = (cell if cell in schema else cell.split(",")[0].strip('" ') for cell in cells)
    names = list(dict.fromkeys(cell for cell in cells if cell in schema or cell[:1] not in "#"))
    if names and names[0] not in schema and folded(names[0]) in _HEADERS:
        del names[0]
    matches = match_names([name for name in names if name not in schema], set(known) - set(names))
    if sentence := matches.sentence(f"names of {file.name} and the table"):
        warn(sentence)
    found = [matches.found.get(name, name) for name in names]
    absent = [name for name in found if name not in schema]
    if len(absent) == len(names):
        raise InputError(
            f"The table has none of the names in {file.name} ({listing(names, most=3)}), given as "
            f"{ref('features')}. It has {listing(known, most=3)}."
        )
    if absent:
        warn(
            f"The table lacks {len(absent):,} of the {len(names):,} names in {file.name}: "
            f"{listing(absent)}."
        )
    return [name for name in found if name in schema]
