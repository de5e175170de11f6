"""Weighs all that is found in a loop, and gives the verdict."""

from collections.abc import Sequence
from contextlib import suppress

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.callgraph.callees import WHOLE_PROGRAM
from naraview.analysis.dependence.argument_overlap import How, Overlaps
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.query import NO_LEEWAY, Depth, Leeway, LoopQuery
from naraview.analysis.guards.invariant_tests import InvariantTests
from naraview.analysis.guards.pointer_ranges import PointerRanges
from naraview.analysis.guards.slices import slices_of
from naraview.analysis.htg import Node
from naraview.analysis.judging.advice import with_tried_advice
from naraview.analysis.judging.aliased import examine_other_names, examine_overruns
from naraview.analysis.judging.assumptions import assumptions, spell_guards
from naraview.analysis.judging.calling_contexts import CallingContexts
from naraview.analysis.judging.control import examine_control, examine_events
from naraview.analysis.judging.hints import rare_path
from naraview.analysis.judging.overrunning_calls import OverrunningCalls
from naraview.analysis.judging.thread_state import ThreadState
from naraview.analysis.judging.variables import examine
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symbolic.solver import MAX_STEPS, WorkLimit
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.variables import EVERYTHING, OUTSIDE
from naraview.analysis.verdict import Reason, Remedy, Verdict
from naraview.frontends.ir import Symbol

MAX_GUARD_ROUNDS = 5


