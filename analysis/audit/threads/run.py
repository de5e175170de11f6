"""Runs a routine symbolically as one thread sees it.

A parallel region counts through its threads as a loop does through its iterations. Wherever
another thread may have changed a value, or this one may not have, the value is forgotten.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from naraview.analysis.accesses.places import Place
from naraview.analysis.accesses.records import Access, LoopRun, State
from naraview.analysis.audit.threads.blocks import ASSUMED, Block, Marker, marked
from naraview.analysis.audit.threads.pointers import PointerRecorder
from naraview.analysis.audit.threads.records import Depend, Frame, Sync, SyncKind
from naraview.analysis.audit.threads.sharing import REDUCING, DataSharing
from naraview.analysis.htg import Edge, End, Node, build_htg
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import equal
from naraview.analysis.symbolic.atoms import Count, Hidden
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.execution import Leaving, Walk, run_routine
from naraview.analysis.symexec.runs import Run
from naraview.analysis.symexec.scope import DEAD, hidden
from naraview.analysis.variables import is_global
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.ir.directives import arithmetic
from naraview.frontends.source import Span

_LOCK_CALL = re.compile(r"omp_(set|unset|test|init|destroy)_(nest_)?lock\w*")
_EVALUATED = ("if", "schedule", "num_threads", "final", "priority", "grainsize", "num_tasks")
"""The clauses whose expressions each thread reads as it comes to the construct."""
_LOCK_KINDS: dict[str, SyncKind] = {"set": "lock", "unset": "unlock", "test": "trylock"}
_MARKER_KINDS: dict[str, SyncKind] = {
    "barrier": "barrier",
    "taskwait": "taskwait",
    "flush": "flush",
}


class Identity(NamedTuple):
    """What the run-time library tells a thread of itself."""

    omp_get_thread_num: Poly
    omp_get_num_threads: Poly
    omp_get_team_num: Poly


Outcome = Callable[[CallSite, Identity], dict[Symbol | None, Poly] | None]
"""For a callee that is followed: the values that it gives back, its result's under None."""


class ThreadRun:
    def __init__(
        self, summaries: Summaries, routine: ir.Routine, in_team: bool, outcome: Outcome
    ) -> None:
        self.routine, self._summaries = routine, summaries
        self.sharing = DataSharing(routine)
        self.identity = Identity(
            *(Hidden(name, 0, rank=4 + n).poly for n, name in enumerate(Identity._fields))
        )
        """On entry."""
        self.frames: list[Frame] = []
        self.syncs: list[Sync] = []
        self.callers: dict[CallSite, Identity] = {}
        """The calls that are followed, with who makes each."""
        self.changes: list[tuple[int, tuple[Frame, ...]]] = [(0, ())]
        root = build_htg(replace(routine, body=marked(routine, in_team)))
        for node in root.walk():
            node.routine = routine
        self.run = run_routine(
            summaries, root, lambda run: _Walk(_Recorder(summaries, run, self, outcome))
        )

    def frames_at(self, order: int) -> tuple[Frame, ...]:
        return self.changes[bisect_right(self.changes, order, key=lambda c: c[0]) - 1][1]

    def symbol(self, name: str, at: Span) -> Symbol | None:
        """What a name in a directive means. For a C pointer, that is the pointer itself."""

        def nearness(symbol: Symbol) -> tuple[int, bool]:
            place = symbol.declared
            start = place.start if place and place.file is at.file else 0
            return start if start <= at.start else -1, Trait.POINTEE not in symbol.traits

        symbols = (s for s in self.routine.symbols.values() if self.sharing.name(s) == name)
        return max(symbols, key=nearness, default=None)

    def outer_symbol(self, name: str) -> Symbol:
        """One of a host or a module, which the routine may name in its directives alone."""
        project = self._summaries.callees.project
        named = (routine.symbols[name] for routine in project.routines if name in routine.symbols)
        seen = (
            symbol for symbol in named if is_global(symbol) or symbol.owner == self.routine.host
        )
        return next(seen, None) or _named_in_directives_alone(name)

    def integer(self, run: Run, state: State, text: str, at: Span) -> Poly | None:
        """The value of an expression in a directive."""

        def value_of(name: str) -> Poly | None:
            symbol = self.symbol(name, at)
            is_integer = symbol and symbol.type is ir.Type.INTEGER and not symbol.dimensions
            return run.scope.load(state, symbol, ()) if symbol and is_integer else None

        value: Poly | int | None = arithmetic(text, value_of)
        return number(value) if isinstance(value, int) else value


