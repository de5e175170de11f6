"""Layers: tables of things to draw, a NumPy column for each property and a row for each thing.

Every constructor takes one value or one value a row for each column. Further keyword columns
(`element`, `iteration`, `line`, ...) are not drawn: they are what a pick says.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Kind = Literal["boxes", "planes", "lines", "rings", "labels", "text"]
Side = Literal["centre", "left", "right", "above", "below"]
Face = Literal["sans", "bold", "mono", "mono-bold"]

KINDS: tuple[Kind, ...] = get_args(Kind)
NO_NODE = -1
KEY = "key"
"""A column of numbers that name the same things in two scenes. No pick shows it."""


class Coded(NamedTuple):
    """A text column stored as `names[codes]`. `names` may work its items out on demand."""

    codes: Array
    names: Sequence[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Coded":
        known: dict[str, int] = {}
        codes = np.array([known.setdefault(text, len(known)) for text in texts], dtype=np.int32)
        return cls(codes, list(map(str, known)))

    def compact(self) -> "Coded":
        """The same column, with a plain list of just the names that it uses."""
        used, index = np.unique(self.codes, return_inverse=True)
        return Coded(index, [self.names[code] for code in used.tolist()])

    def decoded(self) -> Array:
        codes, names = self.compact()
        return np.asarray(np.array(names, dtype=str)[codes])


Column = Array | Coded
Values = ArrayLike | Coded

# The drawn columns of each kind beside `position`, with the types of their items.
_COMMON = {"category": str, "htg": np.int64, "ghost": bool}
DRAWN: dict[Kind, dict[str, type]] = {
    "boxes": {**_COMMON, "size": np.float32, "keep": bool},
    "planes": {
        **_COMMON,
        "size": np.float32,
        "opacity": np.float32,
        "outline": np.float32,
        "corner": np.float32,
        "letter": str,
    },
    "lines": {**_COMMON, "vector": np.float32, "width": np.float32, "arrow": bool},
    "rings": {**_COMMON, "size": np.float32},
    "labels": {
        **_COMMON,
        "size": np.float32,
        "text": str,
        "face": str,
        "side": str,
        "scale": np.float32,
    },
    "text": {**_COMMON, "text": str, "face": str, "height": np.float32, "align": np.float32},
}
_DEFAULTS: dict[str, Values] = {"htg": NO_NODE, "ghost": False}


@dataclass(frozen=True, eq=False)
class Layer:
    """Things of one kind. All have `position`, `category`, `htg` and `ghost` (drawn faint)."""

    kind: Kind
    columns: dict[str, Column]

    @classmethod
    def of(cls, kind: Kind, /, position: ArrayLike, **columns: Values) -> Self:
        points = _triples(position)
        table: dict[str, Column] = {"position": points}
        for name, values in (_DEFAULTS | columns).items():
            table[name] = _column(name, values, len(points), DRAWN[kind].get(name))
        if missing := DRAWN[kind].keys() - table.keys():
            raise ValueError(f"{kind} need the column {min(missing)}")
        return cls(kind, table)

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, name: str) -> Array:
        column = self.columns[name]
        return column.decoded() if isinstance(column, Coded) else column

    def __repr__(self) -> str:
        return f"Layer({len(self)} {self.kind}: {', '.join(self.columns)})"

    @property
    def position(self) -> Array:
        """Centres, as an (N, 3) array."""
        return self["position"]

    @property
    def size(self) -> Array:
        """Extents along x, y and z, as an (N, 3) array."""
        if self.kind == "lines":
            return np.abs(self["vector"])
        return self["size"] if "size" in DRAWN[self.kind] else np.zeros_like(self.position)

    @property
    def category(self) -> Array:
        return self["category"]

    @property
    def htg(self) -> Array:
        return self["htg"]

    def coded(self, name: str) -> Coded:
        column = self.columns[name]
        if not isinstance(column, Coded):
            raise TypeError(f"the column {name} does not hold text")
        return column

    def among(self, name: str, wanted: Sequence[str] | frozenset[str]) -> Array:
        """Which rows have one of these values in a text column."""
        codes, names = self.coded(name)
        return np.array([item in wanted for item in names], dtype=bool)[codes]

    def take(self, rows: Array | slice) -> Self:
        """The rows that a mask, a slice or an array of indices chooses."""
        columns: dict[str, Column] = {
            name: Coded(column.codes[rows], column.names)
            if isinstance(column, Coded)
            else column[rows]
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns)

    def changed(self, /, **columns: Values) -> Self:
        """The same rows with some columns replaced or added."""
        table = {**self.columns, **columns}
        return self.of(self.kind, np.asarray(table.pop("position")), **table)

    def details(self, row: int) -> dict[str, Any]:
        """One row's values in the columns that are not drawn. "" and -1 stand for no value."""
        names = self.columns.keys() - DRAWN[self.kind].keys() - {"position", KEY}
        values = ((name, self.value(name, row)) for name in self.columns if name in names)
        return {name: value for name, value in values if value not in ("", -1)}

    def value(self, name: str, row: int) -> Any:
        column = self.columns[name]
        if isinstance(column, Coded):
            return column.names[int(column.codes[row])]
        return column[row].tolist()


