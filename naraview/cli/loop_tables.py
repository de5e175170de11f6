"""The table that `loops` prints. In a terminal, each row fits one line."""

from collections import Counter
from collections.abc import Iterator, Sequence

from naraview.analysis import sentences
from naraview.analysis.verdict import Audit, LoopReport, RegionReport, Verdict
from naraview.cli.terminal import cells, columns, cut

_UNREMARKABLE = ("safe", "unproven")


def lines(
    reports: Sequence[LoopReport],
    everything: Sequence[LoopReport],
    regions: Sequence[RegionReport],
    is_chosen: bool,
) -> Iterator[str]:
    """`is_chosen`: the user has asked for only some of the loops."""
    yield from rows(reports)
    for region in regions:
        if not (is_chosen and region.audit.status in _UNREMARKABLE):
            what = f"{region.construct} in {region.routine}  [{sentences.audit_tag(region.audit)}]"
            yield cut(f"{region.file}:{region.line}  {what}", columns(), keep_end=True)
    found = {f: None for audit in audits(everything, regions) for f in audit.findings}
    for finding in sorted(found, key=lambda each: (each.file, each.line)):
        if finding.kind != "doubt":
            text = f"{finding.file}:{finding.line}: {finding.kind}: {finding.message}"
            yield cut(text, columns())
    yield tally(everything)


def rows(reports: Sequence[LoopReport]) -> Iterator[str]:
    room = columns()
    table = [("PLACE", "LOOP", "VERDICT", "WORK", "")] if reports else []
    for report in reports:
        detail = sentences.summary(report)
        if report.audit:
            detail = f"[{sentences.audit_tag(report.audit)}] {detail}"
        work = sentences.amount(report.work)
        if report.observed:
            tag, work = sentences.observed_tag(report.observed), f"{report.observed.share:.1%}"
            detail = f"[{tag}] " * bool(tag) + detail
        place = cut(f"{report.file}:{report.line}", room and room * 3 // 10, keep_end=True)
        name = cut(report.name, room and room // 5, keep_end=True)
        table.append((place, name, report.verdict, work, detail))
    widths = [max(map(cells, column)) for column in zip(*table, strict=True)]
    for row in table:
        padded = (text + " " * (w - cells(text)) for text, w in zip(row, widths, strict=True))
        yield cut("  ".join(padded).rstrip(), room)


def tally(reports: Sequence[LoopReport]) -> str:
    counts = Counter(report.verdict for report in reports)
    kinds = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    return f"{len(reports)} loop{'s' * (len(reports) != 1)}" + f": {kinds}" * bool(kinds)


def audits(reports: Sequence[LoopReport], regions: Sequence[RegionReport]) -> list[Audit]:
    return [each.audit for each in regions] + [each.audit for each in reports if each.audit]


def outermost(reports: Sequence[LoopReport]) -> list[LoopReport]:
    """They come in the order of the source, each after the loops around it."""
    kept: list[LoopReport] = []
    for report in reports:
        if not (kept and kept[-1].verdict.approved and report.depth > kept[-1].depth):
            kept.append(report)
    return kept
