"""The occasions on which two places of a region may run at once: on threads, teams or lanes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from naraview.analysis.audit.region import Region
from naraview.analysis.audit.threads.records import Frame, Position, Sync, Touch
from naraview.analysis.dependence.tester import DependenceTester
from naraview.analysis.symbolic.arithmetic import at_least, at_most, equal, unequal
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import FALSE, TRUE, Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Poly
from naraview.analysis.symbolic.substitution import Substitution

Agents = Literal["threads", "teams", "lanes", "tasks"]


@dataclass(eq=False)
class Point:
    """Stands for all the touches that no wait and no construct tells apart."""

    rank: tuple[int, int]
    position: Position
    frames: tuple[Frame, ...]
    counts: tuple[Count, ...]
    """Of the loops that hold a construct or a wait."""
    condition: Condition
    """As far as some wait depends on it."""


class Occasion(NamedTuple):
    """The source is seen as it is, and the sink through the tester's `later`."""

    agents: Agents
    fork: Frame
    """The construct that lets them run at once."""
    tester: DependenceTester
    goals: Condition = ()
    doubt: str = ""
    """Why they may be ordered after all."""
    share: Frame | None = None
    """The loop of which they are two iterations."""


class Concurrency:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.syncs = region.trace.syncs(region.frame.start[0], region.frame.end[0])
        frames = region.frames
        self._marks = sorted(
            [*(s.position for s in self.syncs), *(p for f in frames for p in (f.start, f.end))]
        )
        places: list[Sync | Frame] = [*self.syncs, *frames]
        self._counts = {count for each in places for count in each.counts}
        self._counts |= {c for f in frames for c in (f.team, f.thread, *f.iterations) if c}
        self._tests = {formula for each in places for formula in each.condition}
        self._tests |= {formula.negation for formula in self._tests}
        self._points: dict[object, Point] = {}
        self._testers: dict[object, DependenceTester] = {}

    def point(self, touch: Touch | Sync) -> Point:
        counts, condition = (
            (touch.counts, touch.condition)
            if isinstance(touch, Sync)
            else (touch.access.counts, touch.access.condition)
        )
        counts = tuple(count for count in counts if count in self._counts)
        condition = tuple(formula for formula in condition if formula in self._tests)
        stretch = bisect_left(self._marks, touch.position)
        key = (stretch, touch.frames, counts, condition)
        if key not in self._points:
            rank = (stretch, len(self._points))
            self._points[key] = Point(rank, touch.position, touch.frames, counts, condition)
        return self._points[key]

    def tester(
        self, same: tuple[Count, ...], later: Count | None, first: Point, second: Point
    ) -> DependenceTester:
        """For a sink with the `same` counts as its source, and a `later` value of one more."""
        region = self.region
        if (same, later) not in self._testers:
            relation = (at_least(later.twin.poly),) if later else ()
            given, floor = len(region.frame.condition), len(region.frame.counts)
            tester = DependenceTester(region.solver, region.context, given, floor, relation)
            tester.separation = region.facts.separation
            for count in same:
                tester.later.add(count, count.poly)
            if later:
                tester.gap = later.twin
                tester.later.add(later, later.poly + later.twin.poly + 1)
            self._testers[same, later] = tester
        tester = self._testers[same, later]
        for count in second.counts:
            if count not in tester.later.replaced:
                tester.later.add(count, count.twin.poly)
        return tester

    def occasions(self, first: Point, second: Point, inside: int) -> Iterator[Occasion]:
        """With `first` as the source. Only the constructs from the level `inside` count."""
        for fork in common(first.frames, second.frames)[inside:]:
            if fork.run is None:  # the callee's own audit has it
                continue
            block = fork.block
            if (
                fork.team
                and block.construct.value("num_teams" if not block.is_acc else "num_gangs") != 1
            ):
                yield from self._among("teams", fork, first, second)
            if fork.thread and fork.size and fork.size.constant != 1:
                yield from self._among("threads", fork, first, second)
            if block.has_lanes:
                yield from self._iterations("lanes", fork, fork, first, second)

    def _among(
        self, agents: Agents, fork: Frame, first: Point, second: Point
    ) -> Iterator[Occasion]:
        """All threads of a team meet the same constructs and barriers, in the same order."""
        base = (*fork.counts, *filter(None, [fork.team] * (agents == "threads")))
        start = len(fork.counts) + bool(fork.team) + bool(fork.thread)
        shares = [_share(agents, fork, point) for point in (first, second)]
        share = shares[0] if shares[0] is shares[1] else None
        stops = [s for s in self.syncs if agents == "threads" and _stops_team(s, fork)]
        together = {count for sync in stops if sync.kind == "barrier" for count in sync.counts}
        together.update(count for each in shares if each for count in each.counts)
        loops = [c for c in common(first.counts, second.counts)[start:] if c in together]
        for place, later in enumerate([*loops, None]):
            same = (*base, *loops[:place])
            if share and not later:
                yield from self._iterations(agents, fork, share, first, second, same)
            elif later or first.rank <= second.rank:
                tester = self.tester(same, later, first, second)
                if apart := unseparated(first, second, later, stops, tester):
                    occasion = Occasion(agents, fork, tester, *apart)
                    turns = self._turns(fork, shares)
                    waits = unseparated(first, second, later, turns, tester)
                    yield from _by_schedule(occasion, shares, later, waits)

    def _turns(self, fork: Frame, shares: list[Frame | None]) -> list[Sync]:
        """The ends of the ordered parts of loops that threads share just as they share these.

        Each is a barrier between an iteration's thread and the thread of any later iteration.
        """
        turns = (
            Sync("barrier", position, loop.condition, loop.counts, loop.outer, part.block.header)
            for part in self.region.frames
            if part.block.has("ordered")
            for loop in part.outer[-1:]
            if _is_in_each_iteration(part, loop)
            and all(share and _are_shared_alike(loop, share, fork) for share in shares)
            for position in (part.start, part.end)
        )
        return [turn for turn in turns if _stops_team(turn, fork)]

    def _iterations(
        self,
        agents: Agents,
        fork: Frame,
        share: Frame,
        first: Point,
        second: Point,
        same: tuple[Count, ...] | None = None,
    ) -> Iterator[Occasion]:
        """Within one meeting of a construct that shares out work."""
        if same is None:
            same = (*fork.counts, *filter(None, (fork.team, fork.thread)))
        level = len(share.path)
        if share.block.has("sections"):
            sections = (first.frames[level : level + 1], second.frames[level : level + 1])
            if sections[0] != sections[1] and first.rank < second.rank:
                yield Occasion(agents, fork, self.tester(same, None, first, second))
            return
        counts = [c for c in share.iterations if c in first.counts and c in second.counts]
        for place, later in enumerate(counts):
            tester = self.tester((*same, *counts[:place]), later, first, second)
            length = share.block.construct.value("safelen") if agents == "lanes" else None
            near = at_most(later.twin.poly, length - 2) if length else TRUE
            if near is not FALSE:
                yield Occasion(agents, fork, tester, near.conjuncts, "", share)


