"""Eight doubles that kernels treat as one number.

LLVM does not vectorize loops as short as a row of block probabilities, so kernels pad such rows
to a multiple of ``LANES`` and work on whole vectors. ``+ - * /`` act lane by lane, and take a
plain number on either side. Processors with narrower registers get the same arithmetic in pieces.

Each primitive is given twice: in NumPy, which runs under ``NUMBA_DISABLE_JIT=1``, and in LLVM.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from affinet._numerics.compilation import PLAIN_PYTHON, step

LANES = 8

# Exists only inside kernels.
Lanes = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)
_CACHE_LINE = 64
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))

# Callers do not pass an intrinsic's first argument, which numba's type hints do not know.
intrinsic: Callable[..., Any] = extending.intrinsic


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


class _PlainLanes(np.ndarray):
    """Lanes in plain Python. As with a number, ``a += b`` leaves other names for ``a`` alone."""

    __iadd__, __isub__ = np.ndarray.__add__, np.ndarray.__sub__  # type: ignore[assignment]
    __imul__, __itruediv__ = np.ndarray.__mul__, np.ndarray.__truediv__  # type: ignore[assignment]


def _plain_lanes(values: Any) -> Any:
    return np.full(LANES, values, np.float64).view(_PlainLanes)


def primitive(plain: Callable[..., Any]) -> Callable[..., Any]:
    """Like `intrinsic`, with the function that stands in for it in plain Python."""

    def stand_in(*arguments: Any) -> Any:
        result = plain(*arguments)
        return _plain_lanes(result) if np.ndim(result) else result

    return (lambda _: stand_in) if PLAIN_PYTHON else intrinsic


def padded(count: int) -> int:
    """The smallest multiple of ``LANES`` that holds ``count`` values."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, target.as_pointer())


def _stored_as(array: Any) -> Any:
    if array.dtype == types.float64:
        return _DOUBLES
    return ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)


def _is_row(array: Any, index: Any) -> bool:
    """Arrays hold doubles, or counts as signed integers, which take less memory."""
    known = array.dtype == types.float64 or array.dtype in types.signed_domain
    return known and array.layout == "C" and array.ndim == len(index)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _LANE_NUMBERS(None))


def _lanes_at(array: np.ndarray, index: Any) -> np.ndarray:
    start = np.ravel_multi_index([int(i) for i in index], array.shape)
    return array.reshape(-1)[start : start + LANES].reshape(LANES)


@primitive(_lanes_at)
def load(_: Any, array: Any, index: Any) -> Any:
    """``load(a, (i, j))`` is ``a[i, j : j + LANES]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, _stored_as(array))
        vector = builder.load(address, align=1, typ=_stored_as(array))
        return vector if vector.type == _DOUBLES else builder.sitofp(vector, _DOUBLES)

    return (_lanes(array, index), generate) if _is_row(array, index) else None


@primitive(lambda array, index, value: np.copyto(_lanes_at(array, index), value, "unsafe"))
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """``store(a, (i, j), v)`` is ``a[i, j : j + LANES] = v``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, arguments[2], value)
        if array.dtype != types.float64:
            vector = builder.fptosi(vector, _stored_as(array))
        builder.store(
            vector, _address(context, builder, signature, arguments, vector.type), align=1
        )

    return (types.void(array, index, value), generate) if _is_row(array, index) else None


@primitive(lambda array, index: None)
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask early for ``a[i, j]``, of any array. An index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, cgutils.int8_t)
        for_reading, into_second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, into_second_level, as_data])

    return (types.void(array, index), generate) if array.ndim == len(index) else None


