"""A figure laid out on a page: the one description that the window and the exports draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from naraview.engine.layout import chrome, notes, placing, writing
from naraview.engine.layout.chrome import Block
from naraview.engine.layout.compact import fitted_to
from naraview.engine.layout.extents import Box, outline, text_height
from naraview.engine.layout.framing import Fit, fit, labels_in, room_for, tallest
from naraview.engine.layout.overlays import Mark, Patch, Style
from naraview.engine.layout.projection import Projection, Rect
from naraview.scenes.model import Camera, Figure, LegendEntry, Point, Scene, Sheet
from naraview.scenes.theme import Theme

SCREEN_DPI = 96

_SMALLEST_USUAL_PIXELS, _SMALLEST_USUAL_POINTS = 12, 6.5
_USUAL_SCENE_SHARE = 0.7  # of its cell's height; remarks go before a scene gets less
_LEAST_SCENE_SHARE = 0.5  # and text shrinks before it gets less than this


class Shot(NamedTuple):
    """What to show, whatever the page."""

    figure: Figure
    """As it was built. It sets the framing, so that hiding things does not move the rest."""
    shown: tuple[Scene, ...]
    cameras: tuple[Camera, ...]
    theme: Theme
    caption: str | None = None
    tooltip: tuple[str, float, float] | None = None
    callout: "Callout | None" = None


class Callout(NamedTuple):
    text: str
    scene: int
    point: Point


class Page(NamedTuple):
    width: int
    height: int
    font: float | None = None
    """In pixels. By default it suits the page."""
    transparent: bool = False
    dpi: float = SCREEN_DPI


@dataclass(frozen=True, eq=False)
class Panel:
    """One scene's part of the page."""

    scene: Scene
    camera: Camera
    cell: Rect
    """The cells of all panels tile the page."""
    frame: Rect
    """The part of the cell that headings and legends leave free."""
    fit: Fit
    style: Style
    page: Rect

    @cached_property
    def projection(self) -> Projection:
        return self.fit.projection(self.camera, self.frame)

    @cached_property
    def _labels(self) -> list[notes.Note]:
        return labels_in(self.scene, self.fit.basis, self.frame, self.style, self.fit.hangs)

    @cached_property
    def axes(self) -> list[notes.Axis]:
        box, basis = self.fit.box, self.fit.basis
        return notes.axes_of(self.scene, self._labels, box, basis, self.style, self.frame)

    @cached_property
    def notes(self) -> list[tuple[notes.Note, Rect]]:
        if not (wanted := [axis.name for axis in self.axes] + self._labels):
            return []
        clutter = placing.Clutter(self.scene, self.axes, self.projection, self.frame)
        return placing.place(wanted, clutter, self.projection, self.frame)

    @cached_property
    def marks(self) -> list[Mark]:
        """What is drawn over the scene's geometry, to be cut off at the edge of the cell."""
        labels = [rect for note, rect in self.notes if note.source]
        marks = notes.draw_axes(self.axes, self.projection, self.style, labels)
        for layer in self.scene.layers.values():
            if self.scene.flat and writing.has_writing(layer):
                marks += writing.words(layer, self.style.theme, self.projection, self.cell)
        return marks + notes.draw_notes(self.notes, self.projection, self.style, self.page)


class Picture(NamedTuple):
    page: Rect
    style: Style
    panels: list[Panel]
    marks: list[Mark]
    """Headings, legends and captions, drawn last."""

    def panel_at(self, x: float, y: float) -> int | None:
        return next((i for i, panel in enumerate(self.panels) if panel.cell.contains(x, y)), None)


class _Plan(NamedTuple):
    cells: list[Rect]
    frames: list[Rect]
    marks: list[Mark]


def grid_of(figure: Figure) -> tuple[int, int]:
    """The number of columns and of rows."""
    count = len(figure.scenes)
    asked = figure.columns if isinstance(figure, Sheet) else 0
    columns = min(count, asked or (count if count <= 3 else math.ceil(math.sqrt(count))))
    return columns, math.ceil(count / columns)


def is_linked(figure: Figure) -> bool:
    return isinstance(figure, Sheet) and figure.linked


