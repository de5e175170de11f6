"""What the names in a piece of text may expand to, in any build."""

import re
from collections.abc import Iterable
from functools import lru_cache

from naraview.frontends.c.source.unit import code_of
from naraview.frontends.project import Project

_DEFINITION = re.compile(r"(?m)^[ \t\ufeff]*#[ \t]*define[ \t]+([\w$]+)((?:\\\r?\n|.)*)")
_WORD = re.compile(r"[\w$]+")
_UNSIGNED = re.compile(
    r"sizeof|offsetof|unsigned|size_t|uint\w+_t|\d\w*[uU][lL]*|0[xX][89a-fA-F]\w{7}"
)


class Macros:
    def __init__(self, project: Project) -> None:
        self._bodies: dict[str, list[str]] = {}
        files = (file for file in project.files.values() if file.language == "c")
        found = [each for file in files for each in _DEFINITION.findall(code_of(file))]
        for name, body in (*found, *(each.partition("=")[::2] for each in project.options.defines)):
            self._bodies.setdefault(name.partition("(")[0], []).append(body.strip())
        self._in_the_text = {name for name, _ in found}

    def words_behind(self, words: Iterable[str]) -> set[str]:
        """These words, and those of the macros that they name, to any depth."""
        found, pending = set(), list(words)
        while pending:
            if (word := pending.pop()) not in found:
                found.add(word)
                pending += _WORD.findall(" ".join(self._bodies.get(word, ())))
        return found

    def is_number(self, name: str) -> bool:
        """Whether each definition is one signed number."""
        return name in self._in_the_text and all(map(str.isdecimal, self._bodies[name]))

    def may_be_unsigned(self, text: str) -> bool:
        return any(map(_UNSIGNED.fullmatch, self.words_behind(_WORD.findall(text))))


macros_of = lru_cache(maxsize=2)(Macros)
