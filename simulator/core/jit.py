"""Marks for the functions that numba compiles. They stay callable as plain Python."""

# numba's hints do not cover its extension interface.
# mypy: disable-error-code="no-untyped-call, call-arg"

from collections.abc import Callable
from typing import Any, TypeVar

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
    """Compiled, a pointer to the array's words: one argument to pass in place of seven."""
    return array


def _data(context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


def prefetch(words: Any, index: int) -> None:
    """Compiled, a hint that a word will soon be used. It reads nothing, so any index will do."""


def _hint(context: Any, words: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(builder.gep(values[0], [values[1]]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, all caches, data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, arguments)

    return types.void(words, index), generate


_pointer, _prefetch = intrinsic(_data), intrinsic(_hint)
overload(prefetch, OPTIONS, strict=False)(lambda a, index: lambda a, index: _prefetch(a, index))
overload(bare, OPTIONS, strict=False)(lambda array: lambda array: _pointer(array))
overload(lowest_bit, OPTIONS, strict=False)(lambda mask: lambda mask: trailing_zeros(mask))
