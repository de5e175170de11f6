"""Work arrays that outlive a call, and that their routine allocates on first use."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.htg import Node
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.modref.statements import assigned_by
from naraview.analysis.variables import is_dummy_of, is_shape
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

_NUMBERS = (Type.INTEGER, Type.REAL, Type.COMPLEX, Type.LOGICAL)
_PLAIN = Trait.INTENT_IN | Trait.INTENT_OUT | Trait.BY_VALUE | Trait.NAMELIST
_DEEPEST = 6


class WorkArrays:
    def __init__(self, modrefs: ModRefSets, htg: Callable[[ir.Routine], Node]) -> None:
        self._modrefs, self._graph, self._htg = modrefs, modrefs.graph, htg

    def is_on_demand(self, root: Symbol) -> bool:
        """Whether its one routine starts with `if (.not. allocated(w)) allocate(w(n))`.

        It does not matter which thread or call does that, as `n` is the same all through a run.
        """
        return Trait.ALLOCATABLE in root.traits and (root.owner, root.name) in self.on_demand

    @cached_property
    def on_demand(self) -> set[tuple[str, str]]:
        return {
            (ref.symbol.owner, ref.symbol.name)
            for routine in self._graph.routines
            for statement in routine.body
            if (made := _allocated_on_demand(statement))
            and all(self._is_only_way(routine, statement, each) for each in made)
            for ref in made
        }

    def _is_only_way(self, routine: ir.Routine, test: ir.Statement, made: ir.Ref) -> bool:
        array = made.symbol
        is_closed = array.storage is Storage.MODULE and self._graph.callees.is_whole_program
        if array.parent or array.type not in _NUMBERS or array.traits & Trait.TARGET:
            return False
        if not (is_closed or array.storage is Storage.SAVED) or self._users(array) != [routine]:
            return False
        if self._graph.is_cyclic(routine) or array.name in self._graph.callees.project.unread_names:
            return False
        statements = ir.walk(routine.body)
        for each in takewhile(lambda each: each is not test, statements):
            if isinstance(each, ir.Jump) or getattr(each, "jumps", None) or _names(each, array):
                return False
        own = ir.walk((test,))
        if any(self._minds_allocation(s, routine, array) for s in statements if s not in own):
            return False
        return all(self._is_settled(each, routine) for each in ir.operands_of(made))

    def _minds_allocation(
        self, statement: ir.Statement, routine: ir.Routine, array: Symbol
    ) -> bool:
        written = self._written(statement, routine)
        return isinstance(statement, ir.Entry | ir.Opaque) or any(
            is_shape(each) and each.root is array for each in written
        )

    def _is_settled(self, value: ir.Expr, routine: ir.Routine, depth: int = 0) -> bool:
        """Whether it has one value whenever it is defined."""
        if isinstance(value, ir.Operation) or getattr(value, "name", "") in ("max", "min"):
            parts = ir.operands_of(value)
            is_pure = not isinstance(value, ir.Call)
            return is_pure and all(self._is_settled(each, routine, depth) for each in parts)
        if not isinstance(value, ir.Ref) or depth > _DEEPEST:
            return isinstance(value, ir.Constant)
        size = value.symbol
        if size.dimensions or size.parent or size.placement or size.traits & ~_PLAIN:
            return False
        if not self._graph.callees.is_whole_program or self._has_unseen_calls(routine):
            return False
        writers = [
            node
            for user in self._users(size)
            for node in self._htg(user).walk()
            if node.statement and size in self._written(node.statement, user)
        ]
        if is_dummy_of(routine, size):
            calls = self._graph.calls_to(routine)
            given = [(caller, bind(call, routine).get(size)) for caller, call in calls]
            values = {getattr(each, "symbol", getattr(each, "value", each)) for _, each in given}
            return (len(values), len(writers)) == (1, 0) and all(
                each and self._is_settled(each, caller, depth + 1) for caller, each in given
            )
        is_once = len(writers) == 1 and not size.initial and self._runs_once(writers[0])
        if any(each.span.file.rules.has_free_pointers for each in self._graph.routines):
            is_once &= size.storage is not Storage.MODULE  # C may know it by another name
        return size.storage is not Storage.DUMMY and is_once

    def _runs_once(self, node: Node) -> bool:
        routine = node.routine
        if node.enclosing_loops or isinstance(node.statement, ir.Loop):
            return False
        calls = self._graph.calls_to(routine)
        if len(calls) != 1 or self._graph.is_cyclic(routine) or self._has_unseen_calls(routine):
            return routine.kind == "program"
        caller, call = calls[0]
        sites = (n for n in self._htg(caller).walk() if getattr(n.statement, "call", None) is call)
        return not routine.elemental and any(map(self._runs_once, sites))

    def _has_unseen_calls(self, routine: ir.Routine) -> bool:
        return routine.kind != "program" and not self._modrefs.has_only_seen_callers(routine)

    def _users(self, symbol: Symbol) -> list[ir.Routine]:
        return [each for each in self._graph.routines if symbol in each.symbols.values()]

    def _written(self, statement: ir.Statement, routine: ir.Routine) -> Iterator[Symbol]:
        """By the statement itself, or by a routine that it passes them to."""
        yield from assigned_by(statement, self._modrefs.parts)
        for call in ir.subexpressions(*ir.expressions_of(statement)):
            if isinstance(call, ir.Call):
                given = {each.symbol for each in call.arguments if isinstance(each, ir.Ref)}
                yield from (s for s in self._modrefs.written_by(call, routine) if s.root in given)


def _allocated_on_demand(statement: ir.Statement) -> list[ir.Ref]:
    match statement:
        case ir.If(
            arms=(
                ir.Arm(
                    condition=ir.Operation(
                        "not", (ir.Intrinsic(name="allocated", arguments=(ir.Ref() as tested,)),)
                    ),
                    body=body,
                ),
            ),
            otherwise=(),
        ) if all(map(_is_plain_allocation, body)):
            made = [ref for each in body if isinstance(each, ir.Rebind) for ref in each.targets]
            return made if tested.symbol in (ref.symbol for ref in made) else []
    return []


def _is_plain_allocation(statement: ir.Statement) -> bool:
    if not isinstance(statement, ir.Rebind):
        return False
    return statement.action == "allocate" and not (statement.reads or statement.writes)


def _names(statement: ir.Statement, symbol: Symbol) -> bool:
    parts = ir.subexpressions(*ir.expressions_of(statement))
    return any(isinstance(each, ir.Ref) and each.symbol.root is symbol for each in parts)
