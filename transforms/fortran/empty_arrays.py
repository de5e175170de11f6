"""gfortran crashes as it makes a thread's copy of an array whose last bounds are like 3:1.

It also loses an array that an assignment reallocates with such bounds. So where assignments take
part, the bounds must stay as they are.
"""

from abc import ABC
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.htg import Node
from naraview.analysis.idioms.reallocation import may_be_reshaped, reshapes
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.variables import inherited_rank
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.transforms.dialect import Mending
from naraview.transforms.edits import Edit, Refusal, insertion
from naraview.transforms.fortran.declarations import Storage, components_in
from naraview.transforms.subtrees import references_in
from naraview.transforms.terms import Term, is_exact, term_of


@dataclass
class _Bounds:
    """Where an array gets its bounds, and where they go."""

    allocated: list[tuple[ir.Routine, ir.Expr, ir.Expr]] = field(default_factory=list)
    """The last bounds in each ALLOCATE that spells them out."""
    is_untraced: bool = False
    is_assigned: bool = False
    is_lent: bool = False


class EmptyArrays(Storage, ABC):
    def kept_copyable(self, loop: Node, variable: ir.Symbol) -> Iterator[Mending]:
        """Each ALLOCATE is mended if that is enough, and otherwise the array is tested."""
        for array in (variable, *components_in(variable)):
            is_array = ir.Trait.ALLOCATABLE in array.traits and array.dimensions
            if not is_array or _is_allocated_first(loop, array):
                continue
            # The bounds of a component are copied even where it is not allocated.
            is_remade = array is not variable or any(self._remakes(n, array) for n in loop.walk())
            if (edits := self._mended_allocations(variable, array, is_remade)) is not None:
                yield Mending(elsewhere=edits)
            else:
                yield self._test(loop, variable, array, may_lack=is_remade)

    def holds_allocations(self, symbol: ir.Symbol) -> bool:
        return any(ir.Trait.ALLOCATABLE in each.traits for each in components_in(symbol))

    def _remakes(self, node: Node, array: ir.Symbol) -> bool:
        match node.statement:
            case ir.Assign(target=target) as statement if target.symbol is array:
                return reshapes(statement)
            case ir.Rebind(targets=targets) if any(each.symbol is array for each in targets):
                return True
        calls = (each for each in ir.subexpressions(*node.expressions) if isinstance(each, ir.Call))
        return any(array in _given_to_allocate(call, self.routine, self.project) for call in calls)

    def _mended_allocations(
        self, variable: ir.Symbol, array: ir.Symbol, is_remade: bool
    ) -> list[Edit] | None:
        bounds = _bounds_in(self.project)[_declaration(array)]
        if array is not variable or variable.storage is ir.Storage.MODULE:
            is_seen = any(each.kind == "program" for each in self.project.routines)
        else:
            is_seen = variable.storage is not ir.Storage.DUMMY
        if not is_seen or bounds.is_untraced or (bounds.is_assigned and not is_remade):
            return None
        with suppress(Refusal):
            edits = [
                edit
                for routine, *ends in bounds.allocated
                for edit in type(self)(self.project, routine)._at_least_empty(*ends)
            ]
            return None if edits and (bounds.is_assigned or bounds.is_lent) else edits
        return None

    def _at_least_empty(self, lower: ir.Expr, upper: ir.Expr) -> list[Edit]:
        """`3:max(n, 2)` gives the same array as `3:n`."""
        if _is_in_order(lower, upper):
            return []
        is_plain = not any(isinstance(each, ir.Call) for each in ir.subexpressions(lower))
        is_written = lower.span is None or (is_exact(lower) and is_plain)
        span = upper.span
        if not (
            is_written and span and span.exact and span.file is self.file in self.project.sources
        ):
            raise Refusal("the bounds cannot be edited")
        least = term_of(lower, self.spell) - 1 if lower.span else Term(0)
        choices = term_of(upper, self.spell).choices("max") if is_exact(upper) else []
        if any(gap.value is not None and gap.value >= 0 for gap in (c - least for c in choices)):
            return []
        return [
            insertion(self.file, span.start, f"{self.intrinsic_name('max')}("),
            insertion(self.file, span.end, self.listed(["", f"{least})"])),
        ]

    def _test(self, loop: Node, variable: ir.Symbol, array: ir.Symbol, may_lack: bool) -> Mending:
        """That the array has elements or, where it `may_lack` storage, has none allocated."""
        name, word = self.name_of(variable), self.keyword
        if array is not variable:
            # A component that the loop names is not private to another module.
            parts = (ref.symbol for ref in references_in([loop]) if ref.symbol.parent is variable)
            is_plain = not (variable.dimensions or ir.Trait.ALLOCATABLE in variable.traits)
            if not (is_plain and _declaration(array) in map(_declaration, parts)):
                raise Refusal(
                    f"gfortran could not copy '{name}' if its component '{array.name}' "
                    "had an upper bound below its lower"
                )
            name += f"%{self.respelled(array.name)}"
        self._check_unsaved()
        flag, allocated = self.fresh_name(name, "copyable"), self.intrinsic("allocated", name)
        has_elements = self.compare(self.intrinsic("size", name), ">", Term(0))
        code = self.assign(flag, word(".true." if may_lack else ".false."))
        code.append(f"{word('if')} ({allocated}) {flag} = {has_elements}")
        return Mending(
            (), [self.declaration(f"{word('logical')}{self._colons} {flag}")], code, [flag]
        )


