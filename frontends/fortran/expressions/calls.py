"""Decides which routines a call may reach."""

from collections.abc import Sequence
from typing import NamedTuple

from naraview.frontends.fortran.expressions.shapes import elemental_rank, may_fit
from naraview.frontends.fortran.names.entities import (
    UNKNOWN,
    Binding,
    Signature,
    Subprogram,
    TypeSpec,
)
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.ir import Call, Expr, Interface, Trait
from naraview.frontends.source import Span


class Actuals(NamedTuple):
    values: tuple[Expr, ...]
    keywords: tuple[str | None, ...] = ()


class Candidate(NamedTuple):
    """A routine, and the arguments as it would get them."""

    routine: Subprogram | None
    actuals: Actuals
    certain: bool = True
    """False if another routine may take its place at run time."""


def fitting(candidates: Sequence[Candidate], scope: Scope) -> list[Candidate]:
    """Those of a generic's routines that the arguments do not rule out."""
    return [
        candidate
        for candidate in candidates
        if not (candidate.routine and (signature := candidate.routine.signature()))
        or _accepts(signature, candidate.actuals, scope)
    ]


def _accepts(signature: Signature, actuals: Actuals, scope: Scope) -> bool:
    waiting = {dummy.name: dummy for dummy in signature.parameters}
    for position, actual in enumerate(actuals.values):
        keyword = actuals.keywords[position] if actuals.keywords else None
        dummy = waiting.pop(keyword or next(iter(waiting), ""), None)
        if dummy is None or not may_fit(actual, dummy, signature.elemental, scope):
            return False
    return all(dummy.traits & Trait.OPTIONAL for dummy in waiting.values())


def bound(binding: Binding, receiver: Expr, spec: TypeSpec, actuals: Actuals) -> Candidate:
    """A type-bound call, with the object among its arguments."""
    certain = not (spec.polymorphic and binding.overridable)
    if binding.passed_as is None and certain:
        return Candidate(binding.target, actuals)
    signature = binding.target.signature() if binding.target else None
    names = [dummy.name for dummy in signature.parameters] if signature else []
    position = names.index(binding.passed_as) if binding.passed_as in names else 0
    values = list(actuals.values)
    keywords = list(actuals.keywords) or [None] * len(values)
    keyword = None if position <= keywords.count(None) else binding.passed_as
    values.insert(position, receiver)
    keywords.insert(position, keyword)
    placed = Actuals(tuple(values), tuple(keywords) if any(keywords) else ())
    if binding.passed_as is None:
        return Candidate(None, placed, certain=False)
    return Candidate(binding.target, placed, certain)


def call_to(
    name: str, candidates: Sequence[Candidate], fallback: Actuals, span: Span, scope: Scope
) -> Call:
    """A call that reaches one of the candidates; with none, it may reach anything."""
    actuals = candidates[0].actuals if candidates else fallback
    routines = [candidate.routine for candidate in candidates if candidate.routine]
    reached = all(each.routine and each.certain and each.actuals == actuals for each in candidates)
    targets = tuple(dict.fromkeys(routine.key for routine in routines)) if reached else ()
    signatures = [routine.signature() for routine in routines]
    results = {_result(signature, actuals, scope) for signature in signatures}
    types = {spec.type for spec, _ in results}
    interface = None
    only = signatures[0] if len(candidates) == len(routines) == 1 else None
    if only and (routines[0].promised or not reached):
        interface = Interface(
            only.pure, tuple((each.name, each.traits) for each in only.parameters)
        )
    found = types.pop() if len(types) == 1 else UNKNOWN.type
    call = Call(name, actuals.values, found, span, targets, actuals.keywords, interface)
    if len(results) == 1:
        scope.home.shapes[call] = results.pop()
    return scope.noted(call)


def _result(
    signature: Signature | None, actuals: Actuals, scope: Scope
) -> tuple[TypeSpec, int | None]:
    if signature is None or signature.result is None:
        return UNKNOWN, None
    result = signature.result
    return result.spec, elemental_rank(
        actuals.values, scope
    ) if signature.elemental else result.rank
