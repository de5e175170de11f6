"""Compiles with numba, and keeps the result where some folder can be written."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(**options: Any) -> Callable[[Function], Function]:
    def compile(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # neither the install nor the home folder is writable
            return cast(Function, njit(**options)(function))

    return compile
