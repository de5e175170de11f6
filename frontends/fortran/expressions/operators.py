"""Operators and assignment: the language's own, or routines that the program defines."""

from functools import cache
from typing import cast

from naraview.frontends.fortran.expressions.calls import (
    Actuals,
    Candidate,
    by_binding,
    call_to,
    fitting,
)
from naraview.frontends.fortran.expressions.shapes import is_certain, spec_of
from naraview.frontends.fortran.names.entities import Binding, Generic, Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.ir import Call, Constant, Expr, Operation, Operator, Ref, Type
from naraview.frontends.source import Span

_NUMBERS = (Type.INTEGER, Type.REAL, Type.COMPLEX)
_ARITHMETIC = ("+", "-", "*", "/", "**", "neg", "plus")
_COMPARISONS = ("==", "/=", "<", "<=", ">", ">=")
_SIGNS = {"neg": "-", "plus": "+"}


def _intrinsic_results() -> dict[tuple[str, Type, Type], Type]:
    results: dict[tuple[str, Type, Type], Type] = {}
    for left in _NUMBERS:
        for right in _NUMBERS:
            wider = max(left, right, key=_NUMBERS.index)
            results |= {(sign, left, right): wider for sign in _ARITHMETIC}
    compared = [(left, right) for left in _NUMBERS for right in _NUMBERS]
    for left, right in [*compared, (Type.CHARACTER, Type.CHARACTER)]:
        results |= {(sign, left, right): Type.LOGICAL for sign in _COMPARISONS}
    for word in ("and", "or", "eqv", "neqv", "not"):
        results[word, Type.LOGICAL, Type.LOGICAL] = Type.LOGICAL
    results["//", Type.CHARACTER, Type.CHARACTER] = Type.CHARACTER
    return results


_RESULTS = _intrinsic_results()


@cache
def generic_name(operator: str) -> str:
    """The name under which a scope keeps the routines of an operator of the IR, or of `=`."""
    return f"operator({_SIGNS.get(operator, operator)})"


def operation(operator: str, operands: tuple[Expr, ...], span: Span, scope: Scope) -> Expr:
    first = operands[0]
    found = _RESULTS.get((operator, first.type, operands[-1].type))
    if found is None or (scope.may_define_operators and scope.search(generic_name(operator))):
        candidates = _defined(operator, operands, scope)
        types = [operand.type for operand in operands]
        if candidates or operator[0] == "." or Type.DERIVED in types:
            return call_to(generic_name(operator), candidates, Actuals(operands), span, scope)
        if found is None:
            if Type.UNKNOWN not in types and scope.unseen_origin():
                return call_to(generic_name(operator), [], Actuals(operands), span, scope)
            found = Type.LOGICAL if operator in _COMPARISONS else Type.UNKNOWN
    if operator == "plus":
        return first
    if operator == "neg" and isinstance(first, Constant) and not isinstance(first.value, str):
        return Constant(-first.value, found, span)
    return Operation(cast(Operator, operator), operands, found, span)


def defined_assignment(target: Ref, value: Expr, span: Span, scope: Scope) -> Call | None:
    """The call that an assignment is, if it is one."""
    operands = (target, value)
    candidates = _defined("=", operands, scope)
    if not candidates and not _may_be_defined_unseen(target.type, value.type, scope):
        return None
    if candidates and not all(is_certain(operand, scope) for operand in operands):
        candidates = []  # it may be the language's own assignment after all
    return call_to("assignment(=)", candidates, Actuals(operands), span, scope)


def _may_be_defined_unseen(left: Type, right: Type, scope: Scope) -> bool:
    """Whether a missing module may supply the routine for an assignment."""
    if Type.DERIVED not in (left, right) and (
        left is right or {left, right} <= set(_NUMBERS) or Type.UNKNOWN in (left, right)
    ):
        return False
    return bool(scope.unseen_origin()) or isinstance(scope.search(generic_name("=")), Variable)


def _defined(operator: str, operands: tuple[Expr, ...], scope: Scope) -> list[Candidate]:
    name = generic_name(operator)
    generic = scope.search(name)
    routines = generic.specifics if isinstance(generic, Generic) else ()
    candidates = [Candidate(routine, Actuals(operands)) for routine in routines]
    for operand in operands:
        if operand.type is Type.DERIVED and (spec := spec_of(operand, scope)).record:
            for specific in spec.record.generics.get(name, ()):
                found = by_binding(specific, operand, spec, Actuals(operands))
                if _is_passed(operand, operands, spec.record.bindings[specific]):
                    candidates.append(found)
    return fitting(list(dict.fromkeys(candidates)), scope) if candidates else candidates


def _is_passed(operand: Expr, operands: tuple[Expr, ...], binding: Binding) -> bool:
    """Whether it is the operand whose type picks the routine."""
    signature = binding.target.signature() if binding.target else None
    if signature is None:
        return True
    names = [dummy.name for dummy in signature.parameters]
    position = names.index(binding.passed_as) if binding.passed_as in names else 0
    return operands[position : position + 1] == (operand,)
