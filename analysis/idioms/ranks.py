"""Whether a Fortran expression is an array, as far as its text tells."""

from collections.abc import Callable

from naraview.frontends import ir
from naraview.frontends.fortran.names.intrinsics import FUNCTIONS

ARRAY_MAKERS = ("construct", "spread", "transfer")
"""They may give an array though no argument is one."""
_NEVER_SCALAR = (
    "construct",
    "spread",
    "reshape",
    "pack",
    "unpack",
    "matmul",
    "transpose",
    "cshift",
    "eoshift",
)


def may_be_array(*expressions: ir.Expr) -> bool:
    return any(
        isinstance(part, ir.Call | ir.ImpliedDo)
        or (isinstance(part, ir.Intrinsic) and part.name in ARRAY_MAKERS)
        or (isinstance(part, ir.Ref) and any(isinstance(s, ir.Triplet) for s in part.subscripts))
        for part in ir.subexpressions(*expressions)
    )


def is_array(expression: ir.Expr, gives_array: Callable[[ir.Call], bool]) -> bool:
    pending = [expression]
    for part in pending:
        match part:
            case ir.Ref(subscripts=subscripts) if any(
                isinstance(s, ir.Triplet) for s in subscripts
            ):
                return True
            case ir.Call() if gives_array(part):
                return True
            case ir.Intrinsic(name=name) if name in _NEVER_SCALAR:
                return True
            case ir.Intrinsic(name=name) if (
                name in FUNCTIONS and FUNCTIONS[name].shape == "elemental"
            ):
                pending += part.arguments
            case ir.Ref() | ir.Operation():
                pending += ir.operands_of(part)
    return False
