"""The settings of the dependence view. Each widget changes one field of its `ViewOptions`."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRegularExpression, Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QGridLayout,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from naraview.analysis.htg import Node
from naraview.analysis.trace.steps import TimeMode
from naraview.api.document.tuning import Tuning
from naraview.api.document.views import Views
from naraview.scenes.views.dependence import DependenceView
from naraview.workbench.widgets.actions import button, column, row
from naraview.workbench.widgets.style import as_caption, plain_label

_LAYERS = {"lifetime": "Lifetime bars", "anti": "Anti bars", "output": "Output bars"}
_LAYERS |= {"cubes": "Cubes", "grids": "Grids", "avd": "AVD map"}
_MAP_COLUMNS = ("", "x", "y", "axes", "fold")
_LARGEST = 2**31 - 1
_INDICES = r"\s*(-?\d{1,9}[,\s]+)*-?\d{0,9}"


class Controls(QScrollArea):
    """`fields` holds each widget under a name such as `value n`, `time elim/k` or `fold a`."""

    def __init__(self, views: Views) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.fields: dict[str, QWidget] = {}
        self._views, self._tuning = views, Tuning(views)
        self._readers: list[Callable[[DependenceView | None], None]] = []
        self._shape: object = ()
        self._on_show = False
        self._view: DependenceView | None = None

    def show_view(self, view: DependenceView | None) -> None:
        """The widgets are made anew only if others are needed, so that typing is not cut short."""
        self._view = view
        if not self._on_show:
            return
        shape = view and (
            list(view.values),
            [(loop.name, loop.line) for loop in view.modes],
            view.ranks,
        )
        if shape != self._shape:
            self._shape, self._readers, self.fields = shape, [], {}
            if old := self.takeWidget():
                old.deleteLater()
            self.setWidget(self._page(view))
        for read in self._readers:
            read(view)

    def set_on_show(self, on_show: bool) -> None:
        """While they are out of sight, the widgets do not follow."""
        self._on_show = on_show
        self.show_view(self._view)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the page, and changes no setting that merely passes under it."""
        if event.type() == QEvent.Type.Wheel and watched is not self.focusWidget():
            event.ignore()
            return True
        return super().eventFilter(watched, event)

    def _page(self, view: DependenceView | None) -> QWidget:
        if view is None:
            label = plain_label("These settings belong to an open loop.", wrap=True)
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            label.setEnabled(False)
            return label
        values = [
            part for name in view.values for part in (_caption(f"{name} ="), self._value(name))
        ]
        loops = [part for loop in view.modes for part in self._loop(loop)]
        arrays = [part for name, rank in view.ranks.items() for part in self._variable(name, rank)]
        carried = self._check(
            "carried",
            "Only what this loop carries",
            lambda v: v.options.carried_only,
            self._tuning.set_carried_only,
        )
        page = QWidget()
        page.setLayout(
            column(
                row(carried, None, button("Reset all", self._views.reset_options)),
                self._check(
                    "full",
                    "All variables, without a callout",
                    lambda v: v.options.full,
                    lambda on: self._views.set_options(full=on),
                ),
                *_section("Sample values", values, 4),
                *_section("Access time, and grids", loops, 4),
                *_section("Show", [self._layer(name) for name in _LAYERS], 3),
                *_section("Time window", self._window(), 3),
                *_section(
                    "Variables on the map",
                    [*map(_caption, _MAP_COLUMNS), *arrays],
                    len(_MAP_COLUMNS),
                ),
                None,
                margin=8,
                spacing=5,
            )
        )
        return page

    def _value(self, name: str) -> QSpinBox:
        return self._spin(
            f"value {name}", lambda v: v.values[name], partial(self._tuning.set_value, name)
        )

    def _layer(self, name: str) -> QCheckBox:
        change = partial(self._tuning.set_layer, name)
        return self._check(
            f"show {name}", _LAYERS[name], lambda v: name not in v.options.hide, change
        )

    def _loop(self, loop: Node) -> list[QWidget]:
        name, tuning = loop.name, self._tuning
        mode = self._choice(
            f"time {name}",
            list(TimeMode),
            lambda v: next(mode for own, mode in v.modes.items() if own.name == name),
            partial(tuning.set_mode, name),
        )
        grid = self._check(
            f"grid {name}",
            "grid",
            lambda _: name in tuning.grids,
            lambda on: tuning.set_grid(name, () if on else None),
        )
        at = QLineEdit(placeholderText="at each")
        at.setToolTip("The index values that get a plane, as 2, 4")
        at.setValidator(QRegularExpressionValidator(QRegularExpression(_INDICES), at))

        def choose_planes() -> None:
            if at.isModified():
                at.setModified(False)
                tuning.set_grid(name, tuple(map(int, re.findall(r"-?\d+", at.text()))))

        at.editingFinished.connect(choose_planes)
        self._bind(
            f"planes {name}",
            at,
            lambda _: at.setText(", ".join(map(str, tuning.grids.get(name, ())))),
        )
        return [plain_label(f"{loop.index or 'loop'}:{loop.line}"), mode, grid, at]

    def _window(self) -> list[QWidget]:
        def ends(view: DependenceView) -> tuple[int, int]:
            return view.options.window or (0, view.total_steps - 1)

        def change(_: int) -> None:
            self._tuning.set_window(first.value(), last.value())

        first = self._spin("window first", lambda v: ends(v)[0], change, 0)
        last = self._spin("window last", lambda v: ends(v)[1], change, 0)
        first.setPrefix("from step ")
        last.setPrefix("to ")
        return [first, last, button("All", partial(self._views.set_options, window=None))]

    def _variable(self, name: str, rank: int) -> list[QWidget]:
        tuning = self._tuning
        shown = self._check(
            f"variable {name}", name, lambda v: name in v.places, partial(tuning.set_variable, name)
        )
        x, y = (
            self._spin(
                f"{axis} {name}",
                lambda v, axis=axis: round(getattr(v.places.get(name), axis, 0)),
                lambda value, axis=axis: tuning.place(name, **{axis: value}),
            )
            for axis in "xy"
        )
        if rank == 0:
            return [shown, x, y, QWidget(), QWidget()]
        dimensions = [str(number) for number in range(1, rank + 1)]
        ways = [f"{a},{b}" for a in dimensions for b in dimensions if a != b] or ["1,-", "-,1"]
        axes = self._choice(
            f"axes {name}", ways, lambda _: tuning.axes_of(name), partial(tuning.set_axes, name)
        )
        axes.setToolTip("The dimensions that run along x and y")
        fold = self._spin(
            f"fold {name}", lambda _: tuning.fold_of(name), partial(tuning.set_fold, name), 1
        )
        fold.setToolTip("Elements to a cell, in each dimension")
        return [shown, x, y, axes, fold]

    def _spin(
        self,
        key: str,
        read: Callable[..., int],
        change: Callable[..., None],
        least: int = -_LARGEST,
    ) -> QSpinBox:
        spin = QSpinBox(minimum=least, maximum=_LARGEST)
        spin.setKeyboardTracking(False)
        spin.valueChanged.connect(lambda value: change(value))
        self._bind(key, spin, lambda view: spin.setValue(max(min(read(view), _LARGEST), least)))
        return spin

    def _check(
        self,
        key: str,
        text: str,
        read: Callable[[DependenceView], bool],
        change: Callable[[bool], None],
    ) -> QCheckBox:
        check = QCheckBox(as_caption(text))
        check.toggled.connect(lambda on: change(on))
        self._bind(key, check, lambda view: check.setChecked(read(view)))
        return check

    def _choice(
        self,
        key: str,
        items: list[str],
        read: Callable[[DependenceView], str],
        change: Callable[[str], None],
    ) -> QComboBox:
        choice = QComboBox()
        choice.addItems(items)
        choice.currentTextChanged.connect(lambda text: change(text))
        self._bind(key, choice, lambda view: choice.setCurrentText(read(view)))
        return choice

    def _bind(self, key: str, widget: QWidget, show: Callable[[DependenceView], None]) -> None:
        def read(view: DependenceView | None) -> None:
            assert view is not None
            widget.blockSignals(True)
            show(view)
            widget.blockSignals(False)

        if not isinstance(widget, QCheckBox):
            widget.setMinimumWidth(86 if key.startswith("time") else 44)
        widget.setAccessibleName(key)
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(self)
        self.fields[key] = widget
        self._readers.append(read)


def _caption(text: str) -> QWidget:
    label = plain_label(text)
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label


def _section(title: str, widgets: list[QWidget], columns: int) -> list[QWidget | QGridLayout]:
    heading, grid = plain_label(title), QGridLayout()
    font = heading.font()
    font.setBold(True)
    heading.setFont(font)
    heading.setContentsMargins(0, 5, 0, 0)
    grid.setSpacing(4)
    for number, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(number, columns))
    return [heading, grid] if widgets else []
