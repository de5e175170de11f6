"""The system's headers. Only the declarations that a program uses are ever parsed."""

import re
from collections.abc import Callable
from functools import lru_cache

from naraview.frontends.c.source.syntax import LITERAL

_BREAK = re.compile(rf"{LITERAL}|\)\s*\{{|[;{{}}]")
_WORD = re.compile(r"[A-Za-z_]\w*")
_TYPEDEF_NAME = re.compile(
    r"\(\s*\*\s*(\w+)\s*\)\s*\([^{}]*$|(\w+)\s*(?:\[[^;{}]*|\([^;{}]*|__attribute__[^;{}]*)?;$"
)
_PRAGMA = re.compile(r"^#.*", re.MULTILINE)


def split_output(output: str, is_users: Callable[[str], bool]) -> tuple[str, str]:
    """The preprocessor's output without the system's headers, and their text."""
    own: list[str] = []
    system: list[str] = []
    headers: set[str] = set()
    for piece in f"\n{output}".split("\n# ")[1:]:
        marker, _, text = piece.partition("\n")
        name, _, flags = marker.partition('"')[2].rpartition('"')
        if flags.startswith(" 1 3") and name not in headers and not is_users(name):
            headers.add(name)
        if name in headers:
            system.append(text)
        else:
            own.append(f"# {piece}")
    return "\n".join(own), "\n".join(system)


class Headers:
    def __init__(self, text: str) -> None:
        self._mentions: dict[str, list[str]] = {}
        self.types: set[str] = set()
        for declaration in _declarations(_PRAGMA.sub("", text)):
            for word in set(_WORD.findall(declaration)):
                self._mentions.setdefault(word, []).append(declaration)
            if declaration.startswith("typedef") and (name := _TYPEDEF_NAME.search(declaration)):
                self.types.add(name[1] or name[2])

    def mentioning(self, name: str) -> list[str]:
        return self._mentions.get(name, [])


headers_in = lru_cache(maxsize=16)(Headers)


def _declarations(text: str) -> list[str]:
    """A function's body is left out."""
    found, start, depth, body = [], 0, 0, None
    for mark in _BREAK.finditer(text):
        last = mark[0][-1]
        if last == "{":
            is_body = not depth and mark[0] != "{" and "typedef" not in text[start : mark.end()]
            body = mark.start() + 1 if is_body else body
            depth += 1
        elif last == "}":
            depth -= 1
        if not depth and (last == ";" or (last == "}" and body)):
            found.append(
                text[start:body].strip() + ";" if body else text[start : mark.end()].strip()
            )
            start, body = mark.end(), None
    return found