def _lanewise(build: Callable[..., Any], result: Any = _lanes) -> Callable[..., Any]:
    """Type an operation whose operands are vectors, or numbers to repeat in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair) for pair in operands))

    return lambda *operands: (result(*operands), generate)


def _unary(plain: Callable[..., Any], build: Callable[..., Any], result: Any = _lanes) -> Any:
    return primitive(lambda a: plain(_plain_lanes(a)))(lambda _, a: _lanewise(build, result)(a))


def _binary(plain: Callable[..., Any], build: Callable[..., Any]) -> Any:
    return primitive(lambda a, b: plain(_plain_lanes(a), b))(lambda _, a, b: _lanewise(build)(a, b))


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    operation = _binary(
        operators[0], lambda ir, a, b: getattr(ir, instruction)(a, b, flags=["contract"])
    )

    def implement(a: Any, b: Any) -> Any:
        return (lambda a, b: operation(a, b)) if _lanes in (a, b) else None

    for symbol in operators:
        overload(symbol, strict=False, jit_options={"forceinline": True})(implement)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv, operator.itruediv)


def _choose(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), if_less, otherwise)


@primitive(lambda a, b, if_less, otherwise: np.where(_plain_lanes(a) < b, if_less, otherwise))
def where_less(_: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """``np.where(a < b, if_less, otherwise)``."""
    return _lanewise(_choose)(a, b, if_less, otherwise)


def _plain_larger(a: Any, b: Any) -> Any:
    return np.where(b < a, a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _choose(builder, b, a, a, b)


def _reduction(plain: Callable[..., Any], combine: Callable[..., Any]) -> Any:
    """Fold the lanes in halves: a fixed order, so every processor rounds alike."""

    def build(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = _LANE_NUMBERS([lane ^ distance for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    def fold(vector: Any) -> Any:
        for half in (4, 2, 1):
            vector = plain(vector[:half], vector[half:])
        return vector[0]

    return _unary(fold, build, types.float64)


def _shift_into_exponent(builder: Any, vector: Any) -> Any:
    bits = builder.shl(builder.bitcast(vector, _INTEGERS), _each(52))
    return builder.bitcast(bits, _DOUBLES)


def _each(number: int) -> Any:
    return _INTEGERS([number] * LANES)


def _power_of_two(builder: Any, x: Any) -> Any:
    """The integer e for which x / 2^e lies between √½ and √2."""
    return builder.ashr(builder.sub(builder.bitcast(x, _INTEGERS), _each(_ROOT_HALF)), _each(52))


def _plain_power_of_two(x: Any) -> Any:
    return (x.view(np.int64) - _ROOT_HALF) >> 52


def _without_power_of_two(builder: Any, x: Any) -> Any:
    power = builder.shl(_power_of_two(builder, x), _each(52))
    return builder.bitcast(builder.sub(builder.bitcast(x, _INTEGERS), power), _DOUBLES)


repeat = _unary(np.copy, lambda _, vector: vector)
maximum = _binary(_plain_larger, _larger)
minimum = _binary(
    lambda a, b: np.where(a < b, a, b), lambda builder, a, b: _choose(builder, a, b, a, b)
)
lane_sum = _reduction(np.add, lambda builder, a, b: builder.fadd(a, b))
lane_max = _reduction(_plain_larger, _larger)
_low_bits_as_exponent = _unary(lambda x: (x.view(np.int64) << 52).view(float), _shift_into_exponent)
_exponent = _unary(
    _plain_power_of_two, lambda builder, x: builder.sitofp(_power_of_two(builder, x), _DOUBLES)
)
_mantissa = _unary(
    lambda x: (x.view(np.int64) - (_plain_power_of_two(x) << 52)).view(float), _without_power_of_two
)

# Adding this rounds to an integer k, and leaves the biased exponent of 2^k in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_LOG_2 = math.log(2)
_LOWEST_EXPONENT = -200.0


@step
def exp(x: Lanes) -> Lanes:
    """e^x for x < 700, to 1e-11. It stays above e^-200, so that no product is subnormal."""
    x = maximum(x, _LOWEST_EXPONENT)
    rounded = x * (1 / _LOG_2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * _LOG_2
    # Taylor's series for e^r, grouped so that the terms do not wait for each other.
    r2 = r * r
    r4 = r2 * r2
    low = (1.0 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880)
    return (low + r4 * (middle + r4 * high)) * _low_bits_as_exponent(rounded)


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
