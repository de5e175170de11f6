"""Guesses, from the text alone, how often a loop or a branch runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import prod

from naraview.analysis.symbolic.formulas import TRUE
from naraview.analysis.symbolic.polynomials import number
from naraview.analysis.symexec.operators import COMPARISONS
from naraview.analysis.variables import constant_value
from naraview.frontends import ir

USUAL_TRIPS = 100
MAX_OPEN_AXES = 3
"""Data fits in memory. Further loops of unknown length around these run over blocks or species."""
FEW_TRIPS = 4
JUMP_TRIPS = 10
"""Of a loop that is made of GOTO."""


def stated_trips(loop: ir.Loop) -> int | None:
    """Exact for constant bounds; else the least constant extent that the index runs along."""
    counter = loop.counter
    if counter is None:
        return None
    step = constant_value(counter.step) if counter.step else 1
    starts, stops = _constants(counter.start), _constants(counter.stop)
    if starts and stops and step:
        return max(0, *((stop - start) // step + 1 for start in starts for stop in stops))
    assignments = [each for each in ir.walk(loop.body) if isinstance(each, ir.Assign)]
    for expressions in ([a.target for a in assignments], [a.value for a in assignments]):
        if extents := [*_extents_along(counter.index.symbol, expressions)]:
            return max(1, min(extents) // abs(step or 1))
    return None


def _extents_along(index: ir.Symbol, expressions: Sequence[ir.Expr]) -> Iterator[int]:
    for ref in (each for each in ir.subexpressions(*expressions) if isinstance(each, ir.Ref)):
        for subscript, dimension in zip(ref.subscripts, ref.symbol.dimensions, strict=False):
            match subscript:
                case ir.Ref(symbol=own) | ir.Operation("+" | "-", (ir.Ref(own), ir.Constant())):
                    yield from filter(None, [_extent(dimension)] if own is index else [])


def _constants(bound: ir.Expr) -> list[int]:
    """Those that it may be, if it is one of a few."""
    is_choice = isinstance(bound, ir.Intrinsic) and bound.name == "merge"
    values = list(map(constant_value, ir.operands_of(bound)[:2] if is_choice else [bound]))
    return [] if None in values else [value or 0 for value in values]


def _extent(dimension: ir.Dimension) -> int | None:
    lower, upper = constant_value(dimension.lower), constant_value(dimension.upper)
    return upper - lower + 1 if lower is not None and upper is not None and upper > lower else None


def _swept(ref: ir.Ref) -> list[int | None]:
    pairs = zip(ref.subscripts, ref.symbol.dimensions, strict=False)
    return [_extent(dimension) for each, dimension in pairs if isinstance(each, ir.Triplet)]


def open_axes(ref: ir.Ref) -> int:
    """How many of a section's extents are unknown."""
    return _swept(ref).count(None)


def elements(ref: ir.Ref) -> int:
    guesses = [USUAL_TRIPS if n < MAX_OPEN_AXES else FEW_TRIPS for n in range(open_axes(ref))]
    return prod([*filter(None, _swept(ref)), *guesses])


def repeats_by_jumps(body: Sequence[ir.Statement]) -> list[int]:
    """How often each statement runs, for one pass through a body in which GOTOs lead back."""
    places = {each.label: place for place, each in enumerate(body) if each.label}
    if not places:
        return [1] * len(body)
    ends: dict[int, int] = {}
    for place, statement in enumerate(body):
        jumps = (each for each in ir.walk((statement,)) if isinstance(each, ir.Jump))
        starts = (places.get(label, len(body)) for jump in jumps for label in jump.targets)
        ends |= {start: place for start in starts if start <= place}
    depths = Counter(place for start, end in ends.items() for place in range(start, end + 1))
    return [JUMP_TRIPS ** min(depths[place], 2) for place in range(len(body))]


def live_bodies(statement: ir.Statement) -> list[tuple[ir.Statement, ...]]:
    """Without those that a test of constants rules out."""
    if not isinstance(statement, ir.If):
        return list(ir.bodies_of(statement))
    live = []
    for arm in statement.arms:
        if (outcome := _outcome(arm.condition)) is not False:
            live.append(arm.body)
        if outcome:
            return live
    return [*live, statement.otherwise]


def _outcome(test: ir.Expr) -> bool | None:
    match test:
        case ir.Constant(value=int(value)):
            return bool(value)
        case ir.Operation(operator="not" | "paren" as name, operands=(inner,)):
            return None if (outcome := _outcome(inner)) is None else outcome == (name == "paren")
        case ir.Operation(operator="and" | "or" as name):
            outcomes, decisive = list(map(_outcome, test.operands)), name == "or"
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        case ir.Operation(operands=(ir.Constant(value=int(left)), ir.Constant(value=int(right)))):
            compare = COMPARISONS.get(test.operator)
            return compare and compare(number(left), number(right)) is TRUE
    return None
