"""Whether a loop's proof may rest on the values of the macros that give its problem sizes."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import permutations

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.choices import SMALLEST_SIZE
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.subtrees import expressions_in, references_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

SMALLEST_OFFSET = 4
"""A smaller number is a switch, which confines a change anyway."""


class SizesIn:
    def __init__(
        self,
        loop: TargetLoop,
        callees: set[ir.Routine],
        macros_in: Callable[[Span], set[str]],
        least: int = SMALLEST_SIZE - 1,
    ) -> None:
        """Numbers from `least` on count as sizes: C's `i < 8` stops at 7."""
        self._loop, self._macros_in, self._least = loop, macros_in, least
        self._code = [loop.node, *map(loop.analysis.htg, callees)]
        self._nodes = [each for top in self._code for each in top.walk()]

    def may_decide(self) -> bool:
        tests = [each.condition for each in self._nodes if each.condition]
        # A larger size may wrap around in a `char` or a `short`.
        scalars = (each for each in symbols_in(*self._subscripts()) if not each.dimensions)
        return (
            any((each.element_bytes or 4) < 4 for each in scalars)
            or bool(self._shifts(SMALLEST_SIZE))
            or any(map(self._is_switch, tests))
            or self._meet(tests)
        )

    def relied_on(self) -> list[Span]:
        """The text whose sizes the proof or the new code may hold as numbers."""
        shifts = self._shifts(SMALLEST_OFFSET)
        proved = [*shifts, *self._ends(self._nodes if shifts else ()), *self._compared()]
        written = [*self._folded(), *self._spelled_out(), *self._lengths_apart()]
        # New code holds only the values that the routine itself decides.
        known = self._loop.analysis.entry_values(self._loop.node, {}) if written else {}
        fixed = (each for each in symbols_in(*written) if each.name in known)
        proved += (value for each in fixed for value in self._sources(each))
        found = reachable(proved, lambda it: [e for s in symbols_in(it) for e in self._sources(s)])
        return [each.span for each in (*written, *found) if each.span]

    def _sources(self, symbol: ir.Symbol) -> list[ir.Expr]:
        """What is assigned or passed to a scalar, unless it is an index."""
        analysis, routines = self._loop.analysis, (each.routine for each in self._code)
        if symbol.dimensions or symbol in self._indices:
            return []
        if symbol.type is not ir.Type.REAL:
            return magnitudes_of(analysis.project).sources(symbol)
        own = (each for each in routines if symbol in each.parameters)
        calls = ((call, each) for each in own for _, call in analysis.call_graph.calls_to(each))
        return [given for call, each in calls if (given := bind(call, each).get(symbol))]

    @cached_property
    def _indices(self) -> set[ir.Symbol]:
        return {each.counter.index.symbol for each in self._nodes if each.counter}

    def _compared(self) -> Iterator[ir.Expr]:
        """The variables that a test compares with a size or a real, as in `beta /= 0`."""
        for test in ir.subexpressions(*(each.condition for each in self._nodes if each.condition)):
            for one, other in permutations(ir.operands_of(test), 2):
                if isinstance(one, ir.Ref) and isinstance(other, ir.Constant):
                    if one.type is ir.Type.REAL or (constant_value(other) or 0) >= SMALLEST_SIZE:
                        yield from [one] * (test.type is ir.Type.LOGICAL and not one.subscripts)

    def _folded(self) -> Iterator[ir.Expr]:
        """What the number in a step, a guard or a block's length may have been worked out from."""
        loop = self._loop
        direct = [each for each in loop.statement.body if isinstance(each, ir.Assign)]
        texts = [loop.dialect.syntax.text(each) for each in loop.findings.own_blocks.values()]
        guards = [remedy.condition for remedy, _ in loop.each_remedy if remedy.condition]
        for remedy, symbol in (each for each in loop.each_remedy if each[0].step):
            steps = [each.value for each in direct if each.target.symbol is symbol]
            yield from steps
            parts = ir.subexpressions(*steps)
            is_written = remedy.step in {str(constant_value(each)) for each in parts}
            if not is_written or any(isinstance(each, ir.Intrinsic) for each in parts):
                texts.append(str(remedy.step))
        if any(map(_holds_a_size, texts + guards)):
            yield from self._ends(self._nodes[not any(map(_holds_a_size, guards)) :])
            yield from self._subscripts()
            yield from _bounds(ref.symbol for ref in references_in(self._code))

    def _lengths_apart(self) -> list[ir.Expr]:
        """The variables in inner bounds, if a private array is set to one and read to another."""
        ends = ir.subexpressions(*self._ends(self._nodes[1:]))
        refs = [
            each for each in ends if isinstance(each, ir.Ref) and each.symbol not in self._indices
        ]
        is_copied = any(each.dimensions for each in self._loop.remedies)
        return [*refs] if is_copied and len(symbols_in(*refs)) > 1 else []

    def _ends(self, nodes: Iterable[Node]) -> list[ir.Expr]:
        counters = (each.counter for each in nodes if each.counter)
        return [end for each in counters for end in ir.counter_expressions(each)[1:]]

    def _spelled_out(self) -> Iterable[ir.Expr]:
        """The bounds of private arrays that the loop also writes as plain numbers."""
        texts = {each.span.text for each in expressions_in(self._code) if each.span}
        return (end for end in _bounds(self._loop.remedies) if str(constant_value(end)) in texts)

    def _shifts(self, least: int) -> list[ir.Expr]:
        """As in `a[i + 100]`, which is safe only while the loop is short."""
        values = self._loop.analysis.entry_values(self._loop.node, {})
        return [
            operand
            for each in ir.subexpressions(*self._subscripts())
            if each.type is ir.Type.INTEGER
            if getattr(each, "operator", getattr(each, "name", "")) in ("+", "-", "mod", "iand")
            for operand in ir.operands_of(each)
            if abs(_number(operand, values)) >= least
        ]

    def _is_switch(self, test: ir.Expr) -> bool:
        return any(
            part.type is ir.Type.LOGICAL and part.span and self._macros_in(part.span)
            for part in ir.subexpressions(test)
            if not any(isinstance(each, ir.Ref | ir.Call) for each in ir.subexpressions(part))
        )

    def _meet(self, tests: list[ir.Expr]) -> bool:
        """Whether the proof may compare one size with another, or with a number."""
        ranges = [
            (self._sizes([each.counter.start]), self._sizes([each.counter.stop]))
            for each in self._nodes
            if each.counter
        ]
        bounds = {size for ends in ranges for end in ends for size in end}
        inner = {size for ends in ranges[bool(self._loop.node.counter) :] for size in ends[1]}
        steps = (each.counter.step for each in self._nodes if each.counter and each.counter.step)
        tested, placed = self._sizes([*tests, *steps]), self._sizes(self._subscripts())
        calls = (each for each in expressions_in(self._code) if isinstance(each, ir.Call))
        passed = self._sizes(argument for call in calls for argument in call.arguments)
        copied = (s for s, kinds in self._loop.remedies.items() if "reduction" not in kinds)
        if any(each.dimensions for each in copied) and len(inner | placed | passed) > 1:
            return True
        is_odd = tested or placed - bounds or any(all(ends) for ends in ranges)
        return bool(is_odd) and len(bounds | tested | placed | passed) > 1

    def _subscripts(self) -> Iterator[ir.Expr]:
        """With what is assigned to their variables."""
        direct = [each for ref in references_in(self._code) for each in ir.operands_of(ref)]
        used = set(symbols_in(*direct))
        yield from direct
        for each in (node.statement for node in self._nodes):
            if isinstance(each, ir.Assign) and not each.target.subscripts:
                yield from [each.value] * (each.target.symbol in used)

    def _sizes(self, expressions: Iterable[ir.Expr]) -> set[Hashable]:
        return {
            frozenset(self._macros_in(part.span) if part.span else ()) or part.value
            for part in ir.subexpressions(*expressions)
            if isinstance(part, ir.Constant) and part.type is ir.Type.INTEGER
            if abs(int(part.value)) >= self._least
        }


def _number(operand: ir.Expr, values: dict[str, int]) -> float:
    if isinstance(operand, ir.Ref):
        return values.get(operand.symbol.name, 0)
    return float(operand.value) if isinstance(operand, ir.Constant) else 0


def _bounds(symbols: Iterable[ir.Symbol]) -> list[ir.Expr]:
    return [end for each in set(symbols) for axis in each.dimensions for end in axis if end]


def _holds_a_size(text: str) -> bool:
    return any(int(each) >= SMALLEST_OFFSET for each in re.findall(r"(?<![\w.])\d+", text))
