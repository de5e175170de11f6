"""The statements that may give an allocatable or a pointer new bounds."""

from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.idioms.updates import updates_in
from naraview.analysis.variables import can_reshape, inherited_rank
from naraview.frontends import ir
from naraview.frontends.ir import Trait

_RESHAPING_INTRINSICS = ("move_alloc", "c_f_pointer")


def reshapes(statement: ir.Assign) -> bool:
    """Whether an assignment may allocate its target anew."""
    target = statement.target
    if Trait.ALLOCATABLE not in target.symbol.traits or target.part is not None or statement.mask:
        return False
    if len(target.subscripts) > inherited_rank(target.symbol):
        is_text = target.type is ir.Type.CHARACTER
        if not (target.whole and (is_text or may_be_array(statement.value))):
            return False
    return not updates_in(statement) or isinstance(statement.value, ir.Constant)


def may_be_reshaped(actual: ir.Ref, call: ir.Call) -> bool:
    """Only a routine with an explicit interface can allocate its argument, or point it away."""
    is_external = call.targets and "::" not in "".join(call.targets)
    has_interface = call.interface or not is_external or call.name in _RESHAPING_INTRINSICS
    is_whole = actual.whole or len(actual.subscripts) == inherited_rank(actual.symbol)
    return can_reshape(actual.symbol) and is_whole and bool(has_interface)
