"""Mouse and keys: drag to turn, shift-drag or the other buttons to pan, the wheel to zoom."""

import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from vtkmodules.vtkCommonCore import vtkCommand
from vtkmodules.vtkInteractionStyle import vtkInteractorStyleUser

from naraview.engine import cameras
from naraview.engine.gl.window import PlotterWindow
from naraview.scenes.model import Camera

_DEGREES_A_PIXEL = 0.35
_WHEEL_STEP = 1.2
_CLICK_SLOP = 4  # pixels that a click may wander
_REST_AFTER = 0.25  # seconds since the wheel last turned
_POINTING = (
    "MouseMoveEvent",
    "MouseWheelForwardEvent",
    "MouseWheelBackwardEvent",
    *(f"{button}ButtonPressEvent" for button in ("Left", "Middle", "Right")),
)
_TURNS = {"Left": (10, 0), "Right": (-10, 0), "Up": (0, -10), "Down": (0, 10)}


class Steered(Protocol):
    @property
    def camera(self) -> Camera: ...
    def aim(self, camera: Camera, scene: int = 0, *, moving: bool = False) -> None: ...
    def reset_camera(self) -> None: ...
    def render(self) -> None: ...
    def hover(self, x: float, y: float) -> None: ...
    def click(self, x: float, y: float) -> object: ...
    def select(self, htg: int | None) -> None: ...


class Mouse:
    def __init__(self, viewer: Steered, window: PlotterWindow) -> None:
        assert window.plotter.iren is not None
        self._viewer, self._window = viewer, window
        self._interactor = window.plotter.iren.interactor
        self._pressed: tuple[int, int] | None = None
        self._dragging, self._left, self._scene = False, False, 0
        self._timer: int | None = None
        self._last_wheel = 0.0
        # The interactor itself never hears of a release, so a style listens.
        self._style = vtkInteractorStyleUser()
        handlers: dict[int, Callable[[], None]] = {
            vtkCommand.LeftButtonPressEvent: partial(self._press, left=True),
            vtkCommand.MiddleButtonPressEvent: partial(self._press, left=False),
            vtkCommand.RightButtonPressEvent: partial(self._press, left=False),
            vtkCommand.LeftButtonReleaseEvent: self._release,
            vtkCommand.MiddleButtonReleaseEvent: self._release,
            vtkCommand.RightButtonReleaseEvent: self._release,
            vtkCommand.MouseMoveEvent: self._move,
            vtkCommand.LeaveEvent: partial(viewer.hover, -1, -1),
            vtkCommand.MouseWheelForwardEvent: partial(self._wheel, _WHEEL_STEP),
            vtkCommand.MouseWheelBackwardEvent: partial(self._wheel, 1 / _WHEEL_STEP),
            vtkCommand.TimerEvent: self._tick,
            vtkCommand.KeyPressEvent: self._key,
            vtkCommand.CharEvent: lambda: None,  # or VTK's own keys would act
        }
        for event, handler in handlers.items():
            self._style.AddObserver(event, lambda *_, handle=handler: handle())
        self._iren, self._observers = window.plotter.iren, []
        if window.is_subplot:
            self._observers = [self._interactor.AddObserver(e, self._share, 1) for e in _POINTING]
        else:
            self._iren.style = self._style
            self._iren.clear_key_event_callbacks()  # type: ignore[no-untyped-call]

    def detach(self) -> None:
        self._stop_timer()
        self._style.RemoveAllObservers()
        for observer in self._observers:
            self._interactor.RemoveObserver(observer)
        if self._observers and self._interactor.GetInteractorStyle() is self._style:
            self._interactor.SetInteractorStyle(self._iren.style)

    def _share(self, _: object, event: str) -> None:
        """A window has one style, so ours holds it only while the pointer is on our subplot."""
        style, (x, y), (width, height) = (
            self._interactor.GetInteractorStyle(),
            self._pixel(),
            self._window.size,
        )
        inside, ours = 0 <= x < width and 0 <= y < height, style is self._style
        is_held = (
            style.GetButton() if isinstance(style, vtkInteractorStyleUser) else style.GetState()
        )
        if inside != ours and not is_held:
            self._viewer.hover(-1, -1)
            self._interactor.SetInteractorStyle(self._style if inside else self._iren.style)
            self._interactor.InvokeEvent(event)  # the new style has not heard this one

    def _pixel(self) -> tuple[int, int]:
        (x, y), place = self._interactor.GetEventPosition(), self._window.stage.pixels
        return x - int(place.left), self._window.vtk.GetSize()[1] - 1 - y - int(place.top)

    def _press(self, *, left: bool) -> None:
        self._pressed, self._left = self._pixel(), left
        self._scene = self._window.picture().panel_at(*self._pressed) or 0

    def _release(self) -> None:
        pressed, dragged = self._pressed, self._dragging
        self._pressed, self._dragging = None, False
        if dragged:
            self._viewer.render()
        elif pressed and self._left:
            self._viewer.click(*pressed)

    def _move(self) -> None:
        x, y = self._pixel()
        if self._pressed is None:
            self._viewer.hover(x, y)
            return
        across, down = x - self._pressed[0], y - self._pressed[1]
        # Moves that queued up behind a slow frame all report the same pixel.
        if abs(across) + abs(down) <= (0 if self._dragging else _CLICK_SLOP):
            return
        self._pressed, self._dragging = (x, y), True
        panels = self._window.picture().panels
        panel = panels[index := min(self._scene, len(panels) - 1)]
        if panel.scene.flat or not self._left or self._interactor.GetShiftKey():
            camera = cameras.panned(panel, across, down)
        else:
            turn = -across * _DEGREES_A_PIXEL, down * _DEGREES_A_PIXEL
            camera = cameras.turned(panel.camera, *turn)
        self._viewer.aim(camera, index, moving=True)

    def _wheel(self, factor: float) -> None:
        pixel, picture = self._pixel(), self._window.picture()
        index = picture.panel_at(*pixel) or 0
        camera = cameras.zoomed(picture.panels[index], factor, *pixel)
        self._viewer.aim(camera, index, moving=self._window.is_heavy)
        self._last_wheel = time.monotonic()
        if self._window.is_heavy and self._timer is None:
            self._timer = self._interactor.CreateRepeatingTimer(50)

    def _tick(self) -> None:
        if self._timer is not None and time.monotonic() - self._last_wheel > _REST_AFTER:
            self._stop_timer()
            self._viewer.render()

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._interactor.DestroyTimer(self._timer)
            self._timer = None

    def _key(self) -> None:
        key = self._interactor.GetKeySym()
        if key in ("r", "Home"):
            self._viewer.reset_camera()
        elif key == "q" and self._window.owned:
            self._interactor.SetDone(True)
            self._interactor.TerminateApp()
        elif key == "Escape":
            self._viewer.select(None)
        elif key in _TURNS:
            self._viewer.aim(cameras.turned(self._viewer.camera, *_TURNS[key]))
