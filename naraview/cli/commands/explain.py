"""`naraview explain`"""

from collections.abc import Iterator, Sequence
from shlex import join
from typing import TYPE_CHECKING

from naraview.cli.sources import SourceOptions, read_analysis, warn_of_encoding, warn_of_idle_facts
from naraview.cli.terminal import cells, show
from naraview.errors import NaraViewError

if TYPE_CHECKING:
    from naraview.analysis.htg import Node
    from naraview.analysis.program import Analysis
    from naraview.analysis.verdict import Audit, Dependence, LoopReport, RegionReport, Site

_MOST_RACES = _MOST_POSSIBLE = 3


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
        more = [word for other in others for word in ("--with", other)]
        more += (reading or SourceOptions()).words()
        show("\n".join(_explanation(analysis, node, more)))
        warn_of_encoding(analysis.project)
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
    yield from (f"  - {sentences.reason_sentence(finding, file)}" for finding in audit.findings)
    for race in audit.races[:_MOST_RACES]:
        yield f"\n{sentences.race_sentence(race)}"
        yield from _marked(analysis, race)
    for patch in dict.fromkeys(finding.patch for finding in audit.findings if finding.patch):
        yield f"\nThis patch changes the clauses (apply it with patch -p0):\n{patch.rstrip()}"


def _explanation(analysis: "Analysis", loop: "Node", more: Sequence[str]) -> Iterator[str]:
    from naraview.analysis import explanation, sentences
    from naraview.transforms import Refusal, step_diff, suggest, ways_of, why_inner_first

    report, file = analysis.full_report(loop), loop.span.file
    yield f"{report.file}:{report.line}  {report.name}  {report.verdict}"
    yield sentences.headline(report)
    yield f"\n{loop.line:>6} | {file.shown_line(loop.line).expandtabs(8)}"
    blocked = not report.verdict.approved
    carried = explanation.carried(report)
    possible = [one for one in carried if blocked and not one.dependence.witness][_MOST_POSSIBLE:]
    for dependence, other_kinds in (one for one in carried if one not in possible):
        yield f"\n{sentences.dependence_sentence(dependence)}"
        if dependence.witness:
            yield sentences.witness_sentence(dependence)
        yield from _marked(analysis, dependence)
        yield from _in_callees(analysis, dependence)
        if other_kinds:
            yield other_kinds
    if possible:
        names = ", ".join(one.dependence.variable for one in possible)
        yield f"\nThere are possible dependences on these too: {names}."
    for reason in explanation.reasons(report):
        yield f"\n{sentences.reason_sentence(reason, report.file)}"
        own = analysis.project.files.get(reason.file, file)
        if (own, reason.line) != (file, loop.line) and reason.line <= len(own.line_starts):
            yield f"{reason.line:>6} | {own.shown_line(reason.line).expandtabs(8)}"
    if aside := explanation.aside(report):
        yield f"\n{aside}"
    if observed := sentences.observed_sentences(report):
        yield "\n" + "\n".join(observed)
    if report.audit:
        yield from _audit_lines(analysis, report.audit, report.file)
    advice = [] if report.audit else sentences.remedy_sentences(report.remedies)
    if not blocked and not report.audit:
        step = sentences.directive_step(report)
        try:
            step_diff(analysis, loop, step)
            advice.append(f"Try: {_command(report, (step,), more)}")
        except Refusal as refusal:
            advice.append(f"NaraView cannot write its directive: {refusal}.")
    if ways := () if report.audit else ways_of(analysis, loop):
        advice.append(f"If `naraview parallelize` chooses this loop, it {' and '.join(ways)}.")
    if why := not (blocked or report.audit) and why_inner_first(analysis, loop):
        advice.append(f"`naraview parallelize` tries the loops inside it first, since {why}.")
    if chain := suggest(analysis, loop):
        advice.append(f"Try: {_command(report, chain, more)}")
    advice += explanation.leads(analysis, loop, report)
    for title, items in (("What to do", advice), ("Assumed", report.assumptions)):
        if items:
            yield f"\n{title}:"
            yield from (f"  - {item}" for item in items)


def _command(report: "LoopReport", steps: tuple[str, ...], more: Sequence[str]) -> str:
    return join(["naraview", "apply", f"{report.file}:{report.line}", *steps, *more])


def _marked(analysis: "Analysis", dependence: "Dependence") -> Iterator[str]:
    """Each line once, with a mark under each reference."""
    lines: dict[tuple[str, int], list[Site]] = {}
    for site in sorted({dependence.source, dependence.sink}, key=lambda site: site.start):
        lines.setdefault((site.file, site.line), []).append(site)
    for (path, line), sites in lines.items():
        file = analysis.project.files[path]
        text, marks = file.shown_line(line), ""
        for site in sites:
            columns = (file.shown_column(line, at) for at in (site.start, site.end))
            left, right = (cells(text[:column].expandtabs(8)) for column in columns)
            marks = marks.ljust(left).ljust(right, "^")
        yield f"{line:>6} | {text.expandtabs(8)}"
        yield f"{'':>6} | {marks}"


def _in_callees(analysis: "Analysis", dependence: "Dependence") -> Iterator[str]:
    """The lines that make the accesses, where the loop itself only has a call."""
    sites = (dependence.source, dependence.sink)
    for place in dict.fromkeys(s.elsewhere for s in sites if s.elsewhere != f"{s.file}:{s.line}"):
        path, _, line = place.rpartition(":")
        if file := analysis.project.files.get(path):
            yield f"{'':>6} | {place}: {file.shown_line(int(line)).strip()}"
