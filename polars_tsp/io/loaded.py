"""What the reader answers."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from polars_tsp.data.dataset import Dataset
from polars_tsp.data.remembered import RememberedRoles, remember
from polars_tsp.data.survival.lookalike import likely_status
from polars_tsp.data.survival.times import with_last_follow_up
from polars_tsp.io.layout import Layout


@dataclass(frozen=True)
class Loaded:
    """A table with samples in rows, and how it was read."""

    dataset: Dataset
    """What the library's calls take in place of `frame`. In it, sparse values stay sparse."""
    layout: Layout

    @cached_property
    def frame(self) -> pl.DataFrame:
        """It lacks the sheet's other columns, so gets what a follow-up time needs from them."""
        data, layout, needed = self.dataset, self.layout, None
        if layout.target is not None and layout.event is not None:
            data, needed = (
                with_last_follow_up(data, layout.target, layout)[0],
                layout.last_follow_up,
            )
        elif layout.target is not None and data.annotations.width:
            needed = likely_status(data, layout.target, layout)
        frame = data.frame()
        if needed in data.annotations.columns:
            # As categories, they are never compared with a gene.
            labels = data.annotations.get_column(needed).cast(pl.String).cast(pl.Categorical)
            frame = frame.clone().insert_column(frame.columns.index(str(layout.target)) + 1, labels)
        return remember(frame, RememberedRoles(is_negated=data.units == "ct"))

    @property
    def id(self) -> str | None:
        """The name of the column of sample ids, if there is one."""
        return self.dataset.id

    @property
    def notes(self) -> list[str]:
        """Plain sentences on what was read and what was left out."""
        return [str(note) for note in self.dataset.notes]
