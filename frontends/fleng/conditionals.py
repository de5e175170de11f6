"""The arms of `(Test -> A ; B)`, and the annotation ids that they take from their clause."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from naraview.frontends.fleng.annotations import split_place
from naraview.frontends.fleng.terms import (
    TRUE,
    Place,
    Structure,
    Term,
    Variable,
    chain,
    error_at,
    operands,
    parts,
)

OTHERWISE = Structure("otherwise")
ALTERNATIVELY = Structure("alternatively")


class Arm(NamedTuple):
    guard: Term
    body: Term
    otherwise: bool


def branches(term: Term, kl1: bool) -> list[Arm]:
    """Fleng's conditional has two arms, in order. KL1's has any number, chosen like clauses."""
    if kl1:
        return _guarded_arms(term)
    first, rest = operands(term, ";") or (term, TRUE)
    if not (arm := operands(first, "->")):
        raise error_at(term.span, "';' needs a test before it: (Test -> A ; B)")
    return [Arm(arm[0], arm[1], False), Arm(TRUE, rest, True)]


def _guarded_arms(term: Term) -> list[Arm]:
    arms, otherwise = [], False
    for member in chain(term, ";"):
        if arm := operands(member, "->"):
            arms.append(Arm(arm[0], arm[1], otherwise))
        elif member not in (OTHERWISE, ALTERNATIVELY):
            arms.append(Arm(TRUE, member, True))
        otherwise = member == OTHERWISE
    if not arms:
        raise error_at(term.span, "a conditional needs at least one branch: (Guard -> Body ; ...)")
    return arms


def inherited_places(clause: Iterable[Term], conditional: Term) -> dict[str, Place]:
    """The clause's variables whose homes the conditional names, each with its `on(id)`."""
    named = {place.unit for _, place in _marks([conditional], None) if place.kind == "to"}
    return {
        marked.name: Place("on", place.unit)
        for marked, place in _marks(clause, conditional)
        if isinstance(marked, Variable) and place.kind in ("on", "any") and place.unit in named
    }


def _marks(terms: Iterable[Term], skipped: Term | None) -> Iterator[tuple[Term, Place]]:
    pending = list(terms)
    while pending:
        term, place = split_place(pending.pop())
        place = term.place if isinstance(term, Variable) and not place else place
        if place:
            yield term, place
        is_conditional = operands(term, ";") or operands(term, "->")
        if not (skipped and is_conditional):
            pending.extend(parts(term))
