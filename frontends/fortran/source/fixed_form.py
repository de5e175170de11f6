"""Finds the statements of fixed-form text: columns, tabs, continuations and sequence numbers."""

import re
from collections.abc import Iterator

from naraview.frontends.fortran.source.drafts import SENTINELS, Draft, strip_comment
from naraview.frontends.options import ReadOptions
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Locate

STANDARD_WIDTH = 72
PARTLY_DEBUG = "only some of its lines have a D in column 1; give --debug-lines code or comments"
_NOT_COMMENT = re.compile(r"\n(?![cC*!](?!\$))([^\n]+)")
_SENTINEL = re.compile(rf"(?:[c*]|[ \t]*!)\$({SENTINELS})", re.IGNORECASE)
_CONDITIONAL = re.compile(r"[cC*!]\$(?:[ \d]{3}|[ \d]{0,2}\t)")
_TAB_FORMAT = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_SEQUENCE_FIELD = re.compile(r"[\w .$/#-]{1,8}")
_NUMBERED_LINE = re.compile(r"^.{72}[\w .$/#-]{0,7}\d *$", re.MULTILINE)
_FREE_STATEMENT = re.compile(
    r"\s*(subroutine|program|module|function|end\w*|implicit|use|integer|real|do|if|call)\b",
    re.IGNORECASE,
)
_FREE_FORM = "this looks like free form; give --form free, or name the file .f90"


def fixed_drafts(text: str, options: ReadOptions, locate: Locate) -> Iterator[Draft]:
    """Statements and directives, in the order in which they begin."""
    width = STANDARD_WIDTH if options.line_length is None else options.line_length
    scanner = _Scanner(text, options, width, locate)
    for found in _NOT_COMMENT.finditer("\n" + text):
        scanner.take(found.start(), found[1].rstrip())
    scanner.expect_no_ampersand()
    return iter(scanner.drafts)


class _Scanner:
    def __init__(self, text: str, options: ReadOptions, width: int, locate: Locate) -> None:
        self.text = text
        self.options = options
        self.field = width - 6 if width else len(text)
        """How many columns a line has for its statement."""
        self.padding = width - 6 if 0 < width < 1000 else 0
        self.locate = locate
        self.drafts: list[Draft] = []
        self.statement: Draft | None = None
        self.ampersand: int | None = None
        """Where the last line ended with `&`, which only a continuation line can excuse."""
        self.numbered: bool | None = None

    def take(self, offset: int, line: str) -> None:
        debug = conditional = False
        if "$" in line and (sentinel := _SENTINEL.match(line)):
            self._take_directive(offset, line, sentinel)
            return
        first = line[:1]
        if first != " " and first:
            if first in "cC*!":
                if not _CONDITIONAL.match(line):
                    return
                conditional, line = True, "  " + line[2:]
            elif first in "dD" and not _FREE_STATEMENT.match(line):
                if self.options.debug_lines == "comments":
                    return
                debug, line = self.options.debug_lines != "code", " " + line[1:]
        stripped = line.lstrip()
        if not stripped or (stripped[0] == "!" and not line.startswith("     !")):
            return
        if "\t" in line[:6] and (tabbed := _TAB_FORMAT.match(line)):
            label, continues, column = tabbed[1], bool(tabbed[2]), tabbed.end()
        else:
            label, continues, column = line[:5], line[5:6] not in " 0", 6
        body, fault = line[column:], None
        if len(body) > self.field:
            body, fault = self._clip(body)
        labelled = label != "     " and bool(label.strip())
        if labelled and (continues or not label.replace(" ", "").isdecimal()):
            if _FREE_STATEMENT.match(line):
                raise Unreadable(_FREE_FORM, self.locate(offset, offset + 1))
            fault = "columns 1 to 5 must hold a label or nothing; for free form give --form free"
            body, column, continues, labelled = line, 0, False, False
        if continues and self.statement:
            self.ampersand = None
            if debug != self.statement.debug:
                fault = PARTLY_DEBUG
            self.statement.pieces.append((offset + column, body))
            self.statement.fault = self.statement.fault or fault
        elif labelled or body.strip():
            self.expect_no_ampersand()
            pieces = [(offset, label)] if labelled else []
            pieces.append((offset + column, body))
            self.statement = Draft(pieces, None, debug, conditional, fault, self.padding)
            self.drafts.append(self.statement)
        if "&" in body:
            self._drop_ampersand(offset + column, body)

    def expect_no_ampersand(self) -> None:
        if self.ampersand is not None:
            raise Unreadable(_FREE_FORM, self.locate(self.ampersand, self.ampersand + 1))

    def _drop_ampersand(self, offset: int, body: str) -> None:
        """Includes written for both forms end a continued line with `&`."""
        assert self.statement is not None
        code, quote = strip_comment(body)
        if not quote and code.rstrip().endswith("&"):
            if not any("'" in text or '"' in text for _, text in self.statement.pieces[:-1]):
                self.ampersand = offset
            self.statement.pieces[-1] = (offset, code.rstrip()[:-1])

    def _clip(self, body: str) -> tuple[str, str | None]:
        """The statement's field, or the whole line and a fault if what follows may be code."""
        field, tail = body[: self.field], body[self.field :]
        if (
            self.options.line_length is not None
            or strip_comment(body)[0][self.field :].strip() in ("", "&")
            or self._is_sequence_number(field, tail)
        ):
            return field, None
        return body, (
            f"text runs past column {STANDARD_WIDTH}; give --line-length 132 to read it, "
            f"or --line-length {STANDARD_WIDTH} to ignore it"
        )

    def _is_sequence_number(self, field: str, tail: str) -> bool:
        if not _SEQUENCE_FIELD.fullmatch(tail):
            return False
        if field.endswith("  ") and tail.replace(" ", "").isalnum() and tail[-1].isdigit():
            return True
        if self.numbered is None:
            numbered = len(_NUMBERED_LINE.findall(self.text))
            self.numbered = 2 * numbered > len(_NOT_COMMENT.findall("\n" + self.text))
        return self.numbered

    def _take_directive(self, offset: int, line: str, sentinel: re.Match[str]) -> None:
        tool, column = sentinel[1].lower(), sentinel.end()
        if tool != "naraview" and len(line) > STANDARD_WIDTH:
            line = line[:6] + self._clip(line[6:])[0]
        previous = self.drafts[-1] if self.drafts else None
        mark = line[column : column + 1]
        body = line[column + 1 :].partition("!")[0]
        piece = (offset + column + 1, body.rstrip().removesuffix("&") + " ")
        if mark not in " \t0" and previous and previous.tool == tool:
            previous.pieces.append(piece)
        else:
            self.drafts.append(Draft([(offset + len(line) - len(line.lstrip()), ""), piece], tool))
