"""Which routines a call reaches, and what is known of one that reaches none that is seen."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.callgraph.dispatch import Dispatch
from naraview.analysis.knowledge.models import Models
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.project import Project

WHOLE_PROGRAM = "the given sources are the whole program"
ALL_TYPES = "only the given sources extend their types"


class UnseenRoutine(NamedTuple):
    """How a routine behaves whose body is not seen."""

    reads_globals: bool = True
    writes_globals: bool = True
    writes_arguments: bool = True
    ordered: bool = False
    basis: str | None = None


class Callees:
    def __init__(self, project: Project, models: Models) -> None:
        self.project = project
        self._models = models
        self._lent: dict[tuple[str, tuple[ir.Routine, ...]], set[Symbol]] = {}
        self._reached: dict[ir.Call, tuple[ir.Routine, ...]] = {}
        self._dispatch = Dispatch(project, self._is_missing)

    def of(self, call: ir.Call, caller: ir.Routine) -> tuple[ir.Routine, ...]:
        """Empty if any routine that it may reach is unseen."""
        if call not in self._reached:
            found = [self.project.definitions(key, caller) for key in call.targets]
            if call.slots:
                found = self._held(call, caller)
            if found and all(found):
                reached = (each for some in found for each in sorted(some, key=place_of))
                self._reached[call] = tuple(dict.fromkeys(reached))
            else:
                self._reached[call] = tuple(filter(None, [self._models.routine_for(call)]))
        return self._reached[call]

    def _held(self, call: ir.Call, caller: ir.Routine) -> list[tuple[ir.Routine, ...]]:
        """The definitions of each routine in a call's slots. An ENTRY is not followed."""
        keys = self._dispatch.reach(call).keys if self.is_dispatched(call) else ()
        return [
            tuple(each for each in self.project.definitions(key, caller) if each.key == key)
            for key in keys
        ]

    def seen_in_slots(self, call: ir.Call, caller: ir.Routine) -> tuple[ir.Routine, ...]:
        """What its slots may hold among the sources, whatever else they may."""
        keys = self._dispatch.reach(call).keys if call.slots else ()
        return tuple(each for key in keys for each in self.project.definitions(key, caller))

    def is_dispatched(self, call: ir.Call) -> bool:
        """Whether all that its slots may hold is known."""
        reach = self._dispatch.reach(call)
        is_complete = self._dispatch.is_complete(reach) or bool(self._models.seen(call))
        return bool(call.slots) and reach.is_followed and is_complete

    def needs_other_files(self, call: ir.Call) -> bool:
        """Whether that alone keeps the routines of its slots unknown."""
        reach = self._dispatch.reach(call)
        has_any = bool(reach.keys) or call.name == ir.slots.HOOKS
        return has_any and reach.is_followed and not self.is_dispatched(call)

    def dispatch_basis(self, call: ir.Call) -> str | None:
        """What it rests on that no other routine can be in its slots."""
        reach = self._dispatch.reach(call)
        if not (reach.outside and self.is_dispatched(call)):
            return None
        if not self._dispatch.is_complete(reach):
            return self._models.seen(call)
        return WHOLE_PROGRAM if ir.slots.OTHER_FILES in reach.outside else ALL_TYPES

    def is_known(self, call: ir.Call, caller: ir.Routine) -> bool:
        """Whether its effects are built in or stated."""
        callees = self.of(call, caller)
        return any(map(self.is_model, callees)) if callees else bool(self._models.manner_of(call))

    @cached_property
    def only_called_by_slots(self) -> set[ir.Routine]:
        """The C functions with their address taken that no call reaches but those followed."""
        project = self.project
        calls = [(call, each) for each in project.routines for call in each.calls if call.slots]
        reached = [self.of(call, caller) for call, caller in calls]
        if not (reached and all(reached) and self.is_whole_program):
            return set()
        return {
            each
            for some in reached
            for each in some
            if not (each.is_hook or each.name in project.unread_names)
            if each.key not in self._dispatch.escaped
        }

    @property
    def is_whole_program(self) -> bool:
        """Whether the sources have a main program, and each routine that they name."""
        return self._dispatch.is_whole_program

    def _is_missing(self, call: ir.Call, caller: ir.Routine) -> bool:
        is_systems = call.interface and call.span.file.rules.has_system_headers
        is_systems = is_systems or call.name in ("move_alloc", "c_f_pointer", "c_f_procpointer")
        return not (is_systems or self.of(call, caller) or self._models.manner_of(call))

    def basis(self, callee: ir.Routine) -> str | None:
        """The assumption that a model stands for."""
        return self._models.bases.get(callee)

    def is_model(self, callee: ir.Routine) -> bool:
        return callee in self._models.bases

    def lent(self, routine: ir.Routine) -> set[Symbol]:
        """A host's variables that its internal routines use, once any of these is handed on."""
        key = routine.host or routine.key
        if key not in self._internal:
            return set()
        hosts = self.project.definitions(key, routine)
        if (key, hosts) not in self._lent:
            inner = self._internal[key]
            handed = {target for each in (*hosts, *inner) for target in handed_on(each)}
            used = (symbol.root for each in inner for symbol in each.symbols.values())
            is_lent = any(each.key in handed for each in inner)
            self._lent[key, hosts] = {root for root in used if is_lent and root.owner == key}
        return self._lent[key, hosts]

    def used_inside(self, host: ir.Routine) -> set[Symbol]:
        """The variables that its internal routines name."""
        inner = self._internal.get(host.key, ())
        return {symbol.root for each in inner for symbol in each.symbols.values()}

    @cached_property
    def _internal(self) -> dict[str, list[ir.Routine]]:
        found: dict[str, list[ir.Routine]] = {}
        for routine in self.project.routines:
            if routine.host:
                found.setdefault(routine.host, []).append(routine)
        return found

    def unseen_routine(self, call: ir.Call) -> UnseenRoutine:
        is_hook = call.name == ir.slots.HOOKS and not self._dispatch.reach(call).keys
        if call.targets == ("move_alloc",) or (is_hook and self.is_dispatched(call)):
            return UnseenRoutine(reads_globals=False, writes_globals=False)
        if manner := self._models.manner_of(call):
            return UnseenRoutine(False, False, manner.ordered, manner.ordered, manner.basis)
        if call.interface and call.interface.pure:
            return UnseenRoutine(
                writes_globals=False, writes_arguments=call.type is ir.Type.UNKNOWN
            )
        return UnseenRoutine()

    def exposed_by(self, call: ir.Call) -> Iterator[tuple[ir.Ref, bool]]:
        """The variables handed to an unseen routine, and whether it may write each."""
        promised = call.interface.parameters if call.interface else ()
        by_name, writes = dict(promised), self.unseen_routine(call).writes_arguments
        for position, actual in enumerate(call.arguments):
            if isinstance(actual, ir.Ref):
                traits = promised[position][1] if position < len(promised) else Trait.NONE
                if call.keywords and (keyword := call.keywords[position]):
                    traits = by_name.get(keyword, Trait.NONE)
                is_kept = Trait.INTENT_IN in traits and Trait.INTENT_OUT not in traits
                is_kept = Trait.BY_VALUE in traits or (is_kept and Trait.POINTER not in traits)
                holds_pointers = Trait.HOLDS_POINTERS in actual.symbol.traits
                is_constant = Trait.CONSTANT in actual.symbol.traits
                yield actual, writes and not is_constant and (holds_pointers or not is_kept)


