"""Uniform random numbers, eight at a time. One at a time they would cost a quarter of a sweep."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from affinet._numerics.compilation import step
from affinet._numerics.lanes import LANES, Lanes, intrinsic, repeat

_WORDS = ir.VectorType(ir.IntType(64), LANES)


def uniform_streams(rng: np.random.Generator) -> np.ndarray:
    """The state of eight SFC64 generators: a, b, c and a counter for each."""
    return rng.integers(2**64, size=(4, LANES), dtype=np.uint64)


@intrinsic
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
