"""Labels that are one category, typed in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from polars_tsp._core.errors import InputError

_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")


def refuse_lookalike_labels(labels: Iterable[str], column: str) -> None:
    """Refuse labels such as 'AML', 'aml ' and 'AML.', which are one group typed three ways."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[_normalized(label)].append(label)
    if clashes := [" and ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
        raise InputError(
            f"Labels in {column!r} differ only in case or spaces, in width, or in punctuation at "
            f"their ends: {'; '.join(clashes[:5])}. Spell each one way or, if they do differ, "
            "rename one."
        )


def _normalized(label: str) -> str:
    """What stays of a label however it is typed. Signs stay: ER+ is not ER-, nor 1 -1 or .1."""
    folded = unicodedata.normalize("NFKC", label).casefold().translate(_DASHES)
    text = "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")
    marks = "".join(c for c in text if unicodedata.category(c)[0] == "P" and c not in "-%")
    text = re.sub(r"^\.(?=\d)", "0.", text)
    return text.strip(marks) or text
