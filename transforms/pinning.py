"""The `#if` tests that hold only while a macro means what it meant when the sources were read."""

import operator
import re
from collections.abc import Mapping

from naraview.frontends.ir.directives import arithmetic
from naraview.transforms.edits import Refusal
from naraview.transforms.macros import Macros

DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*[\w$]+\s*\)|[\w$]+)")
_TESTABLE = re.compile(r"\(?-?(?:\d+[uUlL]*|[A-Za-z_]\w*)\)?")
_COMPARISON = re.compile(r"[\s(]*(\w+)\s*(?:([<>]=?|[=!]=)\s*(0|[1-9]\d*)[uUlL]*)?[\s)]*")
_OPERATORS = {
    "<": (operator.lt, ">="),
    "<=": (operator.le, ">"),
    ">": (operator.gt, "<="),
    ">=": (operator.ge, "<"),
    "==": (operator.eq, "!="),
    "!=": (operator.ne, "=="),
}
"""Each with its opposite."""


def pinned(name: str, values: Mapping[str, str], macros: Macros) -> list[str]:
    """`values` holds the macros that were defined."""
    value = values.get(name)
    if name.startswith("__has_include"):  # the headers are the machine's, not the build's
        return []
    if name.startswith("__has_") or (name.startswith(("__", "_OPENMP")) and value is not None):
        return _as_the_compiler_had_it(name, values, macros)
    if value is None:
        return [f"!defined({name})"]
    if is_truth(value):
        raise Refusal(f"other builds may give {name} another value, which no #if can test")
    if not _TESTABLE.fullmatch(value):
        return [f"defined({name})"]
    is_evident = value.isdecimal() and int(value)  # an undefined name counts as 0
    return [f"defined({name})"] * (not is_evident) + [f"{name}+0 == {value}"]


def value_of(body: str) -> int | None:
    """Of a macro that holds integers alone, as `(4 * 1024UL)` does."""
    is_plain = re.fullmatch(r"(?:\d[uUlL]*|[-+*/() ]){1,40}", body)
    return arithmetic(re.sub("[uUlL]", "", body), lambda _: None) if is_plain else None


def is_truth(body: str) -> bool:
    return body.strip().lower() in (".true.", ".false.")


def _as_the_compiler_had_it(name: str, values: Mapping[str, str], macros: Macros) -> list[str]:
    """Any compiler and standard will do that gives the sources' tests the same answers."""
    tests = [DEFINED.sub("1", test) for each in macros.conditionals for test in each.tests]
    texts = [*tests, *(body for each in macros.bodies.values() for body in each)]
    parts = (part for text in texts if name in text for part in re.split(r"&&|\|\|", text))
    uses = [part for part in parts if re.search(rf"\b{name}\b", part)]
    found = [f"defined({name})"] * (not name.startswith("__has_"))
    number = values.get(name, "").rstrip("uUlL")
    for use in uses:
        if number.isdecimal() and (comparison := _COMPARISON.fullmatch(use)):
            sign, limit = comparison[2] or "!=", int(comparison[3] or 0)
            holds, opposite = _OPERATORS[sign]
            found.append(f"{name}+0 {sign if holds(int(number), limit) else opposite} {limit}")
        elif number.isdecimal():
            return [f"{name}+0 == {number}"]
        else:
            found.append("!" * ("__clang__" not in values) + "defined(__clang__)")
    return found
