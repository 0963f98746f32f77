"""The operations on eight lanes that the samplers need beyond ``affinet.lanes``."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from affinet.compilation import step
from affinet.lanes import (
    _DOUBLES,
    _INTEGERS,
    LANES,
    Lanes,
    _as_vector,
    _binary,
    _lanes,
    _lanewise,
    _unary,
)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """The address of eight neighbouring integers, and their vector type."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    vector = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES)
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, vector.as_pointer()), vector


@intrinsic
def load_counts(_: Any, array: Any, index: Any) -> Any:
    """``load`` from an array of signed integers, which take less memory than doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _pointer(context, builder, signature, arguments)
        return builder.sitofp(builder.load(address, align=1, typ=vector), _DOUBLES)

    return _lanes(array, index), generate


@intrinsic
def store_counts(_: Any, array: Any, index: Any, value: Any) -> Any:
    """``store`` whole numbers in an array of signed integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, vector = _pointer(context, builder, signature, arguments)
        counts = builder.fptosi(_as_vector(context, builder, arguments[2], value), vector)
        builder.store(counts, address, align=1)

    return types.void(array, index, value), generate


def _choose(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), if_less, otherwise)


@intrinsic
def where_less(_: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """``np.where(a < b, if_less, otherwise)``."""
    return _lanewise(_choose)(a, b, if_less, otherwise)


minimum = _binary(lambda builder, a, b: _choose(builder, a, b, a, b))


def _each(number: int) -> Any:
    return _INTEGERS([number] * LANES)


def _power_of_two(builder: Any, x: Any) -> Any:
    """The integer e for which x / 2^e lies between √½ and √2."""
    root_half = _each(int(np.float64(math.sqrt(0.5)).view(np.int64)))
    return builder.ashr(builder.sub(builder.bitcast(x, _INTEGERS), root_half), _each(52))


def _without_power_of_two(builder: Any, x: Any) -> Any:
    power = builder.shl(_power_of_two(builder, x), _each(52))
    return builder.bitcast(builder.sub(builder.bitcast(x, _INTEGERS), power), _DOUBLES)


_exponent = _unary(lambda builder, x: builder.sitofp(_power_of_two(builder, x), _DOUBLES))
_mantissa = _unary(_without_power_of_two)
_LOG_2 = math.log(2)


@step
def log(x: Lanes) -> Lanes:
    """The logarithm, to 1e-12. It is -709 at 0, so that a count of zero cancels it."""
    mantissa = _mantissa(x)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    # The series of 2 artanh s.
    s2 = s * s
    s4 = s2 * s2
    low = (2.0 + s2 * (2 / 3)) + s4 * (2 / 5 + s2 * (2 / 7))
    high = (2 / 9 + s2 * (2 / 11)) + s4 * (2 / 13)
    return _exponent(x) * _LOG_2 + s * (low + (s4 * s4) * high)


def uniform_streams(rng: np.random.Generator) -> np.ndarray:
    """The state of eight SFC64 generators, for ``uniforms``."""
    return rng.integers(2**64, size=(4, LANES), dtype=np.uint64)


@intrinsic
def uniforms(_: Any, streams: Any) -> Any:
    """Eight draws from [0, 1), each as NumPy's SFC64 would give it.

    A sweep needs hundreds, and one at a time they cost a quarter of its time.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(streams)(context, builder, arguments[0]).data
        words = [
            builder.bitcast(cgutils.gep(builder, data, word * LANES), _INTEGERS.as_pointer())
            for word in range(4)
        ]
        a, b, c, counter = (builder.load(word, align=8, typ=_INTEGERS) for word in words)
        bits = builder.add(builder.add(a, b), counter)
        rotated = builder.or_(builder.shl(c, _each(24)), builder.lshr(c, _each(40)))
        following = (
            builder.xor(b, builder.lshr(b, _each(11))),
            builder.add(c, builder.shl(c, _each(3))),
            builder.add(rotated, bits),
            builder.add(counter, _each(1)),
        )
        for value, word in zip(following, words, strict=True):
            builder.store(value, word, align=8)
        whole = builder.sitofp(builder.lshr(bits, _each(11)), _DOUBLES)
        return builder.fmul(whole, _DOUBLES([2.0**-53] * LANES))

    return _lanes(streams), generate
