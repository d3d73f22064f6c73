"""Some of NumPy's work, for kernels. Its own needs a BLAS, which a web page lacks, or takes seconds to compile."""

from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints

# A tile of a product, which fits the registers of any processor.
TILE_ROWS = 4
_LANES = (16, 8)  # its columns, in vectors. LLVM takes apart one whose length is no power of two
TILE_COLUMNS = sum(_LANES)


@kernel
def multiply(left: Floats, right: Floats) -> Floats:
    """`left @ right`, for float32 whose product is whole tiles. Only `left` may be a transposed view."""
    product = np.empty((len(left), right.shape[1]), np.float32)
    for row in range(0, len(left), TILE_ROWS):
        for column in range(0, right.shape[1], TILE_COLUMNS):
            _multiply_tile(left, right, product, row, column)
    return product


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_tile(_typing: Any, left: Any, right: Any, product: Any, row: Any, column: Any) -> Any:
    """Written with LLVM's vectors, since it makes none of a Python loop that keeps its sums in registers."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds = signature.args
        matrices = [context.make_array(kinds[index])(context, builder, values[index]) for index in range(3)]
        rows = [builder.add(values[3], values[3].type(offset)) for offset in range(TILE_ROWS)]
        columns = [builder.add(values[4], values[4].type(offset)) for offset in accumulate(_LANES, initial=0)]
        vectors = [ir.VectorType(ir.FloatType(), lanes) for lanes in _LANES]
        sums = [
            (row, column, vector, cgutils.alloca_once_value(builder, vector(None)))
            for row in rows
            for column, vector in zip(columns, vectors, strict=False)
        ]

        def entry(matrix: int, row: Any, column: Any, kind: Any) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, kinds[matrix], matrices[matrix], [row, column])
            return builder.bitcast(pointer, kind.as_pointer())

        with cgutils.for_range(builder, builder.extract_value(matrices[1].shape, 0)) as inner:
            for row, column, vector, total in sums:
                factors = _repeated(builder, builder.load(entry(0, row, inner.index, vector.element)), vector)
                line = builder.load(entry(1, inner.index, column, vector), align=4)
                term = builder.fmul(factors, line, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, column, vector, total in sums:
            builder.store(builder.load(total), entry(2, row, column, vector), align=4)

    fitting = left.dtype == right.dtype == types.float32 and right.layout == "C"
    return (types.none(left, right, product, row, column), write) if fitting else None


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    """A vector with this value in every lane."""
    index = ir.IntType(32)
    first = builder.insert_element(vector(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


@kernel
def project(vectors: Floats, axes: Floats) -> Floats:
    """`vectors @ axes.T` for long rows, of which `vectors` may have more than is used. Four axes share one reading."""
    projections = np.empty((len(vectors), len(axes)), np.float32)
    last = len(axes) - 1
    for axis in range(0, len(axes), 4):
        rows = (axis, min(axis + 1, last), min(axis + 2, last), min(axis + 3, last))
        for vector in range(len(vectors)):
            first = second = third = fourth = np.float32(0)
            for column in range(axes.shape[1]):
                value = vectors[vector, column]
                first += value * axes[rows[0], column]
                second += value * axes[rows[1], column]
                third += value * axes[rows[2], column]
                fourth += value * axes[rows[3], column]
            projections[vector, rows[0]] = first
            projections[vector, rows[1]] = second
            projections[vector, rows[2]] = third
            projections[vector, rows[3]] = fourth
    return projections


@kernel
def copy_into(target: NDArray[Any], source: NDArray[Any]) -> None:
    """`target[:] = source`, for contiguous arrays of one shape."""
    for entry in range(target.size):
        target.flat[entry] = source.flat[entry]


@kernel
def sum_of_squares(values: Floats) -> float:
    total = np.float32(0)
    for entry in range(len(values)):
        total += values[entry] * values[entry]
    return float(total)


@kernel
def has_nan(values: Floats) -> bool:
    return bool(np.isnan(sum_of_squares(values.reshape(values.size))))


@kernel
def count_true(flags: Bools) -> int:
    count = 0
    for index in range(len(flags)):
        count += flags[index]
    return count


@kernel
def highest(values: Floats) -> int:
    """The index of the first of the greatest values."""
    best = 0
    for index in range(1, len(values)):
        best = index if values[index] > values[best] else best
    return best


@kernel
def ascending(values: Floats) -> Ints:
    """The indices that sort the values, with equal ones in their order. A Shell sort."""
    order = np.empty(len(values), np.int64)
    for index in range(len(values)):
        order[index] = index
    gap = len(values)
    while gap > 1:
        gap = max(1, gap // 3)
        for start in range(gap, len(values)):
            moved = order[start]
            place = start
            while place >= gap and _comes_after(values, order[place - gap], moved):
                order[place] = order[place - gap]
                place -= gap
            order[place] = moved
    return order


@kernel
def _comes_after(values: Floats, one: int, other: int) -> bool:
    return bool(values[one] > values[other] or (values[one] == values[other] and one > other))
