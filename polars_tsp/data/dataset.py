"""The one form that files, frames, AnnData and arrays take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
import polars as pl

from polars_tsp._core.notes import Note
from polars_tsp.data.columns import Features
from polars_tsp.data.frames import Frame
from polars_tsp.data.matrix import FeatureMatrix, Positions, is_all

AskedRole: TypeAlias = Literal["target", "stratum", "covariate", "group", "event"]
Role: TypeAlias = Literal[AskedRole, "id", "row_number", "patient", "annotation"]
ASKED_ROLES: frozenset[Role] = frozenset(get_args(AskedRole))


@dataclass(frozen=True)
class Dataset:
    """Samples in rows: their features in `X`, and all other columns in `obs`.

    Any column of a frame may turn out to be either, so until `as_dataset` has given the roles,
    both are the whole frame.
    """

    obs: pl.DataFrame
    X: FeatureMatrix
    roles: Mapping[str, frozenset[Role]] = field(default_factory=dict)
    """Of the columns of `obs`. A patient's column can be the id and the group at once."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Column → why it is no feature."""
    notes: tuple[Note, ...] = ()
    """The reader's."""
    id: str | None = None
    """The column that the reader knows to hold the sample ids, whatever they look like."""
    layer: str | None = None
    """The layer of AnnData that `X` is."""
    use_raw: bool = False
    """Whether `X` is AnnData's `raw`."""
    has_raw: bool = False
    gene_symbols: str | None = None
    """The column of AnnData's `var` that names the features."""
    units: str | None = None
    """Those that `X` was converted from, which must not happen twice."""
    n_unnamed: int | None = None
    """The number of columns of an array that came without names, which only their order tells."""
    annotations: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Columns that can never be features, such as a sample sheet's. They join `obs` as it gets its
    roles, and until then are no part of `frame`."""
    listed: frozenset[str] = frozenset()
    """The features that the caller named, which stay whatever they look like."""
    excluded: frozenset[str] = frozenset()
    """The columns that the caller wants left alone, as features and as groups."""

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls(frame, FeatureMatrix(frame.columns, frame))

    @property
    def names(self) -> list[str]:
        return self.X.names

    @property
    def features(self) -> Features:
        return Features(self.names, self.left_out)

    @property
    def is_whole_frame(self) -> bool:
        return self.X.values is self.obs

    @property
    def target(self) -> str:
        return self.named("target")[0]

    @property
    def asked(self) -> list[str]:
        """The target and the design columns."""
        return self.named(*ASKED_ROLES)

    def named(self, *roles: Role) -> list[str]:
        """The columns with any of these roles, in the order of the options or else of the table."""
        return [name for name, own in self.roles.items() if not own.isdisjoint(roles)]

    def take(self, rows: Positions) -> Self:
        if is_all(index := np.asarray(rows, dtype=np.intp), self.X.shape[0]):
            return self
        X = self.X.take(index)
        obs = X.values if self.is_whole_frame else self.obs[index]
        annotations = self.annotations[index] if self.annotations.width else self.annotations
        return replace(self, obs=obs, X=X, annotations=annotations)

    def without(self, reasons: Mapping[str, str]) -> Self:
        """Without some features: their name → why."""
        kept = [position for position, name in enumerate(self.names) if name not in reasons]
        return replace(self, X=self.X.select(kept), left_out={**self.left_out, **reasons})

    def frame(self, keep: Collection[str] | None = None) -> pl.DataFrame:
        """One dense frame, with all of `obs` or the columns to `keep` before the features."""
        if self.is_whole_frame:
            return self.obs
        kept = set(self.obs.columns).difference(self.names) if keep is None else keep
        columns = {column.name: column for column in self.obs if column.name in kept}
        return pl.DataFrame(columns | {c.name: c for c in self.X.series() if c.name not in columns})


Source: TypeAlias = Frame | Dataset
"""What a call takes as its table. At run time, so do pandas frames, Arrow tables and AnnData."""
