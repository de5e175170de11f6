"""`naraview loops`"""

import json
import sys
from typing import Annotated, Literal

from cyclopts import Parameter

from naraview.cli.cluster import on_cluster
from naraview.cli.sources import (
    Jobs,
    SourceOptions,
    progress_meter,
    read_analysis,
    warn_of_idle_facts,
    warn_of_refutations,
)
from naraview.cli.terminal import show
from naraview.errors import NaraViewError, UsageError

_SCREENFUL = 40
Kind = Literal["parallel", "fixable", "serial", "unknown"]


def loops(
    *paths: str,
    format: Literal["summary", "table", "json", "sarif"] | None = None,
    sort: Literal["source", "work"] = "source",
    top: int | None = None,
    only: Annotated[tuple[Kind, ...], Parameter(show_default=False)] = (),
    outermost: bool = False,
    fail_on: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    jobs: Jobs = None,
    scheduler: str | None = None,
    reading: SourceOptions | None = None,
) -> int:
    """Give each loop its verdict.

    Parameters
    ----------
    paths
        Source files and folders.
    format
        How to print the verdicts. By default a table, or in a terminal a summary of a project.
    sort
        In the order of the source, or with the most work first.
    top
        Print only this many loops, those with the most work.
    only
        Print only the loops with this verdict. May be repeated.
    outermost
        Leave out the loops inside one that is parallel or fixable.
    fail_on
        Exit with status 1 if one of these occurs, as in race,clause: a verdict, the status of
        an audit, or the warnings stack, flag and cache.
    scheduler
        The address of a Dask scheduler whose workers see the same files.
    """
    from naraview.analysis.survey import survey
    from naraview.analysis.workers import Cluster
    from naraview.cli import loop_summary, loop_tables

    reading = reading or SourceOptions()
    if (top or 0) < 0:
        raise UsageError("--top cannot be negative")
    failing = _kinds(fail_on)
    analysis = read_analysis(paths, reading)
    workers = Cluster(paths, reading.read_options()) if scheduler else jobs
    with on_cluster(scheduler):
        everything = survey(analysis, workers, progress_meter("Judging routines"))
    regions = analysis.regions()
    warn_of_idle_facts(reading, everything)
    warn_of_refutations(everything)
    listed = loop_tables.outermost(everything) if outermost else everything
    reports = [report for report in listed if not only or report.verdict in only]
    if sort == "work" or top is not None:
        reports = sorted(reports, key=lambda report: -report.work)[:top]
    is_chosen = bool(only) or outermost or top is not None
    if format is None and sys.stdout.isatty() and not is_chosen and sort == "source":
        format = "summary" if len(everything) > _SCREENFUL else "table"
    if format == "summary":
        show("\n".join(loop_summary.lines(everything, regions, paths, reading.words(), top)))
    elif format in (None, "table"):
        show("\n".join(loop_tables.lines(reports, everything, regions, is_chosen)))
    else:
        from importlib.metadata import version

        from naraview.analysis.json_and_sarif import as_json, as_sarif

        problems = analysis.problems
        if format == "json":
            print(json.dumps(as_json(reports, problems, regions)))
        else:
            print(json.dumps(as_sarif(reports, problems, version("naraview"), regions, everything)))
    audits = [each.audit for each in regions] + [each.audit for each in everything if each.audit]
    found: set[str] = {report.verdict for report in everything} | {a.status for a in audits}
    found |= {finding.kind for audit in audits for finding in audit.findings}
    if failed := [kind for kind in failing if kind in found]:
        print(f"naraview: found what --fail-on names: {', '.join(failed)}", file=sys.stderr)
    faults = [problem for problem in analysis.problems if not (failing and problem.is_gap)]
    return NaraViewError.exit_status if faults or failed else 0


def _kinds(lists: tuple[str, ...]) -> list[str]:
    from naraview.analysis.verdict import STATUS_OF, Verdict
    from naraview.names import unknown

    known = {*map(str, Verdict), *STATUS_OF, *STATUS_OF.values()} - {"doubt"}
    kinds = [kind for text in lists for kind in text.lower().replace(",", " ").split()]
    for kind in (each for each in kinds if each not in known):
        raise UsageError(f"--fail-on: {unknown('verdict or audit', kind, known)}")
    return list(dict.fromkeys(kinds))
