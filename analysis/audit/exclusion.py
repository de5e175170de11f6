"""What keeps two points apart that could run at once: critical, ordered, locks and flags."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from naraview.analysis.audit.concurrency import Concurrency, Occasion, Point
from naraview.analysis.audit.threads.records import Frame, Sync, Touch
from naraview.analysis.symbolic.arithmetic import at_least, equal
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import FALSE, Formula, all_of, any_of
from naraview.frontends.ir import Symbol, Trait

_RELEASING = ("seq_cst", "release", "acq_rel")


class Exclusion:
    def __init__(self, concurrency: Concurrency) -> None:
        self._concurrency = concurrency
        self._region = concurrency.region
        self._locks = [s for s in concurrency.syncs if s.kind in ("lock", "unlock", "trylock")]
        self._ordered_parts = [each for each in self._region.frames if each.block.has("ordered")]

    def narrowed(self, occasion: Occasion, first: Point, second: Point) -> Occasion | None:
        """To the cases in which nothing makes them take turns."""
        if occasion.agents == "teams" or (occasion.agents == "lanes" and not _is_tasks(occasion)):
            return self._ordered(occasion, first, second)  # nothing else reaches across these
        guards = [_guards(occasion, point) for point in (first, second)]
        ours, theirs = ({_name(f) for f in some if f.block.has("critical")} for some in guards)
        if ours & theirs:
            return None
        if self._locks and self._are_locks_signals:
            occasion = occasion._replace(doubt="locks that threads hand over may order them")
        elif self._locks:
            held = [self._held(point) for point in (first, second)]
            both = [self._both(occasion, a, b) for a in held[0] for b in held[1]]
            goals = any_of(both).negation.conjuncts
            if FALSE in goals or any_of(both).negation is FALSE:
                return None
            locks = [lock for some in held for lock in some]
            is_vague = all(held) and not all(each.lock and each.lock.shown for each in locks)
            doubt = occasion.doubt or "it is not known whether they hold the same lock" * is_vague
            occasion = occasion._replace(goals=occasion.goals + goals, doubt=doubt)
        return self._ordered(occasion, first, second)

    def _ordered(self, occasion: Occasion, first: Point, second: Point) -> Occasion | None:
        """An earlier iteration leaves its ordered part before a later one enters its own."""
        if not (loop := occasion.share) or occasion.agents == "teams":
            return occasion
        for part in self._ordered_parts:
            if loop in part.outer:
                is_passed = all({*part.condition} <= {*p.condition} for p in (first, second))
                if is_passed and first.position < part.end and second.position > part.start:
                    return None
        are_ordered = [any(f.block.has("ordered") for f in p.frames) for p in (first, second)]
        if all(are_ordered):
            return None
        own = [sync for sync in self._concurrency.syncs if loop in sync.frames]
        sinks = [s for s in own if s.kind == "sink" and s.position < second.position]
        if not (sinks and any(s.kind == "source" and s.position >= first.position for s in own)):
            return occasion
        waited = self._waited(occasion, loop, sinks, second)
        doubt = "other iterations' waits may order them"
        return occasion._replace(goals=occasion.goals + waited.negation.conjuncts, doubt=doubt)

    def _waited(self, occasion: Occasion, loop: Frame, sinks: list[Sync], point: Point) -> Formula:
        """That the sink's iteration waits for the source's, directly or by steps of one."""
        start = loop.depth - len(loop.iterations)
        counts, later = point.counts[start:], occasion.tester.later
        gaps = [later.poly(count.poly) - count.poly for count in counts]
        sure = (sink for sink in sinks if {*sink.condition} <= {*point.condition})
        distances = [each for sink in sure for each in sink.distances if len(each) <= len(gaps)]
        if not loop.run or not distances or not self._steps_by_one(counts):
            return FALSE
        steps = {each.index(1) for each in distances if sorted(each) == [0] * (len(each) - 1) + [1]}
        rank = range(len(distances[0]))
        cone = all_of(at_least(gaps[n]) if n in steps else equal(gaps[n]) for n in rank)
        return any_of([cone, *(all_of(map(equal, gaps, each)) for each in distances)])

    def _steps_by_one(self, counts: Sequence[object]) -> bool:
        loops = [loop for loop in self._region.run.loops.values() if loop.count in counts]
        return all(
            loop.index and loop.head.values[loop.index].split(loop.count)[0].constant == 1
            for loop in loops
        )

    def _held(self, point: Point) -> list[Sync]:
        held: list[Sync] = []
        task = next((frame for frame in point.frames[::-1] if frame.block.is_task), None)
        for sync in self._locks:
            if sync.position >= point.position or (task and task not in sync.frames):
                continue
            if any(formula.negation in point.condition for formula in sync.condition):
                continue
            if sync.kind == "lock":
                held.append(sync)
            elif taken := [each for each in held if _symbol(each) is _symbol(sync)]:
                held.remove(taken[-1])
        return held

    @cached_property
    def _are_locks_signals(self) -> bool:
        """Whether a lock is not simply set and unset by one thread between two barriers."""
        point = self._concurrency.point
        for sync in self._concurrency.syncs:
            held = self._held(point(sync)) if sync.kind in ("unlock", "barrier") else []
            own = [each for each in held if _symbol(each) is _symbol(sync)]
            is_paired = own and sync.counts == own[-1].counts
            if sync.kind == "trylock" or (sync.kind == "barrier" and held):
                return True
            if sync.kind == "unlock" and not is_paired:
                return True
        return False

    def _both(self, occasion: Occasion, first: Sync, second: Sync) -> Formula:
        """That they hold one and the same lock."""
        ours, theirs, later = first.lock, second.lock, occasion.tester.later
        if not (ours and theirs and ours.symbol is theirs.symbol):
            return FALSE
        root, frames = ours.symbol.root, [frame for frame in first.frames if frame.run]
        copy = self._region.sharing.copy(tuple(frame.block for frame in frames), root)
        is_own = copy and copy.level >= len(occasion.fork.outer) and occasion.agents != "tasks"
        if is_own or Trait.THREADPRIVATE in root.traits:
            return FALSE
        pairs = zip(ours.subscripts, theirs.subscripts, strict=False)
        same = [equal(mine, later.poly(other)) for mine, other in pairs]
        held = [
            [formula for formula in sync.condition if formula.support.isdisjoint(sync.counts)]
            for sync in (first, second)
        ]
        varying = [
            [f for f in s.condition if f not in h]
            for s, h in zip((first, second), held, strict=True)
        ]
        return all_of([*same, *held[0], *held[1], *varying[0], *later.condition(tuple(varying[1]))])

    @cached_property
    def _agents(self) -> set[Count | None]:
        region = self._region
        return {*region.frame.counts, *(c for f in region.frames for c in (f.team, f.thread))}

    @cached_property
    def _waits(self) -> list[tuple[Touch, set[Count], list[Touch]]]:
        """Each read that a loop without a count repeats, those loops, and the variable's writes."""
        region, found = self._region, []
        flushes = [sync for sync in self._concurrency.syncs if sync.kind == "flush"]
        is_possible = flushes or any(frame.block.is_exclusive for frame in region.frames)
        for root in region.written if is_possible else ():
            is_own = Trait.THREADPRIVATE in root.traits
            touches = [touch for touch in region.touches(root) if not (touch.owner or is_own)]
            for read in (touch for touch in touches if not touch.access.write):
                counts = read.access.counts[: read.access.depth]
                spins = {c for c in counts if c.last is None and c not in self._agents}
                is_fresh = any(frame.block.is_exclusive for frame in read.frames)
                if spins and (is_fresh or any(spins & {*flush.counts} for flush in flushes)):
                    found.append((read, spins, [touch for touch in touches if touch.access.write]))
        return found

    def flag_between(self, first: Touch, second: Touch) -> Symbol | None:
        """A variable on which one of them waits in a loop, and which the other's thread sets."""
        is_looped = bool({*first.access.counts} & {*second.access.counts} - self._agents)
        for read, spins, writes in self._waits:
            for early, late in ((first, second), (second, first)):
                is_set = is_looped or any(write.position > early.position for write in writes)
                is_waited = is_looped or read.position < late.position
                is_other = read.access.symbol.root is not first.access.symbol.root
                if is_set and is_waited and is_other and spins - {*late.access.counts}:
                    return read.access.symbol.root
        return None

    def relaxed_waits(self) -> Iterator[tuple[Touch, Touch]]:
        """A plain atomic write publishes its own value, and nothing that came before it."""
        flushes = [sync for sync in self._concurrency.syncs if sync.kind == "flush"]
        for read, _, writes in self._waits:
            for write in writes if read.is_atomic else ():
                construct = write.frames[-1].block.construct if write.is_atomic else None
                if construct and construct.named("write") and not construct.named(*_RELEASING):
                    if not any(flush.position < write.position for flush in flushes):
                        yield read, write


def _is_tasks(occasion: Occasion) -> bool:
    return occasion.fork.block.has("taskloop", "loop") and not occasion.fork.block.is_acc


def _guards(occasion: Occasion, point: Point) -> tuple[Frame, ...]:
    """A critical section does not reach into a task, or a team, that it starts."""
    level = len(occasion.fork.path) if occasion.agents != "tasks" else 0
    tasks = [n + 1 for n, frame in enumerate(point.frames) if frame.block.is_task]
    return point.frames[max([level, *tasks]) :]


def _name(critical: Frame) -> tuple[str, ...]:
    return tuple(name for c in critical.block.construct.named("critical") for name in c.arguments)


def _symbol(sync: Sync) -> Symbol | None:
    return sync.lock.symbol if sync.lock else None
