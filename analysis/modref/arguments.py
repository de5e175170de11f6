"""Arguments that reach further than a callee's summary tells."""

from collections.abc import Collection

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.symbolic.atoms import is_tracked
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait


def passes_internal_routine(call: ir.Call, caller: ir.Routine) -> bool:
    """Such a routine reaches its host's variables from wherever it is called."""
    host = f"{caller.host or caller.key}::"
    return any(
        target.startswith(host)
        for argument in call.arguments
        if isinstance(argument, ir.Procedure)
        for target in argument.targets
    )


def passes_pointers_in_value(call: ir.Call, callee: ir.Routine) -> bool:
    """As `call f(view(a))` does: the caller has no name for what the callee reaches by them."""
    holding = Trait.HOLDS_POINTERS | Trait.POINTER
    return any(
        d.traits & holding and not d.rules.has_free_pointers for d in callee.parameters
    ) and any(
        actual.type is ir.Type.DERIVED and not isinstance(actual, ir.Ref) and dummy.traits & holding
        for dummy, actual in bind(call, callee).items()
    )


def integer_passed_twice(
    call: ir.Call, callee: ir.Routine, written: Collection[Symbol]
) -> Symbol | None:
    """One that the call may set, and that a Fortran callee would take for two variables."""
    if not callee.span.file.rules.passes_by_reference:
        return None
    passed = [
        actual.symbol
        for dummy, actual in bind(call, callee).items()
        if isinstance(actual, ir.Ref)
        and is_tracked(actual.symbol)
        and is_tracked(dummy)
        and Trait.BY_VALUE not in dummy.traits
    ]
    return next((s for s in passed if passed.count(s) > 1 and s in written), None)
