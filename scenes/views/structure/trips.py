"""How many trips a loop makes, as far as its first line shows."""

from collections import Counter

from naraview.analysis.htg import Node
from naraview.frontends import ir

_LONGEST_TEXT = 12
_ONE = ""
"""The name under which a sum keeps its constant."""


def constant_trips(loop: Node) -> int | None:
    terms, step = _distance(loop)
    return None if not step or terms.keys() - {_ONE} else max(terms[_ONE] // step + 1, 0)


def trips_text(loop: Node) -> str:
    """As `8`, `n` or `(n-i)`; `many` where that would be long."""
    if (trips := constant_trips(loop)) is not None:
        return str(trips)
    terms, step = _distance(loop)
    if not step:
        return "many"
    terms[_ONE] += step
    ordered = sorted(terms.items(), key=lambda term: (term[0] == _ONE, term[1] < 0))
    parts = [
        f"{factor:+}{name}" if abs(factor) != 1 or name == _ONE else f"{factor:+}"[0] + name
        for name, factor in ordered
        if factor
    ]
    text = "".join(parts).removeprefix("+")
    text = (f"({text})" if len(parts) > 1 else text) + (f"/{step}" if step > 1 else "")
    return text if len(text) <= _LONGEST_TEXT else "many"


def _distance(loop: Node) -> tuple[Counter[str], int]:
    """From the start to the stop, in the loop's direction, and the step's size; 0 if unknown."""
    terms, step = Counter[str](), Counter[str]()
    if loop.counter is None:
        return terms, 0
    _add(loop.counter.step or ir.Constant(1, ir.Type.INTEGER), 1, step)
    direction = -1 if step[_ONE] < 0 else 1
    _add(loop.counter.stop, direction, terms)
    _add(loop.counter.start, -direction, terms)
    terms = Counter({name: factor for name, factor in terms.items() if factor})
    return terms, 0 if step.keys() - {_ONE} else abs(step[_ONE])


def _add(expression: ir.Expr, factor: int, terms: Counter[str]) -> None:
    match expression:
        case ir.Constant(value=int() as value):
            terms[_ONE] += factor * value
        case ir.Operation(operator="+" | "-" | "neg" as operator, operands=(*first, last)):
            for operand in first:
                _add(operand, factor, terms)
            _add(last, factor if operator == "+" else -factor, terms)
        case ir.Ref(subscripts=()):
            terms[expression.symbol.name] += factor
        case _:
            terms["".join(expression.span.text.lower().split()) if expression.span else "?"] += (
                factor
            )
