"""What users do with a signature."""

from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, whole_number
from polars_tsp._core.errors import InputError
from polars_tsp._core.notes import warning
from polars_tsp.data.columns import Columns
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Source
from polars_tsp.data.obs import write_obs
from polars_tsp.data.options import ValueOptions
from polars_tsp.signature import export, storage
from polars_tsp.signature.export.expression import expression
from polars_tsp.signature.gene_order import check_order, usual_order
from polars_tsp.signature.model import Model
from polars_tsp.signature.model_options import Predicting, Units
from polars_tsp.signature.predictions import (
    UNDECIDED,
    contests,
    name_classes,
    prediction_column,
    score_columns,
)
from polars_tsp.signature.samples import NewSamples, beside
from polars_tsp.signature.validation import external
from polars_tsp.stats.arrays import Reals

_LEAST_BATCH, _LEAST_REFERENCE = 20, 10


class Signature(Model):
    """Predicts from the order of a few genes within one sample."""

    def read(self, frame: Source, options: ValueOptions, *, scaled: bool = False) -> NewSamples:
        """Its genes in a table, unless their order is reversed, or gone and not to be `scaled`."""
        data = convert(frame, options, needed=self.genes, trained=self.trained)
        if data.n_unnamed not in (None, width := self.training.get("n_unnamed")):
            raise InputError(
                f"The array has {data.n_unnamed:,} columns, and that of training had {width:,}. "
                "Give the same columns, in the same order."
                if width
                else "An array has no column names by which to find the genes. Give a frame."
            )
        new = NewSamples.of(data, self.genes)
        if self.gene_order:
            check_order(self.gene_order, new, self.units, may_be_scaled=scaled)
        return new

    def predict(
        self,
        frame: Source,
        *,
        ids: Columns = None,
        min_probability: float | None = None,
        times: float | Sequence[float] | None = None,
        key_added: str | None = None,
        layer: str | None = None,
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> pl.DataFrame:
        """Predict each row on its own. Genes are matched by name, and other columns ignored.

        Args:
            ids: The columns to keep. By default, the training table's identifiers, or else the
                text columns that differ in each row.
            min_probability: Make no call with a lower probability.
            times: Give the probability of survival until these, in the units of the target.
            key_added: Also write the results to an AnnData object's `obs`, under this name.
            layer: Of an AnnData object. By default the one of training, and "X" for X.
            use_raw: Read an AnnData object's `raw`.
            gene_symbols: The column of an AnnData object's `var` that names the genes.
            units: "ct" if higher means less, or "expression" if it surely means more.

        Returns:
            The ids, `prediction`, the model's columns, `n_genes` (those with a value), `unusual`,
            and the `reason` where there is no prediction.
        """
        asked = Predicting(min_probability=min_probability, times=times)
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new = self.read(frame, reading)
        predicted = self.predict_arrays(new.values, min_probability)
        risks = self._risk_columns(predicted.scores[:, :1].ravel(), asked.all_times)
        scored = new.values[~np.isnan(predicted.scores).all(axis=1)]
        if len(scored) >= _LEAST_BATCH and (shift := self.level_shift(scored)):
            warning(
                "signature.level",
                f"These {len(scored):,} samples lie far from the training level: {shift}.",
                "They can still be ranked, but if the platform or the laboratory is another, the "
                "calls may be off. `recalibrate` centres a signature on local samples.",
            )
        results = {
            "prediction": prediction_column(self.classes, predicted.winners, predicted.scores),
            **predicted.counts,
            **score_columns(self.classes, self.score_name, predicted.scores),
            **risks,
            "n_genes": np.count_nonzero(~np.isnan(new.values), axis=1),
            "unusual": pl.Series(predicted.outlier_score, nan_to_null=True) > 1,
            "reason": pl.Series(predicted.reasons.tolist(), dtype=pl.String),
        }
        if key_added is not None:
            write_obs(frame, pl.DataFrame(results), key_added)
        return beside(new.ids(ids, self.ids, [self.target]), pl.DataFrame(results))

    def explain(
        self,
        frame: Source,
        most: int = 10,
        *,
        ids: Columns = None,
        min_probability: float | None = None,
        layer: str | None = None,
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> pl.DataFrame:
        """For each row with a prediction, the `most` genes or rules that weighed most in it.

        Returns:
            The ids, `prediction`, the class that came second as `against`, `gene` or `rule`, and
            its `contribution` to the prediction, which is negative if it spoke against it.
        """
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new, most = self.read(frame, reading), whole_number("most", most, least=1)
        predicted, terms = self.predict_arrays(new.values, min_probability), self.terms(new.values)
        rows = np.flatnonzero(predicted.winners != UNDECIDED)
        calls, leads = contests(
            self.classes, predicted.winners[rows], predicted.scores[rows], terms.weights
        )
        contributions = terms.values[rows] * leads
        order = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :most]
        again = np.repeat(np.arange(len(rows)), order.shape[1])
        results = {
            **{name: column.gather(again) for name, column in calls.items()},
            terms.kind: pl.Series(terms.names).gather(order.ravel()),
            "contribution": np.take_along_axis(contributions, order, axis=1).ravel(),
        }
        kept = new.ids(ids, self.ids, [self.target])
        return beside(
            [pl.Series(c.name, c.alias("id").gather(rows[again])) for c in kept],
            pl.DataFrame(results),
        )

    validate = external.validate

    def recalibrate(
        self,
        frame: Source,
        *,
        layer: str | None = None,
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> Self:
        """A copy for another platform or laboratory, centred on reference samples from there.

        No labels are read, so the reference needs about the training table's mix of patients. The
        other arguments are those of `predict`.
        """
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new = self.read(frame, reading, scaled=True)
        usable = ~np.isnan(self.predict_arrays(new.values).scores).all(axis=1)
        if usable.sum() < _LEAST_REFERENCE:
            raise InputError(
                f"A reference needs {_LEAST_REFERENCE} samples that get a prediction, and this "
                f"one has {usable.sum():,}. Give more samples, with half of the genes or more."
            )
        listed = [each.gene for each in self.gene_order]
        data, weights = new.dataset, np.ones(usable.sum())
        return replace(
            self.centred_on(new.values[usable]),
            gene_order=usual_order(listed, new.values_of(listed)[usable], weights),
            layer=data.layer,
            use_raw=data.use_raw,
            units=data.units,
            training=self.training | {"n_reference": int(usable.sum())},
        )

    def export(
        self, path: FilePath, samples: Source | None = None, *, units: Units | None = None
    ) -> None:
        """Write a table (.csv), a workbook with live formulas (.xlsx), or a function in R (.R).

        Args:
            samples: A table to fill the workbook with. Without it, its columns are left empty.
            units: Those of `samples`, as for `predict`.
        """
        if samples is None:
            return export.write(self.formula(), path)
        new = self.read(samples, ValueOptions(units=units))
        ids = new.ids(None, self.ids, [self.target])[:1]
        names = ids[0].alias("").cast(pl.String).fill_null("").to_list() if ids else []
        return export.write(self.formula(), path, export.Samples(names, new.values))

    def expr(self, *, units: Units | None = None) -> pl.Expr:
        """`prediction` as a polars expression, also for lazy frames. Names must match exactly.

        Args:
            units: "ct" or "expression". By default, those of the training table.
        """
        is_ct = (ValueOptions(units=units).units or self.units) == "ct"
        return expression(replace(self.formula(), is_ct=is_ct))

    def save(self, path: FilePath) -> None:
        """Write the signature as JSON, whole or not at all."""
        if not self.rules:
            raise InputError("This signature has no rules to save. Fit it on more features.")
        storage.write(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        """By way of the stored form, so that a pickle outlasts any change to this class."""
        unsaved = {"left_out": self.left_out, "notes": self.notes}
        return resolve_name("polars_tsp.signature:unpickle"), (storage.to_data(self), unsaved)

    def _risk_columns(self, risks: Reals, times: list[float]) -> dict[str, pl.Series]:
        columns = {}
        if self.cutoff is not None:
            groups = np.where(np.isnan(risks), UNDECIDED, risks > self.cutoff)
            columns["risk_group"] = name_classes(["low", "high"], groups)
        for time, column in zip(
            times, self.survival_at(risks, times).T if times else (), strict=True
        ):
            columns[f"survival_{time:.15g}"] = pl.Series(column, nan_to_null=True)
        return columns
