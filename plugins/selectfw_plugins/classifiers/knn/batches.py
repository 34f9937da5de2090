"""Steps of kNN's kernels that handle several vectors of lanes at once, and never branch.

A batch is `BATCH` vectors, of which as many lanes are sorted at a time as one register holds. A grid is `GRID` vectors
in single precision, joined into one long vector, so that it takes the arithmetic of `lanes`. Like the functions
there, these exist only inside kernels, and check no bounds. An array's row is `WIDTH` values, counted from its start.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from selectfw_plugins.classifiers.lanes import HAS_AVX512, SINGLES, WIDTH, Lanes

BATCH = 8
GRID = 8 if HAS_AVX512 else 4
"""A larger grid would not stay in the registers."""
_REGISTER_BITS = 512 if HAS_AVX512 else 256

_INT32 = ir.IntType(32)
_GRID = Lanes(types.float32, GRID * WIDTH)


def _lowered(emit: Callable[..., Any]) -> Callable[..., Any]:
    """`emit` gets each array as its data pointer and each batch as a list, and gives a batch as a list."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for kind, value in zip(signature.args, args, strict=True):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.UniTuple):
                value = cgutils.unpack_tuple(builder, value)
            values.append(value)
        result = emit(builder, *values)
        return cgutils.pack_array(builder, result) if isinstance(result, list) else result

    return lower


def _row(builder: Any, data: Any, row: Any, offset: int = 0) -> Any:
    rows = builder.bitcast(data, ir.VectorType(data.type.pointee, WIDTH).as_pointer())
    return builder.gep(rows, [builder.add(row, row.type(offset))])


def _spread(builder: Any, value: Any, width: int = WIDTH) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, width)(None))


def _bit_count(builder: Any, value: Any, suffix: str) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.{suffix}"), [value])


def _merging(places: Sequence[int]) -> list[tuple[int, int]]:
    """The pairs to put in order, so that two sorted halves become one (Batcher 1968)."""
    if len(places) == 2:
        return [(places[0], places[1])]
    return [*_merging(places[::2]), *_merging(places[1::2]), *zip(places[1:-1:2], places[2::2], strict=True)]


def _sorting(places: Sequence[int]) -> list[tuple[int, int]]:
    half = len(places) // 2
    return [*_sorting(places[:half]), *_sorting(places[half:]), *_merging(places)] if half else []


def _ordered(builder: Any, vectors: list[Any], pairs: list[tuple[int, int]]) -> list[Any]:
    for low, high in pairs:
        a, b = vectors[low], vectors[high]
        vectors[low] = builder.select(builder.fcmp_ordered("<", a, b), a, b)
        vectors[high] = builder.select(builder.fcmp_ordered(">", a, b), a, b)
    return vectors


