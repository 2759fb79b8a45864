"""A fitted signature, and how it classifies new samples."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import FilePath, counted, listing
from polars_tsp.errors import InputError
from polars_tsp.signature import storage
from polars_tsp.signature.rule import Label, Rule
from polars_tsp.signature.samples import beside, id_columns, read_genes
from polars_tsp.signature.voting import UNDECIDED, VOTER, Tally
from polars_tsp.study.columns import Columns, column_names
from polars_tsp.study.frames import Frame, collect


@dataclass(frozen=True, repr=False)
class Signature:
    """Rules that compare two genes within a sample, and classify it by their vote.

    >>> signature = Signature("y", ("ill", "well"), (Rule("p", "q", "well", 0.9),))
    >>> signature
    Signature for 'y' ('ill', 'well'): 1 rule
      1. If p > q, vote for well; otherwise for ill.
    The class with more votes wins. A tie goes to ill.
    """

    target: str
    classes: tuple[Label, ...]
    rules: tuple[Rule, ...]
    """By class, then best first."""
    ids: tuple[str, ...] = ()
    """The columns that identified the training samples."""
    training: dict[str, Any] = field(default_factory=dict)
    """The size of the training table and the options in force. Predictions never use it."""
    left_out: dict[str, str] = field(default_factory=dict, compare=False)
    """Column → why it was not searched. It is not saved."""

    @property
    def pairs(self) -> pl.DataFrame:
        """`a, b, favours, score`: one row a rule."""
        types = pl.String(), pl.String(), pl.Series(self.classes).dtype, pl.Float64()
        return pl.DataFrame(self.rules, dict(zip(Rule._fields, types, strict=True)), orient="row")

    @property
    def genes(self) -> list[str]:
        """The columns that the rules compare."""
        return list(dict.fromkeys(gene for rule in self.rules for gene in (rule.a, rule.b)))

    def in_words(self) -> list[str]:
        """One sentence a rule."""
        return [
            f"If {rule.a} > {rule.b}, vote for {rule.favours}; otherwise {self._against(rule)}."
            for rule in self.rules
        ]

    def verdict_in_words(self) -> str:
        """How the votes become a prediction."""
        if len(self.classes) == 2:
            return f"The class with more votes wins. A tie goes to {self.classes[0]}."
        return (
            "The class with the highest share of its own rules in favour wins. "
            f"A tie goes to the earliest of {', '.join(map(str, self.classes))}."
        )

    def predict(self, frame: Frame, *, ids: Columns = None) -> pl.DataFrame:
        """Classify each row on its own. Genes are matched by name, and other columns ignored.

        A rule with a missing value or an absent gene abstains. With no votes, `prediction` is null.

        Args:
            ids: The columns to keep. By default, the training table's identifiers, or else the
                text columns that differ in each row.

        Returns:
            The ids, `prediction`, `n_voted` (the rules that voted), and `share_<class>` for each
            class: the share of its voting rules that are in favour.

        >>> signature = Signature("y", (0, 1), (Rule("p", "q", 1, 0.9),))
        >>> signature.predict(pl.DataFrame({"id": ["s", "t"], "q": [2, None], "p": [7, 7]})).rows()
        [('s', 1, 1, 0.0, 1.0), ('t', None, 0, None, None)]
        """
        table = collect(frame)
        tally = self.tally(table)
        kept = (
            id_columns(table, self.ids, [self.target, *self.genes])
            if ids is None
            else column_names(table.schema, ids, "ids")
        )
        shares = {
            f"share_{label}": pl.Series(share, nan_to_null=True)
            for label, share in zip(self.classes, tally.shares.T, strict=True)
        }
        results = {
            "prediction": name_classes(self.classes, tally.winners),
            "n_voted": tally.n_voted,
        }
        return beside([table.get_column(name) for name in kept], pl.DataFrame(results | shares))

    def tally(self, frame: Frame) -> Tally:
        """The vote counts behind `predict`, as arrays."""
        genes = self.genes
        at = {gene: position for position, gene in enumerate(genes)}
        voters = [(at[r.a], at[r.b], self.classes.index(r.favours), r.score) for r in self.rules]
        values = read_genes(collect(frame), genes)
        return Tally.of(values, np.array(voters, dtype=VOTER), len(self.classes))

    def save(self, path: FilePath) -> None:
        """Write the signature as JSON, whole or not at all."""
        if not self.rules:
            raise InputError("This signature has no rules to save. Fit it on more features.")
        storage.write(vars(self), path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote, in this version or an earlier one."""
        return cls(**storage.read(path))

    def __repr__(self) -> str:
        size = counted(len(self.rules), "rule")
        numbered = [f"{number:3}. {words}" for number, words in enumerate(self.in_words(), start=1)]
        title = f"Signature for {self.target!r} ({listing(self.classes)}): {size}"
        return "\n".join([title, *numbered, self.verdict_in_words()])

    def _against(self, rule: Rule) -> str:
        others = [label for label in self.classes if label != rule.favours]
        return f"for {others[0]}" if len(others) == 1 else "against it"


def name_classes(classes: tuple[Label, ...], positions: NDArray[np.int64]) -> pl.Series:
    """The label at each position, and null for `UNDECIDED`."""
    return pl.Series([*classes, None]).gather(
        np.where(positions == UNDECIDED, len(classes), positions)
    )
