"""Lines of text drawn into one image, for textured quads."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from naraview.engine.layout.writing import Writing
from naraview.scenes import fonts
from naraview.scenes.layers import Array

Sprite = tuple[str, str, float]
"""Text, its face, and its size in pixels."""

_SHARP_SIZE = 36  # smaller text is drawn larger and scaled down, as hinting would bend its widths
_SMALLEST_SIZE, _LARGEST_SIZE = 2, 160  # beyond these, text is shrunk or stretched
_SIDE = 4096
_PAD = 0.2  # font sizes around a line, for overhangs and for smaller mipmaps
_HEIGHT = 1.7
_LYING_SIZE = 64  # or less, where the image would grow past its side
QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], dtype=np.float32)


class Placed(NamedTuple):
    uv: Array
    """Texture coordinates of the corners, clockwise from the top left."""
    corners: Array
    """The same corners in pixels, from the middle of the line's start, with y downward."""


class Atlas:
    def __init__(self, sprites: Iterable[Sprite]) -> None:
        masks = {sprite: _mask(*sprite) for sprite in sorted(sprites, key=lambda s: -s[2])}
        area = sum(mask.size for mask, _ in masks.values())
        width = max([64, int(math.sqrt(area) * 1.3), *(m.shape[1] + 8 for m, _ in masks.values())])
        spots, x, y, shelf = {}, 8, 0, 8  # the first corner stays solid, for plain patches
        for sprite, (mask, _) in masks.items():
            if x + mask.shape[1] > width:
                x, y, shelf = 0, y + shelf, 0
            spots[sprite] = x, y
            x, shelf = x + mask.shape[1], max(shelf, mask.shape[0])
        self.image = np.full((y + shelf, width, 4), (255, 255, 255, 0), dtype=np.uint8)
        """White, with the text in its opacity."""
        self.image[:4, :4] = 255
        extent = np.array([width, y + shelf], dtype=np.float32)
        self.solid = 2 / extent
        self.placed: dict[Sprite, Placed] = {}
        for sprite, (mask, corners) in masks.items():
            (x, y), (rows, columns) = spots[sprite], mask.shape
            self.image[y : y + rows, x : x + columns, 3] = mask
            self.placed[sprite] = Placed((QUAD * (columns, rows) + (x, y)) / extent, corners)


def lying(writing: Writing) -> tuple[Atlas, Array, Array]:
    """An atlas for text that lies in the scene, and each line's corners in the scene and in it."""
    used, index = np.unique(writing.codes, return_inverse=True)
    strings = [writing.strings[code] for code in used]
    area = sum(fonts.width(*string) + 2 * _PAD for string in strings) * _HEIGHT
    size = max(_SMALLEST_SIZE, min(_LYING_SIZE, int(_SIDE / math.sqrt(area or 1))))
    sprites = [(*string, size) for string in strings]
    atlas = Atlas(sprites)
    uv, corners = (
        np.array([atlas.placed[sprite][part] for sprite in sprites]).reshape(-1, 4, 2)[index]
        for part in (0, 1)
    )
    points = (writing.position - writing.size * (0.5, 0, 0))[:, None].repeat(4, axis=1)
    points[..., :2] += corners * (1, -1) / size * writing.size[:, 1, None, None]
    return atlas, points, uv


@lru_cache(maxsize=4096)
def _mask(text: str, face: str, asked: float) -> tuple[Array, Array]:
    """How much of each pixel the text covers, and where the corners of that image belong."""
    length = fonts.width(text, face) + 2 * _PAD
    size = min(max(asked, _SMALLEST_SIZE), _LARGEST_SIZE, _SIDE / length)
    factor = math.ceil(_SHARP_SIZE / size)
    pad, half = math.ceil(_PAD * size), math.ceil(_HEIGHT * size / 2)
    width = math.ceil((length - 2 * _PAD) * size) + 2 * pad
    image = Image.new("L", (width * factor, 2 * half * factor))
    x, baseline = float(pad * factor), (half + round(fonts.BASELINE * size)) * factor
    for font, run in fonts.runs(text, face):
        # Marks under source text count on exact columns.
        for piece in run if face.startswith("mono") else [run]:
            loaded = fonts.load(font, size * factor)
            ImageDraw.Draw(image).text((x, baseline), piece, 255, loaded, anchor="ls")
            x += fonts.width(piece, face) * size * factor
    corners = (QUAD * (width, 2 * half) - (pad, half)) * (asked / size)
    return np.asarray(image.reduce(factor)), corners
