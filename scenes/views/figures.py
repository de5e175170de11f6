"""From a selection and the name of a view to a figure."""

from dataclasses import replace
from typing import Literal, get_args

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.source import SourceFile
from naraview.names import unknown
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.cfg import cfg_scene
from naraview.scenes.views.dependence import (
    DependenceView,
    dependence_scene,
    sample_values,
    values_for,
)
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.source import source_scene
from naraview.scenes.views.structure import structure_scene

View = Literal["structure", "cfg", "dependence", "source", "all"]
Subject = Node | SourceFile | None
"""A loop or a routine, one file, or the whole project."""

_MOST_NODES, _MOST_LOOPS = 400, 13
"""A loop is shown within its routine if that is no larger than this, else within its nest."""


def figure_of(
    analysis: Analysis,
    subject: Subject,
    view: str | None = None,
    options: ViewOptions = DEFAULTS,
) -> Figure:
    """With no view: the dependence view of a loop, or the structure of anything larger."""
    if view == "all":
        loop = main_loop(analysis, subject)
        return _all_views(
            analysis, loop, dependence_scene(analysis, loop, options), subject, options
        )
    return scene_of(analysis, subject, view, options)


def scene_of(
    analysis: Analysis,
    subject: Subject,
    view: str | None = None,
    options: ViewOptions = DEFAULTS,
) -> Scene:
    loop = subject if isinstance(subject, Node) and subject.kind is Kind.LOOP else None
    match view or ("dependence" if loop else "structure"):
        case "dependence":
            return dependence_scene(analysis, main_loop(analysis, subject), options)
        case "structure" if loop:
            root = analysis.htg(loop.routine)
            small = root.last_id - root.id <= _MOST_NODES and len(root.loops()) <= _MOST_LOOPS
            top = root if small else [*loop.enclosing_loops, loop][0]
            return structure_scene(analysis, [top], options, loop)
        case "structure":
            return structure_scene(analysis, tops_of(analysis, subject), options)
        case "cfg":
            tops = tops_of(analysis, subject)
            main = next((top for top in tops if top.routine.kind == "program"), tops[0])
            return cfg_scene(analysis, main, options)
        case "source":
            shown = subject or tops_of(analysis, subject)[0].span.file
            return source_scene(analysis, shown, options)
    raise UsageError(unknown("view", str(view), get_args(View)))


def comparison(
    before: tuple[Analysis, Node],
    after: tuple[Analysis, Node],
    change: str,
    view: str | None = None,
    options: ViewOptions = DEFAULTS,
) -> Sheet:
    """A loop before and after a change, at the same sample values and on the same map."""
    after = after[0], counterpart(before[1], *after)
    if view not in (None, "dependence", "all"):
        old, new = (figure_of(*side, view, options) for side in (before, after))
        return _side_by_side(old, new, change)
    values = sample_values(*before, options)
    later = DependenceView(*after, replace(options, values=values_for(*after, values)))
    earlier = DependenceView(*before, replace(options, values=values), beside=later)
    if view != "all":
        return _side_by_side(earlier.scene, later.scene, change)
    old = _all_views(*before, earlier.scene, before[1], options)
    return _side_by_side(old, _all_views(*after, later.scene, after[1], options), change)


def counterpart(was: Node, analysis: Analysis, loop: Node) -> Node:
    """What shows the gain: the changed loop, or if that moved inward, the one in its place."""
    in_place = [*loop.enclosing_loops, loop][len(was.enclosing_loops) :][:1]
    approved = (one for one in (loop, *in_place) if analysis.report(one).verdict.approved)
    return next(approved, loop)


def _all_views(
    analysis: Analysis, loop: Node, dependence: Scene, subject: Subject, options: ViewOptions
) -> Sheet:
    structure = scene_of(analysis, subject, "structure", options)
    flat = (scene_of(analysis, loop, view, options) for view in ("cfg", "source"))
    return Sheet((structure, dependence, *flat), columns=2)


def _side_by_side(before: Figure, after: Figure, change: str) -> Sheet:
    """Each view before and after a change; a single pair of 3D views shares its camera."""
    scenes: list[Scene] = []
    for old, new in zip(before.scenes, after.scenes, strict=True):
        scenes += [old, replace(new, title=f"After {change}")]
    return Sheet(tuple(scenes), columns=2 if len(scenes) == 2 else 4, linked=len(scenes) == 2)


def tops_of(analysis: Analysis, subject: Subject) -> list[Node]:
    if isinstance(subject, Node):
        return [subject]
    routines = [r for r in analysis.project.routines if subject is None or r.span.file is subject]
    if not routines:
        raise NaraViewError(
            f"{subject.path if subject else 'the project'} holds no routine to draw"
        )
    return [analysis.htg(routine) for routine in routines]


def main_loop(analysis: Analysis, subject: Subject) -> Node:
    """The subject if it is a loop. Else the loop in it that most repays a look."""
    if isinstance(subject, Node) and subject.kind is Kind.LOOP:
        return subject
    tops = tops_of(analysis, subject)
    loops = [loop for top in tops for loop in top.loops()]
    if not loops:
        raise NaraViewError(f"{tops[0].name if len(tops) == 1 else 'the source'} holds no loop")

    def promise(loop: Node) -> tuple[bool, float, int]:
        report = analysis.report(loop)
        return report.verdict is Verdict.FIXABLE, report.work, loop.last_id - loop.id

    return max(loops, key=promise)
