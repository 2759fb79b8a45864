"""A k-TSP signature: a few rules of the form a > b that classify one new sample by their vote."""

from polars_tsp.signature.frames import cross_validate, fit
from polars_tsp.signature.model import Signature
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.studies import fit_study, validate_study, why_no_signature
from polars_tsp.signature.validation import Validation

load = Signature.load

__all__ = [
    "Rule",
    "Signature",
    "Validation",
    "cross_validate",
    "fit",
    "fit_study",
    "load",
    "validate_study",
    "why_no_signature",
]
