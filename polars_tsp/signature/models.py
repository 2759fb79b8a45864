"""The kinds of signature. A new one is a subclass of `Signature`, named here and in `ModelName`."""

from typing import Any

from polars_tsp._checks import FilePath
from polars_tsp.signature import storage
from polars_tsp.signature.base import Signature
from polars_tsp.signature.lesson import Lesson
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.panel import PanelSignature
from polars_tsp.signature.published import SumSignature
from polars_tsp.signature.votes import VoteSignature

MODELS = {kind.model: kind for kind in (PanelSignature, VoteSignature, SumSignature)}


def load(path: FilePath) -> Signature:
    """Read what `save` wrote, in this version or an earlier one."""
    return storage.read(path, MODELS.values())


def recorded_options(lesson: Lesson, options: FitOptions) -> dict[str, Any]:
    """The options that shaped a fit, as JSON can hold them."""
    design = lesson.design.terms._asdict()
    return {
        "k": options.sizes or [MODELS[options.model].default_k],
        "disjoint": options.disjoint,
        "allowed_pairs": None if lesson.allowed is None else len(lesson.allowed),
        "depth": options.depth,
        **({"seed": lesson.study.seed} if options.depth == "thin" else {}),
        **{
            role: names if role == "groups" else list(names)
            for role, names in design.items()
            if names
        },
    }