class _Recorder(PointerRecorder):
    def __init__(self, summaries: Summaries, run: Run, thread: ThreadRun, outcome: Outcome) -> None:
        super().__init__(summaries, run)
        self.thread = thread
        self.identity = thread.identity
        self.frames: tuple[Frame, ...] = ()
        self.contested: list[Symbol] = []
        """Shared variables that another thread may change between two barriers, without a race."""
        self._outcome = outcome

    def sync(self, kind: SyncKind, span: Span, **more: object) -> None:
        if self.recording:
            self.order += 1
            where = ((self.order,), self.state.condition, self.state.counts, self.frames, span)
            self.thread.syncs.append(Sync(kind, *where)._replace(**more))  # type: ignore[arg-type]

    def forget(self, written: Iterable[Symbol]) -> None:
        self.scope.store_all(self.state, written, {}, 0)

    def is_shared(self, symbol: Symbol) -> bool:
        return self.thread.sharing.is_shared(tuple(f.block for f in self.frames), symbol.root)

    def agree(self, skipped: Sequence[Symbol] = ()) -> None:
        """All threads see one value in a shared variable, whichever of them has set it."""
        state, own = self.state, self.identity.omp_get_thread_num.support
        common = replace(state, counts=tuple(c for c in state.counts if c not in own))
        symbols = [
            symbol
            for symbol in state.versions
            if isinstance(symbol, Symbol) and symbol not in skipped and self.is_shared(symbol)
            if self.scope.value(state, symbol).depends_on(own)
        ]
        self.scope.stamp(common, symbols, {})

    def visit(self, expression: ir.Expr) -> None:
        for part in ir.subexpressions(expression) if self.frames else ():
            self._note_index_read(part)
        super().visit(expression)

    def _read(self, ref: ir.Ref) -> Poly:
        self._note_index_read(ref)
        return super()._read(ref)

    def _note_index_read(self, part: ir.Expr) -> None:
        """A task may still read the index of a loop around it when the loop has moved on."""
        if isinstance(part, ir.Ref) and part.symbol in self.state.values:
            tasks = (frame.run for frame in self.frames if frame.block.is_task and frame.run)
            if any(part.symbol in task.entry.values for task in tasks):
                self.note_read(self.place(part))

    def depends(self, construct: ir.Construct) -> tuple[Depend, ...]:
        return tuple(
            Depend(clause.modifiers[-1], self._item(item, construct.span))
            for clause in construct.named("depend")
            for item in clause.items
            if clause.modifiers
        )

    def _item(self, item: ir.Item, span: Span) -> Access:
        """Sections must be the same or apart, so their starts tell which."""
        symbol = self.thread.symbol(item.name, span) or self.thread.outer_symbol(item.name)
        texts = (subscript[0] or "0" for subscript in item.subscripts)
        starts = [self.thread.integer(self.run, self.state, text, span) for text in texts]
        if re.search(r"[%.>]", item.text):
            starts.append(None)
        values = tuple(hidden(self.state, item.name) if s is None else s for s in starts)
        access = Place(symbol, values, (), span).accessed(False, self.state, self.order, self.node)
        access.shown = None not in starts
        return access

    def execute(self, statement: ir.Statement) -> None:
        if not isinstance(statement, Marker):
            super().execute(statement)
            return
        construct = statement.construct
        if construct.fault:
            self.event("unreadable", fault_of(construct), construct.span)
        elif construct.name == "ordered":
            clauses = construct.named("depend", "doacross")
            sinks = [clause.items for clause in clauses if "sink" in clause.modifiers]
            distances = tuple(filter(None, map(_distance, sinks)))
            self.sync("sink" if sinks else "source", construct.span, distances=distances)
            self.forget(self.contested)
        elif kind := _MARKER_KINDS.get(construct.name):
            self.sync(kind, construct.span, depends=self.depends(construct))
            self.forget(self.contested)
            if kind == "barrier":
                self.agree()

    def call(self, call: ir.Call) -> Poly:
        if call.name in Identity._fields:
            value: Poly = getattr(self.identity, call.name)
            return value
        if locking := _LOCK_CALL.fullmatch(call.name):
            if (kind := _LOCK_KINDS.get(locking[1])) and call.arguments:
                self.sync(kind, call.span, lock=self._lock(call.arguments[0]))
            self.forget(self.contested)
            return hidden(self.state, call.name)
        result = super().call(call)
        if not self.recording:
            self.forget(self.contested)
            return result
        site = self.run.calls[-1]
        if not site.callees and self.summaries.callees.unseen_routine(call).writes_globals:
            self.sync("unseen", call.span)
        if (values := self._outcome(site, self.identity)) is None:
            return result
        self.thread.callers[site] = self.identity
        if self.frames or not self.thread.routine.constructs:
            given = {symbol: value for symbol, value in values.items() if symbol}
            self.scope.store_all(self.state, (*site.written, *self.contested), given, 0)
            return values.get(None, hidden(self.state, call.name, call.span.line))
        return result

    def _lock(self, argument: ir.Expr) -> Access | None:
        if not isinstance(argument, ir.Ref):
            return None
        place = self.place(argument)
        return place._replace(subscripts=place.starts).accessed(False, self.state, 0, self.node)


