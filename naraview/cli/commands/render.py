"""`naraview render`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from naraview.cli.figures import FigureOptions
from naraview.cli.sources import SourceOptions, read_analysis
from naraview.cli.view_flags import ViewFlags
from naraview.errors import NaraViewError


def render(
    target: str,
    /,
    *sources: str,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    view: Literal["structure", "cfg", "dependence", "source", "all"] | None = None,
    apply: tuple[str, ...] = (),
    compare: bool = False,
    flags: ViewFlags | None = None,
    figure: FigureOptions | None = None,
    reading: SourceOptions | None = None,
) -> int:
    """Draw a view of a loop, a routine or a file.

    Parameters
    ----------
    target
        FILE, FILE:LINE, or the name of a loop or routine, alone or as FILE:NAME.
    sources
        More files and folders to read, such as those of the routines that it calls.
    output
        The file to write. Its extension gives its type.
    view
        By default, the dependence view of a loop and the structure of anything larger.
    apply
        A step to apply to the loop first, such as expand(m). No source is changed.
    compare
        Draw the loop before and after the steps, under one camera.
    """
    from naraview.api.program import Program, split_target

    options = (flags or ViewFlags()).options()
    path, name = split_target(target)
    if not path and Path(name).suffix.strip(".0123456789"):
        path = name  # a missing file, which reading reports
    analysis = read_analysis([*filter(None, [path]), *sources] or ["."], reading)
    if not analysis.project.sources:
        return NaraViewError.exit_status
    drawn = Program(analysis).figure(target, view, apply=apply, compare=compare, **options)
    (figure or FigureOptions()).save(drawn, output)
    return NaraViewError.exit_status if analysis.problems else 0
