"""One scene on its way to another: things move from their old places to their new."""

from collections import defaultdict, deque
from dataclasses import replace

import numpy as np

from naraview.engine.layout.extents import Box, outline
from naraview.scenes.layers import DRAWN, KEY, Array, Coded, Layer
from naraview.scenes.model import Figure, Scene, things_in, with_scenes

_MOST_MOVED = 200_000  # things; more are specks, and change at a cut
_EXTENTS = ("size", "vector")


def can_morph(before: Figure, after: Figure) -> bool:
    is_small = things_in(before) + things_in(after) <= _MOST_MOVED
    return is_small and [s.flat for s in before.scenes] == [s.flat for s in after.scenes]


class Morph:
    def __init__(self, before: Figure, after: Figure) -> None:
        self._after = after
        self._moves = [_moves(*pair) for pair in zip(before.scenes, after.scenes, strict=True)]

    def at(self, share: float) -> Figure:
        if share >= 1:
            return self._after
        scenes = (
            replace(scene, layers={name: move.at(share) for name, move in moves.items()})
            for scene, moves in zip(self._after.scenes, self._moves, strict=True)
        )
        return with_scenes(self._after, scenes)


class _Move:
    """Of one layer. What has no counterpart shrinks away, or grows, within the other's frame."""

    def __init__(self, old: Layer, new: Layer, boxes: tuple[Box, Box]) -> None:
        was, now = _pairs(old, new)
        gone, come = np.setdiff1d(np.arange(len(old)), was), np.setdiff1d(np.arange(len(new)), now)
        first, last = old.take(was), new.take(now)
        leaving, arriving = old.take(gone).changed(htg=-1), new.take(come)
        self._ends = (
            _joined(first.changed(htg=last.htg), leaving, _vanished(arriving, boxes[0])),
            _joined(last, _vanished(leaving, boxes[1]), arriving),
        )

    def at(self, share: float) -> Layer:
        """Words and colours change half way."""
        start, end = self._ends
        moving = start.columns.keys() & {"position", *_EXTENTS}
        columns = {name: start[name] + (end[name] - start[name]) * share for name in moving}
        return self._ends[share >= 0.5].changed(**columns)


def _moves(before: Scene, after: Scene) -> dict[str, _Move]:
    boxes, moves = (Box.around(outline(before)), Box.around(outline(after))), {}
    for name, layer in (after.layers | before.layers | after.layers).items():
        nothing = layer.take(slice(0))
        old = before.layers.get(name, nothing)
        old = old if old.kind == layer.kind else nothing
        moves[name] = _Move(old, after.layers.get(name, nothing), boxes)
    return moves


def _pairs(old: Layer, new: Layer) -> tuple[Array, Array]:
    """The rows that are the same thing: by their keys, or as alike as picks of them are."""
    said = [
        name
        for name, column in old.columns.items()
        if name == "text" or name not in DRAWN[old.kind]
        if isinstance(column, Coded) and isinstance(new.columns.get(name), Coded)
    ]
    words = [{name: _words(layer, name) for name in ("category", *said)} for layer in (old, new)]
    partners: dict[int, int] = {}
    if KEY in old.columns and KEY in new.columns:
        keys, was, now_at = np.intersect1d(old[KEY], new[KEY], return_indices=True)
        partners = dict(zip(now_at[keys >= 0].tolist(), was[keys >= 0].tolist(), strict=True))
    for names in (said, *([name] for name in said), []):
        columns = ([own[name] for name in ("category", *names)] for own in words)
        old_keys, new_keys = (zip(*each, strict=True) for each in columns)
        taken = set(partners.values())
        waiting: defaultdict[object, deque[int]] = defaultdict(deque)
        for row, key in enumerate(old_keys):
            if row not in taken:
                waiting[key].append(row)
        for row, key in enumerate(new_keys):
            if row not in partners and waiting[key]:
                partners[row] = waiting[key].popleft()
    now = sorted(partners)
    return np.array([partners[row] for row in now], dtype=int), np.array(now, dtype=int)


def _words(layer: Layer, name: str) -> list[frozenset[str]]:
    """In any order, since loops that change places list their indices the other way round."""
    return [frozenset(text.split(", ")) for text in layer[name].tolist()]


def _vanished(layer: Layer, box: Box) -> Layer:
    nothing = {name: 0.0 for name in _EXTENTS if name in DRAWN[layer.kind]}
    unseen = {"text": "", "letter": "", "arrow": False, "outline": 0.0}
    blank = {name: value for name, value in unseen.items() if name in DRAWN[layer.kind]}
    return layer.changed(position=layer.position.clip(box.low, box.high), **nothing | blank)  # type: ignore[arg-type]


def _joined(*parts: Layer) -> Layer:
    names = ("position", *DRAWN[parts[0].kind])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
    return Layer.of(parts[0].kind, **columns)
