"""What `loops` says of a whole project: its costliest nests, the causes, and what to run next."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from shlex import join

from naraview.analysis.verdict import STATUS_OF, LoopReport, RegionReport, Verdict
from naraview.cli import loop_tables
from naraview.cli.terminal import columns, cut

_NESTS, _CAUSES = 10, 8
_COSTLY = 0.05
_PLACE = re.compile(r"^this call leads to .*?:\d+, where |^perhaps ")
_KINDS = {
    r"must keep their order|input or output": "input, output or other calls that keep their order",
    r"may stop": "the program may stop",
    r"^the call at .* overlap": "two arguments of a call may overlap",
    r"may share storage|rows of .* overlap|may have the same target": "two pointers may overlap",
    r"^which element": "a subscript comes from an array, or its value is not known",
    r"too hard to compare": "the subscripts are too hard to compare",
    r"which parts of": "it is not known which elements a line touches",
    r"each thread has its own": "the program reads errno or the floating-point state",
    r"sets all of": "a work array may be only partly set",
    r"which the loop's test reads": "the body may change the loop's bound",
    r"another target|^the pointer components": "a pointer is given another target",
}
"""Causes that differ only in their names. Any other stands for itself."""


def lines(
    reports: Sequence[LoopReport],
    regions: Sequence[RegionReport],
    paths: Sequence[str],
    options: Sequence[str],
    top: int | None,
) -> Iterator[str]:
    ranked = sorted(loop_tables.outermost(reports), key=lambda report: -report.work)
    nests = [report for report in ranked if report.depth == 1 or report.verdict.approved]
    blocked = [report for report in ranked if not report.verdict.approved]
    yield loop_tables.tally(reports)
    if nests:
        yield "\nThe nests with the most work:"
        yield from loop_tables.rows(nests[: top or _NESTS])
        if not {"--observed", "--counts"}.intersection(word.partition("=")[0] for word in options):
            yield cut("WORK is a guess from the text. `naraview observe` measures it.", columns())
    for verdict in (Verdict.SERIAL, Verdict.UNKNOWN):
        yield from _causes([each for each in reports if each.verdict is verdict], verdict)
    audits = loop_tables.audits(reports, regions)
    if statuses := Counter(audit.status for audit in audits):
        known = dict.fromkeys(STATUS_OF.values())
        counts = ", ".join(f"{statuses[each]} {each}" for each in known if statuses[each])
        yield cut(f"\nDirectives already in the sources: {counts}", columns())

    def explain(file: str, line: int) -> str:
        others = (path for path in paths if path != file)
        return join(["naraview", "explain", f"{file}:{line}", *others, *options])

    places = [(each.file, each.audit) for each in ranked if each.audit]
    places += [(each.file, each.audit) for each in regions]
    races = [explain(file, audit.line) for file, audit in places if audit.status == "race"]
    free = [each for each in ranked if each.verdict.approved and not each.audit]
    steps = {
        "Look at a race": races,
        "Add directives": [join(["naraview", "parallelize", *paths, *options])] * bool(free),
        "See what blocks a loop": [explain(one.file, one.line) for one in _worth_a_look(blocked)],
        "List every loop": [join(["naraview", "loops", *paths, *options, "--format", "table"])],
    }
    yield "\nNext:"
    for purpose, commands in steps.items():
        if commands:  # a command is never cut
            yield from (f"  # {purpose}", f"  {commands[0]}")


def _worth_a_look(blocked: Sequence[LoopReport]) -> list[LoopReport]:
    """Among the costly, an unknown one may need only a fact. A time loop tells nobody anything."""
    costly = [each for each in blocked if each.work >= _COSTLY * blocked[0].work]
    return sorted(
        costly,
        key=lambda each: (
            each.verdict is not Verdict.UNKNOWN,
            bool(each.reasons),
            each is blocked[0],
        ),
    )


def _causes(reports: Sequence[LoopReport], verdict: Verdict) -> Iterator[str]:
    groups: dict[str, list[LoopReport]] = {}
    for report in reports:
        groups.setdefault(_cause(report), []).append(report)
    ordered = sorted(groups.items(), key=lambda group: -len(group[1]))
    if ordered:
        yield f"\nWhy loops are {verdict}, and the costliest of each kind:"
    for cause, some in ordered[:_CAUSES]:
        worst, room = max(some, key=lambda report: report.work), columns()
        place = cut(f"{worst.file}:{worst.line}", room and room - 9, keep_end=True)
        yield from textwrap.wrap(
            f"{cause} ({place})",
            room or 10**6,
            initial_indent=f"{len(some):5}  ",
            subsequent_indent=" " * 7,
            break_on_hyphens=False,
        )
    if rest := ordered[_CAUSES:]:
        yield f"{sum(len(some) for _, some in rest):5}  {len(rest)} other causes"


def _cause(report: LoopReport) -> str:
    blocking = next((each for each in report.dependences if each.blocks), None)
    if blocking and report.verdict is Verdict.SERIAL:
        if blocking.kind == "flow":
            return "an iteration reads what an earlier one wrote"
        return "an iteration overwrites what an earlier one read or wrote"
    message = _PLACE.sub("", report.reasons[0].message) if report.reasons else ""
    kinds = (kind for pattern, kind in _KINDS.items() if re.search(pattern, message))
    return next(kinds, message.partition("; ")[0])
