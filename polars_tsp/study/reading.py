"""From a table to a study, as the table gives it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.notes import Note
from polars_tsp.data.columns import are_listed, require_features
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.frames import columns_of
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.roles import as_dataset
from polars_tsp.stats.design import Design
from polars_tsp.study.design_columns import read_design
from polars_tsp.study.feature_filter import drop_metadata_columns
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.events import read_follow_up, task_for
from polars_tsp.study.outcomes.reading import read_target


@dataclass(frozen=True)
class Study:
    """The rows that can be used."""

    dataset: Dataset
    outcome: Outcome
    design: Design
    notes: tuple[Note, ...]
    seed: int = 0
    """The one given or else a fresh one, which later steps go on with."""

    @property
    def measurements(self) -> FeatureMatrix:
        return self.dataset.X

    @property
    def left_out(self) -> dict[str, str]:
        return self.dataset.left_out

    @property
    def ids(self) -> list[str]:
        return self.dataset.named("id")

    @property
    def samples(self) -> pl.DataFrame:
        """The columns that results carry along: the ids, patients, target and design."""
        data = self.dataset
        return columns_of(data.obs, [*self.ids, *data.named("patient"), *data.asked])

    def take(self, rows: NDArray[np.intp]) -> Self:
        outcome, design = self.outcome.take(rows), self.design.take(rows)
        return replace(self, dataset=self.dataset.take(rows), outcome=outcome, design=design)


def read_study(source: Source, roles: DesignedRoles, *, keep_lacking: bool = False) -> Study:
    """The study as the table gives it."""
    given, roles, recoded = read_follow_up(convert(source, roles), roles.target, roles)
    task, data = task_for(given, roles), as_dataset(given, roles)
    outcome = read_target(data.obs, data.target, task)
    outcome, design, usable, notes = read_design(data, outcome, keep_lacking=keep_lacking)
    outcome = outcome.with_positive(roles.positive)
    require_features(data.features, 2, len(usable))
    rows, changes = np.flatnonzero(usable), list[Note]()
    if are_listed(roles.features):
        data = replace(data, X=data.X.numeric()).take(rows)
    else:
        data, changes = drop_metadata_columns(data, outcome, rows)
        require_features(data.features, 2, len(rows))
    return Study(data, outcome, design, (*recoded, *notes, *changes))
