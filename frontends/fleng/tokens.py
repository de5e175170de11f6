"""Text to tokens, a clause at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from naraview.frontends.source import SourceFile, Span

SYMBOLS = r"[-+*/\\^<>=~:.?@#&$]"

_TOKEN = re.compile(
    rf"""
      (?P<space>    [\s\ufeff\x1a]+ | %[^\r\n]* | /\*.*?\*/ )
    | (?P<unclosed> /\*.* )
    | (?P<end>      \. (?= [\s%\x1a] | /\* | \Z ) )
    | (?P<float>    [0-9]+ (?: \.[0-9]+ (?:[eE][-+]?[0-9]+)? | [eE][-+]?[0-9]+ ) )
    | (?P<code>     0' (?: \\. | '' | [^\\] ) )
    | (?P<radix>    [0-9][0-9]?'[0-9a-zA-Z]+ )
    | (?P<integer>  0x[0-9a-fA-F]+ | [0-9]+ )
    | (?P<word>     [^\W\d]\w* )
    | (?P<quoted>   ' (?> (?: [^'\\\r\n] | \\. | '' )* ) ' )
    | (?P<string>   " (?> (?: [^"\\\r\n] | \\. | "" )* ) " )
    | (?P<symbol>   (?: (?!/\*) {SYMBOLS} )+ | [!;] )
    | (?P<mark>     [][(){{}},|] )
    | (?P<stray>    . )
    """,
    re.VERBOSE | re.DOTALL,
)

ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}


class Token(NamedTuple):
    kind: str
    text: str
    span: Span


def sentences(file: SourceFile) -> Iterator[list[Token]]:
    """The tokens up to each full stop. The last token of each is `end`, or `eof`."""
    tokens: list[Token] = []
    for found in _TOKEN.finditer(file.text):
        if found.lastgroup != "space":
            tokens.append(Token(found.lastgroup or "", found[0], Span(file, *found.span())))
        if found.lastgroup == "end":
            yield tokens
            tokens = []
    if tokens:
        yield [*tokens, Token("eof", "", tokens[-1].span)]


def unescape(text: str, quote: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return ESCAPES.get(escape[1], escape[1]) if escape[1] else quote

    return re.sub(rf"\\(.)|{quote}{quote}", character, text, flags=re.DOTALL)


def is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()