def handed_on(routine: ir.Routine) -> Iterator[str]:
    """The keys of the routines that it passes, or points at."""
    for statement in ir.walk(routine.body):
        for part in ir.subexpressions(*ir.expressions_of(statement)):
            if isinstance(part, ir.Procedure):
                yield from part.targets


def place_of(routine: ir.Routine) -> tuple[str, int, str]:
    """A sort key, so that the order in which files are given decides nothing."""
    return routine.span.file.path, routine.span.start, routine.key


def entries_of(routine: ir.Routine) -> list[ir.Entry]:
    return [statement for statement in routine.body if isinstance(statement, ir.Entry)]


def entry_for(call: ir.Call, callee: ir.Routine) -> ir.Entry | None:
    if call.name == callee.name or callee.key in call.targets:
        return None
    names = {target.rpartition("::")[2] for target in call.targets}
    return next((entry for entry in entries_of(callee) if entry.name in names), None)


def bind(call: ir.Call, callee: ir.Routine) -> dict[Symbol, ir.Expr]:
    """The actual argument of each dummy that has one."""
    dummies = (entry_for(call, callee) or callee).parameters
    if not any(call.keywords):
        return dict(zip(dummies, call.arguments, strict=False))
    named = {dummy.name: dummy for dummy in dummies}
    triples = zip(dummies, call.keywords, call.arguments, strict=False)
    return {named.get(keyword or "", dummy): actual for dummy, keyword, actual in triples}
