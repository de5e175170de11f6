"""Sets a loop's storage up from sample values, and traces it."""

from collections.abc import Iterable

import numpy as np

from naraview.analysis.dependence.naming import part_text
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.arithmetic import uniform
from naraview.analysis.trace.def_use import Survey, refs_in
from naraview.analysis.trace.interpreter.expressions import Evaluator
from naraview.analysis.trace.interpreter.log import Log
from naraview.analysis.trace.interpreter.machine import Machine
from naraview.analysis.trace.interpreter.state import Batch, State
from naraview.analysis.trace.memory import Variable, sharing
from naraview.analysis.trace.model import Run, Trace
from naraview.analysis.trace.roles import Role, Roles
from naraview.frontends import ir


class Tracer:
    """Traces one loop, as often as its sample values change."""

    def __init__(self, analysis: Analysis, loop: Node) -> None:
        self.analysis = analysis
        self.loop = loop
        self.survey = Survey(analysis)
        self.effects = self.survey.effects(loop)
        self.roles = Roles(loop, self.survey)
        changing = self.effects.assigned | ({loop.counter.index.symbol} if loop.counter else set())
        self.elements = {
            ref: role
            for ref, role in self.roles.elements.items()
            if changing.isdisjoint(part.symbol for part in refs_in(ref))
        }
        """The array elements in bounds that stay the same all through the loop."""

    def scalars(self) -> list[ir.Symbol]:
        """Those that may be given a value, the routine's own first."""
        known = [*self.loop.routine.symbols.values(), *self.roles.of, *self.roles.extents()]
        return [symbol for symbol in dict.fromkeys(known) if not symbol.dimensions]

    def trace(self, run: Run) -> Trace:
        log = Log(run)
        with np.errstate(all="ignore"):
            evaluator, entry = self._on_entry(run, log)
            self._choose_cells(evaluator, entry)
            Machine(self.loop, run, self.survey, log, evaluator).run_loop(self.loop, entry)
            log.strays += evaluator.memory.empty_axes
            return log.finish(self.loop, entry.batch)

    def indices_out_of_range(self, run: Run) -> int:
        """How many of the loops around this one never give their index its sample value."""
        outside = 0
        with np.errstate(all="ignore"):
            evaluator, entry = self._on_entry(run, Log(run))
            for counter in filter(None, (loop.counter for loop in self.loop.enclosing_loops)):
                start, step, trips = evaluator.range_of(counter, entry)
                number = (evaluator.value(counter.index, entry) - start) / step
                outside += bool((number < 0) | (number >= trips) | (number % 1 > 0))
        return outside

    def range_of_focus(self, run: Run) -> tuple[float, ...]:
        """The start, step and trips of the loop itself; NaN where they are unknown."""
        if self.loop.counter is None:
            return (np.nan,) * 3
        with np.errstate(all="ignore"):
            evaluator, entry = self._on_entry(run, Log(run))
            return tuple(map(float, evaluator.range_of(self.loop.counter, entry)))

    def _on_entry(self, run: Run, log: Log) -> tuple[Evaluator, State]:
        entry = State(Batch(1), {}, {})
        evaluator = Evaluator(self.loop.routine, run, log, entry)
        for symbol in self.scalars():
            if symbol.name in run.values:
                variable = evaluator.view(symbol, entry).variable
                entry.values.setdefault(variable, uniform(run.values[symbol.name]))
        for ref in self.elements:
            if (name := part_text(ref)) in run.values:
                evaluator.samples[ref] = uniform(run.values[name])
        return evaluator, entry

    def _choose_cells(self, evaluator: Evaluator, entry: State) -> None:
        def variables(symbols: Iterable[ir.Symbol]) -> set[Variable]:
            return {evaluator.view(symbol, entry).variable for symbol in symbols}

        written = variables(self.effects.assigned)
        data = variables(s for s, role in self.roles.of.items() if role & Role.VALUE)
        scalars = {variable for variable in variables(self.roles.of) if not variable.axes}
        overwritten = {variable for variable in scalars if sharing(variable, written)}
        statements = [node.statement for node in self.loop.walk()]
        fresh = [s for one in statements if isinstance(one, ir.Declare) for s in one.symbols]
        moved = [
            ref.symbol for one in statements if isinstance(one, ir.Rebind) for ref in one.targets
        ]
        evaluator.lost |= overwritten | variables(moved)
        pointers = variables(s for s in self.roles.of if ir.Trait.ADDRESS in s.traits)
        quiet = (scalars - data | pointers) - written - overwritten
        for variable in quiet | variables([*self.roles.indices, *fresh]):
            variable.shown = False
