"""Asks for the macros that the build defines."""

from PySide6.QtWidgets import QInputDialog, QWidget

from naraview.api.document.document import Document
from naraview.errors import UsageError
from naraview.workbench.widgets.actions import ask

_PROMPT = "One a line, as NAME or NAME=VALUE. A line that ends with = is left out."


def ask_for_macros(parent: QWidget, document: Document) -> None:
    wanted = document.analysis.project.macros if document.analysis else []
    text = "\n".join([*document.options.defines, *(f"{name}=" for name in wanted)])
    while True:
        text, is_accepted = QInputDialog.getMultiLineText(parent, "Macros", _PROMPT, text)
        lines = ("=".join(map(str.strip, line.split("=", 1))) for line in text.splitlines())
        try:
            if is_accepted:
                document.define([each.removeprefix("-D") for each in lines if each[-1:] not in "="])
            return
        except UsageError as error:
            ask(parent, str(error), "OK")
