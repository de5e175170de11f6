"""The part of a variable that a reference picks out."""

from typing import NamedTuple

from naraview.analysis.accesses.records import Access, Bounds, State
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.arithmetic import at_least, at_most, quotient
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition, all_of, any_of
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Poly, number
from naraview.frontends.ir import Symbol
from naraview.frontends.source import Span

_FAR_BACK = number(-(2**62))


class Range(NamedTuple):
    start: Poly
    stop: Poly | None
    step: Poly = ONE

    @property
    def last(self) -> Poly | None:
        """One less than the number of values; negative where there are none."""
        if self.stop is None:
            return None
        if self.step.constant:
            whole, rest = (self.stop - self.start).divide(self.step)
            if rest.constant is not None:
                return whole + rest.offset // self.step.offset
        return quotient(self.stop - self.start + self.step, self.step) - 1

    def counted(self) -> tuple[Count, Poly, Condition]:
        """A new count, the value that it stands for, and what keeps it in range."""
        count = Count(self.last)
        value = self.start + self.step * count.poly
        condition: Condition = (at_least(count.poly),)
        if self.stop is not None:
            # That the value moves on from its start would take the solver a rule on products.
            lead = ZERO if self.step.constant is not None else value - self.start
            up = all_of([at_least(self.step, 1), at_most(value, self.stop), at_least(lead)])
            down = all_of([at_most(self.step, -1), at_least(value, self.stop), at_most(lead)])
            condition += any_of([up, down]).conjuncts
        return count, value, condition


class Place(NamedTuple):
    symbol: Symbol
    subscripts: tuple[Poly | Range, ...]
    bounds: tuple[Bounds, ...]
    span: Span
    partial: bool = False
    """Only some bytes of each element."""
    spills: bool = False
    vague: bool = False
    part: Range | None = None
    """Which of them, if that is known."""

    @property
    def ranges(self) -> list[Range]:
        return [subscript for subscript in self.subscripts if isinstance(subscript, Range)]

    @property
    def starts(self) -> tuple[Poly, ...]:
        return tuple([s.start if isinstance(s, Range) else s for s in self.subscripts])

    def counted(self) -> tuple[tuple[Poly, ...], tuple[Count, ...], Condition]:
        """Its subscripts, with a new count running over each range."""
        subscripts = []
        counts: tuple[Count, ...] = ()
        condition: Condition = ()
        for subscript in self.subscripts:
            if isinstance(subscript, Range):
                count, subscript, limits = subscript.counted()
                counts += (count,)
                condition += limits
            subscripts.append(subscript)
        return tuple(subscripts), counts, condition

    def accessed(self, write: bool, state: State, order: int, node: Node) -> Access:
        subscripts, counts, limits = self.counted() if self.subscripts else ((), (), ())
        where = (state.condition + limits, state.counts + counts, state.depth, order, node)
        access = Access(self.symbol, subscripts, self.bounds, write, *where, self.span)
        access.spills = self.spills
        if self.partial or self.vague:
            take_part(access, self.part)
            access.must, access.shown = False, self.part is not None and not self.vague
        return access


def take_part(access: Access, part: Range | None) -> None:
    """Narrow it to some characters of each element, or to one part of a complex number."""
    if part is not None:
        count, access.position, limits = part.counted()
        access.counts += (count,)
        access.condition += limits


def whole_place(symbol: Symbol, bounds: tuple[Bounds, ...], span: Span) -> Place:
    return Place(symbol, tuple(Range(*trusted(bound)) for bound in bounds), bounds, span)


def trusted(bounds: Bounds) -> Bounds:
    """Old code declares `A(1)` for an array of any size. A C pointer may look backwards."""
    if bounds.upper is None and not bounds.lower:
        return Bounds(_FAR_BACK, None)
    return Bounds(bounds.lower, None) if bounds.upper == bounds.lower else bounds
