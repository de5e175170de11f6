"""Weighs all that is found in a loop, and gives the verdict."""

from collections.abc import Iterator, Sequence

from naraview.analysis.dependence.inputs import Inputs
from naraview.analysis.dependence.liveness import Liveness
from naraview.analysis.dependence.overlaps import Overlaps
from naraview.analysis.dependence.sharing import examine_other_names, examine_overruns
from naraview.analysis.dependence.trial import Findings, Trial
from naraview.analysis.dependence.variables import examine
from naraview.analysis.effects.aliasing import WHOLE_PROGRAM
from naraview.analysis.effects.program import Effects
from naraview.analysis.effects.records import Event, LoopRun
from naraview.analysis.effects.runs import Run, between
from naraview.analysis.effects.scope import DEAD
from naraview.analysis.effects.storage import EVERYTHING, OUTSIDE, is_dummy_of
from naraview.analysis.htg import Node
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symbolic.formulas import Condition, Formula
from naraview.analysis.symbolic.solver import MAX_STEPS, MIN_STEPS, Answer, WorkLimit
from naraview.analysis.verdict import Reason, Remedy, Verdict
from naraview.frontends import ir

MAX_REASONS = 3
IN_BOUNDS = "subscripts stay in bounds"
SIZES_FIT = "sums and products of 64-bit sizes stay below 2**63"
DUMMIES_APART = "dummy arguments do not overlap"


def verdict_of(findings: Findings) -> Verdict:
    if findings.is_unreadable:
        return Verdict.UNKNOWN
    if findings.is_serial:
        return Verdict.SERIAL
    if findings.doubts:
        return Verdict.UNKNOWN
    return Verdict.FIXABLE if findings.remedies else Verdict.PARALLEL


def reason_for(event: Event) -> Reason:
    message, origin = event.message, event.origin
    if event.kind == "unreadable" and not message.startswith("cannot"):
        message = f"a statement could not be read: {message}"
    if origin and not origin.file.path.endswith("(as assumed).f90"):
        message = f"by way of this call, at {origin.file.path}:{origin.line}, {message}"
    return Reason(event.span.line, message)


class Judge:
    def __init__(
        self, effects: Effects, liveness: Liveness, overlaps: Overlaps, inputs: Inputs
    ) -> None:
        self._inputs = inputs
        self._effects = effects
        self._liveness = liveness
        self._overlaps = overlaps

    def findings(self, node: Node, facts: Sequence[Fact], thorough: bool = False) -> Findings:
        """Unless `thorough`, calls are not followed once the loop is known to be serial."""
        run = self._effects.run(node.routine)
        loop = run.loops[node]
        plain = self._try(run, loop, (), thorough)
        if _may_rest_on_inputs(plain) and (given := self._inputs.of(run, loop)):
            found = self._try(run, loop, (), thorough, given)
            if verdict_of(found).approved:
                found.assumptions.append(WHOLE_PROGRAM)
                return found
        if not facts or verdict_of(plain) is Verdict.PARALLEL:
            return plain
        needed = list(facts)
        found = self._try(run, loop, needed, thorough)
        if _outcome(found) == _outcome(plain):
            return plain
        for fact in facts if len(facts) > 1 else ():
            fewer = [other for other in needed if other is not fact]
            if _outcome(without := self._try(run, loop, fewer, thorough)) == _outcome(found):
                needed, found = fewer, without
        found.assumptions += [fact.text for fact in needed]
        return found

    def _try(
        self, run: Run, loop: LoopRun, facts: Sequence[Fact], thorough: bool, given: Condition = ()
    ) -> Findings:
        trial = Trial(run, loop, facts, given)
        trial.is_thorough, findings = thorough, trial.findings
        try:
            _examine_control(trial)
            self._examine_events(trial, between(run.events, loop.first, loop.last))
            if not findings.is_unreadable:
                self._examine_variables(trial)
            of_variables, findings.doubts = findings.doubts, []
            trial.solver.patience = MAX_STEPS / 2
            for site in between(run.calls, loop.first, loop.last):
                if not findings.is_serial:
                    self._examine_events(trial, list(site.events()))
                findings.assumptions += self._effects.footprints.bases_of(
                    site.call, run.root.routine
                )
            # An unseen callee is the likeliest cause, and an error path the least.
            findings.doubts += of_variables
            findings.doubts.sort(key=lambda doubt: "perhaps" in doubt.message)
            _spell_guards(trial)
        except WorkLimit:
            message = (
                "the analysis of this loop reached its work limit; splitting the loop may help"
            )
            findings.doubts.append(Reason(loop.node.line, message))
        return findings

    def _examine_events(self, trial: Trial, events: list[Event]) -> None:
        findings, given = trial.findings, len(trial.loop.entry.condition)
        for event in events:
            reasons = findings.obstacles if event.kind == "order" else findings.doubts
            if event.kind == "unreadable" and not event.origin:
                findings.is_unreadable = True
            elif (
                len(reasons) >= MAX_REASONS
                or (DEAD in event.condition and not trial.is_dead)
                or (answer := trial.pairing.solve(event.condition[given:])) is Answer.NEVER
            ):
                continue
            elif answer is Answer.UNSURE and event.kind == "order":
                reasons, event = findings.doubts, event._replace(message=f"perhaps {event.message}")
            reasons.append(reason_for(event))

    def _examine_variables(self, trial: Trial) -> None:
        run, loop, findings, thorough = trial.run, trial.loop, trial.findings, trial.is_thorough
        roots = list(dict.fromkeys(symbol.root for symbol in loop.modified))
        through_calls = {root for root in roots if run.calls_reaching(root, loop.first, loop.last)}
        findings.written = {trial.naming.name(symbol): symbol.root for symbol in loop.modified}
        for root in sorted(roots, key=lambda root: (root in through_calls, bool(root.dimensions))):
            if root in through_calls and findings.is_serial and not thorough:
                break
            if not thorough and (findings.is_serial or findings.doubts):
                trial.is_lost, trial.solver.patience = True, MIN_STEPS
            if root is OUTSIDE:  # the call that writes it is a doubt by itself
                continue
            examine(trial, self._liveness, root)
            for symbol in loop.modified if root is not EVERYTHING else ():
                if symbol.root is root and (thorough or not findings.is_serial):
                    examine_other_names(trial, self._overlaps, symbol)
        if thorough or not (findings.is_serial or findings.doubts):
            examine_overruns(trial, roots)
        for ours, theirs, overlap in self._overlaps.among_integers(run.scope.routine):
            place = f"{overlap.call.file.path}:{overlap.call.line}"
            message = f"the call at {place} makes {ours.name} and {theirs.name} one variable"
            findings.doubts.append(Reason(loop.node.line, message))
        if findings.is_serial or findings.doubts:
            return
        if any(symbol.dimensions for symbol in loop.modified):
            findings.assumptions.append(IN_BOUNDS)
        routine = run.scope.routine
        if loop.node.span.file.language == "c":
            findings.assumptions += self._bases_in_c(trial)
        elif any(is_dummy_of(routine, root) for root in roots):
            findings.assumptions.append(DUMMIES_APART)

    def _bases_in_c(self, trial: Trial) -> Iterator[str]:
        run, loop, aliasing = trial.run, trial.loop, self._overlaps.aliasing
        roots = run.roots_within(loop.first, loop.last)
        pointed = [root for root in roots if ir.Trait.POINTEE in root.traits]
        for written in loop.modified:
            for root in roots if written.root in pointed else pointed:
                for symbol in {access.symbol: None for access in trial.accesses(root)}:
                    yield from filter(
                        None, aliasing.relation(loop.node.routine, written, symbol)[1:]
                    )
        sizes = (s for s in trial.naming.mentioned if ir.Trait.UNSIGNED in s.traits)
        if any(symbol.element_bytes == 8 for symbol in sizes):
            yield SIZES_FIT


