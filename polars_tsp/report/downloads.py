"""Figures and tables as files, for the links of a report and for a folder of results."""

import base64
import io
import warnings
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, TypeAlias

import polars as pl

from polars_tsp._core.spreadsheets import without_formulas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FigureFormat: TypeAlias = Literal["svg", "pdf"]

_MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "tsv": "text/tab-separated-values",
}
_UNDATED = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
}


class Download(NamedTuple):
    """One file. Its name holds none of the user's text, and its content no date."""

    stem: str
    suffix: str
    content: bytes

    @classmethod
    def of_table(cls, stem: str, table: pl.DataFrame) -> Self:
        return cls(stem, "tsv", without_formulas(table).write_csv(separator="\t").encode())

    @classmethod
    def of_figure(cls, stem: str, figure: "Figure") -> list[Self]:
        """As SVG and as PDF. Call it within `house_style`."""
        files = []
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            for suffix, metadata in _UNDATED.items():
                figure.savefig(file := io.BytesIO(), format=suffix, dpi=170, metadata=metadata)
                figure.set_layout_engine("none")  # Most of the time goes into the layout.
                files.append(cls(stem, suffix, file.getvalue()))
        return files

    @property
    def name(self) -> str:
        return f"{self.stem}.{self.suffix}"

    @property
    def url(self) -> str:
        return f"data:{_MEDIA_TYPES[self.suffix]};base64,{base64.b64encode(self.content).decode()}"
