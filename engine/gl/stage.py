"""A picture on a VTK render window."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 - gives VTK's abstract classes their OpenGL side
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkCamera,
    vtkProp,
    vtkRenderer,
    vtkRenderWindow,
)

from naraview.engine.detail import check_drawable
from naraview.engine.gl.actors import MarkMesh, NewActor
from naraview.engine.gl.panel import Quality, SceneActors
from naraview.engine.gl.probe import opengl
from naraview.engine.layout.picture import Panel, Picture
from naraview.engine.layout.projection import Rect
from naraview.errors import NaraViewError
from naraview.scenes.model import Camera, things_in

SAMPLES = 4

_SCENES, _LABELS, _CHROME = range(3)
_LARGEST_OVERSAMPLED = 16_384  # pixels along a side
_MOST_SAMPLES = {3: 24_000_000, 2: 48_000_000}
# A sample takes about 30 bytes of OpenGL's memory. Each strip goes over all things again.
_STRIP_SAMPLES, _STRIP_SAMPLES_A_THING = 2_000_000, 40

_Viewport = tuple[float, float, float, float]


class Stage:
    def __init__(
        self, window: vtkRenderWindow, first: vtkRenderer, new: NewActor = lambda _: vtkActor()
    ) -> None:
        """The picture takes the place of the renderer `first`, which gets the first scene."""
        self.window, self.first, self._new = window, first, new
        self._place: _Viewport = first.GetViewport()
        self._found = window.GetMultiSamples()
        window.SetNumberOfLayers(max(window.GetNumberOfLayers(), _CHROME + 1))
        window.SetMultiSamples(0)
        self._panels = [_PanelStage(window, first, new)]
        self._chrome = _Overlay(window, _CHROME)
        self._staged: tuple[Picture, Quality] | None = None

    @classmethod
    def off_screen(cls) -> "Stage":
        with opengl(on_screen=False):
            window, renderer = vtkRenderWindow(), vtkRenderer()
        window.SetOffScreenRendering(True)
        window.SwapBuffersOff()  # nothing is shown, so nothing need be copied for showing
        window.AddRenderer(renderer)
        return cls(window, renderer)

    @property
    def pixels(self) -> Rect:
        """The part of the window that the picture takes, from its top left corner."""
        width, height = self.window.GetSize()
        left, bottom, right, top = (np.multiply(self._place, (width, height) * 2) + 0.5) // 1
        return Rect(left, height - top, right, height - bottom)

    @property
    def named(self) -> dict[str, vtkActor]:
        """The actor of each layer of the first scene."""
        return self._panels[0].actors.named

    @property
    def guests(self) -> list[vtkProp]:
        """What other code has added to the first scene's renderer, and shows."""
        return self._panels[0].actors.guests

    def set(self, picture: Picture, quality: Quality) -> None:
        """Get ready for the window's next frame."""
        if self._staged and self._staged[0] is picture and self._staged[1] == quality:
            if not self._panels[0].actors.were_changed():
                if self.guests:  # they may have left the clipping range
                    self._aim(picture, picture.page)
                return
        for panel in picture.panels:
            check_drawable(panel.scene)
        self._staged = picture, quality
        while len(self._panels) < len(picture.panels):
            self.window.AddRenderer(renderer := vtkRenderer())
            self._panels.append(_PanelStage(self.window, renderer, self._new))
        while len(self._panels) > len(picture.panels):
            self._panels.pop().remove(self.window, keep_renderer=False)
        for stage, panel in zip(self._panels, picture.panels, strict=True):
            stage.set(panel, quality)
        self._chrome.mesh.set_marks(picture.marks, quality.oversampling)
        self._aim(picture, picture.page)

    def outside_moves(self) -> dict[int, Camera]:
        """The panels whose VTK camera other code has moved, with where it is now."""
        moves = ((index, stage.outside_move()) for index, stage in enumerate(self._panels))
        return {index: camera for index, camera in moves if camera}

    def photograph(self, picture: Picture, *, moving: bool, finest: int) -> Image.Image:
        """Draw at up to `finest` times the size, in strips. The window must be off screen."""
        width, height = int(picture.page.width), int(picture.page.height)
        # A user's own text and lines are measured in the window's pixels, so it is the page.
        whole = bool(self.guests)
        factor = 1 if whole else _oversampling(width, height, finest)
        rows = height if whole else _strip_height(picture, factor)
        self.window.SetMultiSamples(SAMPLES * whole)
        self.window.SetSize(width * factor, rows * factor)
        self.set(picture, Quality(factor, moving, whole))
        # Blending over a clear background leaves colours multiplied by their opacity.
        mode, plain = ("RGBa", "RGBA") if picture.style.transparent else ("RGBX", "RGB")
        image, samples = Image.new(plain, (width, height)), vtkUnsignedCharArray()
        size = width * factor, rows * factor
        try:
            for top in range(0, height, rows):
                self._aim(picture, Rect(0, top, width, top + rows))
                self.window.Render()
                if self.window.GetSize() != size:
                    raise NaraViewError(f"this machine's OpenGL cannot draw {width} pixels across")
                self.window.GetRGBACharPixelData(0, 0, size[0] - 1, size[1] - 1, 0, samples, 0)
                data = vtk_to_numpy(samples)  # type: ignore[no-untyped-call]
                strip = Image.frombuffer(mode, size, data, "raw", mode, 0, -1)
                image.paste(strip.reduce(factor).convert(plain), (0, top))
        finally:
            self._aim(picture, picture.page)
        return image

    @contextmanager
    def hosting(self, other: "Stage") -> Iterator[None]:
        """Show the guests of another stage too, in its lights, and its layers as they are there."""
        guests = other.guests
        for guest in guests:
            # VTK crashes on a prop that still holds another window's buffers.
            other.window.MakeCurrent()
            guest.ReleaseGraphicsResources(other.window)
            self.first.AddViewProp(guest)
        for light in other.first.GetLights():  # type: ignore[attr-defined]
            self.first.AddLight(light.ShallowClone())
        self._panels[0].actors.models = other.named
        try:
            yield
        finally:
            self._panels[0].actors.models = {}
            self.first.RemoveAllLights()
            for guest in guests:
                self.first.RemoveViewProp(guest)

    def clear(self) -> None:
        """Leave the window as it was found."""
        for index, stage in enumerate(self._panels):
            stage.remove(self.window, keep_renderer=index == 0)
        self.window.RemoveRenderer(self._chrome.renderer)
        self.window.SetMultiSamples(self._found)
        self.first.SetViewport(self._place)

    def _aim(self, picture: Picture, seen: Rect) -> None:
        """Fill the window with this part of the page."""
        for stage, panel in zip(self._panels, picture.panels, strict=True):
            stage.aim(panel, seen, self._place)
        self._chrome.aim(picture.page, seen, self._place)


