"""WHERE and FORALL, as assignments that each carry the masks and ranges around them."""

from dataclasses import dataclass

from naraview.frontends.fortran.expressions.operators import defined_assignment
from naraview.frontends.fortran.expressions.parser import Parser, read_expression, synthetic_index
from naraview.frontends.fortran.lowering.context import At, Context
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.classify import classify
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.ir import Assign, Counter, Expr, Operation, Statement, Type
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span


@dataclass(frozen=True)
class Masking:
    """A construct's mask is read again by each assignment, which only adds reads."""

    mask: Expr | None = None
    over: tuple[Counter, ...] = ()

    def where(self, condition: Expr, span: Span) -> "Masking":
        if self.mask:
            operands = (self.mask, condition)
            condition = Operation("and", operands, Type.LOGICAL, span._replace(exact=False))
        return Masking(condition, self.over)

    def where_not(self, condition: Expr, span: Span) -> "Masking":
        negated = Operation("not", (condition,), Type.LOGICAL, span._replace(exact=False))
        return self.where(negated, span)


def concurrent_header(
    text: Fragment, scope: Scope
) -> tuple[list[Variable], list[Counter], Expr | None]:
    """The indices, ranges and mask in `(i=1:n, j=1:m, mask)`. The indices are put in `scope`."""
    before, after = text.partition("::")
    items = (after or before).split()
    ranges = [(name, item) for item in items if (name := item.keyword()[0])]
    if not ranges or len(items) - len(ranges) > 1:
        raise text.unexpected("ranges, then at most one mask")
    indices, counters = [], []
    for name, item in ranges:
        indices.append(synthetic_index(name, scope))
        parser = Parser(item, scope)
        counters.append(parser.counter(":"))
        parser.expect_end()
    mask = read_expression(items[-1], scope) if len(items) > len(ranges) else None
    return indices, counters, mask


def forall_masking(context: Context, header: Fragment, outer: Masking) -> Masking:
    """Enters a scope for the indices, which the caller leaves."""
    context.scope = context.scope.nested()
    _, counters, mask = concurrent_header(header, context.scope)
    masking = Masking(outer.mask, (*outer.over, *counters))
    return masking.where(mask, header.span) if mask else masking


def where_statement(context: Context, rest: Fragment, at: At, outer: Masking) -> list[Statement]:
    mask, action = rest.group()
    masking = outer.where(context.expression(mask), at["span"])
    return masked_statement(context, action, at, masking)


def forall_statement(context: Context, rest: Fragment, at: At, outer: Masking) -> list[Statement]:
    header, action = rest.group()
    scope = context.scope
    try:
        return masked_statement(context, action, at, forall_masking(context, header, outer))
    finally:
        context.scope = scope


def masked_statement(context: Context, text: Fragment, at: At, masking: Masking) -> list[Statement]:
    kind, end = classify(text.code)
    if kind in ("where", "forall") and text.start == text.line.start:
        nested = where_statement if kind == "where" else forall_statement
        return nested(context, text.cut(end), at, masking)
    if kind != "=":
        raise Unreadable("only assignments are supported in WHERE and FORALL")
    target, value = context.target(text.cut(0, end - 1)), context.expression(text.cut(end))
    if defined_assignment(target, value, at["span"], context.scope):
        raise Unreadable("defined assignment is not supported in WHERE and FORALL")
    assign = Assign(**at, target=target, value=value, mask=masking.mask, over=masking.over)
    return [assign, *context.hooks([target], at)]
