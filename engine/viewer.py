"""The viewer: a figure to look at, pick from and save."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

from PIL import Image

from naraview.engine import cameras, exports
from naraview.engine.layout import paper
from naraview.engine.layout.extents import Box
from naraview.engine.layout.paper import Size
from naraview.engine.layout.picture import Page, Picture
from naraview.engine.layout.selection import box_around
from naraview.engine.linker import Linker
from naraview.engine.picking import Pick, describe, pick
from naraview.engine.state import ViewState, check_hideable, first_cameras
from naraview.scenes.model import Camera, Figure, Steps
from naraview.scenes.theme import theme_named

if TYPE_CHECKING:
    import pyvista

    from naraview.engine.gl.mouse import Mouse
    from naraview.engine.gl.stage import Stage
    from naraview.engine.gl.window import PlotterWindow


class Viewer:
    """Shows a scene or a sheet. OpenGL starts only when pixels are first asked for.

    Pixels count from the top left corner. `font_size` is in points. Given a `plotter`, such as a
    pyvistaqt widget, the viewer draws in its active subplot, and leaves closing it to the caller.

    >>> with naraview.Viewer(loop.dependence_scene(), off_screen=True) as viewer:
    ...     viewer.hide("lifetime")
    ...     viewer.camera = "front"
    ...     viewer.save("front.svg")
    """

    def __init__(
        self,
        figure: Figure,
        *,
        size: Size | str | None = None,
        theme: str | None = None,
        font_size: float | None = None,
        off_screen: bool = False,
        plotter: "pyvista.BasePlotter | None" = None,
        linker: Linker | None = None,
    ) -> None:
        self.state = ViewState(figure, theme_named(theme or figure.scenes[0].theme))
        self.on_pick: list[Callable[[Pick | None], None]] = []
        self.on_hover: list[Callable[[Pick | None], None]] = []
        self.tooltips = plotter is None
        """Whether a hover is answered in the picture itself."""
        self._size = paper.pixels(size, shape=paper.natural_size(figure)) if size else None
        self._font_size, self._off_screen, self._linker = font_size, off_screen, linker
        self._window: PlotterWindow | None = None
        self._mouse: Mouse | None = None
        self._darkroom: Stage | None = None
        self._followers: WeakSet[Viewer] = WeakSet()
        self._hovered: Pick | None = None
        self._paused = False
        if plotter is not None:
            self._open(plotter)
        if linker is not None:
            linker.join(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def figure(self) -> Figure:
        return self.state.figure

    @property
    def plotter(self) -> "pyvista.BasePlotter":
        """The PyVista plotter that it draws in."""
        return self._open().plotter

    @property
    def size(self) -> Size:
        return self._window.size if self._window else self._size or paper.natural_size(self.figure)

    def picture(self) -> Picture:
        """The layout of what is shown now.

        >>> len(viewer.picture().panels)
        1
        """
        if self._window:
            return self._window.picture()
        return self.state.picture(Page(*self.size, paper.font_pixels(self._font_size)))

    # What is shown

    def set_scene(self, figure: Figure, *, keep_camera: bool = True, moving: bool = False) -> None:
        """Show another figure. Layers that are the same objects as before cost nothing.

        >>> viewer.set_scene(loop.cfg_scene(), keep_camera=False)
        """
        self._follow_vtk()
        self.state.set_figure(figure, keep_cameras=keep_camera)
        self._changed(moving)

    def refresh(self, *layers: str, moving: bool = False) -> None:
        """Draw these layers again, after their arrays were changed in place.

        >>> viewer.refresh("cubes")
        """
        self.state.renew(layers)
        self._changed(moving)

    def set_theme(self, name: str) -> None:
        """Use the theme `dark`, `paper` or `greyscale`.

        >>> viewer.set_theme("paper")
        """
        self.state.theme = theme_named(name)
        self._changed()

    def hide(self, *names: str) -> None:
        """Hide layers, categories, `legend`, `axes`, `title` or `remarks`.

        >>> viewer.hide("lifetime", "legend")
        """
        check_hideable(self.figure, names)
        self._follow_vtk()
        self.state.hidden |= frozenset(names)
        self._changed()

    def unhide(self, *names: str) -> None:
        """Show again what `hide` hid.

        >>> viewer.unhide("lifetime")
        """
        self._follow_vtk()
        self.state.hidden -= frozenset(names)
        self._changed()

    def set_window(self, steps: Steps | None, *, moving: bool = False) -> None:
        """Show only the steps from the first to the last, or all with None.

        >>> viewer.set_window((0, 3))
        """
        self.state.window = steps
        self._changed(moving)

    def highlight(self, htg: int | None) -> None:
        """Mark an HTG node's subtree here alone.

        >>> viewer.highlight(loop.node.id)
        """
        if htg != self.state.selection:
            self.state.selection = htg
            self._changed()

    def select(self, htg: int | None) -> None:
        """Mark an HTG node's subtree here and in all linked views.

        >>> viewer.select(loop.node.id)
        """
        self.highlight(htg)
        if self._linker is not None:
            self._linker.publish(htg, self)

    @contextmanager
    def changing(self, *, moving: bool = False, draw: bool = True) -> Iterator[None]:
        """Make several changes, and draw once or not at all.

        >>> with viewer.changing():
        ...     viewer.hide("axes")
        ...     viewer.set_theme("paper")
        """
        was_paused, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused = was_paused
        if draw:
            self._changed(moving)

    # The camera

    @property
    def camera(self) -> Camera:
        """Set it to a `Camera`, or to the text that `--camera` takes."""
        self._follow_vtk()
        return self.state.cameras[0]

    @camera.setter
    def camera(self, camera: Camera | str) -> None:
        self.aim(cameras.parse(camera) if isinstance(camera, str) else camera.checked())

    def aim(self, camera: Camera, scene: int = 0, *, moving: bool = False) -> None:
        """Set the camera of one scene, and of whatever is linked to it.

        >>> viewer.aim(naraview.Camera(azimuth=30, elevation=10))
        """
        for viewer in (self, *self._followers):
            viewer._follow_vtk()
            viewer.state.aim(camera, scene if viewer is self else 0)
            viewer.state.tooltip = None
            viewer._changed(moving)

    def orbit(self, degrees: float, elevation: float = 0) -> None:
        """Turn and draw one frame, as during a drag. `render` draws the picture at rest.

        >>> viewer.orbit(15)
        """
        with self.changing(moving=True):
            self._open()
            for index, panel in enumerate(self.picture().panels):
                self.aim(cameras.turned(panel.camera, degrees, elevation), index, moving=True)

    def reset_camera(self) -> None:
        """Go back to the figure's own camera.

        >>> viewer.reset_camera()
        """
        with self.changing():
            for index, camera in enumerate(first_cameras(self.figure)):
                self.aim(camera, index)

    def fly_to(self, target: int | Box) -> bool:
        """Frame an HTG node's subtree, or a box. False if nothing of the node is drawn.

        >>> viewer.fly_to(loop.node.id)
        True
        """
        found = False
        with self.changing():
            for index, panel in enumerate(self.picture().panels):
                if box := target if isinstance(target, Box) else box_around(panel.scene, target):
                    self.aim(cameras.looking_at(panel, box), index)
                    found = True
        return found

    def link_camera(self, *others: "Viewer") -> None:
        """From now on these viewers turn, pan and zoom together.

        >>> viewer.link_camera(naraview.Viewer(scene, off_screen=True))
        """
        group = {member for viewer in (self, *others) for member in (viewer, *viewer._followers)}
        for viewer in group:
            viewer._followers = WeakSet(group - {viewer})
        self.aim(self.camera)

    # Picking

    def pick(self, x: float, y: float) -> Pick | None:
        """What is seen at a pixel.

        >>> viewer.pick(0, 0) is None  # the background
        True
        """
        picture, x, y = self.picture(), x + 0.5, y + 0.5
        index = picture.panel_at(x, y)
        if index is None or (found := pick(picture.panels[index], x, y)) is None:
            return None
        name, row = found
        row = self.state.row_in_figure(index, name, row)
        return describe(self.figure.scenes[index], name, row, index)

    def click(self, x: float, y: float) -> Pick | None:
        """Select what is at a pixel, and tell `on_pick`.

        >>> picked = viewer.click(400, 300)
        """
        found = self.pick(x, y)
        self.select(found.htg if found and found.htg >= 0 else None)
        for listener in list(self.on_pick):
            listener(found)
        return found

    def hover(self, x: float, y: float) -> None:
        """Tell `on_hover` when the pointer reaches another thing.

        >>> viewer.hover(400, 300)
        """
        if (found := self.pick(x, y)) == self._hovered:
            return
        self._hovered = found
        if self.tooltips and self._window and self._window.is_heavy:
            self._window.set_title(found.text if found else "")
        elif self.tooltips:
            self.state.tooltip = (found.text, x, y) if found else None
            self._changed()
        for listener in list(self.on_hover):
            listener(found)

    # Output

    def render(self, *, moving: bool = False) -> None:
        """Draw a frame: exact and smooth, or else quick.

        >>> viewer.render()
        """
        window = self._open()
        window.moving = moving
        try:
            window.draw()
        finally:
            # Whoever draws through an off-screen plotter next gets the picture at rest.
            window.moving = moving and not self._off_screen

    def show(self) -> None:
        """Open a window, and return when it is closed.

        >>> naraview.Viewer(scene).show()  # doctest: +SKIP
        """
        with self:
            if self.present():
                self._open().interact()

    def present(self, *, moving: bool = False) -> bool:
        """Draw a frame in a window and answer the mouse. False once the user has closed it.

        >>> while viewer.present():  # doctest: +SKIP
        ...     viewer.orbit(1)
        """
        self._size = self._size or paper.WINDOW_SIZE
        if is_open := self._open().poll():
            self.render(moving=moving)
        return is_open

    def image(
        self, page: Page | None = None, *, transparent: bool = False, moving: bool = False
    ) -> Image.Image:
        """The picture, drawn off screen. One for a page of its own is smoothed more finely.

        >>> viewer.image().save("scene.png")
        """
        self._follow_vtk()
        self.state.tooltip = None
        font = paper.font_pixels(self._font_size)
        picture = self.state.picture(page or Page(*self.size, font, transparent))
        finest = 3 if page else 2
        if self._window and self._window.owned and self._off_screen:
            return self._window.photograph(picture, moving=moving, finest=finest)
        if self._darkroom is None:
            from naraview.engine.gl.stage import Stage

            self._darkroom = Stage.off_screen()
        with self._darkroom.hosting(self._window.stage) if self._window else nullcontext():
            return self._darkroom.photograph(picture, moving=moving, finest=finest)

    def page(self, size: Size | str | None, dpi: float | None, font_size: float | None) -> Page:
        """The page that `save` fills with these options.

        >>> page = viewer.page("8.5cm", 300, 8)
        """
        font_size = self._font_size if font_size is None else font_size
        page = paper.page(size, self.size, dpi, font_size, transparent=False)
        return paper.fitted(page, self.state.picture) if paper.is_width(size) else page

    def save(
        self,
        path: str | PathLike[str],
        *,
        size: Size | str | None = None,
        dpi: float | None = None,
        font_size: float | None = None,
        theme: str | None = None,
        transparent: bool = False,
        moments: Iterable[tuple[float, Figure]] = (),
    ) -> None:
        """Write what is shown to a file of the type that its extension names.

        `moments` are times with their figures, for the types that hold time steps.

        >>> viewer.save("column.pdf", size="8.5cm", theme="paper")
        """
        self._follow_vtk()
        page = self.page(size, dpi, font_size)._replace(transparent=transparent)
        own, self.state.tooltip = self.state.theme, None
        self.state.theme = theme_named(theme) if theme else own
        try:
            guests = self._window.stage.guests if self._window else []
            exports.save(exports.Job(self.state, page, self.image, guests, moments), path)
        finally:
            self.state.theme = own

    def to_pyvista(self) -> "pyvista.MultiBlock":
        """What is shown, as a block for each layer. It needs no OpenGL.

        >>> blocks = viewer.to_pyvista()
        """
        from naraview.engine.meshes import to_pyvista

        self._follow_vtk()
        return to_pyvista(self.state.as_figure(), self.state.theme)

    def close(self) -> None:
        """Close its window, and leave its linker.

        >>> naraview.Viewer(scene, off_screen=True).close()
        """
        if self._linker is not None:
            self._linker.leave(self)
        for viewer in self._followers:
            viewer._followers.discard(self)
        self._followers.clear()
        if self._mouse:
            self._mouse.detach()
        if self._window:
            self._size = self._window.size
            self._window.close()
        if self._darkroom:
            self._darkroom.window.Finalize()
        self._window = self._mouse = self._darkroom = None

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        from naraview.engine.exports.notebook import mime_bundle

        return mime_bundle(exports.Job(self.state, Page(*self.size), self.image), self.image)

    def _open(self, plotter: "pyvista.BasePlotter | None" = None) -> "PlotterWindow":
        if self._window is None:
            from naraview.engine.gl.mouse import Mouse
            from naraview.engine.gl.window import PlotterWindow

            font = paper.font_pixels(self._font_size)
            self._window = PlotterWindow(self.state, plotter, self.size, self._off_screen, font)
            if self._window.plotter.iren is not None:
                self._mouse = Mouse(self, self._window)
        return self._window

    def _follow_vtk(self) -> None:
        if self._window:
            self._window.follow_vtk()

    def _changed(self, moving: bool = False) -> None:
        if self._window and not self._paused:
            self.render(moving=moving)
