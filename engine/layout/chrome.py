"""The parts around a scene: headings, legends, captions and tooltips."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from naraview.engine.layout import formulas
from naraview.engine.layout.overlays import (
    Mark,
    Patch,
    Style,
    Words,
    arrow,
    paragraph,
    stroke,
    text_size,
)
from naraview.engine.layout.projection import Rect
from naraview.scenes import fonts
from naraview.scenes.model import LegendEntry
from naraview.scenes.theme import EDGE_BRIGHTNESS, GHOST_OPACITY, mix

_CAPTION_LINES = 2
_MOST_LINES = 6
_SWATCH = 1.7
_ENTRY_GAP = 1.7


class Block(NamedTuple):
    """Marks that start at the top left corner of the page, and the height that they take."""

    marks: Sequence[Mark] = ()
    height: float = 0.0

    def at(self, x: float, y: float) -> list[Mark]:
        return [mark.moved(x, y) for mark in self.marks]


def stack(blocks: Iterable[Block]) -> Block:
    marks: list[Mark] = []
    height = 0.0
    for block in blocks:
        marks += block.at(0, height)
        height += block.height
    return Block(marks, height)


@lru_cache(maxsize=256)
def heading(
    title: str, subtitle: str, tone: str, notes: tuple[str, ...], width: float, style: Style
) -> Block:
    margin = min(2.2 * style.font, width / 12)  # a window has a button in that corner
    top = _prose(title, 1.45, "bold", "text", width - 2 * margin, style) if title else Block()
    parts = [(subtitle, 1.05, "sans", tone), *((note, 0.92, "sans", "muted") for note in notes)]
    below = (_prose(*part, width, style) for part in parts if part[0])
    return stack([Block(top.at(margin, 0), top.height), *below])


def caption(text: str, width: float, style: Style) -> Block:
    """Room for two lines at least, so that a scene does not jump as captions come and go."""
    if formulas.FORMULA.search(text):
        block = _with_formulas(text, 1.3 * style.font, width, style)
    else:
        block = _prose(text, 1.3, "sans", "text", width, style)
    height = max(block.height, (_CAPTION_LINES * fonts.LINE_HEIGHT * 1.3 + 0.5) * style.font)
    return Block(block.at(0, (height - block.height) / 2), height)


@lru_cache(maxsize=64)
def legend(entries: tuple[LegendEntry, ...], width: float, style: Style) -> Block:
    """Entries in centred rows of about the same length."""
    room = width / style.font
    entries = tuple(e._replace(label=fonts.shorten(e.label, room - _SWATCH)) for e in entries)
    fewest = len(_rows(entries, room))
    tighter = (_rows(entries, room * share) for share in np.linspace(0.5, 1, 11))
    rows = next(rows for rows in tighter if len(rows) == fewest)
    return stack(_legend_row(row, width, style) for row in rows)


def tooltip(text: str, x: float, y: float, page: Rect, style: Style) -> list[Mark]:
    size, pad = style.font * 0.92, style.font * 0.5
    lines = fonts.wrap(text, min(44, (page.width - 2 * pad) / size), most_lines=20)
    width, height = (extent + 2 * pad for extent in text_size(lines, size, "sans"))
    left = max(0, min(x + style.font, page.right - width))
    top = y + style.font if y + style.font + height < page.bottom else max(0, y - pad - height)
    rect = Rect(left, top, left + width, top + height)
    words = paragraph(
        lines, rect.inset(pad, pad), size, "sans", style.theme.colour("text"), align=0
    )
    return _card(rect, "line", style) + words


def callout(text: str, x: float, y: float, drawn: Rect, frame: Rect, style: Style) -> list[Mark]:
    """Words that point at a pixel, from beside what is `drawn` if the frame has room there."""
    size, pad, gap = style.font * 1.15, style.font * 0.5, style.font * 3
    side = -1 if x < drawn.centre[0] else 1
    spare = drawn.left - frame.left if side < 0 else frame.right - drawn.right
    room = min(max(spare - 4 * pad, 9 * size), 20 * size, frame.width - 2 * pad)
    lines = formulas.typeset(text, size, style.theme.colour("text"), room)
    words = stack(
        Block(Block(line.marks).at(0, line.above), line.above + line.below) for line in lines
    )
    width, height = max(line.width for line in lines) + 2 * pad, words.height + 2 * pad
    near = min(x - gap, drawn.left - pad) - width if side < 0 else max(x + gap, drawn.right + pad)
    left = max(frame.left, min(near, frame.right - width))
    top = y - gap - height if y - gap - height > frame.top else y + gap
    rect = Rect(left, top, left + width, top + height)
    start = np.clip((x, y), rect[:2], rect[2:])
    pointer = arrow(start, np.array([x, y]), 2 * style.pen, style.theme.stroke("selection"))
    return pointer + _card(rect, "selection", style) + words.at(left + pad, top + pad)


def _card(rect: Rect, rim: str, style: Style) -> list[Mark]:
    colour = style.theme.colour
    return [Patch(rect.corners(), colour(rim)), Patch(rect.inset(1, 1).corners(), colour("ground"))]


def _with_formulas(text: str, size: float, width: float, style: Style) -> Block:
    lines = formulas.typeset(text, size, style.theme.ink("text"), width)[:_MOST_LINES]
    if (widest := max(line.width for line in lines)) > width + 1:
        return _with_formulas(text, size * width / widest, width, style)
    centred = (Block(line.marks).at((width - line.width) / 2, line.above) for line in lines)
    return stack(map(Block, centred, (line.above + line.below for line in lines)))


def _prose(text: str, scale: float, face: str, tone: str, width: float, style: Style) -> Block:
    size = style.font * scale
    # Text that nearly fits on a line shrinks a little instead of leaving a word on the next.
    if 1 < (excess := fonts.width(text, face) * size / width) < 1.2:
        size /= excess
    lines = fonts.wrap(text, width / size, face, _MOST_LINES)
    height = len(lines) * fonts.LINE_HEIGHT * max(size, style.font * scale)
    marks = paragraph(lines, Rect(0, 0, width, height), size, face, style.theme.ink(tone))
    return Block(marks, height + 0.15 * style.font)


def _entry_width(entry: LegendEntry) -> float:
    return _SWATCH + fonts.width(entry.label)


def _rows(entries: Sequence[LegendEntry], room: float) -> list[list[LegendEntry]]:
    rows: list[list[LegendEntry]] = []
    left = -1.0
    for entry in entries:
        if _entry_width(entry) > left:
            rows.append([])
            left = room
        rows[-1].append(entry)
        left -= _entry_width(entry) + _ENTRY_GAP
    return rows


def _legend_row(row: list[LegendEntry], width: float, style: Style) -> Block:
    em = style.font
    x = (width - (sum(map(_entry_width, row)) + _ENTRY_GAP * (len(row) - 1)) * em) / 2
    marks: list[Mark] = []
    for entry in row:
        marks += [mark.moved(x + 0.65 * em, 0.8 * em) for mark in _swatch(entry, style)]
        label = fonts.drawable(entry.label).replace("\n", " ")
        marks.append(Words(label, x + _SWATCH * em, 0.8 * em, em, "sans", style.theme.ink("text")))
        x += (_entry_width(entry) + _ENTRY_GAP) * em
    return Block(marks, 1.6 * em)


def _swatch(entry: LegendEntry, style: Style) -> list[Patch]:
    solid = entry.swatch in ("box", "bar")
    em, colour = style.font, (style.theme.colour if solid else style.theme.stroke)(entry.category)
    if entry.swatch == "line":
        patches = [stroke((-0.6 * em, 0), (0.6 * em, 0), 2 * style.pen, colour)]
    elif entry.swatch == "ring":
        angles = np.linspace(0, 2 * np.pi, 25)
        points = np.column_stack([0.58 * np.cos(angles), 0.3 * np.sin(angles)]) * em
        patches = [stroke(a, b, 2 * style.pen, colour) for a, b in pairwise(points)]
    elif entry.swatch == "plane":
        points = np.array([(-0.35, -0.3), (0.65, -0.3), (0.35, 0.3), (-0.65, 0.3)]) * em
        sides = pairwise([*points, points[0]])
        patches = [Patch(points, colour, 0.35), *(stroke(*s, style.pen, colour) for s in sides)]
    else:
        x, y = (0.24 * em, 0.65 * em) if entry.swatch == "bar" else (0.52 * em, 0.52 * em)
        rect, edge = Rect(-x, -y, x, y), mix((0, 0, 0), colour, EDGE_BRIGHTNESS)
        rim = [] if entry.ghost else [Patch(rect.corners(), edge)]
        patches = [*rim, Patch(rect.inset(style.pen * 0.7, style.pen * 0.7).corners(), colour)]
    faint = GHOST_OPACITY if entry.ghost else 1
    return [patch._replace(opacity=patch.opacity * faint) for patch in patches]
