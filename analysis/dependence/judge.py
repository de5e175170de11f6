"""Weighs all that is found in a loop, and gives the verdict."""

from collections.abc import Sequence

from naraview.analysis.dependence.control import examine_control, examine_events
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.hints import rare_path
from naraview.analysis.dependence.inputs import Inputs
from naraview.analysis.dependence.liveness import Liveness
from naraview.analysis.dependence.overlaps import Overlaps
from naraview.analysis.dependence.provisos import assumptions, spell_guards
from naraview.analysis.dependence.sharing import examine_other_names, examine_overruns
from naraview.analysis.dependence.trial import Depth, Trial
from naraview.analysis.dependence.variables import examine
from naraview.analysis.effects.aliasing import WHOLE_PROGRAM
from naraview.analysis.effects.program import Effects
from naraview.analysis.effects.records import LoopRun
from naraview.analysis.effects.runs import Run, between
from naraview.analysis.effects.storage import EVERYTHING, OUTSIDE
from naraview.analysis.htg import Node
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.solver import MAX_STEPS, MIN_STEPS, WorkLimit
from naraview.analysis.verdict import Reason, Verdict
from naraview.frontends.ir import Symbol


class Judge:
    def __init__(
        self, effects: Effects, liveness: Liveness, overlaps: Overlaps, inputs: Inputs
    ) -> None:
        self._inputs = inputs
        self._effects = effects
        self._liveness = liveness
        self._overlaps = overlaps

    def findings(self, node: Node, facts: Sequence[Fact], depth: Depth) -> Findings:
        run = self._effects.run(node.routine)
        loop = run.loops[node]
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
        self, run: Run, loop: LoopRun, facts: Sequence[Fact], depth: Depth, given: Condition = ()
    ) -> Findings:
        trial = Trial(run, loop, facts, given, depth)
        findings = trial.findings
        try:
            examine_control(trial)
            examine_events(trial, between(run.events, loop.first, loop.last))
            if not findings.is_unreadable:
                self._examine_variables(trial)
            of_variables, findings.doubts = findings.doubts, []
            trial.solver.patience = MAX_STEPS / 2
            for site in between(run.calls, loop.first, loop.last):
                if trial.is_thorough or not findings.is_serial:
                    examine_events(trial, site.events())
                findings.assumptions += self._effects.footprints.bases_of(
                    site.call, run.root.routine
                )
            # An unseen callee is the likeliest cause, and an error path the least.
            findings.doubts += of_variables
            findings.doubts.sort(key=findings.unlikely.__contains__)
            findings.notes += rare_path(trial) if trial.is_thorough else ()
            spell_guards(trial)
        except WorkLimit:
            message = (
                "the analysis of this loop reached its work limit; splitting the loop may help"
            )
            findings.doubts.append(Reason(loop.node.line, message))
        return findings

    def _examine_variables(self, trial: Trial) -> None:
        run, loop, findings = trial.run, trial.loop, trial.findings
        roots: dict[Symbol, list[Symbol]] = {}
        for symbol in loop.modified:
            roots.setdefault(symbol.root, []).append(symbol)
        through_calls = {root for root in roots if run.calls_reaching(root, loop.first, loop.last)}
        findings.written = {trial.naming.name(symbol): symbol.root for symbol in loop.modified}
        for root in sorted(roots, key=lambda root: (root in through_calls, bool(root.dimensions))):
            if root in through_calls and findings.is_serial and not trial.is_thorough:
                break
            if not trial.is_thorough and (findings.is_serial or findings.doubts):
                trial.is_lost, trial.solver.patience = True, MIN_STEPS
            if root is OUTSIDE:  # the call that writes it is a doubt by itself
                continue
            examine(trial, self._liveness, root)
            for symbol in roots[root] if root is not EVERYTHING else ():
                if trial.is_thorough or not findings.is_serial:
                    examine_other_names(trial, self._overlaps, symbol)
        if trial.is_thorough or not (findings.is_serial or findings.doubts):
            examine_overruns(trial, list(roots))
        for ours, theirs, overlap in self._overlaps.among_integers(run.scope.routine):
            place = f"{overlap.call.file.path}:{overlap.call.line}"
            message = f"the call at {place} makes {ours.name} and {theirs.name} one variable"
            findings.doubts.append(Reason(loop.node.line, message))
        if not (findings.is_serial or findings.doubts):
            findings.assumptions += assumptions(trial, self._overlaps.aliasing)


def _may_rest_on_inputs(findings: Findings) -> bool:
    """Whether all that blocks is on arrays, at some values of the routine's inputs."""
    blocking = [d.witness for d in findings.dependences if not d.removable]
    is_open = not (findings.obstacles or findings.doubts)
    return is_open and bool(blocking) and all(witness and witness.element for witness in blocking)


def _outcome(findings: Findings) -> object:
    return findings.verdict, [remedy for remedy, _ in findings.remedies]
