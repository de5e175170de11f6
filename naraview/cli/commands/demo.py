"""`naraview demo`"""

from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from naraview.cli.terminal import show


def demo(
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("demo"),
    theme: str | None = None,
) -> None:
    """Draw the papers' examples.

    Parameters
    ----------
    output
        The folder for the pictures.
    theme
        dark (the default), paper or greyscale.
    """
    from naraview.api.fleng.story import fleng_figures, race
    from naraview.api.story import demo_figures

    for name, figure in chain(demo_figures(), fleng_figures()):
        path = output / f"{name}.png"
        figure.save(path, theme=theme)
        show(str(path))
    replay = race()
    for name in ("fleng-3-race.png", "fleng-3-race.mp4"):
        replay.save(output / name, seconds=8, fps=10, theme=theme)
        show(str(output / name))