def _declaration(symbol: ir.Symbol) -> Hashable:
    """The same for a component of any variable of one type."""
    return (symbol.declared, symbol.name.rpartition("%")[2]) if symbol.declared else symbol


def _is_allocated_first(loop: Node, array: ir.Symbol) -> bool:
    """Then the loop finds it unallocated."""
    for node in loop.children:
        if any(ref.symbol is array for ref in references_in([node])):
            return isinstance(node.statement, ir.Rebind) and node.statement.action == "allocate"
    return False


def _is_in_order(lower: ir.Expr, upper: ir.Expr) -> bool:
    """An empty array answers 1 and 0 when it is asked for its bounds."""
    match lower, upper:
        case ir.Constant(value=int(low)), ir.Constant(value=int(high)):
            return high >= low - 1
        case ir.Constant(value=int(low)), ir.Intrinsic("size"):
            return low <= 1
        case ir.Intrinsic("lbound", first), ir.Intrinsic("ubound", second):
            return all(map(same_value, first, second))
    return False


@lru_cache(maxsize=1)
def _bounds_in(project: Project) -> dict[Hashable, _Bounds]:
    found = defaultdict[Hashable, _Bounds](_Bounds)
    for routine in (each for each in project.routines if each.span.file.language != "c"):
        lenders = list[ir.Expr]()
        for statement in ir.walk(routine.body):
            if isinstance(statement, ir.Assign) and reshapes(statement):
                found[_declaration(statement.target.symbol)].is_assigned = True
                lenders.append(statement.value)
            elif isinstance(statement, ir.Rebind) and statement.action == "allocate":
                for ref in statement.targets:
                    bounds = found[_declaration(ref.symbol)]
                    match ref.subscripts[inherited_rank(ref.symbol) :]:
                        case (*_, ir.Triplet(lower, upper)) if lower and upper:
                            bounds.allocated.append((routine, lower, upper))
                        case _:
                            bounds.is_untraced = True
                            lenders += statement.reads
        for part in ir.subexpressions(*lenders):
            if isinstance(part, ir.Ref) and any(isinstance(s, ir.Triplet) for s in part.subscripts):
                found[_declaration(part.symbol)].is_lent = True
        for call in routine.calls:
            for array in _given_to_allocate(call, routine, project):
                found[_declaration(array)].is_untraced = True
    return found


def _given_to_allocate(call: ir.Call, caller: ir.Routine, project: Project) -> Iterator[ir.Symbol]:
    for actual in call.arguments:
        if isinstance(actual, ir.Ref) and may_be_reshaped(actual, call):
            callees = [each for key in call.targets for each in project.definitions(key, caller)]
            dummies = (d for each in callees for d, e in bind(call, each).items() if e is actual)
            if not callees or any(ir.Trait.ALLOCATABLE in each.traits for each in dummies):
                yield actual.symbol
