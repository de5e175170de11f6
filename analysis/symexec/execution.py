"""Runs a routine symbolically, level by level of its task graph."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from naraview.analysis.accesses.places import Range
from naraview.analysis.accesses.records import Access, Induction, LoopRun, State, Test, by_order
from naraview.analysis.callgraph.callees import entries_of
from naraview.analysis.htg import Edge, End, Kind, Node
from naraview.analysis.idioms.temporaries import updates_through_temporaries
from naraview.analysis.idioms.updates import updates_in
from naraview.analysis.modref.sets import ModRef
from naraview.analysis.modref.statements import assigned_by
from naraview.analysis.symbolic.arithmetic import at_least, equal, free_atoms, maximum
from naraview.analysis.symbolic.atoms import Count, Hidden, Term
from naraview.analysis.symbolic.formulas import FALSE, Condition, Formula, Known, all_of, any_of
from naraview.analysis.symbolic.polynomials import ZERO, Poly, ranked
from naraview.analysis.symbolic.powers import doublings
from naraview.analysis.symexec import inductions
from naraview.analysis.symexec.callee_summaries import CalleeSummaries
from naraview.analysis.symexec.loop_tests import doubt_on_counter
from naraview.analysis.symexec.recorder import Recorder
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.symexec.scope import DEAD, ENTRANCE, Scope, hidden_test
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

MAX_TRIAL_DEPTH = 8
"""A trial for induction variables tries the loops inside again."""

Values = dict[Symbol, Poly]
Leaving = list[tuple[Edge, Node, State]]


def run_routine(
    summaries: CalleeSummaries, root: Node, walking: Callable[[Run], Walk] | None = None
) -> Run:
    """The audit gives a walk of its own, which knows what directives mean."""
    with ranked():
        return _run(summaries, root, walking or (lambda run: Walk(Recorder(summaries, run))))


def _run(summaries: CalleeSummaries, root: Node, walking: Callable[[Run], Walk]) -> Run:
    routine, modrefs = root.routine, summaries.modrefs
    modref = modrefs.of(routine)
    by_calls = [symbol for call in routine.calls for symbol in modrefs.written_by(call, routine)]
    run = Run(root, Scope(routine, modref, modref.assigned | dict.fromkeys(by_calls)))
    statements = list(ir.walk(routine.body))
    for statement in statements:
        run.scope.updates |= updates_in(statement)
    run.scope.updates |= updates_through_temporaries(
        routine, statements, summaries.callees.used_inside(routine)
    )
    run.scope.unfollowed = _unfollowed(modref, statements)
    walk = walking(run)
    recorder = walk.recorder
    recorder.enter()
    starts = dict.fromkeys(root.entries, recorder.state)
    if entries := entries_of(routine):
        for entry in root.entries:
            rank = next((n for n, each in enumerate(entries, 1) if each is entry.statement), 0)
            starts[entry] = recorder.state.fork((equal(ENTRANCE.poly, rank),))
    leaving = walk.level(root, recorder.state.fork(), starts)
    run.exit = _next_state(run.scope, leaving) if root.children else recorder.state
    run.stops = [
        state
        for edge, node, state in leaving
        if isinstance(stop := node.statement, ir.Stop) and edge.target is End.STOP
        if not (stop.is_assertion or state.deaths)
    ]
    if run.exit:
        recorder.leave(run.exit)
    run.orders[root] = range(recorder.order + 1)
    run.scope.is_running = False
    return run


def _unfollowed(modref: ModRef, statements: list[ir.Statement]) -> set[Symbol]:
    tests = (arm.condition for s in statements if isinstance(s, ir.If) for arm in s.arms)
    tested = {part.symbol for part in ir.subexpressions(*tests) if isinstance(part, ir.Ref)}
    changed = {s.target.symbol for s in statements if isinstance(s, ir.Assign)}
    floating = (ir.Type.REAL, ir.Type.COMPLEX)
    return {symbol for symbol in changed | {*modref.writes} if symbol.type in floating} - tested


def _next_state(scope: Scope, leaving: Leaving) -> State | None:
    states = [state for edge, _, state in leaving if edge.target is End.NEXT]
    return scope.join(states) if states else None


def _taking(state: State, test: Formula) -> State:
    if test is not FALSE:
        return state.fork(test.conjuncts)
    taken = state.fork((DEAD,))
    taken.deaths += 1
    return taken


def _stops_first(branch: Node) -> bool:
    """Whether its first way leads straight to a stop, and all of that way precedes the other."""
    end, onward = (edge.target for edge in branch.edges)
    while isinstance(end, Node) and len(end.edges) == 1 and end.edges[0].target is not End.STOP:
        end = end.edges[0].target
    if not (isinstance(end, Node) and isinstance(end.statement, ir.Stop) and branch.parent):
        return False
    order = branch.parent.children
    return isinstance(onward, Node) and order.index(end) < order.index(onward)


def _without_data(test: Formula, condition: ir.Expr, counts: tuple[Count, ...]) -> Formula:
    """What follows `if (a(i) < 0) stop` has surely run, as later code sees it."""
    has_reals = any(each.type is ir.Type.REAL for each in ir.subexpressions(condition))

    def is_of_data(part: Formula) -> bool:
        terms = (atom for atom in free_atoms(*part.polys()) if isinstance(atom, Term))
        return any(has_reals or not term.support.isdisjoint(counts) for term in terms)

    return test if test is FALSE else all_of(filterfalse(is_of_data, test.conjuncts))


def _picks(place: Poly, labels: tuple[str, ...], label: str) -> Formula:
    """When a computed GOTO goes to a label, or else goes on."""
    if not label:
        return any_of([at_least(-place), at_least(place, len(labels) + 1)])
    return any_of(equal(place, n) for n, each in enumerate(labels, 1) if each.lstrip("$") == label)


def _any_one(state: State, ways: int) -> Iterator[State]:
    """One state for each of several ways on, of which nothing tells which is taken."""
    for _ in range(ways - 1):
        test = hidden_test(state)
        yield state.fork((test,))
        state = state.fork((test.negation,))
    if ways:
        yield state


class Walk:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._run = recorder.run
        self._scope = recorder.scope
        self._on_trial: set[Symbol] = set()
        self._modified: dict[Node, list[Symbol]] = {}
        self._doubts: dict[Node, str] = {}
        self._while_tests: dict[Count, Formula] = {}

    def level(self, level: Node, start: State, entries: dict[Node, State]) -> Leaving:
        recorder = self.recorder
        waiting = {entry: [state] for entry, state in entries.items()}
        leaving: Leaving = []
        for node in level.children:
            arriving = waiting.pop(node, None)
            recorder.state = self._scope.join(arriving) if arriving else self._unreached(start)
            self._run.has_dead_code |= recorder.state.deaths > 0
            recorder.node, first = node, recorder.order + 1
            for edge, state in self._node(node):
                if isinstance(edge.target, Node):
                    waiting.setdefault(edge.target, []).append(state)
                else:
                    leaving.append((edge, node, state))
            self._run.orders[node] = range(first, recorder.order + 1)
        return leaving

    def _unreached(self, start: State) -> State:
        state = _taking(start, FALSE)
        self._scope.stamp(state, list(state.versions), {})
        return state

    def _node(self, node: Node) -> Sequence[tuple[Edge, State]]:
        recorder = self.recorder
        if node.kind is Kind.LOOP:
            return self.loop(node)
        if node.condition is not None:
            test = recorder.test(node.condition)
            if recorder.recording:
                self._run.tests.append(Test(recorder.order, node.line, test))
            ways = [test, test.negation]
            if _stops_first(node):
                ways[1] = _without_data(ways[1], node.condition, recorder.state.counts)
            states = [_taking(recorder.state, way) for way in ways]
            return list(zip(node.edges, states, strict=True))
        if isinstance(jump := node.statement, ir.Jump) and jump.computed and jump.selector:
            place = recorder.integer(jump.selector)
            tests = {edge: _picks(place, jump.targets, edge.label) for edge in node.edges}
            return [(edge, _taking(recorder.state, test)) for edge, test in tests.items()]
        if node.statement is not None:
            recorder.execute(node.statement)
        if len(node.edges) == 1:
            return ((node.edges[0], recorder.state),)
        return list(zip(node.edges, _any_one(recorder.state, len(node.edges)), strict=True))

    def loop(self, node: Node) -> list[tuple[Edge, State]]:
        recorder, counter = self.recorder, node.counter
        span = recorder.range(counter) if counter else None
        doubt = self._doubt_on_counter(node)
        if counter:
            recorder.note_index(counter.index.symbol, counter.index.span)
            if counter.index.type is not ir.Type.INTEGER or node.entered_by_jump or doubt:
                span = None
        entry = recorder.state
        count, value, limits = span.counted() if span else _uncounted()
        head = entry.fork(limits)
        head.counts += (count,)
        head.depth += 1
        leaves_early = len([e for e in node.edges if e.target is not End.STOP]) > 1
        if counter and not span:
            head.condition += (hidden_test(head),)
        elif leaves_early or not counter:  # nothing keeps the first iteration from starting
            head.condition += (any_of([equal(count.poly), hidden_test(head)]),)
        index = counter.index.symbol if counter and span else None
        loop = LoopRun(node, count, entry, head, index, self.modified_by(node), {}, doubt=doubt)
        if index:
            self._scope.store(head, index, value)
            head.values = head.values | {index: value}
        loop.inductions, scaled = self._inductions(loop)
        self._set_modified(loop, head, count.poly, scaled)

        loop.first = recorder.order + 1
        leaving = self.iteration(node, head) if recorder.recording else []
        loop.last = recorder.order + 1
        loop.exits = [(child, state) for edge, child, state in leaving if edge.target is End.OUT]
        if recorder.recording:
            self._run.loops[node] = loop
        return self._after(loop, None if leaves_early else span, leaving)

    def iteration(self, node: Node, head: State) -> Leaving:
        recorder = self.recorder
        recorder.state, recorder.node = head.fork(), node
        if node.counter:
            recorder.note_index(node.counter.index.symbol, node.counter.index.span)
            for bound in node.expressions[2:] if self._doubt_on_counter(node) else ():
                recorder.visit(bound)
        elif isinstance(node.statement, ir.Loop) and node.statement.condition:
            test = recorder.test(node.statement.condition)
            recorder.state = _taking(recorder.state, test)
            if recorder.recording and not node.entered_by_jump:
                self._while_tests[head.counts[-1]] = test
        starts = zip(node.entries, _any_one(recorder.state, len(node.entries)), strict=True)
        return self.level(node, head, dict(starts))

    def _doubt_on_counter(self, loop: Node) -> str:
        if not (isinstance(loop.statement, ir.Loop) and loop.statement.retested):
            return ""
        if loop not in self._doubts:
            written = {
                symbol: None for child in loop.children for symbol in self.modified_by(child)
            }
            summaries = self.recorder.summaries
            self._doubts[loop] = doubt_on_counter(loop.statement, written, self._scope, summaries)
        return self._doubts[loop]

    def modified_by(self, loop: Node) -> list[Symbol]:
        if loop not in self._modified:
            modrefs, routine = self.recorder.summaries.modrefs, loop.routine
            modified: list[Symbol] = []
            for node in (loop, *loop.children):
                if node.kind is Kind.LOOP and node is not loop:
                    modified += self.modified_by(node)
                    continue
                modified += assigned_by(node.statement, modrefs.parts)
                for inner in ir.subexpressions(*node.expressions) if routine.calls else ():
                    if isinstance(inner, ir.Call):
                        modified += modrefs.written_by(inner, routine)
            self._modified[loop] = list(dict.fromkeys(modified))
        return self._modified[loop]

    def _set_modified(
        self, loop: LoopRun, state: State, trips: Poly | None, more: Values | None = None
    ) -> None:
        """Give what the loop changes its value after so many iterations."""
        values = {
            symbol: inductions.closed_form(self._scope.value(loop.entry, symbol), induction, trips)
            for symbol, induction in loop.inductions.items()
            if trips is not None
        }
        self._scope.store_all(state, loop.modified, values | (more or {}), loop.node.line)

    def _inductions(self, loop: LoopRun) -> tuple[dict[Symbol, Induction], Values]:
        """Run one iteration from unknown values, and see what it does to each."""
        if not self.recorder.recording and self._on_trial.isdisjoint(loop.modified):
            return {}, {}
        candidates = inductions.candidates(loop, self.recorder.summaries)
        if not candidates or loop.head.depth > MAX_TRIAL_DEPTH or len(loop.node.entries) > 1:
            return {}, {}
        recorder, trial = self.recorder, loop.head.fork()
        self._set_modified(loop, trial, None)
        starts = {symbol: Hidden(symbol.name, loop.node.line) for symbol in candidates}
        self._scope.stamp(trial, starts, {symbol: start.poly for symbol, start in starts.items()})
        was_recording, recorder.recording = recorder.recording, False
        self._on_trial = set(candidates) if was_recording else self._on_trial
        end = _next_state(self._scope, self.iteration(loop.node, trial))
        recorder.recording = was_recording
        if end is None:
            return {}, {}
        given = (loop, self._scope, starts, end)
        return inductions.found(*given), inductions.scaled(*given)

    def _after(self, loop: LoopRun, span: Range | None, left: Leaving) -> list[tuple[Edge, State]]:
        node, after = loop.node, loop.entry.fork()
        trips = None
        if span and (last := loop.count.last) is not None:
            is_natural = Known(after.condition).implies(at_least(last, -1))
            trips = last + 1 if is_natural else maximum(last + 1, ZERO)
        elif (test := self._while_tests.get(loop.count)) and not loop.exits:
            trips = doublings(test, loop.count)
        self._set_modified(loop, after, trips)
        if span and loop.index and trips is not None:
            self._scope.store(after, loop.index, span.start + span.step * trips)
        statement = node.statement
        is_endless = isinstance(statement, ir.Loop) and not (node.counter or statement.condition)
        ways = [
            (position, edge)
            for position, edge in enumerate(node.edges)
            if edge.target is not End.STOP and (position or not is_endless)
        ]
        onward = list(zip(ways, _any_one(after, len(ways)), strict=True))
        for (position, _), state in onward if self.recorder.recording else ():
            if exits := [s for e, _, s in left if e.target is End.OUT and e.onward == position]:
                self._echo_writes(loop, exits, state)
        return [(edge, state) for (_, edge), state in onward]

    def _echo_writes(self, loop: LoopRun, exits: list[State], onward: State) -> None:
        """A scalar that is set on each way to an early exit is surely set after it."""
        ends = [
            self._run.orders[c].stop for c, state in loop.exits if any(state is e for e in exits)
        ]
        for symbol in loop.modified:
            accesses = [] if symbol.dimensions else self._run.accesses.get(symbol.root, [])
            within = between(accesses, loop.first, loop.last)
            writes = [a for a in within if a.write and a.must and a.symbol is symbol]
            setters = [_setter(writes, *way) for way in zip(exits, ends, strict=True)]
            if all(setters):
                echo = replace(
                    min(filter(None, setters), key=by_order),
                    condition=onward.condition,
                    counts=onward.counts,
                    depth=onward.depth,
                    shown=False,
                    echo=True,
                )
                insort(accesses, echo, key=by_order)


def _setter(writes: list[Access], state: State, end: int) -> Access | None:
    for write in writes:
        if write.order < end and write.condition == state.condition[: len(write.condition)]:
            return write
    return None


def _uncounted() -> tuple[Count, Poly, Condition]:
    count = Count()
    return count, count.poly, (at_least(count.poly),)
