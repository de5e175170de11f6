"""`substitute`: an induction variable in closed form."""

from dataclasses import replace

from naraview.analysis.spelling import Expression, apply, literal, variable
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.transforms.dialect import nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.obstacles import described
from naraview.transforms.subtrees import arguments_in, expressions_in
from naraview.transforms.target_loop import Change, TargetLoop
from naraview.transforms.terms import Range, Term, integer_kind, symbols_in, whole
from naraview.transforms.whole_copies import check_whole

_UNITS = (literal(1), apply("neg", literal(1)))


def substitute(loop: TargetLoop, name: str) -> Change:
    symbol = loop.variable(name)
    remedy = loop.remedies.get(symbol, {}).get("induction")
    step = remedy.expression if remedy else None
    if step is None or symbol.type is not ir.Type.INTEGER:
        carried = loop.dependences_on(symbol)
        left = f", so {described(carried[0])} stays" if carried else ""
        raise Refusal(f"'{symbol.name}' does not grow by a known step in each iteration{left}")
    check_whole(loop, symbol)
    if is_steady(loop, step) and (edits := _without_increment(loop, symbol, step)):
        return Change(edits)
    return Change(restart(loop, symbol, step))


def inductions(loop: TargetLoop) -> list[str]:
    return [loop.name_of(s) for s, kinds in loop.remedies.items() if "induction" in kinds]


def is_steady(loop: TargetLoop, step: Expression) -> bool:
    """Whether every iteration adds the same."""
    return variable(loop.name_of(loop.index)) not in step.leaves()


def restart(loop: TargetLoop, symbol: ir.Symbol, step: Expression) -> list[Edit]:
    """Each iteration works out the value that it starts with."""
    dialect, over = loop.dialect, loop.range
    name = dialect.name_of(symbol)
    origin = dialect.fresh_name(name, "start")
    is_series = not is_steady(loop, step)
    is_wider = (symbol.element_bytes or 0) > (loop.index.element_bytes or 0)
    is_wider |= not _has_room(loop, symbol)
    if is_series or (is_wider and step not in _UNITS):  # a product could overflow
        wide = apply("wide", variable(str(over.index)))
        over = replace(over, index=Term.named(dialect.syntax.text(wide)))
    gain = _number(loop, over) * _step_at(loop, step, over.start)
    if is_series:
        ends = _step_at(loop, step, over.start) + _step_at(loop, step, over.index - over.step)
        gain = (_number(loop, over) * ends) // 2
    return [
        *dialect.around(loop.node, dialect.assign(origin, name), []),
        *dialect.inside(loop.node, dialect.assign(name, Term.named(origin) + gain), []),
        dialect.scalar(origin, symbol),
    ]


def _number(loop: TargetLoop, over: Range) -> Term:
    """A C step that varies is judged as at least 1 in size, and the audit must see the same."""
    step = loop.node.counter and loop.node.counter.step
    if loop.index.is_c and isinstance(step, ir.Intrinsic) and step.name in ("max", "min"):
        least = 1 if step.name == "max" else -1
        if constant_value(step.arguments[-1]) == least:
            ends = over.step, Term(least)
            over = replace(over, step=loop.dialect.extreme("max" if least > 0 else "min", ends))
    return over.number


def _without_increment(loop: TargetLoop, symbol: ir.Symbol, step: Expression) -> list[Edit]:
    """Where one plain statement does the counting, take it out and rewrite each use."""
    dialect, node = loop.dialect, loop.node
    increments = [
        each
        for each in node.walk()
        if isinstance(each.statement, ir.Assign) and each.statement.target.symbol is symbol
    ]
    if len(increments) != 1 or increments[0].statement not in loop.statement.body:
        return []
    increment = increments[0]
    others = [child for child in node.children if child is not increment]
    try:
        refs, removal = loop.references(symbol), dialect.remove(increment)
    except Refusal:
        return []
    if (
        loop.crossing_jump()
        or not _has_room(loop, symbol)
        or loop.analysis.ordering.may_change(others, refs[0])
        or any(isinstance(each, ir.Call) for each in expressions_in([increment]))
        or not arguments_in([node]).isdisjoint(refs)
        or any(integer_kind(s) != integer_kind(symbol) for s in symbols_in(*node.expressions))
        or loop.hidden_names(*(leaf.text for leaf in step.leaves()), loop.range.number)
    ):
        return []
    start, gain = Term.named(dialect.name_of(symbol)), _step_at(loop, step, loop.range.start)
    earlier = [ref for ref in refs if ref.span.start < increment.span.start]
    later = [ref for ref in refs if ref.span.start >= increment.span.end]
    final = dialect.assign(start, start + loop.trip_count * gain)
    if dialect.before_reading(step, node):  # with no trips, its pointers may hold anything
        final = nested(dialect.when(loop.runs), final)
    return [
        *removal,
        *dialect.around(node, [], final if loop.is_live_after(symbol) else []),
        *loop.replace(earlier, start + loop.range.number * gain),
        *loop.replace(later, start + (loop.range.number + 1) * gain),
    ]


def _has_room(loop: TargetLoop, symbol: ir.Symbol) -> bool:
    """Whether all that the loop adds fits the variable's type, as its values do."""
    value = ir.Ref(symbol, (), loop.node.span)
    size = magnitudes_of(loop.analysis.project).of(value, loop.largest_input(symbol))
    return bool(size < 256 ** (symbol.element_bytes or 4) // 2 // (loop.reach + 1))


def _step_at(loop: TargetLoop, step: Expression, index: Term) -> Term:
    dialect = loop.dialect
    if step.operator == "number" and int(step.text) < 2**31:
        return Term(int(step.text))
    if step.operator == "neg":
        return _step_at(loop, step.operands[0], index) * -1
    value = step.substituted({loop.name_of(loop.index): variable(index.operand)})
    if pointers := dialect.before_reading(step, loop.node):
        value = apply("choice", value, literal(0), apply("and", *map(variable, pointers)))
    return Term.of(whole(dialect.syntax.text(value)))
