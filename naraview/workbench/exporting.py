"""Asks where and how a figure is to be written, and writes it."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from naraview.engine.exports import FORMATS
from naraview.engine.layout.picture import SCREEN_DPI
from naraview.errors import NaraViewError
from naraview.scenes.model import Figure
from naraview.scenes.theme import THEMES
from naraview.workbench.widgets.actions import ask, button, row
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.style import plain_label

_Button = QDialogButtonBox.StandardButton


class ExportDialog(QDialog):
    """It stays open, with the reason, until the file is written."""

    def __init__(self, parent: QWidget, figure: Figure, name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export: {name}")
        self._figure = figure
        self.path = QLineEdit(str(Path(f"{name.lower().replace(' ', '-')}.png").absolute()))
        self.page = QLineEdit(placeholderText="automatic; or 1600x1000, 8.5x6cm, 3.5x2.5in")
        self.dpi = QSpinBox(minimum=10, maximum=4800, value=SCREEN_DPI)
        self.theme = QComboBox()
        self.theme.addItems(THEMES)
        self.theme.setCurrentText(figure.scenes[0].theme)
        self.transparent = QCheckBox("Transparent background")
        self.fault = Banner()
        buttons = QDialogButtonBox(_Button.Save | _Button.Cancel)
        buttons.accepted.connect(self._write)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("File", row(self.path, button("Browse…", self._browse)))
        form.addRow("", plain_label(" ".join(FORMATS)))
        form.addRow("Size", self.page)
        form.addRow("Dots an inch", self.dpi)
        form.addRow("Theme", self.theme)
        form.addRow("", self.transparent)
        form.addRow(self.fault)
        form.addRow(buttons)
        self.setMinimumWidth(560)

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
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self._figure.save(
                path,
                size=self.page.text().strip() or None,
                dpi=self.dpi.value(),
                theme=self.theme.currentText(),
                transparent=self.transparent.isChecked(),
            )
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
