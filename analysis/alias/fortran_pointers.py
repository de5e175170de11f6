"""What the whole project does with Fortran's pointers, by their names alone."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from naraview.analysis.alias.storage import TARGETS
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.variables import inherited_rank, lineage
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

_ANY_COMPONENT = "%"
_UNFOLLOWED = Trait.UNSEEN | Trait.CRAY_POINTEE


class FortranPointers:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def is_pointed(self, symbol: Symbol) -> bool:
        """Whether it lies behind a pointer that gets its target other than by ALLOCATE."""
        if Trait.CRAY_POINTEE in symbol.root.traits:
            return True
        return any(map(self._is_assigned, _pointers_to(symbol)))

    def has_own_targets(self, pointer: Symbol) -> bool:
        """Whether, in each structure that has it, it leads to an allocation of its own."""
        return self._graph.callees.is_whole_program and not any(
            self._is_assigned(each) or each.root.traits & _UNFOLLOWED
            for each in _pointers_to(pointer)
            if each is pointer or inherited_rank(each)
        )

    def are_own(self, first: Symbol, second: Symbol) -> bool:
        """Of one pointer component in two variables: whether each has its own allocation."""
        paths = [_pointers_to(each) for each in (first, second)]
        is_lent = any(
            s.storage is Storage.DUMMY and s.root.traits & TARGETS for s in (first, second)
        )
        is_plain = all(paths) and not (is_lent or first.root.placement or second.root.placement)
        return is_plain and all(self.has_own_targets(each) for path in paths for each in path)

    def _is_assigned(self, pointer: Symbol) -> bool:
        if _name(pointer) in self.pointed or Trait.STARTS_POINTED in pointer.traits:
            return True
        return pointer.parent is not None and _ANY_COMPONENT in self.pointed

    @cached_property
    def pointed(self) -> set[str]:
        """The names of the pointers that may get a target which has another name too."""
        project = self._graph.callees.project
        names, passed = set(project.unread_names), list[tuple[str, str]]()
        names |= {_ANY_COMPONENT} if names else set()
        for routine in (r for r in self._graph.routines if not r.span.file.rules.has_free_pointers):
            for statement in ir.walk(routine.body):
                names.update(_pointed_by(statement))
            for dummy in (each for each in routine.parameters if Trait.BY_VALUE in each.traits):
                names.update(_pointers_in(dummy))
            for call in routine.calls:
                callees = self._graph.callees.of(call, routine)
                for callee in callees:
                    passed += [
                        (dummy.name, _name(actual.symbol) if isinstance(actual, ir.Ref) else "")
                        for dummy, actual in bind(call, callee).items()
                        if Trait.POINTER in dummy.traits and getattr(actual, "name", "") != "null"
                    ]
                names.update(self._pointed_by_call(call, bool(callees)))
        names.add("")  # a function's result, or any other value
        while (
            more := {name for pair in passed if not names.isdisjoint(pair) for name in pair} - names
        ):
            names |= more
        return names

    def _pointed_by_call(self, call: ir.Call, is_seen: bool) -> Iterator[str]:
        given = [each.symbol for each in call.arguments if isinstance(each, ir.Ref)]
        for value in (each for each in call.arguments if isinstance(each, ir.Intrinsic)):
            yield from [_ANY_COMPONENT] * (value.type is Type.DERIVED and _has_target(value))
        if call.name == "c_f_pointer":
            yield from map(_name, given)
        elif not (is_seen or call.targets or call.name == ir.slots.HOOKS):
            yield from (_name(each) for each in given if Trait.POINTER in each.traits)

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


def _pointers_to(symbol: Symbol) -> list[Symbol]:
    return [each for each in lineage(symbol) if Trait.POINTER in each.traits]


def _pointed_by(statement: ir.Statement) -> Iterator[str]:
    match statement:
        case ir.Rebind(action="point", targets=targets, reads=(value, *_)):
            if getattr(value, "name", "") != "null":
                yield from (_name(each.symbol) for each in targets)
        case ir.Rebind(targets=targets, reads=reads):
            if any(each.type in (Type.DERIVED, Type.UNKNOWN) for each in reads):
                yield from (name for each in targets for name in _pointers_in(each.symbol))
        case ir.Assign(target=target):
            yield from _pointers_in(target.symbol)


def _pointers_in(copied: Symbol) -> Iterable[str]:
    if Trait.HOLDS_POINTERS not in copied.traits:
        return ()
    names = copied.pointer_components()
    return (_ANY_COMPONENT,) if names is None else names


def _has_target(constructor: ir.Expr) -> bool:
    refs = (each for each in ir.subexpressions(constructor) if isinstance(each, ir.Ref))
    return any(ref.symbol.traits & (TARGETS | Trait.HOLDS_POINTERS) for ref in refs)


def _name(symbol: Symbol) -> str:
    return symbol.name.rpartition("%")[2]


def _located(address: ir.Expr) -> Type | None:
    if isinstance(address, ir.Call | ir.Intrinsic) and address.name == "c_loc":
        return next((argument.type for argument in address.arguments), None)
    return None
