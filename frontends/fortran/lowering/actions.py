"""Simple statements. Each lowering gets the whole statement and what follows its keyword."""

import re
from collections.abc import Callable

from naraview.frontends.fortran.declarations.declaring import entry_header
from naraview.frontends.fortran.expressions.operators import defined_assignment, operation
from naraview.frontends.fortran.expressions.parser import read_designator
from naraview.frontends.fortran.expressions.shapes import spec_of
from naraview.frontends.fortran.lowering import transfers
from naraview.frontends.fortran.lowering.context import At, Context
from naraview.frontends.fortran.lowering.masks import Masking, forall_statement, where_statement
from naraview.frontends.fortran.names import links
from naraview.frontends.fortran.source.classify import classify
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.ir import (
    Arm,
    Assign,
    Call,
    Constant,
    Entry,
    Expr,
    If,
    Intrinsic,
    Invoke,
    Jump,
    Nothing,
    Procedure,
    Rebind,
    Ref,
    Return,
    Statement,
    Stop,
    Triplet,
    Type,
    slots,
)
from naraview.frontends.reading import Unreadable

Lowering = Callable[[Context, Fragment, Fragment, At], list[Statement]]
_ALTERNATE_RETURN = re.compile(r"(?<=[(,])[*&](\d+)(?=[,)])")
_ASSIGN = re.compile(r"(\d+)to")


def lower_action(
    context: Context, kind: str, whole: Fragment, rest: Fragment, at: At
) -> list[Statement]:
    if kind in transfers.KINDS:
        return transfers.lower_transfer(context, kind, rest, at)
    if kind not in _LOWERINGS:
        raise Unreadable(
            "it is not a Fortran statement"
            if kind == "unknown"
            else "it is not allowed at this place"
        )
    return _LOWERINGS[kind](context, whole, rest, at)


def _left_side(whole: Fragment, rest: Fragment, sign: str) -> Fragment:
    return whole.cut(0, rest.start - whole.start - len(sign))


