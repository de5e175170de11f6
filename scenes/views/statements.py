"""The statements view: a body's dependence graph, with its cycles lit and the rest folded."""

from collections import defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.free import checked_values
from naraview.analysis.trace.limits import Forecast
from naraview.analysis.trace.sample import Sampler
from naraview.analysis.trace.statement_graph import Arc, StatementGraph
from naraview.analysis.trace.tracer import Tracer
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer, paths, planes, text
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.blocker import Blocker, blocker_of
from naraview.scenes.views.dependence.choices import windows_of
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.wording import (
    MEANINGS,
    counted,
    listed,
    node_table,
    place_of,
    span_text,
    squeezed,
    title_of,
    verdict_line,
)

_SHORT_BODY, _MOST_ROWS, _MOST_CARRIED = 12, 9, 4
_PITCH, _HEIGHT, _TEXT_WIDTH, _LANE, _SMALL = 3.1, 1.75, 30.0, 1.2, 0.85
_FOLDED_PITCH = 1.75
_MEANINGS = MEANINGS | {"control": "decides whether it runs"}


class _Row(NamedTuple):
    nodes: list[Node]
    words: str
    is_folded: bool


class _Link(NamedTuple):
    """The arcs of one kind between two rows."""

    source: int
    sink: int
    kind: str
    carried: bool
    lit: bool
    words: str
    htg: int


def statements_scene(analysis: Analysis, loop: Node, options: ViewOptions = DEFAULTS) -> Scene:
    tracer, report = Tracer(analysis, loop), analysis.report(loop)
    sampler = Sampler(tracer, checked_values(tracer, options.values), options.calls)
    trace = Forecast(
        tracer, sampler, sampler.choose(windows_of(loop, options)), lambda _: 0
    ).trace()
    graph = StatementGraph(trace, report)
    blocker = blocker_of(analysis, loop) if options.verdicts else None
    main, others = _cycles(graph, blocker) if options.verdicts else ([], [])
    blamed = {*_ends(main), *(blocker.nodes if blocker else ())}
    cyclic = graph.on_cycles if options.verdicts else set()
    rows = _rows(loop, {*blamed, *_ends(others)}, cyclic, full=options.full)
    links = _links(graph, rows, main, others, full=options.full or not options.verdicts)
    width = max(fonts.width(row.words, "mono") for row in rows) + 1.4
    tone = blocker.tone if blocker else "text"
    gaps = [_FOLDED_PITCH if a.is_folded or b.is_folded else _PITCH for a, b in pairwise(rows)]
    heights = -np.cumsum([0, *gaps])
    layers = _link_layers(links, width, heights)
    layers |= _row_layers(rows, width, heights, blamed, cyclic, tone)
    if blocker:
        lines, htg = blocker.callout().split("\n"), blocker.ends[-1].node.id
        spots = [
            (0, _PITCH * 0.4 + (len(lines) - row) * fonts.LINE_HEIGHT) for row in range(len(lines))
        ]
        layers["callout"] = text(spots, lines, tone, face="bold", htg=htg)
    kinds = {link.kind for link in links}
    return Scene(
        layers,
        node_table(loop.walk()),
        title=f"Statements of {title_of(loop)}",
        subtitle=_finding(graph, blocker) if options.verdicts else "",
        tone=str(report.verdict) if options.verdicts else "muted",
        notes=(
            f"{place_of(loop)}  \N{MIDDLE DOT}  {verdict_line(report)}"
            if options.verdicts
            else place_of(loop),
        ),
        legend=(
            *([LegendEntry(tone, "in the way", "plane")] if blamed else []),
            *([LegendEntry("statement", "on a cycle", "plane")] if cyclic - blamed else []),
            *(
                LegendEntry(k, f"{k}: {words}", "line")
                for k, words in _MEANINGS.items()
                if k in kinds
            ),
        ),
        flat=True,
        companions={"arcs": ("labels",)},
    ).without(options.hide)


