"""IF, SELECT CASE, WHERE and FORALL constructs."""

from collections.abc import Callable
from functools import partial, reduce

from naraview.frontends.fortran.lowering.blocks import Walker
from naraview.frontends.fortran.lowering.context import Context, at_line
from naraview.frontends.fortran.lowering.masks import Masking, forall_masking, masked_statement
from naraview.frontends.fortran.source.lines import Fragment, Line
from naraview.frontends.ir import Arm, Expr, If, Operation, Operator, Statement, Type
from naraview.frontends.reading import Unreadable, unreadable


def tested(context: Context, line: Line, read: Callable[[], Expr], before: list[Statement]) -> Expr:
    """A construct's condition. If it cannot be read, the construct still can."""
    try:
        line.check()
        return read()
    except Exception as error:
        fault = unreadable(error)
        before.append(context.opaque(line, fault.reason))
        return context.unknown_condition("unread", line.span)


def _parenthesised(context: Context, line: Line, before: list[Statement]) -> Expr:
    return tested(context, line, lambda: context.expression(line.rest.group()[0]), before)


def lower_if(walker: Walker, line: Line) -> list[Statement]:
    context = walker.context
    before: list[Statement] = []
    arms: list[Arm] = []
    otherwise: list[Statement] = []
    with walker.inside(line) as construct:
        branch: Line | None = line
        while branch:
            if branch.kind == "else":
                otherwise += _default(walker, branch, otherwise)
            else:
                condition = _parenthesised(context, branch, before)
                arms.append(Arm(condition, tuple(walker.block()), branch.whole.span, branch.text))
            branch = walker.divider(construct)
        after = walker.close(construct)
    return [*before, branching(walker, line, arms, otherwise), *after]


def _default(walker: Walker, branch: Line, earlier: list[Statement]) -> list[Statement]:
    """The body of an ELSE, which must hold nothing more than its construct's name."""
    if earlier or branch.rest.code not in ("", walker.context.constructs[-1].line.name):
        walker.context.scope.doubt(
            branch.span, "cannot read this statement: it is not a valid ELSE"
        )
    return walker.block()


def branching(walker: Walker, line: Line, arms: list[Arm], otherwise: list[Statement]) -> If:
    if not arms:
        condition = walker.context.unknown_condition("unread", line.span)
        arms = [Arm(condition, (), line.whole.span, line.text)]
    span = walker.span_from(line)
    return If(span=span, text=line.text, arms=tuple(arms), otherwise=tuple(otherwise))


def lower_select_case(walker: Walker, line: Line) -> list[Statement]:
    context = walker.context
    before: list[Statement] = []
    arms: list[Arm] = []
    otherwise: list[Statement] = []
    with walker.inside(line) as construct:
        selector = _parenthesised(context, line, before)
        selector = context.evaluated_once(selector, at_line(line), before)
        before += walker.block()
        while branch := walker.divider(construct):
            if branch.rest.code.startswith("default"):
                otherwise += walker.block()
            else:
                condition = tested(
                    context, branch, partial(_case, context, selector, branch), before
                )
                arms.append(Arm(condition, tuple(walker.block()), branch.span, branch.text))
        after = walker.close(construct)
    if not arms:
        context.capture(selector, at_line(line), before)
        return [*before, *otherwise, *after]
    return [*before, branching(walker, line, arms, otherwise), *after]


def _case(context: Context, selector: Expr, line: Line) -> Expr:
    span = line.span._replace(exact=False)

    def test(operator: Operator, left: Expr, right: Expr) -> Expr:
        return Operation(operator, (left, right), Type.LOGICAL, span)

    def holds(text: Fragment) -> Expr:
        low, high = text.partition(":")
        if high is None or not (low.code or high.code):
            equal: Operator = "eqv" if selector.type is Type.LOGICAL else "=="
            return test(equal, selector, context.expression(text))
        ends: dict[Operator, Fragment] = {">=": low, "<=": high}
        tests = [test(s, selector, context.expression(end)) for s, end in ends.items() if end.code]
        return reduce(partial(test, "and"), tests)

    values = line.rest.group()[0]
    tests = [holds(text) for text in values.split() or [values]]
    while len(tests) > 1:  # pairwise, so that a long list makes no deep tree
        pairs = (tests[start : start + 2] for start in range(0, len(tests), 2))
        tests = [reduce(partial(test, "or"), pair) for pair in pairs]
    return tests[0]


def lower_masked(walker: Walker, line: Line, masking: Masking) -> list[Statement]:
    """Any statement of a WHERE or FORALL construct, or such a construct."""
    if line.kind == "whereconstruct":
        return _where(walker, line, masking)
    if line.kind == "forallconstruct":
        return _forall(walker, line, masking)
    try:
        line.check()
        return masked_statement(walker.context, line.whole, at_line(line), masking)
    except Unreadable as fault:
        return [walker.context.opaque(line, fault.reason)]


def _where(walker: Walker, line: Line, remaining: Masking) -> list[Statement]:
    statements: list[Statement] = []
    with walker.inside(line) as construct:
        branch: Line | None = line
        while branch:
            masking = remaining
            if branch.rest.code.startswith("("):
                mask = _parenthesised(walker.context, branch, statements)
                masking = remaining.where(mask, branch.span)
                remaining = remaining.where_not(mask, branch.span)
            statements += walker.block(partial(lower_masked, masking=masking))
            branch = walker.divider(construct)
        return statements + walker.close(construct)


def _forall(walker: Walker, line: Line, masking: Masking) -> list[Statement]:
    context = walker.context
    statements: list[Statement] = []
    with walker.inside(line) as construct:
        try:
            line.check()
            masking = forall_masking(context, line.rest.inside(), masking)
        except Unreadable as fault:
            statements.append(context.opaque(line, fault.reason))
            masking = masking.where(context.unknown_condition("unread", line.span), line.span)
        statements += walker.block(partial(lower_masked, masking=masking))
        return statements + walker.close(construct)
