"""Asks where and how a figure is to be written, and writes it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from naraview.engine.exports import FORMATS
from naraview.engine.layout.picture import Page
from naraview.engine.viewer import Viewer
from naraview.errors import NaraViewError
from naraview.scenes.model import Figure
from naraview.scenes.theme import THEMES
from naraview.workbench.widgets.actions import ask, button, row
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.style import plain_label, printable

_Button = QDialogButtonBox.StandardButton
_PREVIEW = (560, 400)
_PAUSE_MS = 250


class ExportDialog(QDialog):
    """It stays open, with the reason, until the file is written."""

    def __init__(self, parent: QWidget, figure: Figure, name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export: {name}")
        self._figure, self._viewer = figure, Viewer(figure, off_screen=True)
        self.path = QLineEdit(str(Path(f"{name.lower().replace(' ', '-')}.png").absolute()))
        self.title = QLineEdit(printable(figure.title))
        self.page = QLineEdit(placeholderText="automatic; or 1600x1000, 8.5x6cm, 8.5cm")
        self.dpi = QSpinBox(minimum=0, maximum=4800)
        self.font_size = QDoubleSpinBox(minimum=0, maximum=400, decimals=1, suffix=" pt")
        for box in (self.dpi, self.font_size):
            box.setSpecialValueText("automatic")
        self.theme = QComboBox()
        self.theme.addItems(THEMES)
        self.theme.setCurrentText(figure.scenes[0].theme)
        self.transparent = QCheckBox("Transparent background")
        self.preview, self.measures, self.fault = plain_label(), plain_label(), Banner()
        self.preview.setFixedSize(*_PREVIEW)
        for label in (self.preview, self.measures):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = QDialogButtonBox(_Button.Save | _Button.Cancel)
        buttons.accepted.connect(self._write)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(self.preview)
        form.addRow(self.measures)
        form.addRow("File", row(self.path, button("Browse…", self._browse)))
        form.addRow("", plain_label(" ".join(FORMATS), wrap=True))
        form.addRow("Title", self.title)
        form.addRow("Size", row(self.page, plain_label("Dots an inch"), self.dpi))
        form.addRow("Font size", row(self.font_size, plain_label("Theme"), self.theme, None))
        form.addRow("", self.transparent)
        form.addRow(self.fault)
        form.addRow(buttons)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._show_preview)
        typed = self.title.textChanged, self.page.textChanged, self.theme.currentTextChanged
        for changed in (*typed, self.dpi.valueChanged, self.font_size.valueChanged):
            changed.connect(lambda _: self._pause.start())
        self.transparent.toggled.connect(lambda _: self._pause.start())
        self._pause.start()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._viewer.close()
        super().done(result)

    def _chosen(self) -> dict[str, Any]:
        """Give the viewer its title and theme. The rest are options of its page."""
        is_own = self.title.text() == printable(self._figure.title)
        titled = self._figure if is_own else replace(self._figure, title=self.title.text())
        self._viewer.set_scene(titled)
        self._viewer.set_theme(self.theme.currentText())
        numbers = {"dpi": self.dpi.value() or None, "font_size": self.font_size.value() or None}
        return {"size": self.page.text().strip() or None, **numbers}

    def _show_preview(self) -> None:
        """The file's own layout, in fewer pixels."""
        try:
            page = self._viewer.page(**self._chosen())
            font = self._viewer.state.picture(page).style.font
            ratio = self.devicePixelRatio()
            share = ratio * min(_PREVIEW[0] / page.width, _PREVIEW[1] / page.height)
            sides = (max(16, round(side * share)) for side in page[:2])
            small = Page(next(sides), next(sides), font * share, self.transparent.isChecked())
            image = self._viewer.image(small).convert("RGBA")
        except NaraViewError as error:
            self.fault.say(str(error))
            return
        pixels = QImage(image.tobytes(), *image.size, QImage.Format.Format_RGBA8888).copy()
        pixels.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(pixels))
        across, down = (side / page.dpi * 2.54 for side in page[:2])
        self.measures.setText(
            f"{page.width} by {page.height} pixels; {across:.1f} by {down:.1f} cm, "
            f"with text of {font * 72 / page.dpi:.1f} points"
        )
        self.fault.say("")

    def _browse(self) -> None:
        kinds = f"Figures ({' '.join(f'*{suffix}' for suffix in FORMATS)})"
        quiet = QFileDialog.Option.DontConfirmOverwrite
        if path := QFileDialog.getSaveFileName(
            self, "Export", self.path.text(), kinds, options=quiet
        )[0]:
            self.path.setText(path)

    def _write(self) -> None:
        path = Path(self.path.text().strip()).expanduser()
        if path.is_file() and ask(self, f"{path} exists.", "Replace it", "Cancel") == "Cancel":
            return
        self._pause.stop()
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self._viewer.save(path, transparent=self.transparent.isChecked(), **self._chosen())
            self.accept()
        except NaraViewError as error:
            self.fault.say(str(error))
        finally:
            QApplication.restoreOverrideCursor()


def export_figure(parent: QWidget, figure: Figure, name: str) -> str | None:
    """The path that was written, if any."""
    dialog = ExportDialog(parent, figure, name)
    written = dialog.exec()
    dialog.deleteLater()
    return dialog.path.text() if written else None
