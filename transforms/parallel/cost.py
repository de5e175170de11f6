"""Whether a loop holds enough work to repay starting threads."""

from math import ceil, prod

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.work import USUAL_TRIPS, Work
from naraview.frontends import ir
from naraview.transforms.edits import Refusal
from naraview.transforms.subject import Subject
from naraview.transforms.terms import Term, is_harmless, symbols_in

THRESHOLD = 30_000
"""Operations. They take several times as long as waking a team of threads and waiting for it."""
_FEW_TRIPS = 10
_OFTEN = 500_000
"""Even a test that fails costs a call of the run-time library, which this many runs would feel."""


class TooSmall(Refusal):
    def __init__(self) -> None:
        super().__init__("it holds too little work")


class _LeastWork(Work):
    """Takes each loop of unknown length for a short one."""

    def trips(self, loop: ir.Loop) -> int:
        usual = super().trips(loop)
        return usual if has_constant_range(loop) else min(usual, _FEW_TRIPS)


class Costs:
    def __init__(self, analysis: Analysis) -> None:
        self._usual = analysis.work
        self._least = _LeastWork(analysis.effects.callees, analysis.callers)

    def size_test(self, loop: Subject, copied: int) -> str | None:
        """The condition under which threads pay, if they may not. Each copies some elements."""
        statement, routine = loop.statement, loop.node.routine
        if has_constant_range(statement) and self._usual.trips(statement) < 2:
            raise TooSmall
        needed, usual = THRESHOLD + 4 * copied, self._usual.cost(statement, routine)
        counts = _variable_counts(loop, self._heaviest_nest(loop.node))
        least = self._least.cost(statement, routine)
        if least < needed:
            # Copies are made, and the library is called, even when the test fails.
            runs = self._usual.total(statement, routine) / max(usual, 1)
            is_costly = copied > THRESHOLD / 4 or (runs > _OFTEN and len(counts) < 2)
            may_grow = any(self._usual.trips(each) == USUAL_TRIPS for each in counts)
            if is_costly or (usual < needed and not may_grow):
                raise TooSmall
        unit = least * prod(share / self._least.trips(each) for each, (_, share) in counts.items())
        if unit >= needed or (not counts and usual >= needed * _FEW_TRIPS):
            return None
        if not counts or not unit:
            raise TooSmall
        terms = [term for term, _ in counts.values()]
        # A product of integers could overflow.
        size = terms[0] if len(terms) == 1 else "*".join(["1.0", *(t.operand for t in terms)])
        return loop.dialect.compare(size, ">", Term(_rounded(needed / unit)))

    def _heaviest_nest(self, loop: Node) -> list[Node]:
        inner = {
            child: self._usual.cost(child.statement, child.routine)
            for child in loop.children
            if child.statement and child.counter
        }
        return [loop, *(self._heaviest_nest(max(inner, key=inner.__getitem__)) if inner else ())]


def has_constant_range(loop: ir.Loop) -> bool:
    return loop.counter is not None and not symbols_in(*ir.counter_expressions(loop.counter)[1:])


def is_uneven(loop: Subject) -> bool:
    """Whether an inner loop's length follows the index, as in a triangle."""
    counters = [node.counter for node in loop.node.loops()[1:] if node.counter]
    return any(
        (loop.index in symbols_in(counter.start)) != (loop.index in symbols_in(counter.stop))
        for counter in counters
    )


def _variable_counts(loop: Subject, nest: list[Node]) -> dict[ir.Loop, tuple[Term, float]]:
    """The trip counts that can be worked out before the loop, each with the share that runs."""
    counts: dict[ir.Loop, tuple[Term, float]] = {}
    by_index: dict[ir.Symbol, Term] = {}
    # Through another ENTRY, the arguments in an inner loop's bounds may be absent.
    has_entries = len(loop.analysis.htg(loop.node.routine).entries) > 1
    for node in nest[:1] if has_entries else nest:
        try:
            inner = loop.of(node)
            trips = inner.range.trips
        except Refusal:
            continue
        bounds = ir.counter_expressions(inner.counter)[1:]
        harmless = all(map(is_harmless, bounds))
        followed = [by_index[symbol] for symbol in by_index if symbol in trips.symbols]
        if inner is loop or (
            harmless
            and not any(loop.analysis.ordering.may_change([loop.node], each) for each in bounds)
        ):
            by_index[inner.index] = trips
            if not has_constant_range(inner.statement):
                counts[inner.statement] = (trips, 1)
        elif harmless and followed:
            counts[inner.statement] = (followed[0], 0.5)
    return counts


def _rounded(number: float) -> int:
    """Up, to one significant digit."""
    scale = 10 ** (len(str(ceil(number))) - 1)
    return int(ceil(number / scale) * scale)
