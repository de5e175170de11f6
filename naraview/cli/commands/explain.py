"""`naraview explain`"""

from collections.abc import Iterator, Sequence
from shlex import join, quote
from typing import TYPE_CHECKING

from naraview.cli.sources import SourceOptions, read_analysis, warn_of_idle_facts
from naraview.cli.terminal import show
from naraview.errors import NaraViewError

if TYPE_CHECKING:
    from naraview.analysis.htg import Node
    from naraview.analysis.program import Analysis
    from naraview.analysis.verdict import Audit, Dependence, LoopReport, RegionReport, Site

_FEW_TRIPS = 3
_MOST_RACES = 3


def explain(loop: str, /, *sources: str, reading: SourceOptions | None = None) -> int:
    """Say why a loop has its verdict, and what to do about it.

    Parameters
    ----------
    loop
        FILE:LINE, FILE:NAME, or the name that `naraview loops` prints. The line of a parallel
        region gives that region's audit.
    sources
        More files and folders to read, such as those of the routines that it calls.
    """
    from naraview.analysis.lookup import files_at, find_loop, split_target

    path = split_target(loop)[0]
    analysis = read_analysis([*filter(None, [path]), *sources] or ["."], reading)
    if analysis.project.sources and (region := _region_at(analysis, loop)):
        title = f"{region.file}:{region.line}  {region.construct} in {region.routine}"
        show("\n".join([title, *_audit_lines(analysis, region.audit, region.file)]))
    elif analysis.project.sources:
        others = sources if path or sources else ["."] * (len(analysis.project.sources) > 1)
        node = find_loop(analysis, loop)
        others = [other for other in others if files_at(analysis, other) != [node.span.file]]
        show("\n".join(_explanation(analysis, node, others)))
        warn_of_idle_facts(reading, [analysis.report(node)])
    return NaraViewError.exit_status if analysis.problems else 0


def _region_at(analysis: "Analysis", target: str) -> "RegionReport | None":
    """The one whose directive is on a line, or which holds it outside any loop."""
    from naraview.analysis.htg import Kind
    from naraview.analysis.lookup import node_at

    path, _, line = target.rpartition(":")
    if not (path and line.isdecimal()):
        return None
    node = node_at(analysis, path, int(line))
    for region in analysis.audit(node.routine).regions:
        is_held = node.kind is not Kind.LOOP and region.line <= int(line) <= region.end_line
        if region.line == int(line) or is_held:
            return region
    return None


def _audit_lines(analysis: "Analysis", audit: "Audit", file: str) -> Iterator[str]:
    from naraview.analysis import sentences

    yield f"\n{sentences.audit_sentence(audit)}"
    yield from (f"  - {sentences.finding_sentence(finding, file)}" for finding in audit.findings)
    for race in audit.races[:_MOST_RACES]:
        yield f"\n{sentences.race_sentence(race)}"
        yield from _marked(analysis, race)
    for patch in dict.fromkeys(finding.patch for finding in audit.findings if finding.patch):
        yield f"\nThis patch changes the clauses (apply it with patch -p0):\n{patch.rstrip()}"


def _explanation(analysis: "Analysis", loop: "Node", others: Sequence[str]) -> Iterator[str]:
    from naraview.analysis import sentences
    from naraview.transforms import Refusal, step_diff, suggest

    report, file = analysis.full_report(loop), loop.span.file
    yield f"{report.file}:{report.line}  {report.name}  {report.verdict}"
    yield sentences.headline(report)
    yield f"\n{loop.line:>6} | {file.line_text(loop.line).expandtabs(8)}"
    blocked = not report.verdict.approved
    aside = [one for one in report.dependences if one.removable and blocked]
    by_variable: dict[str, list[Dependence]] = {}
    for dependence in (one for one in report.dependences if one not in aside):
        by_variable.setdefault(dependence.variable, []).append(dependence)
    for dependence, *more in by_variable.values():
        yield f"\n{sentences.dependence_sentence(dependence)}"
        if dependence.witness:
            yield sentences.witness_sentence(dependence)
        yield from _marked(analysis, dependence)
        if kinds := dict.fromkeys(one.kind for one in more if one.kind != dependence.kind):
            yield f"It has {' and '.join(kinds)} dependences too."
    for reason in report.reasons:
        yield f"\nLine {reason.line}: {reason.message}."
        if reason.line != loop.line and reason.line <= len(file.line_starts):
            yield f"{reason.line:>6} | {file.line_text(reason.line).expandtabs(8)}"
    if names := ", ".join(dict.fromkeys(one.variable for one in aside)):
        yield f"\nNot in the way, since a remedy such as a private copy would do: {names}."
    if report.audit:
        yield from _audit_lines(analysis, report.audit, report.file)
    advice = [] if report.audit else sentences.remedy_sentences(report.remedies)
    if not blocked and not report.audit:
        step = sentences.directive_step(report)
        try:
            step_diff(analysis, loop, step)
            advice.append(f"Try: {_command(report, (step,), others)}")
        except Refusal as refusal:
            advice.append(f"A directive needs your hand: {refusal}.")
    if chain := suggest(analysis, loop):
        advice.append(f"Try: {_command(report, chain, others)}")
    if facts := sentences.facts_to_state(report):
        advice.append(f"If it is true, add {' '.join(f'--assume {quote(fact)}' for fact in facts)}")
    if blocked and (inside := _approved_inside(analysis, loop)):
        advice.append(f"Look inside it, at {', '.join(inside)}.")
    for title, items in (("What to do", advice), ("Assumed", report.assumptions)):
        if items:
            yield f"\n{title}:"
            yield from (f"  - {item}" for item in items)


def _approved_inside(analysis: "Analysis", loop: "Node") -> list[str]:
    """The outermost approved loops in it that are worth threads: three, by their work."""
    from naraview.frontends.ir import Loop

    found: list[Node] = []
    for inner in loop.loops()[1:]:
        if isinstance(inner.statement, Loop) and analysis.work.trips(inner.statement) <= _FEW_TRIPS:
            continue
        if not (found and found[-1].holds(inner)) and analysis.report(inner).verdict.approved:
            found.append(inner)
    reports = sorted(map(analysis.report, found), key=lambda report: -report.work)
    return [f"{report.name} (line {report.line}, {report.verdict})" for report in reports[:3]]


def _command(report: "LoopReport", steps: tuple[str, ...], others: Sequence[str]) -> str:
    more = [word for path in others for word in ("--with", path)]
    return join(["naraview", "apply", f"{report.file}:{report.line}", *steps, *more])


def _marked(analysis: "Analysis", dependence: "Dependence") -> Iterator[str]:
    """Each line once, with a mark under each reference."""
    lines: dict[tuple[str, int], list[Site]] = {}
    for site in sorted({dependence.source, dependence.sink}, key=lambda site: site.start):
        lines.setdefault((site.file, site.line), []).append(site)
    for (path, line), sites in lines.items():
        file = analysis.project.files[path]
        text, start = file.line_text(line), file.line_starts[line - 1]
        marks = ""
        for site in sites:
            left, right = (len(text[: at - start].expandtabs(8)) for at in (site.start, site.end))
            marks = marks.ljust(left).ljust(right, "^")
        yield f"{line:>6} | {text.expandtabs(8)}"
        yield f"{'':>6} | {marks}"
