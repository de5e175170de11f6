"""Checks stated conditions against the values that a loop was entered with."""

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from naraview.analysis.knowledge.facts import Fact
from naraview.frontends import ir
from naraview.transforms.observe.naming import Frame

_OPERATORS: dict[type, Callable[..., int]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


def false_facts(facts: Iterable[Fact], frames: Sequence[Frame]) -> Iterator[str]:
    """Each with the values that refute it."""
    for fact in facts:
        for frame in frames if fact.test else ():
            assert fact.test is not None
            values, used = integers_in(frame), dict[str, int]()
            try:
                is_true = _value(fact.test, {k.lower(): v for k, v in values.items()}, used)
            except KeyError:  # it speaks of more than the loop's integers
                break
            if not is_true and used:
                yield f"{fact.text}, with {', '.join(f'{k} = {v}' for k, v in used.items())}"
                break


def integers_in(frame: Frame) -> dict[str, int]:
    return {
        symbol.name: value
        for symbol, _, size, axes, value in frame.variables
        if symbol.type is ir.Type.INTEGER and size in (4, 8) and not axes
        if ir.Trait.ADDRESS not in symbol.traits
        if ir.Trait.UNSIGNED not in symbol.traits or value >= 0
    }


def _value(node: ast.expr, values: Mapping[str, int], used: dict[str, int]) -> int:
    def of(part: ast.expr) -> int:
        return _value(part, values, used)

    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.Name() | ast.Attribute():
            name = ast.unparse(node)[1:].replace("._", "%")  # each name bears a mark
            return used.setdefault(name, values[name.lower()])
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](of(node.operand))
        case ast.BinOp():
            return _OPERATORS[type(node.op)](of(node.left), of(node.right))
        case ast.BoolOp():
            return (all if isinstance(node.op, ast.And) else any)(map(of, node.values))
        case ast.Compare():
            sides = [of(side) for side in (node.left, *node.comparators)]
            return all(_OPERATORS[type(op)](*sides[n : n + 2]) for n, op in enumerate(node.ops))
    raise KeyError(node)
