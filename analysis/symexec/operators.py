"""What operators and intrinsic functions make of symbolic values."""

from collections.abc import Callable
from functools import reduce
from math import isclose

from naraview.analysis.symbolic import arithmetic
from naraview.analysis.symbolic.arithmetic import maximum
from naraview.analysis.symbolic.atoms import Term, is_tracked, term
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Poly, number
from naraview.analysis.symbolic.powers import power
from naraview.frontends import ir
from naraview.frontends.ir import Type

MAX_DEGREE = 4
MAX_TERMS = 30

COMPARISONS: dict[str, Callable[[Poly, Poly], Formula]] = {
    "==": arithmetic.equal,
    "/=": arithmetic.unequal,
    "<=": arithmetic.at_most,
    ">=": arithmetic.at_least,
    "<": lambda left, right: arithmetic.at_most(left, right - 1),
    ">": lambda left, right: arithmetic.at_least(left, right + 1),
}


def _literal_in(value: Poly) -> float | None:
    """The number, if it is one as written."""
    match value.atom:
        case Term(operator=("constant", float(written)) | ("rounded", float(written), _)):
            return written
    return value.constant


def _is_exact(literal: float) -> bool:
    """Small whole numbers alone are the same at every precision."""
    return abs(literal) <= 2**24 and not literal % 1


def stored_literal(literal: ir.Constant, target: ir.Symbol) -> Poly | None:
    """What a real scalar holds once it is given a literal, which its kind may round."""
    written, size = literal.value, target.element_bytes or 0
    if target.type is not Type.REAL or target.dimensions or size < 4 or isinstance(written, str):
        return None
    if _is_exact(written):
        return term(("constant", float(written)))
    if abs(written) < 2**24 and literal.span:
        return term(("rounded", written, f"{literal.span.text} in {size} bytes"))
    return None


def is_real_literal(value: Poly) -> bool:
    return value.constant is None and _literal_in(value) is not None


def are_equal(left: Poly, right: Poly) -> Poly:
    """An operator that settles `beta == 0` once a caller has passed a literal."""
    ours, theirs = _literal_in(left), _literal_in(right)
    if ours is not None and theirs is not None and _is_exact(ours) and _is_exact(theirs):
        return ONE if ours == theirs else ZERO
    return term(are_equal, left, right)


def is_below(left: Poly, right: Poly) -> Poly:
    """The same for `<`, where rounding cannot decide it."""
    ours, theirs = _literal_in(left), _literal_in(right)
    if ours is not None and theirs is not None:
        are_exact = _is_exact(ours) and _is_exact(theirs)
        if are_exact or not isclose(ours, theirs, rel_tol=1e-3, abs_tol=1e-30):
            return ONE if ours < theirs else ZERO
    return term(is_below, left, right)


def is_at_most(left: Poly, right: Poly) -> Poly:
    """No negation of `is_below`, unless both are numbers: one may be a NaN."""
    above = is_below(right, left).constant
    return term(is_at_most, left, right) if above is None else number(1 - above)


def is_letter(expression: ir.Expr) -> bool:
    if isinstance(expression, ir.Constant):
        return isinstance(expression.value, str) and len(expression.value) == 1
    return (
        isinstance(expression, ir.Ref)
        and expression.type is Type.CHARACTER
        and expression.part is None
        and is_tracked(expression.symbol)
    )


def integer_result(operator: str, *operands: Poly) -> Poly | None:
    """None where it is no polynomial, or too large a one."""
    result = _polynomial(operator, *operands)
    if result is None or len(result) > MAX_TERMS or any(len(m) > MAX_DEGREE for m, _ in result):
        return None
    return result


def _polynomial(operator: str, left: Poly, right: Poly = ZERO) -> Poly | None:
    match operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "neg":
            return -left
        case "*":
            return left * right
        case "/":
            return arithmetic.quotient(left, right)
        case "**" if right.constant in range(64 if left.constant is not None else MAX_DEGREE + 1):
            return reduce(Poly.__mul__, [left] * right.offset, ONE)
        case "**" if left.constant == 2:
            return power(right)
    return None


def integer_function(name: str, values: list[Poly]) -> Poly | None:
    first, last = values[0], values[-1]
    match name, len(values):
        case "max" | "min", _:
            return reduce(arithmetic.BUILDERS[name], values)
        case "abs", 1:
            return maximum(first, -first)
        case "int", count if count == 1 or last.constant == 8:
            return first
        case "dim", 2:
            return maximum(first - last, ZERO)
        case "mod", 2:
            return arithmetic.remainder(first, last)
        case "modulo", 2 if (last.constant or 0) > 0:
            return modulo(first, last.offset)
        case "iand", 2 if (mask := last.constant or 0) > 0 and not mask & (mask + 1):
            return modulo(first, mask + 1)
        case "ishft" | "shiftl" | "lshift", 2 if last.constant in range(16):
            return first * (1 << last.offset)
    return None


def modulo(dividend: Poly, divisor: int) -> Poly:
    rest = arithmetic.remainder(dividend, number(divisor))
    return arithmetic.choice(arithmetic.at_least(rest), rest, rest + divisor)
