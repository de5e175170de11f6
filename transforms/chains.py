"""Applies steps one after another, reading the text again after each."""

from collections.abc import Iterable
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.transforms.builds import confined
from naraview.transforms.edits import Edit, Refusal, Untidy, lines_of
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.registry import TRANSFORMATIONS, parse_step
from naraview.transforms.rewriting import changed_texts, diff_of_texts, edited_texts, reanalysed
from naraview.transforms.target_loop import Change, TargetLoop


class Applied(NamedTuple):
    project: Project
    analysis: Analysis
    loop: Node
    """The same loop in the new text, wherever the steps have moved it."""


class Offer(NamedTuple):
    step: str
    """As it is typed; a bare name if the loop has nothing to apply it to."""
    summary: str
    refusal: str | None


def apply_steps(analysis: Analysis, loop: Node, steps: Iterable[str]) -> Applied:
    """No file is written. Raises `Refusal`, or `UsageError` for a step that is misspelled."""
    steps = list(steps)
    for step in steps:
        parse_step(step)
    for number, step in enumerate(steps):
        try:
            analysis, loops = apply_step(TargetLoop(analysis, loop), step)
        except Refusal as refusal:
            after = f" after {', '.join(steps[:number])}" if number else ""
            place = f"{loop.name} ({loop.span.file.path}:{loop.line}{after})"
            raise Refusal(f"cannot apply {step} to {place}: {refusal}") from None
        approved = (each for each in loops if analysis.report(each).verdict.approved)
        loop = next(approved, loops[0]) if len(loops) > 1 else loops[0]
    return Applied(analysis.project, analysis, loop)


def apply_step(loop: TargetLoop, step: str) -> tuple[Analysis, list[Node]]:
    """The new program, and the loops in it that the loop has become."""
    return _edited(*_change(loop, step, {}))


def step_diff(analysis: Analysis, loop: Node, step: str, *, may_tidy: bool = True) -> str:
    """What one step would change. Far quicker than applying it, as the result is not read.

    Only tidying the layout first, as by adding braces, has the program analysed again.
    """
    subject, change = _change(TargetLoop(analysis, loop), step, {} if may_tidy else None)
    old, tidied = analysis.project, subject.analysis.project
    texts = changed_texts(old, tidied) if tidied is not old else {}
    return diff_of_texts(old, texts | edited_texts(tidied, change.edits))


def offers(analysis: Analysis, loop: Node) -> list[Offer]:
    """Every transformation: the steps that apply to a loop, and why the others do not."""
    try:
        subject = TargetLoop(analysis, loop)
    except Refusal as refusal:
        return [Offer(each.name, each.summary, str(refusal)) for each in TRANSFORMATIONS.values()]
    found, tidied = list[Offer](), dict[tuple[Edit, ...], TargetLoop]()
    for each in TRANSFORMATIONS.values():
        steps = each.steps_for(subject)
        own = [Offer(step, each.summary, _obstacle(subject, step, tidied)) for step in steps]
        is_the_goal = each is TRANSFORMATIONS["openmp"] and not own[0].refusal
        found = own + found if is_the_goal else found + own
        if not steps:
            wanted = each.usage.partition("(")[2].strip(")").partition(",")[0].lower()
            found.append(
                Offer(
                    each.name, each.summary, f"the loop has no {wanted} that this step applies to"
                )
            )
    return found


def _obstacle(
    subject: TargetLoop, step: str, tidied: dict[tuple[Edit, ...], TargetLoop]
) -> str | None:
    try:
        subject, change = _change(subject, step, tidied)
        edited_texts(subject.analysis.project, change.edits)
    except Refusal as refusal:
        return str(refusal)
    return None


def _change(
    subject: TargetLoop, step: str, tidied: dict[tuple[Edit, ...], TargetLoop] | None
) -> tuple[TargetLoop, Change]:
    """The change, and the loop that it fits: the same, after any layout was cleared."""
    transformation, arguments = parse_step(step)
    while True:
        try:
            if transformation is TRANSFORMATIONS["openmp"]:
                return subject, transformation.make(subject, *arguments)
            subject.check_one_build()
            return subject, _confined(subject, transformation.make(subject, *arguments))
        except Untidy as untidy:
            if tidied is None:
                raise Refusal(
                    "its lines must be rearranged first, which `naraview apply` does by itself"
                ) from None
            if (key := tuple(untidy.edits)) not in tidied:
                analysis, (loop,) = _edited(subject, Change(untidy.edits))
                tidied[key] = TargetLoop(analysis, loop)
            subject = tidied[key]


def _confined(subject: TargetLoop, change: Change) -> Change:
    """A step may also edit the first line of a loop around its own, or of the next."""
    node = subject.node
    starts = [each.span.start for each in change.edits if each.span.end > each.span.start]
    others = [*node.enclosing_loops, *(node.parent.children if node.parent else ())]
    edited = [
        subject.of(other)
        for other in others
        if isinstance(other.statement, ir.Loop) and other is not node
        if any(
            lines_of(other.statement.header).start <= at < other.statement.header.end
            for at in starts
        )
    ]
    loops = edited[:1] if edited and edited[0].node.holds(node) else [subject, *edited]
    for loop in loops:
        loop.check_one_build()
    callees = Program(subject.analysis).reached_from(loop.node for loop in loops)
    return change._replace(edits=confined(loops, callees, change.edits)[0])


def _edited(subject: TargetLoop, change: Change) -> tuple[Analysis, list[Node]]:
    analysis, routine = subject.analysis, subject.node.routine
    edited = reanalysed(analysis, change.edits)
    loops = edited.loops(edited.project.routines[analysis.project.routines.index(routine)])
    place = analysis.loops(routine).index(subject.node)
    return edited, [loops[place + offset] for offset in change.focus]
