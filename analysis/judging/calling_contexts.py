"""What a routine's callers make of its inputs, where they are all seen."""

from collections.abc import Iterable

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import equal, free_atoms
from naraview.analysis.symbolic.atoms import Input
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir

MAX_WAYS = 8
"""Chains of calls that lead to one routine."""

Way = list[Poly]
"""The value of each input along one chain of calls, in terms of its first routine."""


class CallingContexts:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._is_closed = summaries.is_closed

    def of(self, run: Run, loop: LoopRun) -> Condition:
        """The equations between a loop's inputs that hold at every call."""
        routine = run.scope.routine
        if not self._is_closed(routine):
            return ()
        written = {symbol.root for symbol in loop.modified if symbol.dimensions}
        accesses = [a for root in written for a in run.touching(root, loop.first, loop.last)]
        formulas = {formula for access in accesses for formula in access.condition}
        polys = [poly for formula in formulas for poly in formula.polys()]
        polys += {subscript for access in accesses for subscript in access.subscripts}
        inputs = [atom.poly for atom in sorted(free_atoms(*polys)) if _is_input(atom)]
        ways = self._ways(routine, inputs, {routine})
        equations = []
        for place, ours in enumerate(inputs if ways else ()):
            if (value := _one_constant(way[place] for way in ways)) is not None:
                equations.append(equal(ours, value))
                continue
            for other, theirs in enumerate(inputs[:place]):
                if (lead := _one_constant(way[place] - way[other] for way in ways)) is not None:
                    equations.append(equal(ours - theirs, lead))
                    break
        return tuple(equations)

    def _ways(self, routine: ir.Routine, values: Way, path: set[ir.Routine]) -> list[Way]:
        calls = self._summaries.graph.calls_to(routine)
        is_top = len(calls) > MAX_WAYS or any(caller in path for caller, _ in calls)
        if is_top or not calls or len(path) > MAX_WAYS or not self._is_closed(routine):
            return [values]
        ways = []
        for caller, call in calls:
            for site in self._summaries.sites(caller, call):
                theirs = list(map(site.binding(routine).poly, values))
                ways += self._ways(caller, theirs, path | {caller})
                if len(ways) > MAX_WAYS:
                    return [values]
        return ways


def _is_input(atom: Atom) -> bool:
    return all(isinstance(part, Input) for part in atom.support) and bool(atom.support)


def _one_constant(values: Iterable[Poly]) -> int | None:
    constants = {value.constant for value in values}
    return constants.pop() if len(constants) == 1 else None
