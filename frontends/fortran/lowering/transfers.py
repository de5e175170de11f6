"""Input, output and synchronisation."""

import re
from dataclasses import dataclass, field

from naraview.frontends.fortran.declarations.records import DEFINED_IO
from naraview.frontends.fortran.expressions.parser import as_target, read_items
from naraview.frontends.fortran.expressions.shapes import rank_of, spec_of
from naraview.frontends.fortran.lowering.context import At, Context, whole_ref
from naraview.frontends.fortran.names.entities import Namelist
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.drafts import label_of
from naraview.frontends.fortran.source.lines import Fragment, words
from naraview.frontends.ir import (
    Call,
    Expr,
    ImpliedDo,
    Invoke,
    Ref,
    Statement,
    Transfer,
    Type,
    subexpressions,
)

KINDS = words("""
    accept backspace close endfile eventpost eventwait flush inquire lock open pause print read
    rewind syncall syncimages syncmemory unlock wait write
""")
_INPUT = ("read", "accept")
_WITH_LIST = (*_INPUT, "write", "print")
_JUMPS = ("err", "end", "eor")
_RESULTS = ("iostat", "iomsg", "size", "newunit", "id", "stat", "errmsg", "acquired_lock")
_INQUIRY_SUBJECTS = ("unit", "file", "id")
_VARIABLE_FORMAT = re.compile(r"<([^<>]+)>")


@dataclass
class _Effects:
    context: Context
    kind: str
    reads: list[Expr] = field(default_factory=list)
    writes: list[Expr] = field(default_factory=list)
    jumps: list[str] = field(default_factory=list)
    ordered: bool = True

    def control(self, keyword: str, text: Fragment) -> None:
        context = self.context
        namelist = context.scope.find(text.code) if keyword in ("fmt", "nml") else None
        if keyword in _JUMPS:
            self.jumps.append(context.destination(text))
        elif isinstance(namelist, Namelist):
            for member in namelist.members:
                context.scope.home.mentioned.setdefault(member, member.name)
                refs = self.writes if self.kind in _INPUT else self.reads
                refs.append(whole_ref(member, text.span))
        elif self._is_result(keyword):
            self.writes.append(context.target(text))
        elif not text.code.isdigit():
            if text.code != "*":
                self._value(keyword, context.expression(text))
        elif keyword == "fmt" and (line := context.labelled.get(label_of(text.code))):
            for found in _VARIABLE_FORMAT.finditer(line.code if line.kind == "format" else ""):
                self.reads.append(context.expression(Fragment(line, found.start(1), found[1])))

    def _is_result(self, keyword: str) -> bool:
        if self.kind == "inquire":
            return keyword not in _INQUIRY_SUBJECTS
        return keyword in _RESULTS and (keyword, self.kind) != ("id", "wait")

    def _value(self, keyword: str, value: Expr) -> None:
        is_unit = keyword == "unit" and self.kind in _WITH_LIST
        if is_unit and value.type is Type.CHARACTER:
            self.ordered = False
        if is_unit and self.kind == "write" and isinstance(value, Ref):
            if value.type in (Type.CHARACTER, Type.UNKNOWN) or value.whole:
                self.writes.append(value)
            if value.type is Type.CHARACTER:
                return
        self.reads.append(value)

    def overwrites(self) -> bool:
        """An array of records, or a WRITE that may fail and go on, is not surely filled."""
        if self.ordered or self.kind != "write" or self.jumps or len(self.writes) != 1:
            return False
        return rank_of(self.writes[0], self.context.scope) == 0

    def items(self, text: Fragment) -> None:
        if self.kind in _INPUT:
            items = read_items(text, self.context.scope, "target")
            _check_targets(items, text)
            self.writes += items
        else:
            self.reads += read_items(text, self.context.scope, "value")


def lower_transfer(context: Context, kind: str, rest: Fragment, at: At) -> list[Statement]:
    effects = _Effects(context, kind)
    if rest.code.startswith("(") and kind not in ("print", "accept", "pause"):
        controls, items = rest.group()
        for position, control in enumerate(controls.split()):
            keyword, value = control.keyword()
            effects.control(keyword or ("fmt" if position else "unit"), value)
        effects.items(items.without(","))
    elif rest.code:
        first, listed = rest.partition(",")
        effects.control("fmt" if kind in _WITH_LIST else "unit", first)
        if listed is not None:
            effects.items(listed)
    transfer = Transfer(
        **at,
        reads=tuple(effects.reads),
        writes=tuple(effects.writes),
        jumps=tuple(effects.jumps),
        ordered=effects.ordered,
        overwrites=effects.overwrites(),
    )
    parts = subexpressions(*transfer.reads, *transfer.writes)
    if handled := [part for part in parts if _has_own_io(part, context.scope)]:
        call = Call(kind, tuple(handled), Type.UNKNOWN, at["span"])
        return [Invoke(**at, call=context.scope.noted(call)), transfer]
    return [transfer]


def _has_own_io(item: Expr, scope: Scope) -> bool:
    """Whether the program may define a routine that transfers it."""
    if item.type is not Type.DERIVED:
        return False
    spec = spec_of(item, scope)
    if spec.polymorphic or spec.record is None or spec.record.has_own_io:
        return True
    return any(scope.search(name) for name in DEFINED_IO)


def _check_targets(items: list[Expr] | tuple[Expr, ...], text: Fragment) -> None:
    for item in items:
        if isinstance(item, ImpliedDo):
            _check_targets(item.items, text)
        else:
            as_target(item, text)
