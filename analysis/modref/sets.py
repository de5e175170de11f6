"""Which variables each routine may write or reach, through any depth of calls.

The text alone tells. The sets are solved bottom-up over the call graph, and to a fixpoint within
each cycle of recursion.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from naraview.analysis.alias.classes import AliasClasses
from naraview.analysis.alias.queries import AliasAnalysis
from naraview.analysis.alias.storage import TARGETS
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph, Component
from naraview.analysis.graphs import reachable
from naraview.analysis.idioms.reallocation import may_be_reshaped
from naraview.analysis.modref.arguments import (
    integer_passed_twice,
    passes_internal_routine,
    passes_pointers_in_value,
)
from naraview.analysis.modref.short_names import short_names
from naraview.analysis.modref.statements import assigned_by, is_eventful
from naraview.analysis.progress import Phases
from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    UNLISTED,
    is_dummy_of,
    outlives,
    pointer_of,
)
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

MAX_INHERITED = 1000
MAX_INHERITED_POINTERS = 100
"""Of the names that a routine hands up from its callees. UNLISTED stands for the rest."""
MAX_SMALL_HEIGHT = 6
MAX_SMALL_STATEMENTS = 400


@dataclass
class ModRef:
    alias_classes: AliasClasses
    mentioned: dict[Symbol, None]
    """The variables that its own statements and bounds name."""
    assigned: dict[Symbol, None]
    """What its own statements may write."""
    statements: int
    eventful: bool
    """It may do more than read and write variables."""
    unshared: dict[Symbol, list[Symbol]] = field(default_factory=dict)
    """What lies behind pointers that callers need not know of, with the targets that it writes."""
    shared: dict[Symbol, None] = field(default_factory=dict)
    """The variables, not arguments, that it can reach and that outlive the call."""
    writes: dict[Symbol, None] = field(default_factory=dict)
    """Those among them, and among its arguments, that it may change."""
    bases: dict[str, None] = field(default_factory=dict)
    """What is assumed of the routines below it that are not seen."""
    inherited: list[int] = field(default_factory=lambda: [0, 0])
    """How many of `shared` come from callees: variables, and memory behind C's pointers."""

    @property
    def size(self) -> int:
        return len(self.shared) + len(self.writes) + len(self.bases) + self.eventful