def _strip_height(picture: Picture, factor: int) -> int:
    page, things = picture.page, sum(things_in(panel.scene) for panel in picture.panels)
    most = max(_STRIP_SAMPLES, things * _STRIP_SAMPLES_A_THING)
    return math.ceil(page.height / math.ceil(page.width * page.height * factor**2 / most))


def _oversampling(width: int, height: int, finest: int) -> int:
    for factor in range(finest, 1, -1):
        few = width * height * factor**2 <= _MOST_SAMPLES[factor]
        if few and max(width, height) * factor <= _LARGEST_OVERSAMPLED:
            return factor
    return 1


class _Overlay:
    """A renderer in which a unit is a pixel of the page."""

    def __init__(self, window: vtkRenderWindow, layer: int) -> None:
        self.mesh, self.renderer = MarkMesh(), vtkRenderer()
        self.renderer.SetLayer(layer)
        self.renderer.InteractiveOff()
        self.renderer.SetUseOIT(False)
        self.mesh.give_to(actor := vtkActor())
        self.renderer.AddActor(actor)
        window.AddRenderer(self.renderer)

    def aim(self, whole: Rect, seen: Rect, place: _Viewport) -> None:
        if not (cell := _set_viewport(self.renderer, whole, seen, place)):
            return
        camera = self.renderer.GetActiveCamera()
        camera.ParallelProjectionOn()
        camera.SetPosition(*cell.centre, -2)
        camera.SetFocalPoint(*cell.centre, 0)
        camera.SetViewUp(0, -1, 0)
        camera.SetParallelScale(cell.height / 2)
        camera.SetClippingRange(1, 3)


