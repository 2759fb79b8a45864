"""Signatures: predicting from the order of a few genes within one new sample."""

from polars_tsp.signature.base import Signature
from polars_tsp.signature.fitting import cross_validate, fit
from polars_tsp.signature.models.published import from_pairs
from polars_tsp.signature.models.registry import load
from polars_tsp.signature.models.registry import unpickle as unpickle
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.validation.result import Validation

__all__ = ["Rule", "Signature", "Validation", "cross_validate", "fit", "from_pairs", "load"]
