"""Remembered answers about atoms. An atom keeps alive the whole run that made it."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

_clears: list[Callable[[], None]] = []


def memo(size: int) -> Callable[[Function], Function]:
    def remembering(function: Function) -> Function:
        cached = lru_cache(size)(function)
        _clears.append(cached.cache_clear)
        return cast(Function, cached)

    return remembering


def clear_memos() -> None:
    """For when runs have been dropped."""
    for clear in _clears:
        clear()
