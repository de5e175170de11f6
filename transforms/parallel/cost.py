"""Whether a loop holds enough work to repay starting threads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import ceil, prod
from typing import NamedTuple

from naraview.analysis.cost.amounts import Amount
from naraview.analysis.cost.estimate import Work
from naraview.analysis.cost.trips import USUAL_TRIPS
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.edits import Refusal
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.target_loop import TargetLoop, overlapping
from naraview.transforms.terms import Term, is_harmless, symbols_in

THRESHOLD = 30_000
"""Operations. They take several times as long as waking a team of threads and waiting for it."""
ATOMIC = 60
"""Operations that outweigh one atomic update, or the test of one index for repeats."""
_START, _FELT = 1e-6, 0.05
"""The least seconds that a team takes to start, and the share of a run that is worth a warning."""
_HANDOVER = 3_000
"""Operations in one plane of a pipeline that outweigh its wait for another thread."""
ENOUGH_TRIPS = 16
"""Fewer iterations leave cores idle."""
_FEW_TRIPS = 10
_TINY = 5
"""A test that only loops of fewer trips would fail is not worth its text."""
_OFTEN = 20_000
"""An `if` clause that fails still calls the run-time library, which this many runs would feel."""
_BURIED = 1_000_000
"""Runs, under three or more loops of unknown length. Such a kernel is hardly ever large, and a
directive beside it makes the compiler's serial code slower."""
_MOVING_DATA = 5
"""A frequent loop alternates with serial code, and each change moves its data between caches."""
_LONGEST_COPY = 40
"""Lines. A longer loop does enough in any run to hide that call."""


class SizeTest(NamedTuple):
    condition: str
    needs_copy: bool
    """Whether small runs should take a serial copy of the loop, in place of an `if` clause."""
    sizes: frozenset[ir.Symbol]


class TooSmall(Refusal):
    def __init__(self, why: str = "it does too little work") -> None:
        super().__init__(why)


class _LeastWork(Work):
    """Takes each loop of unknown length for a short one."""

    def trips(self, loop: ir.Loop) -> int:
        usual = super().trips(loop)
        return usual if has_constant_range(loop) else min(usual, _FEW_TRIPS)

    def _likely(self, loop: ir.Loop) -> int:
        """Costs must go by the same trips, as a size test divides by them."""
        return self.trips(loop)

    def _bodies(self, statement: ir.Statement) -> list[tuple[Sequence[ir.Statement], Amount]]:
        """An error path repays nothing, however much it prints."""
        return [
            (body, 0 if any(isinstance(each, ir.Stop) for each in body) else times)
            for body, times in super()._bodies(statement)
        ]


