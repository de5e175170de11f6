"""Recognises a `for` whose index runs through a range that is known when it starts."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.values import addresses, numbers, places
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import LONG, CType, common_type
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.source import Span

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


@dataclass(frozen=True)
class Counted:
    index: Variable
    step: Node
    counter: ir.Counter
    interval: tuple[int, int] | None = None
    doubt: str = ""
    must_end: bool = False
    """The counter holds because the loop would otherwise never end, or would overflow."""


@dataclass(frozen=True)
class _Header:
    index: Variable
    name: Node
    relation: str
    bound: Node
    step: Node
    sign: int
    amount: Node | None


def operands_of_commas(node: Node | None) -> list[Node]:
    found = []
    while node and (node := unwrapped(node)).type == "comma_expression":
        found.append(child(node, "left"))
        node = child(node, "right")
    return [*found, node] if node else found


def counted(context: Context, node: Node, steps: list[Node], first: int) -> Counted | None:
    """`context.out[first:]` is the loop's initialisation, from which the start is taken."""
    header = _header(context, node.child_by_field_name("condition"), steps)
    if header is None or header.index.ctype.kind in ("bool", "array", "record"):
        return None
    context.eager = True
    with context.apart() as effects:
        own, bound = context.evaluate(header.name), context.evaluate(header.bound)
        amount = context.evaluate(header.amount) if header.amount else numbers.constant(1)
    context.eager = False
    index, span = header.index, implied(context.syntax.span(header.bound))
    found = None
    if not effects and isinstance(amount, Value):
        start = _start(context, index, first, node.start_byte)
        found = _count(context, header, start or _itself(index, span), own, bound, amount, span)
        if found and start:
            target = context.out.pop()
            assert isinstance(target, ir.Assign)
            # The counter sets it before any use, and a nest with a `Declare` would not be perfect.
            others = [each for each in context.out[first:] if not _declares(each, index)]
            context.out[first:], counter = others, found.counter
            return replace(
                found, counter=ir.Counter(target.target, counter.start, counter.stop, counter.step)
            )
    if found is None:
        context.learn("uncounted", node.start_byte)
    return found


def holds(counted: Counted, body: list[ir.Statement], loop: ir.Loop) -> bool:
    """False where the body plainly steers the loop."""
    counter, statements = counted.counter, list(ir.walk(tuple(body)))
    limits = ir.subexpressions(counter.stop, *filter(None, [counter.step]))
    used = {each.symbol for each in limits if isinstance(each, ir.Ref) and not each.subscripts}
    if counted.index in used:
        return False
    inner = [each for each in statements if isinstance(each, ir.Loop)]
    assigned = {each.target.symbol for each in statements if isinstance(each, ir.Assign)}
    assigned |= {each.counter.index.symbol for each in inner if each.counter}
    if not assigned.isdisjoint((counted.index, *used)):
        return False
    labels = {loop.next_label, *(each.label for each in statements)}
    labels.update(label for each in inner for label in (each.exit_label, each.next_label))
    return not counted.must_end or not any(
        isinstance(each, ir.Return | ir.Stop)
        or (isinstance(each, ir.Jump) and not labels.issuperset(each.targets))
        for each in statements
    )


def _header(context: Context, condition: Node | None, steps: list[Node]) -> _Header | None:
    test = unwrapped(condition) if condition else None
    relation = child(test, "operator").type if test and test.type == "binary_expression" else ""
    if test is None or relation not in MIRRORED:
        return None
    left, right = unwrapped(child(test, "left")), unwrapped(child(test, "right"))
    for name, word, bound in ((left, relation, right), (right, MIRRORED[relation], left)):
        index = places.entity_of(context, name) if name.type == "identifier" else None
        for place, step in enumerate(steps) if isinstance(index, Variable) else ():
            if isinstance(index, Variable) and (change := _change(context, step, index.name)):
                later = (context.syntax.text(each) for each in steps[place + 1 :])
                if not any(index.name in re.findall(r"[\w$]+", text) for text in later):
                    return _Header(index, name, word, bound, step, *change)
    return None


