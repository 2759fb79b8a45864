"""The options of fitting and cross-validating."""

from dataclasses import dataclass
from typing import Any, Literal

from polars_tsp._core.options import Options, option
from polars_tsp._core.parallel import Running
from polars_tsp.signature.model_options import (
    TrainingOptions,
)
from polars_tsp.signature.models.registry import MODELS
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.options import CrossValidationOptions
from polars_tsp.study.options import StudyOptions

_FITTED = tuple(name for name, model in MODELS.items() if hasattr(model, "default_k"))


@dataclass(frozen=True, kw_only=True)
class Modelled(Options):
    model: str = option(
        "panel",
        "Weighted ranks of a panel of genes, a weighted sum of 0/1 pairs, or votes of pairs.",
        kind=Literal[_FITTED],
    )


@dataclass(frozen=True, kw_only=True)
class FitOptions(Running, TrainingOptions, Modelled, StudyOptions):
    """Those of `fit`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        MODELS[self.model].check_options(self)


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(CrossValidationOptions, FitOptions):
    """Those of `cross_validate`."""


def recorded_options(training: TrainingSet, options: FitOptions) -> dict[str, Any]:
    """The options that shaped a fit, as JSON can hold them."""
    design = training.design.terms._asdict()
    return {
        "k": "auto" if options.k == "auto" else options.sizes or [MODELS[options.model].default_k],
        "disjoint": options.disjoint,
        "allowed_pairs": None if training.allowed is None else len(training.allowed),
        "depth": options.depth,
        **({"seed": training.study.seed} if options.depth == "thin" else {}),
        **{
            role: names if role == "groups" else list(names)
            for role, names in design.items()
            if names
        },
    }
