"""A project and all that can be said of it. Each fact is worked out when first asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from naraview.analysis.audit.auditor import Auditor, has_constructs
from naraview.analysis.callgraph.callees import Callees
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.cost.estimate import Work
from naraview.analysis.cost.gcov import Counts
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.naming import Naming, Rewriting
from naraview.analysis.dependence.query import Depth
from naraview.analysis.htg import ROUTINE_ID_BITS, Node, build_htg
from naraview.analysis.judging.judge import Judge
from naraview.analysis.judging.switches import Switches
from naraview.analysis.knowledge.facts import Fact, knowledge_of
from naraview.analysis.knowledge.models import Models
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.progress import Phases, silently
from naraview.analysis.reordering import Ordering
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.verdict import (
    LoopReport,
    Reason,
    RegionReport,
    Remedy,
    RoutineAudit,
    Verdict,
)
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import Problem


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
        self.reports: dict[Node, LoopReport] = {}
        """Those made so far, here or by another process."""
        self._audits: dict[ir.Routine, RoutineAudit] = {}
        self._integers: dict[Node, dict[str, Poly]] = {}
        counted = project.options.counts
        self.counts = counts or (Counts(counted, project.sources) if counted else None)
        self.forget_work()

    def forget_work(self) -> None:
        """For after an interruption: a summary that was left half made could approve a loop."""
        self._callees = Callees(self.project, Models(self._knowledge.effects))
        self.call_graph = CallGraph(self._callees)
        self.summaries = Summaries(self.call_graph, self.htg, self._phases)
        overlaps = Overlaps(self.summaries)
        liveness = Liveness(self.summaries, overlaps)
        self._judge = Judge(self.summaries, liveness, overlaps)
        self._auditor = Auditor(self.summaries, overlaps, liveness, self.htg, self._facts)
        self.ordering = Ordering(self.summaries, liveness, overlaps, self._facts)
        self.work = Work(self.call_graph, self.counts)

    @cached_property
    def problems(self) -> list[Problem]:
        return self.project.problems + self._knowledge.problems

    def with_texts(self, texts: Mapping[str, str]) -> Analysis:
        """The analysis of the edited project. It keeps the verdicts that the edit cannot reach."""
        edited = Analysis(self.project.with_texts(texts), self.counts)
        old, new = set(self.project.routines), set(edited.project.routines)
        edited._numbers = {r: place for r, place in self._numbers.items() if r in new}
        edited._next_number = self._next_number
        for routine in edited.project.routines:
            edited._number(routine)
        edited._graphs = {r: root for r, root in self._graphs.items() if r in new}
        if edited._knowledge.effects == self._knowledge.effects:
            moved = {r for r in old & new if self._callees.picked(r) != edited._callees.picked(r)}
            stale = _related(self.call_graph, (old - new) | moved)
            stale |= _related(edited.call_graph, (new - old) | moved)
            edited.reports = {
                loop: report
                for loop, report in self.reports.items()
                if loop.routine in new and loop.routine not in stale
            }
        return edited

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
        routines = [routine] if routine else self.project.routines
        return [loop for one in routines for loop in self.htg(one).loops()]

    def callees(self, call: ir.Call, caller: ir.Routine) -> tuple[ir.Routine, ...]:
        """Empty if unseen. The key of a stand-in for an assumed routine starts with `$`."""
        return self._callees.of(call, caller)

    def report(self, loop: Node) -> LoopReport:
        if loop not in self.reports:
            self.summaries.trim()
            self.reports[loop] = self._report(loop, Depth.VERDICT)
        return self.reports[loop]

    def full_report(self, loop: Node) -> LoopReport:
        """With more of what blocks a serial loop: `report` stops following calls at the first."""
        report = self.report(loop)
        if report.verdict is not Verdict.SERIAL:
            return report
        full = self._report(loop, Depth.EXPLANATION)
        return full if full.verdict is Verdict.SERIAL else report  # it may have run out of steps

    def remedies(self, loop: Node) -> list[tuple[Remedy, ir.Symbol | None]]:
        """With their variables, and whatever the verdict. Each holds with or without the guards."""
        return self._findings(loop, Depth.REMEDIES).remedies

    def switches(self, loop: Node) -> list[str]:
        """The conditions on constants that decide which of the loop's statements run."""
        run = self.summaries.run(loop.routine)
        return Switches(run, run.loops[loop]).conditions()

    def work_of(self, loop: Node) -> float:
        """As in its report, but without judging it."""
        statement = loop.statement or loop.children[0].statement
        return self.work.total(statement, loop.routine) if statement else 0.0

    def audit(self, routine: ir.Routine) -> RoutineAudit:
        """Of its OpenMP and OpenACC constructs, and its DO CONCURRENT loops."""
        if not has_constructs(routine):
            return RoutineAudit()
        if routine not in self._audits:
            try:
                self._audits[routine] = self._auditor.audit_routine(routine)
            except BaseException:
                self.forget_work()
                raise
        return self._audits[routine]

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

    def _facts(self, loop: Node) -> list[Fact]:
        facts = self._knowledge.facts_in(loop.routine)
        return [fact for fact in facts if fact.holds_in(loop, self.htg(loop.routine))]

    def _findings(self, loop: Node, depth: Depth) -> Findings:
        try:
            return self._judge.findings(loop, self._facts(loop), depth)
        except BaseException as fault:
            self.forget_work()
            if not isinstance(fault, RecursionError):
                raise
            return Findings(doubts=[Reason(loop.line, "the calls are nested too deeply to follow")])

    def _report(self, loop: Node, depth: Depth) -> LoopReport:
        findings = self._findings(loop, depth)
        verdict = findings.verdict
        remedies = findings.remedies if verdict.approved else []
        if verdict.approved:
            findings.assumptions += (f"{test}, as it is now" for test in self.switches(loop))
        reasons = (
            findings.obstacles + findings.notes if verdict is Verdict.SERIAL else findings.doubts
        )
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
            work=self.work_of(loop),
            audit=self.audit(loop.routine).loops.get(loop.name),
        )


def _related(graph: CallGraph, changed: set[ir.Routine]) -> dict[ir.Routine, None]:
    above = graph.above(changed)
    is_whole = any(routine.kind == "program" or routine.host for routine in above)
    return above | graph.below(above if is_whole else changed)
