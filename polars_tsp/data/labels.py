"""What labels mean: which are one category typed in several ways, and which is the positive."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.names import find_name

_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_CONTROL = re.compile(
    r"(.*[\W_])?(normal|control|ctrl|healthy|benign|negative|untreated|placebo|vehicle|sham)s?"
    r"([\W_].*)?|0|no|false|none|neg|wt|wild.?type|(no|non|not)[\W_].+"
    r"|(all.|the.)?(others?|rest)|other[\W_].+|unaffected|uninfected|absent|baseline|mock|hc"
    r"|alive|living|survived|survivors?",
    re.IGNORECASE,
)


def positive_position(classes: Sequence[str], asked: str | None = None) -> int:
    """Of two classes, the one `asked` for, or the one not named like a control, or the second.

    >>> positive_position(["case", "control"]), positive_position(["ALL", "AML"])
    (0, 1)
    >>> positive_position(["TB", "other"]), positive_position(["died", "survived"])
    (0, 0)
    >>> positive_position(["ALL", "AML"], "ALL")
    0
    """
    if asked is None:
        is_control = [bool(_CONTROL.fullmatch(label.strip())) for label in classes]
        negations = [prefix + classes[0].lower() for prefix in ("non", "not", "no", "un")]
        is_negated = len(classes) == 2 and classes[1].lower() in negations
        return 0 if is_control == [False, True] or is_negated else 1
    if len(classes) != 2:
        raise OptionError(
            f"{ref('positive')} chooses between two classes, and there are {listing(classes)}. "
            "Keep two of them, or leave it out."
        )
    if (position := find_name(classes, asked)) is None:
        raise OptionError(f"{ref('positive')} must be one of {listing(classes)}, not {asked!r}.")
    return position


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
