"""Matching names that are spelt in two ways: samples against a sheet, genes against a list."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError

_PUNCTUATION = re.compile(r"[\s_.#-]+")
_NOT_IN_R = re.compile(r"[^\w.]")
_R_PREFIX = re.compile(r"^x(?=[\d._])")
_VERSION = re.compile(r"^(ens[a-z]*\d{6,}|[nx][mrp]_\d+)\.\d+$")
_FOLDERS = re.compile(r".*[/\\]")
_WORD_EDGE = re.compile(r"^|$|(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)")
_BARCODE_TAIL = re.compile(r"(?<=\w)[-._]|(?<=[-._]\d\d)[A-Z](?![A-Za-z\d])")
_BARCODE_HEAD = re.compile(r".*\d|[ACGT]{8}|[A-Z]+([-.][A-Z]+){2}")

Cut: TypeAlias = Callable[[str], Iterable[str]]
"""From a name to its parts that may be another's name, the likeliest first."""
Candidates: TypeAlias = dict[str, list[str]]


@dataclass(frozen=True)
class Matches:
    found: dict[str, str]
    """Each wanted name that has a match → the known name."""

    @property
    def loose(self) -> dict[str, str]:
        return {wanted: known for wanted, known in self.found.items() if wanted != known}

    def sentence(self, what: str) -> str | None:
        """What to tell the user, unless all names are spelt alike."""
        if not (pairs := [f"{wanted!r} with {known!r}" for wanted, known in self.loose.items()]):
            return None
        more = f" and {len(pairs) - 3:,} more" * (len(pairs) > 3)
        return f"Matched {what} that are spelt differently: {', '.join(pairs[:3])}{more}."


def match_names(wanted: Iterable[str], known: Iterable[str], *, barcodes: bool = False) -> Matches:
    """The known name for each wanted one: itself, or else its only other spelling.

    That ignores case, R's respelling, an Ensembl version, folders, and a prefix or suffix that
    all names of one side share. With `barcodes` it ignores a tail too, and then several wanted
    names may have one match.

    >>> match_names(["X1T", "hla.a", "b"], ["1T", "HLA-A", "B", "b"]).found
    {'X1T': '1T', 'hla.a': 'HLA-A', 'b': 'b'}
    """
    candidates = find_candidates(wanted, known, barcodes=barcodes)
    for name, others in candidates.items():
        if len(others) > 1:
            raise _ambiguous(name, others)
    found = {name: others[0] for name, others in candidates.items()}
    for other, names in _inverted(candidates).items():
        if len(names) > 1 and not (barcodes and len(_by_tail(names, [other])) == len(names)):
            raise _ambiguous(other, names)
    return Matches(found)


def find_candidates(wanted: Iterable[str], known: Iterable[str], *, barcodes: bool) -> Candidates:
    """For each wanted name that has any, the known names that are closest to it."""
    ours, theirs = (dict.fromkeys(filter(None, names)) for names in (wanted, known))
    found = {name: [name] for name in ours if name in theirs}

    def try_with(step: Callable[[list[str], list[str]], Candidates]) -> None:
        taken = {other for others in found.values() for other in others}
        if len(found) < len(ours) and len(taken) < len(theirs):
            left = [name for name in ours if name not in found]
            found.update(step(left, [name for name in theirs if name not in taken]))

    try_with(lambda a, b: _by_cut(a, b, _whole, _whole))
    try_with(lambda a, b: _by_cut(a, b, _file_name, _file_name))
    if not found:
        try_with(lambda a, b: _by_shared_ends(a, b, barcodes))
    if barcodes:
        try_with(_by_tail)
        try_with(lambda a, b: _inverted(_by_tail(b, a)))
    return {name: found[name] for name in ours if name in found}


def unused_name(name: str, taken: Container[str], suffix: str = "_") -> str:
    while name in taken:
        name += suffix
    return name


