"""Whether a loop's proof may rest on the values of the macros that give its problem sizes."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from naraview.analysis.graphs import reachable
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.subtrees import expressions_in, references_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

SMALLEST_SIZE = 8
"""A macro with a smaller value is taken for a switch or an offset."""
SMALLEST_OFFSET = 4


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
        return (
            bool(self._shifts(SMALLEST_SIZE))
            or any(map(self._is_switch, tests))
            or self._meet(tests)
        )

    def relied_on(self) -> list[Span]:
        """The text whose sizes end up in a subscript's offset, a step or a guard, as numbers."""
        given = defaultdict[ir.Symbol, list[ir.Expr]](list)
        for each in ir.walk(self._loop.node.routine.body):
            if isinstance(each, ir.Assign) and each.target.type is ir.Type.INTEGER:
                given[each.target.symbol].append(each.value)
        seeds = [*self._shifts(SMALLEST_OFFSET), *self._folded(), *self._spelled_out()]
        found = reachable(seeds, lambda it: [e for s in symbols_in(it) for e in given[s]])
        return [each.span for each in found if each.span]

    def _folded(self) -> Iterator[ir.Expr]:
        """What the number in a step or a guard may have been worked out from."""
        direct = [each for each in self._loop.statement.body if isinstance(each, ir.Assign)]
        for remedy, symbol in self._loop.each_remedy:
            steps = [each.value for each in direct if remedy.step and each.target.symbol is symbol]
            yield from steps
            numbers = re.findall(r"(?<![\w.])\d+", remedy.step or remedy.condition or "")
            written = {constant_value(each) for each in ir.subexpressions(*steps)}
            is_plain = not any(isinstance(e, ir.Intrinsic) for e in ir.subexpressions(*steps))
            if any(
                n >= SMALLEST_OFFSET and not (is_plain and n in written) for n in map(int, numbers)
            ):
                inner = (each.counter for each in self._nodes[1:] if each.counter)
                yield from (end for each in inner for end in ir.counter_expressions(each)[1:])
                yield from (
                    *self._subscripts(),
                    *_bounds(ref.symbol for ref in references_in(self._code)),
                )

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
        tested, placed = self._sizes(tests), self._sizes(self._subscripts())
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
