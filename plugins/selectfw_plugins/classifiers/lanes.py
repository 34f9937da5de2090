"""A vector of `WIDTH` numbers for numba kernels.

LLVM vectorises only long, simple loops by itself. Values of this type stay in vector registers through short
loops and branches, and LLVM splits them into whatever the processor has. They take + − × ÷ with one another
and with numbers. The functions below exist only inside kernels, and check no bounds.

Lanes have the precision, double or single, of the array or number that they came from. The two do not mix.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from selectfw.plugin import Floats
from selectfw.plugin.kernels import helper

WIDTH = 16
EVERY_LANE = (1 << WIDTH) - 1
"""As the bits that `at_most` gives."""
HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
"""Its registers hold four times as much. A loop with many sums must take fewer lanes at a time without it."""
PART = WIDTH if HAS_AVX512 else WIDTH // 2
"""The lanes of which four sums of doubles, and their terms, stay in registers."""

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32 = ir.IntType(32)
# numba lets LLVM reorder any instruction without flags, which would undo the rounding in `_exp`.
_FUSE = ("contract",)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int = WIDTH) -> None:
        self.element, self.width = element, width
        super().__init__(f"Lanes({element}, {width})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.width))


register_model(Lanes)(_LanesModel)
_LANES = Lanes(types.float64)
SINGLES = Lanes(types.float32)


def _precision(*kinds: Any) -> Any:
    """The type of the first of these arguments that is lanes, or else lanes like the first argument."""
    given = [kind for kind in kinds if isinstance(kind, Lanes)]
    if given:
        return given[0]
    return SINGLES if getattr(kinds[0], "dtype", kinds[0]) == types.float32 else _LANES


def _constant(value: float, kind: Any = _DOUBLES) -> Any:
    return ir.Constant(kind, [value] * WIDTH)


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each number spread over all lanes and each array as its data pointer."""
    values = []
    precision = _precision(*signature.args)
    for kind, value in zip(signature.args, args, strict=True):
        if isinstance(kind, types.Array):
            value = context.make_array(kind)(context, builder, value).data
        elif isinstance(kind, types.Float):
            value = context.cast(builder, value, kind, precision.element)
            first = builder.insert_element(context.get_value_type(precision)(None), value, _INT32(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(_INT32, precision.width)(None))
        values.append(value)
    return values


def _lowered(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, args: emit(builder, *_vectors(context, builder, signature, args))


def _function(emit: Callable[..., Any], result: Any = None) -> Any:
    """A function for kernels, from one that emits its instructions. By default it gives lanes."""

    def typed(*kinds: Any) -> tuple[Any, Any]:
        return (result or _precision(*kinds))(*kinds), _lowered(emit)

    by_count = {
        1: lambda _, a: typed(a),
        2: lambda _, a, b: typed(a, b),
        3: lambda _, a, b, c: typed(a, b, c),
        4: lambda _, a, b, c, d: typed(a, b, c, d),
    }
    return intrinsic(by_count[emit.__code__.co_argcount - 1])


def _operated(a: Any, b: Any) -> Any:
    """The type of a sum or product of lanes with their like or with a float."""
    kinds = {kind for kind in (a, b) if not isinstance(kind, types.Float)}
    return _precision(a, b) if kinds == {_precision(a, b)} else None


def _overload(instruction: str, *operators: Any) -> None:
    build = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))
    for function in operators:
        type_callable(function)(lambda _: _operated)
        for pair in [(Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes)]:
            lower_builtin(function, *pair)(build)


_overload("fadd", operator.add, operator.iadd)
_overload("fsub", operator.sub, operator.isub)
_overload("fmul", operator.mul, operator.imul)
_overload("fdiv", operator.truediv)


def _address(builder: Any, data: Any, index: Any, width: int = WIDTH) -> Any:
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(data.type.pointee, width).as_pointer())


def _if_less(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), yes, no)


def _if_set(builder: Any, bits: Any, yes: Any, no: Any) -> Any:
    flags = builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
    return builder.select(flags, yes, no)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), [value])


