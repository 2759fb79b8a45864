"""The columns beside the features, as sets of rows that share a value."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of, is_scalar, level_codes, schema_of
from polars_tsp.data.words import as_labels
from polars_tsp.stats.arrays import Mask, Strata, codes_of
from polars_tsp.study.related.profiles import Rows

_MOST_NUMERIC = 200
_LEAST_STEMS, _LARGEST_STEM = 10, 12
_STEM = ", up to its last part"


@dataclass(frozen=True)
class Levels:
    name: str
    labels: pl.Series
    """As text, with null for missing."""
    codes: Strata
    """A row without a value has a code of its own."""
    is_number: bool
    cohorts: Strata
    """A value in one cohort is not the same value in another."""

    @classmethod
    def of(cls, table: pl.DataFrame, name: str) -> Self:
        cells = cells_of(table, name)
        labels = as_labels(cells.cast(pl.String).str.strip_chars().str.strip_suffix(".0"))
        missing = np.where(labels.is_null().to_numpy(), np.arange(len(labels)), -1)
        codes = codes_of(level_codes(labels.fill_null("")), missing)
        is_number = cells.dtype.is_numeric() or cells.dtype.is_temporal()
        return cls(name, labels, codes, is_number, np.zeros_like(codes))

    @cached_property
    def present(self) -> Mask:
        return np.asarray(self.labels.is_not_null().to_numpy())

    @cached_property
    def count(self) -> int:
        return len(np.unique(self.codes[self.present]))

    @property
    def source(self) -> str:
        """The table's column."""
        return self.name.removesuffix(_STEM)

    @property
    def has_repeats(self) -> bool:
        return 2 <= self.count < self.present.sum()

    @property
    def mean_size(self) -> float:
        return float(self.present.sum() / self.count)

    def take(self, rows: Rows) -> Self:
        labels, codes = self.labels.gather(rows), codes_of(self.codes[rows])
        return replace(self, labels=labels, codes=codes, cohorts=self.cohorts[rows])

    def within(self, cohorts: Strata) -> Self:
        return replace(self, codes=codes_of(self.codes, cohorts), cohorts=cohorts)

    def pairs(self, by: Strata | None = None) -> tuple[Rows, Rows]:
        """Each row and the next of its level, in the order of `by` and otherwise in none.

        Unlike all pairs of a level, those of such a chain are nearly independent.
        """
        order = np.lexsort((self._shuffled, self.cohorts if by is None else by, self.codes))
        linked = self.codes[order[1:]] == self.codes[order[:-1]]
        return order[:-1][linked], order[1:][linked]

    def pairs_of_next_values(self) -> tuple[Rows, Rows]:
        """Each row and one with the next higher value, for a column of numbers or dates."""
        numbers = self.labels.cast(pl.Float64, strict=False)
        ranks = (numbers if numbers.count() else self.labels).rank("dense").fill_null(0).to_numpy()
        order = np.lexsort((self._shuffled, ranks, self.cohorts))
        order = order[self.present[order]]
        places = np.arange(len(order)) + np.bincount(self.codes)[self.codes[order]]
        return order[places < len(order)], order[places[places < len(order)]]

    @cached_property
    def _shuffled(self) -> Rows:
        """Neighbours in the table may be alike for another reason, such as their batch."""
        return np.random.default_rng(0).permutation(len(self.codes))


def other_columns(data: Dataset) -> list[Levels]:
    """The columns with repeated values that no option has given a role, or excluded."""
    schema, taken = schema_of(data.obs), {*data.asked, *data.excluded}
    names = [name for name, dtype in schema.items() if name not in taken and is_scalar(dtype)]
    numeric = {name for name in names if schema[name].is_numeric()}
    if len(numeric) > _MOST_NUMERIC:  # They are the measurements that `features` did not choose.
        numeric.difference_update(data.named("patient"), data.left_out)
        names = [name for name in names if name not in numeric]
    flat = {name for name, why in data.left_out.items() if why in ("constant", "all missing")}
    readable = (n for n in names if n not in flat and schema[n] not in (pl.Binary, pl.Duration))
    columns = (Levels.of(data.obs, name) for name in readable)
    return [column for column in columns if column.has_repeats]


def id_stems(data: Dataset, n_outcomes: int) -> list[Levels]:
    """Each column of unique text without its last part, as `P3` of `P3_rep1`, if that leaves many.

    Stems that are about as few as the outcomes name conditions, whose replicates are independent.
    One that many samples share names a plate or a hospital.
    """
    found = []
    for name, dtype in schema_of(data.obs).items():
        if dtype != pl.String or name in data.excluded:
            continue
        if (cells := cells_of(data.obs, name)).is_unique().all():
            stems = cells.str.extract(r"^(.+)[-_. ][^-_. ]+$").to_frame(name)
            found.append(replace(Levels.of(stems, name), name=name + _STEM))
    least = max(_LEAST_STEMS, 2 * n_outcomes)
    small = (each for each in found if np.bincount(each.codes).max() <= _LARGEST_STEM)
    return [each for each in small if each.has_repeats and each.count >= least]


def are_serial(labels: pl.Series) -> bool:
    """Whether ids are counted from about 1, as in 1, 2, 3 or P101, P102, as any study may do."""
    distinct = labels.drop_nulls().unique()
    numbers = distinct.str.extract(r"^\D*(\d{1,6})\D?$").cast(pl.Int64, strict=False)
    if numbers.is_empty() or numbers.has_nulls():
        return False
    values = numbers.to_numpy()
    values = values - values.min() // 100 * 100
    return bool(values.min() <= 3 + len(values) / 10 and values.max() <= 3 * len(values) + 10)
