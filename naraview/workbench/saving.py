"""Saving, with the questions that keep anything from being lost."""

import os
from collections.abc import Sequence

from PySide6.QtWidgets import QFileDialog, QWidget

from naraview.api.document.buffers import Buffer, Buffers, ChangedOnDisk
from naraview.errors import NaraViewError
from naraview.files import write_bytes
from naraview.frontends.source import encode
from naraview.scenes.views.wording import listed
from naraview.workbench.widgets.actions import ask


def names_of(buffers: Sequence[Buffer]) -> str:
    return listed(os.path.basename(buffer.path) for buffer in buffers)


def save(parent: QWidget, buffers: Buffers, buffer: Buffer) -> bool:
    """Whether the text is now safe on disk, in its own file or in a copy."""
    try:
        buffers.save(buffer)
    except ChangedOnDisk as error:
        answer = ask(parent, f"{error}.", "Save a copy…", "Overwrite it", "Cancel")
        if answer == "Overwrite it":
            buffers.resolve(buffer, keep_edits=True)
            return save(parent, buffers, buffer)
    except NaraViewError as error:
        answer = ask(parent, f"{error}.", "Save a copy…", "Cancel")
    else:
        return True
    return answer != "Cancel" and save_copy(parent, buffer)


def save_copy(parent: QWidget, buffer: Buffer) -> bool:
    if not (path := QFileDialog.getSaveFileName(parent, "Save a copy", buffer.path)[0]):
        return False
    try:
        write_bytes(path, encode(buffer.text))
    except NaraViewError as error:
        ask(parent, f"{error}.", "OK")
        return False
    return True


def may_close(parent: QWidget, buffers: Buffers) -> bool:
    if not (unsaved := buffers.unsaved):
        return True
    answer = ask(parent, f"Save the changes to {names_of(unsaved)}?", "Save", "Discard", "Cancel")
    if answer == "Save":
        return all(save(parent, buffers, buffer) for buffer in unsaved)
    return answer == "Discard"
