"""What a call has to say beside its result."""

from dataclasses import dataclass
from typing import Literal

from polars_tsp._core.errors import plain, warn


@dataclass(frozen=True)
class Note:
    """Programs tell notes apart by `code` and `level`, never by their words."""

    code: str
    """Such as "depth.downsampled"."""
    level: Literal["info", "change", "warning"]
    """A change is what a default did to the study to keep a finding true."""
    fact: str
    advice: str = ""
    """What the user can do about it. The methods paragraph leaves this out."""

    def __str__(self) -> str:
        return plain(self._template)

    def warned(self) -> "Note":
        """The note, once it has also been issued as a `TspWarning`."""
        warn(self._template)
        return self

    @property
    def _template(self) -> str:
        return f"{self.fact} {self.advice}".strip()


def warning(code: str, fact: str, advice: str = "") -> Note:
    """Issue a `TspWarning`, and return it as a note for the result."""
    return Note(code, "warning", fact, advice).warned()
