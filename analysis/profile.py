"""How a program's work divides among its routines and loops, and which loops hold it back."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from naraview.analysis.graphs import postorder
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir

LEAST_SECONDS = 30e-6
"""Of one entry of a loop, to repay waking a team of threads."""
LEAST_SHARE = 0.0005
"""What has less of the work is neither judged nor followed, and counts as serial."""
LEAST_LEAD = 0.005
"""A loop with less is not worth a look while a larger one is."""
_DOMINANT = 0.8
"""A loop that does so much of the work of the loop around it belongs to that one's nest."""


class Lead(NamedTuple):
    """A loop that is worth a look, and the share of all work that it would add to the parallel."""

    loop: Node
    share: float


class Profile:
    """Shares are of the work of the `entries`: the main programs, or else what nothing calls."""

    def __init__(self, analysis: Analysis, routines: Sequence[ir.Routine]) -> None:
        self._analysis, self._graph = analysis, analysis.call_graph
        is_timed = analysis.observed and analysis.observed.is_timed
        self._observed = analysis.observed if is_timed else None
        self.is_timed = bool(is_timed)
        """By a run. Otherwise shares go by estimated operations."""
        tops = self._tops(routines)
        self._order = {routine: at for at, routine in enumerate(self._graph.below(tops))}
        self._ran = self._in_order_of_the_run(tops)
        self.reached = sum(routine in self._order or routine in self._ran for routine in routines)
        self._parts: dict[Node, dict[Node, float]] = {}
        costs = {top: self._work_of(analysis.htg(top)) for top in tops}
        total = sum(costs.values()) or 1.0
        ranked = sorted(tops, key=lambda top: -costs[top])
        self.entries = {analysis.htg(top): costs[top] / total for top in ranked}
        self.share = defaultdict(float, self.entries)
        self._serial = defaultdict(float, self.entries)
        """The part of each share that no threaded loop encloses."""
        self._followed: list[Node] = []
        self.ready: list[Lead] = []
        """The outermost loops that are approved or have a safe directive, the costliest first."""
        self.brief = 0.0
        """The share of approved loops that a run shows to end too soon for threads."""
        self._doubted: list[Lead] = []
        """Those that are not, but which their author runs in parallel."""
        self._spread()

    @property
    def parallel(self) -> float:
        return min(1.0, sum(lead.share for lead in self.ready))

    def is_threaded(self, level: Node) -> bool:
        """Whether threads can or do share this loop, so that those inside it matter little."""
        report = self._analysis.report(level) if level.loop_name else None
        if report is None or report.audit is not None:
            return report is not None
        return report.verdict.approved and not self._is_brief(level)

    def _is_brief(self, loop: Node) -> bool:
        level = self._observed and self._observed.level(loop)
        if not (self._observed and level and level.entries):
            return False
        return self._observed.seconds(loop) < LEAST_SECONDS * level.entries

    def parts(self, level: Node) -> dict[Node, float]:
        """The loops and callees directly under a level, each with its fraction of the level."""
        if level not in self._parts:
            work = self._work_of_parts(level)
            whole = max(self._work_of(level), sum(work.values()))
            self._parts[level] = {part: own / whole for part, own in work.items() if own > 0}
        return self._parts[level]

    def fractions_in(self, loop: Node) -> dict[Node, float]:
        """For the loop and each level above it, the fraction of that level's work that it does."""
        found = {loop: 1.0}
        for level in reversed(self._followed):
            below = sum(own * found.get(part, 0) for part, own in self.parts(level).items())
            if below:
                found[level] = below
        return found

    def blocked(self) -> list[Lead]:
        """The nests that are not approved, by the serial work that no loop further down holds."""
        stuck: dict[Node, float] = {}
        inner = set()
        for level in reversed(self._followed):
            stuck[level] = 1.0
            for part, fraction in self.parts(level).items():
                joins = not part.loop_name or (level.counter and fraction >= _DOMINANT)
                joins = joins or self._is_brief(part)  # only a loop around it could gain
                if joins and part.loop_name:
                    inner.add(part)
                stuck[level] -= fraction * (1 - stuck.get(part, 0.0) if joins else 1)
            if self.is_threaded(level):
                stuck[level] = 0.0
        loops = (level for level in self._followed if level.loop_name and level not in inner)
        loops = (loop for loop in loops if not self._analysis.report(loop).verdict.approved)
        leads = [*self._doubted, *(Lead(loop, self._serial[loop] * stuck[loop]) for loop in loops)]
        return sorted(
            (lead for lead in leads if lead.share >= LEAST_SHARE), key=lambda one: -one.share
        )

    def _tops(self, routines: Sequence[ir.Routine]) -> list[ir.Routine]:
        mains = [
            r
            for r in routines
            if r.kind == "program" or (r.name, r.span.file.language) == ("main", "c")
        ]
        among, graph = set(routines), self._graph
        return mains or [
            routine
            for routine in routines
            if routine is graph.component_of(routine)[0]
            if not any(
                caller in among and not graph.is_recursive(caller, member)
                for member in graph.component_of(routine)
                for caller in graph.callers_of(member)
            )
        ]

    def _in_order_of_the_run(self, tops: Sequence[ir.Routine]) -> dict[ir.Routine, int]:
        """Callers first. A run shows calls that the source does not, as from C into Fortran."""
        if not self._observed:
            return {}
        calls: dict[ir.Routine, dict[ir.Routine, None]] = {top: {} for top in tops}
        for levels, _ in self._observed.contexts:
            for caller, callee in pairwise(level.routine for level in levels):
                calls.setdefault(caller, {})[callee] = None
                calls.setdefault(callee, {})
        return {routine: at for at, routine in enumerate(reversed([*postorder(calls)]))}

    def _spread(self) -> None:
        """Hand the shares down, callers first."""
        components = reversed(self._graph.bottom_up(self._order))
        in_source = (r for some in components for r in sorted(some, key=self._order.__getitem__))
        for routine in self._ran or in_source:
            if routine.key.startswith("$"):
                continue
            root = self._analysis.htg(routine)
            for level in (root, *root.loops()) if self.share[root] >= LEAST_SHARE else ():
                if self.share[level] >= LEAST_SHARE:
                    self._follow(level)
        self.ready.sort(key=lambda lead: -lead.share)

    def _follow(self, level: Node) -> None:
        self._followed.append(level)
        serial = self._serial[level]
        if serial and self.is_threaded(level):
            report = self._analysis.report(level)
            is_safe = report.audit is not None and report.audit.status == "safe"
            (self.ready if report.verdict.approved or is_safe else self._doubted).append(
                Lead(level, serial)
            )
            serial = 0.0
        elif serial and level.loop_name and self._analysis.report(level).verdict.approved:
            self.brief, serial = self.brief + serial, 0.0
        for part, fraction in self.parts(level).items():
            self.share[part] += self.share[level] * fraction
            self._serial[part] += serial * fraction

    def _work_of(self, level: Node) -> float:
        if self._observed:
            return self._observed.seconds(level)
        if not level.loop_name:
            return self._analysis.work.routine_total(level.routine)
        own = self._analysis.work_of(level)
        return own if level.statement else max(own, sum(self._work_of_parts(level).values()))

    def _work_of_parts(self, level: Node) -> dict[Node, float]:
        """A call back into a routine under way counts as the caller's own work."""
        if self._observed:
            return {
                p: own for p, own in self._observed.parts(level).items() if self._is_below(p, level)
            }
        found, caller, work = defaultdict[Node, float](float), level.routine, self._analysis.work
        for node in level.children:
            if node.loop_name:
                found[node] = self._work_of(node)
                continue
            for call in ir.subexpressions(*node.expressions) if caller.calls else ():
                callees = self._analysis.callees(call, caller) if isinstance(call, ir.Call) else ()
                for callee in callees:
                    is_back = self._is_back(caller, callee)
                    if not (is_back or callee.key.startswith("$")) and isinstance(call, ir.Call):
                        total = work.call_total(call, callee, node.span, caller)
                        found[self._analysis.htg(callee)] += total / len(callees)
        return found

    def _is_back(self, caller: ir.Routine, callee: ir.Routine) -> bool:
        is_recursive = self._graph.is_recursive(caller, callee)
        return is_recursive and self._order[callee] <= self._order[caller]

    def _is_below(self, part: Node, level: Node) -> bool:
        if part.loop_name:
            return part.routine is level.routine
        return self._ran[part.routine] > self._ran[level.routine]


def speed_up(parallel: float, threads: int) -> float:
    """By Amdahl's law, with that share of the time in threads."""
    return 1 / (1 - min(parallel, 1) * (1 - 1 / threads))


def speed_up_sentence(parallel: float) -> str:
    gains = [f"{speed_up(parallel, threads):.1f} on {threads}" for threads in (2, 8)]
    return f"Expect a speed-up of at most {gains[0]} threads, and {gains[1]}."