def _may_rest_on_inputs(findings: Findings) -> bool:
    """Whether all that blocks is on arrays, at some values of the routine's inputs."""
    blocking = [d.witness for d in findings.dependences if not d.removable]
    is_open = not (findings.obstacles or findings.doubts)
    return is_open and bool(blocking) and all(witness and witness.element for witness in blocking)


def _outcome(findings: Findings) -> object:
    return verdict_of(findings), [remedy for remedy, _ in findings.remedies]


def _examine_control(trial: Trial) -> None:
    loop, node, findings = trial.loop, trial.loop.node, trial.findings
    for span, message in node.routine.doubts[:MAX_REASONS]:
        findings.is_unreadable = True
        place = f"{span.file.path}:{span.line}"
        findings.doubts.append(Reason(node.line, f"a declaration at {place} is unclear: {message}"))
    if node.entered_by_jump:
        findings.obstacles.append(Reason(node.line, "a jump from outside enters the loop"))
    elif node.counter and not loop.index:
        message = "the index is no integer, so its values depend on rounding"
        findings.doubts.append(Reason(node.line, loop.doubt or message))
    elif not node.counter:
        is_tested = isinstance(node.statement, ir.Loop) and node.statement.condition
        line = node.line if is_tested or not loop.exits else loop.exits[0][0].line
        findings.obstacles.append(Reason(line, "each iteration decides whether there is another"))
        return
    given = len(loop.entry.condition)
    for child, state in loop.exits:
        is_dead = state.deaths > loop.entry.deaths
        if not is_dead and trial.pairing.solve(state.condition[given:]) is not Answer.NEVER:
            findings.obstacles.append(
                Reason(_jump_in(child).line, "control may jump out of the loop")
            )


def _jump_in(node: Node) -> Node:
    """The statement, perhaps deep in an inner loop, whose way out leaves the node's own loop."""
    leaving = [position for position, edge in enumerate(node.edges) if edge.onward >= 0]
    for child in node.children:
        if any(edge.onward in leaving for edge in child.edges):
            return _jump_in(child)
    return node


def _spell_guards(trial: Trial) -> None:
    """Leaves out each that follows from the rest."""
    findings = trial.findings
    guards: list[Formula] = list(dict.fromkeys(findings.guards))
    for guard in sorted(guards, key=lambda guard: -len(repr(guard))):
        others = tuple(other for other in guards if other is not guard)
        if trial.solver.refutes(guard.negation.conjuncts, trial.context + others):
            guards.remove(guard)
    for guard in guards:
        named = trial.naming.rewriting.formula(guard)
        assert named is not None
        findings.remedies.append((Remedy("guard", condition=trial.syntax.formula(named)), None))
    findings.remedies += [(Remedy("guard", condition=text), None) for text in findings.apart]
