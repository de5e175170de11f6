"""The options that say what a view shows, as they are typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from naraview.errors import UsageError

_LOGICALS = {"true": 1, ".true.": 1, "false": 0, ".false.": 0}
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_RANGE = r"([-+]?\d+):([-+]?\d+)"


@Parameter(name="*", group="Views")
@dataclass(frozen=True, kw_only=True)
class ViewFlags:
    values: Annotated[tuple[str, ...], Parameter(name="--set")] = ()
    "A sample value, as n=6. The rest are chosen."
    time: tuple[str, ...] = ()
    "statement, iteration or together: for every loop, or as k=statement,j=together."
    grid: tuple[str, ...] = ()
    "A loop that gets planes: k, k=2,4 for chosen iterations, or none."
    place: tuple[str, ...] = ()
    "Where an array lies on the map: a=X,Y, a=X,Y,turn or a=turn."
    axes: tuple[str, ...] = ()
    "The dimensions of an array that run along x and y, as a=2,1."
    fold: tuple[str, ...] = ()
    "Elements to a cell: a=4, a=4x2, or 4 for every array."
    window: tuple[str, ...] = ()
    "Steps to draw (0:40), iterations to trace (k=2:5), or all."
    only: tuple[str, ...] = ()
    "The variables to draw, as a,m, or '*' for all, however many."
    calls: int | None = None
    "How many calls deep to trace. By default, as deep as leaves the picture legible."
    full: bool = False
    "Draw everything alike, where the default puts the blocker first."
    carried: bool = False
    "Draw only what the loop carries."
    no_verdicts: bool = False
    "Keep verdicts back, for an exercise."
    dim_branching: bool = False
    "In the structure view, dim the loops that hold a branch."
    whole_file: bool = False
    "In the source view, show the whole file."

    def options(self) -> dict[str, Any]:
        """The fields of a `ViewOptions`."""
        return {
            "values": dict(map(_value, _pieces(self.values))),
            "time": ",".join(self.time),
            "grids": self._grids(),
            "variables": list(_pieces(self.only)),
            "place": self._places(),
            "fold": dict(map(_fold, _pieces(self.fold))),
            "calls": self.calls,
            "full": self.full,
            "carried_only": self.carried,
            "verdicts": not self.no_verdicts,
            "dim_branching": self.dim_branching,
            "whole_file": self.whole_file,
            **self._windows(),
        }

    def _grids(self) -> dict[str, list[int]] | None:
        grids: dict[str, list[int]] = {}
        for text in self.grid:
            for piece in re.split(r",(?=\s*[A-Za-z])", text) if text != "none" else ():
                form = r"([^=]+)(?:=([-+]?\d+(?:,[-+]?\d+)*))?"
                name, at = _parsed("--grid", piece, form, "k or k=2,4")
                grids[name] = [int(value) for value in at.split(",")] if at else []
        return grids if self.grid else None

    def _places(self) -> dict[str, dict[str, Any]]:
        places: dict[str, dict[str, Any]] = {}
        for text in self.place:
            form = rf"([^=]+)=(?=.)(?:({_NUMBER}),({_NUMBER})(?:,|$))?(turn)?"
            name, x, y, turn = _parsed("--place", text, form, "a=0,8 or a=0,8,turn or a=turn")
            places[name] = {"turn": bool(turn)} | ({"x": float(x), "y": float(y)} if x else {})
        for text in self.axes:
            name, axes = _parsed("--axes", text, r"([^=]+)=(\d+(?:,\d+)*)", "a=2,1")
            places.setdefault(name, {})["axes"] = tuple(map(int, axes.split(",")))
        return places

    def _windows(self) -> dict[str, Any]:
        steps, iterations = None, dict[str, tuple[int, int] | None]()
        for text in _pieces(self.window):
            form = rf"(?:([^=]+)=)?(?:{_RANGE}|all)"
            name, first, last = _parsed("--window", text, form, "0:40 or k=2:5 or all")
            ends = (int(first), int(last)) if first else None
            if name or ends is None:
                iterations[name or "*"] = ends
            else:
                steps = ends
        return {"window": steps, "iterations": iterations}


def _pieces(texts: tuple[str, ...]) -> Iterator[str]:
    """Each option may be repeated, or hold several items with commas outside any brackets."""
    for text in texts:
        yield from filter(None, map(str.strip, re.split(r",(?![^(]*\))", text)))


def _parsed(option: str, text: str, form: str, example: str) -> tuple[str, ...]:
    if not (found := re.fullmatch(form, "".join(text.split()))):
        raise UsageError(f"cannot read {option} {text}: write it as {example}")
    return found.groups("")


def _value(text: str) -> tuple[str, int]:
    form = r"(?i)(.+)=([-+]?\d{1,18}|\.true\.|\.false\.|true|false)"
    name, value = _parsed("--set", text, form, "n=6, with a whole number, true or false")
    return name, _LOGICALS[value.lower()] if value.lower() in _LOGICALS else int(value)


def _fold(text: str) -> tuple[str, int | list[int]]:
    name, counts = _parsed("--fold", text, r"(?:([^=]+)=)?(\d+(?:x\d+)*)", "a=4 or a=4x2 or 4")
    each = [int(count) for count in counts.split("x")]
    return name or "*", each if len(each) > 1 else each[0]
