"""R's default random stream: `RStream(874)` draws what R draws after `set.seed(874)`."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import must_be
from polars_tsp._core.options import Options, option
from polars_tsp.stats.arrays import Reals

_LARGEST_SEED = 2**31 - 1
_NEARLY_ZERO = 0.5 / (2**32 - 1)
_WORDS_AT_ONCE = 2**16


def resolve_seed(seed: object) -> int:
    """The caller's seed, checked, or a fresh one."""
    if seed is None:
        return secrets.randbelow(_LARGEST_SEED)
    if isinstance(seed, bool) or not isinstance(seed, Integral) or abs(int(seed)) > _LARGEST_SEED:
        raise must_be("seed", f"a whole number within ±{_LARGEST_SEED:,}, as in R", seed)
    return int(seed)


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    seed: int | None = option(
        None,
        "As for R's set.seed. By default a fresh one, which the result keeps.",
        check=lambda _, seed: resolve_seed(seed),
    )


class RStream:
    """Mersenne Twister with R's seeding and R's rejection sampling."""

    def __init__(self, seed: int) -> None:
        self._seed, self._words, self._read = seed, np.empty(0, dtype=np.uint32), 0

    @cached_property
    def _twister(self) -> "np.random.MT19937":
        """Seeded on first use, as many short calls draw nothing."""
        scrambled, key = self._seed % 2**32, []
        for _ in range(51 + 624):
            scrambled = (69069 * scrambled + 1) % 2**32
            key.append(scrambled)
        twister = np.random.MT19937(0)
        twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(key[51:], dtype=np.uint32), "pos": 624},
        }
        return twister

    def uniforms(self, count: int) -> Reals:
        """R's `runif(count)`."""
        words = self._take(count)
        return np.where(words == 0, _NEARLY_ZERO, words / 2**32)

    def uniform(self) -> float:
        """R's `runif(1)`."""
        return self._word() / 2**32 or _NEARLY_ZERO

    def index(self, length: int) -> int:
        """R's `sample(length, 1) - 1`."""
        bits = (length - 1).bit_length()
        while True:
            value = 0
            for _ in range(bits // 16 + 1):
                value = value << 16 | self._word() >> 16
            value &= (1 << bits) - 1
            if value < length:
                return value

    def shuffles(self, group_sizes: list[int], count: int) -> NDArray[np.int32]:
        """`count` rows, each R's `sample()` of every run of positions in turn, from 0."""
        from polars_tsp._kernels.shuffling import fill_shuffles

        sizes = np.array(group_sizes, dtype=np.int64)
        shuffles = np.empty((count, sum(group_sizes)), dtype=np.int32)
        done, wanted = 0, 4 * shuffles.shape[1]
        while done < count:
            filled, used = fill_shuffles(self._peek(wanted), sizes, shuffles[done:])
            self._take(used)
            done += filled
            if not filled:
                wanted = 2 * len(self._peek(0))
        return shuffles

    def _peek(self, count: int) -> NDArray[np.uint32]:
        """All unread words, of which there are at least `count`."""
        if len(self._words) - self._read < count:
            fresh = self._twister.random_raw(max(count, _WORDS_AT_ONCE)).astype(np.uint32)
            self._words, self._read = np.concatenate([self._words[self._read :], fresh]), 0
        return self._words[self._read :]

    def _take(self, count: int) -> NDArray[np.uint32]:
        words = self._peek(count)[:count]
        self._read += count
        return words

    def _word(self) -> int:
        """As `_take(1)`, without the cost of an array."""
        if self._read == len(self._words):
            self._peek(1)
        self._read += 1
        word: int = self._words.item(self._read - 1)
        return word
