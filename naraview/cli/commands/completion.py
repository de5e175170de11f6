"""`naraview completion`"""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from naraview.cli.commands import build_app

_ALSO_PATHS = ("output", "sources")


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a script that completes commands, options and files in a shell.

    Parameters
    ----------
    shell
        The shell that will read it.
    """
    print(build_app(adapt=_taking_paths).generate_completion(shell=shell))


def _taking_paths(command: Callable[..., Any]) -> Callable[..., Any]:
    """Commands take paths as text, for the sake of FILE:LINE; only a `Path` offers files."""

    @wraps(command)
    def stand_in() -> None: ...

    stand_in.__annotations__ = hints = dict(command.__annotations__)
    signature = inspect.signature(command)
    for name, parameter in signature.parameters.items():
        if hints[name] is str and parameter.kind != parameter.KEYWORD_ONLY and name != "steps":
            hints[name] = Path
        elif name in _ALSO_PATHS and get_origin(hints[name]) is Annotated:
            hints[name] = Annotated[Path, *get_args(hints[name])[1:]]
    parameters = [each.replace(annotation=hints[n]) for n, each in signature.parameters.items()]
    stand_in.__dict__ = {"__signature__": signature.replace(parameters=parameters)}
    return stand_in
