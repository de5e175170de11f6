"""Which variables each Fortran pointer may lead into, whatever the order of the statements.

All the components of one name count as one. A `c_ptr` counts as a pointer.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from naraview.analysis.alias.storage import TARGETS
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.graphs import reachable
from naraview.analysis.variables import is_shape, lineage, pointer_of
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

ANYWHERE, _CONSTRUCTED = "?", "%"
_UNFOLLOWED = Trait.CRAY_POINTEE | Trait.STARTS_POINTED


class Origins:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._edges: dict[str, set[str]] = {}
        self._open: set[str] = set()
        """The pointers and dummies that a file which is not given could set."""
        self._known: dict[tuple[str, bool], set[str]] = {}

    def may_meet(self, first: Symbol, second: Symbol) -> bool:
        """By what the sources do."""
        return ANYWHERE in self._of_both(first, second) or self.are_joined(first, second)

    def are_joined(self, first: Symbol, second: Symbol) -> bool:
        """Whether pointer assignments that are followed lead both into one variable."""
        return self._leads_into(first, second) or self._leads_into(second, first)

    def takes_turns(self, pointer: Symbol) -> bool:
        """Whether it is given several targets, as the pointers to swapped buffers are."""
        origins = self._of(pointer) if Trait.POINTER in pointer.traits else set()
        return len(origins - self.edges.keys()) > 1

    def is_alone(self, pointer: Symbol) -> bool:
        """Whether it is given no target but by ALLOCATE, and is given to no other pointer."""
        node = self._node(pointer)
        is_given = self.edges.get(node) or any(node in each for each in self.edges.values())
        return self.is_complete and node != ANYWHERE and not is_given

    def are_closed(self, first: Symbol, second: Symbol) -> bool:
        """Whether no other file can join them."""
        return self._open.isdisjoint(self._of_both(first, second))

    @cached_property
    def is_complete(self) -> bool:
        """Whether every call in the program is followed."""
        callees = self._graph.callees
        calls = ((call, each) for each in self._graph.routines for call in each.calls)
        return callees.is_whole_program and all(
            call.targets or call.name == ir.slots.HOOKS or callees.of(call, caller)
            for call, caller in calls
        )

    def _leads_into(self, ours: Symbol, theirs: Symbol) -> bool:
        own = self._of(ours, _is_whole(theirs)) - {ANYWHERE, _CONSTRUCTED}
        return not (own.isdisjoint(self._path(theirs)) and own.isdisjoint(self._of(theirs)))

    def _of_both(self, first: Symbol, second: Symbol) -> set[str]:
        return self._of(first, _is_whole(second)) | self._of(second, _is_whole(first))

    def _of(self, symbol: Symbol, with_holders: bool = False) -> set[str]:
        """Where its last pointer may lead. `with_holders` adds the structures around those."""
        edges, start = self.edges, self._path(symbol)[-1]

        def onward(node: str) -> Iterator[str]:
            yield from edges.get(node, ())
            yield from edges.get(f"around {node}", ()) if with_holders else ()
            yield from [_CONSTRUCTED] * (node[0] == "%" and node in self._open)

        if (start, with_holders) not in self._known:
            self._known[start, with_holders] = set(reachable([start], onward))
        return self._known[start, with_holders]

    def _path(self, symbol: Symbol) -> list[str]:
        """From it up to the last pointer on the way, or else to the whole variable."""
        base = pointer_of(symbol) or symbol.root
        inner = takewhile(lambda each: each is not base, lineage(symbol))
        return [*map(self._node, inner), self._node(base)]

    def _node(self, symbol: Symbol) -> str:
        is_pointer, own = _is_pointer(symbol), symbol.name.rpartition("%")[2]
        is_unseen = Trait.UNSEEN in symbol.traits and Trait.UNSEEN_TYPE not in symbol.traits
        if symbol.is_c or symbol.root.placement or symbol.traits & _UNFOLLOWED or is_unseen:
            return ANYWHERE
        if own in self._graph.callees.project.unread_names:
            return ANYWHERE
        name = f"%{own}" if symbol.parent else f"{symbol.owner}::{own}"
        is_lasting = is_pointer and (symbol.parent or symbol.storage is Storage.MODULE)
        if is_lasting or (symbol.storage is Storage.DUMMY and not symbol.parent):
            self._open.add(name)
        return name

    @cached_property
    def edges(self) -> dict[str, set[str]]:
        """From each pointer, or dummy that is a target, to what it is given."""
        for routine in self._graph.routines:
            for statement in ir.walk(routine.body) if routine.span.file.language != "c" else ():
                match statement:
                    case ir.Rebind(action="point", targets=(pointer,), reads=(value, *_)):
                        self._give(self._node(pointer.symbol), value, routine)
                    case ir.Assign(target=target, value=value) if _is_address(target.symbol):
                        self._give(self._node(target.symbol), value, routine)
                    case ir.Assign(target=ir.Ref(type=Type.DERIVED)) | ir.Rebind():
                        self._construct(ir.expressions_of(statement), routine)
            for call in routine.calls:
                self._call(call, routine)
            constructs = (each for top in routine.constructs for each in top.walk())
            copies = (
                clause for each in constructs for clause in each.named("copyin", "copyprivate")
            )
            for item in (item for clause in copies for item in clause.items):
                if (symbol := routine.symbols.get(item.name)) and Trait.POINTER in symbol.traits:
                    node = self._node(symbol)  # it gets another thread's target
                    self._edges.setdefault(node, set()).add(node)
        return self._edges

    def _call(self, call: ir.Call, caller: ir.Routine) -> None:
        callees = self._graph.callees.of(call, caller)
        self._construct(call.arguments, caller)
        for callee in callees:
            for dummy, actual in bind(call, callee).items():
                if Trait.TARGET in dummy.traits or _is_pointer(dummy):
                    self._give(self._node(dummy), actual, caller)
                if _may_be_set(dummy) and isinstance(actual, ir.Ref):
                    self._edges.setdefault(self._node(actual.symbol), set()).add(self._node(dummy))
        given = [each for each in call.arguments if isinstance(each, ir.Ref)]
        is_intrinsic = call.name in ("c_f_pointer", "move_alloc") and not callees
        if is_intrinsic and len(call.arguments) > 1 and not any(call.keywords[:2]):
            for target in (each for each in given if each is call.arguments[1]):
                self._give(self._node(target.symbol), call.arguments[0], caller)
        elif not (callees or call.name == ir.slots.HOOKS):
            can_set = is_intrinsic or call.interface or not call.targets or "::" in call.targets[0]
            for each in (ref.symbol for ref in given):
                if _is_address(each) or (can_set and (is_intrinsic or _is_pointer(each))):
                    self._edges.setdefault(self._node(each), set()).add(ANYWHERE)

    def _construct(self, values: tuple[ir.Expr, ...], routine: ir.Routine) -> None:
        for value in (each for each in values if isinstance(each, ir.Intrinsic)):
            if value.name == "transfer" and value.type is Type.DERIVED:
                self._edges.setdefault(_CONSTRUCTED, set()).add(ANYWHERE)
            elif value.type is Type.DERIVED:
                self._construct(value.arguments, routine)
                for part in value.arguments if value.name == "construct" else ():
                    if (
                        not isinstance(part, ir.Ref)
                        or part.symbol.traits & TARGETS
                        or _is_address(part.symbol)
                    ):
                        self._give(_CONSTRUCTED, part, routine)

    def _give(self, node: str, value: ir.Expr, routine: ir.Routine) -> None:
        self._edges.setdefault(node, set()).update(self._sources(value, routine))

    def _sources(self, value: ir.Expr, routine: ir.Routine) -> Iterator[str]:
        match value:
            case ir.Ref(vague=True):  # a part of a missing type, which may be a pointer
                yield ANYWHERE
            case ir.Ref():
                own, *holders = self._path(value.symbol)
                if not _is_address(value.symbol):
                    self._edges.setdefault(f"around {own}", set()).update(holders)
                yield own
            case ir.Call():
                callees = self._graph.callees.of(value, routine)
                yield from (self._node(each.result) for each in callees if each.result)
                yield from [] if callees else [ANYWHERE]
            case ir.Intrinsic(name="c_loc", arguments=(ir.Ref(symbol=symbol),)) if _is_address(
                symbol
            ):
                yield ANYWHERE
            case ir.Intrinsic(name="c_loc" | "merge" | "construct") | ir.Operation("paren"):
                for operand in ir.operands_of(value):
                    yield from self._sources(operand, routine)
            case ir.Intrinsic(type=Type.DERIVED | Type.UNKNOWN) if value.name != "null":
                yield ANYWHERE


def _is_whole(symbol: Symbol) -> bool:
    return symbol.type in (Type.DERIVED, Type.UNKNOWN) and not is_shape(symbol)


def _is_address(symbol: Symbol) -> bool:
    return symbol.type is Type.DERIVED and "c_ptr" in symbol.type_text.lower()


def _is_pointer(symbol: Symbol) -> bool:
    return Trait.POINTER in symbol.traits or _is_address(symbol)


def _may_be_set(dummy: Symbol) -> bool:
    """Whether the callee can point its caller's argument elsewhere, or move an allocation."""
    is_kept = dummy.traits & (Trait.INTENT_IN | Trait.INTENT_OUT) == Trait.INTENT_IN
    is_movable = Trait.ALLOCATABLE in dummy.traits and Trait.TARGET in dummy.traits
    is_handle = _is_pointer(dummy) or is_movable or Trait.ADDRESS in dummy.traits
    return is_handle and not (is_kept or Trait.BY_VALUE in dummy.traits)
