"""A stored run, matched with the loops of the sources as they are now."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.htg import Node
from naraview.analysis.observed.files import typed
from naraview.analysis.observed.identity import digest_of_callees, identities
from naraview.analysis.observed.model import Level, Observation, Picture, Seen, Watch
from naraview.analysis.verdict import (
    Dependence,
    LoopReport,
    Observed,
    ObservedDependence,
    Outcome,
    Reason,
    Site,
    Verdict,
    Witness,
)
from naraview.errors import NaraViewError
from naraview.frontends import ir

_OPERATIONS_A_SECOND = 1e9


class Evidence:
    def __init__(
        self, observation: Observation, graph: CallGraph, htg: Callable[[ir.Routine], Node]
    ) -> None:
        self.observation, self._graph, self._htg = observation, graph, htg
        self._recounted: dict[Node, Level] = {}

    @cached_property
    def _places(self) -> dict[Node, int]:
        stored = {level.identity: at for at, level in enumerate(self.observation.levels)}
        named = (identities(self._htg(each)) for each in self._graph.callees.project.routines)
        return {
            node: stored[name] for some in named for node, name in some.items() if name in stored
        }

    @cached_property
    def contexts(self) -> list[tuple[tuple[Node, ...], float]]:
        """Without the loops that have changed."""
        nodes = {at: node for node, at in self._places.items()}
        return [
            (tuple(nodes[at] for at in context.levels if at in nodes), context.seconds)
            for context in self.observation.contexts
        ]

    @cached_property
    def _seconds(self) -> dict[Node, float]:
        found = defaultdict[Node, float](float)
        for levels, seconds in self.contexts:
            for level in set(levels):
                found[level] += seconds
        return dict(found)

    @cached_property
    def changed(self) -> float:
        """The share of the run that was spent in a level that is gone, or directly under one.

        Levels further out do not count: any edit changes the time loop around it.
        """
        kept, contexts = {*self._places.values()}, self.observation.contexts
        lost = (each.seconds for each in contexts if not kept.issuperset(each.levels[-2:]))
        return sum(lost) / (self.observation.seconds or 1)

    @property
    def notes(self) -> tuple[str, ...]:
        stranger = "This run was made from other sources, so it is ignored. Run observe again."
        return self.observation.notes if self._places else (stranger,)

    @property
    def is_timed(self) -> bool:
        """Whether it was long enough to be sampled."""
        return bool(self._seconds)

    @cached_property
    def _parts(self) -> dict[Node, dict[Node, float]]:
        found = dict[Node, dict[Node, float]]()
        for levels, seconds in self.contexts:
            for outer, inner in pairwise(levels):
                parts = found.setdefault(outer, {})
                parts[inner] = parts.get(inner, 0.0) + seconds
        return found

    def parts(self, level: Node) -> Mapping[Node, float]:
        """The seconds of the loops and callees directly under a level."""
        return self._parts.get(level, {})

    def level(self, node: Node) -> Level | None:
        """None for what has changed since the run."""
        stored = self.observation.levels[self._places[node]] if node in self._places else None
        return self._recounted.get(node, stored)

    def seconds(self, node: Node) -> float:
        """Callees included."""
        return self._seconds.get(node, 0.0)

    def share(self, nodes: Collection[Node]) -> float:
        """Of the run, what was spent in any of these."""
        inside = (seconds for levels, seconds in self.contexts if any(n in nodes for n in levels))
        return min(1.0, sum(inside) / (self.observation.seconds or 1))

    def work(self, loop: Node) -> float:
        """Nanoseconds. Loops that were too brief to be sampled go by their iterations."""
        if (level := self.level(loop)) is None:
            return sum(self.work(child) for child in loop.children if child.loop_name)
        return self.seconds(loop) * _OPERATIONS_A_SECOND or min(level.iterations or 0, 1e5)

    def watch(self, loop: Node) -> Watch | None:
        level = self.level(loop)
        if not (level and (watch := level.watch)):
            return None
        places = (at for seen in watch.dependences for at in seen.statements)
        is_inside = all(0 <= at <= loop.last_id - loop.id for at in places)
        return watch if is_inside and watch.digest == digest_of_callees(self._graph, loop) else None

    def picture(self, loop: Node) -> Picture | None:
        name = picture_name(self._places[loop]) if self.watch(loop) else ""
        if name not in self.observation.members:
            return None
        try:
            picture = typed(Picture, json.loads(self.observation.members[name]))
            places = (*picture.cut, *(row[1] for row in picture.events))
            is_inside = all(0 <= at <= loop.last_id - loop.id for at in places)
            if not is_inside or any(not 0 <= r[2] < len(picture.variables) for r in picture.events):
                raise ValueError
        except (KeyError, TypeError, ValueError):
            raise NaraViewError(f"the run's picture of {loop.name} is damaged") from None
        return picture

    def follow(
        self, earlier: "Evidence", pairs: Iterable[tuple[Node, Node]], swapped: Iterable[Node]
    ) -> None:
        """After a change of layout alone: each loop as it was, and as it is now.

        Each of `swapped` has changed places with the one loop inside it.
        """
        now = dict(pairs)
        self._places.update((now[n], at) for n, at in earlier._places.items() if n in now)
        self._recounted = {now[loop]: level for loop, level in earlier._recounted.items()}
        for loop, child in (each.loops()[:2] for each in swapped):
            outer, inner = earlier.level(loop), earlier.level(child)
            if outer and inner and outer.entries and inner.entries and inner.iterations:
                rows = outer.entries * inner.iterations // inner.entries
                self._recounted[now[loop]] = replace(outer, iterations=rows)
                self._recounted[now[child]] = replace(inner, entries=rows)

    def applied(self, loop: Node, report: LoopReport) -> LoopReport:
        """A run can refute, and never approves."""
        report = replace(report, work=self.work(loop))
        if (level := self.level(loop)) is None:
            return report
        watch, nodes = self.watch(loop), list(loop.walk())
        seen = watch.dependences if watch else ()
        outcome: Outcome = "dependent" if seen else "independent" if watch else "not watched"
        observed = Observed(
            min(1.0, self.seconds(loop) / (self.observation.seconds or 1)),
            self.seconds(loop),
            level.entries,
            level.iterations,
            "not run" if level.iterations == 0 and not self.seconds(loop) else outcome,
            tuple(_observed(each, nodes) for each in seen),
            watch.entries if watch else 0,
            watch.iterations if watch else 0,
            _alarm(report, watch) if watch else "",
        )
        report = replace(report, observed=observed)
        blocking = [each for each in seen if not each.is_scratch or report.verdict.approved]
        if blocking and report.verdict is not Verdict.SERIAL and not _is_guarded(report):
            names = {each.variable for each in blocking}
            others = (each for each in report.dependences if each.variable not in names)
            shown = _first_of_each_kind(_dependence(each, nodes) for each in blocking)
            why = observed.alarm or "these dependences were seen in a real run"
            return replace(
                report,
                verdict=Verdict.SERIAL,
                remedies=(),
                suggestions=(),
                dependences=(*shown, *others),
                reasons=(Reason(loop.line, why),),
            )
        if watch and watch.false_facts and report.verdict.approved:
            reasons = (Reason(loop.line, observed.alarm),)
            return replace(report, verdict=Verdict.UNKNOWN, remedies=(), reasons=reasons)
        return report


def picture_name(place: int) -> str:
    return f"pictures/{place}.json"


def _is_guarded(report: LoopReport) -> bool:
    """Then it is approved only for the entries that pass a test."""
    return any(remedy.kind == "guard" for remedy in report.remedies)


def _alarm(report: LoopReport, watch: Watch) -> str:
    if watch.false_facts:
        return f"the run shows that a stated fact is false: {watch.false_facts[0]}"
    if not (watch.dependences and report.verdict.approved) or _is_guarded(report):
        return ""
    what = f"it was approved, but the run has a dependence on {watch.dependences[0].variable}"
    if report.assumptions:
        return (
            f"{what}, so one of these assumptions is false: {'; '.join(report.assumptions[::-1])}"
        )
    return f"{what}. This is a bug in NaraView; please report it, with this routine"


def _observed(seen: Seen, nodes: list[Node]) -> ObservedDependence:
    source, sink = (nodes[at].line for at in seen.statements)
    return ObservedDependence(
        seen.variable, seen.kind, source, sink, *seen.iterations, seen.entry, seen.text
    )


def _dependence(seen: Seen, nodes: list[Node]) -> Dependence:
    writes = (seen.kind != "anti", seen.kind != "flow")
    source, sink = (_site(nodes[seen.statements[n]], seen.variable, writes[n]) for n in (0, 1))
    name = nodes[0].index or "iteration"
    first, second = seen.indices if nodes[0].index else seen.iterations
    witness = Witness({}, {name: first}, {name: second}, seen.element, seen.text)
    distance = seen.iterations[1] - seen.iterations[0]
    return Dependence(seen.variable, seen.kind, source, sink, distance, witness)


def _site(node: Node, variable: str, is_write: bool) -> Site:
    """The reference, where the statement has one."""
    target = node.statement.target if isinstance(node.statement, ir.Assign) else None
    refs = (each for each in ir.subexpressions(*node.expressions) if isinstance(each, ir.Ref))
    own = [ref for ref in refs if ref.symbol.name == variable and ref.span.file is node.span.file]
    own.sort(key=lambda ref: (ref is target) != is_write)
    span = own[0].span if own else node.span
    return Site(node.id, span.file.path, node.line, span.start, span.end)


def _first_of_each_kind(dependences: Iterable[Dependence]) -> Iterable[Dependence]:
    first: dict[object, Dependence] = {}
    for dependence in dependences:
        first.setdefault((dependence.variable, dependence.kind), dependence)
    return first.values()
