"""A signature outside Python: as a table, a workbook or a function in R."""

from polars_tsp._core.atomic import output_path, write_text
from polars_tsp._core.checks import FilePath
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.io.writing import write_table
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.export.r import r_function
from polars_tsp.signature.export.table import formula_table
from polars_tsp.signature.export.workbook import Samples, write_workbook

__all__ = ["Samples", "check_name", "write"]


def check_name(path: FilePath) -> str:
    """The suffix, in lower case."""
    name = output_path(path)
    if (suffix := name.suffix.lower()) not in (".csv", ".tsv", ".xlsx", ".r"):
        raise OptionError(
            f"The name {name.name!r} tells no format to export. End it in .csv, .tsv, .xlsx or .R."
        )
    return suffix


def write(formula: Formula, path: FilePath, samples: Samples | None = None) -> None:
    if (suffix := check_name(path)) == ".xlsx":
        write_workbook(formula, path, samples)
    elif samples is not None:
        raise OptionError(f"Only a workbook holds {ref('samples')}. End the name in .xlsx.")
    elif suffix == ".r":
        write_text(path, r_function(formula))
    else:
        write_table(formula_table(formula), path)
