"""The list of files, routines and loops. A flat table, so that only rows in view cost time."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QComboBox, QFrame, QHeaderView, QLineEdit, QTableView, QWidget

from naraview.analysis.sentences import amount
from naraview.analysis.verdict import Verdict
from naraview.api.document.document import Document
from naraview.api.document.listing import Order, Query, Row
from naraview.api.document.location import Spot
from naraview.scenes.theme import Theme
from naraview.scenes.views.wording import counted, squeezed, verdict_line
from naraview.workbench.widgets.actions import column, row
from naraview.workbench.widgets.style import as_html, colour, plain_label, printable

_COLUMNS: dict[Order, str] = {"name": "Name", "line": "Line", "verdict": "Verdict", "work": "Work"}
_ORDERS = list(_COLUMNS)
_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_NO_INDEX = QModelIndex()


class _Table(QAbstractTableModel):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.query = Query()
        self.theme = theme
        self._document = document
        self._bold = QFont()
        self._bold.setBold(True)

    def renew(self) -> None:
        rows = self._document.listing.rows(self.query)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: _Index = _NO_INDEX) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index = _NO_INDEX) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _COLUMNS[_ORDERS[section]] if wanted else None

    def data(self, index: _Index, role: int = 0) -> Any:
        if (answer := _ANSWERS.get(role)) is None:
            return None
        return answer(self, self.rows[index.row()], _ORDERS[index.column()])

    def _text(self, item: Row, part: Order) -> str:
        if part == "name":
            return printable(self._name(item))
        if part == "line":
            return str(item.node.line) if item.node else ""
        if part == "work" and item.report and item.report.observed:
            return f"{item.report.observed.share:.1%}"
        if part == "work":
            return amount(item.report.work) if item.report else ""
        if not self._document.shows_verdicts or (item.node and not item.report):
            return ""
        return str(item.report.verdict) if item.report else self._summary(item.path)

    def _name(self, item: Row) -> str:
        listing = self._document.listing
        if item.node is None:
            is_open = item.path in listing.unfolded or self.query.words or self.query.verdict
            faults = "  ⚠" if listing.problems[item.path] else ""
            return f"{'▾' if is_open else '▸'} {listing.names[item.path]}{faults}"
        if self.query.order != "name":
            return item.node.name
        return "    " * item.depth + item.node.name.rpartition("/")[2]

    def _summary(self, path: str) -> str:
        findings = self._document.listing.files[path]
        approved = sum(count for verdict, count in findings.tally.items() if verdict.approved)
        total = findings.tally.total()
        return "…" if findings.edition < 0 else f"{approved} of {total}" if total else ""

    def _ink(self, item: Row, part: Order) -> Any:
        listing = self._document.listing
        if part == "verdict" and item.report:
            current = (
                listing.files[item.path].edition == listing.edition and not self._document.faults
            )
            return colour(self.theme.ink(item.report.verdict if current else "comment"))
        return None if part == "name" else colour(self.theme.ink("comment"))

    def _font(self, item: Row, part: Order) -> QFont | None:
        return self._bold if item.node is None and part == "name" else None

    def _alignment(self, _: Row, part: Order) -> Any:
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return right if part in ("line", "work") else None

    def _tip(self, item: Row, part: Order) -> str:
        judged, listing = self._document.shows_verdicts, self._document.listing
        if item.node is None:
            tally = listing.files[item.path].tally if judged else {}
            lines = [item.path, *(f"{count} {verdict}" for verdict, count in tally.items())]
            lines += [f"{listing.problems[item.path]} not read"] * bool(listing.problems[item.path])
        else:
            lines = [squeezed(item.node.text), f"{item.node.name}, {item.path}:{item.node.line}"]
            lines += [verdict_line(item.report)] if item.report and judged else []
            is_observed = item.report and item.report.observed
            work = "share of the observed time" if is_observed else "estimated operations"
            lines += [f"Work: {work} in the whole program"] * (part == "work")
        return as_html("\n".join(lines))


_ANSWERS = {
    int(_Role.DisplayRole): _Table._text,
    int(_Role.ForegroundRole): _Table._ink,
    int(_Role.FontRole): _Table._font,
    int(_Role.TextAlignmentRole): _Table._alignment,
    int(_Role.ToolTipRole): _Table._tip,
}


class LoopList(QWidget):
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self.model = _Table(document, theme)
        self.words = QLineEdit(placeholderText="Filter by file or name", clearButtonEnabled=True)
        self.verdict = QComboBox()
        self.verdict.addItems(["all", *Verdict])
        self.total = plain_label(wrap=True)
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setModel(self.model)
        table.setFrameShape(QFrame.Shape.NoFrame)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for section, widest in enumerate(("999999", "999 of 999 ", "9e9999"), 1):
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(widest) + 6)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._ask)
        self.words.textChanged.connect(self._ask)
        self.verdict.currentIndexChanged.connect(self._ask)
        table.selectionModel().currentRowChanged.connect(self._chosen)
        table.doubleClicked.connect(self._fold)
        table.pressed.connect(self._pressed)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._ask_for_menu)
        self.setLayout(
            column(row(self.words, self.verdict, margin=3), table, row(self.total, margin=4))
        )
        self._quiet = False

    def renew(self, *, scroll: bool = False) -> None:
        document, judged = self._document, self._document.shows_verdicts
        self.verdict.setEnabled(judged)
        header = self.table.horizontalHeader()
        order, chosen = _ORDERS[header.sortIndicatorSection()], self.verdict.currentText()
        self.model.query = Query(
            self.words.text(),
            Verdict(chosen) if judged and chosen != "all" else None,
            "line" if order == "verdict" and not judged else order,
            (header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder) != (order == "work"),
        )
        self._quiet, top = True, self.table.verticalScrollBar().value()
        # Rows that come in above the open loop's must not push it out of sight.
        scroll |= (
            self.table.viewport()
            .rect()
            .intersects(self.table.visualRect(self.table.currentIndex()))
        )
        self.model.renew()
        if (here := self._row_of_sight()) is not None:
            self.table.selectRow(here)
        self.table.verticalScrollBar().setValue(top)
        if scroll and here is not None:
            self.table.doItemsLayout()
            self.table.scrollTo(self.model.index(here, 0))
        self._quiet = False
        tally, files = document.listing.tally, len(document.listing.files)
        counts = ", ".join(f"{tally[verdict]:,} {verdict}" for verdict in Verdict if tally[verdict])
        where = f"{counted(tally.total(), 'loop')} in {counted(files, 'file')}"
        where = where if document.analysis else counted(files, "file")
        self.total.setText(f"{where}: {counts}" if counts and judged else where)

    def _row_of_sight(self) -> int | None:
        if (location := self._document.location) is None:
            return None
        own = [(n, item) for n, item in enumerate(self.model.rows) if item.path == location.home]
        name = (
            location.level.name if location.level and (location.loop or location.selected) else None
        )
        named = (n for n, item in own if item.node and item.node.name == name)
        return next(named, next((n for n, item in own if item.node is None), None))

    def _ask(self) -> None:
        self.renew()
        self.table.scrollToTop()

    def _chosen(self, index: QModelIndex) -> None:
        if self._quiet or not index.isValid():
            return
        item = self.model.rows[index.row()]
        if item.node:
            self._document.open(item.node)
        else:
            self._document.go(Spot(item.path))

    def _pressed(self, index: QModelIndex) -> None:
        on_arrow = self.table.viewport().mapFromGlobal(self.cursor().pos()).x() < 18
        location = self._document.location
        if on_arrow and location and location.path == self.model.rows[index.row()].path:
            self._fold(index)

    def _fold(self, index: QModelIndex) -> None:
        if (item := self.model.rows[index.row()]).node is None:
            self._document.listing.unfolded ^= {item.path}
            self.renew()

    def _ask_for_menu(self, place: QPoint) -> None:
        index = self.table.indexAt(place)
        if index.isValid() and self.model.rows[index.row()].report:
            self.menu_wanted.emit(self.table.viewport().mapToGlobal(place))
