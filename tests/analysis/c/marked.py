"""C text whose loops carry their right verdicts: `for (...)  // fixable private(t)`."""

import re
import textwrap

from naraview.analysis import sentences
from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text

MARK = re.compile(r"// (parallel|fixable|serial|unknown|refused)(.*)")


def analysed(text, *assumptions):
    text = textwrap.dedent(text)
    return Analysis(project_from_text(text, "test.c", ReadOptions(assumptions=assumptions)))


def reports(text, *assumptions):
    analysis = analysed(text, *assumptions)
    assert analysis.problems == []
    return [analysis.report(loop) for loop in analysis.loops()]


def faults(analysis):
    """What follows the verdict is all the remedies, or else a part of the reason."""
    found, checked = [], 0
    for loop in analysis.loops():
        report, mark = analysis.report(loop), MARK.search(loop.span.file.line_text(loop.line))
        if mark:
            checked += 1
            summary, wanted = sentences.summary(report), mark[2].strip()
            if mark[1] == "refused":
                is_right = not report.verdict.approved
            elif report.verdict.approved:
                is_right = report.verdict == mark[1] and summary == wanted
            else:
                is_right = report.verdict == mark[1] and wanted in summary
            found += [f"line {loop.line}: {report.verdict} {summary}"] * (not is_right)
    marks = sum(len(MARK.findall(file.text)) for file in analysis.project.sources)
    return found + [f"{marks - checked} marked loops were not found"] * (marks != checked)
