"""What a routine does before its first statement, though no statement says so."""

from collections.abc import Iterator

from naraview.frontends.fortran.declarations.declaring import Declared
from naraview.frontends.fortran.declarations.specification import DECLARATIONS
from naraview.frontends.fortran.lowering.context import At, Context, at_line, whole_ref
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.ir import (
    Assign,
    Call,
    Declare,
    Expr,
    Intrinsic,
    Opaque,
    Rebind,
    Statement,
    Trait,
    subexpressions,
)

_INTENT_AND_POINTER = Trait.INTENT_IN | Trait.INTENT_OUT | Trait.POINTER


def prologue(declared: Declared, context: Context) -> Iterator[Statement]:
    at = at_line(declared.unit.header)
    at["span"] = at["span"]._replace(exact=False)
    reads = _read_by_declarations(declared)
    context.scope.calls[:] = [each for each in subexpressions(*reads) if isinstance(each, Call)]
    if reads:
        yield Declare(**at, symbols=(), reads=reads)
    for dummy in declared.parameters:
        if dummy.traits and dummy.traits & _INTENT_AND_POINTER == Trait.INTENT_OUT:
            yield from _reset(dummy, at)
    for line in reversed(declared.unit.lines[: declared.body_start]):
        if line.kind == "missinginclude":
            # No declaration follows it, so it may hold executable statements.
            yield Opaque(**at_line(line), reason=str(line.fault))
        if line.kind in DECLARATIONS:
            break


def _read_by_declarations(declared: Declared) -> tuple[Expr, ...]:
    """Character lengths, and the bounds that call a function."""
    variables = declared.specification.variables
    shaped = variables.shapes if declared.scope.calls else ()
    bounds = dict.fromkeys(end for each in shaped for pair in each.dimensions for end in pair)
    calling = (
        bound
        for bound in bounds
        if bound and any(isinstance(each, Call) for each in subexpressions(bound))
    )
    return (*variables.lengths, *calling)


def _reset(dummy: Variable, at: At) -> Iterator[Statement]:
    """An INTENT(OUT) argument loses its allocation, or takes its type's initial values."""
    ref = whole_ref(dummy, at["span"])
    if dummy.traits & Trait.ALLOCATABLE:
        yield Rebind(**at, action="release", targets=(ref,))
    elif dummy.spec.record and dummy.spec.record.initialised:
        yield Assign(**at, target=ref, value=Intrinsic("construct", (), dummy.type, at["span"]))