def common(first: Sequence, second: Sequence) -> tuple:  # type: ignore[type-arg]
    """What two paths start with."""
    length = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    return tuple(first[: min(len(first), len(second)) if length is None else length])


def _share(agents: Agents, fork: Frame, point: Point) -> Frame | None:
    """The construct that gives a point to one of a fork's threads or teams."""
    for frame in point.frames[len(fork.outer) :]:
        if frame is not fork and (frame.team or (frame.thread and agents == "threads")):
            return None
        block = frame.block
        if block.is_worksharing if agents == "threads" else block.is_distributing:
            # Each thread works out the bounds of a loop.
            is_bound = block.construct.is_loop and not {*frame.iterations} & {*point.counts}
            return None if is_bound and frame is not fork else frame
    return None


def _stops_team(sync: Sync, fork: Frame) -> bool:
    inner = sync.frames[len(fork.path) :]
    if fork not in sync.frames or any(frame.thread for frame in inner):
        return False
    return sync.kind == "barrier" or (sync.kind == "unseen" and not inner)


def _is_in_each_iteration(part: Frame, loop: Frame) -> bool:
    if len(loop.iterations) != 1 or (count := loop.iterations[0]).last is None:
        return False
    limits = {*loop.condition, at_least(count.poly), *at_most(count.poly, count.last).conjuncts}
    return limits.issuperset(part.condition) and part.counts == (*loop.counts, count)


def _are_shared_alike(loop: Frame, other: Frame, fork: Frame) -> bool:
    trips = {tuple(count.last for count in each.iterations) for each in (loop, other)}
    is_steady = not (loop.iterations[0].last or ZERO).depends_on({*loop.counts} - {*fork.counts})
    return (len(trips) == 1 and is_steady) and all(
        [clause.arguments for clause in each.block.construct.named("schedule")] == [("static",)]
        for each in (loop, other)
    )


