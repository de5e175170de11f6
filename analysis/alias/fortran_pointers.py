"""What the whole project does with Fortran's pointers, by their names alone."""

from functools import cached_property

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.variables import pointer_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type

_ANY_COMPONENT = "%"


class FortranPointers:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def is_pointed(self, symbol: Symbol) -> bool:
        """Whether it lies behind a pointer that gets its target other than by ALLOCATE."""
        pointer = pointer_of(symbol)
        if pointer is None:
            return Trait.CRAY_POINTEE in symbol.root.traits
        names = self.pointed
        return _name(pointer) in names or bool(pointer.parent and _ANY_COMPONENT in names)

    def are_joined(self, first: Symbol, second: Symbol) -> bool:
        """Whether a chain of pointer assignments leads from one of the names to the other."""
        ours, theirs = (self._targets(_name(pointer_of(s) or s)) for s in (first, second))
        return not ours.isdisjoint(theirs)

    def _targets(self, name: str) -> set[str]:
        found = [name]
        for each in found:
            found += self.assigned.get(each, set()).difference(found)
        return set(found)

    @cached_property
    def assigned(self) -> dict[str, set[str]]:
        """The variables that `=>` points each pointer at."""
        targets: dict[str, set[str]] = {}
        for statement in (s for routine in self._graph.routines for s in ir.walk(routine.body)):
            match statement:
                case ir.Rebind(action="point", targets=(pointer,), reads=(ir.Ref() as target, *_)):
                    targets.setdefault(_name(pointer.symbol), set()).add(_name(target.symbol))
        return targets

    @cached_property
    def pointed(self) -> set[str]:
        names, passed = set[str](), list[tuple[str, str]]()
        for routine in self._graph.routines:
            for statement in ir.walk(routine.body):
                if isinstance(statement, ir.Rebind) and statement.action == "point":
                    is_null = getattr(next(iter(statement.reads), None), "name", "") == "null"
                    names.update(_name(each.symbol) for each in statement.targets if not is_null)
                elif isinstance(statement, ir.Rebind | ir.Assign):
                    copied = ir.expressions_of(statement)
                    refs = [each for each in copied if isinstance(each, ir.Ref)]
                    is_copy = len(copied) > len(getattr(statement, "targets", ()))
                    if is_copy and any(Trait.HOLDS_POINTERS in ref.symbol.traits for ref in refs):
                        names.add(_ANY_COMPONENT)
            for call in routine.calls:
                for callee in self._graph.callees.of(call, routine):
                    passed += [
                        (dummy.name, _name(actual.symbol))
                        for dummy, actual in bind(call, callee).items()
                        if Trait.POINTER in dummy.traits and isinstance(actual, ir.Ref)
                    ]
                if call.name == "c_f_pointer":
                    names.update(_name(a.symbol) for a in call.arguments if isinstance(a, ir.Ref))
        while (
            more := {name for pair in passed if not names.isdisjoint(pair) for name in pair} - names
        ):
            names |= more
        return names

    @cached_property
    def punned(self) -> frozenset[Type]:
        """The types of which C_F_POINTER may show one variable as another."""
        calls = [call for routine in self._graph.routines for call in routine.calls]
        casts = [call.arguments for call in calls if call.name == "c_f_pointer"]
        types, is_indirect = set[Type](), False
        for address, pointer, *_ in (cast for cast in casts if len(cast) > 1):
            given = _located(address)
            is_indirect |= given is None
            types |= {pointer.type, given or pointer.type} if given is not pointer.type else set()
        for routine in self._graph.routines if is_indirect else ():
            expressions = (e for each in ir.walk(routine.body) for e in ir.expressions_of(each))
            types.update(filter(None, map(_located, ir.subexpressions(*expressions))))
        return frozenset(types - {Type.DERIVED, Type.UNKNOWN})


def _name(symbol: Symbol) -> str:
    return symbol.name.rpartition("%")[2]


def _located(address: ir.Expr) -> Type | None:
    if isinstance(address, ir.Call | ir.Intrinsic) and address.name == "c_loc":
        return next((argument.type for argument in address.arguments), None)
    return None
