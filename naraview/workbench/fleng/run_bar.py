"""What to run: the goal, the strategy, its rival and the size of the machine."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from naraview.simulator.machine import MAX_UNITS
from naraview.simulator.strategies import STRATEGIES
from naraview.workbench.widgets.actions import button, row
from naraview.workbench.widgets.style import plain_label

_ALONE = "nothing"


class RunBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.goal = QLineEdit(placeholderText="Such as main(10,R)")
        self.strategy, self.rival = QComboBox(), QComboBox()
        self.units = QSpinBox(minimum=1, maximum=MAX_UNITS)
        self.units.setKeyboardTracking(False)
        self._others: list[str] = []
        self.strategy.addItems(STRATEGIES)
        self.rival.addItems([_ALONE, *STRATEGIES])
        self.goal.returnPressed.connect(self.changed)
        self.strategy.activated.connect(self.changed)
        self.rival.activated.connect(self._rival_chosen)
        self.units.valueChanged.connect(self.changed)
        named = {"Goal": self.goal, "Strategy": self.strategy, "Race against": self.rival}
        parts = [part for name, field in named.items() for part in (plain_label(f" {name}"), field)]
        run = button("Run", self.changed.emit)
        self.setLayout(row(*parts, plain_label(" IUs"), self.units, run, margin=4))

    @property
    def strategies(self) -> tuple[str, ...]:
        """The chosen one comes last."""
        rivals = [self.rival.currentText()] * (self.rival.currentIndex() > 0)
        return (*self._others, *rivals, self.strategy.currentText())

    def show_choice(self, goal: str, strategies: tuple[str, ...], units: int) -> None:
        self.blockSignals(True)
        *self._others, rival, own = (_ALONE, *strategies) if len(strategies) < 2 else strategies
        self.goal.setText(goal)
        self.strategy.setCurrentText(own)
        self.rival.setCurrentText(rival)
        self.units.setValue(units)
        self.blockSignals(False)

    def _rival_chosen(self) -> None:
        self._others = []
        self.changed.emit()
