"""How the samples of a study belong together."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals, Strata, codes_of
from polars_tsp.stats.projection import Projection


class DesignTerms(NamedTuple):
    """What a design's parts are called: columns, or what a default made of the table."""

    strata: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    groups: str | None = None


@dataclass(frozen=True)
class Design:
    strata: Strata
    """Each row's stratum, as a position in `strata_names`. None is empty."""
    strata_names: list[str]
    covariates: Reals
    """Rows × columns. Categories and curves take several columns each."""
    groups: Strata
    """Each row's group, from 0. Without groups, each row has its own."""
    terms: DesignTerms
    joins_replicates: bool = False
    """Whether, in a group whose outcome varies, rows of one outcome are permuted together."""

    @classmethod
    def plain(cls, n_rows: int) -> Self:
        rows = np.arange(n_rows, dtype=np.int32)
        return cls(np.zeros_like(rows), [""], np.empty((n_rows, 0)), rows, DesignTerms())

    @property
    def is_plain(self) -> bool:
        return self.terms == DesignTerms()

    @property
    def weights(self) -> Reals:
        """A group weighs as one sample."""
        return 1 / np.bincount(self.groups)[self.groups]

    def within_strata(self, rows: NDArray[np.intp]) -> Projection:
        """For some rows, with the weights that they have among all."""
        nothing = np.empty((len(rows), 0))
        return Projection.of(codes_of(self.strata[rows]), self.weights[rows], nothing)

    def with_covariate(self, name: str, values: Reals) -> Self:
        """`values` has one column or several."""
        terms = self.terms._replace(covariates=(*self.terms.covariates, name))
        return replace(self, covariates=np.column_stack([self.covariates, values]), terms=terms)

    def with_groups(self, name: str, groups: NDArray[Any]) -> Self:
        return replace(self, groups=codes_of(groups), terms=self.terms._replace(groups=name))

    def take(self, rows: NDArray[np.intp]) -> Self:
        names = [self.strata_names[code] for code in dict.fromkeys(self.strata[rows].tolist())]
        strata, groups = codes_of(self.strata[rows]), codes_of(self.groups[rows])
        covariates = self.covariates[rows]
        return replace(
            self, strata=strata, strata_names=names, covariates=covariates, groups=groups
        )
