"""The integers that a call gives back, where its callee is plain enough to follow."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from naraview.analysis.accesses.places import Place
from naraview.analysis.symbolic.atoms import Input, Term, is_tracked, term
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.variables import is_dummy_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

if TYPE_CHECKING:
    from naraview.analysis.summaries.store import Summaries
    from naraview.analysis.symexec.call_sites import CallSite

MAX_STATEMENTS = 60
MAX_OPEN_SIZE = 6
"""A larger result stays folded up in one term until its arguments are constants."""


@dataclass(eq=False)
class Function:
    """The operator of a term that stands for a call."""

    inputs: list[Atom]
    result: Poly
    _values: dict[tuple[Poly, ...], Poly] = field(default_factory=dict)

    def __call__(self, *arguments: Poly) -> Poly:
        if all(argument.constant is not None for argument in arguments):
            if arguments not in self._values:
                given = dict(zip(self.inputs, arguments, strict=True))
                self._values[arguments] = Substitution(given).poly(self.result)
            if self._values[arguments].constant is not None:
                return self._values[arguments]
        return term(self, *arguments)


def exit_values(summaries: Summaries, routine: ir.Routine) -> dict[Symbol, Function]:
    """Of the result and of the scalars that it sets, each that follows from its inputs alone."""
    modref = summaries.modrefs.of(routine)
    wanted = [s for s in (routine.result, *modref.writes) if s and is_tracked(s)]
    is_plain = modref.statements <= MAX_STATEMENTS and len(modref.descendants) <= 2
    if not wanted or not is_plain or modref.eventful:
        return {}
    run = summaries.run(routine)
    values = {symbol: run.scope.value(run.exit, symbol) for symbol in wanted} if run.exit else {}
    return {
        symbol: Function(sorted(value.support), value)
        for symbol, value in values.items()
        if all(
            isinstance(atom, Input)
            and (is_dummy_of(routine, atom.symbol) or atom.symbol.root in modref.shared)
            for atom in value.support
        )
    }


def outcome_of(site: CallSite) -> tuple[Poly | None, dict[Symbol, Poly]]:
    """The call's value, and the new values of the caller's variables."""
    if len(site.callees) != 1 or site.is_recursive(callee := site.callees[0]):
        return None, {}
    functions = site.summaries.exit_values(callee)
    if not functions or site.is_repeated(callee) or _passes_twice(site, callee):
        return None, {}
    binding = site.binding(callee)
    result, settings = None, {}
    for symbol, function in functions.items():
        size = sum([atom.size for atom in function.result.atoms() if isinstance(atom, Term)])
        if size <= MAX_OPEN_SIZE:
            value = binding.poly(function.result)
        else:
            value = function(*[binding.poly(atom.poly) for atom in function.inputs])
        if symbol is callee.result:
            result = value if symbol.type is site.call.type else None
        elif not is_dummy_of(callee, symbol):
            settings[site.scope.alias_classes.adopt(symbol)] = value
        elif (place := binding.place_of(symbol)) and place.symbol.type is symbol.type:
            settings |= {} if place.partial else {place.symbol: value}
    return result, settings if site.certain else {}


def _passes_twice(site: CallSite, callee: ir.Routine) -> bool:
    """Whether the callee may write a variable that it also knows by another name."""
    written = site.written
    names = [place.symbol.root for place in site.arguments.values() if isinstance(place, Place)]
    names += site.summaries.shared_with(callee, site.scope.routine)
    aliased = any(site.scope.alias_classes.aliases(symbol) for symbol in written)
    return aliased or any(names.count(symbol.root) > 1 for symbol in written)