def _by_schedule(
    occasion: Occasion,
    shares: list[Frame | None],
    later: Count | None,
    waits: tuple[Condition, str] | None,
) -> Iterator[Occasion]:
    """Two static schedules give one thread the same iteration, if their trips and chunks agree.

    `waits` is when no ordered part makes the sink wait for earlier iterations; None for never.
    """
    first, second = shares
    if not (first and second and 0 < len(first.iterations) == len(second.iterations)):
        yield occasion
        return
    word = "schedule" if occasion.agents == "threads" else "dist_schedule"
    ours, theirs = (
        [clause.arguments for clause in share.block.construct.named(word)]
        for share in shares
        if share
    )
    schedules = {*(ours or [("static",)]), *(theirs or [("static",)])}
    has_simd = first.block.has("simd") or second.block.has("simd")
    if has_simd or len(schedules) > 1 or schedules.pop()[:1] != ("static",):
        yield occasion
        return
    rename, shift = occasion.tester.later, Substitution({})
    if later:
        shift.add(later, rename.poly(later.poly))
    pairs = list(zip(first.iterations, second.iterations, strict=True))
    leads = [(a.last or ZERO) - shift.poly(b.last or ZERO) for a, b in pairs]
    if any(lead.constant for lead in leads):
        yield occasion
        return
    differ = any_of(unequal(a.poly, rename.poly(b.poly)) for a, b in pairs)
    if waits is None or (waits[0] and not waits[1]):
        is_earlier = at_most(rename.poly(pairs[0][1].poly), pairs[0][0].poly - 1)
        differ = any_of([is_earlier, all_of([differ, *waits[0]]) if waits else FALSE])
    yield occasion._replace(goals=occasion.goals + differ.conjuncts)
    if not (ours and theirs):
        why = f"it is safe only with {word}(static) on both loops, which OpenMP does not promise"
        yield occasion._replace(doubt=why) if occasion.agents == "threads" else occasion
    elif any(leads):
        lines = f"the loops at lines {first.line} and {second.line}"
        yield occasion._replace(doubt=f"it is safe only if {lines} have equal trip counts")


def unseparated(
    first: Point,
    second: Point,
    later: Count | None,
    stops: Sequence[Sync],
    tester: DependenceTester,
) -> tuple[Condition, str] | None:
    """That none of some waits comes between two points, and any doubt. None if one surely does."""
    goals: Condition = ()
    doubt = ""
    for stop in stops:
        for passed, is_looped in _passes(stop, first, second, later, tester):
            if stop.kind == "unseen":
                if passed is not FALSE:
                    doubt = f"the routine that line {stop.span.line} calls may contain a barrier"
                continue
            if passed is TRUE:
                return None
            goals += passed.negation.conjuncts
            if is_looped and passed is not FALSE:
                doubt = f"it is safe only if the loop around line {stop.span.line} runs at all"
    return goals, doubt


def _passes(
    stop: Sync, first: Point, second: Point, later: Count | None, tester: DependenceTester
) -> Iterator[tuple[Formula, bool]]:
    """When a wait comes between, and whether that needs a loop around it to run."""
    is_after, is_before = stop.position >= first.position, stop.position < second.position
    with_first, with_second = (len(common(stop.counts, p.counts)) for p in (first, second))
    shared = common(first.counts, second.counts)
    level = shared.index(later) + 1 if later else len(shared)

    def instance(point: Point, depth: int, step: int = 0, at: int = 0) -> tuple[Formula, bool]:
        moved: dict[Atom, Poly] = dict.fromkeys(stop.counts[depth:], ZERO)
        moved |= {stop.counts[at - 1]: stop.counts[at - 1].poly + step} if step else {}
        known = {*point.condition, *(() if later else (*first.condition, *second.condition))}
        tests = (f for f in stop.condition if f not in known or not f.support.isdisjoint(moved))
        passed = Substitution(moved).formula(all_of(tests))
        passed = tester.later.formula(passed) if point is second and point is not first else passed
        return passed, len(stop.counts) > depth

    if later and (with_first < level or with_second < level):
        return
    if is_after and (later or (is_before and with_first >= with_second)):
        yield instance(first, with_first)
    if is_before and (later or (is_after and with_first < with_second)):
        passed, is_looped = instance(second, with_second)
        yield tester.later.formula(passed) if first is second else passed, is_looped
    if not is_after and with_first > level:
        yield instance(first, with_first, 1, with_first)[0], False
    if not is_before and with_second > level and first is not second:
        yield instance(second, with_second, -1, with_second)[0], False
    if later and not (is_after or is_before):
        passed, _ = instance(first, level, 1, level)
        is_sure = all(f in first.condition for f in stop.condition)
        yield all_of([equal(later.twin.poly).negation, TRUE if is_sure else passed]), False
