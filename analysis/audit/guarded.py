"""Findings that a directive's `if` clause, or an IF around it, rules out."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from naraview.analysis.audit.conditions import conjuncts, only_loop_of, tests_before
from naraview.analysis.audit.region import Note
from naraview.analysis.audit.slices import has_tested_slices
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.query import Leeway
from naraview.analysis.htg import Node
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir
from naraview.frontends.ir.directives import holds


def without_guarded(
    notes: list[Note], root: Node, run: Callable[[], Run], judge: Callable[[Node, Leeway], Findings]
) -> list[Note]:
    @cache
    def needing_clauses(construct: ir.Construct, shared: ir.Construct) -> set[str] | None:
        """The variables that still need a remedy; None unless each guard is tested."""
        loop = next((each for each in root.loops() if holds(shared.extent, each.span)), None)
        tests = tests_before(construct, root.routine)
        if not (loop and tests) or shared.named("collapse"):
            return None
        slices = has_tested_slices(run(), run().loops[loop], tests)
        if not (found := judge(loop, Leeway(errors=True, slices=slices))).verdict.approved:
            return None
        conditions = (each.condition for each, _ in found.remedies if each.condition)
        guards = {part for each in conditions for part in conjuncts(each, construct)}
        indices = {each.index or "" for each in loop.loops()}
        needed = indices | {each.variable or "" for each, _ in found.remedies}
        return needed if (guards or slices) and guards <= tests else None

    def is_ruled_out(note: Note, shared: ir.Construct | None) -> bool:
        is_order = note.kind == "doubt" and note.message.endswith("threads get here in any order")
        is_overlap = note.kind == "doubt" and note.fact.startswith("noalias(")
        if not (is_order or is_overlap or note.race or note.variable):
            return False
        if not shared or shared not in note.constructs:
            return False
        if shared is not note.constructs[0] and not note.is_within_loop:
            return False
        needed = needing_clauses(note.constructs[0], shared)
        name = re.split(r"[%.]|->", note.race.variable if note.race else note.variable)[0]
        return needed is not None and (is_order or name not in needed)

    def weighed(note: Note) -> Iterator[Note]:
        loops = [each for each in note.constructs if each.is_loop]
        if note.constructs and is_ruled_out(note, only_loop_of(note.constructs[0])):
            return
        if note.kind == "race" and len(loops) == 1 and is_ruled_out(note, loops[0]):
            why = "the region's test rules out a race here, unless the rest of the region undoes it"
            note = Note("doubt", note.span, why, note.constructs)
        elif note.kind == "race" and _rests_on_a_choice(note):
            why = "whether threads race here depends on the `?:` in the directive's test"
            note = Note("doubt", note.span, why, note.constructs)
        yield note

    return [each for note in notes for each in weighed(note)]


def _rests_on_a_choice(note: Note) -> bool:
    """A test with `?:` is not evaluated, so it may rule out the values of a witness."""
    values = note.race.witness.values if note.race and note.race.witness else {}
    tests = (each.arguments[-1] for team in note.constructs for each in team.named("if"))
    return any("?" in test and values.keys() & re.findall(r"\w+", test) for test in tests)
