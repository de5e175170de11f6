"""Statements with their blanks squeezed out, stretches of them, and units of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import compress, count
from operator import attrgetter

from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Locate, Span

NAME = r"[a-z_$][\w$]*"
_NAME = re.compile(NAME)
_KEYWORD = re.compile(rf"({NAME})=(?![=>])")


@dataclass(slots=True, eq=False)
class Line:
    """One statement, however many lines it takes."""

    code: str
    """In lower case, without blanks or label, and with each string reduced to `''`."""
    places: Sequence[int]
    """For each character of `code`, the offset that `locate` understands."""
    locate: Locate
    written: str
    """As the user wrote it, without comments."""
    kept: bytes
    """For each character of `written`, whether `code` has it."""
    strings: dict[int, str]
    """The value of each string, by the place of its first quote."""
    label: str | None = None
    debug: bool = False
    fault: str | None = None
    """Why `code` may not be what the compiler reads."""
    conditional: bool = False
    """It follows OpenMP's `!$` sentinel."""
    kind: str = ""
    start: int = 0
    """Where the statement begins in `code`, after any construct name."""
    keyword_end: int = 0
    name: str | None = None
    """The construct's name, or the tool that a directive addresses."""
    nested: Unit | None = None
    """The interface block or type definition that it opens."""

    @property
    def span(self) -> Span:
        return self.locate(self.places[0], self.places[-1] + 1)

    @property
    def text(self) -> str:
        return " ".join(self.written.split())

    @property
    def whole(self) -> Fragment:
        return Fragment(self, self.start, self.code[self.start :])

    @property
    def rest(self) -> Fragment:
        """What follows the keyword."""
        return Fragment(self, self.keyword_end, self.code[self.keyword_end :])

    def copy(self) -> Line:
        return Line(*_FIELDS(self))

    def check(self) -> None:
        if self.fault:
            raise Unreadable(self.fault)


_FIELDS = attrgetter(*(each.name for each in fields(Line)))


@dataclass(slots=True, eq=False)
class Fragment:
    """A stretch of a statement's code."""

    line: Line
    start: int
    code: str

    @property
    def span(self) -> Span:
        places = self.line.places
        return self.line.locate(places[self.start], places[self.start + len(self.code) - 1] + 1)

    @property
    def text(self) -> str:
        columns = list(compress(count(), self.line.kept))
        first, last = columns[self.start], columns[self.start + len(self.code) - 1]
        return " ".join(self.line.written[first : last + 1].split())

    def string_at(self, index: int) -> str:
        return self.line.strings.get(self.line.places[self.start + index], "")

    def cut(self, start: int, end: int | None = None) -> Fragment:
        return Fragment(self.line, self.start + start, self.code[start:end])

    def without(self, prefix: str) -> Fragment:
        return self.cut(len(prefix)) if self.code.startswith(prefix) else self

    def name(self) -> tuple[str, Fragment]:
        """The leading name, and what follows it."""
        found = _NAME.match(self.code)
        if found is None:
            raise self.unexpected("a name")
        return found[0], self.cut(found.end())

    def only_name(self) -> str:
        if not _NAME.fullmatch(self.code):
            raise self.unexpected("a name")
        return self.code

    def keyword(self) -> tuple[str | None, Fragment]:
        """The two sides of `keyword=value`."""
        found = _KEYWORD.match(self.code)
        return (found[1], self.cut(found.end())) if found else (None, self)

    def group(self) -> tuple[Fragment, Fragment]:
        """What is inside the leading parentheses, and what follows them."""
        if not self.code.startswith("("):
            raise self.unexpected("'('")
        end = closing(self.code, 0)
        if end < 0:
            raise Unreadable("a parenthesis is not closed")
        return self.cut(1, end), self.cut(end + 1)

    def inside(self) -> Fragment:
        """What is inside the parentheses that make up the whole."""
        inner, rest = self.group()
        rest.expect_nothing()
        return inner

    def split(self, separator: str = ",") -> list[Fragment]:
        """The parts between separators that lie outside all brackets."""
        code, parts = self.code, []
        if separator not in code:
            return [self] if code else []
        begin = position = depth = 0
        nests = "(" in code or "[" in code
        for piece in code.split(separator):
            position += len(piece)
            if nests:
                depth += piece.count("(") + piece.count("[") - piece.count(")") - piece.count("]")
            if depth == 0 or position == len(code):
                parts.append(Fragment(self.line, self.start + begin, code[begin:position]))
                begin = position + len(separator)
            position += len(separator)
        return parts

    def partition(self, separator: str) -> tuple[Fragment, Fragment | None]:
        """The two sides of the first separator outside all brackets."""
        if separator in self.code and len(parts := self.split(separator)) > 1:
            return parts[0], self.cut(len(parts[0].code) + len(separator))
        return self, None

    def expect_nothing(self) -> None:
        if self.code:
            raise self.unexpected("nothing more")

    def unexpected(self, wanted: str) -> Unreadable:
        found = f"'{self.text[:30]}'" if self.code else "nothing"
        hint = "; if that is a macro, give -D or the folder of its header" * (self.code[:1] == "_")
        return Unreadable(f"expected {wanted}, but found {found}{hint}")


@dataclass(eq=False)
class Unit:
    kind: str
    """A unit's keyword; `procedure` for a separate module procedure; `interface` or `type`."""
    name: str
    header: Line
    parameters: list[str] = field(default_factory=list)
    prefixes: frozenset[str] = frozenset()
    result: str | None = None
    result_type: tuple[Fragment, Fragment] | None = None
    """The type before FUNCTION, and any `*8` after the name."""
    binding: str | None = None
    """The key under which BIND(C) makes it known."""
    parent: str | None = None
    """The module or submodule that a submodule extends."""
    headed: bool = True
    """False for a main program without PROGRAM, whose `header` is its first statement."""
    lines: list[Line] = field(default_factory=list)
    directives: list[Line] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    end: Line | None = None
    last: Line | None = None
    """Its last statement: END, unless that is missing."""

    def every_line(self) -> Iterator[Line]:
        """Of its own, with those of its types and interface blocks."""
        yield from (
            self.header,
            *self.lines,
            *self.directives,
            *filter(None, [self.end, self.last]),
        )
        for nested in (line.nested for line in self.lines if line.nested):
            for unit in (nested, *nested.units):
                yield from unit.every_line()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def closing(code: str, opening: int) -> int:
    """The index of the parenthesis that closes the one at `opening`, or -1."""
    depth, position = 0, opening
    while (end := code.find(")", position)) >= 0:
        depth += code.count("(", position, end) - 1
        if depth == 0:
            return end
        position = end + 1
    return -1
