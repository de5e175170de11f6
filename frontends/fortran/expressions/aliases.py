"""Subscripts of an associate name, as subscripts of the array that it stands for."""

from naraview.frontends.fortran.expressions.folding import folded
from naraview.frontends.ir import Constant, Expr, Intrinsic, Operation, Operator, Ref, Triplet, Type
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

EVERYTHING = Triplet()
"""Stands for each subscript of an array that is named without any."""


def through_alias(ref: Ref, given: list[Expr | Triplet], span: Span) -> list[Expr | Triplet]:
    """A whole array keeps its bounds; a section counts from 1."""
    subscripts = list(ref.subscripts)
    sections = [(at, each) for at, each in enumerate(subscripts) if isinstance(each, Triplet)]
    if len(sections) != len(given):
        raise Unreadable(f"the associate name takes {len(sections)} subscripts, not {len(given)}")
    for (axis, section), subscript in zip(sections, given, strict=True):
        if ref.whole:
            subscripts[axis] = subscript
        else:
            start = section.start or _lower_bound(ref, axis, span)
            subscripts[axis] = _composed(
                Triplet(start, section.stop, section.step), subscript, span
            )
    return subscripts


def _composed(section: Triplet, subscript: Expr | Triplet, span: Span) -> Expr | Triplet:
    def apply(operator: Operator, left: Expr, right: Expr) -> Expr:
        return folded(Operation(operator, (left, right), Type.INTEGER, span))

    def element(index: Expr) -> Expr:
        assert section.start is not None
        steps = apply("-", index, Constant(1, Type.INTEGER))
        if section.step:
            steps = apply("*", steps, section.step)
        elif isinstance(section.start, Constant) and section.start.value == 1:
            return index
        return apply("+", section.start, steps)

    if not isinstance(subscript, Triplet):
        return element(subscript)
    steps = subscript.step and section.step and apply("*", subscript.step, section.step)
    return Triplet(
        element(subscript.start) if subscript.start else section.start,
        element(subscript.stop) if subscript.stop else section.stop,
        steps or subscript.step or section.step,
    )


def _lower_bound(ref: Ref, axis: int, span: Span) -> Expr:
    array = ref.symbol
    lower = array.dimensions[axis].lower
    if isinstance(lower, Constant):
        return lower
    while array.parent and len(array.parent.dimensions) > axis:
        array = array.parent
    outer = len(array.parent.dimensions) if array.parent else 0
    subscripts = (*ref.subscripts[:outer], *[Triplet()] * (len(array.dimensions) - outer))
    arguments = (
        Ref(array, subscripts, span, whole=True),
        Constant(axis - outer + 1, Type.INTEGER),
    )
    return Intrinsic("lbound", arguments, Type.INTEGER, span)
