"""What is drawn flat on the page, over the scene: words and patches of colour."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from naraview.engine.layout.projection import Rect
from naraview.scenes import fonts
from naraview.scenes.layers import Array
from naraview.scenes.theme import Colour, Theme, mix

_PLAIN_FONT_SIZE = 15


class Style(NamedTuple):
    theme: Theme
    font: float
    """The size of plain text, in pixels. Everything that is not scene geometry scales with it."""
    transparent: bool = False

    @property
    def pen(self) -> float:
        """The pixels that a line of width 1 takes."""
        return max(1.0, self.font / _PLAIN_FONT_SIZE * 0.85)

    def background(self, share: float) -> Colour:
        """The colour behind everything, at this share of the way down the page."""
        return mix(self.theme.colour("sky"), self.theme.colour("ground"), min(max(share, 0), 1))


class Words(NamedTuple):
    """One line of text, starting at `x` with its middle at `y`. If `turned`, it reads upward."""

    text: str
    x: float
    y: float
    size: float
    face: str
    colour: Colour
    opacity: float = 1.0
    turned: bool = False

    @property
    def rect(self) -> Rect:
        length, half = fonts.width(self.text, self.face) * self.size, self.size * 0.6
        if self.turned:
            return Rect(self.x - half, self.y - length, self.x + half, self.y)
        return Rect(self.x, self.y - half, self.x + length, self.y + half)

    def moved(self, x: float, y: float) -> "Words":
        return self._replace(x=self.x + x, y=self.y + y)


class Patch(NamedTuple):
    """A convex polygon."""

    points: Array
    colour: Colour
    opacity: float = 1.0

    def moved(self, x: float, y: float) -> "Patch":
        return self._replace(points=np.add(self.points, (x, y)))


Mark = Words | Patch


def text_size(lines: list[str], size: float, face: str) -> tuple[float, float]:
    widest = max((fonts.width(line, face) for line in lines), default=0)
    return widest * size, len(lines) * fonts.LINE_HEIGHT * size


def paragraph(
    lines: list[str], rect: Rect, size: float, face: str, colour: Colour, *, align: float = 0.5
) -> list[Mark]:
    """Lines of text from the top of a rectangle down."""
    marks: list[Mark] = []
    for row, line in enumerate(lines):
        x = rect.left + (rect.width - fonts.width(line, face) * size) * align
        y = rect.top + (row + 0.5) * fonts.LINE_HEIGHT * size
        marks.append(Words(line, x, y, size, face, colour))
    return marks


def stroke(start: ArrayLike, end: ArrayLike, width: float, colour: Colour) -> Patch:
    first, last = np.asarray(start), np.asarray(end)
    across = _across(last - first) * width / 2
    return Patch(np.array([first + across, last + across, last - across, first - across]), colour)


def arrow(start: Array, end: Array, width: float, colour: Colour) -> list[Mark]:
    across = _across(end - start) * width * 3.2
    neck = end - np.array([across[1], -across[0]]) * 2.6
    head = Patch(np.array([end, neck + across, neck - across]), colour)
    return [stroke(start, neck, width, colour), head]


def _across(along: Array) -> Array:
    return np.asarray(np.array([-along[1], along[0]]) / (np.hypot(*along) or 1))
