"""Reading `@[...]` and `#X`, and checking that each id is bound once."""

from dataclasses import replace

from naraview.frontends.fleng.program import Clause, Goal
from naraview.frontends.fleng.terms import (
    LOCAL,
    NIL,
    List,
    Number,
    Place,
    Structure,
    Term,
    Variable,
    error_at,
    operands,
)

_PRAGMAS = ("priority", "lower_priority", "node")


def split_place(term: Term) -> tuple[Term, Place | None]:
    """A term without its annotation, and the annotation. KL1's pragmas are dropped."""
    place = None
    while marked := operands(term, "@"):
        bare, mark = marked
        if not (isinstance(mark, Structure) and mark.name in _PRAGMAS):
            if place:
                raise error_at(term.span, "two annotations on one goal or variable")
            place = _place(mark, term)
        term = bare
    return term, place


def _place(mark: Term, marked: Term) -> Place:
    match mark:
        case List((Structure("local", ()),), tail) if tail == NIL:
            return LOCAL
        case List((Structure("on" | "any" | "to" as kind, (unit,)),), tail) if tail == NIL:
            match unit:
                case Number(int(value)):
                    return Place(kind, str(value))
                case Structure(name, ()) if name.isidentifier() and name[0].islower():
                    return Place(kind, name)
    message = "an annotation must be @[on(id)], @[any(id)], @[to(id)] or @[local]"
    raise error_at(marked.span, f"{message}, where id is an integer or a name")


def marked_variable(term: Term) -> Variable:
    """`X@[...]`, `#X` or both."""
    if awaited := operands(term, "#", 1):
        return replace(marked_variable(awaited[0]), awaited=True)
    bare, place = split_place(term)
    if not isinstance(bare, Variable):
        raise error_at(term.span, "only a variable or a goal takes @[...], and only a variable #")
    return replace(bare, place=place or bare.place)


def check_places(clause: Clause) -> None:
    for variable in clause.given_variables():
        if variable.place and variable.place.kind != "on":
            message = (
                f"{variable.name} is in the head, so it already has an IU, and takes only @[on(id)]"
            )
            raise error_at(variable.span, message)
    body: list[Variable | Goal] = [*clause.body_variables(), *clause.body]
    for item in body:
        if item.place and item.place.kind == "on":
            raise error_at(item.span, f"{item.place} belongs on a variable of the head")
        if isinstance(item, Variable) and item.awaited:
            raise error_at(item.span, f"#{item.name} belongs in the head")
    bound = [place.unit for place in clause.places() if place.kind in ("on", "any")]
    for item in body:
        if item.place and item.place.kind == "to" and item.place.unit not in bound:
            unit = item.place.unit
            message = f"unbound annotation id {unit}: no on({unit}) or any({unit}) in this clause"
            raise error_at(item.span, message)
    if len(set(bound)) < len(bound):
        twice = next(unit for unit in bound if bound.count(unit) > 1)
        raise error_at(clause.span, f"annotation id {twice} is bound twice; use to({twice})")
