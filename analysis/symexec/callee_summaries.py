"""What a symbolic run needs to know of the routines that it calls."""

from dataclasses import dataclass, field
from typing import Protocol

from naraview.analysis.accesses.records import Access, Event
from naraview.analysis.callgraph.callees import Callees
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.symbolic.atoms import term
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.symexec.scope import Scope
from naraview.frontends.ir import Routine, Symbol


@dataclass(eq=False)
class Function:
    """The operator of a term that stands for a call."""

    inputs: list[Atom]
    result: Poly
    _values: dict[tuple[Poly, ...], Poly] = field(default_factory=dict)

    def __call__(self, *arguments: Poly) -> Poly:
        if all(argument.constant is not None for argument in arguments):
            if arguments not in self._values:
                given = dict(zip(self.inputs, arguments, strict=True))
                self._values[arguments] = Substitution(given).poly(self.result)
            if self._values[arguments].constant is not None:
                return self._values[arguments]
        return term(self, *arguments)


class CalleeSummaries(Protocol):
    graph: CallGraph
    callees: Callees
    modrefs: ModRefSets

    def is_followed(self, caller: Routine, callee: Routine) -> bool: ...
    def regions(self, routine: Routine, root: Symbol, roughly: bool = False) -> list[Access]: ...
    def events(self, routine: Routine) -> list[Event]: ...
    def exit_values(self, routine: Routine) -> dict[Symbol, Function]: ...
    def scope(self, routine: Routine) -> Scope: ...
