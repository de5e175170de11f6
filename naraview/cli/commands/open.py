"""`naraview open`"""

from naraview.cli.sources import SourceOptions


def open(*paths: str, theme: str | None = None, reading: SourceOptions | None = None) -> None:
    """Open the workbench: linked views, an editor, and transformations to try.

    Parameters
    ----------
    paths
        Source files and folders, FILE:LINE to start at a loop, or a saved scene.
    theme
        dark, paper or greyscale. By default, the one that was chosen last.
    """
    from naraview.workbench.application import run

    options = (reading or SourceOptions()).read_options()
    wanted = bool(paths or options.compile_commands)
    run(lambda shell: shell.open(paths) if wanted else None, options, theme)