class Costs:
    def __init__(self, analysis: Analysis) -> None:
        self._usual = analysis.work
        self._least = _LeastWork(analysis.call_graph)
        self.kernels: set[ir.Routine] = set()
        """Those that work on a whole tile, and so are large however often they are called."""
        self._observed = analysis.observed

    def _pays_in_the_run(self, loop: Node, copied: int) -> bool:
        """False if no run has timed it. An operation counts as a nanosecond."""
        observed = self._observed
        level = observed and observed.level(loop)
        if not (observed and observed.is_timed and level and level.entries is not None):
            return False
        if (level.iterations or 0) < 2 * level.entries or not level.entries:
            raise TooSmall("in the observed run it made too few iterations")
        nanoseconds = observed.seconds(loop) * 1e9 / level.entries
        if nanoseconds < THRESHOLD + 4 * copied:
            if not nanoseconds:
                raise TooSmall("in the observed run it took no measurable time")
            micro = (
                f"{nanoseconds / 1e3:,.0f}" if nanoseconds >= 1e4 else f"{nanoseconds / 1e3:.2g}"
            )
            copies = f", too little to repay each thread's copy of {copied:,} array elements"
            raise TooSmall(
                f"in the observed run each execution took {micro} microseconds"
                + copies * (nanoseconds >= THRESHOLD)
            )
        return True

    def size_test(self, loop: TargetLoop, copied: int, is_piped: bool = False) -> SizeTest | None:
        """The condition under which threads pay, if they may not. Each copies some elements."""
        statement, routine = loop.statement, loop.node.routine
        if self._pays_in_the_run(loop.node, copied):
            return None
        if has_constant_range(statement) and self._usual.trips(statement) < 2:
            raise TooSmall
        usual = self._usual.cost(statement, routine)
        runs = self._usual.total(statement, routine) / max(usual, 1)
        is_innermost = len(loop.node.loops()) == 1
        is_frequent = runs > _OFTEN or (is_innermost and _is_for_each_row(loop))
        needed = THRESHOLD * (_MOVING_DATA if is_frequent else 1) + 4 * copied
        counts = _variable_counts(loop, self._heaviest_nest(loop.node))
        if is_piped:  # more planes bring more waits, and so repay nothing
            needed = max(needed, _HANDOVER * self._least.trips(statement))
            counts.pop(statement, None)
        least = self._least.cost(statement, routine)
        may_grow = any(self._usual.trips(each) == USUAL_TRIPS for each in counts)
        # Private copies are filled even when the test fails.
        if least < needed and (copied > THRESHOLD / 4 or (usual < needed and not may_grow)):
            raise TooSmall
        fewest_runs = self._least.total(statement, routine) / max(least, 1)
        is_kernel = routine in self.kernels and len(counts) > 1
        is_buried = runs > max(_BURIED, fewest_runs * (USUAL_TRIPS / _FEW_TRIPS) ** 2)
        if least < needed and is_buried and not is_kernel:
            raise TooSmall
        unit = least * prod(share / self._least.trips(each) for each, (_, share) in counts.items())
        if unit >= needed or (not counts and usual >= needed * _FEW_TRIPS):
            return None
        if not counts or not unit:
            raise TooSmall
        terms = [term for term, _ in counts.values()]
        known = loop.analysis.entry_values(loop.node, {})
        sizes = [_evaluated(term, known, loop) for term in terms]
        if None not in sizes and prod(size or 0 for size in sizes) * unit < needed:
            raise TooSmall
        is_repeated = bool(loop.node.enclosing_loops) and is_innermost
        if is_repeated and (most := most_trips(loop)) is not None and most * unit < needed:
            raise TooSmall  # even a test that fails would cost more than the loop
        if not is_frequent and unit * _TINY ** len(terms) >= needed:
            return None
        # A product of integers could overflow.
        size = terms[0] if len(terms) == 1 else "*".join(["1.0", *(t.operand for t in terms)])
        is_short = statement.span.end_line - statement.span.line < _LONGEST_COPY
        condition = loop.dialect.compare(size, ">", Term(_rounded(needed / unit)))
        is_copied = is_frequent and is_short and not is_kernel and _can_stand_twice(loop)
        return SizeTest(condition, is_copied, frozenset(s for term in terms for s in term.symbols))

    def check_outweighs(self, loop: TargetLoop, burdened: Collection[ir.Statement]) -> None:
        """Whether it does enough beside statements that pay an overhead each time they run."""

        def runs(statement: ir.Statement) -> int:
            inner = sum(runs(each) for body in ir.bodies_of(statement) for each in body)
            inner += statement in burdened
            return inner * (self._least.trips(statement) if isinstance(statement, ir.Loop) else 1)

        if self._least.cost(loop.statement, loop.node.routine) < ATOMIC * runs(loop.statement):
            raise TooSmall(
                "its atomic updates or run-time checks would cost more than threads gain"
            )

    def _heaviest_nest(self, loop: Node) -> list[Node]:
        inner = {
            child: self._usual.cost(child.statement, child.routine)
            for child in loop.children
            if child.statement and child.counter
        }
        return [loop, *(self._heaviest_nest(max(inner, key=inner.__getitem__)) if inner else ())]


def wasteful_directives(
    analysis: Analysis, regions: Mapping[ir.Routine, Sequence[Span]]
) -> Iterator[str]:
    """Of the source's own, which a serial build has ignored so far and `-fopenmp` turns on."""
    if not (observed := analysis.observed) or not observed.is_timed:
        return
    for routine, spans in regions.items():
        for loop in analysis.htg(routine).loops():
            level, region = observed.level(loop), overlapping(spans, loop)
            if not (level and level.entries and region and region.start < loop.span.start):
                continue
            if any(region.start < each.span.start for each in loop.enclosing_loops):
                continue
            each_time, seconds = (
                observed.seconds(loop) / level.entries,
                observed.observation.seconds,
            )
            if each_time < 2 * _START and level.entries * _START > _FELT * seconds:
                yield (
                    f"{loop.span.file.path}:{loop.line} already has a directive, which -fopenmp "
                    f"turns on. The loop ran {level.entries:,} times, for {each_time * 1e6:.2g} "
                    "microseconds each, so threads will slow it down. Delete that directive"
                )


