"""What an approval rests on: its assumptions, and the guards to test before the loop."""

from collections.abc import Iterator

from naraview.analysis.alias.queries import AliasAnalysis
from naraview.analysis.callgraph.callees import WHOLE_PROGRAM
from naraview.analysis.dependence.expressions import of_formula
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.variables import is_dummy_of, pointer_of
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir

IN_BOUNDS = "subscripts stay in bounds"
SIZES_FIT = "sums and products of 64-bit sizes stay below 2**63"
DUMMIES_APART = "dummy arguments do not overlap"


def assumptions(query: LoopQuery, aliasing: AliasAnalysis) -> Iterator[str]:
    loop = query.loop
    yield from loop.node.routine.assumptions
    if any(symbol.dimensions for symbol in loop.modified):
        yield IN_BOUNDS
    if loop.node.span.file.rules.has_free_pointers:
        yield from _of_pointers(query, aliasing)
        sizes = (s for s in query.naming.mentioned if ir.Trait.UNSIGNED in s.traits)
        if any(symbol.element_bytes == 8 for symbol in sizes):
            yield SIZES_FIT
        if any(aliasing.has_own_rows(symbol.root) for symbol in loop.modified):
            yield from [WHOLE_PROGRAM] * aliasing.points_to.has_whole_program
        return
    if any(is_dummy_of(loop.node.routine, symbol.root) for symbol in loop.modified):
        yield DUMMIES_APART
    pointers = filter(None, map(pointer_of, (*loop.modified, *query.naming.mentioned)))
    if any(not aliasing.origins.are_closed(each, each) for each in pointers):
        yield from [WHOLE_PROGRAM] * aliasing.is_whole_program


def _of_pointers(query: LoopQuery, aliasing: AliasAnalysis) -> Iterator[str]:
    loop = query.loop
    roots = query.run.roots_within(loop.first, loop.last)
    pointed = [root for root in roots if ir.Trait.POINTEE in root.traits]
    for written in loop.modified:
        for root in roots if written.root in pointed else pointed:
            for symbol in dict.fromkeys(access.symbol for access in query.accesses(root)):
                yield from filter(None, aliasing.relation(loop.node.routine, written, symbol)[1:])


def spell_guards(query: LoopQuery) -> None:
    """Leaves out each that follows from the rest."""
    findings = query.findings
    guards: list[Formula] = list(dict.fromkeys(findings.guards))
    for guard in sorted(guards, key=lambda guard: -len(repr(guard))):
        others = tuple(other for other in guards if other is not guard)
        if query.solver.refutes(guard.negation.conjuncts, query.context + others):
            guards.remove(guard)
    named = map(query.naming.rewriting.formula, guards)
    tests = [of_formula(each) for each in named if each is not None]
    assert len(tests) == len(guards)
    language = query.loop.node.span.file.language
    findings.remedies += [(Remedy.guard(t, language), None) for t in (*tests, *findings.apart)]
