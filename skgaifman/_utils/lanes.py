"""Vectors of float32 for kernels. The compiler keeps them in registers, on any processor."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

#: The numbers in a vector: one cache line.
N_LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)


class _Lanes(numba.types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [index]), _VECTOR.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, N_LANES)(None))


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """Read a vector from a contiguous float32 array, at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _LANES(array, numba.int64), generate


@intrinsic
def store(typing_context: Any, array: Any, index: Any, lanes: Any, least: Any) -> Any:
    """Write a vector where `load` reads it, with each number raised to ``least``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, floor = arguments[2], _repeated(builder, arguments[3])
        values = builder.select(builder.fcmp_ordered("<", values, floor), floor, values)
        builder.store(values, _address(context, builder, array, *arguments[:2]), align=4)

    return numba.void(array, numba.int64, _LANES, numba.float32), generate


@intrinsic
def add_product(typing_context: Any, sums: Any, factor: Any, lanes: Any) -> Any:
    """Return ``sums + factor * lanes``, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{N_LANES}f32")
        return builder.call(fused, [_repeated(builder, arguments[1]), arguments[2], arguments[0]])

    return _LANES(_LANES, numba.float32, _LANES), generate
