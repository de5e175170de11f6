"""A file's statements as they stand in its text, before any macro or include is expanded."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from naraview.frontends.fortran.source.fixed_form import STANDARD_WIDTH
from naraview.frontends.fortran.source.free_form import FREE_WIDTH
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.fortran.source.statements import statements_in, with_plain_line_ends
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Project
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.edits import Refusal

_PREPROCESSOR_LINE = re.compile(r"^#(?:.*\\\n+)*.*", re.MULTILINE)
_LABEL_FIELD = re.compile(r"[\d ]{0,5}\t|.{0,6}")
_FIXED_MARK = re.compile(r"^ {5}([^\s0\w!])", re.MULTILINE)
_NARROW = 80


class Style(NamedTuple):
    upper: bool
    """Of keywords."""
    step: str
    """One level of indentation."""
    comma: str
    equals: str
    end_gap: str
    """Between END and DO."""
    dotted: bool
    """`.gt.` for `>`."""
    mark: str
    """Continues a line of fixed form."""
    width: int
    newline: str


class Listing:
    def __init__(self, file: SourceFile, unlimited: bool) -> None:
        self.file = file
        self.limit = len(file.text) + file.line_length if unlimited else file.line_length
        """The last column that may hold code."""
        self._plain = with_plain_line_ends(file.text)
        text = _PREPROCESSOR_LINE.sub(lambda found: " " * len(found[0]), self._plain)
        options = ReadOptions(line_length=0 if unlimited else file.line_length)
        try:
            lines = statements_in(text, file.fixed_form, options, partial(Span, file))
        except Unreadable as fault:
            raise Refusal(f"{file.path} is readable only after preprocessing") from fault
        self.statements = [line for line in lines if line.kind != "directive"]
        self._starts = [line.places[0] for line in self.statements]

    @cached_property
    def outside_types(self) -> list[Line]:
        """The statements, without those that declare components."""
        found, starts = list[Line](), list[int]()
        for line in self.statements:
            if line.kind == "type":
                starts = [len(found) + 1]
            elif line.kind == "endtype" and starts:
                del found[starts.pop() :]
            found.append(line)
        return found

    def at(self, offset: int) -> Line:
        """The last statement that starts no later."""
        return self.statements[max(0, bisect_right(self._starts, offset) - 1)]

    def between(self, start: int, end: int) -> list[Line]:
        """The statements that start in a stretch."""
        return self.statements[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def touching(self, span: Span) -> list[Line]:
        found = self.between(self.at(span.start).places[0], span.end)
        return [line for line in found if line.places[-1] >= span.start]

    def preprocessor_line(self, span: Span) -> int | None:
        found = _PREPROCESSOR_LINE.search(self._plain, span.start, span.end)
        return self.file.line_of(found.start()) if found else None

    def field_start(self, line: str) -> int:
        """Where a physical line's statement may begin."""
        found = _LABEL_FIELD.match(line) if self.file.fixed_form else None
        return found.end() if found else 0

    def room(self, line: str, width: int) -> int:
        """How many characters a line that starts like this may hold."""
        return width - 6 + self.field_start(line) if self.file.fixed_form else width

    def margin(self, statement: Line) -> str:
        """The blanks that start another statement at the same depth."""
        start = self.file.line_starts[statement.span.line - 1]
        lead = self._plain[start : self.between(start, statement.places[-1] + 1)[0].places[0]]
        lead = lead.lstrip("\n")
        if "\t" in lead:
            return re.sub(r"\S", "", lead)
        return " " * len(lead) if lead.strip() or not self.file.fixed_form else lead.ljust(6)

    @cached_property
    def style(self) -> Style:
        file, statements = self.file, self.statements
        loops = [at for at, line in enumerate(statements[:-1]) if line.kind == "do"]
        headers = [statements[at].written for at in loops]
        code = "\n".join(line.written for line in statements)

        def mostly(pattern: str, otherwise: str, text: str = code) -> bool:
            return len(re.findall(pattern, text)) > len(re.findall(otherwise, text))

        steps: Counter[str] = Counter()
        for at in loops:
            outer, inner = self.margin(statements[at]), self.margin(statements[at + 1])
            if inner.startswith(outer) and inner != outer:
                steps[inner[len(outer) :]] += 1
        marks = Counter([*_FIXED_MARK.findall(self._plain), "&"])
        longest = max(map(len, self._plain.split("\n")))
        newline = re.search(r"\r\n?|\n", file.text)
        return Style(
            upper=mostly(r"\b(?:DO|END|IF|CALL)", r"\b(?:[dD]o|[eE]nd|[iI]f|[cC]all)"),
            step=steps.most_common(1)[0][0] if steps else "   " if file.fixed_form else "  ",
            comma="," if mostly(r",\S", ", ", "\n".join(headers)) else ", ",
            equals="=" if mostly(r"=\S", "= ", "\n".join(headers)) else " = ",
            end_gap="" if mostly("(?i)enddo", "(?i)end do") else " ",
            dotted=not mostly("[<>]|[=/]=", r"(?i)\.(?:[gl][te]|eq|ne)\.")
            and (file.fixed_form or mostly(r"(?i)\.(?:[gl][te]|eq|ne)\.", "[<>]|[=/]=")),
            mark=marks.most_common(1)[0][0],
            width=STANDARD_WIDTH if file.fixed_form else min(max(longest, _NARROW), FREE_WIDTH),
            newline=newline[0] if newline else "\n",
        )


def listing_of(project: Project, file: SourceFile) -> Listing:
    return _listing(file, file.fixed_form and project.options.line_length == 0)


@lru_cache(maxsize=64)
def _listing(file: SourceFile, unlimited: bool) -> Listing:
    return Listing(file, unlimited)