def shared_legend(scenes: Sequence[Scene]) -> tuple[LegendEntry, ...]:
    """Each swatch once. Where scenes word one differently, as "none here", the shortest holds."""
    merged: dict[LegendEntry, LegendEntry] = {}
    for entry in (entry for scene in scenes for entry in scene.legend):
        swatch = entry._replace(label="")
        merged[swatch] = min(merged.get(swatch, entry), entry, key=lambda e: len(e.label))
    return tuple(merged.values())


def compose(shot: Shot, page: Page) -> Picture:
    whole = Rect(0, 0, page.width, page.height)
    style = Style(shot.theme, page.font or _usual_font(page, shot.figure), page.transparent)
    while (plan := _plan(shot, whole, style)) is None:
        style = style._replace(font=style.font * 0.9)
    built, shown = (
        [fitted_to(s, frame, style.font) for s, frame in zip(scenes, plan.frames, strict=True)]
        for scenes in (shot.figure.scenes, shot.shown)
    )
    if is_linked(shot.figure):
        fits = [fit(built, shot.cameras[0], plan.frames[0], style)] * len(plan.cells)
    else:
        views = zip(built, shot.cameras, plan.frames, strict=True)
        fits = [fit([scene], camera, frame, style) for scene, camera, frame in views]
    parts = zip(shown, shot.cameras, plan.cells, plan.frames, fits, strict=True)
    panels = [Panel(*part, style, whole) for part in parts]
    marks = [band for panel in panels for band in _bands(panel)] + plan.marks
    if shot.callout:
        marks += _callout(shot.callout, panels[shot.callout.scene])
    if shot.tooltip:
        marks += chrome.tooltip(*shot.tooltip, whole, style)
    return Picture(whole, style, panels, marks)


def _callout(callout: Callout, panel: Panel) -> list[Mark]:
    x, y = panel.projection.pixels(np.array(callout.point)).tolist()
    if not panel.frame.contains(x, y):
        return []
    pixels = panel.projection.pixels(outline(panel.scene))
    pixels = np.concatenate([pixels, *(rect.corners() for _, rect in panel.notes)])
    drawn = Rect(*pixels.min(axis=0), *pixels.max(axis=0))
    return chrome.callout(callout.text, x, y, drawn, panel.frame, panel.style)


def _usual_font(page: Page, figure: Figure) -> float:
    extent = min(math.sqrt(page.width * page.height), 1.3 * min(page.width, page.height))
    least = max(_SMALLEST_USUAL_PIXELS, _SMALLEST_USUAL_POINTS * page.dpi / 72)
    _, rows = grid_of(figure)
    font = extent / (72 if rows == 1 else 92)
    for scene, (left, right) in zip(figure.scenes, _spans(figure, page.width), strict=True):
        if height := text_height(
            scene
        ):  # a long listing needs a large page, but no headings to match
            across, down, _ = Box.around(outline(scene)).size.clip(1e-6) * (1, rows, 1)
            font = min(font, 1.4 * height * min((right - left) / across, page.height / down))
    return max(least, font)


