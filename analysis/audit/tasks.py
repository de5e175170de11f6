"""The occasions on which a task may still run when the thread that made it has gone on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from naraview.analysis.audit.concurrency import Concurrency, Occasion, Point, common, unseparated
from naraview.analysis.audit.threads.records import Depend, Frame, Sync
from naraview.analysis.symbolic.arithmetic import unequal
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import FALSE, Condition, any_of
from naraview.analysis.symbolic.substitution import Substitution


class Tasks:
    def __init__(self, concurrency: Concurrency) -> None:
        self._concurrency = concurrency
        self._region = region = concurrency.region
        self._tasks = [frame for frame in region.frames if frame.block.is_task]
        self._waits = [sync for sync in concurrency.syncs if sync.kind == "taskwait"]
        self._agents = {count for f in region.frames for count in (f.team, f.thread) if count}

    def occasions(self, first: Point, second: Point, inside: int) -> Iterator[Occasion]:
        """With `first` in the task. Only the constructs from the level `inside` count."""
        if not any(frame.block.is_task for frame in first.frames):
            return
        frames, counts = common(first.frames, second.frames), common(first.counts, second.counts)
        for place in range(len(self._region.frame.counts), len(counts) + 1):
            later = counts[place] if place < len(counts) else None
            level = sum(not later or len(frame.counts) <= place for frame in frames)
            if later in self._agents or level < inside:
                continue
            if later or first.rank < second.rank:
                yield from self._occasion(first, second, counts[:place], later, level)

    def _occasion(
        self, first: Point, second: Point, same: tuple[Count, ...], later: Count | None, level: int
    ) -> Iterator[Occasion]:
        chain = list(_unjoined(first.frames[level:]))
        if not chain:
            return
        task, tester = chain[0], self._concurrency.tester(same, later, first, second)
        team = _innermost(task.outer, "thread")
        stops = [
            sync
            for sync in self._concurrency.syncs
            if sync.kind == "barrier" and _innermost(sync.frames, "thread") is team
        ]
        goals: Condition = ()
        doubt = ""
        if all(self._waits_for(outer, inner) for outer, inner in pairwise(chain)):
            if _is_undeferred(task):
                return
            other = next((frame for frame in second.frames[level:] if frame.block.is_task), None)
            waits, followers = self._followers(task, second, later)
            if other in followers:
                return
            stops += waits
            if other and _innermost(other.outer, "task") is _innermost(task.outer, "task"):
                goals = _unrelated(task.depends, other.depends, tester.later)
            doubt = self._doubt(task) if task.depends and (waits or other) else ""
        if FALSE not in goals and (apart := unseparated(first, second, later, stops, tester)):
            yield Occasion("tasks", task, tester, goals + apart[0], doubt or apart[1])

    def _waits_for(self, parent: Frame, child: Frame) -> bool:
        return _is_undeferred(child) or any(
            wait.position > child.end
            and not wait.depends
            and _innermost(wait.frames, "task") is parent
            and {*wait.condition} <= {*child.condition}
            and len(wait.counts) <= len(child.counts)
            for wait in self._waits
        )

    def _followers(
        self, task: Frame, point: Point, later: Count | None
    ) -> tuple[list[Sync], list[Frame]]:
        """The waits, and the later tasks, that surely come after a task has ended."""
        parent, known = _innermost(task.outer, "task"), {*task.condition, *point.condition}
        waits = [wait for wait in self._waits if _innermost(wait.frames, "task") is parent]
        others = [t for t in self._tasks if _innermost(t.outer, "task") is parent]
        ahead = [t for t in others if t.start > task.end and (later or t.start < point.position)]
        ahead += [t for t in others if later and later in t.counts and t.start < point.position]
        reached, followers = [task], []
        for other in ahead:
            if any(_is_chained(each.depends, other.depends, later) for each in reached):
                followers.append(other)
                reached += [other] * ({*other.condition} <= known)
        stops = [
            wait
            for wait in waits
            if not wait.depends
            or any(
                _is_chained(each.depends, wait.depends, later)
                for each in reached
                if later or each.end < wait.position
            )
        ]
        stops += (
            Sync("taskwait", each.start, each.condition, each.counts, each.outer, each.block.header)
            for each in followers
            if _is_undeferred(each)
        )
        return stops, followers

    def _doubt(self, task: Frame) -> str:
        depends = [each.depends for each in self._tasks] + [each.depends for each in self._waits]
        is_vague = not all(depend.item.shown for some in depends for depend in some)
        is_chain = any(sum(bool(d.item.subscripts) for d in some) > 1 for some in depends)
        is_chain |= any(d.item.subscripts for wait in self._waits for d in wait.depends)
        why = f"other depend clauses may order the task at line {task.line}"
        return why * (is_vague or is_chain)


def _innermost(frames: Sequence[Frame], kind: str) -> Frame | None:
    """The team, or the task, that runs a point. A thread of a team is a task too."""
    return next((f for f in frames[::-1] if f.thread or (kind == "task" and f.block.is_task)), None)


def _unjoined(frames: Sequence[Frame]) -> Iterator[Frame]:
    """The tasks on a path, down to a construct that waits for all that is in it."""
    for frame in frames:
        if frame.block.is_task:
            yield frame
        elif frame.block.has("taskgroup", "taskloop") or frame.block.is_device:
            return
        if frame.thread or frame.team:
            return


def _is_undeferred(task: Frame) -> bool:
    return task.block.construct.value("if") == 0


def _conflicting(
    first: Sequence[Depend], second: Sequence[Depend]
) -> Iterator[tuple[Depend, Depend]]:
    for ours in first:
        for theirs in second:
            are_alike = ours.kind == theirs.kind and ours.kind in ("in", "inoutset")
            if ours.item.symbol is theirs.item.symbol and not are_alike:
                yield ours, theirs


def _is_chained(first: Sequence[Depend], second: Sequence[Depend], later: Count | None) -> bool:
    """Two `mutexinoutset` tasks keep apart, but in no set order."""
    return any(
        ours.item.subscripts == theirs.item.subscripts
        and not (later and any(s.depends_on({later}) for s in ours.item.subscripts))
        and not ours.kind == theirs.kind == "mutexinoutset"
        for ours, theirs in _conflicting(first, second)
    )


def _unrelated(first: Sequence[Depend], second: Sequence[Depend], later: Substitution) -> Condition:
    return tuple(
        any_of(
            unequal(mine, later.poly(other))
            for mine, other in zip(ours.item.subscripts, theirs.item.subscripts, strict=False)
        )
        for ours, theirs in _conflicting(first, second)
    )
