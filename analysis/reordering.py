"""The questions that decide whether statements may run in another order."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from naraview.analysis.accesses.records import Access, Event, LoopRun
from naraview.analysis.alias.storage import differ_in_type
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.dependence.columns import Columns
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.query import MAX_STEPS
from naraview.analysis.dependence.stated_facts import StatedFacts
from naraview.analysis.dependence.tester import DependenceTester, Meeting
from naraview.analysis.dependence.witnesses import dependence_of, kind_of
from naraview.analysis.htg import Kind, Node
from naraview.analysis.judging.aliased import Sharing, belongs, sharings
from naraview.analysis.judging.control import reason_for
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import at_least, equal
from naraview.analysis.symbolic.formulas import Condition, all_of, any_of
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.symexec.runs import END, Run
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.variables import are_nested, is_part, is_shape
from naraview.analysis.verdict import Dependence, DependenceKind, Reason
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

ALL_KINDS: tuple[DependenceKind, ...] = ("flow", "anti", "output")
_ASKING = ("size", "lbound", "ubound", "len")


class Touched(NamedTuple):
    read: bool
    written: bool
    by_callee: bool


class Ordering:
    def __init__(
        self,
        summaries: Summaries,
        liveness: Liveness,
        overlaps: Overlaps,
        facts: Callable[[Node], list[Fact]],
    ) -> None:
        self._facts = facts
        self._summaries = summaries
        self._liveness = liveness
        self._overlaps = overlaps

    def touched(self, node: Node) -> dict[Symbol, Touched]:
        """The variables that a subtree may touch, callees included, if only to ask their bounds."""
        run, found = self._summaries.run(node.routine), {}
        accesses, orders = _accesses(run, [node]), run.orders[node]
        for root in run.roots_within(orders.start, orders.stop):
            if root not in accesses and root.rules.has_array_descriptors:
                asked = run.recorded(root, orders.start, orders.stop)
                if first := next((each for each in asked if not each.echo), None):
                    accesses[root] = [first]
        for root, some in accesses.items():
            writes = [access.write for access in some]
            found[root] = Touched(not all(writes), any(writes), any(a.by_callee for a in some))
        return found

    def may_set(self, node: Node, symbol: Symbol) -> bool:
        """Whether code in a subtree that can run assigns it."""
        run = self._summaries.run(node.routine)
        orders = run.orders[node]
        accesses = run.touching(symbol.root, orders.start, orders.stop)
        return any(each.write and DEAD not in each.condition for each in accesses)

    def may_change(self, nodes: Sequence[Node], expression: ir.Expr) -> bool:
        parts = list(ir.subexpressions(expression))
        if not nodes or any(isinstance(part, ir.Call) for part in parts):
            return bool(nodes)
        run = self._summaries.run(nodes[0].routine)
        roots = {part.symbol.root for part in parts if isinstance(part, ir.Ref)}
        written = {a.symbol for some in _accesses(run, nodes).values() for a in some if a.write}
        refs = [part for part in parts if isinstance(part, ir.Ref)]

        def may_reach(ours: Symbol, sharing: Sharing) -> bool:
            """A store to a Fortran real changes only the reals of a structure that it lies in."""
            is_real = ours.type is ir.Type.REAL and not (ours.is_c or is_shape(ours))
            shares = run.scope.alias_classes.shares
            if is_real and sharing.overlap:
                punned = self._overlaps.aliasing.pointers.punned
                return not all(differ_in_type(ours, each.symbol, punned) for each in refs)
            return not is_real or any(shares(ours, each.symbol) for each in refs)

        others = (
            each.theirs
            for ours in written
            for each in sharings(run, self._overlaps, ours, 0, END, among=roots)
            if may_reach(ours, each)
        )
        asked = {p.arguments[0] for p in parts if isinstance(p, ir.Intrinsic) and p.name in _ASKING}
        return any(
            symbol.root in roots
            and (
                (ir.Trait.UNION in symbol.root.traits and not symbol.rules.has_free_pointers)
                or any(_changes(symbol, ref.symbol, ref in asked) for ref in refs)
            )
            for symbol in (*written, *others)
        )

    def is_aliased(self, node: Node, symbol: Symbol) -> bool:
        """Whether a subtree may reach the variable under another name."""
        run = self._summaries.run(node.routine)
        orders = run.orders[node]
        return any(sharings(run, self._overlaps, symbol, orders.start, orders.stop))

    def is_live_after(self, loop: Node, symbol: Symbol) -> bool:
        run = self._summaries.run(loop.routine)
        return self._liveness.after_loop(run, run.loops[loop], symbol.root)

    def is_on_demand(self, symbol: Symbol) -> bool:
        """Whether the routine that uses this array allocates it if it must."""
        return self._liveness.work_arrays.is_on_demand(symbol)

    def reads_unset(self, routine: ir.Routine) -> set[Symbol]:
        """The local variables that may be read before they are written."""
        own = (s for s in routine.symbols.values() if s.owner == routine.key)
        regions = {
            s: self._summaries.regions(routine, s) for s in own if s.storage is ir.Storage.LOCAL
        }
        return {symbol for symbol, some in regions.items() if not all(a.write for a in some)}

    def order_violation(
        self,
        first: Sequence[Node],
        second: Sequence[Node],
        directions: Mapping[Node, str],
        ignoring: Collection[Symbol] = (),
        only: Symbol | None = None,
        kinds: Collection[DependenceKind] = ALL_KINDS,
    ) -> Dependence | Reason | None:
        """A dependence from `first` to `second` with these directions, or a cause to fear one.

        A direction is `<`, `=`, `>` or `*`. It compares the values of a loop's index at the source
        and the sink, in the sense in which the loop runs.
        """
        if not first or not second:
            return None
        run = self._summaries.run(first[0].routine)
        nodes = [*first, *second]
        around = [*first[0].enclosing_loops, *first[0].loops()]
        common = [run.loops[n] for n in around if all(n.holds(node) for node in nodes)]
        common = [loop for loop in common if loop.node in directions or loop.node not in nodes]
        common += [run.loops[n] for n in directions if run.loops[n] not in common]
        common.sort(key=lambda loop: loop.node.id)
        kept = list(takewhile(lambda loop: directions.get(loop.node) == "=", common))
        moving = common[len(kept) :]
        later = Substitution({loop.count: loop.count.twin.poly for loop in moving})
        relation = tuple(
            formula
            for loop in moving
            for formula in _directed(loop, directions.get(loop.node), later)
        )
        context = kept[-1].head.condition if kept else ()
        tester = DependenceTester(Solver(MAX_STEPS), context, len(context), len(kept), relation)
        focus = common[-1] if common else run.loops[next(n for n in nodes if n.kind is Kind.LOOP)]
        return self._violation(run, focus, tester, first, second, ignoring, only, kinds)

    def skew_violation(
        self, outer: Node, inner: Node, factor: int, ignoring: Collection[Symbol]
    ) -> Dependence | Reason | None:
        """A dependence whose distance vector (i, j) in a nest has i > 0 and j < -factor*i."""
        run = self._summaries.run(outer.routine)
        entry, counts = run.loops[outer].entry, (run.loops[outer].count, run.loops[inner].count)
        down, across = (count.twin.poly - count.poly for count in counts)
        relation = (at_least(down, 1), at_least(-across - down * factor, 1))
        tester = DependenceTester(
            Solver(MAX_STEPS), entry.condition, len(entry.condition), entry.depth, relation
        )
        body = inner.children
        return self._violation(run, run.loops[outer], tester, body, body, ignoring, None, ALL_KINDS)

    def fusion_violation(
        self, first: Node, second: Node, ignoring: Collection[Symbol] = ()
    ) -> Dependence | Reason | None:
        """A dependence from an iteration of one loop to an earlier iteration of the next."""
        run = self._summaries.run(first.routine)
        ours, theirs = run.loops[first], run.loops[second]
        relation = (at_least(ours.count.poly, theirs.count.twin.poly + 1),)
        context = ours.entry.condition
        tester = DependenceTester(
            Solver(MAX_STEPS), context, len(context), ours.entry.depth, relation
        )
        bodies = (first.children, second.children)
        return self._violation(run, ours, tester, *bodies, ignoring, None, ALL_KINDS)

    def may_meet(
        self,
        loop: Node,
        tester: DependenceTester,
        sources: dict[Symbol, list[Access]],
        sinks: dict[Symbol, list[Access]],
    ) -> bool:
        """Whether one of each, by variable, may depend on the other under the tester's relation."""
        run = self._summaries.run(loop.routine)
        apart = [fact for fact in self._facts(loop) if fact.kind == "noalias"]
        facts = StatedFacts(apart, run, Naming(run, run.loops[loop]))
        tester.separation = facts.separation
        return any(self._meetings(run, tester, facts, list(sources), sources, sinks, ALL_KINDS))

    def _violation(
        self,
        run: Run,
        focus: LoopRun,
        tester: DependenceTester,
        first: Sequence[Node],
        second: Sequence[Node],
        ignoring: Collection[Symbol],
        only: Symbol | None,
        kinds: Collection[DependenceKind],
    ) -> Dependence | Reason | None:
        for span, message in run.root.routine.doubts:
            return Reason(span.line, message)
        ours, theirs = _events(run, first), _events(run, second)
        for event in ours + theirs:
            if event.kind != "order" or (ours and theirs and only is None):
                return reason_for(event)
        sources, sinks = _accesses(run, first), _accesses(run, second)
        skipped = {symbol.root for symbol in ignoring}
        roots = [r for r in sources if r not in skipped and (only is None or r is only.root)]
        # A fact on values holds only where one loop starts, and a step may span several.
        given = [f for f in self._facts(first[0]) if f in self._facts(second[-1])] if roots else []
        naming = Naming(run, focus)
        facts = StatedFacts([fact for fact in given if fact.kind == "noalias"], run, naming)
        tester.separation = facts.separation
        try:
            for meeting in self._meetings(run, tester, facts, roots, sources, sinks, kinds):
                return dependence_of(meeting, run, naming, tester)
        except WorkLimit:
            return Reason(focus.node.line, "the analysis reached its work limit")
        return None

    def _meetings(
        self,
        run: Run,
        tester: DependenceTester,
        facts: StatedFacts,
        roots: list[Symbol],
        sources: dict[Symbol, list[Access]],
        sinks: dict[Symbol, list[Access]],
        kinds: Collection[DependenceKind],
    ) -> Iterator[Meeting]:
        def counts(source: Access, sink: Access) -> bool:
            is_indexing = source.sets_index and sink.sets_index
            return (
                (source.write or sink.write) and kind_of(source, sink) in kinds and not is_indexing
            )

        fits = Columns(tester.solver, tester.context, 0).fit
        for root in roots:
            pairs = [(a, b) for a in sources[root] for b in sinks.get(root, ()) if counts(a, b)]
            yield from filter(None, (tester.meet(a, b, fits) for a, b in pairs))
            for symbol in dict.fromkeys(access.symbol for access in sources[root]):
                for sharing in sharings(run, self._overlaps, symbol, 0, END):
                    if facts.keeps_apart(sharing.ours, sharing.theirs):
                        continue
                    others = [
                        b for b in sinks.get(sharing.theirs.root, ()) if belongs(b, sharing.theirs)
                    ]
                    own = [a for a in sources[root] if is_part(a.symbol, symbol)]
                    pairs = [(a, b) for a in own for b in others if counts(a, b)]
                    yield from filter(
                        None, (sharing.meetings(a, b, tester, fits) for a, b in pairs)
                    )