def _fold(builder: Any, value: Any, join: Callable[[Any, Any], Any]) -> Any:
    width = WIDTH
    while (width := width // 2) > 0:
        kind = ir.VectorType(_INT32, width)
        halves = (ir.Constant(kind, list(range(start, start + width))) for start in (0, width))
        value = join(*(builder.shuffle_vector(value, value, half) for half in halves))
    return builder.fpext(builder.extract_element(value, _INT32(0)), ir.DoubleType())


def _series(degree: int) -> list[float]:
    """The terms of a polynomial that is exactly 1 at 0, and close to exp as far as half of log 2 to either side."""
    reach = math.log(2) / 2
    nodes = reach * np.cos(np.pi * (np.arange(degree) + 0.5) / degree)
    return [1.0, *np.linalg.solve(np.vander(nodes, increasing=True), np.expm1(nodes) / nodes).tolist()]


def _polynomial(builder: Any, terms: list[float], x: Any) -> Any:
    value = _constant(terms[-1])
    for term in terms[-2::-1]:
        value = builder.fadd(_constant(term), builder.fmul(value, x, flags=_FUSE), flags=_FUSE)
    return value


def _exp(builder: Any, x: Any, degree: int) -> Any:
    # Adding 1.5 × 2⁵² rounds to an integer, and leaves that integer in the low bits, ready for the exponent.
    rounder = _constant(1.5 * 2.0**52 + 1023)
    x = _if_less(builder, _constant(-300.0), x, x, _constant(-300.0))
    shifted = builder.fadd(builder.fmul(x, _constant(1 / math.log(2)), flags=_FUSE), rounder, flags=_FUSE)
    whole = builder.fmul(builder.fsub(shifted, rounder, flags=_FUSE), _constant(math.log(2)), flags=_FUSE)
    rest = builder.fsub(x, whole, flags=_FUSE)
    # The even and the odd terms are summed side by side, so that few steps wait for one another.
    terms, square = _series(degree), builder.fmul(rest, rest, flags=_FUSE)
    even, odd = (_polynomial(builder, terms[start::2], square) for start in (0, 1))
    series = builder.fadd(even, builder.fmul(odd, rest, flags=_FUSE), flags=_FUSE)
    integers = ir.VectorType(ir.IntType(64), WIDTH)
    scale = builder.shl(builder.bitcast(shifted, integers), _constant(52, integers))
    return builder.fmul(series, builder.bitcast(scale, _DOUBLES))


def _store(builder: Any, data: Any, index: Any, value: Any) -> Any:
    builder.store(value, _address(builder, data, index, value.type.count), align=4)
    return value


def _gathered(builder: Any, data: Any, first: Any, places: Any, step: Any) -> Any:
    # One load at a time, since a processor's own gathers are slower.
    vector = _DOUBLES(None)
    for lane in range(WIDTH):
        place = builder.load(builder.gep(places, [_INT32(lane)]))
        value = builder.load(builder.gep(data, [builder.add(first, builder.mul(place, step))]))
        vector = builder.insert_element(vector, value, _INT32(lane))
    return vector


def _at_most(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


spread = _function(lambda builder, value: value)
"""spread(x): a float in every lane."""
load = _function(lambda builder, data, index: builder.load(_address(builder, data, index), align=4))
"""load(array, i): the values from the flat index i of a C-contiguous array of floats."""
load_part = _function(
    lambda builder, data, index: builder.load(_address(builder, data, index, PART), align=4), Lanes(types.float64, PART)
)
"""The same for `PART` doubles, which take arithmetic and `store`."""
gathered = _function(_gathered)
"""gathered(array, first, places, step): in lane i, the double at the flat index `first` + `places[i]` × `step`."""
store = _function(_store)
"""store(array, i, lanes)"""
if_less = _function(_if_less)
"""if_less(a, b, yes, no): lane by lane, `yes` where a < b."""
if_equal = _function(lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered("==", a, b), yes, no))
if_set = _function(_if_set)
"""if_set(bits, yes, no): `yes` in each lane i whose bit i is set."""
lesser = _function(lambda builder, a, b: _if_less(builder, a, b, a, b))
greater = _function(lambda builder, a, b: _if_less(builder, b, a, a, b))
root = _function(lambda builder, value: _call(builder, "sqrt", value))
exp = _function(lambda builder, x: _exp(builder, x, 9))
"""exp(x) for x up to 700, to a relative 1e-13. Below −300 it is exp(−300)."""
fine_exp = _function(lambda builder, x: _exp(builder, x, 11))
"""The same, with an error no larger than that from the rounding of x."""
at_most = _function(_at_most, types.int64)
"""at_most(a, b): an integer with bit i set where lane i has a ≤ b."""
square = _function(lambda builder, value: builder.fmul(value, value, flags=("nsz",)))
"""square(x) is rounded before anything is added to it, and so is the same wherever it is worked out."""
doubles = _function(lambda builder, value: builder.fpext(value, _DOUBLES), _LANES)
singles = _function(lambda builder, value: builder.fptrunc(value, ir.VectorType(ir.FloatType(), WIDTH)), SINGLES)
total = _function(lambda builder, value: _fold(builder, value, builder.fadd), types.float64)
largest = _function(
    lambda builder, value: _fold(builder, value, lambda a, b: _if_less(builder, b, a, a, b)), types.float64
)
pick = _function(
    lambda builder, value, lane: builder.fpext(builder.extract_element(value, lane), ir.DoubleType()), types.float64
)
"""pick(lanes, i): the number in lane i."""
lowest_bit = _function(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)), types.int64)
"""lowest_bit(bits): the index of the first lane that `at_most` set."""


@helper
def scratch(rows: int, columns: int) -> Floats:
    """An empty array that starts on a cache line. A vector that straddles two lines costs twice."""
    spare = np.empty(rows * columns + 8)
    start = -np.int64(spare.ctypes.data) % 64 // 8
    return spare[start : start + rows * columns].reshape((rows, columns))
