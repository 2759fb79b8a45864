"""The kinds of signature. A new one is a subclass of `Signature`, listed here."""

from typing import Any

from polars_tsp._core.checks import FilePath
from polars_tsp.signature import storage
from polars_tsp.signature.base import Signature
from polars_tsp.signature.models.panel import PanelSignature
from polars_tsp.signature.models.published import SumSignature
from polars_tsp.signature.models.votes import VoteSignature
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.training import TrainingSet

MODELS = {kind.model: kind for kind in (PanelSignature, VoteSignature, SumSignature)}


def load(path: FilePath) -> Signature:
    """Read what `save` wrote, in this version or an earlier one."""
    return storage.read(path, MODELS.values())


def recorded_options(training: TrainingSet, options: FitOptions) -> dict[str, Any]:
    """The options that shaped a fit, as JSON can hold them."""
    design = training.design.terms._asdict()
    return {
        "k": options.sizes or [MODELS[options.model].default_k],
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
