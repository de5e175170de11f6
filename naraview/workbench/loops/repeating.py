"""Ways to get a view again outside the window: as a step of a tour, or as a command."""

from typing import Any

from PySide6.QtWidgets import QApplication, QFileDialog

from naraview.api.document.document import Document
from naraview.api.document.filming import render_command, tour_scene
from naraview.api.tours import append_step
from naraview.errors import NaraViewError
from naraview.scenes.model import Camera
from naraview.workbench.widgets.actions import ask
from naraview.workbench.widgets.scene_view import SceneView
from naraview.workbench.workspace import Workspace


class Repeating:
    """Without a view, each method takes the current one."""

    def __init__(
        self, workspace: Workspace, document: Document, views: dict[str, SceneView]
    ) -> None:
        self._workspace, self._document = workspace, document
        self._names = {view: name for name, view in views.items()}
        self._tour = ""

    def add_to_tour(self, view: SceneView | None = None, *, another: bool = False) -> None:
        if (shown := self._shown(view)) is None:
            return
        if another or not self._tour:
            self._tour, _ = QFileDialog.getSaveFileName(
                self._workspace,
                "A new tour, or one to add to",
                self._tour or "tour.toml",
                "Tours (*.toml)",
                options=QFileDialog.Option.DontConfirmOverwrite,
            )
        try:
            if self._tour:
                append_step(self._tour, shown[0], camera=shown[1])
                self._workspace.said.emit(f"Added a step to {self._tour}")
        except NaraViewError as error:
            self._tour = ""
            ask(self._workspace, str(error), "OK")

    def copy_command(self, view: SceneView | None = None) -> None:
        if shown := self._shown(view):
            QApplication.clipboard().setText(render_command(*shown, self._workspace.theme.name))
            self._workspace.said.emit("Copied the command that draws this view")

    def _shown(self, view: SceneView | None) -> tuple[dict[str, Any], Camera] | None:
        view = view or self._workspace.current_view
        try:
            if view is None or view.viewer is None or view not in self._names:
                raise NaraViewError("Click one of the drawn views first.")
            return tour_scene(self._document, self._names[view]), view.viewer.camera
        except NaraViewError as error:
            ask(self._workspace, str(error), "OK")
            return None
