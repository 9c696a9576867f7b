"""The decorators of kernels, and the few primitives that they all use."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from skgaifman._utils.compiling import compile_entry, compile_part
from skgaifman._utils.types import Int, Ints

F = TypeVar("F", bound=Callable[..., Any])

_FRACTION_BITS = 16


def kernel(function: F) -> F:
    """Compile a function that allocates nothing, trusts its input and releases the GIL."""
    return compile_entry(function)


def subkernel(function: F) -> F:
    """Declare a function that only kernels may call. It is compiled as a part of each of them."""
    return compile_part(function, forceinline=False)


def inline(function: F) -> F:
    """Declare a step that is copied into its callers, which spares passing its many arrays."""
    return compile_part(function, forceinline=True)


@intrinsic
def either(typing_context: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """Return ``chosen if condition else other`` in the type of ``chosen``, without a branch.

    The compiler would make one of the plain form, and the processor would often guess it wrong.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choice = builder.select(*arguments)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return chosen(numba.boolean, chosen, chosen), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to fetch ``array[index]`` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, arguments[1:]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return numba.void(array, numba.int64), generate


@inline
def mix(key: Any, value: Any) -> Any:
    """Hash ``value`` into the 64-bit ``key`` (SplitMix64): a generator that needs no state."""
    bits = np.uint64(key) + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: Any, bound: Int) -> Any:
    """Turn 64 random bits into an integer in ``range(bound)``, for a bound under 2**32."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@inline
def locate(values: Ints, start: Int, stop: Int, wanted: Int) -> Int:
    """Return where ``wanted`` is in the strictly rising ``values[start:stop]``, or -1."""
    at, size = np.int64(start), np.int64(stop) - np.int64(start)
    if size == 0:
        return -1
    while size > 1:
        half = size >> 1
        at = either(values[np.uint64(at + half)] <= wanted, at + half, at)
        size -= half
    return either(values[np.uint64(at)] == wanted, at, -1)


@inline
def spread(size: Int, quota: Int, key: Any) -> tuple[Int, Int, Int]:
    """Space out ``quota`` of ``size`` places evenly from a random start, or take all.

    Returns how many, and the first place and the step in fixed point, for `picked`.
    """
    size = np.int64(size)
    if size <= quota:
        return size, 0, 1 << _FRACTION_BITS
    step = (size << _FRACTION_BITS) // quota
    return quota, np.int64(mix(key, size) % np.uint64(step)), step


@inline
def picked(spacing: tuple[Int, Int, Int], start: Int, i: Int) -> Any:
    """Return the i-th place of a `spread`, counted from ``start``."""
    return np.uint64(np.int64(start) + ((spacing[1] + i * spacing[2]) >> _FRACTION_BITS))


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a non-zero 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(word), generate
