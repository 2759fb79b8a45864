"""The signature's part of the report, as rows for the page."""

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polars_tsp.signature import Signature, Validation

_MOST_OTHERS = 5


def rule_rows(signature: "Signature", validation: "Validation | None") -> list[tuple[str, int]]:
    """Each rule in words, and the number of folds that chose it too."""
    folds = _folds_by_rule(validation)
    return [
        (words, folds[rule[:3]])
        for words, rule in zip(signature.in_words(), signature.rules, strict=True)
    ]


def other_rules(
    signature: "Signature | None", validation: "Validation | None"
) -> list[tuple[tuple[object, ...], int]]:
    """The most frequent rules that recur across folds but are not in the signature."""
    own = {rule[:3] for rule in signature.rules} if signature else set()
    ranked = _folds_by_rule(validation).most_common()
    return [(rule, n) for rule, n in ranked if n > 1 and rule not in own][:_MOST_OTHERS]


def _folds_by_rule(validation: "Validation | None") -> Counter[tuple[object, ...]]:
    rows = validation.recurrence.select("a", "b", "favours", "n_folds").rows() if validation else []
    return Counter({row[:3]: row[3] for row in rows})
