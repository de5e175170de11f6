"""The rank and the full type of an expression, which choose among a generic's routines."""

from collections.abc import Iterable

from naraview.frontends.fortran.names.entities import TypeSpec, Variable
from naraview.frontends.fortran.names.intrinsics import FUNCTIONS
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.ir import Constant, Expr, Intrinsic, Operation, Ref, Trait, Triplet, Type


def rank_of(expression: Expr, scope: Scope) -> int | None:
    """None where it is not certain."""
    if expression in scope.home.shapes:
        return scope.home.shapes[expression][1]
    match expression:
        case Constant():
            return 0
        case Ref(symbol=Variable(any_rank=True)):
            return None
        case Ref(symbol=symbol, subscripts=subscripts) if not symbol.traits & Trait.UNSEEN:
            ranks = [1 if isinstance(one, Triplet) else rank_of(one, scope) for one in subscripts]
            return None if None in ranks else sum(filter(None, ranks))
        case Operation(operands=operands):
            return elemental_rank(operands, scope)
        case Intrinsic(name=name, arguments=arguments) if name in FUNCTIONS:
            shape = FUNCTIONS[name].shape
            if shape == "elemental":
                return elemental_rank(arguments, scope)
            if shape == "scalar" or (shape == "reduction" and len(arguments) == 1):
                return 0
            if name in ("lbound", "ubound"):
                return 0 if len(arguments) == 2 and not expression.keywords else None
    return None


def elemental_rank(operands: Iterable[Expr], scope: Scope) -> int | None:
    ranks = [rank_of(operand, scope) for operand in operands]
    return max(filter(None, ranks), default=None if None in ranks else 0)


def spec_of(expression: Expr, scope: Scope) -> TypeSpec:
    spec = scope.home.shapes.get(expression, (None, None))[0]
    if spec is None and isinstance(expression, Ref) and isinstance(expression.symbol, Variable):
        spec = expression.symbol.spec
    if isinstance(expression, Operation) and expression.operator == "paren":
        spec = spec_of(expression.operands[0], scope)
    return spec or TypeSpec(expression.type, "")


def is_certain(expression: Expr, scope: Scope) -> bool:
    spec = spec_of(expression, scope)
    known = spec.record is not None or spec.type not in (Type.DERIVED, Type.UNKNOWN)
    return known and rank_of(expression, scope) is not None


def may_fit(actual: Expr, dummy: Variable, elemental: bool, scope: Scope) -> bool:
    given, wanted = spec_of(actual, scope), dummy.spec
    if dummy.role != "data" or Type.UNKNOWN in (given.type, wanted.type):
        return True
    if given.type is not wanted.type:
        return False
    if given.record and wanted.record:
        lineage = given.record.lineage() if wanted.polymorphic else [given.record]
        # A SEQUENCE type may be defined again wherever it is needed.
        if all(record.name != wanted.record.name for record in lineage):
            return False
    if given.kind and wanted.kind and given.kind != wanted.kind:
        return False
    return elemental or dummy.any_rank or rank_of(actual, scope) in (None, dummy.rank)
