"""Finds each label and axis name a place on the page. `exports/page/placing.js` does the same."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from naraview.engine.layout.notes import Axis, Note
from naraview.engine.layout.projection import Projection, Rect
from naraview.engine.layout.selection import OVERLAY
from naraview.engine.layout.writing import has_writing
from naraview.scenes.layers import Array
from naraview.scenes.model import Scene

_GRAIN = 4  # pixels in a cell of the map of things
_BUCKET = 64  # pixels in a cell of the index of labels
_STEP_GAP = 4
_MOST_AVOIDED = 4000  # things in a layer; more are specks
_STEPS_ASIDE = 4
_SLIDES = (0, -0.2, 0.2, -0.4, 0.4)  # of its width, so that a label stays over its thing
# What a label pays for each way of making room, and for each line that lies over things.
_STEP_COST, _SLIDE_COST, _BRIEF_COST, _COVER_COST = 1.0, 0.5, 0.7, 7.0


class Clutter:
    """Where the page shows boxes, tiles and axes, which a label had better leave in sight."""

    def __init__(self, scene: Scene, axes: list[Axis], view: Projection, frame: Rect) -> None:
        self._frame = frame
        shape = int(frame.height) // _GRAIN + 2, int(frame.width) // _GRAIN + 2
        centres, halves = map(np.concatenate, zip(*_things(scene, axes, view), strict=True))
        (left, top), (right, bottom) = (
            ((edge - frame[:2]) / _GRAIN).round().clip(0, np.flip(shape) - 1).astype(int).T
            for edge in (centres - halves, centres + halves)
        )
        corners = np.zeros(shape, dtype=np.int32)
        for rows, columns, sign in (top, left, 1), (top, right, -1), (bottom, left, -1):
            np.add.at(corners, (rows, columns), sign)
        np.add.at(corners, (bottom, right), 1)
        self._busy = corners.cumsum(axis=0).cumsum(axis=1) > 0

    def share_of(self, rect: Rect) -> float:
        edges = rect.moved(-self._frame.left, -self._frame.top)
        left, top, right, bottom = (max(0, round(edge / _GRAIN)) for edge in edges)
        cells = self._busy[top:bottom, left:right]
        return np.count_nonzero(cells) / (cells.size or 1)


def place(
    notes: list[Note], clutter: Clutter, projection: Projection, frame: Rect
) -> list[tuple[Note, Rect]]:
    """A place in the frame for each note that has room. The first come are served first."""
    taken: defaultdict[tuple[int, int], list[Rect]] = defaultdict(list)
    pixels = projection.pixels(np.array([note.anchor for note in notes]).reshape(-1, 3))
    placed, reach = [], frame.inset(-1, -1)
    for note, (x, y) in zip(notes, pixels.tolist(), strict=True):
        best, least = None, np.inf
        for cost, form, rect in _candidates(note, x, y, frame) if reach.contains(x, y) else ():
            if cost >= least:
                break
            inside = reach.contains(*rect[:2]) and reach.contains(*rect[2:])
            near = (other for bucket in _buckets(rect) for other in taken[bucket])
            if inside and not any(_overlap(rect, other) for other in near):
                if note.source and any(note.side):
                    cost += _COVER_COST * clutter.share_of(rect) * len(form.lines)
                if cost < least:
                    best, least = (form, rect), cost
        if best:
            apart = 0 if note.turned else 0.25 * note.size  # or neighbours would read as one word
            for bucket in _buckets(room := best[1].inset(-apart, 0)):
                taken[bucket].append(room)
            placed.append(best)
    return placed


def _things(scene: Scene, axes: list[Axis], view: Projection) -> Iterator[tuple[Array, Array]]:
    """Their centres and half extents, in pixels."""
    yield np.empty((0, 2)), np.empty((0, 2))
    for name, layer in scene.layers.items():
        is_tiles = layer.kind == "planes" and has_writing(layer)
        is_few = len(layer) <= _MOST_AVOIDED and not name.startswith(OVERLAY)
        if is_few and (layer.kind == "boxes" or is_tiles):
            solid = ~layer["ghost"]
            halves = layer.size[solid] @ np.abs(view.basis[:2]).T * view.scale / 2
            yield view.pixels(layer.position[solid]), halves
    for axis in axes:
        start, end = view.pixels(axis.ends) + axis.offset
        dots = np.linspace(start, end, 200)
        yield dots, np.full_like(dots, _GRAIN * 0.75)


def _buckets(rect: Rect) -> Iterator[tuple[int, int]]:
    left, top, right, bottom = (int(edge // _BUCKET) for edge in rect)
    return product(range(left, right + 1), range(top, bottom + 1))


def _overlap(one: Rect, other: Rect) -> bool:
    across = one.left < other.right and other.left < one.right
    return across and one.top < other.bottom and other.top < one.bottom


def _candidates(note: Note, x: float, y: float, frame: Rect) -> Iterator[tuple[float, Note, Rect]]:
    """Where a note may stand, the cheapest first."""
    forms = [note, note.brief] if note.brief else [note]
    homes = [_pushed_into(frame, form.rect.moved(x, y)) for form in forms]
    # One beside a thing stays level with it, or would name another.
    steps = 0 if note.side[0] or (note.turned and note.source) else _STEPS_ASIDE
    for cost, form, count, slide in _moves(len(forms), steps, slides=not note.side[0]):
        home = homes[form]
        step = (home.height + _STEP_GAP) * (note.side[1] or -1)
        yield cost, forms[form], home.moved(slide * home.width, count * step)


@cache
def _moves(forms: int, steps: int, *, slides: bool) -> list[tuple[float, int, int, float]]:
    """Only the briefest form steps aside."""
    return sorted(
        (form * _BRIEF_COST + count * _STEP_COST + abs(slide) * _SLIDE_COST, form, count, slide)
        for form in range(forms)
        for count in range(steps + 1 if form == forms - 1 else 1)
        for slide in (_SLIDES if slides else (0,))
    )


def _pushed_into(frame: Rect, rect: Rect) -> Rect:
    x = max(0, frame.left - rect.left) + min(0, frame.right - rect.right)
    return rect.moved(x, max(0, frame.top - rect.top) + min(0, frame.bottom - rect.bottom))