class Judge:
    def __init__(self, summaries: Summaries, liveness: Liveness, overlaps: Overlaps) -> None:
        self._inputs = CallingContexts(summaries)
        self._summaries = summaries
        self._liveness = liveness
        self.thread_state = ThreadState(summaries.graph)
        self._overlaps = overlaps
        self._error_paths = summaries.error_paths
        self.overrunning = OverrunningCalls(summaries.graph)

    def findings(
        self, node: Node, facts: Sequence[Fact], depth: Depth, leeway: Leeway = NO_LEEWAY
    ) -> Findings:
        run = self._summaries.run(node.routine)
        loop, tested = run.loops[node], [Fact(name, "unique", (name,)) for name in leeway.unique]
        with ranked("query"):
            if leeway == NO_LEEWAY:
                found = self._with_fewest_facts(run, loop, facts, depth)
            else:
                found = self._try(run, loop, [*facts, *tested], depth, leeway=leeway)
            if not found.verdict.approved and depth is Depth.VERDICT:
                found = self._guarded(run, loop, [*facts, *tested], found, leeway) or found
            is_advised = depth is not Depth.REMEDIES and leeway == NO_LEEWAY
            if found.verdict is not Verdict.UNKNOWN or not is_advised:
                return found
            return with_tried_advice(
                found, lambda more: self._try(run, loop, [*facts, *more], depth), loop.node.routine
            )

    def _guarded(
        self, run: Run, loop: LoopRun, facts: Sequence[Fact], found: Findings, leeway: Leeway
    ) -> Findings | None:
        """Under tests that do not change in the loop, if some such tests free it."""
        tests = InvariantTests(self._summaries.graph.callees.project, run, loop)
        with suppress(WorkLimit):
            for _ in range(MAX_GUARD_ROUNDS):
                if not tests.extend(found):
                    break
                found = self._try(run, loop, facts, Depth.VERDICT, tests.guard, leeway, True)
                if found.verdict.approved:
                    guards, language = tests.expressions(), loop.node.span.file.language
                    found.remedies += [(Remedy.guard(each, language), None) for each in guards]
                    found.idle_calls = tests.idle_calls()
                    found.assumptions += [fact.text for fact in facts]
                    return found if guards else None
        return None

    def _with_fewest_facts(
        self, run: Run, loop: LoopRun, facts: Sequence[Fact], depth: Depth
    ) -> Findings:
        plain = self._try(run, loop, (), depth)
        if _may_rest_on_inputs(plain) and (given := self._inputs.of(run, loop)):
            found = self._try(run, loop, (), depth, given)
            if found.verdict.approved:
                found.assumptions.append(WHOLE_PROGRAM)
                return found
        if not facts or plain.verdict is Verdict.PARALLEL:
            return plain
        needed = list(facts)
        found = self._try(run, loop, needed, depth)
        if _outcome(found) == _outcome(plain):  # the doubts that are left lead on
            return found if found.verdict is Verdict.UNKNOWN else plain
        for fact in facts if len(facts) > 1 else ():
            fewer = [other for other in needed if other is not fact]
            if _outcome(without := self._try(run, loop, fewer, depth)) == _outcome(found):
                needed, found = fewer, without
        found.assumptions += [fact.text for fact in needed]
        return found

    def _try(
        self,
        run: Run,
        loop: LoopRun,
        facts: Sequence[Fact],
        depth: Depth,
        given: Condition = (),
        leeway: Leeway = NO_LEEWAY,
        is_guard: bool = False,
    ) -> Findings:
        slices = slices_of(run, loop) if leeway.slices else ()
        query = LoopQuery(run, loop, facts, given, depth, [(s.start, s.end) for s in slices])
        findings = query.findings
        findings.is_conditional, query.leeway = is_guard, leeway
        query.is_dead |= leeway.dead_code
        findings.covers_dead_code = leeway.dead_code
        if leeway.errors:
            query.is_excused = self._error_paths.hold
        try:
            examine_control(query)
            examine_events(query, between(run.events, loop.first, loop.last))
            self._examine_body(query)
            findings.doubts.sort(key=findings.unlikely.__contains__)  # error paths come last
            findings.notes += rare_path(query) if query.is_thorough else ()
            if not (findings.is_serial or findings.doubts):
                findings.doubts += self._beyond_dependences(query)
            spell_guards(query)
        except WorkLimit:
            message = (
                "the analysis of this loop reached its work limit; splitting the loop may help"
            )
            findings.doubts += [Reason(loop.node.line, message)] * (not findings.is_serial)
        return findings

    def doubts_on_threads(self, node: Node) -> list[Reason]:
        """For a serial loop whose dependences some other order of iterations would keep."""
        run = self._summaries.run(node.routine)
        with suppress(WorkLimit), ranked("query"):
            return self._beyond_dependences(LoopQuery(run, run.loops[node]))
        return [Reason(node.line, "the analysis of this loop reached its work limit")]

    def _beyond_dependences(self, query: LoopQuery) -> list[Reason]:
        node, late = query.loop.node, self._liveness.late_readers
        return [
            *self.thread_state.doubts(node),
            *self.overrunning.doubts(query),
            *late.doubts(node),
        ]

    def _examine_body(self, query: LoopQuery) -> None:
        """The cheapest evidence comes first, as it may make the rest needless."""
        run, loop, findings = query.run, query.loop, query.findings
        if findings.is_unreadable:
            self._examine_calls(query)
            return
        findings.written = {query.naming.name(symbol): symbol.root for symbol in loop.modified}
        roots: dict[Symbol, list[Symbol]] = {}
        doubted = loop.node.counter.index.symbol if loop.doubt and loop.node.counter else None
        for symbol in (
            each for each in loop.modified if each is not doubted
        ):  # it gives no witness
            roots.setdefault(symbol.root, []).append(symbol)
        called = {root for root in roots if run.calls_reaching(root, loop.first, loop.last)}
        in_order = sorted(roots, key=lambda root: bool(root.dimensions))
        ranges = PointerRanges(query)
        if query.has_large_callees:
            self._examine_calls(query)
        for root in sorted(in_order, key=called.__contains__):
            if root in called and not query.follows_one_more():
                break
            self._examine_variable(query, ranges, root, roots[root])
        if not query.is_lost:
            examine_overruns(query, list(roots))
        for ours, theirs, overlap in self._overlaps.among_integers(run.scope.routine):
            place = f"{overlap.call.file.path}:{overlap.call.line}"
            passes = "may pass" if overlap.how in (How.PERHAPS, How.LIKELY) else "passes"
            both = f"both '{ours.name}' and '{theirs.name}'"
            message = f"the call at {place} {passes} the same variable as {both}"
            findings.doubts.append(Reason(loop.node.line, message))
        if not (findings.is_serial or findings.doubts):
            findings.assumptions += assumptions(query, self._overlaps.aliasing)
        if not query.has_large_callees:
            self._examine_calls(query)

    def _examine_variable(
        self, query: LoopQuery, ranges: PointerRanges, root: Symbol, written: list[Symbol]
    ) -> None:
        query.economise()
        if root is OUTSIDE or root in query.leeway.merged:  # the first's call is a doubt by itself
            return
        examine(query, ranges, self._liveness, root)
        for symbol in written if root is not EVERYTHING else ():
            if query.is_thorough or not query.findings.is_serial:
                examine_other_names(query, ranges, self._overlaps, symbol)

    def _examine_calls(self, query: LoopQuery) -> None:
        findings, routine = query.findings, query.loop.node.routine
        earlier, findings.doubts = findings.doubts, []
        query.solver.patience = MAX_STEPS / 2
        for site in query.sites:
            if query.is_thorough or not findings.is_serial:
                examine_events(query, site.events())
            findings.assumptions += self._summaries.modrefs.bases_of(site.call, routine)
        findings.doubts += earlier  # an unseen callee is the likeliest cause
        query.solver.patience = MAX_STEPS


def _may_rest_on_inputs(findings: Findings) -> bool:
    """Whether all that blocks is on arrays, at some values of the routine's inputs."""
    blocking = [d.witness for d in findings.dependences if not d.removable]
    is_open = not (findings.obstacles or findings.doubts)
    return is_open and bool(blocking) and all(witness and witness.element for witness in blocking)


def _outcome(findings: Findings) -> object:
    return findings.verdict, [remedy for remedy, _ in findings.remedies]
