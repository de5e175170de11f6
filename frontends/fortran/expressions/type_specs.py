"""Types as declarations write them: `real*8`, `character(len=n)`, `class(shape)`."""

import re
from collections.abc import Callable

from naraview.frontends.fortran.names.entities import (
    DOUBLE,
    INTEGER,
    LOGICAL,
    REAL,
    TypeSpec,
    Variable,
)
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment, closing
from naraview.frontends.ir import Trait, Type

Evaluate = Callable[[Fragment], int | None]
"""Gives the value of a constant expression, if it has one."""

_PLAIN = {
    "integer": INTEGER,
    "real": REAL,
    "doubleprecision": DOUBLE,
    "doublecomplex": TypeSpec(Type.COMPLEX, "double complex", 8),
    "complex": TypeSpec(Type.COMPLEX, "complex", 4),
    "logical": LOGICAL,
    "character": TypeSpec(Type.CHARACTER, "character", 1),
    "byte": TypeSpec(Type.INTEGER, "integer*1", 1),
}
_TYPE = re.compile(rf"({'|'.join(_PLAIN)}|(?:type|class)(?=\())(\*\d+|\*?(?=\()|)")
_STAR = re.compile(r"\*(\d+|(?=\())")


def split_type(text: Fragment) -> tuple[Fragment, Fragment] | None:
    """The leading type, and what follows it."""
    found = _TYPE.match(text.code)
    if found is None:
        return None
    end = found.end()
    if text.code.startswith("(", end) and not found[2][1:]:
        end = closing(text.code, end) + 1 or end
    return text.cut(0, end), text.cut(end)


def split_star(text: Fragment) -> tuple[Fragment, Fragment]:
    """Any leading `*8` or `*(n)`, and what follows it."""
    found = _STAR.match(text.code)
    end = 0 if found is None else found.end() if found[1] else closing(text.code, 1) + 1
    return text.cut(0, end), text.cut(end)


def read_type(text: Fragment, scope: Scope, evaluate: Evaluate) -> TypeSpec:
    if text.code in _PLAIN:
        return scope.kinds.of(_PLAIN[text.code])
    keyword, rest = text.name()
    if keyword in ("type", "class"):
        return named_type(rest.inside(), scope, evaluate, polymorphic=keyword == "class")
    spec = _PLAIN[keyword]
    if rest.code.startswith("*"):
        return with_star(spec, rest, scope, evaluate)
    positions = ("len", "kind") if spec.type is Type.CHARACTER else ("kind",)
    for position, item in zip(positions, rest.inside().split(), strict=False):
        name, value = item.keyword()
        number = evaluate(value)
        is_length = (name or position) == "len"
        kind = None if is_length else scope.visible.get(value.code)
        if isinstance(kind, Variable) and kind.traits == Trait.UNSEEN and not kind.declared:
            kind.traits = Trait.CONSTANT  # as only a constant can be a kind
        spec = spec._replace(length=number) if is_length else spec._replace(kind=number)
    return scope.kinds.of(spec._replace(text=text.code))


def named_type(
    text: Fragment, scope: Scope, evaluate: Evaluate, polymorphic: bool = False
) -> TypeSpec:
    """The type inside `type( )`, or after TYPE IS."""
    written = f"{'class' if polymorphic else 'type'}({text.code})"
    if text.code == "*":
        return TypeSpec(Type.UNKNOWN, written, polymorphic=True)
    if (intrinsic := split_type(text)) and not intrinsic[1].code:
        return read_type(text, scope, evaluate)
    record = scope.record(text.name()[0])
    return TypeSpec(Type.DERIVED, written, record=record, polymorphic=polymorphic)


def with_star(spec: TypeSpec, star: Fragment, scope: Scope, evaluate: Evaluate) -> TypeSpec:
    """The type as `*8` or `*(n)` changes it."""
    if not star.code:
        return spec
    size = star.cut(1)
    number = evaluate(size.inside() if size.code.startswith("(") else size)
    text = spec.type.name.lower() + star.code
    if spec.type is Type.CHARACTER:
        return spec._replace(length=number, text=text)
    halved = number and spec.type is Type.COMPLEX
    kind = number // 2 if number and halved else number
    return scope.kinds.of(spec._replace(kind=kind, text=text))
