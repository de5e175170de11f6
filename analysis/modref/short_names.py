"""A Fortran routine's own pointers that only give a short name to other variables.

Each `=>` counts as touching its whole target, so callers need not know of such a pointer.
"""

from naraview.analysis.callgraph.callees import Callees, bind
from naraview.analysis.modref.statements import assigned_by
from naraview.analysis.variables import Parts
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

_NUMBERS = (Type.INTEGER, Type.REAL, Type.COMPLEX, Type.LOGICAL)
_INTENTS = Trait.INTENT_IN | Trait.INTENT_OUT


def short_names(routine: ir.Routine, callees: Callees, parts: Parts) -> dict[Symbol, list[Symbol]]:
    """Each with the targets that it may write."""
    found: dict[Symbol, list[Symbol]] = {
        each: []
        for each in routine.symbols.values()
        if each.traits & ~Trait.CONTIGUOUS == Trait.POINTER and each.type in _NUMBERS
        if each.storage is Storage.LOCAL and each.owner == routine.key
    }
    if not found or routine.directives:
        return {}
    barred, written = callees.used_inside(routine), set[Symbol]()
    for statement in ir.walk(routine.body):
        if not isinstance(statement, ir.Rebind):
            written.update(each.root for each in assigned_by(statement, parts))
            continue
        written.update(ref.symbol for ref in statement.writes)
        value = statement.reads[0] if statement.action == "point" and statement.reads else None
        for pointer in found.keys() & {ref.symbol for ref in statement.targets}:
            if isinstance(value, ir.Ref) and not value.vague:
                found[pointer].append(value.symbol)
            elif statement.action != "point" or not _is_null(value):
                barred.add(pointer)
        barred.update([value.symbol] if isinstance(value, ir.Ref) else ())
    for call in routine.calls:
        bindings = [bind(call, callee) for callee in callees.of(call, routine)]
        for actual in (each for each in call.arguments if isinstance(each, ir.Ref)):
            traits = [d.traits for each in bindings for d, given in each.items() if given is actual]
            if any(Trait.POINTER in each for each in traits) or not traits:
                barred.add(actual.symbol)
            if any(each & _INTENTS != Trait.INTENT_IN for each in traits):
                written.add(actual.symbol)
    return {p: targets * (p in written) for p, targets in found.items() if p not in barred}


def _is_null(value: ir.Expr | None) -> bool:
    return value is None or (isinstance(value, ir.Intrinsic) and value.name == "null")