class _PanelStage:
    def __init__(self, window: vtkRenderWindow, renderer: vtkRenderer, new: NewActor) -> None:
        self._renderer, self.actors = renderer, SceneActors(renderer, new)
        renderer.SetUseOIT(False)  # level planes sorted from the back blend exactly
        renderer.SetDitherGradient(False)  # its noise would triple the size of a PNG or a GIF
        self._labels = _Overlay(window, _LABELS)
        self._aimed: tuple[Panel, _Pose] | None = None

    def set(self, panel: Panel, quality: Quality) -> None:
        self.actors.set(panel, quality)
        self._labels.mesh.set_marks(panel.marks, quality.oversampling)

    def aim(self, panel: Panel, seen: Rect, place: _Viewport) -> None:
        self._labels.aim(panel.cell, seen, place)
        if cell := _set_viewport(self._renderer, panel.cell, seen, place):
            self._paint_background(panel, cell)
            self._aim_camera(panel, cell)

    def outside_move(self) -> Camera | None:
        camera = self._renderer.GetActiveCamera()
        if self._aimed is None or (now := _pose(camera)) == self._aimed[1]:
            return None
        panel, (_, focus, _, half_height) = self._aimed
        self._aimed = panel, now
        x, y, z = -np.array(camera.GetDirectionOfProjection())
        if abs(z) > 1 - 1e-9:
            x, y, _ = np.array(camera.GetViewUp()) * -np.sign(z)
        azimuth, elevation = np.degrees([np.arctan2(x, -y), np.arcsin(np.clip(z, -1, 1))]).tolist()
        zoom = panel.camera.zoom * half_height / now[3]
        return Camera(azimuth, elevation, zoom, panel.camera.focus if focus == now[1] else now[1])

    def remove(self, window: vtkRenderWindow, *, keep_renderer: bool) -> None:
        self.actors.remove()
        window.RemoveRenderer(self._labels.renderer)
        if not keep_renderer:
            window.RemoveRenderer(self._renderer)

    def _paint_background(self, panel: Panel, cell: Rect) -> None:
        style, renderer = panel.style, self._renderer
        edges = (cell.bottom, cell.top)
        bottom, top = (np.array(style.background(y / panel.page.height)) / 255 for y in edges)
        renderer.SetGradientBackground(not style.transparent and (bottom != top).any())
        renderer.SetBackgroundAlpha(0 if style.transparent else 1)
        renderer.SetBackground(*(bottom * (not style.transparent)))
        renderer.SetBackground2(*top)

    def _aim_camera(self, panel: Panel, cell: Rect) -> None:
        view, box = panel.projection, panel.fit.box
        boxes = [box, *self.actors.foreign_boxes()]
        spans = (np.linalg.norm(b.size) + np.linalg.norm(view.focus - b.centre) for b in boxes)
        reach = 2 * max(spans) + 1
        camera = self._renderer.GetActiveCamera()
        camera.ParallelProjectionOn()
        camera.SetFocalPoint(*view.focus)
        camera.SetPosition(*(view.focus + view.toward * reach * 2))
        camera.SetViewUp(*((0, 0, 1) if abs(view.toward[2]) < 0.999 else -view.basis[1]))
        camera.SetParallelScale(cell.height / 2 / view.scale)
        camera.SetClippingRange(reach, reach * 3)
        x, y = np.subtract(cell.centre, view.centre)
        camera.SetWindowCenter(2 * x / cell.width, -2 * y / cell.height)
        self._aimed = panel, _pose(camera)


_Triple = tuple[float, float, float]
_Pose = tuple[_Triple, _Triple, _Triple, float]


def _pose(camera: vtkCamera) -> _Pose:
    place = camera.GetPosition(), camera.GetFocalPoint(), camera.GetViewUp()
    return *place, camera.GetParallelScale()


def _set_viewport(renderer: vtkRenderer, whole: Rect, seen: Rect, place: _Viewport) -> Rect | None:
    """Give the renderer the part of its cell that is seen, within `place`, and return that."""
    cell = whole._replace(top=max(whole.top, seen.top), bottom=min(whole.bottom, seen.bottom))
    renderer.SetDraw(cell.height > 0)
    if cell.height <= 0:
        return None
    left, top, right, bottom = np.divide(cell.moved(0, -seen.top), (seen.width, seen.height) * 2)
    corner, extent = place[:2], np.subtract(place[2:], place[:2])
    renderer.SetViewport(*corner + extent * (left, 1 - bottom), *corner + extent * (right, 1 - top))
    return cell