def _change(context: Context, step: Node, name: str) -> tuple[int, Node | None] | None:
    """Whether it adds or subtracts, and what."""

    def is_index(node: Node) -> bool:
        return context.syntax.text(unwrapped(node)) == name

    if step.type == "update_expression" and is_index(child(step, "argument")):
        return 1 if child(step, "operator").type == "++" else -1, None
    if step.type != "assignment_expression" or not is_index(child(step, "left")):
        return None
    symbol, value = child(step, "operator").type, unwrapped(child(step, "right"))
    if symbol in ("+=", "-="):
        return 1 if symbol == "+=" else -1, value
    if symbol == "=" and value.type == "binary_expression":
        left, symbol, right = (
            child(value, "left"),
            child(value, "operator").type,
            child(value, "right"),
        )
        if symbol in ("+", "-") and is_index(left):
            return 1 if symbol == "+" else -1, right
        if symbol == "+" and is_index(right):
            return 1, left
    return None


def _itself(index: Variable, span: Span) -> Value:
    return numbers.anything(ir.Ref(index, (), span), index.ctype)


def _start(context: Context, index: Variable, first: int, position: int) -> Value | None:
    """The value of an initialisation that ends by setting the index, or can be made to."""
    out = context.out
    for place in range(len(out) - 1, first - 1, -1):
        statement = out[place]
        if not isinstance(statement, ir.Assign | ir.Declare):
            return None
        if isinstance(statement, ir.Assign) and statement.target.symbol is index:
            later = [each for each in out[place + 1 :] if isinstance(each, ir.Assign)]
            if not all(_may_precede(each, statement, position) for each in later):
                return None
            out.append(out.pop(place))
            low, high = context.intervals.get(statement.value, index.ctype.limits)
            return Value(statement.value, index.ctype, low, high)
    return None


def _declares(statement: ir.Statement, index: Variable) -> bool:
    return isinstance(statement, ir.Declare) and index in statement.symbols


def _may_precede(other: ir.Assign, start: ir.Assign, position: int) -> bool:
    """`position` is the loop's: no pointer leads yet to a variable that it declares."""
    target, read = other.target.symbol.root, list(ir.subexpressions(start.value))
    used = list(ir.subexpressions(other.target, other.value))
    if any(isinstance(each, ir.Call) for each in (*read, *used)):
        return False
    if any(isinstance(each, ir.Ref) and each.symbol is start.target.symbol for each in used):
        return False
    roots = {each.symbol.root for each in read if isinstance(each, ir.Ref)}
    is_new = isinstance(target, Variable) and target.position > position and not target.dimensions
    is_direct = all(ir.Trait.POINTEE not in each.traits for each in (target, *roots))
    return not roots or (target not in roots and (is_new or is_direct))


def _count(
    context: Context,
    header: _Header,
    start: Value,
    own: Value | Address,
    bound: Value | Address,
    amount: Value,
    span: Span,
) -> Counted | None:
    index, relation, type = header.index, header.relation, header.index.ctype
    ref = ir.Ref(index, (), context.syntax.span(header.name))
    context.symbols[index] = None
    if type.kind not in ("integer", "pointer") or not amount.type.is_integer:
        end = bound.expr if isinstance(bound, Value) else start.expr
        counter = ir.Counter(ref, start.expr, end, amount.expr)
        return Counted(index, header.step, counter, doubt=_why_not_whole(type, amount.type))
    amount = _signed(numbers.as_offset(amount, span))
    step = amount if header.sign > 0 else numbers.unary("-", amount, span)
    is_rising = relation[0] == "<" or (relation == "!=" and step.constant == 1)
    if (relation == "!=" and step.constant not in (1, -1)) or (
        step.high < 1 if is_rising else step.low > -1
    ):
        return None
    must_end = relation == "!=" or (step.low < 1 if is_rising else step.high > -1)
    if must_end and relation != "!=":  # any other step would never reach the bound
        ends = (step.expr, numbers.constant(1 if is_rising else -1).expr)
        step = step._replace(
            expr=numbers.function("max" if is_rising else "min", LONG, span, *ends).expr
        )
    limit = _limit(own, bound, start, is_rising, span)
    if limit is None:
        return None
    stop = limit
    if relation not in ("<=", ">="):
        stop = numbers.binary("-" if is_rising else "+", limit, numbers.constant(1, LONG), span)
    counter = ir.Counter(ref, start.expr, stop.expr, None if step.constant == 1 else step.expr)
    found = Counted(index, header.step, counter, must_end=must_end)
    if type.kind == "pointer":
        return found if isinstance(own, Address) and _steps_by_one(context, own, index) else None
    return _within_type(found, header, start, stop, step, is_rising)


