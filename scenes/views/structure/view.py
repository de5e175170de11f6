"""The program structure view: flow along x, parallelism along y, loop depth downward."""

from collections import Counter
from collections.abc import Sequence
from os.path import basename

import numpy as np

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer, boxes, labels, lines, paths, planes
from naraview.scenes.model import Axes, Camera, LegendEntry, Scene
from naraview.scenes.views.blocker import Blocker, blocker_of
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.structure.layout import SPREAD, Copy, Link, lay_out
from naraview.scenes.views.structure.trips import trips_text
from naraview.scenes.views.wording import listed, node_table, place_of, short_name, verdict_word

_CAMERA = Camera(azimuth=-19.0, elevation=25.0)
_WORDY_LOOPS, _CROWDED_LOOPS = 26, 60
_FEW_ROUTINES = 8


def _outline(sides: int, turn: float, radius: float) -> Array:
    """A shape that stands upright around a node."""
    angles = np.radians(turn + np.linspace(0, 360, sides + 1))
    return np.column_stack([radius * np.cos(angles), np.zeros(sides + 1), radius * np.sin(angles)])


_OUTLINES = {
    Verdict.PARALLEL: _outline(20, 0, 1.05),
    Verdict.FIXABLE: _outline(3, 90, 1.55),
    Verdict.SERIAL: _outline(4, 45, 1.3),
    Verdict.UNKNOWN: _outline(4, 0, 1.35),
}


def structure_scene(
    analysis: Analysis,
    tops: Sequence[Node],
    options: ViewOptions = DEFAULTS,
    selected: Node | None = None,
) -> Scene:
    """Routines or nests side by side, in as many rows as suit the picture."""
    loops = [loop for top in tops for loop in top.loops()]
    verdicts = {loop: analysis.report(loop).verdict for loop in loops if options.verdicts}
    names = {top: _name_look(top, len(tops)) for top in tops if top.kind is Kind.ROOT}
    widths = {top: fonts.width(top.name, face) * scale for top, (face, scale) in names.items()}
    drawing = lay_out(dict.fromkeys(tops, 0.0) | widths, verdicts, options.dim_branching)
    unit, is_wide = drawing.unit, len(loops) > _CROWDED_LOOPS or drawing.rows > 2
    blocker = blocker_of(analysis, selected) if selected and options.verdicts else None
    layers = {
        **(_blocker_layers(drawing.copies, blocker, unit) if blocker else {}),
        "selection": _selection(drawing.copies, selected, unit),
        "links": _links(drawing.links),
        "nodes": _nodes(drawing.copies, unit, drawing.pitch),
        **_captions(drawing.copies, verdicts, names, unit, selected),
    }
    counts = Counter(verdicts.values())
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    files = listed((basename(top.span.file.path) for top in tops), 2)
    return Scene(
        layers,
        node_table(node for top in tops for node in top.walk()),
        title=f"Program structure of {tops[0].name if len(tops) == 1 else files}",
        subtitle=f"{len(loops)} loop{'s' * (len(loops) != 1)}{f': {tally}' if tally else ''}",
        notes=(f"Selected: {place_of(selected)}",) if selected else (),
        legend=_legend(set(counts), options),
        axes=Axes("program flow", "parallelism", "loop nesting, root on top"),
        camera=_CAMERA._replace(azimuth=-9.0) if is_wide else _CAMERA,
        companions={"callout": ("leader",)},
    ).without(options.hide)


def _blocker_layers(copies: list[Copy], blocker: Blocker, unit: float) -> dict[str, Layer]:
    """Lines from the statements in the way to a callout under the tree."""
    ends = [copy for copy in copies if copy.first and copy.node in blocker.nodes]
    if not ends:
        return {}
    x, y, _ = np.mean([copy.position for copy in ends], axis=0)
    front, floor = (min(copy.position[axis] for copy in copies) for axis in (1, 2))
    anchor, htg = (x, y, floor - 2.5 * unit - 0.45 * (y - front)), blocker.ends[-1].node.id
    starts = [np.subtract(copy.position, (0, 0, 0.4 * unit)) for copy in ends]
    return {
        "callout": labels(
            [anchor],
            [blocker.callout()],
            blocker.tone,
            side="below",
            face="bold",
            scale=0.9,
            htg=htg,
        ),
        "leader": lines([anchor] * len(ends), starts, blocker.tone, width=1.8, arrow=True, htg=htg),
    }


def _nodes(copies: list[Copy], unit: float, pitch: float) -> Layer:
    sizes = {Kind.ROOT: 1.25 * unit, Kind.LOOP: unit}
    statement = (0.66 * min(pitch, 1), 0.66 * max(unit, 1), 0.66 * max(unit, 1))
    return boxes(
        [copy.position for copy in copies],
        [(sizes[c.node.kind],) * 3 if c.node.kind in sizes else statement for c in copies],
        [_category(copy.node) for copy in copies],
        htg=[copy.node.id for copy in copies],
        ghost=[copy.ghost for copy in copies],
        keep=[bool(copy.node.children) for copy in copies],
    )


