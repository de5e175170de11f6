"""True vector SVG and PDF with real text. Needs no OpenGL."""

import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from naraview.engine.exports import Job
from naraview.engine.exports.painting import Added, Painted, closed, font_properties, paint
from naraview.engine.layout.overlays import Mark, Patch, Words
from naraview.engine.layout.picture import Picture
from naraview.engine.layout.projection import Rect
from naraview.scenes import fonts
from naraview.scenes.theme import hexadecimal

MOST_THINGS = 250_000

_BANDS = 48


def write(job: Job, path: Path) -> None:
    job.refuse_above(MOST_THINGS)
    picture, added = job.picture, Added([], [], [])
    if job.guests:
        from naraview.engine.exports.guests import added_to

        added = added_to(picture, job.guests)
        job.warn_of_leaving_out(added.left_out)
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # the user's own Matplotlib settings are for their plots
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it shows as a box, as in a PNG
        _draw(picture, added, job.page.dpi).save(path)


def _draw(picture: Picture, added: Added, dpi: float) -> "_Page":
    page = _Page(picture, dpi)
    if not picture.style.transparent:
        page.add_marks(_background(picture), picture.page)
    for panel in picture.panels:
        polygons = added.polygons if panel is picture.panels[0] else []
        page.add_painted(paint(panel, polygons), panel.cell)
        page.add_marks(panel.marks, panel.cell)
    page.add_marks(picture.marks + added.marks, picture.page)
    return page


class _Page:
    """A Matplotlib figure that is drawn on in the picture's pixels."""

    def __init__(self, picture: Picture, dpi: float) -> None:
        width, height = picture.page.width, picture.page.height
        self.figure = Figure((width / dpi, height / dpi), frameon=False)
        self._shares = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self._pixels = self._shares + self.figure.transFigure
        self._points, self._pen = 72 / dpi, picture.style.pen
        self._only_truetype = True

    def save(self, path: Path) -> None:
        kind = path.suffix.lower()[1:]
        matplotlib.rc("svg", fonttype="none", hashsalt="naraview")
        # Publishers ask for Type 42, but Matplotlib embeds only TrueType fonts validly that way.
        matplotlib.rc("pdf", fonttype=42 if self._only_truetype else 3)
        undated = {"Date" if kind == "svg" else "CreationDate": None}
        self.figure.savefig(path, format=kind, transparent=True, metadata=undated)

    def add_painted(self, painted: Painted, cell: Rect) -> None:
        collection = PathCollection(
            painted.paths,
            facecolors=painted.fills / 255,
            edgecolors=painted.edges / 255,
            linewidths=self._pen * 0.8 * self._points,
            joinstyle="round",
        )
        self._add(collection, cell)

    def add_marks(self, marks: list[Mark], cell: Rect) -> None:
        for mark in marks:
            colour = hexadecimal(mark.colour), mark.opacity
            if isinstance(mark, Patch):
                self._add(PathPatch(closed(mark.points), facecolor=colour, linewidth=0), cell)
            else:
                for text in self._texts(mark):
                    text.set_color(colour)
                    self._add(text, cell)

    def _texts(self, words: Words) -> list[Text]:
        texts, along, below = [], 0.0, fonts.BASELINE * words.size
        for font, run in fonts.runs(words.text, words.face):
            properties = font_properties(font, words.size * self._points)
            self._only_truetype &= font.path.endswith(".ttf")
            # An SVG names its fonts, and its reader may lack these.
            generic = "monospace" if words.face.startswith("mono") else "sans-serif"
            properties.set_family([get_font(font.path).family_name, generic])
            properties.set_weight("bold" if "bold" in words.face else "normal")
            x, y = (below, -along) if words.turned else (along, below)
            text = Text(words.x + x, words.y + y, run, fontproperties=properties, usetex=False)
            text.set(rotation=90 * words.turned, rotation_mode="anchor", parse_math=False)
            texts.append(text)
            along += fonts.width(run, words.face) * words.size
        return texts

    def _add(self, artist: Artist, cell: Rect) -> None:
        artist.set(transform=self._pixels, zorder=1, snap=False)
        # Upward, as Matplotlib counts: a browser shows nothing of a box of negative height.
        corners = self._shares.transform([(cell.left, cell.bottom), (cell.right, cell.top)])
        artist.set_clip_box(TransformedBbox(Bbox(corners), self.figure.transFigure))
        self.figure.add_artist(artist)


def _background(picture: Picture) -> list[Mark]:
    """Bands stand for the gradient, which Matplotlib would write as a bitmap."""
    page, style = picture.page, picture.style
    count = _BANDS if style.background(0) != style.background(1) else 1
    return [
        Patch(page._replace(top=page.height * share).corners(), style.background(share))
        for share in np.arange(count) / count
    ]
