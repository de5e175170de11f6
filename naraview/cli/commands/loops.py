"""`naraview loops`"""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from naraview.cli.cluster import on_cluster
from naraview.cli.sources import (
    Jobs,
    SourceOptions,
    progress_meter,
    read_analysis,
    warn_of_idle_facts,
)
from naraview.cli.terminal import show
from naraview.errors import NaraViewError, UsageError

if TYPE_CHECKING:
    from naraview.analysis.verdict import LoopReport

Kind = Literal["parallel", "fixable", "serial", "unknown"]


def loops(
    *paths: str,
    format: Literal["table", "json", "sarif"] = "table",
    sort: Literal["source", "work"] = "source",
    top: int | None = None,
    only: Annotated[tuple[Kind, ...], Parameter(show_default=False)] = (),
    outermost: bool = False,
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
        How to print the verdicts.
    sort
        In the order of the source, or with the most estimated work first.
    top
        Print only this many loops, those with the most work.
    only
        Print only the loops with this verdict. May be repeated.
    outermost
        Leave out the loops inside one that is parallel or fixable.
    scheduler
        The address of a Dask scheduler whose workers see the same files.
    """
    from naraview.analysis.survey import survey
    from naraview.analysis.workers import Cluster

    reading = reading or SourceOptions()
    if (top or 0) < 0:
        raise UsageError("--top cannot be negative")
    analysis = read_analysis(paths, reading)
    workers = Cluster(paths, reading.read_options()) if scheduler else jobs
    with on_cluster(scheduler):
        everything = survey(analysis, workers, progress_meter("Judging routines"))
    warn_of_idle_facts(reading, everything)
    listed = _outermost(everything) if outermost else everything
    reports = [report for report in listed if not only or report.verdict in only]
    if sort == "work" or top is not None:
        reports = sorted(reports, key=lambda report: -report.work)[:top]
    if format == "table":
        _print_table(reports, everything)
    else:
        from importlib.metadata import version

        from naraview.analysis.json_and_sarif import as_json, as_sarif

        problems = analysis.problems
        if format == "json":
            print(json.dumps(as_json(reports, problems)))
        else:
            print(json.dumps(as_sarif(reports, problems, version("naraview"))))
    return NaraViewError.exit_status if analysis.problems else 0


def _outermost(reports: "list[LoopReport]") -> "list[LoopReport]":
    """They come in the order of the source, each after the loops around it."""
    kept: list[LoopReport] = []
    for report in reports:
        if not (kept and kept[-1].verdict.approved and report.depth > kept[-1].depth):
            kept.append(report)
    return kept


def _print_table(reports: "list[LoopReport]", everything: "list[LoopReport]") -> None:
    from collections import Counter

    from naraview.analysis import sentences
    from naraview.analysis.verdict import Verdict

    rows = [("PLACE", "LOOP", "VERDICT", "WORK", "")]
    for report in reports:
        detail = sentences.summary(report)
        if report.audit:
            detail = f"[OpenMP: {report.audit.status}] {detail}"
        place = f"{report.file}:{report.line}"
        rows.append((place, report.name, report.verdict, sentences.amount(report.work), detail))
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["  ".join([*map(str.ljust, row, widths), row[4]]).rstrip() for row in rows]
    counts = Counter(report.verdict for report in everything)
    total = f"{len(everything)} loop{'s' * (len(everything) != 1)}"
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    show("\n".join([*(lines if reports else []), f"{total}: {tally}" if tally else total]))
