"""Decides which routines a call may reach."""

from collections.abc import Sequence
from typing import NamedTuple

from naraview.frontends.fortran.expressions.shapes import elemental_rank, may_fit, spec_of
from naraview.frontends.fortran.names import links
from naraview.frontends.fortran.names.components import dynamic_type
from naraview.frontends.fortran.names.entities import (
    UNKNOWN,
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
    slot: str = ""
    """Where another routine may take its place at run time: what holds that."""
    selectors: tuple[Expr, ...] = ()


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


def by_binding(name: str, receiver: Expr, spec: TypeSpec, actuals: Actuals) -> Candidate:
    """A type-bound procedure, for arguments among which the object already has its place."""
    assert spec.record is not None
    binding = spec.record.bindings[name]
    if not (spec.polymorphic and binding.overridable):
        return Candidate(binding.target, actuals)
    slot = links.binding_slot(spec.record, name)
    return Candidate(binding.target, actuals, slot, dynamic_type(receiver))


def with_object(
    receiver: Expr, passed_as: str | None, routine: Subprogram | None, actuals: Actuals
) -> Actuals:
    if passed_as is None:
        return actuals
    signature = routine.signature() if routine else None
    names = [dummy.name for dummy in signature.parameters] if signature else []
    position = names.index(passed_as) if passed_as in names else 0
    values = list(actuals.values)
    keywords = list(actuals.keywords) or [None] * len(values)
    keyword = None if position <= keywords.count(None) else passed_as
    values.insert(position, receiver)
    keywords.insert(position, keyword)
    return Actuals(tuple(values), tuple(keywords) if any(keywords) else ())


def call_to(
    name: str, candidates: Sequence[Candidate], fallback: Actuals, span: Span, scope: Scope
) -> Call:
    """A call that reaches one of the candidates; with none, it may reach anything."""
    actuals = candidates[0].actuals if candidates else fallback
    routines = [candidate.routine for candidate in candidates if candidate.routine]
    is_alike = all(each.routine and each.actuals == actuals for each in candidates)
    reached = is_alike and not any(each.slot for each in candidates)
    keys = (each.slot or each.routine.key for each in candidates if each.routine and is_alike)
    held = tuple(dict.fromkeys(keys))
    signatures = [routine.signature() for routine in routines]
    results = {_result(signature, actuals, scope) for signature in signatures}
    types = {spec.type for spec, _ in results}
    interface = None
    only = signatures[0] if len(candidates) == len(routines) == 1 else None
    promises = {
        each and (each.pure, tuple((dummy.name, dummy.traits) for dummy in each.parameters))
        for each in signatures
    }
    if len(promises) == 1 and len(candidates) == len(routines):  # as where only kinds differ
        if (promise := promises.pop()) and (routines[0].promised or not reached):
            interface = Interface(*promise)
    found = types.pop() if len(types) == 1 else UNKNOWN.type
    selectors = candidates[0].selectors if candidates else ()
    targets, slots = (held, ()) if reached else ((), held)
    call = Call(
        name, actuals.values, found, span, targets, actuals.keywords, interface, slots, selectors
    )
    if len(results) == 1:
        scope.home.shapes[call] = results.pop()
    dummies = [each for signature in signatures if signature for each in signature.parameters]
    if only and any(dummy.spec.polymorphic for dummy in dummies):
        _note_objects(only, actuals, scope)
    has_pointers = any(d.role == "procedure" and d.traits & Trait.POINTER for d in dummies)
    return scope.noted(call, has_pointers or not (signatures and all(signatures)))


def _note_objects(signature: Signature, actuals: Actuals, scope: Scope) -> None:
    named = {dummy.name: dummy for dummy in signature.parameters}
    keywords = actuals.keywords or [None] * len(actuals.values)
    for dummy, keyword, actual in zip(signature.parameters, keywords, actuals.values, strict=False):
        links.note_conversion(
            scope.reading, named.get(keyword or "", dummy).spec, spec_of(actual, scope)
        )


def _result(
    signature: Signature | None, actuals: Actuals, scope: Scope
) -> tuple[TypeSpec, int | None]:
    if signature is None or signature.result is None:
        return UNKNOWN, None
    result = signature.result
    return result.spec, elemental_rank(
        actuals.values, scope
    ) if signature.elemental else result.rank
