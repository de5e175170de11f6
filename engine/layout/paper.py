"""The size of a saved picture."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from naraview.engine.layout.extents import Box, outline, text_height
from naraview.engine.layout.framing import fit, room_for
from naraview.engine.layout.picture import SCREEN_DPI, Page, Panel, Picture, grid_of
from naraview.engine.layout.projection import basis_of
from naraview.errors import UsageError
from naraview.scenes.model import Figure, Scene

PRINT_DPI = 300
WINDOW_SIZE = (1280, 860)
SMALLEST_SIDE, LARGEST_SIDE = 16, 16384

Size = tuple[int, int]

_INCHES = {"in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72}
_SIZE = re.compile(r"(\d*\.?\d+)(?:(?:in|cm|mm|pt|px)?[x,\u00d7](\d*\.?\d+))?(in|cm|mm|pt|px)?")
_TALLEST_SOLID, _TALLEST_FLAT, _FITTINGS = 1.15, 6, 2
_LARGEST_NATURAL = (4800, 7200)
_SMALLEST_SOLID, _LARGEST_SOLID, _AROUND_SOLID = (1200, 800), (1600, 1200), (300, 260)
_SHEET_FONT = 15  # pixels
_AROUND_FLAT = (120, 240)  # pixels for margins, a heading and a legend


def pixels(size: str | Size, dpi: float = SCREEN_DPI, shape: Size = (16, 9)) -> Size:
    """Read `1600x1000`, or a size on paper such as `8.5x6cm`, and check that it can be drawn.

    A width alone gets the height that gives it this `shape`.
    """
    if isinstance(size, str):
        if not (match := _SIZE.fullmatch(size.lower().replace(" ", ""))):
            raise UsageError(
                f"'{size}' is not a size: write 1600x1000, 8.5x6cm, or a width such as 3.5in"
            )
        unit = _INCHES[match[3]] * dpi if match[3] in _INCHES else 1
        across = min(float(match[1]) * unit, 1e9)
        down = min(float(match[2]) * unit, 1e9) if match[2] else across * shape[1] / shape[0]
        size = round(across), round(down)
    width, height = size
    if not SMALLEST_SIDE <= min(size) <= max(size) <= LARGEST_SIDE:
        raise UsageError(
            f"cannot draw {width}x{height} pixels: "
            f"each side takes from {SMALLEST_SIDE} to {LARGEST_SIDE}"
        )
    return int(width), int(height)


def font_pixels(points: float | None, dpi: float = SCREEN_DPI) -> float | None:
    if points is not None and not 1 <= points <= 400:
        raise UsageError(f"a font size lies between 1 and 400 points, not {points:g}")
    return points and points * dpi / 72


def page(
    size: str | Size | None,
    usual: Size,
    dpi: float | None,
    font_size: float | None,
    transparent: bool,
) -> Page:
    """With no size, the page measures on paper what the usual size does on a screen."""
    if dpi is None:
        on_paper = isinstance(size, str) and size.strip().lower().endswith(tuple(_INCHES))
        dpi = PRINT_DPI if on_paper else SCREEN_DPI
    if not 10 <= dpi <= 4800:
        raise UsageError(f"a resolution lies between 10 and 4800 dots an inch, not {dpi:g}")
    scaled = round(usual[0] * dpi / SCREEN_DPI), round(usual[1] * dpi / SCREEN_DPI)
    return Page(*pixels(size or scaled, dpi, usual), font_pixels(font_size, dpi), transparent, dpi)


def is_width(size: str | Size | None) -> bool:
    match = isinstance(size, str) and _SIZE.fullmatch(size.lower().replace(" ", ""))
    return bool(match and not match[2])


def fitted(page: Page, lay_out: Callable[[Page], Picture]) -> Page:
    """The page of this width whose height the figure just fills."""
    page = page._replace(height=max(page.height, page.width))
    page = page._replace(font=lay_out(page).style.font)
    for _ in range(_FITTINGS):
        picture = lay_out(page)
        rows: dict[float, float] = {}
        for panel in picture.panels:
            lacking = _height_needed(panel) - panel.frame.height
            rows[panel.cell.top] = max(rows.get(panel.cell.top, -np.inf), lacking)
        height = picture.page.height + max(rows.values()) * len(rows)
        page = page._replace(height=int(min(max(height, SMALLEST_SIDE), LARGEST_SIDE)))
    return page


def _height_needed(panel: Panel) -> float:
    """For a scene to be as wide as its frame. A tower stops short of that, to fit a column."""
    most = panel.frame.width * (_TALLEST_FLAT if panel.scene.flat else _TALLEST_SOLID)
    frame = panel.frame._replace(bottom=panel.frame.top + most)
    roomy = replace(panel, frame=frame, fit=fit([panel.scene], panel.camera, frame, panel.style))
    view = roomy.fit.projection(panel.camera._replace(zoom=1.0, focus=None), frame)
    rects = [rect for _, rect in roomy.notes] if panel.camera.zoom == 1 else []
    down = [
        *view.pixels(outline(panel.scene))[:, 1],
        *(y for r in rects for y in (r.top, r.bottom)),
    ]
    return float(min(most, np.ptp(down) + panel.style.font))


def natural_size(figure: Figure) -> Size:
    """A size at which the figure reads well."""
    columns, rows = grid_of(figure)
    if columns * rows == 1:
        size = _flat_size(figure.scenes[0], 17, (1100, 640)) or _solid_size(figure.scenes[0])
    elif rows == 1:
        cell = (960, 1200) if columns == 2 else (900, 960)
        needs = [_flat_size(scene, 12, (900, 600)) or cell for scene in figure.scenes]
        size = max(across for across, _ in needs) * columns, max(down for _, down in needs)
    else:
        rooms = np.array([room_for(scene) for scene in figure.scenes]) * _SHEET_FONT
        in_rows = np.split(rooms, range(columns, len(rooms), columns))
        heights = (row[:, 1].max() + _AROUND_FLAT[1] for row in in_rows)
        size = int(max(row[:, 0].sum() for row in in_rows)), int(sum(heights))
    shrunk = np.divide(size, max(1, *np.divide(size, _LARGEST_NATURAL)))
    width, height = np.maximum(shrunk, np.minimum(size, _SMALLEST_SOLID)) // 2 * 2
    return int(width), int(height)


def _solid_size(scene: Scene) -> Size:
    """Narrower for a tower, and lower for a plain."""
    seen = np.ptp(outline(scene) @ basis_of(scene.camera)[:2].T, axis=0).clip(1e-6)
    room = np.subtract(_LARGEST_SOLID, _AROUND_SOLID)
    needed = (seen * (room / seen).min() + _AROUND_SOLID).round(-1)
    across, down = np.maximum(needed, _SMALLEST_SOLID)
    return int(across), int(down)


def _flat_size(scene: Scene, font: float, least: Size) -> Size | None:
    if not (height := text_height(scene)):
        return None
    needed = Box.around(outline(scene)).size[:2] * font / height + _AROUND_FLAT
    across, down = np.maximum(needed, least)
    return int(across), int(down)