def _within_type(
    found: Counted, header: _Header, start: Value, stop: Value, step: Value, is_rising: bool
) -> Counted | None:
    """A signed `int` or `long` may not overflow. Any other index could wrap around."""
    index, type = header.index, header.index.ctype
    least, most = type.limits
    if index.storage in (ir.Storage.LOCAL, ir.Storage.DUMMY):
        low, high = (start.low, stop.high) if is_rising else (stop.low, start.high)
        low, high = min(max(low, least), most), max(min(high, most), least)
        found = replace(found, interval=(low, max(low, high)))
    size = type.bytes or 0
    fits = stop.high + step.high <= most if is_rising else stop.low + step.low >= least
    if header.relation == "!=":
        fits &= start.high <= stop.low + 1 if is_rising else start.low >= stop.high - 1
    if (
        fits
        or (size >= 4 and not type.unsigned)
        or (size == 8 and is_rising and header.relation != "!=")
    ):
        return found
    if stop.constant is not None and not least <= stop.constant + (1 if is_rising else -1) <= most:
        return None
    stride = abs(step.constant or 0)
    if size >= 4 and is_rising and header.relation != "!=" and stride and not stride & (stride - 1):
        return replace(found, must_end=True)  # it would come back to the same values for ever
    doubt = f"the index {index.name} may wrap around before the loop ends; make it an int or a long"
    return replace(found, interval=None, doubt=doubt)


def _signed(value: Value) -> Value:
    return value._replace(type=LONG)


def _limit(
    own: Value | Address, bound: Value | Address, start: Value, is_rising: bool, span: Span
) -> Value | None:
    """The bound, as a number that the index is compared with."""
    if isinstance(own, Address) or isinstance(bound, Address):
        if not (isinstance(own, Address) and isinstance(bound, Address)):
            return None
        pair = addresses.offsets(own, bound)
        if pair:
            return numbers.anything(pair[1], LONG)
        return numbers.unknown(LONG, span, *bound.subscripts)
    if not bound.type.is_integer:
        return numbers.function("limit", LONG, span, bound.expr)
    type = common_type(own.type, bound.type)
    limit = numbers.settled(numbers.cast(bound, type, span), span)
    if type.unsigned and own.low < 0:  # a negative index would compare as a large one
        if not is_rising:
            return None
        if start.low < 0:
            return numbers.unknown(LONG, span, limit.expr)
    return _signed(limit)


def _steps_by_one(context: Context, own: Address, index: Variable) -> bool:
    if index in context.pointers and context.pointers[index].owns:
        context.learn("walks", index.position)
        context.learn("array", index.position)
    axis = own.axis
    subscript = None if axis is None or not own.is_plain else own.subscripts[axis]
    if axis is not None and axis > own.symbol.first_axis:
        context.learn("spills", index.position)
    return isinstance(subscript, ir.Ref) and subscript.symbol is index


def _why_not_whole(index: CType, amount: CType) -> str:
    if "unknown" in (index.kind, amount.kind):
        return "the type of the index or of its step is unknown; a header may be missing"
    return "the index or its step is not an integer, so its values depend on rounding"
