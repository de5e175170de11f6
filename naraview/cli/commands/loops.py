"""`naraview loops`"""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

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

if TYPE_CHECKING:
    from naraview.analysis.verdict import LoopReport, RegionReport

Kind = Literal["parallel", "fixable", "serial", "unknown"]


def loops(
    *paths: str,
    format: Literal["table", "json", "sarif"] = "table",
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
        How to print the verdicts.
    sort
        In the order of the source, or with the most estimated work first.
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
    listed = _outermost(everything) if outermost else everything
    reports = [report for report in listed if not only or report.verdict in only]
    if sort == "work" or top is not None:
        reports = sorted(reports, key=lambda report: -report.work)[:top]
    if format == "table":
        _print_table(reports, everything, regions)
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
    return NaraViewError.exit_status if analysis.problems or failed else 0


def _kinds(lists: tuple[str, ...]) -> list[str]:
    from naraview.analysis.verdict import STATUS_OF, Verdict
    from naraview.names import unknown

    known = {*map(str, Verdict), *STATUS_OF, *STATUS_OF.values()} - {"doubt"}
    kinds = [kind for text in lists for kind in text.lower().replace(",", " ").split()]
    for kind in (each for each in kinds if each not in known):
        raise UsageError(f"--fail-on: {unknown('verdict or audit', kind, known)}")
    return list(dict.fromkeys(kinds))


def _outermost(reports: "list[LoopReport]") -> "list[LoopReport]":
    """They come in the order of the source, each after the loops around it."""
    kept: list[LoopReport] = []
    for report in reports:
        if not (kept and kept[-1].verdict.approved and report.depth > kept[-1].depth):
            kept.append(report)
    return kept


def _print_table(
    reports: "list[LoopReport]", everything: "list[LoopReport]", regions: "list[RegionReport]"
) -> None:
    from collections import Counter

    from naraview.analysis import sentences
    from naraview.analysis.verdict import Verdict

    rows = [("PLACE", "LOOP", "VERDICT", "WORK", "")]
    for report in reports:
        detail = sentences.summary(report)
        if report.audit:
            detail = f"[{sentences.audit_tag(report.audit)}] {detail}"
        place, work = f"{report.file}:{report.line}", sentences.amount(report.work)
        if report.observed:
            tag, work = sentences.observed_tag(report.observed), f"{report.observed.share:.1%}"
            detail = f"[{tag}] " * bool(tag) + detail
        rows.append((place, report.name, report.verdict, work, detail))
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["  ".join([*map(str.ljust, row, widths), row[4]]).rstrip() for row in rows]
    counts = Counter(report.verdict for report in everything)
    total = f"{len(everything)} loop{'s' * (len(everything) != 1)}"
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    audits = [*_audit_lines(everything, regions)]
    show("\n".join([*(lines if reports else []), *audits, f"{total}: {tally}" if tally else total]))


def _audit_lines(reports: "list[LoopReport]", regions: "list[RegionReport]") -> Iterator[str]:
    """Each region, and then each finding that is more than a doubt, once."""
    from naraview.analysis import sentences

    for region in regions:
        what = f"{region.construct} in {region.routine}"
        yield f"{region.file}:{region.line}  {what}  [{sentences.audit_tag(region.audit)}]"
    audits = [each.audit for each in regions] + [each.audit for each in reports if each.audit]
    findings = {f: None for audit in audits for f in audit.findings if f.kind != "doubt"}
    for finding in sorted(findings, key=lambda each: (each.file, each.line)):
        yield f"{finding.file}:{finding.line}: {finding.kind}: {finding.message}"
