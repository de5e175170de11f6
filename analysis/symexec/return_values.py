"""The integers that a call gives back, where its callee is plain enough to follow."""

from __future__ import annotations

from naraview.analysis.accesses.places import Place
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.variables import is_dummy_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

MAX_OPEN_SIZE = 6
"""A larger result stays folded up in one term until its arguments are constants."""


def outcome_of(site: CallSite) -> tuple[Poly | None, dict[Symbol, Poly]]:
    """The call's value, and the new values of the caller's variables."""
    if len(site.callees) != 1 or not site.is_followed(callee := site.callees[0]):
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
    classes, theirs = site.scope.alias_classes, site.summaries.modrefs.of(callee).shared
    names = [place.symbol.root for place in site.arguments.values() if isinstance(place, Place)]
    names += map(classes.adopt, theirs)
    return any(classes.has_aliases(s) or names.count(s.root) > 1 for s in site.written)