def _cycles(graph: StatementGraph, blocker: Blocker | None) -> tuple[list[Arc], list[Arc]]:
    """The arcs of the blocker's cycle, and those of a short cycle for each other variable."""
    carried = [arc for arc in graph.arcs if arc.carried]
    own = None
    if blocker and (dependence := blocker.dependence):
        wanted = (*(end.node for end in blocker.ends), dependence.kind, dependence.variable)
        own = next((arc for arc in carried if arc[:4] == wanted), None)
    elif blocker:
        line = blocker.ends[0].line
        own = next((a for a in carried if a.kind == "control" and a.source.line == line), None)
    main = (graph.cycle_through(own) or [own]) if own else []
    blamed = blocker.variables if blocker else ()
    carried.sort(key=lambda arc: (arc.variable not in blamed, arc.kind != "flow"))
    others: list[Arc] = []
    seen = {own.variable} if own else set()
    for arc in carried:
        is_cured = arc.variable in graph.removable and arc.variable not in blamed
        if arc.variable not in seen and not is_cured and len(seen) < _MOST_CARRIED:
            cycle = graph.cycle_through(arc) or [arc]
            if len(_ends([*main, *others, *cycle])) <= _MOST_ROWS:
                seen.add(arc.variable)
                others += cycle
    return main, others


def _ends(arcs: list[Arc]) -> set[Node]:
    return {node for arc in arcs for node in arc[:2]}


def _rows(loop: Node, kept: set[Node], cyclic: set[Node], *, full: bool) -> list[_Row]:
    nodes = list(loop.walk())
    if full or len(nodes) <= _SHORT_BODY:
        kept = set(nodes)
    kept = {loop, *(kept or nodes[:_MOST_ROWS])}
    rows = []
    for is_kept, some in groupby(nodes, kept.__contains__):
        run = list(some)
        if is_kept or len(run) == 1:
            rows += [_Row([node], _line(loop, node), False) for node in run]
        else:
            tied = len(cyclic.intersection(run))
            words = span_text(run, deep=False) + f", {tied} on cycles" * bool(tied)
            rows.append(_Row(run, words, True))
    return rows


def _line(loop: Node, node: Node) -> str:
    depth = min(len(node.enclosing_loops) - len(loop.enclosing_loops), 4)
    return fonts.shorten(f"{node.line} {' ' * depth}{squeezed(node.text)}", _TEXT_WIDTH, "mono")


def _links(
    graph: StatementGraph, rows: list[_Row], main: list[Arc], others: list[Arc], *, full: bool
) -> list[_Link]:
    """The cycles, and the values that pass between the rows in sight."""
    row_of = {node: number for number, row in enumerate(rows) for node in row.nodes}
    chosen, groups = {*main, *others}, defaultdict(list)
    for arc in graph.arcs:
        source, sink = row_of[arc.source], row_of[arc.sink]
        is_plain = arc.kind == "flow" or (arc.kind == "control" and not arc.source.children)
        is_seen = not (rows[source].is_folded or rows[sink].is_folded or arc.carried)
        is_seen &= sink == source + 1 or len(row_of) <= _SHORT_BODY or not chosen
        is_asked = full and not (arc.kind == "control" and arc.source.children)
        if arc in chosen or is_asked or (is_plain and is_seen):
            groups[source, sink, arc.kind, arc.carried].append(arc)
    links = []
    for (source, sink, kind, carried), arcs in groups.items():
        arcs.sort(key=lambda arc: arc not in main)
        words = listed((arc.variable + "?" * arc.may for arc in arcs if arc.variable), 2)
        if carried:
            words = f"{words}, to a later iteration" if words else "may end the loop"
        links.append(_Link(source, sink, kind, carried, arcs[0] in main, words, arcs[0].sink.id))
    return sorted(links, key=lambda link: (abs(link.source - link.sink), link.source))