class ModRefSets:
    def __init__(self, graph: CallGraph, phases: Phases) -> None:
        self.graph, self.callees = graph, graph.callees
        self.aliasing = AliasAnalysis(graph, phases)
        self.parts = self.aliasing.parts
        self._phases = phases
        self._known: dict[ir.Routine, ModRef] = {}
        self._small: dict[ir.Routine, bool] = {}
        self._shared: dict[tuple[ir.Routine, ir.Routine], dict[Symbol, list[Symbol]]] = {}

    def of(self, routine: ir.Routine) -> ModRef:
        if routine not in self._known:
            graph, progress = self.graph, self._phases("Summarising calls")
            needed = reachable(
                [routine], lambda each: [c for c in graph.called_by(each) if c not in self._known]
            )
            components = graph.bottom_up(needed)
            for done, component in enumerate(components, 1):
                self._solve(component)
                if len(components) > 1:
                    progress(done, len(components))
        return self._known[routine]

    def shared_with(self, callee: ir.Routine, caller: ir.Routine) -> dict[Symbol, list[Symbol]]:
        """The callee's names for each of the caller's variables that it reaches by itself."""
        if (callee, caller) not in self._shared:
            classes, names = self.of(caller).alias_classes, dict[Symbol, list[Symbol]]()
            for root in self.of(callee).shared:
                names.setdefault(classes.adopt(root), []).append(root)
            self._shared[callee, caller] = names
        return self._shared[callee, caller]

    def is_small(self, routine: ir.Routine) -> bool:
        """With its callees. Then it is cheap to follow in detail."""
        if routine not in self._small:
            self._small[routine] = (
                self.graph.heights.get(routine, 0) <= MAX_SMALL_HEIGHT
                and self.statements_below(routine) <= MAX_SMALL_STATEMENTS
            )
        return self._small[routine]

    def statements_below(self, routine: ir.Routine) -> int:
        return sum(self.of(each).statements for each in self.graph.below([routine]))

    def trim(self) -> None:
        self._shared.clear()

    def has_only_seen_callers(self, routine: ir.Routine) -> bool:
        """Otherwise unseen code might call it, or read what it leaves behind."""
        if routine.host is not None:
            return not self.callees.lent(routine)
        return routine in self._whole_programs and routine.key not in self.graph.passed

    @cached_property
    def _whole_programs(self) -> set[ir.Routine]:
        """The routines that main programs call, where none of those reaches unseen code."""
        mains = [routine for routine in self.graph.routines if routine.kind == "program"]
        partial = [m for m in mains if self.of(m).shared.keys() & {OUTSIDE, EVERYTHING}]
        return self.graph.below(mains).keys() - self.graph.below(partial) - set(mains)

    def _solve(self, component: Component) -> None:
        self._known |= {routine: self._by_itself(routine) for routine in component}
        pending = dict.fromkeys(component)
        while pending:
            routine = next(iter(pending))
            del pending[routine]
            before = self._known[routine].size
            self._add_calls(routine)
            if self._known[routine].size > before and self.graph.is_cyclic(routine):
                callers = self.graph.callers_of(routine)
                pending |= {c: None for c in callers if self.graph.is_recursive(c, routine)}

    def _by_itself(self, routine: ir.Routine) -> ModRef:
        statements = list(ir.walk(routine.body))
        own = [symbol for symbol in routine.symbols.values() if symbol.owner == routine.key]
        expressions = [end for s in own for axis in s.dimensions for end in axis if end]
        expressions += [each for statement in statements for each in ir.expressions_of(statement)]
        named = {e.symbol: None for e in ir.subexpressions(*expressions) if type(e) is ir.Ref}
        assigned = {s: None for statement in statements for s in assigned_by(statement, self.parts)}
        assigned |= {EVERYTHING: None} if routine.doubts else {}
        modref = ModRef(
            AliasClasses(routine, self.aliasing, self.callees.lent(routine)),
            {symbol.root: None for symbol in named | assigned},
            assigned,
            len(statements),
            bool(routine.doubts)
            or any(map(is_eventful, statements))
            or any(Trait.VOLATILE in s.traits or Trait.VOLATILE in s.root.traits for s in named),
        )
        modref.alias_classes.roots |= modref.mentioned
        modref.unshared = short_names(routine, self.callees, self.parts)
        modref.unshared |= {s: [] for s in modref.mentioned if self._is_own_table(s, routine)}
        for root in (each for each in modref.mentioned if each not in modref.unshared):
            if Trait.HOLDS_POINTERS in root.traits or outlives(root, routine):
                if not (is_dummy_of(routine, root) and outlives(root, routine)):
                    modref.shared[root] = None
        self._add_writes(routine, modref, [*assigned, *chain(*modref.unshared.values())])
        return modref

    def _is_own_table(self, memory: Symbol, routine: ir.Routine) -> bool:
        """Whether it is the rows of a C function's local table, each allocated in this call."""
        levels = [memory]
        while holder := levels[-1].holder:
            levels.append(holder.root)
        *rows, table = levels
        is_local = table.storage is ir.Storage.LOCAL and not outlives(table, routine)
        return bool(rows) and is_local and all(map(self.aliasing.has_own_rows, rows))

    def _add_calls(self, routine: ir.Routine) -> None:
        modref = self._known[routine]
        for callee in self.graph.called_by(routine):
            modref.eventful |= self._known[callee].eventful
            self._inherit(routine, modref, list(self._known[callee].shared))
        written: dict[Symbol, None] = {}
        for call in routine.calls:
            written |= dict.fromkeys(changed := self.written_by(call, routine))
            modref.bases |= dict.fromkeys(self.bases_of(call, routine))
            if not self.callees.of(call, routine) or self.doubt_on(call, routine, changed):
                modref.eventful = True
                if self.reads_outside(call, routine):
                    self._inherit(routine, modref, [OUTSIDE])
        self._inherit(routine, modref, [each for each in (OUTSIDE, EVERYTHING) if each in written])
        self._add_writes(routine, modref, list(written))

    def _inherit(self, routine: ir.Routine, modref: ModRef, roots: list[Symbol]) -> None:
        classes, shared = modref.alias_classes, modref.shared
        classes.inherit(roots)
        for root in map(classes.adopt, roots):
            if root in shared or is_dummy_of(routine, root):
                continue
            if Trait.HOLDS_POINTERS in root.traits or outlives(root, routine):
                is_memory = Trait.POINTEE in root.traits
                modref.inherited[is_memory] += 1
                most = MAX_INHERITED_POINTERS if is_memory else MAX_INHERITED
                is_listed = modref.inherited[is_memory] <= most or root in (OUTSIDE, EVERYTHING)
                shared[root if is_listed else UNLISTED] = None

    def _add_writes(self, routine: ir.Routine, modref: ModRef, written: list[Symbol]) -> None:
        written = [each for each in written if each.root not in modref.unshared]
        for symbol in written:
            if symbol not in modref.writes and outlives(symbol, routine):
                is_listed = symbol.root in modref.shared or symbol.root in modref.mentioned
                modref.writes[symbol if is_listed or is_dummy_of(routine, symbol) else UNLISTED] = (
                    None
                )
        # A write by way of a pointer may change an argument that the caller has no pointer to.
        for dummy in routine.parameters:
            if (
                dummy.traits & TARGETS
                and not dummy.rules.has_free_pointers
                and dummy not in modref.writes
            ):
                if any(modref.alias_classes.shares(symbol, dummy) for symbol in written):
                    modref.writes[dummy] = None

    def doubt_on(self, call: ir.Call, caller: ir.Routine, written: list[Symbol]) -> str | None:
        """Why the summaries of its callees may not hold for this call."""
        for callee in self.callees.of(call, caller):
            if passes_pointers_in_value(call, callee):
                return (
                    f"an argument of '{call.name}' contains pointers, whose targets are not known"
                )
            if twice := integer_passed_twice(call, callee, written):
                return f"'{twice.name}' is passed twice to '{call.name}', which may change it"
        return None

    def reads_outside(self, call: ir.Call, caller: ir.Routine) -> bool:
        if callees := self.callees.of(call, caller):
            return any(passes_pointers_in_value(call, callee) for callee in callees)
        return self.callees.unseen_routine(call).reads_globals

    def bases_of(self, call: ir.Call, caller: ir.Routine) -> list[str]:
        callees = self.callees.of(call, caller)
        own = (
            map(self.callees.basis, callees)
            if callees
            else [self.callees.unseen_routine(call).basis]
        )
        inner = (b for callee in callees for b in (*callee.assumptions, *self.of(callee).bases))
        return [*filter(None, (*own, self.callees.dispatch_basis(call))), *inner]

    def written_by(self, call: ir.Call, caller: ir.Routine) -> list[Symbol]:
        """The caller's variables that a call may change."""
        callees = self.callees.of(call, caller)
        written = []
        if not callees:
            for ref, is_written in self.callees.exposed_by(call):
                if is_written:
                    written.append(ref.symbol)
                    if may_be_reshaped(ref, call):
                        written.append(self.parts.shape_of(ref.symbol))
            if self.callees.unseen_routine(call).writes_globals:
                written.append(OUTSIDE)
        if passes_internal_routine(call, caller):
            written.append(EVERYTHING)
        adopt = self.of(caller).alias_classes.adopt
        for callee in callees:
            writes = self._known[callee].writes
            actuals = bind(call, callee) if writes else {}
            for symbol in writes:
                if not is_dummy_of(callee, symbol):
                    written.append(adopt(symbol))
                elif isinstance(actual := actuals.get(symbol.root), ir.Ref):
                    written.append(self._bound(symbol, actual))
                elif actual and pointer_of(symbol) and passes_pointers_in_value(call, callee):
                    written.append(OUTSIDE)
        return written

    def _bound(self, written: Symbol, actual: ir.Ref) -> Symbol:
        """A C array parameter may run on past the one member that it was given."""
        given = actual.symbol
        is_member = given.parent and len(given.dimensions) == len(given.parent.dimensions)
        is_loose = actual.vague or (
            is_member and written.root.rules.has_free_pointers and written.root.dimensions
        )
        return given.root if is_loose else _cut(self.parts.rebase(written, given))


def _cut(part: Symbol) -> Symbol:
    """A list or a tree has no end, so its second node stands for all that lies beyond."""
    if part.parent is None:
        return part
    path = [part]
    while (holder := path[0].parent) is not None:
        path.insert(0, holder)
    types = [whole.type_text or whole for whole in path]
    return next((whole for n, whole in enumerate(path) if types[n] in types[:n]), part)
