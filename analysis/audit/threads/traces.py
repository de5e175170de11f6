"""All that a thread does in a stretch of a routine, with the constructs of its callees in place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from naraview.analysis.accesses.extents import inner_axes, overruns
from naraview.analysis.accesses.records import Access, Event
from naraview.analysis.audit.threads.pointers import points
from naraview.analysis.audit.threads.records import Depend, Frame, Happening, Position, Sync, Touch
from naraview.analysis.audit.threads.run import Identity, ThreadRun
from naraview.analysis.audit.threads.sharing import REDUCING
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.atoms import Count, is_tracked
from naraview.analysis.symbolic.formulas import FALSE, Condition
from naraview.analysis.symbolic.polynomials import Atom, Poly, ranked
from naraview.analysis.symbolic.solver import WorkLimit
from naraview.analysis.symexec.bindings import Binding
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.runs import END, between
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.variables import is_dummy_of, is_shape, pointer_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.ir.directives import holds

MAX_RECORDS = 6000
"""Of one kind, or touches of one variable, in one stretch."""


class Traces:
    """Those of every routine, each made when first needed."""

    def __init__(self, summaries: Summaries) -> None:
        self.summaries = summaries
        self._traces: dict[tuple[ir.Routine, bool], Trace] = {}
        self._speaks: dict[ir.Routine, bool] = {}
        self._followed: dict[ir.Routine, bool] = {}

    def of(self, routine: ir.Routine, in_team: bool = False) -> Trace:
        if (routine, in_team) not in self._traces:
            thread = ThreadRun(self.summaries, routine, in_team, self._outcome)
            self._traces[routine, in_team] = Trace(self, thread)
        return self._traces[routine, in_team]

    def is_threaded(self, routine: ir.Routine) -> bool:
        """Whether it, or any routine below it, has a directive or asks about its thread."""
        if routine not in self._speaks:
            family = self.summaries.graph.below([routine])
            self._speaks[routine] = any(
                each.constructs or any(call.name.startswith("omp_") for call in each.calls)
                for each in family
            )
        return self._speaks[routine]

    def _is_followed(self, routine: ir.Routine) -> bool:
        """A summary has no place for constructs, nor for where a pointer leads."""
        if routine not in self._followed:
            is_pointing = any(map(points, ir.walk(routine.body)))
            self._followed[routine] = is_pointing or self.is_threaded(routine)
        return self._followed[routine]

    def _outcome(self, site: CallSite, caller: Identity) -> dict[Symbol | None, Poly] | None:
        if not any(map(self._is_followed, site.callees)):
            return None
        callee, *others = site.callees
        if others or callee.constructs or not site.is_followed(callee) or site.is_repeated(callee):
            return {}
        written = self.summaries.modrefs.of(callee).writes
        wanted = [s for s in (callee.result, *callee.parameters) if s and is_tracked(s)]
        if not (wanted := [s for s in wanted if s is callee.result or s in written]):
            return {}
        call = _Call(site, self.of(callee), caller, ())
        run, values = call.trace.thread.run, dict[Symbol | None, Poly]()
        for symbol in wanted if run.exit else ():
            assert run.exit is not None
            place = call.place_of(symbol)
            if symbol is callee.result or (place and not place.subscripts):
                values[place.symbol if place else None] = call.poly(
                    run.scope.value(run.exit, symbol)
                )
        return values


class Trace:
    def __init__(self, traces: Traces, thread: ThreadRun) -> None:
        self.thread = thread
        self._traces = traces
        self._run = thread.run
        self._calls: dict[CallSite, list[_Call]] = {}
        self._exports: dict[Symbol, list[Touch]] = {}

    def _followed(self, site: CallSite) -> list[_Call]:
        if site not in self._calls:
            caller, frames = self.thread.callers.get(site), self.thread.frames_at(site.order)
            is_plain = not any(not site.is_followed(c) or site.is_repeated(c) for c in site.callees)
            self._calls[site] = [
                _Call(site, self._traces.of(callee), caller, frames)
                for callee in site.callees
                if caller and is_plain
            ]
        return self._calls[site]

    def _calls_in(self, first: int, last: int) -> Iterator[_Call]:
        sites = (s for s in between(self._run.calls, first, last) if DEAD not in s.state.condition)
        return (call for site in sites for call in self._followed(site))

    def frames(self, first: int = 0, last: int = END) -> list[Frame]:
        found = [frame for frame in self.thread.frames if first <= frame.start[0] < last]
        for call in self._calls_in(first, last):
            found += map(call.frame, call.trace.frames())
            _check(found)
        return sorted(found, key=lambda frame: frame.start)

    def syncs(self, first: int = 0, last: int = END) -> list[Sync]:
        found = [sync for sync in self.thread.syncs if first <= sync.position[0] < last]
        for call in self._calls_in(first, last):
            found += map(call.sync, call.trace.syncs())
            _check(found)
        return sorted((s for s in found if _can_run(s.condition)), key=lambda sync: sync.position)

    def happenings(self, first: int = 0, last: int = END) -> list[Happening]:
        events, found = list(between(self._run.events, first, last)), list[Happening]()
        for site in between(self._run.calls, first, last):
            calls = self._followed(site)
            found += (
                h for call in calls for each in call.trace.happenings() if (h := call.told(each))
            )
            events += () if calls else site.events()
            if site in self.thread.callers and not calls and site.written:
                if any(map(self._traces.is_threaded, site.callees)):
                    why = f"the constructs in this call of {site.call.name} are not followed"
                    events.append(Event("doubt", why, site.call.span, (), site.order))
            _check(found)
        for event in events:
            frames = self.thread.frames_at(event.order)
            found.append(Happening(event, (event.order,), frames, self._counts_at(event.order)))
        return [each for each in found if _can_run(each.event.condition)]

    def _counts_at(self, order: int) -> tuple[Count, ...]:
        around = (loop for loop in self._run.loops.values() if loop.first <= order < loop.last)
        return max((loop.head.counts for loop in around), key=len, default=())

    def written(self, first: int = 0, last: int = END) -> list[Symbol]:
        """The variables of which something may be."""
        own = self._run.accesses.items()
        roots = [root for root, all in own if any(a.write for a in between(all, first, last))]
        for site in between(self._run.calls, first, last):
            roots += (symbol.root for symbol in site.written)
            for call in self._followed(site):
                theirs = set(call.trace.written())
                roots += (root for root in site.roots() if theirs.intersection(call.names(root)))
        return list(dict.fromkeys(roots))

    def touches(self, root: Symbol, first: int = 0, last: int = END) -> list[Touch]:
        """In order."""
        found = [self._own(access) for access in self._run.own(root, first, last)]
        for site in self._run.calls_reaching(root, first, last):
            calls = self._followed(site)
            found += () if calls else map(self._own, site.accesses(root))
            found += (self._shared(touch) for call in calls for touch in call.touches(root))
            _check(found)
        found += [
            touch for touch in self._implied(root, found) if first <= touch.position[0] < last
        ]
        return sorted((t for t in found if _can_run(t.access.condition)), key=lambda t: t.position)

    def exported(self, root: Symbol) -> list[Touch]:
        """What a caller's threads can share."""
        if root not in self._exports:
            is_local, seen = self.thread.sharing.is_local(root), set()
            self._exports[root] = kept = []
            marks = [sync.position for sync in self.syncs()]
            for touch in self.touches(root):
                access = touch.access
                if touch.owner or (is_local and not self._is_behind_pointer(access, None)):
                    continue
                key = (access.symbol, access.write, access.subscripts, access.condition)
                where = (touch.frames, sum(mark < touch.position for mark in marks))
                if (mark := (key, where, touch.is_atomic, access.update)) not in seen:
                    seen.add(mark)
                    kept.append(touch)
        return self._exports[root]

    def _own(self, access: Access) -> Touch:
        frames = self.thread.frames_at(access.order)
        is_atomic = bool(frames) and _is_atomic(access, frames[-1], self._run.accesses)
        return self._shared(Touch(access, (access.order,), frames, is_atomic=is_atomic))

    def _shared(self, touch: Touch) -> Touch:
        """With the copy that it touches."""
        access, frames = touch.access, [frame for frame in touch.frames if frame.run]
        root = access.symbol.root
        copy = self.thread.sharing.copy(tuple(frame.block for frame in frames), root)
        if copy is None or (access.by_callee and "local" not in copy.kinds):
            return touch
        if not self._is_behind_pointer(access, frames[copy.level]):
            return touch._replace(owner=frames[copy.level], kinds=copy.kinds)
        if "firstprivate" in copy.kinds and not self._rebinds(root, frames[copy.level]):
            return touch
        return touch._replace(access=replace(access, subscripts=(), must=False, shown=False))

    def _is_behind_pointer(self, access: Access, frame: Frame | None) -> bool:
        """A copy of a pointer leads to the same target, unless its thread allocates one."""
        symbol = access.symbol
        pointer = pointer_of(symbol.parent if is_shape(symbol) and symbol.parent else symbol)
        if pointer is None or (pointer is symbol.parent and is_shape(symbol)):
            return False
        actions = self._rebinds(symbol.root, frame)
        return "point" in actions or "allocate" not in actions

    def _rebinds(self, root: Symbol, frame: Frame | None) -> set[str]:
        statements = ir.walk(frame.block.body if frame else self.thread.routine.body)
        return {
            statement.action
            for statement in statements
            if isinstance(statement, ir.Rebind)
            if any(target.symbol.root is root for target in statement.targets)
        }

    def _implied(self, root: Symbol, touches: list[Touch]) -> Iterator[Touch]:
        """What clauses do to the original, as their construct starts and ends."""
        for frame, (kinds, sample) in {t.owner: (t.kinds, t.access) for t in touches}.items():
            if frame is None or frame.run is None or Trait.POINTER in root.traits:
                continue
            clauses = [
                clause for clause, _ in self.thread.sharing.naming(frame.block.construct, root)
            ]
            operator = next((c.modifiers[-1] for c in clauses if c.name in REDUCING), None)
            start, end, state = frame.start[0] - 1, frame.end[0], frame.run.entry
            steps = [(start, False)] * ("firstprivate" in kinds or "linear" in kinds)
            if "firstprivate" in kinds and not clauses and frame.block.is_acc:
                steps = []  # the compiler copies it in only if it is read
            steps += [(end, False)] * bool(operator)
            steps += [(end, True)] * bool(operator or {"lastprivate", "linear"} & {*kinds})
            for order, write in steps:
                where = (state.condition, state.counts, state.depth, order, sample.node)
                access = Access(root, (), (), write, *where, frame.block.header, update=operator)
                touch = self._shared(Touch(access, (order, write), frame.outer, implied_by=frame))
                # A task's share is combined at some time before its group ends.
                yield touch._replace(frames=frame.path) if "in_reduction" in kinds else touch


