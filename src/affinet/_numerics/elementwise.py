"""Formulas that are written for one column, and applied to all columns of padded arrays.

A formula is a ``step`` whose first argument is a `Column`, which it uses as the last index::

    @step
    def _log_odds(event, chances, parent, result):
        result[event] = log(chances[parent, event] / (1.0 - chances[parent, event]))

    for_each(_log_odds, len(result), chances, parent, result)

It runs on several columns at once, padding included. So it chooses between values with
`where_less`, never ``if``, and starts a sum from ``constant(0.0)``.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from affinet._numerics import lanes
from affinet._numerics.compilation import PLAIN_PYTHON, step
from affinet._numerics.lanes import LANES, intrinsic, lane_sum, load, store

# What formulas are written with, and the arrays that they read.
Column = Any
Value = Any
constant, where_less = lanes.repeat, lanes.where_less
exp, log, minimum, maximum = lanes.exp, lanes.log, lanes.minimum, lanes.maximum
aligned_zeros, padded = lanes.aligned_zeros, lanes.padded


class _ColumnType(types.Type):
    pass


_column = _ColumnType("Column")
_INLINED: Any = {"forceinline": True, "_nrt": False}


@register_model(_ColumnType)
class _ColumnModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, cgutils.intp_t)


@intrinsic
def _as_integers(_: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = arguments if index == _column else cgutils.unpack_tuple(builder, arguments[0])
        return context.make_tuple(builder, signature.return_type, parts)

    leading = [] if index == _column else index.types[:-1]
    return types.Tuple([*leading, types.intp])(index), generate


def _has_column(index: Any) -> bool:
    return index == _column or (isinstance(index, types.Tuple) and _column in index.types[-1:])


@overload(operator.getitem, jit_options=_INLINED, strict=False)
def _read(array: Any, index: Any) -> Any:
    return (lambda array, index: load(array, _as_integers(index))) if _has_column(index) else None


@overload(operator.setitem, jit_options=_INLINED, strict=False)
def _write(array: Any, index: Any, value: Any) -> Any:
    if _has_column(index):
        return lambda array, index, value: store(array, _as_integers(index), value)
    return None


def _not_unrolled(module: ir.Module) -> ir.MDValue:
    """Rows are short, so unrolling would only add to a loop's start and to compiling."""
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, option  # LLVM knows a loop by a node that starts with itself.
    return loop


@intrinsic
def _compiled_sum(typing: Any, formula: Any, count: Any, *given: Any) -> Any:
    """The loop is written straight into its caller, which spares compiling it for each formula."""
    given = tuple(map(types.unliteral, given))
    call = typing.resolve_function_type(formula, (_column, *given), {})

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        apply = context.get_function(formula, call)
        values = cgutils.unpack_tuple(builder, arguments[2])
        zero = context.get_constant_null(call.return_type)
        total = cgutils.alloca_once_value(builder, zero)
        bounds = cgutils.intp_t(0), arguments[1], cgutils.intp_t(LANES)
        with cgutils.for_range_slice(builder, *bounds) as (column, _):
            term = apply(builder, [column, *values])
            if call.return_type != types.none:
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
            body = builder.block
        body.terminator.set_metadata("llvm.loop", _not_unrolled(builder.module))
        return builder.load(total)

    return call.return_type(formula, types.intp, types.StarArgTuple.from_types(given)), generate


def _interpreted_sum(formula: Any, count: int, *given: Any) -> Any:
    terms = [formula(columns, *given) for columns in np.arange(count).reshape(-1, LANES)]
    return sum((term for term in terms if term is not None), constant(0.0))


# for_each(formula, count, *given) calls formula(column, *given) for each column below `count`.
# If the formula returns a value, the result is their running sum, which `total` finishes.
for_each: Any = _interpreted_sum if PLAIN_PYTHON else _compiled_sum
total = lane_sum


def running_sums(n_rows: int, n_sums: int) -> np.ndarray:
    """A matrix of sums over columns, each of which a formula can `add_to`."""
    return aligned_zeros(n_rows, n_sums, LANES)


@step
def add_to(sums: np.ndarray, i: int, j: int, value: Value) -> None:
    store(sums, (i, j, 0), load(sums, (i, j, 0)) + value)


@step
def weighted_total(sums: np.ndarray, weights: np.ndarray) -> float:
    """Σ weights[i] · sums[i], over a row of `running_sums`."""
    result = constant(0.0)
    for i in range(len(weights)):
        result += load(sums, (i, 0)) * weights[i]
    return lane_sum(result)


@step
def total_at(sums: np.ndarray, i: int) -> float:
    """One of a row of `running_sums`."""
    return lane_sum(load(sums, (i, 0)))
