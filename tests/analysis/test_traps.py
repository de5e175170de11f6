"""Each loop in `traps/` that has a comment `!= VERDICT REMEDY...` must get just that."""

import csv
import re
from pathlib import Path

import pytest

from naraview.analysis.lookup import find_loop
from naraview.analysis.program import Analysis
from naraview.frontends.project import load_project, project_from_text

HERE = Path(__file__).parent
CASES = list(
    csv.DictReader((HERE / "cases" / "cases.tsv").read_text().splitlines(), delimiter="\t")
)


def outcome(report):
    subjects = ((r.kind, r.part or r.variable or r.condition) for r in report.remedies)
    remedies = (f"{kind}:{subject.replace(' ', '')}" for kind, subject in subjects)
    return " ".join([report.verdict, *sorted(remedies)])


@pytest.mark.parametrize("path", sorted((HERE / "traps").iterdir()), ids=lambda path: path.name)
def test_trap(path):
    analysis = Analysis(load_project([path]))
    assert not analysis.problems
    lines = enumerate(path.read_text().splitlines(), 1)
    wanted = {n: found[1] for n, line in lines if (found := re.search(r"!= (.*)", line))}
    reports = {loop.line: analysis.report(loop) for loop in analysis.loops()}
    assert {line: outcome(reports[line]) for line in wanted} == wanted
    for report in reports.values():
        blocking = [d for d in report.dependences if d.witness and not d.removable]
        assert report.verdict.approved or report.reasons or blocking
        assert not (blocking and report.verdict != "serial")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(case):
    path = HERE / "cases" / case["file"]
    analysis = Analysis(load_project([path]))
    report = analysis.report(find_loop(analysis, f"{path}:{case['line']}"))
    answers = [" ".join([case["verdict"], *sorted(a.split())]) for a in case["remedy"].split("|")]
    assert outcome(report) in answers


@pytest.mark.parametrize("body", ["x%a(i + 5, 2) = 1; x%a(i + 4, 2) = 2", "y(i)%p = i"])
def test_components_of_a_missing_type_may_be_anything(body):
    start = "subroutine s(x, y, n)\nuse gone, only: t\ntype(t) x, y(n)"
    analysis = Analysis(project_from_text(f"{start}\ndo i = 1, n\n{body}\nend do\nend"))
    assert analysis.report(analysis.loops()[0]).verdict == "unknown"
