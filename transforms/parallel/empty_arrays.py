"""gfortran crashes as it makes a thread's copy of an array that was allocated as 3:1."""

from naraview.analysis.idioms.updates import same_value
from naraview.frontends import ir
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.cost import has_constant_range
from naraview.transforms.parallel.directive_code import DirectiveCode
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, is_exact, symbols_in, term_of

_ONE = ir.Constant(1, ir.Type.INTEGER)


def keep_copyable(symbol: ir.Symbol, code: DirectiveCode) -> None:
    """An array with the loop's own range is empty only where the directive can be skipped."""
    loop = code.loop
    body = ir.walk(loop.node.routine.body) if ir.Trait.ALLOCATABLE in symbol.traits else ()
    allocations = (
        each for each in body if isinstance(each, ir.Rebind) and each.action == "allocate"
    )
    inside = set(ir.walk(loop.statement.body))
    made = (
        ref
        for each in allocations
        if each not in inside
        for ref in each.targets
        if ref.symbol is symbol
    )
    for axis in (axis for ref in made for axis in ref.subscripts if isinstance(axis, ir.Triplet)):
        lower, upper = axis.start or _ONE, axis.stop
        if upper is None or not symbols_in(lower, upper) or _is_asked(lower, upper):
            continue
        is_own = same_value(lower, loop.counter.start) and same_value(upper, loop.counter.stop)
        if is_own and not (
            loop.fixed_text or loop.counter.step or has_constant_range(loop.statement)
        ):
            code.needs_a_trip = True
        else:
            code.edits.append(_at_least_empty(loop, symbol, lower, upper))


def _is_asked(lower: ir.Expr, upper: ir.Expr) -> bool:
    """Of another array, which answers 1 and 0 if it is empty."""
    ends = [getattr(each, "name", getattr(each, "value", None)) for each in (lower, upper)]
    return isinstance(upper, ir.Intrinsic) and ends in ([1, "size"], ["lbound", "ubound"])


def _at_least_empty(loop: TargetLoop, symbol: ir.Symbol, lower: ir.Expr, upper: ir.Expr) -> Edit:
    """`3:max(n, 2)` gives the same array as `3:n`."""
    dialect, span = loop.dialect, upper.span
    is_plain = not any(isinstance(each, ir.Call) for each in ir.subexpressions(lower))
    is_written = isinstance(lower, ir.Constant) or is_exact(lower)
    if not (span and span.exact and span.file is dialect.file and is_plain and is_written):
        raise Refusal(f"gfortran cannot copy '{symbol.name}' if its upper bound is below its lower")
    first = (
        Term(int(lower.value)) if isinstance(lower, ir.Constant) else term_of(lower, dialect.spell)
    )
    return Edit(span, dialect.call("max", [dialect.spell(upper), str(first - 1)]))
