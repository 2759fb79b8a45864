"""The kinds of signature. A new one is a subclass of `Signature`, listed here."""

from dataclasses import replace
from typing import Any

from polars_tsp._core.checks import FilePath
from polars_tsp.signature import storage
from polars_tsp.signature.base import Signature
from polars_tsp.signature.models.pairs import PairsSignature
from polars_tsp.signature.models.panel import PanelSignature
from polars_tsp.signature.models.published import SumSignature
from polars_tsp.signature.models.votes import VoteSignature

MODELS = {
    kind.model: kind for kind in (PanelSignature, PairsSignature, VoteSignature, SumSignature)
}


def load(path: FilePath) -> Signature:
    """Read what `save` wrote, in this version or an earlier one."""
    return storage.read(path, MODELS.values())


def unpickle(data: dict[str, Any], unsaved: dict[str, Any]) -> Signature:
    """Pickles name this function by its public path, which must therefore never change."""
    return replace(storage.decoded(data, MODELS.values()), **unsaved)


unpickle.__module__ = "polars_tsp.signature"
