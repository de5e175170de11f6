"""`naraview demo`"""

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
    from naraview.api.story import demo_figures

    for name, figure in demo_figures():
        path = output / f"{name}.png"
        figure.save(path, theme=theme)
        show(str(path))
