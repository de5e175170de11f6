"""A project and all that can be said of it. Each fact is worked out when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from naraview.analysis.audit.auditor import Auditor, has_constructs
from naraview.analysis.cost.estimate import Work
from naraview.analysis.cost.gcov import Counts
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.naming import Naming, Rewriting
from naraview.analysis.dependence.query import NO_LEEWAY, Depth, Leeway
from naraview.analysis.htg import ROUTINE_ID_BITS, Node, build_htg
from naraview.analysis.judging.switches import Switches
from naraview.analysis.knowledge.facts import Fact, knowledge_of
from naraview.analysis.passes import Passes
from naraview.analysis.progress import Phases, silently
from naraview.analysis.reordering import Ordering
from naraview.analysis.results import Results
from naraview.analysis.summaries.consulted import Answer
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.verdict import (
    Audit,
    Finding,
    LoopReport,
    Reason,
    RegionReport,
    Remedy,
    RoutineAudit,
    Verdict,
)
from naraview.errors import internal_fault
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import Problem, Span

if TYPE_CHECKING:
    from naraview.analysis.observed.evidence import Evidence
    from naraview.analysis.observed.model import Observation

WORTH_CARRYING = 30
"""Reports after an edit. Trying a step asks for fewer, and those are quicker to make afresh."""


class Analysis:
    def __init__(
        self, project: Project, counts: Counts | None = None, phases: Phases = silently
    ) -> None:
        """`counts` are those of the project that this one was made from."""
        self.project = project
        self._phases = phases
        self._knowledge = knowledge_of(project)
        self._numbers = {routine: place for place, routine in enumerate(project.routines)}
        self._next_number = len(self._numbers)
        self._graphs: dict[ir.Routine, Node] = {}
        self.results = Results()
        self.store: Callable[[], None] = lambda: None
        """Puts the results into the cache, if the project was loaded through it."""
        self._earlier: Analysis | None = None
        self._integers: dict[Node, dict[str, Poly]] = {}
        counted = project.options.counts
        self.counts = counts or (Counts(counted, project.sources) if counted else None)
        self.observed: Evidence | None = None
        self._observed_reports: dict[int, LoopReport] = {}
        self.forget_work()

    def use(self, observation: Observation) -> None:
        """From now on, reports and work go by this run. `results` stay those of the source."""
        from naraview.analysis.observed.evidence import Evidence

        self.observed = Evidence(observation, self.call_graph, self.htg)
        self._observed_reports = {}

    def forget_work(self) -> None:
        """For after an interruption: a summary that was left half made could approve a loop."""
        self._passes = passes = Passes(
            self.project, self._knowledge, self._numbers, self.htg, self._phases
        )
        self.call_graph, self.summaries = passes.graph, passes.summaries
        self._callees, self._judge = passes.graph.callees, passes.judge
        overlaps, liveness = passes.overlaps, passes.liveness
        self._auditor = Auditor(
            self.summaries, overlaps, liveness, self.htg, self.facts, self.findings
        )
        self.ordering = Ordering(self.summaries, liveness, overlaps, self.facts)
        self.work = Work(self.call_graph, self.counts)

    @property
    def problems(self) -> list[Problem]:
        return [*self.project.problems, *self._knowledge.problems, *self.results.faults.values()]

    def with_texts(self, texts: Mapping[str, str]) -> Analysis:
        """The analysis of the edited project. It keeps the verdicts that the edit cannot reach."""
        edited = Analysis(self.project.with_texts(texts), self.counts, self._phases)
        new = set(edited.project.routines)
        edited._numbers.clear()
        edited._numbers |= {r: place for r, place in self._numbers.items() if r in new}
        edited._next_number = self._next_number
        for routine in edited.project.routines:
            edited._number(routine)
        edited._graphs = {r: root for r, root in self._graphs.items() if r in new}
        edited._earlier = self._earlier or self
        if self.observed:
            edited.use(self.observed.observation)
        return edited

    def carry_over(self, earlier: Analysis) -> None:
        """Take the results of another version of the project, as far as they still hold."""
        from naraview.analysis.cache.reuse import still_holding

        try:
            if earlier.results.reports or earlier.results.carried:
                self.results.add(still_holding(earlier.results, earlier._passes, self._passes))
        except BaseException as fault:
            earlier.forget_work()
            self.forget_work()
            if not isinstance(fault, Exception):
                raise
            if not isinstance(fault, RecursionError):
                internal_fault(fault)  # the loops that it concerns will meet it again, and say so
        self._earlier = None

    def is_judged(self, loop: Node) -> bool:
        """Whether its report takes no time."""
        if self._earlier:
            self.carry_over(self._earlier)
        return loop.id in self.results.reports or loop.id in self.results.carried

    def _number(self, routine: ir.Routine) -> int:
        if routine not in self._numbers:
            self._numbers[routine] = self._next_number
            self._next_number += 1
        return self._numbers[routine]

    def htg(self, routine: ir.Routine) -> Node:
        if routine not in self._graphs:
            self._graphs[routine] = build_htg(routine, self._number(routine))
        return self._graphs[routine]

    def node(self, id: int) -> Node:
        place = id >> ROUTINE_ID_BITS
        routine = next((r for r, own in self._numbers.items() if own == place), None)
        node = self.htg(routine) if routine else None
        while node and node.id != id:
            node = next((child for child in node.children if child.id <= id <= child.last_id), None)
        if node is None:
            raise KeyError(id)
        return node

    def loops(self, routine: ir.Routine | None = None) -> list[Node]:
        if routine is None:
            return [loop for each in self.project.routines for loop in self.loops(each)]
        try:
            return self.htg(routine).loops()
        except Exception as fault:
            self._own_fault(self._number(routine) << ROUTINE_ID_BITS, routine.span, fault)
            return []

    def callees(self, call: ir.Call, caller: ir.Routine) -> tuple[ir.Routine, ...]:
        """Empty if unseen. The key of a stand-in for an assumed routine starts with `$`."""
        return self._callees.of(call, caller)

    def report(self, loop: Node) -> LoopReport:
        if self.observed is None:
            return self.static_report(loop)
        if loop.id not in self._observed_reports:
            self._observed_reports[loop.id] = self.observed.applied(loop, self.static_report(loop))
        return self._observed_reports[loop.id]

    def static_report(self, loop: Node) -> LoopReport:
        """Without what a run has shown."""
        reports, carried = self.results.reports, self.results.carried
        if loop.id not in reports:
            self.summaries.trim()
            try:
                if self._earlier and len(reports) >= WORTH_CARRYING:
                    self.carry_over(self._earlier)
                report = carried.get(loop.id) or self._recorded(loop.id, lambda: self._report(loop))
                reports[loop.id] = self._completed(loop, report)
            except Exception as fault:
                reason = Reason(loop.line, self._own_fault(loop.id, loop.span, fault))
                reports[loop.id] = _report_of(loop, Findings(doubts=[reason]))
        return reports[loop.id]

    def full_report(self, loop: Node) -> LoopReport:
        """With more of what blocks a serial loop: `report` stops following calls at the first."""
        report = self.report(loop)
        if report.verdict is not Verdict.SERIAL:
            return report
        self.summaries.trim(every=1)
        try:
            full = self._report(loop, Depth.EXPLANATION)  # it may run out of steps
        except Exception as fault:
            self._own_fault(loop.id, loop.span, fault)
            return report
        if full.verdict is not Verdict.SERIAL:
            return report
        return replace(self._completed(loop, full), work=report.work, observed=report.observed)

    def remedies(self, loop: Node) -> list[tuple[Remedy, ir.Symbol | None]]:
        """With their variables, and whatever the verdict. Each holds with or without the guards."""
        return self._findings(loop, Depth.REMEDIES).remedies

    def findings(self, loop: Node, leeway: Leeway = NO_LEEWAY) -> Findings:
        """What a directive needs: the remedies with their variables, under any guards."""
        return self._findings(loop, Depth.VERDICT, leeway)

    def doubts_on_threads(self, loop: Node) -> list[Reason]:
        """What, besides its dependences, may keep it from running on threads."""
        return self._judge.doubts_on_threads(loop)

    def switches(self, loop: Node) -> list[str]:
        """The conditions on constants that decide which of the loop's statements run."""
        run = self.summaries.run(loop.routine)
        return Switches(run, run.loops[loop]).conditions()

    def work_of(self, loop: Node) -> float:
        """As in its report, but without judging it."""
        return self.observed.work(loop) if self.observed else self.work.of_loop(loop)

    def audit(self, routine: ir.Routine) -> RoutineAudit:
        """Of its OpenMP and OpenACC constructs, and its DO CONCURRENT loops."""
        if not has_constructs(routine):
            return RoutineAudit()
        audits, place = self.results.audits, self._number(routine)
        if place not in audits:
            try:
                audit = partial(self._auditor.audit_routine, routine)
                audits[place] = self._recorded(place << ROUTINE_ID_BITS, audit)
            except BaseException as fault:
                self.forget_work()
                if not isinstance(fault, Exception):
                    raise
                message = self._own_fault(place << ROUTINE_ID_BITS, routine.span, fault)
                audits[place] = _unchecked(self.htg(routine), message)
        return audits[place]

    def regions(self) -> list[RegionReport]:
        return [each for routine in self.project.routines for each in self.audit(routine).regions]

    def entry_values(self, loop: Node, values: Mapping[str, int]) -> dict[str, int]:
        """The integers whose values at the loop's start follow from the given ones."""
        if loop not in self._integers:
            run = self.summaries.run(loop.routine)
            self._integers = {loop: Naming(run, run.loops[loop]).integers}
        known = self._integers[loop]
        rewriting = Rewriting((known[n], number(v)) for n, v in values.items() if n in known)
        derived = ((name, rewriting.poly(value)) for name, value in known.items())
        return {n: v.offset for n, v in derived if v is not None and v.constant is not None}

    def facts(self, loop: Node) -> list[Fact]:
        facts = self._knowledge.facts_in(loop.routine)
        return [fact for fact in facts if fact.holds_in(loop, self.htg(loop.routine))]

    def _findings(self, loop: Node, depth: Depth, leeway: Leeway = NO_LEEWAY) -> Findings:
        try:
            return self._judge.findings(loop, self.facts(loop), depth, leeway)
        except BaseException as fault:
            self.forget_work()
            if not isinstance(fault, RecursionError):
                raise
            return Findings(doubts=[Reason(loop.line, "the calls are nested too deeply to follow")])

    def _report(self, loop: Node, depth: Depth = Depth.VERDICT) -> LoopReport:
        findings = self._findings(loop, depth)
        if findings.verdict.approved:
            findings.assumptions += (f"{test}, as it is now" for test in self.switches(loop))
        return _report_of(loop, findings)

    def _recorded(self, id: int, ask: Callable[[], Answer]) -> Answer:
        answer, self.results.consulted[id] = self.summaries.consulted.by(ask)
        return answer

    def _completed(self, loop: Node, report: LoopReport) -> LoopReport:
        """With the parts that an edit elsewhere is most likely to change."""
        audit = self.audit(loop.routine).loops.get(loop.name)
        return replace(report, work=self.work.of_loop(loop), audit=audit)

    def _own_fault(self, id: int, span: Span, fault: Exception) -> str:
        message = internal_fault(fault)
        self.results.faults[id] = Problem(span.file.path, span.line, message)
        return message