def _check(records: list) -> None:  # type: ignore[type-arg]
    if len(records) > MAX_RECORDS:
        raise WorkLimit


def _can_run(condition: Condition) -> bool:
    return DEAD not in condition and FALSE not in condition


def _is_atomic(access: Access, frame: Frame, accesses: dict[Symbol, list[Access]]) -> bool:
    """Only one location of an atomic statement is, and not the rest of what it reads."""
    if not frame.block.has("atomic") or access.origin:
        return False
    statement, construct = access.node.statement, frame.block.construct
    around = {each.span for each in frame.block.body if holds(each.span, access.node.span)}
    if len(around - {access.node.span}) > bool(construct.named("capture")):
        return False  # a side effect, as in `k += j++`
    if construct.named("read"):
        value = statement.value if isinstance(statement, ir.Assign) else None
        refs = (e for e in ir.subexpressions(*filter(None, [value])) if isinstance(e, ir.Ref))
        return not access.write and next((ref.span for ref in refs), None) == access.span
    if construct.named("write"):
        return access.write
    own = between(accesses[access.symbol.root], frame.start[0], frame.end[0])
    alike = [a for a in own if a.symbol is access.symbol and _same_text(a, access)]
    return {a.write for a in alike} == {False, True} or (access.write and not construct.clauses)


