"""Marks for the functions that numba compiles, and four things that it has no words for.

All of them stay callable as plain Python.
"""

# numba's hints do not cover its extension interface.
# mypy: disable-error-code="no-untyped-call, call-arg"

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Counting references to arrays would cost more than the goals themselves.
OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}


def inlined(function: Function) -> Function:
    register_jitable(**OPTIONS, forceinline=True)(function)
    return function


def called(function: Function) -> Function:
    register_jitable(**OPTIONS, forceinline=False)(function)
    return function


def lowest_bit(mask: int) -> int:
    return (int(mask) & -int(mask)).bit_length() - 1


def bare(array: Any) -> Any:
    """Compiled, a pointer to the array's items: one argument to pass in place of seven."""
    return array


def prefetch(words: Any, index: int) -> None:
    """Compiled, a hint that a word will soon be used. It reads nothing, so any index will do."""


def equal_bytes(items: Any, first: int, value: int) -> int:
    """A bit for each of 64 bytes that has this value."""
    equal = np.asarray(items)[first + np.arange(64)] == value
    return int(np.packbits(equal, bitorder="little").view("<i8")[0])


@intrinsic
def _bare(context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def _prefetch(context: Any, words: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(builder.gep(values[0], [values[1]]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, all caches, data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, arguments)

    return types.void(words, index), generate


@intrinsic
def _equal_bytes(context: Any, items: Any, first: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, lanes = ir.IntType(8), ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(builder.gep(values[0], [values[1]]), lanes.as_pointer())
        one = builder.insert_element(lanes(None), builder.trunc(values[2], byte), byte(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, 64)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), wanted)
        return builder.bitcast(equal, ir.IntType(64))

    return types.int64(items, first, value), generate


overload(lowest_bit, OPTIONS, strict=False)(lambda a: lambda a: trailing_zeros(a))
overload(bare, OPTIONS, strict=False)(lambda a: lambda a: _bare(a))
overload(prefetch, OPTIONS, strict=False)(lambda a, b: lambda a, b: _prefetch(a, b))
overload(equal_bytes, OPTIONS, strict=False)(lambda a, b, c: lambda a, b, c: _equal_bytes(a, b, c))
