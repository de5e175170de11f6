"""The drawn views of a location. Built on the worker's thread."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Literal, NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.profile import LEAST_LEAD, Profile
from naraview.analysis.program import Analysis
from naraview.api.document.location import Location
from naraview.errors import NaraViewError
from naraview.frontends.ir import Routine
from naraview.scenes.layers import NO_NODE
from naraview.scenes.model import Scene
from naraview.scenes.views.cfg import cfg_scene
from naraview.scenes.views.dependence import DependenceView
from naraview.scenes.views.figures import scene_of, suited_view
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.overview import overview_scene
from naraview.scenes.views.structure import structure_scene

Scope = Literal["automatic", "nest", "routine", "file", "program"]
Detail = Literal["automatic", "iterations", "statements"]

_OVERVIEW_WIDTH = 50.0
"""In font sizes: as many as a panel holds."""
_COMFORTABLE, _MOST_NODES = 160, 20_000
"""Statements in a structure view: of the automatic scope, and of any."""


class Drawing(NamedTuple):
    scene: Scene | None = None
    tops: tuple[Node, ...] = ()
    """The subtrees that it shows."""
    message: str = ""
    """Why there is no scene, or why it is not the one that was asked for."""
    dependence: DependenceView | None = None
    view: str = ""
    """Its name for `render`, where its panel can show several."""

    def node(self, htg: int) -> Node | None:
        holders = (top for top in self.tops if top.id <= htg <= top.last_id)
        return next((node for top in holders for node in top.walk() if node.id == htg), None)


def tops_in(location: Location, scope: Scope) -> tuple[Node, ...]:
    """What the structure view shows. By default, as much as stays easy to read."""
    assert location.level is not None
    analysis, level = location.analysis, location.level
    routines, home = analysis.project.routines, level.routine.span.file
    nest = (level.enclosing_loops or [level])[0]
    choices: dict[Scope, list[Routine]] = {
        "program": routines,
        "file": [routine for routine in routines if routine.span.file is home],
        "routine": [level.routine],
    }
    if scope == "automatic":
        fitting = (_within(analysis, some, _COMFORTABLE) for some in choices.values())
        return next(filter(None, fitting), (nest,))
    if scope == "nest":
        return (nest,)
    if tops := _within(analysis, choices[scope], _MOST_NODES):
        return tops
    raise NaraViewError(f"The {scope} has more than {_MOST_NODES:,} statements: show less of it.")


def draw_structure(analysis: Analysis, tops: tuple[Node, ...], options: ViewOptions) -> Drawing:
    return Drawing(structure_scene(analysis, tops, options), tops)


def draw_overview(analysis: Analysis, options: ViewOptions) -> Drawing:
    if not analysis.project.routines:
        return Drawing(message="The sources hold no routine.")
    scene = overview_scene(analysis, analysis.project.routines, options, _OVERVIEW_WIDTH)
    roots = (analysis.node(node.id) for node in scene.nodes if node.parent == NO_NODE)
    return Drawing(scene, tuple(roots))


def draw_detail(analysis: Analysis, loop: Node, detail: Detail, options: ViewOptions) -> Drawing:
    view = suited_view(analysis, loop) if detail == "automatic" else detail
    try:
        return Drawing(scene_of(analysis, loop, view, options), (loop,), view=view)
    except NaraViewError as error:
        return Drawing(message=str(error))


def first_loop(analysis: Analysis) -> Node | None:
    """The costliest blocked loop, or where none is worth a look, the costliest."""
    profile = Profile(analysis, analysis.project.routines)
    blocked = profile.blocked()
    costly = [lead for lead in blocked if lead.share >= LEAST_LEAD]
    return next((lead.loop for lead in (*costly, *profile.ready, *blocked)), None)


def draw_cfg(analysis: Analysis, level: Node, options: ViewOptions) -> Drawing:
    return Drawing(cfg_scene(analysis, level, options), (level,))


def draw_dependence(
    analysis: Analysis, loop: Node, options: ViewOptions, earlier: ViewOptions
) -> Drawing:
    """Options that do not fit, as after an edit, give way to the nearest that do."""
    refusal = ""
    for chosen in _retreats(options, earlier):
        try:
            view = DependenceView(analysis, loop, chosen)
        except NaraViewError as error:
            refusal = refusal or str(error)
        else:
            return Drawing(view.scene, (loop,), refusal, view)
    return Drawing(message=refusal)


def _retreats(options: ViewOptions, earlier: ViewOptions) -> Iterator[ViewOptions]:
    plain = ViewOptions(verdicts=options.verdicts)
    names = (field.name for field in fields(options) if field.name != "verdicts")
    less = (replace(options, **{name: getattr(DEFAULTS, name)}) for name in names)
    tried: list[ViewOptions] = []
    for chosen in (options, earlier, *less, plain):
        if chosen not in tried:
            tried.append(chosen)
            yield chosen


def _within(analysis: Analysis, routines: list[Routine], most: int) -> tuple[Node, ...]:
    """The routines' roots, or none if they hold too many statements."""
    roots = []
    for routine in routines:
        roots.append(root := analysis.htg(routine))
        if (most := most - (root.last_id - root.id + 1)) < 0:
            return ()
    return tuple(roots)
