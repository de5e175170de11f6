"""A C file as the user wrote it: its tokens and its style."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from naraview.frontends.c.source.syntax import LITERAL
from naraview.frontends.c.source.unit import COMMENT, code_of
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.dialect import Code, Verbatim
from naraview.transforms.edits import Edit, Order, Refusal, spliced

_TOKEN = re.compile(
    rf"(?P<line>^[ \t\ufeff]*#(?:\\\r?\n|[^\n])*)|{LITERAL}|[\w$]+|\+\+|--|->|&&|\|\||<<=?|>>=?|"
    r"[-+*/%&|^<>=!]=|\S",
    re.MULTILINE,
)
_QUALIFIERS = ("const", "static", "extern", "register", "restrict", "volatile")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def rewritten(project: Project, file: SourceFile, edits: Sequence[Edit]) -> str:
    headers = dict.fromkeys(edit for edit in edits if edit.order is Order.HEADER)
    others = [edit for edit in edits if edit not in headers]
    return spliced(Span(file, 0, len(file.text)), [*headers, *others])


def silenced(project: Project, file: SourceFile) -> list[Edit]:
    return []


class Listing:
    """A token is named by its place in `words`."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.code = file, code_of(file)
        found = list(_TOKEN.finditer(self.code))
        self.preprocessor_lines = [Span(file, *each.span()) for each in found if each["line"]]
        tokens = [each for each in found if not each["line"]]
        self.words = [*(token[0] for token in tokens), ""]
        self.starts = [*(token.start() for token in tokens), len(file.text)]
        self.newline = "\r\n" if "\r\n" in file.text else "\n"

    def at(self, offset: int) -> int:
        """The first token that starts here or later."""
        return bisect_left(self.starts, offset)

    def end(self, token: int) -> int:
        return self.starts[token] + len(self.words[token])

    def span(self, first: int, last: int) -> Span:
        return Span(self.file, self.starts[first], self.end(last))

    def text(self, tokens: range) -> str:
        """On one line, without comments."""
        return " ".join(self.code[self.starts[tokens[0]] : self.end(tokens[-1])].split())

    def words_in(self, span: Span) -> list[str]:
        return self.words[self.at(span.start) : self.at(span.end)]

    def closing(self, token: int) -> int:
        depth = 0
        for place in range(token, len(self.words)):
            word = self.words[place]
            depth += (word in _CLOSERS) - (word in _CLOSERS.values())
            if depth <= 0:
                return place
        raise Refusal(f"a bracket at line {self.span(token, token).line} is never closed")

    def split(self, tokens: range, separator: str) -> list[range]:
        """At those outside brackets."""
        pieces, start, place = [], tokens.start, tokens.start
        while place < tokens.stop:
            if self.words[place] == separator:
                pieces.append(range(start, place))
                start = place + 1
            place = self.closing(place) + 1 if self.words[place] in _CLOSERS else place + 1
        return [*pieces, range(start, tokens.stop)]

    def type_of(self, name: int) -> str | None:
        """The one word, besides qualifiers, that gives the type in the declaration of a name."""
        words, place, depth = self.words, name, 0
        while place > 0 and words[place - 1] != ";":
            word = words[place := place - 1]
            depth += (word in _CLOSERS.values()) - (word in _CLOSERS)
            is_declarator = words[place + 1].isidentifier() or words[place + 1] == "*"
            if not depth and word.isidentifier() and word not in _QUALIFIERS and is_declarator:
                before = words[place - 1]
                is_first = not before.isidentifier() or before in _QUALIFIERS
                if before != "=" and (is_first or words[place + 1] != "*"):  # not `= a * b,`
                    return word if is_first else None
            if depth < 0:
                break
        return None

    def starts_line(self, token: int) -> bool:
        start = self.line_start(token)
        return not self.code[start : self.starts[token]].strip() and self._is_clear(start)

    def ends_line(self, token: int) -> bool:
        end = self.line_end(token)
        return not self.code[self.end(token) : end].strip() and self._is_clear(end)

    def line_start(self, token: int) -> int:
        return self.file.line_starts[self.span(token, token).line - 1]

    def line_end(self, token: int) -> int:
        starts, line = self.file.line_starts, self.span(token, token).end_line
        return starts[line] if line < len(starts) else len(self.file.text)

    def margin(self, token: int) -> str:
        line = self.file.line_text(self.span(token, token).line)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def directive_in(self, start: int, end: int) -> Span | None:
        return next((each for each in self.preprocessor_lines if start <= each.start < end), None)

    def laid_out(self, code: Code, margin: str) -> str:
        lines = []
        for line in code:
            text = line.lstrip("\t")
            indented = margin + self.step * (len(line) - len(text)) + text + self.newline
            lines.append(line if isinstance(line, Verbatim) else indented)
        return "".join(lines)

    @cached_property
    def step(self) -> str:
        """The commonest indentation of one level."""
        margins = re.findall(r"(?m)^([ \t]*)[^\s#]", self.code)
        steps = Counter(b[len(a) :] for a, b in pairwise(margins) if b != a and b.startswith(a))
        return steps.most_common(1)[0][0] if steps else "    "

    @cached_property
    def _comments(self) -> list[range]:
        found = (each for each in COMMENT.finditer(self.file.text) if "\n" in each[0])
        return [range(each.start() + 1, each.end()) for each in found]

    def _is_clear(self, line_start: int) -> bool:
        return not any(line_start in comment for comment in self._comments)


listing_of = lru_cache(maxsize=16)(Listing)