def _unchecked(root: Node, message: str) -> RoutineAudit:
    span = root.span
    finding = Finding(span.line, message, kind="unchecked", file=span.file.path)
    audit = Audit(span.line, "unchecked", (finding,))
    region = RegionReport(span.file.path, span.end_line, root.routine.name, "directives", audit)
    return RoutineAudit((region,), {loop.name: audit for loop in root.loops()})


def _report_of(loop: Node, findings: Findings) -> LoopReport:
    verdict = findings.verdict
    remedies = findings.remedies if verdict.approved else []
    reasons = findings.obstacles + findings.notes if verdict is Verdict.SERIAL else findings.doubts
    dependences = sorted(
        findings.dependences,
        key=lambda d: (d.removable, d.witness is None, d.blocks and d.kind != "flow"),
    )
    return LoopReport(
        name=loop.name,
        htg=loop.id,
        file=loop.span.file.path,
        line=loop.line,
        routine=loop.routine.name,
        index=loop.index,
        depth=len(loop.enclosing_loops) + 1,
        verdict=verdict,
        remedies=tuple(remedy for remedy, _ in remedies),
        dependences=tuple(dependences),
        reasons=tuple(dict.fromkeys(reasons)),
        suggestions=tuple(
            f"expand({remedy.variable})"
            for remedy, symbol in remedies
            if remedy.kind == "private" and symbol and symbol.type is not ir.Type.DERIVED
        ),
        assumptions=tuple(dict.fromkeys(findings.assumptions)),
    )
