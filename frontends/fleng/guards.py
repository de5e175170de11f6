"""Flat guards in one spelling, with `;` multiplied out."""

from dataclasses import replace

from naraview.frontends.fleng.builtins import ASSIGNMENTS, COMPARISONS, NAMED_FUNCTIONS
from naraview.frontends.fleng.terms import TRUE, Structure, Term, chain, error_at, operands

MAX_ALTERNATIVES = 256


def alternatives(guard: Term, kl1: bool) -> list[tuple[Structure, ...]]:
    """The conjunctions of tests, any one of which satisfies `guard`."""
    found: list[tuple[Structure, ...]] = [()]
    for test in chain(guard, ","):
        if operands(test, ";"):
            options = [tests for side in chain(test, ";") for tests in alternatives(side, kl1)]
        else:
            options = [() if test == TRUE else (_test(test, kl1),)]
        if len(found) * len(options) > MAX_ALTERNATIVES:
            raise error_at(guard.span, f"a guard has more than {MAX_ALTERNATIVES} alternatives")
        found = [before + option for before in found for option in options]
    return found


def _test(test: Term, kl1: bool) -> Structure:
    if not isinstance(test, Structure):
        raise error_at(test.span, "a guard must be a test, such as X < Y or integer(X)")
    test = as_assignment(test) or test
    if test.name in ASSIGNMENTS or test.name in COMPARISONS:
        name = ":=" if test.name in ASSIGNMENTS else test.name.lstrip("$")
        sides = tuple(expression(side, kl1) for side in test.arguments)
        return replace(test, name=name, arguments=sides)
    return test


def as_assignment(call: Structure) -> Structure | None:
    """`add(X, Y, Z)` and its kin as `Z := X + Y`."""
    if call.name not in NAMED_FUNCTIONS or len(call.arguments) != 3:
        return None
    value = Structure(NAMED_FUNCTIONS[call.name], call.arguments[:2], span=call.span)
    return Structure(":=", (call.arguments[2], value), span=call.span)


def expression(term: Term, kl1: bool) -> Term:
    """KL1's arithmetic in Fleng's spelling: its `mod` truncates, and `~(E)` is E."""
    if not (kl1 and isinstance(term, Structure)):
        return term
    if inner := operands(term, "~", 1):
        return expression(inner[0], kl1)
    arguments = tuple(expression(argument, kl1) for argument in term.arguments)
    return replace(term, name="rem" if term.name == "mod" else term.name, arguments=arguments)
