"""The last write to each key of `Clobbers`, in a table that is cheap to copy."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.polynomials import Poly
from naraview.frontends.ir import Symbol

MAX_RECENT = 64
MAX_EARLIER = 512
"""Keys in each table before it is merged into the next."""


class Version(NamedTuple):
    """One write, or one meeting of paths. A value is named after the last that may change it."""

    rank: int
    counts: tuple[Count, ...]
    line: int
    values: dict[Symbol, Poly]


Table = dict[Hashable, Version]


class Versions:
    """Each loop and branch keeps a copy, so copies share all but their recent writes."""

    __slots__ = ("_earlier", "_oldest", "_recent")

    def __init__(self, *tables: Table) -> None:
        self._oldest, self._earlier, self._recent = tables or ({}, {}, {})

    def get(self, key: Hashable) -> Version | None:
        return self._recent.get(key) or self._earlier.get(key) or self._oldest.get(key)

    def set(self, keys: Iterable[Hashable], version: Version) -> None:
        self._recent |= dict.fromkeys(keys, version)

    def copy(self) -> Versions:
        if len(self._recent) > MAX_RECENT:
            self._earlier, self._recent = self._earlier | self._recent, {}
            if len(self._earlier) > MAX_EARLIER:
                self._oldest, self._earlier = self._oldest | self._earlier, {}
        return Versions(self._oldest, self._earlier, self._recent.copy())

    def differences(self, other: Versions) -> list[Hashable]:
        keys = self._recent | other._recent
        for ours, theirs in (self._earlier, other._earlier), (self._oldest, other._oldest):
            if ours is not theirs:
                keys = ours | theirs | keys
        return [key for key in keys if self.get(key) is not other.get(key)]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._oldest | self._earlier | self._recent)
