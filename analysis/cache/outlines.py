"""Compares IR and summaries from two readings of a project, wherever their text stands."""

from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

from naraview.analysis.accesses.records import Access, Event
from naraview.analysis.symbolic.atoms import Count, Hidden, Input, Term
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom
from naraview.analysis.symexec.callee_summaries import Function
from naraview.frontends import ir
from naraview.frontends.source import Span

_PLAIN = (str, int, float, bool, NoneType, FunctionType, BuiltinFunctionType)
_PARTS: dict[type, tuple[str, ...]] = {
    Input: ("symbol", "aspect"),
    Count: ("last",),
    Hidden: ("origin",),
    Term: ("operator", "arguments", "test"),
    Formula: ("relation", "poly", "parts"),
    Function: ("inputs", "result"),
    Event: ("kind", "message", "span", "condition", "origin"),
}
_POSITIONS: dict[type, set[str]] = {
    ir.Routine: {"declarations_end"},
    ir.Symbol: {"components", "declared", "pointer_declared"},
    Access: {"node", "order"},
}
"""The fields that only tell where something stands, or what other routines mention."""


class Outline:
    """Values laid out flat. Two with equal `tokens` mean the same, and their `spans` pair up."""

    def __init__(self, *values: object) -> None:
        self.tokens: list[object] = []
        self.spans: list[Span] = []
        add, pending, seen = self.tokens.append, list[Any](values), dict[int, int]()
        while pending:
            value = pending.pop()
            kind: Any = type(value)
            if kind in _PLAIN or isinstance(value, Enum):
                add(value)
            elif kind is Span:
                self.spans.append(value)
                # Messages quote references, and a construct's text would include its comments.
                add((value.file.path, value.exact, "" if "\n" in value.text else value.text))
            elif (names := _parts_of(kind)) is None:
                add((kind, len(value)))
                pending += value.items() if kind is dict else _in_order(value)
            elif id(value) in seen:
                add((None, seen[id(value)]))
            else:
                if isinstance(value, ir.Symbol | Atom | Function):  # alike, yet not the same
                    seen[id(value)] = len(seen)
                is_symbol = isinstance(value, ir.Symbol)
                add((value.rules, value.pointer_components()) if is_symbol else kind)
                pending += [getattr(value, name) for name in names]


@cache
def _parts_of(kind: type) -> tuple[str, ...] | None:
    """None for a collection."""
    for base in kind.__mro__:
        if base in _PARTS:
            return _PARTS[base]
    kind = ir.Symbol if issubclass(kind, ir.Symbol) else kind  # a front end keeps more of its own
    if is_dataclass(kind):
        return tuple(f.name for f in fields(kind) if f.name not in _POSITIONS.get(kind, ()))
    return None


def _in_order(items: Any) -> Any:
    return sorted(items, key=repr) if isinstance(items, set | frozenset) else items
