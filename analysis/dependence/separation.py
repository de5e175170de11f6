"""Whether the pointers in the elements of an array have a target each."""

from collections.abc import Set
from typing import NamedTuple

from naraview.analysis.alias.queries import AliasAnalysis
from naraview.analysis.knowledge.facts import EVERY_POINTER
from naraview.frontends.ir import Symbol


class Separation(NamedTuple):
    aliasing: AliasAnalysis | None = None
    targets: Set[str] = frozenset()
    """Names of Fortran's pointers that, the user says, have a target each."""
    rows: Set[str] = frozenset()
    """Names of C's arrays of pointers whose rows, the user says, do not overlap."""

    def has_own_targets(self, pointer: Symbol) -> bool:
        if pointer.name in self.targets:
            return True
        return self.aliasing is not None and self.aliasing.pointers.has_own_targets(pointer)

    def has_own_rows(self, memory: Symbol) -> bool:
        if memory.name in self.rows or EVERY_POINTER in self.rows:
            return True
        return self.aliasing is not None and self.aliasing.has_own_rows(memory)
