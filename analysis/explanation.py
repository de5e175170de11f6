"""What stands in a loop's way and what to try, for `explain` and a report's pages alike."""

from shlex import quote
from typing import NamedTuple

from naraview.analysis import sentences
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Dependence, LoopReport, Reason
from naraview.frontends.ir import Loop, Storage

_FEW_TRIPS = 3


class Carried(NamedTuple):
    """A variable's first dependence, which speaks for its others."""

    dependence: Dependence
    others: str
    """A sentence on those of other kinds, if there are any."""


def carried(report: LoopReport) -> list[Carried]:
    """Those in the way of a blocked loop, or those that an approved loop's remedies remove."""
    by_variable: dict[str, list[Dependence]] = {}
    for dependence in report.dependences:
        if report.verdict.approved or not dependence.removable:
            by_variable.setdefault(dependence.variable, []).append(dependence)
    found = []
    for first, *more in by_variable.values():
        kinds = " and ".join(dict.fromkeys(one.kind for one in more if one.kind != first.kind))
        found.append(Carried(first, kinds and f"It has {kinds} dependences too."))
    return found


def reasons(report: LoopReport) -> list[Reason]:
    """Of those on one line that the same fact settles, only the first."""
    found: dict[object, Reason] = {}
    for reason in report.reasons:
        found.setdefault((reason.file, reason.line, reason.fact or reason.message), reason)
    return list(found.values())


def aside(report: LoopReport) -> str:
    """A sentence on the variables of a blocked loop that a remedy would free."""
    removable = (one.variable for one in report.dependences if one.removable)
    names = "" if report.verdict.approved else ", ".join(dict.fromkeys(removable))
    return names and f"These need only a remedy, such as a private copy: {names}."


def leads(analysis: Analysis, loop: Node, report: LoopReport) -> list[str]:
    """What to try besides rewriting it."""
    advice = []
    if facts := sentences.facts_to_state(report):
        advice.append(f"If it is true, add {' '.join(f'--assume {quote(fact)}' for fact in facts)}")
    if name := _static_by_flag(analysis, loop, report):
        advice.append(
            f"'{name}' is a local variable of a called routine, which threads would share because "
            "the build has -fno-automatic. If the routine needs no value from its last call, "
            "declare it RECURSIVE."
        )
    if not report.verdict.approved and (inside := _approved_inside(analysis, loop)):
        advice.append(f"Try the loops inside it: {', '.join(inside)}.")
    return advice


def _static_by_flag(analysis: Analysis, loop: Node, report: LoopReport) -> str | None:
    names = {d.variable for d in report.dependences if d.blocks and d.source.elsewhere}
    for routine in analysis.call_graph.below([loop.routine]) if names else ():
        options = analysis.project.options_for(routine.span.file)
        if routine is not loop.routine and "-fno-automatic" in options.dialect:
            for name in sorted(names.intersection(routine.symbols)):
                if routine.symbols[name].storage is Storage.SAVED:
                    return name
    return None


def _approved_inside(analysis: Analysis, loop: Node) -> list[str]:
    """The outermost approved loops in it that are worth threads: three, by their work."""
    found: list[Node] = []
    for inner in loop.loops()[1:]:
        if isinstance(inner.statement, Loop) and analysis.work.trips(inner.statement) <= _FEW_TRIPS:
            continue
        if not (found and found[-1].holds(inner)) and analysis.report(inner).verdict.approved:
            found.append(inner)
    reports = sorted(map(analysis.report, found), key=lambda report: -report.work)
    return [f"{report.name} (line {report.line}, {report.verdict})" for report in reports[:3]]