def _assignment(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    scope = context.scope
    target, value = context.target(_left_side(whole, rest, "=")), context.expression(rest)
    if (
        not scope.may_define_operators
        and target.type not in (Type.DERIVED, Type.UNKNOWN)
        and value.type is not Type.DERIVED
    ):
        return [Assign(**at, target=target, value=value)]
    if call := defined_assignment(target, value, at["span"], scope):
        return [Invoke(**at, call=call)]
    _note_value(context, target, value)
    return [Assign(**at, target=target, value=value), *context.hooks([target], at)]


def _pointing(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    target = context.target(_left_side(whole, rest, "=>"))
    _note_value(context, target, value := context.expression(rest))
    return [Rebind(**at, action="point", targets=(target,), reads=(value,))]


def _note_value(context: Context, target: Ref, value: Expr) -> None:
    scope = context.scope
    if links.is_procedure_pointer(target):
        links.link_value(scope.reading, slots.of_variable(target.symbol), value)
    elif isinstance(value, Procedure):  # the pointer's declaration is missing
        links.link_value(scope.reading, slots.ANY_ROUTINE, value)
    elif not (isinstance(value, Intrinsic) and value.name == "null"):
        links.note_conversion(scope.reading, spec_of(target, scope), spec_of(value, scope))


def _call(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    call = read_designator(rest, context.scope, "call")
    if not isinstance(call, Call):
        raise Unreadable("the name after CALL is not a subroutine")
    labels = (rest.cut(*found.span(1)) for found in _ALTERNATE_RETURN.finditer(rest.code))
    return [Invoke(**at, call=call, jumps=tuple(dict.fromkeys(map(context.destination, labels))))]


def _if(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    test, action = rest.group()
    condition = context.expression(test)
    if action.code[:1].isdigit():
        return _arithmetic_if(context, condition, action, at)
    kind, keyword_end = classify(action.code)
    if not action.code or (kind == "if" and not _is_arithmetic(action.cut(keyword_end))):
        raise action.unexpected("a simple statement")
    inner: At = {"span": action.span, "text": action.text}
    body = lower_action(context, kind, action, action.cut(keyword_end), inner)
    header = whole.cut(0, action.start - whole.start)
    return [If(**at, arms=(Arm(condition, tuple(body), header.span, header.text),))]


def _is_arithmetic(after_if: Fragment) -> bool:
    return after_if.group()[1].code[:1].isdigit()


def _arithmetic_if(context: Context, value: Expr, labels: Fragment, at: At) -> list[Statement]:
    if len(labels.split()) != 3:
        raise labels.unexpected("three labels")
    statements: list[Statement] = []
    value = context.evaluated_once(value, at, statements)
    span, zero = at["span"]._replace(exact=False), Constant(0, Type.INTEGER)
    below, equal, above = (
        (Jump(span=span, text=f"go to {label.code}", targets=(context.destination(label),)),)
        for label in labels.split()
    )
    arms = tuple(
        Arm(operation(sign, (value, zero), span, context.scope), body, at["span"], at["text"])
        for sign, body in (("<", below), ("==", equal))
    )
    return [*statements, If(**at, arms=arms, otherwise=above)]


def _goto(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    if rest.code[:1].isdigit():
        return [Jump(**at, targets=(context.destination(rest),))]
    if rest.code.startswith("("):
        labels, selector = rest.group()
        targets = tuple(map(context.destination, labels.split()))
        place = context.expression(selector.without(","))
        return [Jump(**at, targets=targets, selector=place, computed=True)]
    name, listed = rest.name()
    variable = context.expression(rest.cut(0, len(name)))
    if listed.code:
        targets = tuple(map(context.destination, listed.without(",").inside().split()))
    else:
        targets = context.assigned_destinations()
    return [Jump(**at, targets=targets, selector=variable)]


def _assign(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    if not (found := _ASSIGN.match(rest.code)):
        raise rest.unexpected("a label, then TO")
    label = context.expression(rest.cut(0, found.end(1)))
    return [Assign(**at, target=context.target(rest.cut(found.end())), value=label)]


def _exit_or_cycle(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    leaves = whole.code.startswith("exit")
    for construct in reversed(context.constructs):
        meant = construct.line.name == rest.code if rest.code else construct.next_label
        if meant and (label := construct.exit_label if leaves else construct.next_label):
            construct.left |= leaves
            return [Jump(**at, targets=(label,))]
    raise Unreadable(f"it is not inside {f'a loop named {rest.code}' if rest.code else 'a loop'}")


def _continue(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    rest.expect_nothing()
    return [Nothing(**at)]


def _return(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    freed = context.freeing(context.finalized, at)
    return [*freed, Return(**at, reads=tuple(map(context.expression, rest.split())))]


def _stop(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    values = (item.keyword()[1] for item in rest.split() if item.code)
    return [Stop(**at, reads=tuple(map(context.expression, values)))]


def _entry(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    name, parameters = entry_header(whole.line)
    dummies = tuple(map(context.scope.home.local, parameters))
    return [Entry(**at, name=name, parameters=dummies)]


def _allocation(context: Context, whole: Fragment, rest: Fragment, at: At) -> list[Statement]:
    """ALLOCATE, DEALLOCATE or NULLIFY."""
    allocates = whole.code.startswith("allocate")
    before, after = rest.inside().partition("::")
    targets, reads, writes = list[Ref](), [], []
    if after is not None and "(" in before.code:
        parameters = before.cut(before.code.index("(")).inside().split()
        values = (parameter.keyword()[1] for parameter in parameters)
        reads += [context.expression(value) for value in values if value.code not in ("*", ":")]
    for item in (after or before).split():
        keyword, value = item.keyword()
        if keyword in ("stat", "errmsg"):
            writes.append(context.target(value))
        elif keyword:
            reads.append(context.expression(value))
            for target in targets:
                _note_value(context, target, reads[-1])
        else:
            target = context.target(_without_cobounds(value))
            targets.append(_with_bounds(target) if allocates else target)
            if after is not None and not context.scope.record(before.name()[0]):
                links.admit_strangers(context.scope.reading, spec_of(target, context.scope))
    rebind = Rebind(
        **at,
        action="allocate" if allocates else "release",
        targets=tuple(targets),
        reads=tuple(reads),
        writes=tuple(writes),
    )
    return [*(context.hooks(targets, at) if whole.code.startswith("deallocate") else ()), rebind]


def _without_cobounds(text: Fragment) -> Fragment:
    return text.cut(0, text.code.rfind("[")) if text.code.endswith("]") else text


def _with_bounds(ref: Ref) -> Ref:
    """`a(n)` as `a(1:n)`."""
    if ref.whole:
        return ref
    outer = len(ref.symbol.parent.dimensions) if ref.symbol.parent else 0
    bounds = (
        bound if isinstance(bound, Triplet) else Triplet(Constant(1, Type.INTEGER), bound)
        for bound in ref.subscripts[outer:]
    )
    return Ref(ref.symbol, (*ref.subscripts[:outer], *bounds), ref.span, part=ref.part)


def _masked(read: Callable[[Context, Fragment, At, Masking], list[Statement]]) -> Lowering:
    return lambda context, whole, rest, at: read(context, rest, at, Masking())


_LOWERINGS: dict[str, Lowering] = {
    "=": _assignment,
    "=>": _pointing,
    "call": _call,
    "if": _if,
    "goto": _goto,
    "assign": _assign,
    "exit": _exit_or_cycle,
    "cycle": _exit_or_cycle,
    "continue": _continue,
    "return": _return,
    "stop": _stop,
    "errorstop": _stop,
    "entry": _entry,
    "allocate": _allocation,
    "deallocate": _allocation,
    "nullify": _allocation,
    "where": _masked(where_statement),
    "forall": _masked(forall_statement),
}
