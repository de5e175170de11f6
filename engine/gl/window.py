"""A PyVista plotter that keeps showing a viewer's state."""

import signal
import threading
from contextlib import ExitStack
from copy import deepcopy

import pyvista
from PIL import Image

from naraview.engine.detail import MOST_UNMERGED
from naraview.engine.gl.panel import Quality
from naraview.engine.gl.probe import opengl
from naraview.engine.gl.stage import SAMPLES, Stage
from naraview.engine.layout.paper import Size
from naraview.engine.layout.picture import Page, Picture
from naraview.engine.state import ViewState
from naraview.scenes import fonts
from naraview.scenes.model import things_in
from naraview.scenes.theme import hexadecimal

_MOST_SMOOTHED = 150_000  # things; beyond that they are specks, and smoothing only costs time


class PlotterWindow:
    def __init__(
        self,
        state: ViewState,
        plotter: pyvista.BasePlotter | None,
        size: Size,
        off_screen: bool,
        font: float | None,
    ) -> None:
        self.owned = plotter is None
        if plotter is None:
            theme = deepcopy(pyvista.global_theme)
            theme.font.color = hexadecimal(state.theme.ink("text"))
            with opengl(on_screen=not off_screen):
                plotter = pyvista.Plotter(
                    off_screen=off_screen, window_size=list(size), notebook=False, theme=theme
                )
        assert plotter.render_window is not None
        self.plotter, self.vtk = plotter, plotter.render_window
        self.font, self.moving = font, False
        self._state, self._photographing = state, False
        self.stage = Stage(self.vtk, plotter.renderer, lambda name: pyvista.Actor(name=name))
        self._visible: dict[str, bool] = {}
        plotter.camera.is_set = True  # or PyVista would aim it at its first render
        self._observer = self.vtk.AddObserver("StartEvent", self._prepare)
        self.set_title()
        self._prepare()

    @property
    def size(self) -> Size:
        pixels = self.stage.pixels
        return max(int(pixels.width), 16), max(int(pixels.height), 16)

    @property
    def is_subplot(self) -> bool:
        return len(self.plotter.renderers) > 1

    @property
    def is_heavy(self) -> bool:
        """Whether a frame at rest takes too long to be drawn for every small change."""
        return things_in(self._state.figure) > MOST_UNMERGED

    def set_title(self, text: str = "") -> None:
        if self.owned:
            title = fonts.drawable(text or self._state.figure.title).replace("\n", ", ")
            self.vtk.SetWindowName(f"{title} - NaraView" if title else "NaraView")

    def picture(self) -> Picture:
        self.follow_vtk()
        return self._state.picture(Page(*self.size, self.font))

    def follow_vtk(self) -> None:
        """Take over what other code did to `plotter.camera`, or to hide a layer's actor."""
        for name, actor in self.stage.named.items():
            visible = bool(actor.GetVisibility() and self.stage.first.HasViewProp(actor))
            if visible != self._visible.get(name, visible):
                self._visible[name], hidden = visible, self._state.hidden
                self._state.hidden = hidden - {name} if visible else hidden | {name}
        for index, camera in self.stage.outside_moves().items():
            if index < len(self._state.cameras):
                self._state.aim(camera, index)

    def draw(self) -> None:
        self._prepare()  # here too, since VTK swallows what an observer raises
        if self.owned:
            self.vtk.Render()
            self.vtk.WaitForCompletion()
        else:
            self.plotter.render()

    def interact(self) -> None:
        """Answer the mouse and keys until the user closes the window."""
        if self.plotter.iren is None or self.vtk.GetOffScreenRendering():
            return
        interactor, interrupted = self.plotter.iren.interactor, []

        def stop(*_: object) -> None:
            interrupted.append(True)
            interactor.SetDone(True)
            interactor.TerminateApp()

        # Python hears of Ctrl-C only while it runs, which this timer's events make it do.
        timer = interactor.CreateRepeatingTimer(200)
        with ExitStack() as stack:
            stack.callback(interactor.DestroyTimer, timer)
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, stop))
            interactor.Start()
        if interrupted:
            raise KeyboardInterrupt

    def poll(self) -> bool:
        """Answer what has happened, and say whether the window is still open."""
        assert self.plotter.iren is not None
        interactor = self.plotter.iren.interactor
        if not interactor.GetInitialized():
            interactor.Initialize()
        interactor.ProcessEvents()
        return not interactor.GetDone()

    def photograph(self, picture: Picture, *, moving: bool, finest: int) -> Image.Image:
        size, self._photographing = self.size, True
        try:
            return self.stage.photograph(picture, moving=moving, finest=finest)
        finally:
            self._photographing = False
            self.vtk.SetSize(*size)
            self._prepare()

    def close(self) -> None:
        self.vtk.RemoveObserver(self._observer)
        self.stage.clear()
        if self.owned:
            self.plotter.close()

    def _prepare(self, *_: object) -> None:
        if not self._photographing:
            smooth = not self.moving and things_in(self._state.figure) <= _MOST_SMOOTHED
            self.vtk.SetMultiSamples(SAMPLES if smooth else 0)
            self.stage.set(self.picture(), Quality(1, self.moving, smooth))
            self._visible = {name: name not in self._state.hidden for name in self.stage.named}
            for name, actor in self.stage.named.items():
                actor.SetVisibility(self._visible[name])
