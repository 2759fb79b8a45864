"""What a call has to say beside its result."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from polars_tsp._core.errors import plain, warn

Level: TypeAlias = Literal["info", "change", "warning"]


@dataclass(frozen=True)
class Note:
    """Programs tell notes apart by `code` and `level`, never by their words."""

    code: str
    """Such as "depth.downsampled"."""
    level: Level
    """A change is what a default did to the study to keep a finding true."""
    fact: str
    advice: str = ""
    """What the user can do about it. The methods paragraph leaves this out."""

    def __post_init__(self) -> None:
        vars(self).update(fact=plain(self.fact), advice=plain(self.advice))

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


def warning(code: str, fact: str, advice: str = "", *, level: Level = "warning") -> Note:
    """Issue a `TspWarning`, and return it as a note for the result."""
    warn(f"{fact} {advice}".strip())
    return Note(code, level, fact, advice)
