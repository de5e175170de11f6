"""The overview: the whole program by cost, through calls and loops, and where to look next."""

from collections.abc import Iterator, Mapping, Sequence
from os.path import abspath, commonpath
from pathlib import Path
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.profile import LEAST_LEAD, Lead, Profile, speed_up
from naraview.analysis.program import Analysis
from naraview.analysis.sentences import audit_clause
from naraview.analysis.verdict import LoopReport, Verdict
from naraview.frontends.ir import Routine
from naraview.scenes import fonts
from naraview.scenes.layers import NO_NODE, Layer, lines, planes, text
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.blocker import blocker_of, runs_on_threads
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.wording import (
    counted,
    node_table,
    place_of,
    remedies_in_brief,
    short_name,
    verdict_word,
)

THREADS = 8
_WIDTH = 72.0
_PITCH, _HEIGHT, _GAP, _PADDING = 2.1, 1.85, 0.15, 0.4
_NARROWEST, _MOST_ROWS = 0.6, 20
_ALL_BUT = 0.98
"""A routine that leaves so much of its work to one callee shares that one's box."""
_NUMBERS = "①②③④⑤"
_PLAIN = ("src", "source", "lib", "program", "fortran", "c")
_NEARLY_ALL = 0.9
_MOST_BLOCKED, _MOST_BARE = 3, 2
_LEAD_PITCH = 2.9
_SHORTEST_STUB = 8
"""A name that would keep fewer letters is left out."""


class _Box(NamedTuple):
    node: Node | None
    """None for several small things."""
    name: str
    row: int
    start: float
    share: float
    is_enclosed: bool
    """By a threaded loop, so that its own verdict matters little."""


def overview_scene(
    analysis: Analysis,
    routines: Sequence[Routine],
    options: ViewOptions = DEFAULTS,
    width: float = _WIDTH,
) -> Scene:
    """`width` is in font sizes."""
    profile = Profile(analysis, routines)
    leads = leads_of(analysis, profile) if options.verdicts else []
    boxes = list(_boxes(profile, profile.entries, _Box(None, "", -1, 0, 1, False), width))
    verdicts = {
        box.node: _shown_verdict(analysis.report(box.node))
        for box in boxes
        if box.node and box.node.loop_name and options.verdicts
    }
    layers = _box_layers(boxes, verdicts, leads, width)
    layers |= _tag_layers(profile, boxes, leads, layers["names"], width)
    layers |= _lead_layers(analysis, profile, leads, width)
    paths = [abspath(routine.span.file.path) for routine in routines]
    parallel, basis = (
        profile.parallel,
        "Measured" if analysis.counts or profile.is_timed else "Estimated",
    )
    return Scene(
        layers,
        node_table([*(box.node for box in boxes if box.node), *(lead.loop for lead in leads)]),
        title=f"Where the work is in {_name_of(paths)}",
        subtitle=f"{basis}: {_percent(parallel)} can run in parallel now: at most "
        f"{_speed_up(parallel)} on {THREADS} threads"
        if options.verdicts
        else "",
        tone="text",
        notes=_notes(analysis, profile, len(routines)),
        legend=(
            LegendEntry("cell", "routine", "plane"),
            *(
                LegendEntry(str(v), f"{verdict_word(v)} loop", "plane")
                for v in Verdict
                if v in verdicts.values()
            ),
        ),
        flat=True,
    ).without(options.hide)


def leads_of(analysis: Analysis, profile: Profile) -> list[Lead]:
    """The costliest loops that are blocked or lack a sound directive; or else the costliest."""
    bare = [
        lead
        for lead in profile.ready
        if not any(_is_done(analysis.report(loop)) for loop in _nest(profile, lead.loop))
    ]
    both = sorted(
        [*profile.blocked()[:_MOST_BLOCKED], *bare[:_MOST_BARE]], key=lambda one: -one.share
    )
    return [lead for lead in both if lead.share >= LEAST_LEAD] or profile.ready[:1] or both[:1]


def _nest(profile: Profile, loop: Node) -> Iterator[Node]:
    """The loop, and those inside it that hold nearly all of its work."""
    yield loop
    for part, fraction in profile.parts(loop).items():
        if part.loop_name and fraction > _NEARLY_ALL:
            yield from _nest(profile, part)


def _is_done(report: LoopReport) -> bool:
    return runs_on_threads(report) or (report.audit is not None and report.audit.status == "safe")


def _shown_verdict(report: LoopReport) -> Verdict:
    """A loop whose directive has made its remedies has nothing left to fix."""
    return Verdict.PARALLEL if _is_done(report) else report.verdict


