"""The panel: a linear model of the ranks that a few dozen genes have among themselves."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from polars_tsp._core.checks import counted
from polars_tsp.results import SignatureRecord
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.model import Terms
from polars_tsp.signature.models.linear import LinearSignature
from polars_tsp.signature.rule import Rule, genes_of
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.ranks import fractional_ranks

_SHOWN_GENES, _SHOWN_PAIRS = 4, 3


class PanelGene(NamedTuple):
    """`weights` and `typical` have an entry for each class, or else one."""

    gene: str
    centre: float = 0.0
    weights: tuple[float, ...] = ()
    typical: tuple[float, ...] = ()
    """Its mean rank in training."""


@dataclass(frozen=True, repr=False, kw_only=True)
class PanelSignature(LinearSignature):
    """Its rules are the pairs that brought the genes in. Predictions use the genes alone."""

    model: ClassVar[str] = "panel"
    table: ClassVar[str] = "panel"

    panel: tuple[PanelGene, ...] = ()

    @classmethod
    def _with_terms(cls, training: TrainingSet, rules: tuple[Rule, ...]) -> Self:
        return cls.of(training, rules=rules, panel=tuple(map(PanelGene, genes_of(rules))))

    def _term_values(self, values: Reals) -> Reals:
        return fractional_ranks(values)

    def _terms(self, term_values: Reals) -> Terms:
        centred = centred_ranks(term_values, self._numbers("centre"))
        return Terms("gene", self.genes, centred, self._numbers("weights"))

    @property
    def genes(self) -> list[str]:
        return [entry.gene for entry in self.panel]

    def formula(self) -> Formula:
        return self._formula(centres=self._numbers("centre"), intercepts=self.intercepts)

    def decision_in_words(self) -> str:
        outcome = self._wording.prediction
        return f"The genes are ranked within the sample, and the weighted ranks give {outcome}."

    def method_in_words(self) -> str:
        against = ", chosen for each class against the rest," if len(self.classes) > 2 else ""
        return (
            f"The {len(self.panel):,} genes of {counted(len(self.rules), 'top-scoring pair')}"
            f"{against} were ranked within each sample, and {self._method_in_words('the ranks')}"
        )

    def model_fault(self) -> str | None:
        if not 2 <= len(self.genes) == len(set(self.genes)):
            return "'panel' needs two or more different genes"
        return super().model_fault()

    @property
    def record(self) -> SignatureRecord:
        genes, pairs = self.leading_genes(), self.leading_pairs()
        return replace(super().record, leading_genes=genes, leading_pairs=pairs)

    def leading_genes(self) -> dict[str, str]:
        """For each class, or each end of an amount, the genes that weigh most, in words."""
        weights = np.reshape([entry.weights for entry in self.panel], (-1, len(self.classes) or 1))
        sides = self.classes or [f"a {end} {self._subject}" for end in ("higher", "lower")]
        return {
            str(side): ", ".join(
                f"{self.panel[at].gene} ({column[at]:.2g})"
                for at in np.argsort(-column, kind="stable")[:_SHOWN_GENES]
                if column[at] > 0
            )
            for side, column in zip(sides, np.hstack([weights, -weights]).T, strict=False)
        }

    def leading_pairs(self) -> list[str]:
        """The strongest few, in words."""
        scored = zip(self.in_words(), self.rules, strict=True)
        return [
            words for words, _ in sorted(scored, key=lambda each: -each[1].score)[:_SHOWN_PAIRS]
        ]

    def _lines(self) -> list[str]:
        sides = self.leading_genes().items()
        return [
            self._title(f"a panel of {counted(len(self.panel), 'gene')}"),
            *(f"  High ranks for {side}: {genes}" for side, genes in sides),
            *(f"  {pair}" for pair in self.leading_pairs()),
        ]


def centred_ranks(ranks: Reals, centres: Reals) -> Reals:
    """A missing gene counts as average, and the others make up for it."""
    present = np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(ranks - centres) * (ranks.shape[1] / np.maximum(present, 1)))
