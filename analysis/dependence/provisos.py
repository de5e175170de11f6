"""What an approval rests on: its assumptions, and the guards to test before the loop."""

from collections.abc import Iterator

from naraview.analysis.dependence.trial import Trial
from naraview.analysis.effects.aliasing import Aliasing
from naraview.analysis.effects.storage import is_dummy_of
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir

IN_BOUNDS = "subscripts stay in bounds"
SIZES_FIT = "sums and products of 64-bit sizes stay below 2**63"
DUMMIES_APART = "dummy arguments do not overlap"


def assumptions(trial: Trial, aliasing: Aliasing) -> Iterator[str]:
    loop = trial.loop
    if any(symbol.dimensions for symbol in loop.modified):
        yield IN_BOUNDS
    if loop.node.span.file.language == "c":
        yield from _of_pointers(trial, aliasing)
        sizes = (s for s in trial.naming.mentioned if ir.Trait.UNSIGNED in s.traits)
        if any(symbol.element_bytes == 8 for symbol in sizes):
            yield SIZES_FIT
    elif any(is_dummy_of(loop.node.routine, symbol.root) for symbol in loop.modified):
        yield DUMMIES_APART


def _of_pointers(trial: Trial, aliasing: Aliasing) -> Iterator[str]:
    loop = trial.loop
    roots = trial.run.roots_within(loop.first, loop.last)
    pointed = [root for root in roots if ir.Trait.POINTEE in root.traits]
    for written in loop.modified:
        for root in roots if written.root in pointed else pointed:
            for symbol in dict.fromkeys(access.symbol for access in trial.accesses(root)):
                yield from filter(None, aliasing.relation(loop.node.routine, written, symbol)[1:])


def spell_guards(trial: Trial) -> None:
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
