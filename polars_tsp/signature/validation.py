"""What a cross-validation returns."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.signature.model import name_classes
from polars_tsp.signature.rule import Label
from polars_tsp.signature.samples import beside


@dataclass(frozen=True, repr=False)
class Validation:
    """How well signatures classified the samples that their search never saw.

    Figures pool all folds and repeats. A sample without a prediction counts as an error.
    The fields are plain data, with classes as positions in `classes`.
    """

    classes: list[Label]
    samples: dict[str, list[Any]]
    """The identifiers, target and strata, by column."""
    actual: list[int]
    """Each sample's class."""
    predicted: list[list[int]]
    """Repeats × samples: the class given while held out, or −1 for none."""
    held_out_in: list[list[int]]
    """Repeats × samples: the fold, from 0."""
    chosen: list[list[tuple[str, str, Label]]]
    """For each fold of each repeat, the `a`, `b` and `favours` of its rules."""
    options: dict[str, Any]
    """The options in force, with the seed, and `folds` and `repeats` as they were run."""
    notes: list[str]

    @property
    def accuracy(self) -> float:
        """The share of right predictions."""
        return float(np.trace(counts := self._counts()) / counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean over the classes of their share of right predictions."""
        return float(np.mean(np.diagonal(counts := self._counts()) / counts.sum(axis=1)))

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing."""
        return 1 / len(self.classes)

    @property
    def confusion(self) -> pl.DataFrame:
        """One row for each `actual` class: `predicted_<class>` counts, then `no_prediction`."""
        names = [*(f"predicted_{label}" for label in self.classes), "no_prediction"]
        counts = dict(zip(names, self._counts().T, strict=True))
        return pl.DataFrame({"actual": self.classes} | counts)

    @property
    def predictions(self) -> pl.DataFrame:
        """`samples`, once a repeat, with `repeat` and `fold` (both from 1) and `prediction`."""
        n_repeats = len(self.predicted)
        results = {
            "repeat": np.repeat(np.arange(n_repeats), len(self.actual)) + 1,
            "fold": np.ravel(self.held_out_in) + 1,
            "prediction": name_classes(tuple(self.classes), np.ravel(self.predicted)),
        }
        samples = [pl.Series(name, cells * n_repeats) for name, cells in self.samples.items()]
        return beside(samples, pl.DataFrame(results))

    @property
    def recurrence(self) -> pl.DataFrame:
        """`a, b, favours, n_folds, share`: how many folds chose each rule, most frequent first."""
        schema = {"a": pl.String(), "b": pl.String(), "favours": pl.Series(self.classes).dtype}
        rules = pl.DataFrame([r for fold in self.chosen for r in fold], schema, orient="row")
        return (
            rules.group_by(*schema, maintain_order=True)
            .agg(n_folds=pl.len().cast(pl.Int64))
            .with_columns(share=pl.col("n_folds") / len(self.chosen))
            .sort("n_folds", descending=True, maintain_order=True)
        )

    def to_data(self) -> dict[str, Any]:
        """What `json.dumps` can write and `from_data` takes back."""
        return asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        chosen = [[tuple(rule) for rule in fold] for fold in data["chosen"]]
        fields: dict[str, Any] = {**data, "chosen": chosen}
        return cls(**fields)

    def __repr__(self) -> str:
        title = (
            f"Balanced accuracy {self.balanced_accuracy:.2f} (chance {self.chance:.2f}), accuracy "
            f"{self.accuracy:.2f}, in {self.options['repeats']} × {self.options['folds']}-fold "
            f"cross-validation of {len(self.actual):,} samples."
        )
        return "\n".join([title, *self.notes])

    def _counts(self) -> NDArray[np.int64]:
        """Actual × predicted classes. No prediction is −1, so it lands in the last column."""
        counts = np.zeros((len(self.classes), len(self.classes) + 1), dtype=np.int64)
        np.add.at(counts, (np.array(self.actual), np.array(self.predicted)), 1)
        return counts
