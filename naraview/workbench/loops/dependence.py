"""The dependence view, with its stepper."""

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from naraview.api.document.document import Document
from naraview.api.document.highlights import variable_of
from naraview.api.document.tuning import Tuning
from naraview.engine.layout.extents import Box
from naraview.engine.picking import Pick
from naraview.workbench.loops.stepper import Stepper
from naraview.workbench.widgets.actions import column
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.scene_view import SceneView


class DependencePanel(QWidget):
    running = Signal(list)
    """The statements of the step that is reached."""

    def __init__(self, document: Document, view: SceneView) -> None:
        super().__init__()
        self.view, self.stepper, self.banner = view, Stepper(), Banner()
        self._document = document
        self.setLayout(column(self.banner, view, self.stepper))
        self.stepper.stepped.connect(self._stepped)
        self.stepper.set_timeline(None, keep_step=False)
        view.dragged.connect(self._dragged)

    def show_drawing(self, *, same_loop: bool) -> None:
        scene, _, message, *_ = self._document.views.drawings["dependence"]
        taken_back = f"{message[:1].upper()}{message[1:]}. That setting was taken back."
        self.banner.say(taken_back if scene and message else "", closable=True)
        self.stepper.set_timeline(scene.timeline if scene else None, keep_step=same_loop)

    def fly_to_bar(self, row: int) -> None:
        self.stepper.slider.setValue(self.stepper.slider.maximum())
        with self.view.changing() as viewer:
            bar = viewer.figure.scenes[0].layers["bars"].take(slice(row, row + 1))
            viewer.fly_to(Box.around(bar.position, bar.size))

    def _stepped(self, step: int | None) -> None:
        drawn = self._document.views.drawings["dependence"].dependence
        if drawn and self.view.viewer:
            window = None if step is None else (self.stepper.slider.minimum(), step)
            with self.view.changing() as viewer:
                viewer.set_window(window)
        self.running.emit(drawn.running(step) if drawn and step is not None else [])

    def _dragged(self, pick: Pick, pixels: QPointF) -> None:
        assert self.view.viewer is not None
        projection = self.view.viewer.picture().panels[0].projection
        floor = projection.basis[:2, :2] * projection.scale
        x, y = np.linalg.lstsq(floor, np.array([pixels.x(), pixels.y()]), rcond=0.02)[0]
        Tuning(self._document.views).move(variable_of(pick), x, y)
