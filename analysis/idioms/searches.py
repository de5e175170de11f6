"""Recognises the search for a maximum or a minimum with its place."""

import re
from typing import Literal, NamedTuple

from naraview.analysis.idioms.updates import same_value
from naraview.frontends import ir

_PLAIN = ir.Trait.UNSIGNED | ir.Trait.INTENT_IN | ir.Trait.INTENT_OUT


class Search(NamedTuple):
    """As in `if (e > best) { best = e; at = i; }`."""

    best: ir.Symbol
    better: Literal["<", ">"]
    keeps_first: bool
    """Of equal values."""
    kept: tuple[ir.Assign, ...]

    @property
    def symbols(self) -> list[ir.Symbol]:
        return [each.target.symbol for each in self.kept]


def search_of(statement: ir.If) -> tuple[Search, ir.Ref] | None:
    """With the reference to the best value in its test."""
    test, body = statement.arms[0].condition, statement.arms[0].body
    kept = tuple(each for each in body if isinstance(each, ir.Assign) and _is_scalar(each.target))
    if statement.arms[1:] or statement.otherwise or not 1 < len(body) == len(kept):
        return None
    if not (isinstance(test, ir.Operation) and test.operator in ("<", "<=", ">", ">=")):
        return None
    if any(each.label for each in kept) or len({each.target.symbol for each in kept}) < len(kept):
        return None
    for place, tested in enumerate(test.operands):
        for each in kept:
            is_update = same_value(test.operands[1 - place], each.value) and _keeps_value(each)
            if isinstance(tested, ir.Ref) and tested.symbol is each.target.symbol and is_update:
                rises, is_strict = (
                    (test.operator[0] == ">") == bool(place),
                    "=" not in test.operator,
                )
                return Search(tested.symbol, ">" if rises else "<", is_strict, kept), tested
    return None


def _is_scalar(ref: ir.Ref) -> bool:
    symbol = ref.symbol
    is_number = symbol.type in (ir.Type.INTEGER, ir.Type.REAL, ir.Type.LOGICAL)
    is_whole = not (symbol.dimensions or symbol.parent or symbol.placement or ref.part)
    return is_number and is_whole and ref.span.exact and not symbol.traits & ~_PLAIN


def _keeps_value(update: ir.Assign) -> bool:
    """A value that is rounded as it is stored would compare otherwise in another order."""
    best, value = update.target.symbol, update.value
    parts = ir.subexpressions(value)
    widths = (
        p.symbol.element_bytes for p in parts if isinstance(p, ir.Ref) and p.type is best.type
    )
    if (best.element_bytes or 0) < 8 and any(map(_may_widen, parts)):
        return False
    return value.type is best.type and all((w or 16) <= (best.element_bytes or 0) for w in widths)


def _may_widen(part: ir.Expr) -> bool:
    """As a real constant does in C, or a function of another precision."""
    is_c = part.span is not None and part.span.file.language == "c"
    name = getattr(part, "name", "")
    if part.type is not ir.Type.REAL or isinstance(part, ir.Ref | ir.Operation):
        return False
    if isinstance(part, ir.Constant):
        text = part.span.text.lower() if part.span else ""
        return not (text.endswith("f") if is_c else re.fullmatch(r"[\d.e+-]+", text))
    return name not in ("abs", "c fabs", "c fabsf") and (is_c or name in ("dble", "real", "dprod"))
