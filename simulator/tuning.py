"""The `tuned` strategy: hill climbing over each clause's placement, judged by the simulator."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from naraview.analysis.fleng.flow import Flow, Item
from naraview.analysis.fleng.partitioners import PARTITIONERS
from naraview.analysis.fleng.placement import Group, Placement, annotate
from naraview.frontends.fleng.program import Program
from naraview.simulator.compiler.linking import link
from naraview.simulator.events import Kind
from naraview.simulator.execution import Execution
from naraview.simulator.machine import Job, Machine
from naraview.simulator.results import Outcome, Progress

TRAINING_GOALS = 1_000_000
BUDGET = 60_000_000
"""In goals, not seconds, so that the result is the same on every computer."""
_GOALS_TO_LINK_A_CLAUSE = 4000
_SEEDS = (1001, 1002, 1003)
_TRAFFIC_WEIGHT = 0.9
_LEAST_GAIN = 0.01
_NEGLIGIBLE_SHARE = 0.002


def tune(
    program: Program, flows: Sequence[Flow], job: Job, machine: Machine, progress: Progress | None
) -> list[Placement]:
    starts = {name: partitioner(flows) for name, partitioner in PARTITIONERS.items()}
    search = _Search(program, job, machine, starts["naive"], progress)
    if search.baseline[0].status == "failed":
        return starts["stream"]
    for name in ("stream", "naive-local", "paper"):
        search.offer(starts[name])
    work = search.baseline[0].clauses[: len(flows), Kind.REDUCTION]
    busiest = np.argsort(-work, kind="stable")[: np.sum(work > work.sum() * _NEGLIGIBLE_SHARE)]
    # A clause that runs once may still decide where all the work goes.
    forks = [n for n, flow in enumerate(flows) if work[n] and len(flow.calls) > 1]
    order = list(dict.fromkeys([*busiest.tolist(), *forks]))
    improved = True
    while improved:
        before = search.score
        for number in order:
            search.offer_each(number, iter([each[number] for each in starts.values()]))
        for number in order:
            search.offer_each(number, _moves(flows[number], search.best, number))
        improved = search.score < before
    return list(search.best)


class _Search:
    def __init__(
        self,
        program: Program,
        job: Job,
        machine: Machine,
        naive: list[Placement],
        progress: Progress | None,
    ) -> None:
        self.program, self.job, self.machine, self.progress = program, job, machine, progress
        self.limits = replace(job.limits, max_goals=min(job.limits.max_goals, TRAINING_GOALS))
        self.spent = 0
        self.best, self.score = list(naive), 1 + _TRAFFIC_WEIGHT
        self.clauses = list(map(annotate, program.clauses, naive))
        self.tried = {tuple(naive)}
        self.baseline = list(self._runs(naive))
        self.makespan, self.traffic = (max(1, mean) for mean in _means(self.baseline))
        self.limits = replace(self.limits, max_cycles=2 * math.ceil(self.makespan))

    def _runs(self, placements: list[Placement]) -> Iterator[Outcome]:
        changes = zip(self.clauses, self.best, placements, strict=True)
        clauses = [each if old == new else annotate(each, new) for each, old, new in changes]
        self.latest = clauses
        program = replace(self.program, clauses=tuple(clauses))
        image = link(program, self.job.train or self.job.goal, self.job.input)
        self.spent += _GOALS_TO_LINK_A_CLAUSE * len(clauses)
        for seed in _SEEDS:
            outcome = Execution(image, replace(self.machine, seed=seed), self.limits).run()
            self.spent += outcome.counters["goals"] + _GOALS_TO_LINK_A_CLAUSE
            if self.progress:
                self.progress(self.spent)
            yield outcome

    def _judge(self, outcomes: list[Outcome]) -> float:
        """Time and traffic relative to naive. To be slower than naive costs extra."""
        last = outcomes[-1]
        if last.status == "failed" or last.makespan == self.limits.max_cycles:
            return math.inf
        makespan, traffic = _means(outcomes)
        time = makespan / self.makespan
        return time + 3 * max(0, time - 1) + _TRAFFIC_WEIGHT * traffic / self.traffic

    def offer(self, placements: list[Placement]) -> None:
        if self.spent > BUDGET or tuple(placements) in self.tried:
            return
        self.tried.add(tuple(placements))
        outcomes = []
        for outcome in self._runs(placements):
            outcomes.append(outcome)
            if (score := self._judge(outcomes)) > self.score:
                return
        if score < self.score - _LEAST_GAIN:
            self.best[:], self.score, self.clauses = placements, score, self.latest

    def offer_each(self, number: int, options: Iterator[Placement]) -> None:
        while self.spent <= BUDGET and (option := next(options, None)) is not None:
            self.offer([*self.best[:number], option, *self.best[number + 1 :]])


def _means(outcomes: list[Outcome]) -> tuple[float, float]:
    makespans = [each.makespan for each in outcomes]
    traffic = [each.counters["remote_operations"] for each in outcomes]
    return float(np.mean(makespans)), float(np.mean(traffic))


def _moves(flow: Flow, best: list[Placement], number: int) -> Iterator[Placement]:
    """Move a part of the clause home, away, to a head variable or to another group.

    Each move starts from the best placement at that moment.
    """
    body = flow.clause.body
    new = {v.name for v in flow.clause.body_variables()} - flow.given
    parts = [frozenset[Item]([*flow.goals, *new])] if flow.goals else []
    for call in flow.calls:
        fed = {item for item in flow.graph.predecessors(call) if item in new}
        made = {item for item in flow.graph.successors(call) if item in new}
        feeders = {i for v in fed for i in flow.graph.predecessors(v) if i in flow.goals}
        builtins = {i for i in feeders if body[int(i)].builtin}
        parts += [frozenset({call, *more}) for more in ((), fed, made, fed | builtins)]
    parts += [frozenset([name]) for name in sorted(new)]
    used = {variable.name for variable in flow.clause.body_variables()}
    pins = [name for name in flow.head_names if name in flow.outputs | flow.streams & used]
    for part in dict.fromkeys(parts):
        yield _without(best[number], part)
        if part.intersection(flow.goals):
            yield (*_without(best[number], part), Group(part))
        for pin in pins:
            rest = _without(best[number], part)
            pinned = frozenset[Item]().union(*(group.items for group in rest if group.pin == pin))
            yield (*(group for group in rest if group.pin != pin), Group(part | pinned, pin))
        rest = _without(best[number], part)
        for joined in rest:
            yield tuple(g._replace(items=g.items | part) if g == joined else g for g in rest)


def _without(placement: Placement, part: frozenset[Item]) -> Placement:
    return tuple(g._replace(items=g.items - part) for g in placement if g.items - part)
