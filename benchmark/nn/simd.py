"""Whole matrix rows as values inside numba kernels.

A row is an LLVM vector whose width is fixed at compile time, so a running sum stays in registers
and LLVM splits it to suit the processor. Matrices must be C-contiguous float32 of that width.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

Kernel: TypeAlias = Callable[..., None]
Typed: TypeAlias = tuple[Any, Callable[..., Any]]

FAST_MATH = ("reassoc", "contract", "nsz", "arcp", "nnan")
FLOAT, INT = ir.FloatType(), ir.IntType(32)
_SOURCE_CHECKSUM = zlib.crc32(Path(__file__).read_bytes())


def compiled(kernel: Kernel, *constants: object) -> Kernel:
    """Compile a kernel that closes over `constants`, and keep the result on disk."""
    # A cache file per variant: workers that compile two variants at once would mix up a shared one.
    kernel.__qualname__ = "_".join(map(str, (kernel.__name__, *constants, _SOURCE_CHECKSUM)))
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": set(FAST_MATH)}
    result: Kernel = numba.njit(**options)(kernel)
    return result


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Row({width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.VectorType(FLOAT, row.width))


def _address(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, args[0])
    start = builder.gep(matrix.data, [builder.mul(args[1], args[1].type(width))])
    return builder.bitcast(start, ir.VectorType(FLOAT, width).as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, width: Any) -> Typed:
    row = Row(width.literal_value)
    return row(width), lambda *_: ir.VectorType(FLOAT, row.width)(None)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, index: Any, width: Any) -> Typed:
    """`matrix[index]`"""
    row = Row(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, row.width), align=4)

    return row(matrix, types.intp, width), emit


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Typed:
    """`matrix[index] = row`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, row.width), align=4)

    return types.void(matrix, types.intp, row), emit


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, row: Any) -> Typed:
    """`total + scale * row`"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first_lane = builder.insert_element(args[0].type(None), args[1], INT(0))
        lanes = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(INT, row.width)(None))
        return builder.fadd(args[0], builder.fmul(lanes, args[2], flags=FAST_MATH), flags=FAST_MATH)

    return row(total, types.float32, row), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Typed:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(*args, flags=FAST_MATH)
        shape = ir.FunctionType(FLOAT, [FLOAT, product.type])
        name = f"llvm.vector.reduce.fadd.v{left.width}f32"
        reduce = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(reduce, [FLOAT(0), product], fastmath=FAST_MATH)

    return types.float32(left, right), emit


@intrinsic
def exp_of_negative(_: Any, x: Any) -> Typed:
    """`exp(x)` for -80 ≤ x ≤ 0, to float32 accuracy. Unlike libm's, a loop over it vectorises."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        # exp(x) = 2^n · exp(r) with |r| ≤ ln(2) / 2, and exp(r) by its Taylor series.
        ln2 = 0.6931471805599453
        n = builder.fptosi(builder.fsub(builder.fmul(args[0], FLOAT(1 / ln2)), FLOAT(0.5)), INT)
        r = builder.fsub(args[0], builder.fmul(builder.sitofp(n, FLOAT), FLOAT(ln2)))
        series = FLOAT(1 / 720)
        for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
            term = builder.fmul(series, r, flags=("contract",))
            series = builder.fadd(term, FLOAT(coefficient), flags=("contract",))
        power = builder.bitcast(builder.shl(builder.add(n, INT(127)), INT(23)), FLOAT)
        return builder.fmul(series, power)

    return types.float32(types.float32), emit