def _link_layers(links: list[_Link], width: float, heights: Array) -> dict[str, Layer]:
    """Carried arcs bend out on the right; the rest go straight down, or bend out on the left."""
    lanes, reach = _lanes(links), {False: 0.0, True: 0.0}
    for link, lane in lanes.items():
        reach[link.carried] = max(reach[link.carried], 1.4 + _LANE * lane)
    routes, spots = [], list[tuple[float, float]]()
    across = defaultdict[int, float](lambda: 2.0)
    for link in links:
        start, end = heights[link.source], heights[link.sink]
        if link in lanes:
            routes.append(_bend(link, start, end, width * link.carried, lanes[link]))
            x, y = width + reach[True] if link.carried else -reach[False], end
            named = [spot for spot, other in zip(spots, links, strict=False) if other.words]
            while any(x == a and abs(y - b) < 1.05 for a, b in named):
                y -= 0.3
        else:
            x, y = across[link.source] + 0.6, (start + end) / 2
            across[link.source] += fonts.width(link.words, "bold") * _SMALL + 2
            routes.append(np.array([(x - 0.6, start - _HEIGHT / 2), (x - 0.6, end + _HEIGHT / 2)]))
        spots.append((x, y))
    kinds, htg = [link.kind for link in links], [link.htg for link in links]
    any_lit = any(link.lit for link in links)
    return {
        "arcs": paths(
            routes,
            kinds,
            width=[3.0 if link.lit else 1.3 for link in links],
            arrow=True,
            ghost=[any_lit and not (link.lit or link.carried) for link in links],
            htg=htg,
            variable=[link.words for link in links],
        ),
        "labels": text(
            spots,
            [link.words for link in links],
            [link.kind if link.lit or link.carried else "muted" for link in links],
            height=_SMALL,
            align=[link in lanes and not link.carried for link in links],
            face=["bold" if link.lit else "sans" for link in links],
            htg=htg,
        ),
    }


def _lanes(links: list[_Link]) -> dict[_Link, int]:
    """How far out each link bends that cannot go straight down. Short ones come first."""
    lanes: dict[_Link, int] = {}
    for link in links:
        if link.carried or link.sink != link.source + 1:
            top, bottom = sorted(link[:2])
            lanes[link] = 1 + max(
                (
                    lane
                    for other, lane in lanes.items()
                    if other.carried == link.carried
                    if min(other[:2]) <= bottom and top <= max(other[:2])
                ),
                default=0,
            )
    return lanes


def _bend(link: _Link, start: float, end: float, edge: float, lane: int) -> Array:
    """Half of a rounded rectangle, from a row's side to another's."""
    way, inset = 1 if start <= end else -1, 0.5 if start == end else -0.3
    start, end = start - way * inset, end + way * inset
    reach, radius = 0.9 + _LANE * lane, min(1.2, abs(end - start) / 2)
    turn = np.linspace(0, np.pi / 2, 6)
    out, along = reach - radius + radius * np.sin(turn), way * radius * (1 - np.cos(turn))
    x = np.concatenate([[0], out, out[::-1], [0]])
    y = np.concatenate([[start], start + along, end - along[::-1], [end]])
    return np.column_stack([edge + (x if link.carried else -x), y])


def _row_layers(
    rows: list[_Row], width: float, heights: Array, blamed: set[Node], cyclic: set[Node], tone: str
) -> dict[str, Layer]:
    lit = [not row.is_folded and row.nodes[0] in blamed for row in rows]
    tied = [not row.is_folded and row.nodes[0] in cyclic for row in rows]
    looks = [
        (tone, 0.22, 2.5, "text")
        if is_lit
        else ("statement", 0.16, 1.3, "text")
        if is_tied
        else ("cell", 0.25, 0.8, "muted" if blamed or row.is_folded else "text")
        for row, is_lit, is_tied in zip(rows, lit, tied, strict=True)
    ]
    category, opacity, outline, ink = map(list, zip(*looks, strict=True))
    htg = [row.nodes[0].id for row in rows]
    shown = np.array([not row.is_folded for row in rows])
    return {
        "nodes": planes(
            [(width / 2, y) for y in heights],
            (width, _HEIGHT),
            category,
            opacity=opacity,
            outline=outline,
            corner=0.3,
            htg=htg,
        ).take(shown),
        "text": text(
            [(0.7, y) for y in heights],
            [row.words for row in rows],
            ink,
            height=np.where(shown, 1, _SMALL),
            face="mono",
            htg=htg,
        ),
    }


def _finding(graph: StatementGraph, blocker: Blocker | None) -> str:
    total, tied = graph.loop.last_id - graph.loop.id, len(graph.on_cycles - {graph.loop})
    if blocker and not (blocker.dependence and blocker.dependence.witness):
        return f"Line {blocker.ends[-1].line}: {blocker.cause}"
    if tied:
        return f"Cycles of dependences hold {tied} of its {counted(total, 'statement')}"
    if blocker and blocker.verdict.approved:
        return f"The remedies for {listed(blocker.variables)} leave no cycle"
    return "The carried dependence lies on no cycle" if blocker else "No dependence is carried"
