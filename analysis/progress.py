"""How the phases that cover a whole project show that they are under way."""

from collections.abc import Callable

from naraview.frontends.project import Progress

Phases = Callable[[str], Progress]
"""Given what a phase does, gives what to tell as it goes on."""


def silently(_: str) -> Progress:
    return lambda done, total: None
