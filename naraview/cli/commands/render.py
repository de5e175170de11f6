"""`naraview render`"""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from naraview.cli.figures import FigureOptions
from naraview.cli.fleng_options import Strategy, read_fleng
from naraview.cli.sources import SourceOptions, read_analysis, warn_of_encoding
from naraview.cli.view_flags import ViewFlags
from naraview.errors import NaraViewError, UsageError

View = Literal[
    "structure",
    "cfg",
    "dependence",
    "source",
    "overview",
    "iterations",
    "statements",
    "dataflow",
    "references",
    "all",
]


def render(
    target: str,
    /,
    *sources: str,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    view: View | None = None,
    apply: tuple[str, ...] = (),
    compare: bool = False,
    strategy: Strategy | None = None,
    goal: str = "main",
    flags: ViewFlags | None = None,
    figure: FigureOptions | None = None,
    reading: SourceOptions | None = None,
) -> int:
    """Draw a view of a loop, a routine, a file or a Fleng clause.

    Parameters
    ----------
    target
        FILE, FILE:LINE, or the name of a loop or routine, alone or as FILE:NAME.
        Or a scene that was saved as .json.
    sources
        More files and folders to read, such as those of the routines that it calls.
    output
        The file to write. Its extension gives its type.
    view
        By default, the dependence view of a loop and the structure of anything larger.
        The overview ranks a whole program by cost. A Fleng clause has dataflow and references.
    apply
        A step to apply to the loop first, such as expand(m). No source is changed.
    compare
        Draw the loop before and after the steps, under one camera.
    strategy
        For Fleng: whose annotations to draw. By default the file's own if it has any, else paper.
    goal
        For Fleng: the goal that the tuned strategy trains on.
    """
    from naraview.analysis.lookup import split_target
    from naraview.api.fleng.extensions import is_program
    from naraview.api.program import Program
    from naraview.scenes.json_format import load_scene

    options = (flags or ViewFlags()).options()
    if target.lower().endswith(".json"):
        if sources or view or apply or compare or strategy or (flags or ViewFlags()) != ViewFlags():
            raise UsageError(f"{target} is a saved scene, so it takes only the options of a figure")
        (figure or FigureOptions()).save(load_scene(target), output)
        return 0
    path, name = split_target(target)
    if not path and Path(name).suffix.strip(".0123456789"):
        path = name  # a missing file, which reading reports
    if is_program(path):
        line = name if name != path else ""
        if apply or compare or not re.fullmatch(r"\d{0,9}", line):
            raise UsageError("name a Fleng clause as FILE:LINE; it takes no --apply or --compare")
        program = read_fleng(path, *sources)
        drawn = program.figure(view or "dataflow", int(line) if line else None, strategy, goal)
        (figure or FigureOptions()).save(drawn, output)
        return 0
    if strategy or view in ("dataflow", "references"):
        raise UsageError("--strategy and the dataflow and references views are for Fleng programs")
    analysis = read_analysis([*filter(None, [path]), *sources] or ["."], reading)
    if not analysis.project.sources:
        return NaraViewError.exit_status
    warn_of_encoding(analysis.project)
    drawn = Program(analysis).figure(target, view, apply=apply, compare=compare, **options)
    (figure or FigureOptions()).save(drawn, output)
    return NaraViewError.exit_status if analysis.problems else 0
