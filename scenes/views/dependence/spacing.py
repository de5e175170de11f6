"""The proportions of the dependence view, chosen so that the default camera sees everything."""

from collections.abc import Mapping
from math import inf, isqrt
from typing import NamedTuple

import numpy as np

from naraview.scenes import fonts
from naraview.scenes.views.dependence.blocks import Block
from naraview.scenes.views.options import Place

# How far the default camera shifts a point in the picture: up and to the left for each cell of
# depth, and up for each cell of width.
_UP_BY_DEPTH, LEFT_BY_DEPTH, UP_BY_WIDTH = 0.29, 0.4, 0.1145
# About how many of a name's font sizes the picture holds.
_FONTS_DOWN, _FONTS_ACROSS = 33, 58
_SMALLEST_FONT = 0.34
_GAP = 1.0
_MOST_LABEL_LETTERS = 48
_NAME_GAP, _NAME_ROW, _HUNG_NAME = 0.9, 1.9, 1.5
_LEVEL_NAMES = 0.8 * _FONTS_ACROSS
"""Of more names than fill this, those in front stand so close that the engine turns them."""


class Tower(NamedTuple):
    """What stands on the map."""

    iterations: int
    steps: int

    def heights(self, width: float, depth: float) -> tuple[float, float]:
        """That of the first plane and that of a step: planes should not hide each other."""
        clear = _UP_BY_DEPTH * depth + 0.07 * width
        steps = max(self.steps, 1)
        pitch = max(clear * self.iterations / steps, 1.2 if steps <= 16 else 0.8)
        tallest = max(0.6 * width + 0.9 * depth, 22)
        if steps * pitch > tallest:
            pitch = max(tallest / steps, 0.5) if steps <= 80 else max(tallest, 40) / steps
        return float(max(clear * 1.05, 1.2)), float(pitch)

    def font(self, width: float, depth: float, least: float = _SMALLEST_FONT) -> float:
        """About how many cells a name's font size takes, once the picture is scaled to fit."""
        base, pitch = self.heights(width, depth)
        height = base + self.steps * pitch + _UP_BY_DEPTH * depth + UP_BY_WIDTH * width
        across = width + LEFT_BY_DEPTH * depth
        return max(least, height / _FONTS_DOWN, across / _FONTS_ACROSS)


def above_all(reach: np.ndarray, font: float) -> float:
    """How high a label must stand to clear a plane that reaches so far right and back of it."""
    return float(UP_BY_WIDTH * min(reach[0], 20 * font) + _UP_BY_DEPTH * reach[1] + 0.6 * font)


def pack(blocks: list[Block], places: Mapping[str, Place], tower: Tower) -> float:
    """Give each block its corner, in order. Returns the depth that their names need in front."""
    fixed, loose = [], []
    for block in blocks:
        place = places.get(block.variable.name, Place())
        if place.x is None and place.y is None:
            loose.append(block)
        else:
            block.x, block.y = place.x or 0.0, place.y or 0.0
            fixed.append(block)
    choose_labels(blocks)
    names = [fonts.width(block.label) + _NAME_GAP for block in blocks]
    hung = sum(names) > _LEVEL_NAMES and len(loose) > 5
    scalar_share = min(1.2, _FONTS_ACROSS / 4 / max(len(blocks), 1))

    def arrange(shelves: int) -> float:
        """The names' size follows from the map's, which must leave room for them."""
        font = 0.0
        for _ in range(3):
            for scalar in (block for block in blocks if not block.rulers):
                scalar.cell = max(1.0, round(font * scalar_share, 1))
            _shelve(loose, fixed, shelves, font, hung)
            low, high = extent_of(blocks)
            font = tower.font(*(high - low))
        return font

    font = arrange(min(range(1, isqrt(len(loose)) + 2), key=arrange))
    slope = UP_BY_WIDTH * max(names, default=0) / 2
    return 0 if hung else font * (_NAME_ROW + slope) / _UP_BY_DEPTH


def extent_of(blocks: list[Block]) -> tuple[np.ndarray, np.ndarray]:
    corners = [(b.x + w, b.y + d) for b in blocks for w, d in ((0, 0), b.size)] or [(0, 0), (4, 2)]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def choose_labels(blocks: list[Block]) -> None:
    """The fullest form that leaves them room. Those that it would not tell apart stay full."""
    for form in zip(*(block.labels() for block in blocks), strict=True):
        for block, label in zip(blocks, form, strict=True):
            block.label = label if form.count(label) == 1 else block.caption()
        if sum(map(len, form)) <= _MOST_LABEL_LETTERS:
            return


def _shelve(loose: list[Block], fixed: list[Block], shelves: int, font: float, hung: bool) -> None:
    """Shelves from the front, in which no block stands in the line of sight of a small one.

    A font size takes `font` cells. If `hung`, the names of the first shelf take little width.
    """
    names = [(fonts.width(block.label) + _NAME_GAP) * font for block in loose]
    narrow = [
        _HUNG_NAME * font if hung and (shelves == 1 or block.size[0] < 3 * font) else name
        for block, name in zip(loose, names, strict=True)
    ]
    rooms = (max(block.size[0] + _GAP, name) for block, name in zip(loose, narrow, strict=True))
    limit = sum(rooms) / shelves * 1.1 if shelves > 1 else inf
    y = depth = name_end = 0.0
    before: Block | None = None
    for block, level in zip(loose, names, strict=True):
        (width, own_depth), name = block.size, _HUNG_NAME * font if hung and not y else level
        x = 0.0
        if before:
            share = LEFT_BY_DEPTH if len(before.rulers) < 2 else LEFT_BY_DEPTH / 3
            paged = max(len(before.rulers), len(block.rulers)) > 2  # gaps of their own lie in them
            x = before.x + before.size[0] + max(_GAP, share * own_depth, font * (0.5 + paged))
            x = max(x, name_end + (name - width) / 2)
            if x + width / 2 > limit and (y or not hung or width >= 3 * font):
                x, y, depth, name = 0.0, y + depth + font * _NAME_ROW / _UP_BY_DEPTH, 0.0, level
        block.x, block.y = round(x, 1), round(y, 1)
        while other := next((other for other in fixed if _overlap(block, other)), None):
            block.x = other.x + other.size[0] + _GAP
        before, depth, name_end = block, max(depth, own_depth), block.x + (width + name) / 2


def _overlap(one: Block, other: Block) -> bool:
    apart = np.abs(np.subtract(one.centre, other.centre))
    return bool((apart < np.add(one.size, other.size) / 2 + _GAP / 2).all())
