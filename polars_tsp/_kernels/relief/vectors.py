"""Weighted sums over a tile of features, held in vector registers.

numba would keep such sums in memory. LLVM lowers these vectors for any CPU, and each lane adds its
terms in order, so every CPU gives the same bits.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from polars_tsp._kernels.relief import TILE

_WORD = ir.IntType(32)
_REALS = ir.VectorType(ir.DoubleType(), TILE)
_WORDS = ir.VectorType(_WORD, TILE)


@intrinsic  # type: ignore[untyped-decorator]
def sum_rows(_: Any, tile: Any, rows: Any, weights: Any, start: Any, stop: Any, sums: Any) -> Any:
    """`sums[f]` = Σ `weights[i] * tile[rows[i] * TILE + f]`, for i from `start` to `stop`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = _data(context, builder, signature.args[0], arguments[0])
        vectors = builder.bitcast(values, _REALS.as_pointer())

        def term(row: Any, weight: Any) -> Any:
            return builder.fmul(weight, builder.load(builder.gep(vectors, [row]), align=8))

        _emit_sum(context, builder, signature.args[1:], arguments[1:], term)

    return types.void(tile, rows, weights, types.intp, types.intp, sums), generate


@intrinsic  # type: ignore[untyped-decorator]
def sum_bits(_: Any, words: Any, weights: Any, start: Any, stop: Any, sums: Any) -> Any:
    """`sums[f]` = Σ `weights[i]` where `words[i]` has bit f, for i from `start` to `stop`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def term(word: Any, weight: Any) -> Any:
            bits = builder.and_(
                _spread(builder, word, _WORDS), _WORDS([1 << f for f in range(TILE)])
            )
            return builder.select(
                builder.icmp_unsigned("!=", bits, _WORDS(None)), weight, _REALS(None)
            )

        _emit_sum(context, builder, signature.args, arguments, term)

    return types.void(words, weights, types.intp, types.intp, sums), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, word: Any) -> Any:
    """The bits that are set in the low 32 of `word`."""
    return types.uint32(types.uint32), lambda _, builder, __, words: builder.ctpop(words[0])


def _emit_sum(
    context: Any, builder: Any, kinds: Any, arguments: Any, term: Callable[[Any, Any], Any]
) -> None:
    """Emit the loop over (items, weights, start, stop, sums), all arrays being contiguous."""
    items, weights, sums = (_data(context, builder, kinds[i], arguments[i]) for i in (0, 1, 4))
    total = cgutils.alloca_once_value(builder, _REALS(None))
    start, stop = arguments[2:4]
    with cgutils.for_range(builder, stop, start=start) as loop:
        item, weight = (builder.load(builder.gep(at, [loop.index])) for at in (items, weights))
        added = term(item, _spread(builder, weight, _REALS))
        builder.store(builder.fadd(builder.load(total), added), total)
    builder.store(builder.load(total), builder.bitcast(sums, _REALS.as_pointer()), align=8)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, _WORDS(None))
