"""Everything that a user can set in a view, as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, NamedTuple, Self

from naraview.errors import UsageError
from naraview.names import unknown

_KINDS: dict[str, tuple[Any, str]] = {
    "values": (Mapping, "{'n': 6}"),
    "time": (str | Mapping, "'iteration' or {'k': 'statement'}"),
    "grids": (Mapping | None, "{'k': [2, 4]}"),
    "variables": (Iterable, "['a', 'm']"),
    "place": (Mapping, "{'a': Place(0, 8)}"),
    "fold": (Mapping, "{'a': 4}"),
    "window": (tuple | list | None, "(0, 40)"),
    "iterations": (Mapping, "{'k': (2, 5)} or {'*': None}"),
    "calls": (Integral | None, "2"),
    "hide": (Iterable, "['anti']"),
}


class Place(NamedTuple):
    """Where an array lies on the map. What is left out is chosen automatically.

    >>> scene = loop.dependence_scene(place={"a": naraview.Place(0, 8, turn=True)})
    """

    x: float | None = None
    y: float | None = None
    """With `x`, its front left corner, in cells."""
    turn: bool = False
    """A quarter turn: x and y change places."""
    axes: tuple[int, ...] = ()
    """The dimensions, counted from 1, that run along x and then y."""


@dataclass(frozen=True)
class ViewOptions:
    """The keywords of every method that draws. Name a loop by its index, its name or its line."""

    values: Mapping[str, int] = field(default_factory=dict)
    """Sample values of integers on entry to the loop. Those left out are chosen."""
    time: str | Mapping[str, str] = ""
    """One mode for every loop, a mode for each of some loops, or text as for `--time`."""
    grids: Mapping[str, Sequence[int]] | None = None
    """For each loop with planes: the index values that get one, or none for every iteration."""
    variables: Sequence[str] = ()
    """Those to draw, or `*` for all. By default, those that bear on the verdict."""
    place: Mapping[str, Place] = field(default_factory=dict)
    fold: Mapping[str, int | Sequence[int]] = field(default_factory=dict)
    """How many elements share a cell, in every dimension or in each. `*` names all arrays."""
    window: tuple[int, int] | None = None
    """The first and last step of access time to draw, counted from 0."""
    iterations: Mapping[str, tuple[int, int] | None] = field(default_factory=dict)
    """For some loops, the least and greatest index to trace; None for all, however many."""
    calls: int | None = None
    """How many calls deep to trace; by default, as deep as leaves the picture legible."""
    full: bool = False
    """Draw everything alike, where the default puts the blocker first."""
    carried_only: bool = False
    """Draw only the bars that the loop carries, and the cubes of their elements."""
    hide: Sequence[str] = ()
    """Layers and categories, such as `anti`, `grids` or `avd`."""
    verdicts: bool = True
    """False keeps verdicts and blocking references back, for an exercise."""
    dim_branching: bool = False
    """In the structure view, dim the loops that hold a branch."""
    whole_file: bool = False
    """In the source view, show more than the selected subtree."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From a caller's keywords, in which one name may stand for a list of one."""
        for name in keywords.keys() - (known := {option.name for option in fields(cls)}):
            raise UsageError(unknown("view option", name, known))
        lists = {
            n: [keywords[n]] for n in ("variables", "hide") if isinstance(keywords.get(n), str)
        }
        options = cls(**{**keywords, **lists})
        for name, (kind, example) in _KINDS.items():
            if not isinstance(value := getattr(options, name), kind):
                raise UsageError(f"{name} takes something like {example}, not {value!r}")
        if options.window is not None and len(options.window) != 2:
            raise UsageError(f"window takes a first and a last step, not {options.window!r}")
        return options


DEFAULTS = ViewOptions()
