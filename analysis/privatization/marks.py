"""Arrays in which a loop only marks some elements, all with one constant."""

from naraview.analysis.accesses.records import Access
from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.idioms.updates import same_value
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type


def are_marks(root: Symbol, accesses: list[Access]) -> bool:
    """Whether they leave the same in any order, if each is atomic."""
    values = []
    for access in accesses:
        statement = access.node.statement
        if not (access.write and access.symbol is root and isinstance(statement, ir.Assign)):
            return False
        target = statement.target
        if access.span is not target.span or target.symbol is not root or not is_mark(statement):
            return False
        values.append(statement.value)
    # 0.0 equals -0.0, and 0.1 is not 0.1d0.
    texts = {value.span and value.span.text for value in values if value.type is Type.REAL}
    return len(texts) < 2 and all(same_value(values[0], value) for value in values)


def is_mark(statement: ir.Assign) -> bool:
    """Whether it stores a constant in one element, as a processor can in one step."""
    target, array = statement.target, statement.target.symbol
    is_number = array.type in (Type.INTEGER, Type.REAL) and (array.element_bytes or 16) <= 8
    is_element = bool(target.subscripts) and not (target.vague or may_be_array(target))
    # Rows behind pointers seldom overlap, and the user can say so.
    is_element &= not any(getattr(each, "name", "") == "row" for each in target.subscripts)
    is_constant = all(
        isinstance(part, ir.Constant) or getattr(part, "operator", "") == "neg"
        for part in ir.subexpressions(statement.value)
    )
    is_plain = not (statement.mask or statement.over or array.parent)
    is_plain &= not array.traits & (Trait.ADDRESS | Trait.VOLATILE)
    return is_number and is_element and is_constant and is_plain
