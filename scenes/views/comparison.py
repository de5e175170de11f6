"""A loop before and after a change, drawn so that the change is what differs."""

from collections.abc import Sequence
from dataclasses import replace

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.dependence import DependenceView, sample_values, values_for
from naraview.scenes.views.figures import all_views, figure_of, scene_of, suited_view
from naraview.scenes.views.iterations import IterationsView
from naraview.scenes.views.options import DEFAULTS, ViewOptions

Side = tuple[Analysis, Node]
_MOST_PARTS = 4


def comparison(
    before: Side, after: Side, change: str, view: str | None = None, options: ViewOptions = DEFAULTS
) -> Sheet:
    """At the same sample values and on the same map."""
    if view == "all":
        after = after[0], counterpart(before[1], *after)
        maps = side_by_side(before, [after], "dependence", options)
        fifth = suited_view(*before)
        old, new = (
            all_views(*side, scene, side[1], options, fifth).scenes
            for side, scene in zip((before, after), maps, strict=True)
        )
        pairs = [(a, replace(b, title=f"After {change}")) for a, b in zip(old, new, strict=True)]
        return Sheet(tuple(scene for pair in pairs for scene in pair), columns=4)
    sides = outcome(before[1], after, change, view)
    first, *rest = side_by_side(before, sides, view or "dependence", options)
    scenes = (first, *_titled(rest, change))
    return Sheet(scenes, columns=len(scenes), linked=True)


def changed(was: Node, after: Side, change: str, view: str | None, options: ViewOptions) -> Figure:
    """A loop after a change: each loop that it was split into, or the nest that it is part of."""
    sides = outcome(was, after, change, view)
    if len(sides) == 1:
        return figure_of(*(sides[0] if view == "iterations" else after), view, options)
    scenes = [
        scene_of(*side, view, replace(options, values=values_for(*side, options.values)))
        for side in sides
    ]
    return Sheet(tuple(_titled(scenes, change)), columns=len(scenes))


def outcome(was: Node, after: Side, change: str, view: str | None) -> list[Side]:
    """The loops that show what a change did."""
    analysis, loop = after
    in_place = _in_place(was, loop)
    if (
        "distribute" in change
        and view not in ("structure", "all")
        and was.parent
        and in_place.parent
    ):
        old, new = (
            [node for node in one.children if node.loop_name]
            for one in (was.parent, in_place.parent)
        )
        parts = new[old.index(was) :][: len(new) - len(old) + 1]
        if in_place in parts[:_MOST_PARTS] and len(parts) > 1:
            return [(analysis, part) for part in parts[:_MOST_PARTS]]
    return [(analysis, in_place if view == "iterations" else counterpart(was, *after))]


def counterpart(was: Node, analysis: Analysis, loop: Node) -> Node:
    """What shows the gain: the changed loop, or if that moved inward, the one in its place."""
    choices = (loop, _in_place(was, loop))
    return next((one for one in choices if analysis.report(one).verdict.approved), loop)


def side_by_side(
    before: Side, sides: Sequence[Side], view: str, options: ViewOptions
) -> list[Scene]:
    """One view of a loop, and then of each of some loops that it may become."""
    if view == "iterations":
        first = IterationsView(*before, options)
        views = [IterationsView(*side, _at(side, first.values, options)) for side in sides]
        return [one.scene_after(first) for one in (first, *views)]
    if view != "dependence":
        return [scene_of(*side, view, options) for side in (before, *sides)]
    values = sample_values(*before, options)
    later: list[DependenceView] = []
    for side in sides:
        later.append(DependenceView(*side, _at(side, values, options), next(iter(later), None)))
    earlier = DependenceView(*before, replace(options, values=values), beside=later[0])
    return [one.scene for one in (earlier, *later)]


def _at(side: Side, values: dict[str, int], options: ViewOptions) -> ViewOptions:
    return replace(options, values=values_for(*side, values))


def _in_place(was: Node, loop: Node) -> Node:
    return [*loop.enclosing_loops, loop, loop][
        min(len(was.enclosing_loops), len(loop.enclosing_loops))
    ]


def _titled(scenes: list[Scene], change: str) -> list[Scene]:
    many = len(scenes) > 1
    return [
        replace(scene, title=f"After {change}" + f": loop {number} of {len(scenes)}" * many)
        for number, scene in enumerate(scenes, 1)
    ]
