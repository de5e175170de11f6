"""Variables, and polynomials and conditions over them, as expressions for new code."""

from functools import partial, reduce

from naraview.analysis.spelling import Expression, Operator, apply, literal
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

_OPERATORS: dict[object, Operator] = {
    ">=": ">=", "==": "==", "!=": "/=", "and": "and", "or": "or", "max": "max", "min": "min"
}  # fmt: skip


class Name(Atom):
    """A variable, as the source would write it."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression


def of_variable(symbol: Symbol, text: str) -> Expression:
    return Expression("name", text=text, follows=_pointers_to(symbol.root))


def of_reference(ref: ir.Ref) -> Expression:
    """An element or a member, as it is written."""
    follows: list[str] = []
    for part in reversed(ir.subexpressions(ref)):
        if isinstance(part, ir.Ref):
            text, root = " ".join(part.span.text.split()), part.symbol.root
            is_direct = not any(getattr(s, "symbol", root).memory for s in ir.operands_of(part))
            follows += _pointers_to(root) if is_direct else ()
            follows += [text] if part is not ref and part.symbol.memory and part.span.exact else ()
    return Expression("name", text=text, follows=tuple(follows))


def _pointers_to(root: Symbol) -> tuple[str, ...]:
    if root.holder:
        return () if root.holder.dimensions else (*_pointers_to(root.holder.root), root.holder.name)
    return (root.name.lstrip("*"),) * (Trait.POINTEE in root.traits)


def operand(symbol: Symbol, name: Expression) -> Poly:
    """A test must not wrap around."""
    return Name(apply("wide", name) if Trait.UNSIGNED in symbol.traits else name).poly


def of_poly(poly: Poly, total: Expression | None = None) -> Expression:
    """Added to `total`, if there is one."""
    for monomial, scale in sorted(poly, key=lambda part: (part[1] < 0, not part[0])):
        factors = [literal(abs(scale))] * (abs(scale) != 1 or not monomial)
        product = reduce(partial(apply, "*"), [*factors, *map(_of_atom, monomial)])
        if total:
            total = apply("-" if scale < 0 else "+", total, product)
        else:
            total = apply("neg", product) if scale < 0 else product
    return total or literal(0)


def of_formula(formula: Formula) -> Expression:
    operator = _OPERATORS[formula.relation]
    if not formula.poly:
        return apply(operator, *map(of_formula, formula.parts))
    left = Poly([part for part in formula.poly if part[0] and part[1] > 0])
    if not left:
        sides = of_poly(-formula.poly.varying), of_poly(formula.poly - formula.poly.varying)
        return apply("<=" if operator == ">=" else operator, *sides)
    return apply(operator, of_poly(left), of_poly(left - formula.poly))


def _of_atom(atom: Atom) -> Expression:
    if isinstance(atom, Name):
        return atom.expression
    assert isinstance(atom, Term)
    first, *others = map(of_poly, atom.arguments)
    match atom.operator:
        case "quotient":  # the loop may never divide
            is_known = atom.arguments[1].constant is not None
            return apply("quotient", first, others[0] if is_known else apply("nonzero", *others))
        case "triangle":
            return apply("quotient", apply("*", first, apply("-", first, literal(1))), literal(2))
        case "choice":
            return apply("choice", first, *others, of_formula(atom.test))
    return apply(_OPERATORS[atom.operator], first, *others)
