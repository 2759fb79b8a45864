"""The kinds of signature. A new one is a subclass of `Signature`, listed here."""

from polars_tsp._core.checks import FilePath
from polars_tsp.signature import storage
from polars_tsp.signature.base import Signature
from polars_tsp.signature.models.panel import PanelSignature
from polars_tsp.signature.models.published import SumSignature
from polars_tsp.signature.models.votes import VoteSignature

MODELS = {kind.model: kind for kind in (PanelSignature, VoteSignature, SumSignature)}


def load(path: FilePath) -> Signature:
    """Read what `save` wrote, in this version or an earlier one."""
    return storage.read(path, MODELS.values())