def _register_of(array: Any) -> Any:
    return Lanes(array.dtype, _REGISTER_BITS // array.dtype.bitwidth)


def _slices(builder: Any, data: Any, first: Any, lane: Any, width: int) -> list[Any]:
    """Where a batch of rows from `first` on has so many lanes from `lane` on."""
    kind = ir.VectorType(data.type.pointee, width).as_pointer()
    return [builder.bitcast(_row(builder, builder.gep(data, [lane]), first, step), kind) for step in range(BATCH)]


@intrinsic  # type: ignore[untyped-decorator]
def sorted_rows(_: Any, array: Any, first: Any, lane: Any) -> Any:
    """The batch of rows from `first` on, sorted in each of a register's lanes from `lane` on."""
    register = _register_of(array)

    def emit(builder: Any, data: Any, first: Any, lane: Any) -> Any:
        vectors = [builder.load(row, align=4) for row in _slices(builder, data, first, lane, register.width)]
        return _ordered(builder, vectors, _sorting(range(BATCH)))

    return types.UniTuple(register, BATCH)(array, types.int64, types.int64), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def merge(_: Any, array: Any, first: Any, lane: Any, batch: Any) -> Any:
    """Merge such a batch with as many sorted rows from `first` on. They keep the lower half; give the upper."""

    def emit(builder: Any, data: Any, first: Any, lane: Any, batch: list[Any]) -> Any:
        rows = _slices(builder, data, first, lane, batch[0].type.count)
        vectors = _ordered(builder, [builder.load(row, align=4) for row in rows] + batch, _merging(range(2 * BATCH)))
        for row, vector in zip(rows, vectors[:BATCH], strict=True):
            builder.store(vector, row, align=4)
        return vectors[BATCH:]

    return batch(array, types.int64, types.int64, batch), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def lanes_in(_: Any, batch: Any) -> Any:
    return types.int64(batch), _lowered(lambda builder, batch: ir.IntType(64)(batch[0].type.count))


def _picked(builder: Any, first: Any, second: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(places))(list(places)))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_picked(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
    return vectors[0]


def _parts(builder: Any, grid: Any) -> list[Any]:
    return [_picked(builder, grid, grid, range(start, start + WIDTH)) for start in range(0, GRID * WIDTH, WIDTH)]


@intrinsic  # type: ignore[untyped-decorator]
def across(_: Any, vector: Any) -> Any:
    """The grid that has this vector in every row."""
    return _GRID(SINGLES), _lowered(lambda builder, vector: _joined(builder, [vector] * GRID))


@intrinsic  # type: ignore[untyped-decorator]
def down(_: Any, array: Any, index: Any) -> Any:
    """The grid that has `array.flat[index + i]` all along its i-th row."""

    def emit(builder: Any, data: Any, index: Any) -> Any:
        numbers = [builder.load(builder.gep(data, [builder.add(index, index.type(i))])) for i in range(GRID)]
        return _joined(builder, [_spread(builder, number) for number in numbers])

    return _GRID(array, types.int64), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def store_grid(_: Any, array: Any, first: Any, step: Any, grid: Any) -> Any:
    """Write a grid to the rows `first`, `first` + `step`, and so on."""

    def emit(builder: Any, data: Any, row: Any, step: Any, grid: Any) -> Any:
        for vector in _parts(builder, grid):
            builder.store(vector, _row(builder, data, row), align=4)
            row = builder.add(row, step)
        return grid

    return grid(array, types.int64, types.int64, grid), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def any_at_most(_: Any, grid: Any, limit: Any) -> Any:
    """An integer with bit i set if the grid's i-th row is at most `limit` in any lane."""

    def emit(builder: Any, grid: Any, limit: Any) -> Any:
        bits = ir.IntType(64)(0)
        for place, vector in enumerate(_parts(builder, grid)):
            hits = builder.bitcast(builder.fcmp_ordered("<=", vector, limit), ir.IntType(WIDTH))
            hit = builder.zext(builder.icmp_unsigned("!=", hits, hits.type(0)), bits.type)
            bits = builder.or_(bits, builder.shl(hit, bits.type(place)))
        return bits

    return types.int64(grid, limit), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def marks(_: Any, array: Any, first: Any, limit: Any) -> Any:
    """In each lane an integer, with bit i set if row `first` + i is at most `limit`, for `WIDTH` rows."""

    def emit(builder: Any, data: Any, first: Any, limit: Any) -> Any:
        kind = ir.VectorType(_INT32, WIDTH)
        bits = kind(None)
        for step in range(WIDTH):
            hits = builder.fcmp_ordered("<=", builder.load(_row(builder, data, first, step), align=4), limit)
            bits = builder.select(hits, builder.or_(bits, kind([1 << step] * WIDTH)), bits)
        return bits

    return Lanes(types.int32)(array, types.int64, limit), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def below(_: Any, array: Any, index: Any, bound: Any) -> Any:
    """An integer with bit i set if `array[index + i]` is below the bound, for `WIDTH` integers of 32 bits."""

    def emit(builder: Any, data: Any, index: Any, bound: Any) -> Any:
        values = builder.load(_row(builder, builder.gep(data, [index]), index.type(0)), align=4)
        hits = builder.icmp_unsigned("<", values, _spread(builder, builder.trunc(bound, _INT32)))
        return builder.zext(builder.bitcast(hits, ir.IntType(WIDTH)), index.type)

    return types.int64(array, types.int64, types.int64), _lowered(emit)


@intrinsic  # type: ignore[untyped-decorator]
def count_marks(_: Any, marked: Any, mask: Any) -> Any:
    """In each lane, how many of the bits of `mask` are among its `marks`."""

    def emit(builder: Any, marked: Any, mask: Any) -> Any:
        chosen = builder.and_(marked, _spread(builder, builder.trunc(mask, _INT32)))
        return builder.sitofp(_bit_count(builder, chosen, f"v{WIDTH}i32"), ir.VectorType(ir.FloatType(), WIDTH))

    return SINGLES(marked, types.int64), _lowered(emit)


def _set_bits(module: Any) -> Any:
    """A table that has, for each byte, the places of its set bits."""
    if "set_bits" in module.globals:
        return module.globals["set_bits"]
    places = [bytes(bit for bit in range(8) if byte >> bit & 1).ljust(8, b"\0") for byte in range(256)]
    return cgutils.global_constant(module, "set_bits", cgutils.make_bytearray(b"".join(places)))


@intrinsic  # type: ignore[untyped-decorator]
def append_bits(_: Any, array: Any, count: Any, bits: Any, first: Any) -> Any:
    """Append `first` + i, for each of `WIDTH` bits i that is set, to `count` 32-bit integers. Give their new count.

    It may overwrite `WIDTH` more.
    """

    def emit(builder: Any, data: Any, count: Any, bits: Any, first: Any) -> Any:
        table = builder.bitcast(_set_bits(builder.module), ir.VectorType(ir.IntType(8), 8).as_pointer())
        kind = ir.VectorType(_INT32, 8)
        firsts = _spread(builder, builder.trunc(first, _INT32), 8)
        for start in range(0, WIDTH, 8):
            byte = builder.and_(builder.lshr(bits, bits.type(start)), bits.type(255))
            places = builder.zext(builder.load(builder.gep(table, [byte]), align=1), kind)
            values = builder.add(builder.add(places, firsts), kind([start] * 8))
            builder.store(values, builder.bitcast(builder.gep(data, [count]), kind.as_pointer()), align=4)
            count = builder.add(count, _bit_count(builder, byte, "i64"))
        return count

    return types.int64(array, types.int64, types.int64, types.int64), _lowered(emit)
