"""What the window shows while nothing is open."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from naraview.data import example
from naraview.workbench.widgets.actions import column, empty, row
from naraview.workbench.widgets.style import as_caption, as_html, plain_label

EXAMPLES = {
    "gauss.f": "Gaussian elimination: one scalar holds a loop back",
    "stencil.f90": "A stencil: parallel within each sweep",
    "wavefront.f90": "A wavefront: each point waits for its neighbours",
    "reduction.f90": "Sums that a reduction sets free",
    "recurrence.f90": "A recurrence that must stay serial",
    "gauss.c": "Gaussian elimination in C",
    "fleng/fib.fleng": "Fibonacci in Fleng, on a machine of 64 units",
}
_WIDTH = 620


def copy_of_example(name: str) -> str:
    """The user's own copy, so that saving never changes the installed one."""
    copy = user_data_path("naraview") / "examples" / name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(example(name), copy)
    return str(copy)


def title_of(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return (
        (Path(paths[0]).absolute().resolve().name or paths[0]) + more
        if paths
        else "compile commands"
    )


class Welcome(QWidget):
    files_wanted = Signal()
    folder_wanted = Signal()
    example_chosen = Signal(str)
    recent_chosen = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        files, folder = QPushButton("Open files…"), QPushButton("Open a folder…")
        files.clicked.connect(self.files_wanted)
        folder.clicked.connect(self.folder_wanted)
        self.examples = {name: _entry(Path(name).name, words) for name, words in EXAMPLES.items()}
        for name, entry in self.examples.items():
            entry.clicked.connect(partial(self._choose_example, name))
        self._recent = column(spacing=3)
        page = QWidget()
        page.setFixedWidth(_WIDTH)
        page.setLayout(
            column(
                _heading("NaraView", 2.8),
                plain_label("See why a loop is not parallel, change it, and see again."),
                row(files, folder, plain_label("  or drop them on this window"), None),
                _heading("Examples", 1.3),
                column(*self.examples.values(), spacing=3),
                self._recent,
                spacing=14,
            )
        )
        self.setLayout(column(None, row(None, page, None), None, None))

    def set_recent(self, recent: Sequence[list[str]]) -> None:
        empty(self._recent)
        if recent:
            self._recent.addWidget(heading := _heading("Recent", 1.3))
            heading.setContentsMargins(0, 0, 0, 11)
        for paths in recent[:5]:
            entry = _entry(title_of(paths), str(Path(paths[0]).parent))
            entry.setToolTip(as_html("\n".join(paths[:20])))
            entry.clicked.connect(partial(self._choose_recent, paths))
            self._recent.addWidget(entry)

    def _choose_example(self, name: str) -> None:
        self.example_chosen.emit(name)

    def _choose_recent(self, paths: list[str]) -> None:
        self.recent_chosen.emit(paths)


def _heading(text: str, scale: float) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(True)
    label.setFont(font)
    return label


def _entry(name: str, words: str) -> QPushButton:
    entry = QPushButton()
    entry.setAccessibleName(as_caption(name))
    title = _heading(name, 1)
    title.setFixedWidth(170)
    entry.setLayout(row(title, plain_label(words), None, margin=9))
    entry.setMinimumHeight(entry.fontMetrics().height() + 20)
    return entry
