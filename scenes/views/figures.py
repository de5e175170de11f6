"""From a selection and the name of a view to a figure."""

from dataclasses import replace
from typing import Literal, get_args

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.source import SourceFile
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.cfg import cfg_scene
from naraview.scenes.views.dependence import dependence_scene
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.source import source_scene
from naraview.scenes.views.structure import structure_scene

View = Literal["structure", "cfg", "dependence", "source", "all"]
Subject = Node | SourceFile | None
"""A loop or a routine, one file, or the whole project."""

_MOST_CONTEXT = 160
"""A loop is shown within its routine if that has no more nodes than this, else within its nest."""


def figure_of(
    analysis: Analysis, subject: Subject, view: str | None = None, options: ViewOptions = DEFAULTS
) -> Figure:
    """With no view: the dependence view of a loop, or the structure of anything larger."""
    if view == "all":
        views = ("structure", "dependence", "cfg", "source")
        loop = main_loop(analysis, subject)
        subjects = (subject, loop, loop, loop)
        pairs = zip(subjects, views, strict=True)
        return Sheet(
            tuple(scene_of(analysis, one, name, options) for one, name in pairs), columns=2
        )
    return scene_of(analysis, subject, view, options)


def scene_of(
    analysis: Analysis, subject: Subject, view: str | None = None, options: ViewOptions = DEFAULTS
) -> Scene:
    loop = subject if isinstance(subject, Node) and subject.kind is Kind.LOOP else None
    match view or ("dependence" if loop else "structure"):
        case "dependence":
            return dependence_scene(analysis, main_loop(analysis, subject), options)
        case "structure" if loop:
            root = analysis.htg(loop.routine)
            small = root.last_id - root.id <= _MOST_CONTEXT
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
    raise UsageError(f"there is no view '{view}': choose from {', '.join(get_args(View))}")


def side_by_side(before: Figure, after: Figure, change: str) -> Sheet:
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
