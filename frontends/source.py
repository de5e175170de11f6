"""The user's files, and places in them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from naraview.frontends.rules import RULES, Rules


def decode(content: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever their encoding."""
    return content.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def readable(text: str, encoding: str | None) -> str:
    """What `decode` gave, as its author wrote it. Only for showing: offsets go by bytes."""
    return encode(text).decode(encoding, "surrogateescape") if encoding else text


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: str
    text: str
    """Exactly what is on disk, line ends and byte-order mark included."""
    language: Literal["fortran", "c", "fleng"] = "fortran"
    fixed_form: bool = False
    line_length: int = 132
    encoding: str | None = None

    @cached_property
    def rules(self) -> Rules:
        return RULES[self.language]

    @cached_property
    def line_starts(self) -> list[int]:
        return [
            0,
            *map(re.Match.end, re.finditer(r"\r\n?|\n" if "\r" in self.text else "\n", self.text)),
        ]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_text(self, line: int) -> str:
        starts = self.line_starts
        end = starts[line] if line < len(starts) else len(self.text)
        return self.text[starts[line - 1] : end].rstrip("\r\n")

    def shown_line(self, line: int) -> str:
        return readable(self.line_text(line), self.encoding)

    def shown_column(self, line: int, offset: int) -> int:
        """How many characters of `shown_line` stand before an offset."""
        before = self.line_text(line)[: max(offset - self.line_starts[line - 1], 0)]
        return len(readable(before, self.encoding))

    @cached_property
    def encoding_note(self) -> str:
        """Says so if some of the text cannot be shown."""
        try:
            encode(self.text).decode(self.encoding or "utf-8")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return (
                f"{self.path}:{line} is not {self.encoding or 'UTF-8'} text. To show it, name its "
                'encoding with --encoding, or in naraview.toml: encoding = "shift_jis"'
            )
        return ""

    def __reduce__(self) -> tuple[object, ...]:
        form = self.language, self.fixed_form, self.line_length, self.encoding
        return SourceFile, (self.path, self.text, *form)

    def __repr__(self) -> str:
        return f"SourceFile({self.path!r})"


class Span(NamedTuple):
    """The characters `file.text[start:end]`."""

    file: SourceFile
    start: int
    end: int
    exact: bool = True
    """False where the text only stands for the node, as a macro's name does: never edit it."""

    @property
    def line(self) -> int:
        return self.file.line_of(self.start)

    @property
    def end_line(self) -> int:
        return self.file.line_of(max(self.start, self.end - 1))

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    def __reduce__(self) -> tuple[object, ...]:
        return Span, self[:]


Locate = Callable[[int, int], Span]
"""Where a stretch of some derived text came from."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that could not be read. Line 0 means the whole file."""

    file: str
    line: int
    message: str
    is_gap: bool = False
    """A module, header or macro is not there, and nothing is wrong with the text itself."""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}"


def with_lower_directives(text: str) -> str:
    """Intel's preprocessor for Fortran also takes `#DEFINE`."""
    keyword = r"(?im)^#[ \t]*(?:if|ifn?def|else|elif|endif|include|define|undef|error)\b"
    return re.sub(keyword, lambda found: found[0].lower(), text) if "#" in text else text
