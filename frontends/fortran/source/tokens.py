"""A cursor over the tokens of a fragment."""

import re
from itertools import accumulate

from naraview.frontends.fortran.source.lines import NAME, Fragment
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

END = "\n"
_EXPONENT_AND_KIND = r"(?:[edq][-+]?\d+)?(?:_\w+)?"
_TOKEN = re.compile(
    rf"{NAME}|[-+,):%]|\d+(?:\.(?![a-z]+\.)\d*)?{_EXPONENT_AND_KIND}|\.\d+{_EXPONENT_AND_KIND}"
    r"|\.(?:true|false)\.(?:_\w+)?|\.[a-z]+\.|''|\*\*|/\)|\(/|//(?!\))|[=/<>]=|(?s:.)"
)


class Tokens:
    __slots__ = ("fixed_span", "fragment", "locate", "places", "position", "starts", "tokens")

    def __init__(self, fragment: Fragment, fixed_span: Span | None = None) -> None:
        self.fragment = fragment
        self.tokens: list[str] = _TOKEN.findall(fragment.code)
        self.starts = list(accumulate(map(len, self.tokens), initial=fragment.start))
        self.tokens += (END, END)
        self.position = 0
        self.places = fragment.line.places
        self.locate = fragment.line.locate
        self.fixed_span = fixed_span
        """Stands for every span, while a statement function's body is inlined."""

    def span(self, first: int) -> Span:
        """From a token to the last that has been taken."""
        starts, places = self.starts, self.places
        return self.fixed_span or self.locate(
            places[starts[first]], places[starts[self.position] - 1] + 1
        )

    def take(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if self.tokens[self.position] != token:
            raise self.unexpected(f"'{token}'")
        self.position += 1

    def expect_end(self) -> None:
        if self.tokens[self.position] != END:
            raise self.unexpected("an operator or nothing more")

    def take_name(self) -> str:
        token = self.tokens[self.position]
        if not is_name(token):
            raise self.unexpected("a name")
        self.position += 1
        return token

    def take_string(self) -> str:
        self.expect("''")
        return self.fragment.string_at(self.starts[self.position - 1] - self.fragment.start)

    def remainder(self) -> Fragment:
        return self.fragment.cut(self.starts[self.position] - self.fragment.start)

    def skip_to(self, rest: Fragment) -> None:
        """Move on to where a later part of the fragment begins."""
        while self.starts[self.position] < rest.start:
            self.position += 1

    def unexpected(self, wanted: str) -> Unreadable:
        if self.tokens[self.position] == "'":
            return Unreadable("a string is not closed")
        return self.remainder().unexpected(wanted)


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "$_"