def boxes(
    position: ArrayLike, size: ArrayLike, category: Values, *, keep: Values = False, **more: Values
) -> Layer:
    """Solid boxes. Those to `keep` are never merged with the rest while the camera moves."""
    return Layer.of("boxes", position, size=size, category=category, keep=keep, **more)


def planes(
    position: ArrayLike,
    size: ArrayLike,
    category: Values,
    *,
    opacity: Values = 1.0,
    outline: Values = 0.0,
    corner: Values = 0.0,
    letter: Values = "",
    **more: Values,
) -> Layer:
    """Level rectangles: grids, floor tiles, the nodes and marks of a flat view.

    `outline` is a line width in pixels, `corner` a radius, and `letter` is fitted onto the tile.
    """
    look = {"opacity": opacity, "outline": outline, "corner": corner, "letter": letter}
    level = _column("size", size, len(_triples(position)), np.float32) * (1, 1, 0)
    return Layer.of("planes", position, size=level, category=category, **look, **more)


def lines(
    start: ArrayLike,
    end: ArrayLike,
    category: Values,
    *,
    width: Values = 1.0,
    arrow: Values = False,
    **more: Values,
) -> Layer:
    """Straight lines, `width` pixels wide, with an arrowhead at the end where `arrow` is set."""
    first, last = _triples(start), _triples(end)
    look = {"vector": last - first, "width": width, "arrow": arrow}
    return Layer.of("lines", (first + last) / 2, category=category, **look, **more)


def paths(routes: Sequence[ArrayLike], category: Values, **columns: Any) -> Layer:
    """Lines through the points of each route. Columns are as for `lines`, with a row a route."""
    points = [_triples(route) for route in routes]
    whole = lines([p[0] for p in points], [p[-1] for p in points], category, **columns)
    owner = np.repeat(np.arange(len(points)), [len(p) - 1 for p in points])
    start = _triples([point for p in points for point in p[:-1]])
    end = _triples([point for p in points for point in p[1:]])
    pieces = whole.take(owner)
    is_last = np.diff(owner, append=len(points)) != 0
    return pieces.changed(
        position=(start + end) / 2, vector=end - start, arrow=pieces["arrow"] & is_last
    )


def rings(position: ArrayLike, radius: ArrayLike, category: Values, **more: Values) -> Layer:
    """Level circles."""
    size = np.multiply.outer(np.asarray(radius), [2, 2, 0])
    return Layer.of("rings", position, size=size, category=category, **more)


def labels(
    position: ArrayLike,
    text: Values,
    category: Values = "text",
    *,
    side: Side | Values = "centre",
    size: ArrayLike = 0.0,
    scale: Values = 1.0,
    face: Face | Values = "sans",
    **more: Values,
) -> Layer:
    """Upright text at `scale` times the figure's font size, whatever the zoom.

    A label stands on one `side` of a box of this `size`, from every camera angle, and may hold
    several lines. Labels never overlap: a later one moves aside, keeps only its first line, or
    waits for a closer zoom.
    """
    look = {"text": text, "side": side, "size": size, "scale": scale, "face": face}
    return Layer.of("labels", position, category=category, **look, **more)


def text(
    position: ArrayLike,
    text: Values,
    category: Values = "text",
    *,
    height: Values = 1.0,
    align: Values = 0.0,
    face: Face | Values = "sans",
    **more: Values,
) -> Layer:
    """Single lines of text that lie level, run along x and grow with the zoom.

    `height` is the font size in scene units. `position` is the middle of the line's left end
    (`align` 0), its centre (0.5) or the middle of its right end (1).
    """
    look = {"text": text, "height": height, "align": align, "face": face}
    return Layer.of("text", position, category=category, **look, **more)


def _triples(values: ArrayLike) -> Array:
    """An (N, 3) array of points, given with or without z."""
    points = np.asarray(values, dtype=np.float32)
    if points.size and points.shape[-1] == 2:
        points = np.insert(points, 2, 0, axis=-1)
    if points.size and points.shape[-1] != 3:
        raise ValueError("a point needs two or three coordinates")
    return points.reshape(-1, 3)


def _column(name: str, values: Values, count: int, item: type | None) -> Any:
    if isinstance(values, Coded):
        return Coded(_spread(np.asarray(values.codes), (count,)), values.names)
    if item in (str, None) and isinstance(values, list) and str in set(map(type, values)):
        # An array of text would give every row the length of the longest.
        return _column(name, Coded.of(values), count, item)
    array = np.asarray(values, dtype=item)
    if name in ("size", "vector"):
        return _spread(_triples(array) if array.ndim else array, (count, 3))
    if array.dtype.kind in "UOT":
        names, codes = np.unique(array.astype(str), return_inverse=True)
        return Coded(_spread(codes.astype(np.int32), (count,)), names.tolist())
    return _spread(array, (count, *array.shape[1:]))


def _spread(array: Array, shape: tuple[int, ...]) -> Array:
    """One value for all rows takes no memory; a full column stays the caller's own array."""
    return array if array.shape == shape else np.broadcast_to(array, shape)
