"""A strip with a message and what can be done about it."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame

from naraview.workbench.widgets.actions import button, empty, row
from naraview.workbench.widgets.style import plain_label, printable


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(wrap=True)
        self._buttons = row()
        self.setLayout(layout := row(self.label, self._buttons, margin=5))
        layout.setStretch(0, 1)
        self.hide()

    def say(
        self,
        text: str,
        choices: Mapping[str, Callable[[], object]] | None = None,
        *,
        closable: bool = False,
    ) -> None:
        """No text hides the strip."""
        self.label.setText(printable(text))
        empty(self._buttons)
        for name, do in (choices or {}).items():
            self._buttons.addWidget(button(name, do))
        if closable:
            self._buttons.addWidget(button("✕", self.hide, flat=True))
        self.setVisible(bool(text))