def _boxes(
    profile: Profile, parts: Mapping[Node, float], above: _Box, width: float
) -> Iterator[_Box]:
    """The costliest first. Those too narrow to see share one box."""
    start, small = above.start, []
    is_enclosed = above.is_enclosed or bool(above.node and profile.is_threaded(above.node))
    for part, fraction in sorted(parts.items(), key=lambda item: -item[1]):
        if (share := above.share * fraction) * width < _NARROWEST:
            small.append(share)
            continue
        node, names = part, [short_name(part) if part.loop_name else part.name]
        while not node.loop_name and (callee := _sole_callee(profile, node)):
            node, names = callee, [*names, callee.name]
        yield (
            box := _Box(
                node, " \N{RIGHTWARDS ARROW} ".join(names), above.row + 1, start, share, is_enclosed
            )
        )
        if box.row < _MOST_ROWS:
            yield from _boxes(profile, profile.parts(node), box, width)
        start += share
    if sum(small) * width >= _NARROWEST:
        yield _Box(None, f"{len(small):,} smaller", above.row + 1, start, sum(small), is_enclosed)


def _sole_callee(profile: Profile, routine: Node) -> Node | None:
    parts = profile.parts(routine).items()
    return next((part for part, own in parts if own >= _ALL_BUT and not part.loop_name), None)


def _box_layers(
    boxes: list[_Box], verdicts: Mapping[Node, Verdict], leads: list[Lead], width: float
) -> dict[str, Layer]:
    numbers = {lead.loop: number for lead, number in zip(leads, _NUMBERS, strict=False)}
    judged = [verdicts.get(box.node) if box.node else None for box in boxes]
    marks = [numbers.get(box.node, "") if box.node and not box.is_enclosed else "" for box in boxes]
    lit = [
        bool(mark or (verdict and verdict.approved and not box.is_enclosed))
        for box, verdict, mark in zip(boxes, judged, marks, strict=True)
    ]
    htg = [box.node.id if box.node else NO_NODE for box in boxes]
    return {
        "boxes": planes(
            [((box.start + box.share / 2) * width, -box.row * _PITCH) for box in boxes],
            [(box.share * width - _GAP, _HEIGHT) for box in boxes],
            [
                str(verdict or ("cell" if box.node else "unused"))
                for box, verdict in zip(boxes, judged, strict=True)
            ],
            opacity=[
                0.42 if is_lit else 0.14 if verdict else 0.9
                for is_lit, verdict in zip(lit, judged, strict=True)
            ],
            outline=[
                2.5 if mark else 1.0 * is_lit for mark, is_lit in zip(marks, lit, strict=True)
            ],
            htg=htg,
            name=[box.name for box in boxes],
            share=[_percent(box.share) for box in boxes],
            verdict=[str(verdict or "") for verdict in judged],
        ),
        "names": text(
            [(box.start * width + _PADDING, -box.row * _PITCH) for box in boxes],
            [_fitted(*parts, width) for parts in zip(boxes, judged, marks, strict=True)],
            ["muted" if box.is_enclosed or not box.node else "text" for box in boxes],
            face=["bold" if mark else "sans" for mark in marks],
            htg=htg,
        ),
    }


def _fitted(box: _Box, verdict: Verdict | None, number: str, width: float) -> str:
    """The fullest wording that fits."""
    room, face = box.share * width - 1.75 * _PADDING, "bold" if number else "sans"
    word = verdict_word(verdict) if verdict else ""
    last = box.name.rpartition(" ")[2] if box.node else box.name
    forms = [
        (number, box.name, _percent(box.share), word),
        (number, last, _percent(box.share), word[:1]),
        (number or word[:1], last),
        (number or last,),
    ]
    texts = [" ".join(filter(None, form)) for form in forms]
    stub = fonts.shorten(last, room) if box.node and not verdict and room > 1 else ""
    brief = stub if len(stub) > _SHORTEST_STUB else word[:1] * (room > 0.8)
    return next((one for one in texts if fonts.width(one, face) <= room), brief)