def _changes(written: Symbol, named: Symbol, only_bounds: bool) -> bool:
    """Setting an array's elements leaves its bounds alone."""
    if only_bounds and not is_shape(written):
        return written is not named and is_part(named, written)
    return only_bounds or are_nested(written, named)


def _directed(loop: LoopRun, direction: str | None, later: Substitution) -> Condition:
    if direction in (None, "*"):
        return ()
    value = loop.head.values[loop.index] if loop.index else loop.count.poly
    advance, step = later.poly(value) - value, value.split(loop.count)[0]
    if direction == "=":
        return equal(advance).conjuncts
    advance *= 1 if direction == "<" else -1
    ways = (all_of([at_least(step * sign, 1), at_least(advance * sign, 1)]) for sign in (1, -1))
    return any_of(ways).conjuncts


def _accesses(run: Run, nodes: Sequence[Node]) -> dict[Symbol, list[Access]]:
    found: dict[Symbol, list[Access]] = {}
    for orders in (run.orders[node] for node in nodes):
        for root in run.roots_within(orders.start, orders.stop):
            for access in run.touching(root, orders.start, orders.stop):
                if not access.echo:
                    found.setdefault(root, []).append(access)
    return found


def _events(run: Run, nodes: Sequence[Node]) -> list[Event]:
    ranges = [run.orders[node] for node in nodes]
    events = (event for orders in ranges for event in run.happenings(orders.start, orders.stop))
    return [event for event in events if DEAD not in event.condition]
