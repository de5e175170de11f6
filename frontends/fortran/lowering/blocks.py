"""Walks a routine's statements, and keeps track of where each construct ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from naraview.frontends.fortran.declarations.specification import ANYWHERE
from naraview.frontends.fortran.lowering.actions import lower_action
from naraview.frontends.fortran.lowering.context import Construct, Context, at_line
from naraview.frontends.fortran.source.classify import SPECIFICATIONS
from naraview.frontends.fortran.source.fixed_form import PARTLY_DEBUG
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.ir import Arm, If, Nothing, Statement
from naraview.frontends.reading import MAX_NESTING, Unreadable, unreadable
from naraview.frontends.source import Span

_CASES = ("case", "typeis", "classis", "classdefault", "rank", "endselect")
DIVIDERS = {
    "do": ("enddo",),
    "ifconstruct": ("elseif", "else", "endif"),
    "selectcase": _CASES,
    "selecttype": _CASES,
    "selectrank": _CASES,
    "associate": ("endassociate",),
    "block": ("endblock",),
    "critical": ("endcritical",),
    "whereconstruct": ("elsewhere", "endwhere"),
    "forallconstruct": ("endforall",),
}
"""The statements that end a stretch of each construct; the last ends the construct."""
_ALL_DIVIDERS = frozenset(kind for kinds in DIVIDERS.values() for kind in kinds)

Lower = Callable[["Walker", Line], list[Statement]]


class Walker:
    def __init__(self, context: Context, start: int, constructs: Mapping[str, Lower]) -> None:
        self.context = context
        self.lines = context.lines
        self.position = start
        self.constructs = constructs

    def block(self, lower: Lower | None = None) -> list[Statement]:
        """The statements up to the next that divides or ends an open construct."""
        lines, open_constructs = self.lines, self.context.constructs
        terminal = open_constructs[-1].terminal if open_constructs else None
        body: list[Statement] = []
        while self.position < len(lines):
            line = lines[self.position]
            if line.kind in _ALL_DIVIDERS and any(
                line.kind in DIVIDERS[each.line.kind] for each in open_constructs
            ):
                break
            self.position += 1
            body += self._statement(line, lower)
            if terminal and lines[self.position - 1].label == terminal:
                break
        return body

    def _statement(self, line: Line, lower: Lower | None) -> list[Statement]:
        kind, start = line.kind, self.position
        if kind == "format" or kind in ANYWHERE:
            return []
        if kind in self.constructs:
            statements = (lower or self.constructs[kind])(self, line)
        else:
            calls = self.context.scope.home.calls
            earlier = len(calls)
            try:
                statements = (lower or _simple)(self, line)
            except Exception as error:
                fault = unreadable(error)
                del calls[earlier:]
                statements = [self.context.opaque(line, fault.reason)]
        if line.debug:
            statements = self._perhaps(statements, line, start)
        if line.label:
            first = statements[0] if statements and not statements[0].label else None
            head = replace(first, label=line.label) if first else landing(line)
            statements = [head, *statements[1 if first else 0 :]]
        return statements

    def _perhaps(self, statements: list[Statement], line: Line, start: int) -> list[Statement]:
        """A `D` line runs in some builds only."""
        if any(construct.line.debug for construct in self.context.constructs):
            return statements
        if not all(inner.debug for inner in self.lines[start : self.position]):
            return [self.context.opaque(line, PARTLY_DEBUG), *statements]
        at = at_line(line)
        condition = self.context.unknown_condition("debug", at["span"])
        arm = Arm(condition, tuple(statements), at["span"], "D")
        return [If(span=self.span_from(line), text=f"D {at['text']}", arms=(arm,))]

    @contextmanager
    def inside(self, line: Line, terminal: str | None = None) -> Iterator[Construct]:
        """Open a construct, with a scope of its own if the caller makes one."""
        context = self.context
        if len(context.constructs) >= MAX_NESTING:
            raise Unreadable(f"constructs nest more than {MAX_NESTING} deep", line.span)
        next_label = context.invent("next") if line.kind == "do" else None
        scope = context.scope
        context.constructs.append(Construct(line, context.invent("exit"), next_label, terminal))
        yield context.constructs[-1]
        context.constructs.pop()
        context.scope = scope

    def divider(self, construct: Construct) -> Line | None:
        """Take the next statement if it starts another branch of the construct."""
        return self.take(construct, *DIVIDERS[construct.line.kind][:-1])

    def take(self, construct: Construct, *kinds: str) -> Line | None:
        line = self.lines[self.position] if self.position < len(self.lines) else None
        if line is None or line.kind not in kinds:
            return None
        self.position += 1
        if line.debug and not construct.line.debug:
            line.fault = PARTLY_DEBUG
        if line.fault and line.kind != "elseif":
            self.context.scope.doubt(line.span, f"cannot read this statement: {line.fault}")
        return line

    def close(self, construct: Construct) -> list[Statement]:
        """End a construct other than a loop, and give the places that jumps to its end need."""
        kind = DIVIDERS[construct.line.kind][-1]
        end = self.take(construct, kind)
        if end is None:
            self.context.scope.doubt(construct.line.span, f"its END {kind[3:].upper()} is missing")
        places = [landing(end)] if end and end.label else []
        if construct.left:
            places.append(Nothing(**at_line(self.last), label=construct.exit_label))
        return places

    @property
    def last(self) -> Line:
        return self.lines[self.position - 1]

    def span_from(self, line: Line) -> Span:
        return joined(line.whole.span, self.last.span)


def landing(line: Line) -> Statement:
    return Nothing(**at_line(line), label=line.label)


def joined(first: Span, last: Span) -> Span:
    if first.file is not last.file or last.end < first.end:
        return first._replace(exact=False)
    return Span(first.file, first.start, last.end, first.exact and last.exact)


def _simple(walker: Walker, line: Line) -> list[Statement]:
    context = walker.context
    if line.kind in _ALL_DIVIDERS or (
        line.kind in SPECIFICATIONS and line.kind != "missinginclude"
    ):
        reason = "it closes nothing" if line.kind in _ALL_DIVIDERS else "it follows executable code"
        context.scope.home.doubts.append((line.span, f"cannot read this statement: {reason}"))
        raise Unreadable(line.fault or reason)
    line.check()
    if line.name:
        raise Unreadable("only a construct can have a name")
    return lower_action(context, line.kind, line.whole, line.rest, at_line(line))