def most_trips(loop: TargetLoop) -> int | None:
    """If the program's constants decide its bounds."""
    magnitudes = magnitudes_of(loop.analysis.project)
    ends = [magnitudes.limit(each) for each in (loop.counter.start, loop.counter.stop)]
    return None if None in ends else sum(filter(None, ends))


def sweeps(loop: Node) -> bool:
    """Whether the index runs along an array that is written, as one over time steps does not."""
    statements = (each.statement for each in loop.walk())
    targets = (each.target for each in statements if isinstance(each, ir.Assign))
    index = loop.counter and loop.counter.index.symbol
    return any(index in symbols_in(*ir.operands_of(each)) for each in targets)


def _is_for_each_row(loop: TargetLoop) -> bool:
    """The rows of an array may be millions, and each of them short."""
    return any(
        isinstance(each.statement, ir.Loop)
        and not has_constant_range(each.statement)
        and loop.analysis.work.trips(each.statement) >= ENOUGH_TRIPS
        and sweeps(each)
        for each in loop.node.enclosing_loops
    )


def _can_stand_twice(loop: TargetLoop) -> bool:
    try:
        loop.check_runs_through()
        loop.check_one_build()
    except Refusal:
        return False
    return True


def has_constant_range(loop: ir.Loop) -> bool:
    return loop.counter is not None and not symbols_in(*ir.counter_expressions(loop.counter)[1:])


def _holds_in_order(twin: Sequence[object], copy: Sequence[object]) -> bool:
    """The twin may have more statements, such as those that work out its induction variables."""
    rest = iter(twin)
    return all(each in rest for each in copy)


def is_serial_copy(loop: Node, directed: Sequence[Span]) -> bool:
    """Whether it is what runs when the size test of its twin fails."""
    siblings = loop.parent.children if loop.parent else []
    shape = _shape(loop.statement) if isinstance(loop.statement, ir.Loop) else []
    for choice in (each.statement for each in siblings if each.condition):
        if isinstance(choice, ir.If) and loop.statement in choice.otherwise:
            loops = (each for each in ir.walk(choice.arms[0].body) if isinstance(each, ir.Loop))
            twins = (each for each in loops if _holds_in_order(_shape(each), shape))
            return any(s.start <= twin.span.start < s.end for twin in twins for s in directed)
    return False


def _variable_counts(loop: TargetLoop, nest: list[Node]) -> dict[ir.Loop, tuple[Term, float]]:
    """The trip counts that can be worked out before the loop, each with the share that runs."""
    counts: dict[ir.Loop, tuple[Term, float]] = {}
    by_index: dict[ir.Symbol, Term] = {}
    # Through another ENTRY, the arguments in an inner loop's bounds may be absent.
    has_entries = len(loop.analysis.htg(loop.node.routine).entries) > 1
    for node in nest[:1] if has_entries else nest:
        try:
            inner = loop.of(node)
            trips = inner.written_range.trips
        except Refusal:
            continue
        bounds = ir.counter_expressions(inner.counter)[1:]
        if inner is not loop and symbols_in(*bounds[2:]):
            continue  # its step may be 0 where it is never reached
        harmless = all(is_harmless(each, symbols_in(*loop.node.expressions)) for each in bounds)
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


def _evaluated(term: Term, known: Mapping[str, int], loop: TargetLoop) -> int | None:
    total = term.constant
    for piece, factor in term.parts.items():
        is_name = len(piece.symbols) == 1 and piece.text.isidentifier()
        value = known.get(loop.name_of(*piece.symbols)) if is_name else piece.value
        if value is None:
            return None
        total += factor * value
    return total


def _shape(loop: ir.Loop) -> list[list[str]]:
    """What a copy keeps, whatever its labels are and whatever stands in for a variable."""
    expressions = filter(None, map(ir.expressions_of, ir.walk(loop.body)))
    return [[getattr(each, "operator", "") for each in own] for own in expressions]


def _rounded(number: float) -> int:
    """Up, to one significant digit."""
    scale = 10 ** (len(str(ceil(number))) - 1)
    return int(ceil(number / scale) * scale)
