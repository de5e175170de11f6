"""`naraview report`"""

from typing import Annotated

from cyclopts import Parameter

from naraview.cli.sources import (
    Jobs,
    SourceOptions,
    progress_meter,
    read_analysis,
    warn_of_encoding,
)
from naraview.cli.terminal import show
from naraview.errors import NaraViewError


def report(
    *paths: str,
    output: Annotated[str, Parameter(name=["--output", "-o"])],
    title: str | None = None,
    theme: str = "dark",
    figures: int = 20,
    search: int = 100,
    jobs: Jobs = None,
    reading: SourceOptions | None = None,
) -> int:
    """Write a static site about every loop, to read offline in any browser.

    Parameters
    ----------
    paths
        Source files and folders.
    output
        The folder for the site. An earlier report in it is replaced.
    title
        By default, the name of the file or folder.
    theme
        dark, paper or greyscale.
    figures
        How many loops get their views, from the one with the most work down.
    search
        Among how many loops to seek transformations that would free a serial one.
    """
    from naraview.api.program import Program
    from naraview.api.report.build import save_report

    analysis = read_analysis(paths, reading)
    if not analysis.project.sources:
        return NaraViewError.exit_status
    warn_of_encoding(analysis.project)
    index = save_report(
        Program(analysis),
        output,
        title=title,
        theme=theme,
        figures=figures,
        search=search,
        jobs=jobs,
        progress=progress_meter("Describing loops"),
    )
    show(str(index))
    return NaraViewError.exit_status if analysis.problems else 0
