"""The views of a program's clauses."""

from collections.abc import Sequence

from naraview.analysis.fleng.flow import data_flow
from naraview.analysis.fleng.modes import Modes
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.fleng.program import Program
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.fleng import ids
from naraview.scenes.views.fleng.clauses import ShownClause
from naraview.scenes.views.fleng.dataflow import dataflow_scene
from naraview.scenes.views.fleng.references import references_scene

VIEWS = {"dataflow": 6, "references": 2, "all": 2}
"""With the most clauses that one figure shows."""


def clauses_at(program: Program, line: int | None) -> list[int]:
    """The clauses that the one written at a line became, or all. Those with goals, if any."""
    numbers = [number for number, clause in enumerate(program.clauses) if clause.body]
    if line is not None:
        spans = {n: span for n in numbers if (span := program.clauses[n].span)}
        spans = {n: span for n, span in spans.items() if span.file is program.files[0]}
        written = [span for span in spans.values() if span.line <= line <= span.end_line]
        numbers = [n for n in spans if any(s.start <= spans[n].start < s.end for s in written)]
    if not numbers:
        place = program.files[0].path + (f":{line}" if line is not None else "")
        raise NaraViewError(f"{place}: there is no clause with a body to draw")
    return [n for n in numbers if not all(g.inline for g in program.clauses[n].body)] or numbers


def clause_figure(
    modes: Modes, placed: Program, strategy: str, view: str, numbers: Sequence[int]
) -> Figure:
    if view not in VIEWS:
        raise UsageError(f"a Fleng program has no {view} view: choose from {', '.join(VIEWS)}")
    program = modes.program
    largest = sorted(numbers, key=lambda number: -len(program.clauses[number].body))[: VIEWS[view]]
    goals, variables = ids.first_goal_ids(program), ids.first_variable_ids(program)
    scenes: list[Scene] = []
    for number in sorted(largest):
        shown = ShownClause(data_flow(modes, number), number, goals[number], variables[number])
        clause = placed.clauses[number]
        if view != "references":
            scenes.append(dataflow_scene(shown, clause, strategy))
        if view != "dataflow":
            scenes.append(references_scene(shown, clause.unannotated(), "Without annotations"))
            scenes.append(references_scene(shown, clause, f"With annotations ({strategy})"))
    if len(scenes) == 1:
        return scenes[0]
    notes = ["On an idle machine. IU 0 reduces the clause and holds the head's variables."] * (
        view != "dataflow"
    )
    if len(largest) < len(numbers):
        notes.append(f"The {len(largest)} largest of {len(numbers)} clauses.")
    return Sheet(
        tuple(scenes),
        columns={"references": 2, "all": 3}.get(view, 0),
        title="Memory references" if view == "references" else "",
        subtitle=" ".join(notes),
        linked=view == "references",
    )