def _category(node: Node) -> str:
    """A statement that uses a function is a call too."""
    uses = (isinstance(part, ir.Call) for part in ir.subexpressions(*node.expressions))
    return str(Kind.CALL if node.kind is Kind.STATEMENT and any(uses) else node.kind)


def _links(links: list[Link]) -> Layer:
    start, end, category, htg, ghost = zip(*links, strict=True) if links else [()] * 5
    return lines(start, end, category, htg=htg, ghost=ghost, width=1.2)


def _name_look(root: Node, routines: int) -> tuple[str, float]:
    """The face and scale of a routine's name. Among many, those with loops stand out."""
    if routines <= _FEW_ROUTINES:
        return "bold", 1.1
    return ("bold", 0.8) if root.loops() else ("sans", 0.65)


def _captions(
    copies: list[Copy],
    verdicts: dict[Node, Verdict],
    names: dict[Node, tuple[str, float]],
    unit: float,
    selected: Node | None,
) -> dict[str, Layer]:
    shown = [copy for copy in copies if copy.first and copy.node.kind in (Kind.ROOT, Kind.LOOP)]
    shown.sort(key=lambda copy: (copy.node is not selected, _rank(copy.node)))
    judged = [copy for copy in copies if copy.node in verdicts and (copy.first or not copy.ghost)]
    loops = sum(copy.node.kind is Kind.LOOP for copy in shown)
    if loops > _CROWDED_LOOPS:
        shown = [copy for copy in shown if copy.node is selected or not copy.node.enclosing_loops]
    looks = [
        names.get(c.node, ("sans", 0.8 if len(names) <= _FEW_ROUTINES else 0.7)) for c in shown
    ]
    return {
        "verdicts": paths(
            [copy.position + _OUTLINES[verdicts[copy.node]] * unit for copy in judged],
            [str(verdicts[copy.node]) for copy in judged],
            width=2.2,
            htg=[copy.node.id for copy in judged],
            ghost=[copy.ghost for copy in judged],
        ),
        "labels": labels(
            [copy.position for copy in shown],
            [_caption(copy.node, verdicts.get(copy.node), loops) for copy in shown],
            [str(verdicts.get(copy.node, "text")) for copy in shown],
            side=[_side(copy.node, verdicts) for copy in shown],
            size=(1.6 * unit, 1.2 * unit, 1.2 * unit),
            scale=[scale for _, scale in looks],
            face=[face for face, _ in looks],
            htg=[copy.node.id for copy in shown],
            ghost=[copy.ghost for copy in shown],
        ),
    }


def _rank(node: Node) -> float:
    """Where labels compete for room: routines with loops, loops from the outside in, the rest."""
    if node.kind is Kind.LOOP:
        return 1 + len(node.enclosing_loops)
    return 0 if node.loops() else np.inf


def _side(node: Node, verdicts: dict[Node, Verdict]) -> str:
    """Above a repeated loop stand its copies."""
    loop = node.parent
    if loop and verdicts.get(loop) in SPREAD and node is loop.children[-1]:
        return "right"
    return "above"


def _caption(node: Node, verdict: Verdict | None, loops: int) -> str:
    if node.kind is Kind.ROOT:
        return node.name
    place = short_name(node)
    if verdict is None:
        return place
    place = f"{verdict_word(verdict)[0]} {place}"
    if loops > _WORDY_LOOPS:
        return place
    trips = f"\N{MULTIPLICATION SIGN}{trips_text(node)}" if verdict.approved else ""
    if loops > _WORDY_LOOPS / 2:
        return f"{place}\n{verdict}\n{trips}".rstrip()
    return f"{f'{place} {trips}'.rstrip()}\n{verdict}"


def _selection(copies: list[Copy], selected: Node | None, unit: float) -> Layer:
    """A pad under the selected loop's body."""
    body = [copy.position for copy in copies if selected and copy.node.parent is selected]
    if selected is None or not body or copies[0].node is selected:
        return planes([], 0, "selection")
    low, high = np.min(body, axis=0), np.max(body, axis=0)
    centre, size = (low + high) / 2 - (0, 0, unit / 2), high - low + 2.2 * unit
    return planes([centre], [size], "selection", opacity=0.14, outline=1.5, htg=selected.id)


def _legend(verdicts: set[Verdict], options: ViewOptions) -> tuple[LegendEntry, ...]:
    meanings = {Verdict.PARALLEL: " (spread)", Verdict.FIXABLE: " (faint spread)"}
    return (
        LegendEntry("loop", "routine, loop (index:line)"),
        *(LegendEntry(kind, kind) for kind in ("branch", "call", "statement")),
        *(
            LegendEntry(str(v), verdict_word(v) + meanings.get(v, ""), "line")
            for v in Verdict
            if v in verdicts
        ),
        *([LegendEntry("loop", "holds a branch", ghost=True)] if options.dim_branching else []),
    )