@cache
def _named_in_directives_alone(name: str) -> Symbol:
    return Symbol(name, storage=ir.Storage.MODULE)


def fault_of(construct: ir.Construct) -> str:
    return f"the directive '{construct.name}' is not checked, since {construct.fault}"


def _distance(items: Sequence[ir.Item]) -> tuple[int, ...]:
    """Of `sink: i - 1, j`."""
    offsets = [arithmetic(item.text or item.name, lambda _: 0) for item in items]
    return () if None in offsets else tuple(-offset for offset in offsets)


class _Walk(Walk):
    def __init__(self, recorder: _Recorder) -> None:
        super().__init__(recorder)
        self._own = recorder
        self._thread = recorder.thread
        recorder.contested = self._contested(recorder.run.root)

    def _contested(self, root: Node) -> list[Symbol]:
        found: list[Symbol] = []
        has_locks = any(_LOCK_CALL.fullmatch(call.name) for call in root.routine.calls)
        modrefs = self._own.summaries.modrefs
        for node in root.loops():
            block = node.statement
            if isinstance(block, Block) and (block.is_exclusive or block.is_task):
                found += self.modified_by(node)
        for call in root.routine.calls:
            callees = self._own.summaries.callees.of(call, root.routine)
            if any(map(excludes, self._own.summaries.graph.below(callees))):
                found += modrefs.written_by(call, root.routine)
        if has_locks or any(
            c.name == "flush" for top in root.routine.constructs for c in top.walk()
        ):
            found += self.modified_by(root)
        teams = [b for n in root.loops() if isinstance(b := n.statement, Block) and b.is_team]
        scopes: list[tuple[Block, ...]] = [(team,) for team in teams]
        sharing = self._thread.sharing

        def may_be_shared(root: Symbol) -> bool:
            is_copied = all(sharing.copy(blocks, root) for blocks in scopes)
            return not (is_copied and (bool(scopes) or sharing.is_local(root)))

        return [symbol for symbol in dict.fromkeys(found) if may_be_shared(symbol.root)]

    def loop(self, node: Node) -> list[tuple[Edge, State]]:
        block, recorder = node.statement, self._own
        if not isinstance(block, Block):
            ways = super().loop(node)
            for frame in recorder.frames if recorder.recording else ():
                if any(block is each for each in frame.block.nest):
                    frame.loops.insert(0, self._run.loops[node])
            return ways
        entry, identity, outer = recorder.state, recorder.identity, recorder.frames
        if block.construct.fault:
            recorder.event("unreadable", fault_of(block.construct), block.header)
        if block.is_worksharing and outer:
            recorder.agree(recorder.contested)
        if is_dead := bool(entry.deaths and not outer):
            live = tuple(formula for formula in entry.condition if formula != DEAD)
            recorder.state = replace(entry, condition=live, deaths=0)
        frame = self._enter(node, block)
        frame.is_dead, head = is_dead, recorder.state
        leaving = self.level(node, head, dict.fromkeys(node.entries[:1], head.fork()))
        recorder.order += 2
        frame.end, recorder.identity = (recorder.order,), identity
        assert frame.run is not None
        frame.run.last = recorder.order
        self._move_to(outer)
        ways = []
        for place, edge in enumerate(node.edges):
            ends = [s for e, _, s in leaving if max(e.onward, 0) == place and e.target != End.STOP]
            if ends or not place:  # other threads go on, though this one may never end
                end = self._scope.join(ends or [head])
                recorder.state = replace(entry, versions=end.versions.copy())
                if len(node.edges) > 1:
                    recorder.state.condition = end.condition
                self._leave(frame)
                ways.append((edge, recorder.state))
        return ways

    def _enter(self, node: Node, block: Block) -> Frame:
        recorder, construct = self._own, block.construct
        for clause in construct.named(*_EVALUATED) if recorder.frames else ():
            for name in re.findall(r"\w+", clause.arguments[-1]) if clause.arguments else ():
                symbol = self._thread.symbol(name, block.header)
                if symbol and not symbol.dimensions and symbol.type is not ir.Type.DERIVED:
                    recorder.visit(ir.Ref(symbol, (), block.header))
        entry, head = recorder.state, recorder.state.fork()
        recorder.order += 2
        start = (recorder.order,)
        frame = Frame(block, recorder.frames, start, start, entry.condition, entry.counts)
        frame.depends = recorder.depends(construct)
        if block.is_league:
            frame.team = Count()
            recorder.identity = recorder.identity._replace(omp_get_team_num=frame.team.poly)
        if block.is_team:
            frame.thread = Count()
            size = 1 if construct.value("if") == 0 else construct.value("num_threads")
            frame.size = number(size) if size else hidden(entry, "the number of threads")
            recorder.identity = Identity(frame.thread.poly, frame.size, recorder.identity[2])
        counts = tuple(filter(None, (frame.team, frame.thread)))
        head.counts, head.depth = head.counts + counts, head.depth + len(counts)
        recorder.state = head
        if block.has("master", "masked"):
            texts = [text for clause in construct.named("filter") for text in clause.arguments]
            chosen = self._thread.integer(self._run, head, (texts or ["0"])[0], block.header)
            chosen = hidden(entry, "the filter") if chosen is None else chosen
            head.condition += equal(recorder.identity[0], chosen).conjuncts
        if block.has("task", "taskloop"):
            runner = hidden(head, "the thread that runs the task")
            recorder.identity = recorder.identity._replace(omp_get_thread_num=runner)
        modified = self.modified_by(node)
        frame.run = LoopRun(node, (*counts, Count())[0], entry, head, None, modified, {}, start[0])
        if recorder.recording:
            self._thread.frames.append(frame)
            self._run.loops |= {node: frame.run} if counts else {}
        self._move_to(frame.path)
        self._scope.stamp(head, list(self._unset(frame)), {})
        if block.is_exclusive or block.is_task:
            recorder.forget(recorder.contested)
        return frame

    def _move_to(self, frames: tuple[Frame, ...]) -> None:
        self._own.frames = frames
        if self._own.recording:
            self._thread.changes.append((self._own.order, frames))

    def _kinds(self, frame: Frame, symbol: Symbol) -> tuple[str, ...]:
        """Of the copy that this very construct makes."""
        copy = self._thread.sharing.copy(tuple(each.block for each in frame.path), symbol.root)
        return copy.kinds if copy and copy.level == len(frame.outer) else ()

    def _unset(self, frame: Frame) -> Iterable[Symbol]:
        """The variables that do not start with the value that they had outside."""
        block, sharing = frame.block, self._thread.sharing
        for root in list(self._scope.alias_classes.roots) if block.is_team else ():
            if Trait.THREADPRIVATE in root.traits:
                clauses = sharing.naming(block.construct, root)
                yield from [root] * all(clause.name != "copyin" for clause, _ in clauses)
        for clause in block.construct.named("private", "lastprivate", *REDUCING):
            for item in clause.items:
                if symbol := self._thread.symbol(item.name, block.header):
                    yield from [symbol] * ("firstprivate" not in self._kinds(frame, symbol))

    def _leave(self, frame: Frame) -> None:
        recorder, block = self._own, frame.block
        assert frame.run is not None
        is_for_some = block.is_worksharing or block.has("section", "master", "masked")
        for symbol in frame.run.modified:
            if frame.thread or frame.team or block.is_task or self._kinds(frame, symbol):
                recorder.forget([symbol] * (not block.has(ASSUMED)))
            elif is_for_some and not recorder.is_shared(symbol):
                recorder.forget([symbol])
        kept = (symbol for symbol in self._unset(frame) if symbol not in frame.run.modified)
        values = {symbol: self._scope.value(frame.run.entry, symbol) for symbol in kept}
        self._scope.stamp(recorder.state, list(values), values)
        if block.is_exclusive:
            recorder.forget(recorder.contested)
        if block.ends_with_barrier:
            recorder.sync("barrier", block.header)
            recorder.agree()

    def iteration(self, node: Node, head: State) -> Leaving:
        """A thread does not run the iterations before its own, so it has none of their values."""
        recorder = self._own
        sharers = [f for f in recorder.frames if any(node.statement is s for s in f.block.nest)]
        for frame in sharers:
            if recorder.recording:
                frame.iterations += (head.counts[-1],)
            for symbol in self.modified_by(node):
                is_serial = frame.block.is_acc and not frame.block.has_lanes
                if not (is_serial or "linear" in self._kinds(frame, symbol)):
                    value = self._scope.value(head, symbol)
                    is_kept = not recorder.recording or not value.depends_on({head.counts[-1]})
                    if not is_kept and symbol not in head.values:
                        self._scope.store(head, symbol, line=node.line)
        return super().iteration(node, head)


def excludes(routine: ir.Routine) -> bool:
    """Whether its threads or tasks may take turns at a variable."""
    names = (each.name for construct in routine.constructs for each in construct.walk())
    return any(name in ("critical", "atomic", "ordered", "task", "flush") for name in names) or any(
        _LOCK_CALL.fullmatch(call.name) for call in routine.calls
    )
