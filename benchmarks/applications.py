"""How an application fares as it comes, beside the OpenMP that its authors wrote.

    python -m benchmarks.applications PATH... [--flags='-DMPI -Iinclude'] [--misses]

The authors' directives are removed, in memory. Every loop is then judged, and directives are
planned as by `parallelize --all --reorder-floats --reorder-errors`,
with no fact given.
"""

import argparse
import re
import time
from collections import Counter

from naraview.analysis import sentences
from naraview.analysis.program import Analysis
from naraview.analysis.survey import survey
from naraview.analysis.verdict import Verdict
from naraview.frontends.options import ReadOptions, checked
from naraview.frontends.project import Project, load_project
from naraview.transforms import Cause, plan_directives

_DIRECTIVE = re.compile(
    r"^(?:[ \t]*!|[c*])\$(?:omp|acc).*|^[ \t]*#[ \t]*pragma[ \t]+(?:omp|acc)\b(?:\\\r?\n|.)*",
    re.IGNORECASE | re.MULTILINE,
)


def threaded_loops(project: Project) -> set[tuple[str, int]]:
    """The file and line of each loop that OpenMP shares among threads."""
    analysis, places = Analysis(project), set()
    for routine in project.routines:
        for construct in (each for top in routine.constructs for each in top.walk()):
            if construct.tool == "omp" and construct.is_loop and construct.words != ("simd",):
                file, start = construct.span.file, construct.span.start
                loops = (loop for loop in analysis.loops(routine) if loop.span.file is file)
                if loop := next((loop for loop in loops if loop.span.start >= start), None):
                    places.add((file.path, loop.line))
    return places


def without_directives(project: Project) -> Project:
    """Each line keeps its number."""
    texts = {
        path: _DIRECTIVE.sub(lambda found: re.sub(r"[^\r\n]", "", found[0]), file.text)
        for path, file in project.files.items()
        if _DIRECTIVE.search(file.text)
    }
    return project.with_texts(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--flags", action="append", default=[], help="those of the build")
    parser.add_argument("--misses", action="store_true", help="list them, with the unknown loops")
    options = parser.parse_args()
    started = time.process_time()
    reading = checked(ReadOptions(flags=" ".join(["-O2", *options.flags])))
    project = load_project(options.paths, reading)
    theirs = threaded_loops(project)
    analysis = Analysis(without_directives(project))
    reports = survey(analysis, 1)
    unknown = [report for report in reports if report.verdict is Verdict.UNKNOWN]
    lines = sum(len(file.line_starts) for file in project.sources)
    print(f"{lines} lines, {len(project.problems)} problems, {len(reports)} loops, ", end="")
    print(f"{len(unknown)} unknown ({len(unknown) / max(len(reports), 1):.1%})")
    if options.misses:
        print(*(f"problem {problem}" for problem in project.problems), sep="\n")
        for report in unknown:
            print(f"unknown {report.file}:{report.line} {sentences.summary(report)}", flush=True)
    plan = plan_directives(analysis, reorder_floats=True, reorder_errors=True, every_size=True)
    outcomes = {(each.file, each.line): each for each in reversed(plan.outcomes)}
    causes: Counter[str] = Counter()
    for place in sorted(theirs):
        outcome = outcomes.get(place)
        cause = (outcome.cause or "") if outcome else "only in a build with the authors' directives"
        causes[cause] += 1
        if options.misses and cause:
            print(f"missed {place[0]}:{place[1]} {cause}: {outcome.detail if outcome else ''}")
    again, inside = causes.pop("", 0), causes.pop(Cause.INSIDE, 0)
    print(f"Of the authors' {len(theirs)} loops, {again} get a directive again, ", end="")
    print(f"and {inside} more run inside a loop that gets one.")
    for cause, count in causes.most_common():
        print(f"{count:6} {cause}")
    print(f"{time.process_time() - started:.0f} CPU seconds")


if __name__ == "__main__":
    main()