def _tag_layers(
    profile: Profile, boxes: list[_Box], leads: list[Lead], names: Layer, width: float
) -> dict[str, Layer]:
    """A number that no box has room for hangs under the chart, from the box that holds its loop."""
    starts, ends, numbers, htg = [], list[tuple[float, float]](), [], []
    for number, (loop, _) in zip(_NUMBERS, leads, strict=False):
        if any(name.startswith(number) for name in names["text"]):
            continue
        held = profile.fractions_in(loop)
        holders = ((held[box.node], box) for box in boxes if box.node and box.node in held)
        _, box = max(
            holders,
            key=lambda pair: (not pair[1].is_enclosed, pair[0], pair[1].share),
            default=(0, _Box(None, "", 0, 0, 1, False)),  # it is among the small entry points
        )
        x = (box.start + box.share) * width - min(box.share * width / 2, 0.5)
        near = (
            b for b in boxes if abs((b.start + b.share / 2) * width - x) < b.share * width / 2 + 0.6
        )
        y = -(max(one.row for one in (box, *near)) + 1) * _PITCH
        while any(abs(x - other[0]) < 1.2 and abs(y - other[1]) < 1 for other in ends):
            y -= _PITCH
        starts.append((x, -box.row * _PITCH - _HEIGHT / 2))
        ends.append((x, y))
        numbers.append(number)
        htg.append(loop.id)
    return {
        "tag lines": lines(starts, [(x, y + 0.6) for x, y in ends], "text", htg=htg),
        "tags": text(ends, numbers, align=0.5, face="bold", htg=htg),
    }


def _lead_layers(
    analysis: Analysis, profile: Profile, leads: list[Lead], width: float
) -> dict[str, Layer]:
    top = 2.9 + _LEAD_PITCH * len(leads)
    rows: list[tuple[float, float, str, str, str, int]] = []
    for number, (loop, share) in zip(_NUMBERS, leads, strict=False):
        report, y = analysis.report(loop), top - 1.7 - _LEAD_PITCH * (len(rows) // 3)
        verdict, whole = _shown_verdict(report), profile.share[loop]
        gain = f"{_percent(whole)} of the work"
        if verdict.approved:
            needs = remedies_in_brief(report)
            cause = "it only needs a directive" + f", with {needs}" * bool(needs)
            if report.audit:
                cause = audit_clause(report.audit)
        else:
            blocker = blocker_of(analysis, loop)
            cause = f"{blocker.cause} (line {blocker.ends[-1].line})" if blocker else ""
            if report.audit and not (blocker and blocker.is_race):
                cause += f"; {audit_clause(report.audit)}"
            speeds = (_speed_up(profile.parallel + more) for more in (0, share))
            gain += f", {_percent(share)} its own" * (_percent(share) != _percent(whole))
            gain += f"; if parallel, {' → '.join(speeds)}"
        room = width - fonts.width(gain) - 2
        head = fonts.shorten(f"{number} {place_of(loop)} in {loop.routine.name}", room, "bold")
        cause = fonts.shorten(f"{verdict_word(verdict)}: {cause}", width - 2)
        rows += [
            (0, y, head, "text", "bold", loop.id),
            (width - fonts.width(gain), y, gain, "muted", "sans", loop.id),
            (1.3, y - fonts.LINE_HEIGHT, cause, str(verdict), "sans", loop.id),
        ]
    is_done = all(_is_done(analysis.report(lead.loop)) for lead in leads)
    advice = "Nothing costly is blocked. The costliest loop:" if is_done else "Look at these next"
    rows += [(0, top, advice, "muted", "sans", NO_NODE)] * bool(rows)
    words, inks, faces, htg = ([row[column] for row in rows] for column in range(2, 6))
    return {"next": text([row[:2] for row in rows], words, inks, face=faces, htg=htg)}


def _notes(analysis: Analysis, profile: Profile, routines: int) -> tuple[str, ...]:
    basis = (
        "measured by a run's line counts"
        if analysis.counts
        else "estimated from the text, not measured"
    )
    width = "CPU time in the observed run" if profile.is_timed else f"work, {basis}"
    notes = [f"Width is {width}. Calls and loops nest downward"]
    if profile.brief >= LEAST_LEAD:
        notes.append(f"Another {_percent(profile.brief)} is in loops that end too soon for threads")
    if profile.is_timed and analysis.observed and analysis.observed.changed >= LEAST_LEAD:
        changed = _percent(analysis.observed.changed)
        notes.append(f"{changed} of the time is in loops that have changed since: observe again")
    if profile.reached < routines:
        notes.append(
            f"Left out: {counted(routines - profile.reached, 'routine')} that nothing calls"
        )
    elif len(profile.entries) > 1:
        notes.append(f"Each of its {len(profile.entries):,} entry points is taken to run once")
    return tuple(notes)


def _name_of(paths: list[str]) -> str:
    """With the folder above, where the sources' own says nothing."""
    shared = Path(commonpath(paths))
    telling = next(
        (n for n, part in enumerate(shared.parts[::-1]) if part.lower() not in _PLAIN), 0
    )
    return "/".join(shared.parts[-telling - 1 :]).strip("/") or "the program"


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def _speed_up(parallel: float) -> str:
    return f"{speed_up(parallel, THREADS):.1f}\N{MULTIPLICATION SIGN}"
