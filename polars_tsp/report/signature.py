"""The signature's part of a screen's report, and the report of a validation."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import polars as pl

from polars_tsp._core.installation import installed_versions
from polars_tsp.report import text, verdict
from polars_tsp.report.downloads import Download, FigureFormat
from polars_tsp.report.templating import fill
from polars_tsp.report.validation_methods import validation_methods
from polars_tsp.results import Recorded, SignatureRecord, ValidationRecord
from polars_tsp.results.validation import MOST_FOREST_ROWS, Estimate, decision_table

_MOST_OTHERS = 5
_MODELS = {
    "signature": "The signature",
    "covariates": "The covariates",
    "both": "Both",
    "random": "Random genes",
    "all_genes": "All genes",
}


@dataclass(frozen=True)
class ValidationView:
    """A validation as the templates show it."""

    result: ValidationRecord
    prefix: str
    """Of the names of its files."""

    p_value, percent = staticmethod(text.p_value), staticmethod(text.percent)
    finding, title = staticmethod(verdict.validation_finding), staticmethod(verdict.metric_title)
    models, most_strata = _MODELS, MOST_FOREST_ROWS

    @property
    def headline(self) -> str:
        return verdict.headline(self.result)

    @property
    def verdict(self) -> list[str]:
        return [*verdict.replication_in_words(self.result), *verdict.details_in_words(self.result)]

    @property
    def figures(self) -> list[tuple[str, str]]:
        result = self.result
        found = {name: str(each) for name, each in result.estimates.items()}
        for name in found.keys() & {"ppv", "npv"}:
            found[name] += f", at a prevalence of {100 * result.options['prevalence']:.3g}%"
        found |= {name: text.p_value(p) for name, p in result.p_values.items() if p == p}
        return [(self.title(name), figure) for name, figure in found.items()]

    @property
    def pictures(self) -> dict[str, list[Download]]:
        """Title → its files."""
        from polars_tsp.report.figures.validation import chart_files

        return chart_files(self.result, self.prefix)

    @cached_property
    def tables(self) -> dict[str, Download]:
        """Those that have rows."""
        result = self.result
        rows: list[Any] = [(name, *each, None) for name, each in result.estimates.items()]
        rows += [(name, None, None, None, p) for name, p in result.p_values.items()]
        types = dict.fromkeys([*Estimate._fields, "p_value"], pl.Float64())
        tables = {
            "metrics": pl.DataFrame(rows, {"metric": pl.String()} | types, orient="row"),
            "decision": decision_table(result.charts),
        }
        own = ("by_stratum", "comparison", "per_class", "confusion", "recurrence", "replication")
        tables |= {name: getattr(result, name) for name in own}
        return {
            name: Download.of_table(f"{self.prefix}_{name}", table.fill_nan(None))
            for name, table in tables.items()
            if table.height
        }

    def exports(self, figure_format: FigureFormat) -> dict[str, bytes]:
        """Path within a folder of results → content."""
        drawn = [f for files in self.pictures.values() for f in files if f.suffix == figure_format]
        folders = {"figures": drawn, "tables": self.tables.values()}
        return {f"{name}/{f.name}": f.content for name, files in folders.items() for f in files}


@dataclass(frozen=True)
class SignatureSection:
    """All that a report says of a signature."""

    signature: SignatureRecord | None = None
    crossed: ValidationRecord | None = None
    cohorts: Mapping[str, ValidationRecord] = field(default_factory=dict)
    pooled: ValidationRecord | None = None
    """Several cohorts together."""

    @classmethod
    def of(
        cls,
        signature: Recorded[SignatureRecord] | None,
        crossed: Recorded[ValidationRecord] | None,
        cohorts: Mapping[str, Recorded[ValidationRecord]],
        pooled: Recorded[ValidationRecord] | None,
    ) -> Self:
        return cls(
            signature.record if signature else None,
            crossed.record if crossed else None,
            {name: cohort.record for name, cohort in cohorts.items()},
            pooled.record if pooled else None,
        )

    @cached_property
    def views(self) -> dict[str, ValidationView]:
        """By the prefix of their files."""
        numbered = enumerate(self.cohorts.values(), start=1)
        records = {"cross_validation": self.crossed, "validation": self.pooled}
        records |= {f"validation_{number}": record for number, record in numbered}
        return {prefix: ValidationView(each, prefix) for prefix, each in records.items() if each}

    def exports(self, figure_format: FigureFormat = "svg") -> dict[str, bytes]:
        files = [view.exports(figure_format) for view in self.views.values()]
        return {path: content for each in files for path, content in each.items()}

    def values(self) -> dict[str, object]:
        """What `signature.html` and `verdict.html` need."""
        signature, crossed, views = self.signature, self.crossed, self.views
        rows = crossed.recurrence.select("a", "b", "favours", "n_folds").rows() if crossed else []
        folds = Counter({row[:3]: row[3] for row in rows})
        own = signature.rules if signature else []
        others = [(rule, n) for rule, n in folds.most_common() if n > 1 and rule not in dict(own)]
        cohorts = {name: views[f"validation_{at}"] for at, name in enumerate(self.cohorts, start=1)}
        return {
            "signature": signature,
            "weights_file": signature and Download.of_table("weights", signature.weights),
            "sizes": _size_files(signature),
            "validation": views.get("cross_validation"),
            "pooled": views.get("validation"),
            "cohorts": cohorts,
            "leading": views.get("validation") or views.get("validation_1"),
            "rules": [(sentence, folds[rule]) for rule, sentence in own],
            "other_rules": others[:_MOST_OTHERS],
        }

    def methods(self) -> Iterator[str]:
        records = [self.crossed, *([self.pooled] if self.pooled else self.cohorts.values())]
        return validation_methods(self.signature, [each for each in records if each])


def _size_files(signature: SignatureRecord | None) -> list[Download]:
    from polars_tsp.report.figures.validation import size_files

    if signature is None or signature.by_size is None or signature.by_size.height < 2:
        return []
    return [*size_files(signature.by_size), Download.of_table("by_size", signature.by_size)]


def render_validation(
    validation: ValidationRecord,
    *,
    signature: SignatureRecord | None = None,
    input_name: str | None = None,
) -> str:
    """One page of HTML that needs nothing else."""
    software = ", ".join(f"{name} {number}" for name, number in installed_versions().items())
    methods = [*validation_methods(signature, [validation]), f"Software: {software}."]
    view = ValidationView(validation, "cross_validation" if validation.n_folds else "validation")
    return fill("validation.html", view=view, input_name=input_name, methods=" ".join(methods))
