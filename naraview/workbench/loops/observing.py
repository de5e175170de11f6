"""Asks how to build and run the program, or for a run that is stored."""

import os

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from naraview.api.document.document import Document
from naraview.errors import UsageError
from naraview.transforms.verify.scratch import root_of
from naraview.transforms.verify.settings import VerifyOptions
from naraview.workbench.widgets.actions import ask
from naraview.workbench.widgets.style import plain_label

_ABOUT = "A copy of the program is built and run twice: to time its loops, and to watch them."


class ObserveDialog(QDialog):
    """It keeps what was typed for the next run."""

    def __init__(self, parent: QWidget, root: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Observe a run")
        self.build = QLineEdit(placeholderText="gcc and gfortran -O2 on the sources")
        self.run = QLineEdit(placeholderText="./program")
        self.root, self.output = QLineEdit(root), QLineEdit(os.path.abspath("observed.run"))
        self.time_limit = QSpinBox(minimum=1, maximum=999_999, suffix=" s", value=600)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Run", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(plain_label(_ABOUT))
        form.addRow("Build command", self.build)
        form.addRow("Run command", self.run)
        form.addRow("In a copy of", self.root)
        form.addRow("Time limit", self.time_limit)
        form.addRow("Store the run as", self.output)
        form.addRow(buttons)

    def commands(self) -> VerifyOptions:
        if not self.output.text().endswith(".run"):
            raise UsageError("Store the run under a name that ends in .run")
        build, run = (field.text().strip() or None for field in (self.build, self.run))
        root = self.root.text() if run else None  # else only the sources are copied
        return VerifyOptions(build, run, root, time_limit=self.time_limit.value())


def ask_to_observe(parent: QWidget, document: Document) -> None:
    if not (document.analysis and document.analysis.project.sources):
        return
    root = str(root_of(document.analysis.project, VerifyOptions()))
    dialog = parent.findChild(ObserveDialog) or ObserveDialog(parent, root)
    while dialog.exec():
        try:
            document.observe(dialog.commands(), dialog.output.text())
            return
        except UsageError as error:
            ask(parent, str(error), "OK")


def ask_for_run(parent: QWidget, document: Document) -> None:
    if path := QFileDialog.getOpenFileName(parent, "Go by a stored run", "", "Runs (*.run)")[0]:
        document.use_run(path)
