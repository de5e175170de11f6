"""How an existing OpenMP directive, and the region around it, share each variable."""

import re

from naraview.analysis.audit.openmp import Construct, LoopDirective, constructs_in, hollowed
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Dependence
from naraview.frontends.ir import Storage, Symbol, Trait

COPYING = frozenset(("private", "firstprivate", "lastprivate", "reduction", "linear"))


class Clauses:
    def __init__(self, loop: Node, directive: LoopDirective) -> None:
        self._routine = loop.routine
        self._directive = directive
        self._folds_case = loop.span.file.language == "fortran"

    def on(self, construct: Construct | None, name: str) -> dict[str, str]:
        """The clauses that name a variable, each with its operator or its step."""
        found = {}
        for clause, inside in construct.clauses if construct else ():
            text = re.sub(r"\( *\)|\[ *\]", "", hollowed(inside))
            before, colon, after = (text.lower() if self._folds_case else text).rpartition(":")
            names, detail = after, before.rpartition(",")[2].strip(" .")
            if clause == "linear":
                names, detail = (
                    (before, inside.rpartition(":")[2].strip("( )")) if colon else (after, "1")
                )
            if name in (each.strip() for each in names.split(",")):
                found[clause] = detail
        return found

    def on_loop(self, name: str) -> dict[str, str]:
        construct = self._directive.construct
        clauses = self.on(construct, name)
        default = [kind.lower() for kind in construct.arguments("default")]
        return clauses or {kind: "" for kind in default if kind in COPYING}

    def is_per_thread(self, name: str, symbol: Symbol) -> bool:
        """Whether each thread has its own for longer than the loop lasts."""
        region = self._directive.region
        if Trait.THREADPRIVATE in symbol.traits or self._is_threadprivate(name, symbol):
            return True
        if region is None:  # each thread of some caller's region has called this routine
            is_own = symbol.storage in (Storage.LOCAL, Storage.RESULT)
            return (is_own or Trait.BY_VALUE in symbol.traits) and symbol.owner == self._routine.key
        declared, start = symbol.declared, region.directive.span
        if declared and declared.file is start.file and declared.start > start.start:
            return symbol.storage is Storage.LOCAL
        if region is self._directive.construct:
            return False
        clauses = self.on(region, name) or dict.fromkeys(
            map(str.lower, region.arguments("default"))
        )
        return any(kind in clauses for kind in COPYING)

    def copies_only_pointer(self, name: str, dependence: Dependence) -> bool:
        """A copy of a C pointer leads to the same memory, unless each thread allocated its own."""
        is_scalar = dependence.witness and not dependence.witness.element
        if "reduction" in self.on_loop(name) or (is_scalar and dependence.variable == name):
            return False
        return any(
            symbol.is_c and symbol.name.lstrip("*") == name and Trait.ASSUMED_SIZE in symbol.traits
            for symbol in self._routine.symbols.values()
            if symbol.storage is not Storage.LOCAL or not self._is_declared_by_threads(symbol)
        )

    def _is_declared_by_threads(self, symbol: Symbol) -> bool:
        region, declared = self._directive.region, symbol.declared
        return not region or bool(declared and declared.start > region.directive.span.start)

    def _is_threadprivate(self, name: str, symbol: Symbol) -> bool:
        names = [name, *([symbol.placement.block] if symbol.placement else [])]
        constructs = constructs_in(self._routine)
        return any("threadprivate" in self.on(c, each) for c in constructs for each in names)