def distinct(names: list[str]) -> list[str]:
    """The names, with #2, #3 and so on after one that came before.

    >>> distinct(["A", "B", "A", "A#2"])
    ['A', 'B', 'A#3', 'A#2']
    """
    if len(taken := set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        result.append(f"{name}#{seen[name]}" if seen[name] > 1 else name)
    return result


def folded(name: str) -> str:
    """The name without case, spaces or the marks that stand for spaces."""
    return _PUNCTUATION.sub("", name).casefold()


def find_name(names: Sequence[str], wanted: str | None) -> int | None:
    """Where a name that a person typed is: as it is, or but for case, spaces and a leading #."""
    if wanted is None:
        return None
    if wanted in names:
        return names.index(wanted)
    # One pass over one text, as there can be a million names.
    *keys, key = "".join("\0".join([*names, wanted]).casefold().split()).split("\0")
    near = next((each for each in (key, key.removeprefix("#")) if keys.count(each) == 1), None)
    return None if not near or len(keys) != len(names) else keys.index(near)


def are_numbered_alike(names: list[str]) -> bool:
    """Whether names differ only in their numbers, as s1, s2 and s3 do."""
    stems = {re.sub(r"\d+", "", name) for name in names}
    return len(names) > 2 and len(stems) == 1 and any(map(str.isalpha, stems.pop()))


def matching(names: list[str], pattern: str) -> list[int]:
    """The positions of the names that match as a whole. There can be a million."""
    return pl.Series(names, dtype=pl.String).str.contains(f"^(?:{pattern})$").arg_true().to_list()


def _by_cut(wanted: list[str], known: list[str], cut_wanted: Cut, cut_known: Cut) -> Candidates:
    index = defaultdict(list)
    for name in known:
        for part in cut_known(name):
            index[_stem(part)].append((part, name))
    found = {}
    for name in wanted:
        for part in filter(None, cut_wanted(name)):
            near = [(_distance(part, other), whole) for other, whole in index.get(_stem(part), ())]
            if near := [(distance, whole) for distance, whole in near if distance is not None]:
                found[name] = [whole for distance, whole in near if distance == min(near)[0]]
                break
    return found


def _stem(name: str) -> str:
    """What all spellings of a name have in common."""
    return _R_PREFIX.sub("", _NOT_IN_R.sub(".", _VERSION.sub(r"\1", name.strip().casefold())))


def _distance(a: str, b: str) -> int | None:
    """How far apart two names with one stem are. None for such as CD4+ and CD4-."""
    if a == b:
        return 0
    a, b = (name.strip().casefold() for name in (a, b))
    if a == b:
        return 1
    marks = zip(reversed(a), reversed(b), strict=False)
    if _VERSION.match(a) or _VERSION.match(b) or all(x == y or "." in (x, y) for x, y in marks):
        return 2
    return None


def _whole(name: str) -> list[str]:
    return [name]


def _file_name(name: str) -> list[str]:
    # A lone slash is part of names such as 'BCR/ABL' and '12/2019'.
    is_path = re.search(r"\\|^[.~]*/|/.*[./]", name)
    return [_FOLDERS.sub("", name) if is_path else name]


def _by_tail(wanted: list[str], known: list[str]) -> Candidates:
    def heads(name: str) -> Iterator[str]:
        ends = [tail.start() for tail in _BARCODE_TAIL.finditer(name)]
        parts = (_FOLDERS.sub("", name[:end]) for end in reversed(ends))
        return filter(_BARCODE_HEAD.match, parts)

    return _by_cut(wanted, known, heads, _whole)


def _by_shared_ends(wanted: list[str], known: list[str], barcodes: bool) -> Candidates:
    """Only one side is cut, or else tumour_1 would match normal_1."""
    ours, theirs = (
        # A lone gene shares all its parts with itself, and HLA-A is not A.
        _by_cut(cut, whole, _without_shared_ends(cut), _whole) if barcodes or cut[1:] else {}
        for cut, whole in ((wanted, known), (known, wanted))
    )
    best = max(ours, _inverted(theirs), key=len)
    return {} if barcodes and len(_by_tail(wanted, known)) > len(best) else best


def _without_shared_ends(names: list[str]) -> Cut:
    files = [_file_name(name)[0] for name in names]
    ends = [
        (_shared(each), _shared([name[::-1] for name in each])[::-1]) for each in (names, files)
    ]

    def cut(name: str) -> list[str]:
        parts: list[str] = []
        (file,) = _file_name(name)
        for text, (prefix, suffix) in zip((name, file), ends, strict=True):
            edges = [edge.start() for edge in _WORD_EDGE.finditer(text)]
            starts = [at for at in edges if prefix.startswith(text[:at])]
            stops = [at for at in edges if suffix.endswith(text[at:])]
            parts += (text[start:stop] for start, stop in product(starts, stops))
        if file != name:  # The id may be a folder's name.
            parts += [_FOLDERS.sub("", part) for part in parts]
        return sorted(dict.fromkeys(parts), key=len, reverse=True)

    return cut


def _shared(names: list[str]) -> str:
    """The prefix of all names, but for a few outliers such as a column of annotations."""
    outliers, names = len(names) // 10, sorted(names)
    return os.path.commonprefix([names[outliers], names[-1 - outliers]])  # noqa: RUF071


def _inverted(candidates: Candidates) -> Candidates:
    inverse = defaultdict(list)
    for name, others in candidates.items():
        for other in others:
            inverse[other].append(name)
    return inverse


def _ambiguous(name: str, others: list[str]) -> InputError:
    return InputError(
        f"The name {name!r} could stand for any of {listing(others)}. Spell the right one exactly."
    )
