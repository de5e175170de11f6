"""Recognises the statements that a reduction is made of."""

from collections.abc import Iterator

from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.ir import Trait, Type

_OPERAND_TYPES = {
    **dict.fromkeys(("+", "*"), (Type.INTEGER, Type.REAL, Type.COMPLEX)),
    **dict.fromkeys(("max", "min"), (Type.INTEGER, Type.REAL)),
    **dict.fromkeys(("and", "or", "eqv", "neqv"), (Type.LOGICAL, Type.INTEGER)),
    **dict.fromkeys(("iand", "ior", "ieor"), (Type.INTEGER,)),
}


def updates_in(statement: ir.Statement) -> dict[ir.Ref, str]:
    """The references to an accumulator, each with its operator."""
    if isinstance(statement, ir.Assign):
        return _accumulation(statement)
    if isinstance(statement, ir.If):
        return _running_extreme(statement) or _raised_flag(statement) or _flags_of_c(statement)
    return {}


def nan_keeper(statement: ir.Statement) -> ir.Expr | None:
    """Of an assignment of C's `a > b ? a : b` on reals: the operand that results beside a NaN."""
    value = top = statement.value if isinstance(statement, ir.Assign) else None
    while isinstance(value, ir.Intrinsic) and "otherwise" in value.keywords:
        value = value.arguments[value.keywords.index("otherwise")]
    return None if value is top else value


def _accumulation(statement: ir.Assign) -> dict[ir.Ref, str]:
    target, value = statement.target, statement.value
    if isinstance(value, ir.Intrinsic) and value.name in ("wrap", "borrow"):
        # Sums and products wrap around alike in any order, if at the accumulator's own width.
        inner, *_, modulus = value.arguments
        is_own = constant_value(modulus) == 256 ** (target.symbol.element_bytes or 0)
        value = inner if is_own and _operator(inner) in ("+", "*") else value
    if Trait.ADDRESS in target.symbol.traits:
        return {}
    takes_real_part = (target.type, value.type, _operator(value)) == (Type.REAL, Type.COMPLEX, "+")
    if target.part is not None or not (value.type is target.type or takes_real_part):
        return {}
    if isinstance(value, ir.Constant) and value.type is Type.LOGICAL:
        return {target: "or" if value.value else "and"}
    operator = _operator(value)
    if target.type not in _OPERAND_TYPES.get(operator, ()):
        return {}
    if operator in ("and", "or") and _has_call(value):  # the accumulator decides if it is made
        return {}
    for operand in _operands(value, operator):
        if isinstance(operand, ir.Ref) and same_value(operand, target):
            # A statement function puts one and the same argument in several places.
            is_repeated = list(ir.subexpressions(value)).count(operand) > 1
            return {} if is_repeated else {operand: operator, target: operator}
    return {}


def _operator(expression: ir.Expr) -> str:
    if isinstance(expression, ir.Operation):
        return "+" if expression.operator == "-" else expression.operator
    return expression.name if isinstance(expression, ir.Intrinsic) else ""


def _operands(expression: ir.Expr, operator: str) -> Iterator[ir.Expr]:
    """The operands of a chain of one operator, without those that are subtracted."""
    pending = [expression]
    while pending:
        expression = pending.pop()
        if _operator(expression) != operator:
            yield expression
        elif isinstance(expression, ir.Operation) and expression.operator == "-":
            pending.append(expression.operands[0])
        else:
            pending += ir.operands_of(expression)


def _running_extreme(statement: ir.If) -> dict[ir.Ref, str]:
    """`if (x > best) best = x`, with nothing else depending on the test."""
    match statement:
        case ir.If(
            arms=(
                ir.Arm(
                    condition=ir.Operation(operator="<" | "<=" | ">" | ">=" as relation) as test,
                    body=(ir.Assign(label=None, mask=None, target=target, value=value),),
                ),
            ),
            otherwise=(),
        ) if value.type is target.type and target.type in _OPERAND_TYPES["max"]:
            left, right = test.operands
            small, large = (left, right) if relation[0] == "<" else (right, left)
            for best, candidate, operator in ((small, large, "max"), (large, small, "min")):
                is_accumulator = isinstance(best, ir.Ref) and same_value(best, target)
                if is_accumulator and isinstance(best, ir.Ref) and same_value(candidate, value):
                    is_number = target.part is None and Trait.ADDRESS not in target.symbol.traits
                    return {best: operator, target: operator} if is_number else {}
    return {}


def _raised_flag(statement: ir.If) -> dict[ir.Ref, str]:
    """`if (.not. found) found = .true.`"""
    match statement:
        case ir.If(
            arms=(
                ir.Arm(
                    condition=ir.Operation(operator="not", operands=(ir.Ref() as tested,)),
                    body=(
                        ir.Assign(
                            label=None, mask=None, target=target, value=ir.Constant(value=True)
                        ),
                    ),
                ),
            ),
            otherwise=(),
        ) if target.type is Type.LOGICAL and same_value(tested, target):
            return {tested: "or"}
    return {}


def _flags_of_c(statement: ir.If) -> dict[ir.Ref, str]:
    """`if (bad) found = 1;`, where an integer stands for a truth value."""
    sets = (each for each in statement.arms[0].body if isinstance(each, ir.Assign))
    targets = (each.target for each in sets if constant_value(each.value) == 1)
    plain = (each for each in targets if not (each.subscripts or each.symbol.traits))
    return {
        each: "or"
        for each in plain
        if not each.symbol.rules.has_logical_type and each.type is Type.INTEGER
    }


def _has_call(expression: ir.Expr) -> bool:
    return any(isinstance(inner, ir.Call) for inner in ir.subexpressions(expression))


def same_value(first: ir.Expr, second: ir.Expr) -> bool:
    """Whether two expressions are written alike, and call nothing."""
    if isinstance(first, ir.Ref) and isinstance(second, ir.Ref) and first.symbol != second.symbol:
        return False
    ours, theirs = (list(map(_outline, ir.subexpressions(side))) for side in (first, second))
    return ours == theirs and None not in ours


def _outline(expression: ir.Expr) -> object:
    match expression:
        case ir.Constant():
            return expression.type, expression.value
        case ir.Ref():
            sections = [
                isinstance(s, ir.Triplet) and (s.start is None, s.stop is None, s.step is None)
                for s in expression.subscripts
            ]
            return None if expression.part is not None else (expression.symbol, sections)
        case ir.Operation():
            return expression.operator, len(expression.operands)
        case ir.Intrinsic():
            return expression.name, len(expression.arguments), expression.keywords
    return None