def _plan(shot: Shot, page: Rect, style: Style) -> _Plan | None:
    """Share out the page. None if text of this size would crowd out the scenes."""
    figure, margin, gap = shot.figure, style.font * 0.9, style.font * 0.45
    columns, rows = grid_of(figure)
    width, spans = page.width - 2 * margin, _spans(figure, page.width)
    widths = [right - left - 2 * margin for left, right in spans]
    if min(widths) < 8 * style.font:
        return None
    above, below = Block(), []
    if isinstance(figure, Sheet):
        larger = style._replace(font=style.font * 1.15)
        above = chrome.heading(figure.title, figure.subtitle, "muted", (), width, larger)
    if is_linked(figure):
        below.append(chrome.legend(shared_legend(shot.shown), width, style))
    if shot.caption is not None:
        below.append(chrome.caption(shot.caption, width, style))
    footer = chrome.stack(below)
    top, bottom = margin + above.height, page.height - margin - footer.height
    plan = _Plan([], [], above.at(margin, margin) + footer.at(margin, bottom))

    feet = [
        Block() if is_linked(figure) else chrome.legend(scene.legend, own, style)
        for scene, own in zip(shot.shown, widths, strict=True)
    ]
    spare = (bottom - top) / rows - _USUAL_SCENE_SHARE * page.height / rows
    heads = [
        _heading(scene, own, spare - foot.height, style)
        for scene, own, foot in zip(shot.shown, widths, feet, strict=True)
    ]
    around = [head.height + foot.height + 7 * gap for head, foot in zip(heads, feet, strict=True)]
    heights = _row_heights(figure, around, widths, bottom - top, style)
    for index, (head, foot) in enumerate(zip(heads, feet, strict=True)):
        row, across = index // columns, widths[index]
        pitch = heights[row]
        head_height = max(h.height for h in heads) if is_linked(figure) else head.height
        left, upper = spans[index][0] + margin, top + sum(heights[:row])
        start = upper + (3 * gap if row else gap if above.height else 0)
        frame_top, frame_bottom = start + head_height + gap, upper + pitch - foot.height - gap
        if is_linked(figure):  # every row's frame is as high as the first's
            frame_top += upper + (3 if rows > 1 else 1) * gap - start
        content = pitch < (bottom - top) / rows - 1  # a row that gave up room has what it needs
        scene = figure.scenes[index]
        least = _LEAST_SCENE_SHARE * page.height / rows
        if not content and frame_bottom - frame_top < min(least, tallest(scene, across, style)):
            return None
        last = index == len(heads) - 1
        edges = (
            left - margin,
            upper if row else 0,
            page.width if last else left + across + margin,
            upper + pitch if row < rows - 1 else page.height,
        )
        plan.cells.append(Rect(*map(round, edges)))
        plan.frames.append(Rect(left, frame_top, left + across, frame_bottom))
        plan.marks.extend(head.at(left, start) + foot.at(left, frame_bottom + gap))
    return plan


def _heading(scene: Scene, width: float, height: float, style: Style) -> Block:
    """With as many of its remarks as this height holds. A callout can stand for the subtitle."""
    forms = [(scene.subtitle, scene.notes[:count]) for count in range(len(scene.notes), -1, -1)]
    for subtitle, remarks in forms + [("", ())] * bool(len(scene.layers.get("callout", ()))):
        block = chrome.heading(scene.title, subtitle, scene.tone, remarks, width, style)
        if block.height <= height:
            break
    return block


def _spans(figure: Figure, width: float) -> list[tuple[float, float]]:
    """The left and right edge of each scene. Those of a row share it by what they hold."""
    columns, _ = grid_of(figure)
    spans: list[tuple[float, float]] = []
    for start in range(0, len(figure.scenes), columns):
        needs = [room_for(scene)[0] for scene in figure.scenes[start : start + columns]]
        shares = np.clip(needs, None, 3 * min(needs))
        edges = np.cumsum([0, *shares]) / shares.sum()
        if is_linked(figure):
            edges = np.arange(len(needs) + 1) / columns
        spans += pairwise((edges * width).tolist())
    return spans


def _row_heights(
    figure: Figure, around: list[float], widths: list[float], room: float, style: Style
) -> list[float]:
    """Equal, except that a row of short views leaves what it cannot use to the others."""
    columns, rows = grid_of(figure)
    needs = [
        tallest(scene, across, style) + more
        for scene, more, across in zip(figure.scenes, around, widths, strict=True)
    ]
    needs = [max(needs[row * columns : (row + 1) * columns]) for row in range(rows)]
    short = [need for need in needs if need < room / rows]
    if is_linked(figure) or len(short) == rows:
        return [room / rows] * rows
    rest = (room - sum(short)) / (rows - len(short))
    return [need if need < room / rows else rest for need in needs]


def _bands(panel: Panel) -> list[Mark]:
    """Veils that keep the heading and the legend readable where a close view runs under them."""
    frame, cell, style = panel.frame, panel.cell, panel.style
    if style.transparent or (panel.camera.zoom <= 1 and panel.camera.focus is None):
        return []
    points = [outline(replace(panel.scene, bounds=None)), *(axis.ends for axis in panel.axes)]
    down = panel.projection.pixels(np.concatenate(points))[:, 1]
    bands = [cell._replace(bottom=frame.top)] if down.min() < frame.top else []
    bands += [cell._replace(top=frame.bottom)] if down.max() > frame.bottom else []
    return [
        Patch(band.corners(), style.background(band.centre[1] / panel.page.height), 0.9)
        for band in bands
        if band.height > 2 * style.font
    ]
