"""A figure in a widget. OpenGL starts when the first figure comes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, cast

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QCursor, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QStackedLayout, QToolTip, QWidget

from naraview.engine.layout.extents import text_height
from naraview.engine.layout.selection import box_around
from naraview.engine.picking import Pick
from naraview.engine.viewer import Viewer
from naraview.scenes.layers import Array
from naraview.scenes.model import Camera, Figure, Scene, with_scenes
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.actions import button
from naraview.workbench.widgets.style import as_html, plain_label, printable

if TYPE_CHECKING:
    from pyvistaqt import QtInteractor

_CLICK_SLOP = 4
_READABLE_PIXELS = 10.5


def load_libraries() -> None:
    """They take a second or two, which a worker can spare the window."""
    # Not pyvistaqt: importing it alters Qt's types, which crashes the thread that is using them.
    for name in ("pyvista", "naraview.engine.gl.mouse"):
        import_module(name)


class SceneView(QWidget):
    """It can join a `Linker`. Changes are drawn together, at Qt's next paint."""

    picked = Signal(object)
    """A click, with its `Pick` or None."""
    menu_wanted = Signal(object, QPoint)
    """A right click, with its `Pick` or None, and its place on the screen."""
    fill_wanted = Signal()
    """A click on the button that gives it the whole window, or gives that back."""
    dragged = Signal(object, QPointF)
    """A drag with Ctrl held: the `Pick` at its start, and its length in the picture's pixels."""

    def __init__(self, title: str, theme: Theme, *, left_out: tuple[str, ...] = ()) -> None:
        """What is `left_out`, such as `title`, gives its room to the scene. Exports keep it."""
        super().__init__()
        self.title, self._left_out = title, left_out
        self.viewer: Viewer | None = None
        self.canvas: QtInteractor | None = None
        self.whole: int | None = None
        """The node that the figure is all about. Marking it would mark everything, so it is not."""
        self.follows_selection = True
        """Whether a flat view pans to a selection that is out of sight."""
        self._reading_camera: Camera | None = None
        """Where it was put to be read. While it stays there, a change of size puts it again."""
        self._theme = theme
        self._selection: int | None = None
        self._needs_reading_zoom = False
        self._pressed = QPointF()
        self._grabbed: Pick | None = None
        self._message: QLabel = plain_label(wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setEnabled(False)
        self._message.setMargin(20)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._message)
        self.setMinimumSize(200, 140)
        self.fill = button(
            "\N{NORTH EAST AND SOUTH WEST ARROW}",
            self.fill_wanted.emit,
            "Fill the window, or go back (F11)",
        )
        self.fill.setParent(self)
        self.fill.setFixedSize(24, 24)
        self.fill.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fill.move(self.width() - self.fill.width() - 2, 2)
        super().resizeEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(600, 440)

    @property
    def message(self) -> str:
        """What stands in place of a figure."""
        return self._message.text()

    @property
    def has_figure(self) -> bool:
        return self._pages.currentWidget() is not self._message

    def show_figure(self, figure: Figure, *, keep_camera: bool = True) -> None:
        """Without `keep_camera`, a view that the user has turned still keeps its direction."""
        if self.viewer is None:
            self._start(figure)
        with self.changing() as viewer:
            turned = Camera(*viewer.camera[:2])
            was_turned = turned != Camera(*viewer.figure.scenes[0].camera[:2])
            viewer.set_scene(figure, keep_camera=keep_camera)
            if was_turned and not keep_camera:
                viewer.aim(turned)
            viewer.hide(*self._left_out)
        self._needs_reading_zoom |= not keep_camera and figure.scenes[0].flat
        self.highlight(self._selection)
        self._message.clear()
        self._pages.setCurrentIndex(1)
        self.fill.raise_()

    def show_message(self, text: str) -> None:
        self._message.setText(printable(text))
        self._pages.setCurrentIndex(0)

    @contextmanager
    def changing(self) -> Iterator[Viewer]:
        """The viewer, to change as often as needed for the price of one frame."""
        assert self.viewer is not None
        assert self.canvas is not None
        with self.viewer.changing(draw=False):
            yield self.viewer
        cast(QWidget, self.canvas).update()

    def highlight(self, htg: int | None) -> None:
        self._selection = htg
        shown = None if htg == self.whole else htg
        if self.viewer and self.viewer.state.selection != shown:
            with self.changing() as viewer:
                viewer.highlight(shown)
                if not self._needs_reading_zoom:
                    self._pan_to_selection(viewer)

    def figure_to_export(self) -> Figure:
        """A 3D view as it is seen; a flat one whole, since a page need not be scrolled."""
        assert self.viewer is not None
        with self.viewer.changing(draw=False):
            self.viewer.unhide(*self._left_out)
            seen = self.viewer.state.as_figure()
            self.viewer.hide(*self._left_out)
        return with_scenes(
            seen, (replace(s, camera=Camera()) if s.flat else s for s in seen.scenes)
        )

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        if self.viewer:
            with self.changing() as viewer:
                viewer.set_theme(theme.name)

    def reset_camera(self) -> None:
        if self.viewer:
            with self.changing() as viewer:
                viewer.reset_camera()
                self._needs_reading_zoom, self._reading_camera = False, None

    def pick_at(self, place: QPointF) -> Pick | None:
        pixel = place * self.devicePixelRatioF()
        return self.viewer.pick(round(pixel.x()), round(pixel.y())) if self.viewer else None

    def shut_down(self) -> None:
        if self.viewer and self.canvas:
            self.viewer.on_pick.clear()
            self.viewer.on_hover.clear()
            self.viewer.close()
            self.canvas.close()
        self.viewer = self.canvas = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.viewer:
            self._needs_reading_zoom |= self.viewer.camera == self._reading_camera
        if event.type() == QEvent.Type.Paint and self._needs_reading_zoom:
            self._zoom_for_reading()
        if not isinstance(event, QMouseEvent):
            return False
        place, pressed = event.position(), event.type() == QEvent.Type.MouseButtonPress
        released = event.type() == QEvent.Type.MouseButtonRelease
        if pressed:
            self._pressed = place
            grabs = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self._grabbed = self.pick_at(place) if grabs else None
        moved, grabbed = place - self._pressed, self._grabbed
        is_right = event.button() == Qt.MouseButton.RightButton
        if grabbed and released:
            self._grabbed = None
            self.dragged.emit(grabbed, moved * self.devicePixelRatioF())
        elif released and is_right and moved.manhattanLength() <= _CLICK_SLOP:
            self.menu_wanted.emit(self.pick_at(place), event.globalPosition().toPoint())
        cursor = Qt.CursorShape.ClosedHandCursor if self._grabbed else Qt.CursorShape.ArrowCursor
        if pressed or released:
            cast(QWidget, watched).setCursor(cursor)
        return grabbed is not None

    def _start(self, figure: Figure) -> None:
        from pyvistaqt import QtInteractor

        self.canvas = canvas = QtInteractor(self, off_screen=False, lighting="none")
        canvas.setAcceptDrops(False)  # or it would read a dropped file as a mesh
        canvas.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        canvas.installEventFilter(self)
        self._pages.addWidget(canvas)
        points = 9 * self.devicePixelRatioF()
        self.viewer = Viewer(figure, plotter=canvas, theme=self._theme.name, font_size=points)
        self.viewer.on_pick.append(self._clicked)
        self.viewer.on_hover.append(self._hovered)

    def _zoom_for_reading(self) -> None:
        """A flat view that is too large to read whole starts at its blocker, or else at its top."""
        self._needs_reading_zoom = False
        if (viewer := self.viewer) is None or not viewer.figure.scenes[0].flat:
            return
        with viewer.changing(draw=False):
            viewer.reset_camera()
            panel = viewer.picture().panels[0]
            pixels = (text_height(panel.scene) or 0) * panel.fit.scale / self.devicePixelRatioF()
            if 0 < pixels < _READABLE_PIXELS:
                box, zoom = panel.fit.box, _READABLE_PIXELS / pixels
                half = (
                    np.array([panel.frame.width, panel.frame.height]) / panel.fit.scale / zoom / 2
                )
                slack = np.maximum(box.size[:2] / 2 - half, 0)
                x, y = _first_sight(panel.scene).clip(
                    box.centre[:2] - slack, box.centre[:2] + slack
                )
                viewer.aim(panel.camera._replace(zoom=zoom, focus=(float(x), float(y), 0)))
                self._pan_to_selection(viewer)
            self._reading_camera = viewer.camera

    def _pan_to_selection(self, viewer: Viewer) -> None:
        scene, htg = viewer.figure.scenes[0], viewer.state.selection
        if not scene.flat or htg is None or viewer.camera.zoom <= 1 or not self.follows_selection:
            return
        boxes = {name: layer for name, layer in scene.layers.items() if layer.kind == "planes"}
        if box := box_around(replace(scene, layers=boxes), htg):
            panel = viewer.picture().panels[0]
            if not panel.frame.contains(*panel.projection.pixels(box.centre)):
                viewer.aim(panel.camera._replace(focus=tuple(box.centre.tolist())))

    def _clicked(self, pick: Pick | None) -> None:
        self.picked.emit(pick)
        self.highlight(self._selection)  # the viewer has marked the pick, whatever came of it

    def _hovered(self, pick: Pick | None) -> None:
        QToolTip.showText(QCursor.pos(), as_html(pick.text) if pick else "", self)


def _first_sight(scene: Scene) -> Array:
    if (blocker := scene.layers.get("blocker")) and len(blocker):
        return np.asarray(blocker.position[-1, :2])
    places = np.concatenate([part.position for part in scene.layers.values()])
    return np.array([np.median(places[:, 0]), places[:, 1].max()])
