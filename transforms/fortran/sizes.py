"""The room that gfortran sets aside for variables, and for the temporaries of statements."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod

from naraview.analysis.idioms.updates import same_value
from naraview.frontends import ir
from naraview.frontends.fortran.expressions.folding import integer_value
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.intrinsics import FUNCTIONS

MOVABLE = ir.Trait.ALLOCATABLE | ir.Trait.POINTER
_UNFOLDED = 2**21
"""Bytes, for an array whose bounds are constant and cannot be worked out."""
_USUAL_ELEMENT = 8
_INQUIRIES = ("size", "lbound", "ubound", "shape", "len", "kind", "allocated", "present")
_INLINE = ("sum", "product", "maxval", "minval", "any", "all", "count", "dot_product")
_CONVERSIONS = ("real", "dble", "cmplx", "int")
Results = Callable[[ir.Call], list[ir.Symbol]]


def bytes_of(symbol: ir.Symbol) -> int | None:
    """None if it is not constant."""
    if symbol.traits & MOVABLE:
        return 0
    size, whole = _element_bytes(symbol), ir.Triplet()
    lengths = [_length(whole, dimension) for dimension in symbol.dimensions]
    if size is not None and None not in lengths:
        return size * prod(length or 0 for length in lengths)
    ends = [end for dimension in symbol.dimensions for end in dimension]
    return _UNFOLDED if size is not None and all(map(_is_constant, ends)) else None


def temporary_bytes(statement: ir.Statement, results: Results) -> int:
    """Those of constant size, which are the ones that may lie on the stack. An upper estimate."""
    held = [part for each in ir.expressions_of(statement) for part in _held(each)]
    total = 0
    if isinstance(statement, ir.Assign):
        target, value = statement.target, statement.value
        if any(_overlaps(target, ref) for ref in _swept(value)):
            trips = (_length(ir.Triplet(c.start, c.stop, c.step), None) for c in statement.over)
            total += _bytes(target, results) * prod(count or 0 for count in trips)
        elif value in held and target.whole and not isinstance(value, ir.Call):
            held.remove(value)  # it is built in its target
        total += _count(statement.mask, results) if statement.mask else 0
    return total + sum(_bytes(each, results) for each in dict.fromkeys(held))


def _held(expression: ir.Expr) -> Iterator[ir.Expr]:
    """The parts whose whole values must exist at once."""
    for each in ir.subexpressions(expression):
        name = each.name if isinstance(each, ir.Intrinsic) else getattr(each, "operator", "")
        is_library = isinstance(each, ir.Intrinsic) and not _is_elemental(each)
        if isinstance(each, ir.Call) or (is_library and name not in (*_INLINE, *_INQUIRIES)):
            yield each
            yield from (part for part in ir.operands_of(each) if not _is_in_place(part))
        elif name == "//":
            yield each


def _is_in_place(part: ir.Expr) -> bool:
    picks = ir.operands_of(part)
    return isinstance(part, ir.Ref) and not any(_count(each, lambda _: []) > 1 for each in picks)


def _is_elemental(call: ir.Intrinsic) -> bool:
    return call.name in FUNCTIONS and FUNCTIONS[call.name].shape == "elemental"


def _swept(value: ir.Expr) -> Iterator[ir.Ref]:
    """The references that are read element by element, as the target is written."""
    if isinstance(value, ir.Ref):
        yield value
    elif not (isinstance(value, ir.Intrinsic) and value.name in (*_INLINE, *_INQUIRIES)):
        for ref in (ref for part in ir.operands_of(value) for ref in _swept(part)):
            is_moved = isinstance(value, ir.Intrinsic) and not _is_elemental(value)
            yield replace(ref, vague=True) if is_moved else ref


def _overlaps(target: ir.Ref, ref: ir.Ref) -> bool:
    if ref.symbol is target.symbol:
        is_section = any(isinstance(each, ir.Triplet) for each in ref.subscripts)
        varies = any(isinstance(each, ir.Ref) for each in ir.subexpressions(ref)[1:])
        return (is_section or varies) and (ref.vague or not same_value(ref, target))
    ours, theirs = target.symbol.root, ref.symbol.root
    if ours.placement and theirs.placement:
        return ours.placement.block == theirs.placement.block and ours.placement.block[0] != "/"
    return bool((target.symbol.traits | ref.symbol.traits) & ir.Trait.POINTER)


def _bytes(expression: ir.Expr, results: Results) -> int:
    if isinstance(expression, ir.Call) and (given := results(expression)):
        if not any(each.traits & MOVABLE or each.dimensions for each in given):
            return max(_element_bytes(each) or 0 for each in given)
    parts = list(ir.subexpressions(expression))
    symbols = [each.symbol for each in parts if isinstance(each, ir.Ref)]
    symbols += [one for each in parts if isinstance(each, ir.Call) for one in results(each)]
    sizes = [_element_bytes(each) or 0 for each in symbols if each.type is expression.type]
    if expression.type is ir.Type.CHARACTER:
        return sum(sizes) * _count(expression, results)
    is_converted = any(getattr(each, "name", "") in _CONVERSIONS for each in parts)
    return max([4, *sizes, _USUAL_ELEMENT * is_converted]) * _count(expression, results)


def _count(expression: ir.Expr, results: Results) -> int:
    """Of elements; 0 if it is not constant."""
    if isinstance(expression, ir.Ref):
        return prod(
            _length(pick, dimension) or 0 if isinstance(pick, ir.Triplet) else _count(pick, results)
            for pick, dimension in zip(
                expression.subscripts, expression.symbol.dimensions, strict=False
            )
        )
    if isinstance(expression, ir.Call):
        sizes = ((bytes_of(s) or 0) // (_element_bytes(s) or 1) for s in results(expression))
        return max(sizes, default=1)
    if isinstance(expression, ir.ImpliedDo):
        over = expression.counter
        trips = _length(ir.Triplet(over.start, over.stop, over.step), None) or 0
        return trips * sum(_count(item, results) for item in expression.items)
    operands = ir.operands_of(expression)
    counts = [_count(each, results) for each in operands]
    name = expression.name if isinstance(expression, ir.Intrinsic) else ""
    if name == "construct":
        return sum(counts)
    if name == "spread":
        return counts[0] * max(_value(each) or 0 for each in operands[1:])
    if name == "matmul":
        return _product_count(operands[0], operands[-1], results)
    is_scalar = name in FUNCTIONS and FUNCTIONS[name].shape in ("scalar", "reduction")
    if is_scalar or name in ("maxloc", "minloc", "findloc", *_INQUIRIES):
        return 1
    largest = max(counts, default=1)
    return largest if largest > 1 else min(counts, default=1)


def _product_count(left: ir.Expr, right: ir.Expr, results: Results) -> int:
    """A column by a row is far larger than either."""
    counts = [_count(each, results) for each in (left, right)]
    for side, place in ((left, -1), (right, 0)):
        for ref in [side] if isinstance(side, ir.Ref) else ():
            picks = zip(ref.subscripts, ref.symbol.dimensions, strict=False)
            lengths = [_length(pick, axis) for pick, axis in picks if isinstance(pick, ir.Triplet)]
            if lengths and (inner := lengths[place]):
                return prod(counts) // inner**2
    return max(counts)


def _element_bytes(symbol: ir.Symbol) -> int | None:
    if isinstance(symbol, Variable) and symbol.spec.record:
        return sum(bytes_of(field) or 0 for field in symbol.spec.record.fields.values())
    return symbol.element_bytes or (None if symbol.type is ir.Type.CHARACTER else _USUAL_ELEMENT)


def _length(section: ir.Triplet, dimension: ir.Dimension | None) -> int | None:
    lower, upper = dimension or (None, None)
    start, stop = _value(section.start or lower), _value(section.stop or upper)
    step = _value(section.step) if section.step else 1
    if start is None or stop is None or not step:
        return None
    return max(0, (stop - start + step) // step)


def _value(expression: ir.Expr | None) -> int | None:
    return None if expression is None else integer_value(_with_constants(expression))


def _with_constants(expression: ir.Expr) -> ir.Expr:
    """With the elements of named constants, and the sizes of fixed arrays, as numbers."""
    match expression:
        case ir.Ref(symbol, (ir.Constant(value=int(at)),)) if ir.Trait.CONSTANT in symbol.traits:
            items = ir.operands_of(symbol.initial) if symbol.initial else ()
            place = at - (_value(symbol.dimensions[0].lower) or 0)
            is_listed = len(items) == _length(ir.Triplet(), symbol.dimensions[0])
            return items[place] if is_listed and 0 <= place < len(items) else expression
        case ir.Intrinsic("size", (ir.Ref() as array,)) if count := _count(array, lambda _: []):
            return ir.Constant(count, ir.Type.INTEGER)
        case ir.Operation():
            return replace(expression, operands=tuple(map(_with_constants, expression.operands)))
    return expression


def _is_constant(expression: ir.Expr | None) -> bool:
    if isinstance(expression, ir.Ref) and ir.Trait.CONSTANT not in expression.symbol.traits:
        return False
    if expression is None or isinstance(expression, ir.Call):
        return False
    operands = ir.operands_of(expression)
    if isinstance(expression, ir.Intrinsic) and expression.name in _INQUIRIES:
        if isinstance(array := operands[0], ir.Ref) and array.whole:
            return bool(bytes_of(array.symbol)) and all(map(_is_constant, operands[1:]))
    return all(map(_is_constant, operands))
