from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from naraview.cli.sources import progress_meter
from naraview.cli.terminal import say


def tour(
    file: Path,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"))] = None,
    size: str | None = None,
    fps: float | None = None,
    theme: str | None = None,
) -> None:
    """Film a camera tour, or play it in a window.

    Parameters
    ----------
    file
        A tour in TOML, or the name of one that is shipped, such as gauss.
    output
        An .mp4, a .gif, or a .png for numbered frames. Without it, a window opens.
    size
        In place of the tour's own, such as 1920x1080.
    fps
        Frames a second, in place of the tour's own.
    theme
        dark, paper or greyscale, in place of the tour's own.
    """
    from naraview.api.tours import Tour

    given = {"size": size, "fps": fps, "theme": theme}
    journey = Tour.load(file, **{key: value for key, value in given.items() if value is not None})
    if output is None:
        journey.play()
        return
    journey.save(output, progress_meter("Drawing frames"))
    say(f"Wrote {output}: {journey.frame_count} frames")
