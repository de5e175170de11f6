"""From a selection and the name of a view to a figure."""

from typing import Literal, get_args

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.ir import Routine
from naraview.frontends.source import SourceFile
from naraview.names import unknown
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.blocker import blocker_of
from naraview.scenes.views.cfg import cfg_scene
from naraview.scenes.views.dependence import dependence_scene
from naraview.scenes.views.iterations import IterationsView, nest_of
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.overview import overview_scene
from naraview.scenes.views.source import source_scene
from naraview.scenes.views.statements import statements_scene
from naraview.scenes.views.structure import structure_scene

View = Literal[
    "structure", "cfg", "dependence", "source", "overview", "iterations", "statements", "all"
]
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
        dependence = dependence_scene(analysis, loop, options)
        return all_views(analysis, loop, dependence, subject, options, suited_view(analysis, loop))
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
        case "overview":
            return overview_scene(
                analysis, _routines_of(analysis, None if loop else subject), options
            )
        case "iterations":
            return IterationsView(analysis, main_loop(analysis, subject), options).scene
        case "statements":
            return statements_scene(analysis, main_loop(analysis, subject), options)
        case "cfg":
            tops = tops_of(analysis, subject)
            main = next((top for top in tops if top.routine.kind == "program"), tops[0])
            return cfg_scene(analysis, main, options)
        case "source":
            shown = subject or tops_of(analysis, subject)[0].span.file
            return source_scene(analysis, shown, options)
    raise UsageError(unknown("view", str(view), get_args(View)))


def suited_view(analysis: Analysis, loop: Node) -> Literal["iterations", "statements"]:
    """Iterations where array elements tie them together or nothing does; else the statements."""
    blocker = blocker_of(analysis, loop)
    if blocker is None:
        return "iterations"
    witness = blocker.dependence and blocker.dependence.witness
    innermost = nest_of(analysis, loop).loops[-1]
    is_inside = all(innermost.holds(node) and not node.children for node in blocker.nodes)
    is_regular = is_inside and len(blocker.nodes) == 1 if innermost is loop else is_inside
    return "iterations" if witness and witness.element and is_regular else "statements"


def all_views(
    analysis: Analysis,
    loop: Node,
    dependence: Scene,
    subject: Subject,
    options: ViewOptions,
    fifth: str,
) -> Sheet:
    structure = scene_of(analysis, subject, "structure", options)
    flat = [scene_of(analysis, loop, view, options) for view in ("cfg", "source")]
    try:
        added = scene_of(analysis, loop, fifth, options)
    except NaraViewError:  # too many iterations, or none
        added = scene_of(analysis, loop, "statements", options)
    return Sheet((structure, dependence, *flat, added), columns=3)


def _routines_of(analysis: Analysis, subject: Subject) -> list[Routine]:
    if isinstance(subject, Node):
        return [subject.routine]
    routines = [r for r in analysis.project.routines if subject is None or r.span.file is subject]
    if not routines:
        raise NaraViewError(
            f"{subject.path if subject else 'the project'} holds no routine to draw"
        )
    return routines


def tops_of(analysis: Analysis, subject: Subject) -> list[Node]:
    if isinstance(subject, Node):
        return [subject]
    return [analysis.htg(routine) for routine in _routines_of(analysis, subject)]


def racing_loop(analysis: Analysis, subject: Subject) -> Subject:
    """Of the loops that one DO CONCURRENT makes, the one that carries its race."""
    if not isinstance(subject, Node) or not subject.loop_name:
        return subject
    fellows = [loop for loop in subject.loops() if loop.line == subject.line]
    racing = (loop for loop in fellows if len(fellows) > 1 and analysis.report(loop).own_races)
    return next(racing, subject)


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