def _same_text(first: Access, second: Access) -> bool:
    texts = ("".join(access.span.text.lower().split()) for access in (first, second))
    return first.subscripts == second.subscripts or len(set(texts)) == 1


class _Call(Binding):
    """A callee's trace, as its caller sees it at one call."""

    def __init__(
        self, site: CallSite, trace: Trace, caller: Identity, around: tuple[Frame, ...]
    ) -> None:
        self.trace = trace
        self._routine = trace.thread.routine
        self._at = site
        self._around = around
        self._identity = dict(zip(trace.thread.identity, caller, strict=True))
        self._frames: dict[Frame, Frame] = {}
        super().__init__(site, self._routine)

    def meaning(self, atom: Atom) -> Poly:
        known = self._identity.get(atom.poly)
        return super().meaning(atom) if known is None else known

    def names(self, root: Symbol) -> list[Symbol]:
        """The callee's, for one of the caller's variables."""
        site = self._at
        shared = site.summaries.modrefs.shared_with(self._routine, site.scope.routine).get(root, [])
        places = {dummy: self.place_of(dummy) for dummy in bind(site.call, self._routine)}
        return [*shared, *(d for d, place in places.items() if place and place.symbol.root is root)]

    def touches(self, root: Symbol) -> Iterator[Touch]:
        for name in self.names(root):
            for touch in self.trace.exported(name):
                if access := self._access(touch.access):
                    implied_by = touch.implied_by and self.frame(touch.implied_by)
                    where = (self._position(touch.position), self._path(touch.frames))
                    yield Touch(access, *where, None, (), touch.is_atomic, implied_by)

    def _access(self, theirs: Access) -> Access | None:
        spills = theirs.spills or any(overruns(theirs, axis) for axis in inner_axes(theirs))
        with ranked(self._at.order, theirs.order, theirs.symbol):
            found = list(self.accesses([replace(theirs, spills=spills)]))
        for access in found:
            access.depth = len(self._at.state.counts) + theirs.depth
            return access
        return None

    def frame(self, theirs: Frame) -> Frame:
        if theirs not in self._frames:
            self._frames[theirs] = Frame(
                theirs.block,
                self._path(theirs.outer),
                self._position(theirs.start),
                self._position(theirs.end),
                self._condition(theirs.condition),
                self._at.state.counts + self._counts(theirs.counts),
                theirs.team and self._counts((theirs.team,))[0],
                theirs.thread and self._counts((theirs.thread,))[0],
                theirs.size and self.poly(theirs.size),
                self._counts(theirs.iterations),
                self._depends(theirs.depends),
                is_dead=theirs.is_dead,
            )
        return self._frames[theirs]

    def sync(self, theirs: Sync) -> Sync:
        return theirs._replace(
            position=self._position(theirs.position),
            condition=self._condition(theirs.condition),
            counts=self._at.state.counts + self._counts(theirs.counts),
            frames=self._path(theirs.frames),
            lock=theirs.lock and self._named(theirs.lock),
            depends=self._depends(theirs.depends),
        )

    def told(self, theirs: Happening) -> Happening | None:
        event, counts = self.event(theirs.event), self._counts(theirs.counts)
        where = (self._position(theirs.position), self._path(theirs.frames))
        return event and Happening(event, *where, self._at.state.counts + counts)

    def _named(self, item: Access) -> Access:
        """A lock, or what a task depends on."""
        root = item.symbol.root
        modref = self._at.summaries.modrefs.of(self._routine)
        is_seen = is_dummy_of(self._routine, root) or root in modref.shared
        if is_seen and len(item.subscripts) == len(item.bounds) and (ours := self._access(item)):
            return ours
        is_exact = item.shown and not is_dummy_of(self._routine, root)
        return replace(item, subscripts=tuple(map(self.poly, item.subscripts)), shown=is_exact)

    def _depends(self, depends: tuple[Depend, ...]) -> tuple[Depend, ...]:
        return tuple(Depend(kind, self._named(item)) for kind, item in depends)

    def _path(self, frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
        return (*self._around, *map(self.frame, frames))

    def _position(self, position: Position) -> Position:
        return (self._at.order, *position)

    def _condition(self, condition: Condition) -> Condition:
        return self._at.state.condition + self.condition(condition)

    def _counts(self, counts: tuple[Count, ...]) -> tuple[Count, ...]:
        return tuple(c for count in counts if isinstance(c := self.poly(count.poly).atom, Count))
