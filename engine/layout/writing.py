"""Text that lies in the scene: the rows of a text layer, and the letters on tiles."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from naraview.engine.layout.overlays import Words
from naraview.engine.layout.projection import Projection, Rect
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer
from naraview.scenes.theme import GHOST_INK, Theme

_SMALLEST_SEEN = 2.0
_SMALLEST_LETTERED = 0.5  # a tile's depth as seen, in font sizes; also in `exports/page/paint.js`
_LONGEST_LINE = 500  # font sizes


class Writing(NamedTuple):
    """Lines of text, each in a level box."""

    rows: Array
    """Of the layer."""
    position: Array
    size: Array
    """The box: as long as the line, and one font size deep."""
    codes: Array
    strings: list[tuple[str, str]]
    """The text and the face for each code."""

    def take(self, chosen: Array) -> "Writing":
        rows, position, size, codes = (column[chosen] for column in self[:4])
        return Writing(rows, position, size, codes, self.strings)

    def seen(self, projection: Projection, cell: Rect) -> "Writing":
        """What is inside the picture and more than a speck."""
        large = self.take(self.size[:, 1] * projection.scale >= _SMALLEST_SEEN)
        reach = large.size @ np.abs(projection.basis[:2]).T * projection.scale / 2
        away = np.abs(projection.pixels(large.position) - cell.centre) - reach
        return large.take((away <= (cell.width / 2, cell.height / 2)).all(axis=1))


def has_writing(layer: Layer) -> bool:
    return layer.kind == "text" or (layer.kind == "planes" and any(layer.coded("letter").names))


def writing_of(layer: Layer) -> Writing:
    if layer.kind == "planes":
        codes, names = layer.coded("letter")
        strings = [(_one_line(name), "bold") for name in names]
    else:
        text, face = layer.coded("text"), layer.coded("face")
        pairs, codes = np.unique(
            text.codes.astype(np.int64) * len(face.names) + face.codes, return_inverse=True
        )
        split = (divmod(pair, len(face.names)) for pair in pairs.tolist())
        strings = [(_one_line(text.names[t]), face.names[f]) for t, f in split]
    length = np.array([_width(*string) for string in strings], dtype=np.float32)[codes]
    position = layer.position.copy()
    if layer.kind == "planes":
        height = np.minimum(layer.size[:, 1] * 0.9, layer.size[:, 0] * 0.85 / length.clip(0.1))
    else:
        height = layer["height"]
        position[:, 0] += (0.5 - layer["align"]) * length * height
    size = np.column_stack([length * height, height, np.zeros_like(height)])
    return Writing(np.arange(len(layer)), position, size, codes, strings).take(length > 0)


def legible(lines: Writing, layer: Layer, projection: Projection, font: float) -> Writing:
    """In a 3D scene, the letters on tiles wait for a view from which they can be read."""
    depth = layer.size[lines.rows, 1] * projection.scale * abs(projection.basis[2, 2])
    return lines.take(depth >= _SMALLEST_LETTERED * font) if layer.kind == "planes" else lines


def inks(layer: Layer, rows: Array, theme: Theme) -> Array:
    """The colour and opacity of these rows' text, as bytes."""
    codes, names = layer.coded("category")
    palette = np.array([(*theme.ink(name), 255) for name in names], np.uint8).reshape(-1, 4)
    colours = palette[codes[rows]]
    if layer.kind == "planes":
        on_tile = np.array([theme.ink_on(name) for name in names], np.uint8).reshape(-1, 3)
        solid = layer["opacity"][rows] > 0.5
        colours[solid, :3] = on_tile[codes[rows][solid]]
    colours[layer["ghost"][rows], :3] = theme.ink(GHOST_INK)
    return np.asarray(colours)


def words(layer: Layer, theme: Theme, projection: Projection, cell: Rect) -> list[Words]:
    """The text of a flat view, as words on the page: crisp in a window and real in a PDF."""
    writing = writing_of(layer).seen(projection, cell)
    starts = projection.pixels(writing.position - writing.size * (0.5, 0, 0)).tolist()
    sizes = (writing.size[:, 1] * projection.scale).tolist()
    colours = inks(layer, writing.rows, theme).tolist()
    marks = []
    for code, (x, y), size, (r, g, b, a) in zip(writing.codes, starts, sizes, colours, strict=True):
        text, face = writing.strings[code]
        marks.append(Words(text, x, y, size, face, (r, g, b), a / 255))
    return marks


_width = lru_cache(maxsize=1 << 14)(fonts.width)


def _one_line(text: str) -> str:
    return fonts.shorten(fonts.drawable(text).replace("\n", " "), _LONGEST_LINE)
