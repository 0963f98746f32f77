"""Random draws for the formulas of ``elementwise``, from a stream for each lane.

Drawn one at a time, uniform numbers would cost a quarter of a sweep.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from affinet._numerics.compilation import step
from affinet._numerics.lanes import LANES, Lanes, lane_max, log, primitive, repeat, where_less

_WORDS = ir.VectorType(ir.IntType(64), LANES)

# After this many rejections the interval is narrower than a double can tell.
_MAX_SHRINKS = 200
# At 1 itself, a density can be infinite, and a chain would never leave.
_BELOW_ONE = 1 - 2.0**-52


def uniform_streams(rng: np.random.Generator) -> np.ndarray:
    """The state of eight SFC64 generators: a, b, c and a counter for each."""
    return rng.integers(2**64, size=(4, LANES), dtype=np.uint64)


def _plain_multiples(streams: np.ndarray, unit: Lanes) -> Lanes:
    a, b, c, counter = streams
    bits = a + b + counter
    streams[:] = b ^ b >> 11, c + (c << 3), (c << 24 | c >> 40) + bits, counter + 1
    return (bits >> 11) * unit


@primitive(_plain_multiples)
def _random_multiples(_: Any, streams: Any, unit: Any) -> Any:
    """Advance the generators. Returns ``unit`` times the top 53 bits of their output."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(streams)(context, builder, arguments[0]).data
        words = [
            builder.bitcast(cgutils.gep(builder, data, word * LANES), _WORDS.as_pointer())
            for word in range(4)
        ]
        a, b, c, counter = (builder.load(word, align=8, typ=_WORDS) for word in words)
        bits = builder.add(builder.add(a, b), counter)
        rotated = builder.or_(builder.shl(c, _WORDS(24)), builder.lshr(c, _WORDS(40)))
        following = (
            builder.xor(b, builder.lshr(b, _WORDS(11))),
            builder.add(c, builder.shl(c, _WORDS(3))),
            builder.add(rotated, bits),
            builder.add(counter, _WORDS(1)),
        )
        for value, word in zip(following, words, strict=True):
            builder.store(value, word, align=8)
        whole = builder.sitofp(builder.lshr(bits, _WORDS(11)), arguments[1].type)
        return builder.fmul(whole, arguments[1])

    return unit(streams, unit), generate


@step
def uniforms(streams: np.ndarray) -> Lanes:
    """Eight draws from [0, 1), each as NumPy's SFC64 would give it."""
    return _random_multiples(streams, repeat(2.0**-53))


@step
def draw_row(column: Any, table: np.ndarray, streams: np.ndarray, drawn: np.ndarray) -> None:
    """A formula: set ``drawn[column]`` to a row, in proportion to that column of the table."""
    total = chosen = repeat(0.0)
    for row in range(len(table)):
        total += table[row, column]
    remaining = uniforms(streams) * total
    for row in range(len(table)):
        chosen = where_less(remaining, 0.0, chosen, row)
        remaining = remaining - table[row, column]
    drawn[column] = chosen


@step
def slice_draw(
    log_density: Any, given: Any, current: Lanes, height: Lanes, streams: np.ndarray
) -> Lanes:
    """One step of Neal's (2003) slice sampler on (0, 1), shrinking from the whole interval.

    The target is ``log_density(value, given)``, which is ``height`` at the current value.
    """
    level = height + log(uniforms(streams))
    chosen, low, high, searching = current, repeat(0.0), repeat(_BELOW_ONE), repeat(1.0)
    for _ in range(_MAX_SHRINKS):
        candidate = low + uniforms(streams) * (high - low)
        found = where_less(level, log_density(candidate, given), searching, 0.0)
        chosen = where_less(0.0, found, candidate, chosen)
        searching = searching - found
        if lane_max(searching) == 0:
            break
        low = where_less(candidate, current, candidate, low)
        high = where_less(candidate, current, high, candidate)
    return chosen
