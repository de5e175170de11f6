"""`naraview explain`"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from naraview.cli.sources import SourceOptions, read_analysis
from naraview.cli.terminal import show
from naraview.errors import NaraViewError

if TYPE_CHECKING:
    from naraview.analysis.htg import Node
    from naraview.analysis.program import Analysis
    from naraview.analysis.verdict import Dependence, Site


def explain(loop: str, /, *sources: str, reading: SourceOptions | None = None) -> int:
    """Say why a loop has its verdict, and what to do about it.

    Parameters
    ----------
    loop
        FILE:LINE, FILE:NAME, or the name that `naraview loops` prints.
    sources
        More files and folders to read, such as those of the routines that it calls.
    """
    path = loop.rpartition(":")[0] or (loop if os.path.isfile(loop) else "")
    analysis = read_analysis([*filter(None, [path]), *sources] or ["."], reading)
    if analysis.project.sources:
        show("\n".join(_explanation(analysis, analysis.find_loop(loop))))
    return NaraViewError.exit_status if analysis.problems else 0


def _explanation(analysis: "Analysis", loop: "Node") -> Iterator[str]:
    from naraview.analysis import wording
    from naraview.transforms import suggest

    report, file = analysis.report(loop), loop.span.file
    yield f"{report.file}:{report.line}  {report.name}  {report.verdict}"
    yield wording.headline(report)
    yield f"\n{loop.line:>6} | {file.line_text(loop.line).expandtabs(8)}"
    for dependence in report.dependences:
        yield f"\n{wording.dependence_sentence(dependence)}"
        if dependence.witness:
            yield wording.witness_sentence(dependence, file.language)
        yield from _marked(analysis, dependence)
    for reason in report.reasons:
        yield f"\nLine {reason.line}: {reason.message}."
        if reason.line != loop.line and reason.line <= len(file.line_starts):
            yield f"{reason.line:>6} | {file.line_text(reason.line).expandtabs(8)}"
    if report.audit:
        yield f"\n{wording.audit_sentence(report.audit)}"
        yield from (f"  - Line {f.line}: {f.message}." for f in report.audit.findings)
    advice = [wording.remedy_sentence(remedy) for remedy in report.remedies]
    if not report.verdict.approved:
        chains = [suggest(analysis, loop)]
    else:
        chains = [
            *((step,) for step in report.suggestions[:1]),
            *[("openmp",)] * (not report.audit),
        ]
    advice += [f"Try: {_command(report.file, report.line, chain)}" for chain in chains if chain]
    for title, items in (("What to do", advice), ("Assumed", report.assumptions)):
        if items:
            yield f"\n{title}:"
            yield from (f"  - {item}" for item in items)


def _command(file: str, line: int, steps: tuple[str, ...]) -> str:
    import shlex

    return shlex.join(["naraview", "apply", f"{file}:{line}", *steps])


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
