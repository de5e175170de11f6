"""An MPI run or a model of threads, beside the sources that were stored with it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from naraview.api.document.buffers import Buffer, Buffers
from naraview.api.replay import Replay
from naraview.engine.picking import Pick
from naraview.errors import NaraViewError
from naraview.frontends.source import SourceFile
from naraview.runs.model import DATA, Trace, amount, taken
from naraview.scenes.theme import Theme
from naraview.scenes.views.source import lexer_for
from naraview.workbench.replay.workspace import Dress, ReplayWorkspace
from naraview.workbench.widgets.actions import column
from naraview.workbench.widgets.editor import Mark
from naraview.workbench.widgets.editor_pane import EditorPane
from naraview.workbench.widgets.gutter import Badge
from naraview.workbench.widgets.style import printable


class _StoredTexts(Buffers):
    """They are as the run had them, whatever has become of the files."""

    def check(self, buffer: Buffer, *, thoroughly: bool = False) -> None:
        pass

    def save(self, buffer: Buffer) -> None:
        raise NaraViewError("This text belongs to the run, and is not saved over your file")


class TraceWorkspace(ReplayWorkspace):
    kind = "trace"

    def __init__(
        self,
        paths: Sequence[str],
        theme: Theme,
        view: str = "lattice",
        dress: Dress = lambda figure: figure,
    ) -> None:
        replay = Replay(*paths)
        super().__init__(Path(paths[0]).name, theme, _StoredTexts(), view, dress)
        self._traces: list[Trace] = replay.runs
        self._shown = 0
        """The run whose text is on show: the runs of a race may differ in it."""
        self.files, self.pane = QComboBox(), EditorPane(self.buffers, theme)
        self.editor_pane, sources = self.pane, QWidget()
        sources.setLayout(column(self.files, self.pane))
        self.set_centre()
        self.add_dock("Sources, with the bytes that each line moves", sources)
        self.add_dock("Traffic", self.traffic_panel)
        self._bytes = [_bytes_by_line(trace) for trace in self._traces]
        by_file = Counter[str](dict.fromkeys(self._traces[0].sources, 0))
        for (file, _), size in self._bytes[0].items():
            by_file[file] += size
        for file, _ in by_file.most_common():
            if file in self._traces[0].sources:
                self.files.addItem(printable(file), file)
        self.files.currentIndexChanged.connect(lambda _: self._show_file())
        for clicked in (self.pane.editor.line_clicked, self.pane.editor.gutter.clicked):
            clicked.connect(self._clicked)
        self._show_file()
        self.show_replay(replay)

    def arrange(self) -> None:
        sources, traffic = self.docks
        self.area.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, sources)
        self.area.splitDockWidget(sources, traffic, Qt.Orientation.Vertical)
        self.area.resizeDocks([sources], [self.width() // 3], Qt.Orientation.Horizontal)
        self.area.resizeDocks([sources, traffic], [640, 360], Qt.Orientation.Vertical)

    def mark(self, clauses: list[int], pick: Pick | None) -> None:
        node = self.site_behind(pick) if pick else None
        site = node or next((self._traces[0].sites[number] for number in clauses), None)
        editor, run = self.pane.editor, pick.scene if pick else 0
        if site is None or site.file not in self._traces[run].sources:
            editor.set_marks("selection", [])
            return
        if (run, site.file) != (self._shown, self.files.currentData()):
            self._shown = run
            self.files.setCurrentIndex(self.files.findData(site.file))
            self._show_file()
        editor.set_marks("selection", [Mark((site.line, 0), (site.line, 0), "selection")])
        editor.reveal(site.line)

    def _show_file(self) -> None:
        editor, path = self.pane.editor, self.files.currentData()
        if (text := self._traces[self._shown].sources.get(path)) is None:
            editor.setPlaceholderText("This run was stored without its sources.")
            return
        is_c, is_fixed = path.endswith((".c", ".h")), path.lower().endswith((".f", ".for"))
        lexer = lexer_for(SourceFile(path, text, "c" if is_c else "fortran", is_fixed))
        editor.show_buffer(Buffer(path, text, text), lexer)
        editor.setReadOnly(True)
        sizes = {
            line: size for (file, line), size in self._bytes[self._shown].items() if file == path
        }
        badges = {
            line: Badge(amount(size), "remote", f"{size:,} bytes") for line, size in sizes.items()
        }
        editor.gutter.set_badges(badges)
        editor.reveal(max(sizes, key=sizes.__getitem__, default=1))

    def _clicked(self, line: int) -> None:
        self.choose(self._traces[0].sites_at(line, self.files.currentData()))


def _bytes_by_line(trace: Trace) -> Counter[tuple[str, int]]:
    messages, count = taken(trace.messages, trace.messages["kind"] == DATA), len(trace.sites)
    sizes = np.bincount(messages["site"], messages["bytes"], count)
    sizes += np.bincount(
        messages["other"], messages["bytes"] * (messages["other"] != messages["site"]), count
    )
    for collective in trace.collectives:
        sizes[collective.site] += collective.bytes
    found = Counter[tuple[str, int]]()
    for site, size in zip(trace.sites, sizes.tolist(), strict=True):
        found[site.file, site.line] += int(size)
    return +found
