"""The preprocessor's macros and conditionals, as every build of the sources has them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from naraview.analysis.graphs import reachable
from naraview.frontends import ir
from naraview.frontends.c.source.unit import code_of
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span, decode, with_lower_directives
from naraview.transforms.edits import lines_of

WORD = re.compile(r"[\w$]+")
DIRECTIVE = re.compile(r"(?m)^[ \t\ufeff]*#[ \t]*([a-z]+)[ \t]*((?:\\\r?\n|.)*)")
_INCLUDE_GUARD = re.compile(
    r"\W*if(?:ndef|\s*!\s*defined)\W*([\w$]+)\W*define\s+\1\s*1?\s*\n(?!\s*#\s*(?:endif|else))"
)
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*")
_PARAMETERS = re.compile(r"(?i)\bparameter\b((?:&[^\n]*\n|\n {5}[^\s0]|[^\n])*)")
_ENUMERATION = re.compile(r"\benum\b[\w\s]*\{([^}]*)")
_DEFINED = re.compile(r"([\w$]+)\s*=(?!=)")
_ASKED_ABOUT = re.compile(r"(__has_\w+)\s*\([^()]*\)")
_QUOTED_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"')
_DEFINITIONS = re.compile(r"#[ \t]*define[ \t]+(\w+)|\b(\w+)\s*\([^;{}()]*\)\s*\{")
_NUMBER = re.compile(r"\s*\d+|\s+\(\d+\)")
_UNSIGNED = re.compile(
    r"sizeof|offsetof|unsigned|size_t|uint\w+_t|\d\w*[uU][lL]*|0[xX][89a-fA-F]\w{7}"
)


class Conditional(NamedTuple):
    """From an `#if` to its `#endif`."""

    span: Span
    branches: list[int]
    """Where each starts, and where the `#endif` does."""
    tests: list[str]
    defines: set[str]

    @property
    def macros(self) -> set[str]:
        return _names_in(" ".join(self.tests))


def _names_in(test: str) -> set[str]:
    return set(_NAME.findall(_ASKED_ABOUT.sub(r"\1", test))) - {"defined", "__cplusplus"}


def enumerators_around(span: Span) -> set[str]:
    """Those of C whose values follow what stands there."""
    code = code_of(span.file) if span.file.language == "c" else ""
    opening = code.rfind("{", 0, span.start)
    is_inside = re.search(r"\benum\b[\w\s]*$", code[max(0, opening - 80) : max(0, opening)])
    closing = code.find("}", opening)
    return set(_NAME.findall(code[span.start : closing])) if is_inside else set()


class Macros:
    def __init__(self, project: Project) -> None:
        self.bodies: dict[str, list[str]] = {}
        """Of each definition, with any parameters."""
        self.conditionals: list[Conditional] = []
        """Without the guards of includes."""
        for file in project.files.values():
            definitions, conditionals = _directives_in(file)
            self.conditionals += conditionals
            for name, body in definitions:
                self.bodies.setdefault(name, []).append(body)
        self._files, self._include_dirs = project.files.values(), project.options.include_dirs
        self._in_the_text = set(self.bodies)
        for name, sign, body in (each.partition("=") for each in project.options.defines):
            self.bodies.setdefault(name.partition("(")[0], []).append(body if sign else "1")

    def words_behind(self, words: Iterable[str]) -> set[str]:
        """These words, and those of the macros that they name, to any depth."""
        found, pending = set(), list(words)
        while pending:
            if (word := pending.pop()) not in found:
                found.add(word)
                pending += WORD.findall(" ".join(self.bodies.get(word, ())))
        return found

    def included_by(self, conditional: Conditional) -> set[str]:
        """The macros and functions that the headers define which any of its branches includes."""
        span, found = conditional.span, set[str]()
        folders = (Path(span.file.path).parent, *map(Path, self._include_dirs))
        for name in _QUOTED_INCLUDE.findall(code_in(span)):
            for path in islice(filter(Path.is_file, (each / name for each in folders)), 1):
                found.update(chain(*_DEFINITIONS.findall(decode(path.read_bytes()))))
        return found - {"", "if", "for", "while", "switch"}

    def prefixes_of(self, routine: ir.Routine) -> set[str]:
        """The words, such as `pure`, that a macro may put into its first line."""
        named = self.bodies.keys() & WORD.findall(lines_of(routine.header).text)
        return {word.lower() for word in self.words_behind(named)}

    def tested_through(self, name: str) -> set[str]:
        """What an `#if` on a macro depends on too: `DEBUG`, if it is `(DEBUG + 1)`."""
        found = set[str]()
        for body in self.bodies.get(name, ()) if name in self._in_the_text else ():
            parameters = body.partition(")")[0] if body.startswith("(") else ""
            found |= _names_in(body) - _names_in(parameters)
        return found

    def words_in_constants(self, words: Iterable[str]) -> set[str]:
        """The words and macros that define these named constants, to any depth."""
        constants = self._constants

        def behind(word: str) -> set[str]:
            return self.words_behind(constants.get(word.lower(), ()))

        return set(reachable((each for word in words for each in behind(word)), behind))

    @cached_property
    def _constants(self) -> dict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for file in self._files:
            for name, value in constants_in(Span(file, 0, len(file.text))):
                found[name].update(_NAME.findall(value))
        return found

    def is_number(self, name: str) -> bool:
        """Whether each definition is one signed number."""
        return name in self._in_the_text and all(map(_NUMBER.fullmatch, self.bodies[name]))

    def holds_only_numbers(self, text: str) -> bool:
        """Whether it has macros, and each can stand as an operand."""
        names = self.bodies.keys() & WORD.findall(text)
        return bool(names) and all(map(self.is_number, names))

    def always_starts(self, span: Span, pattern: str) -> bool:
        """Whether a span starts its line with a macro, each of whose bodies starts like this."""
        line = span.file.text[span.file.line_starts[span.line - 1] : span.start]
        name = WORD.match(span.file.text, span.start)
        bodies = self.bodies.get(name[0], ()) if name and not line.strip() else ()
        texts = (body.replace("\\\n", " ") for body in bodies)
        return bool(bodies) and all(re.match(rf"(?:\([^()]*\))?\s*{pattern}", t) for t in texts)

    def takes_arguments(self, name: str) -> bool:
        return all(body.startswith("(") for body in self.bodies[name])

    def may_be_unsigned(self, text: str) -> bool:
        return any(map(_UNSIGNED.fullmatch, self.words_behind(WORD.findall(text))))


macros_of = lru_cache(maxsize=2)(Macros)


def code_in(span: Span) -> str:
    """Without C's comments."""
    if span.file.language == "c":
        return code_of(span.file)[span.start : span.end]
    return with_lower_directives(span.text)


def constants_in(span: Span) -> Iterator[tuple[str, str]]:
    """Fortran's PARAMETERs and C's enumerators: each name in lower case, and its value."""
    pattern = _ENUMERATION if span.file.language == "c" else _PARAMETERS
    for listed in pattern.findall(code_in(span)):
        pieces = _DEFINED.split(re.sub(r"!.*", "", listed))
        yield from zip(map(str.lower, pieces[1::2]), pieces[2::2], strict=True)


def lines_in(span: Span) -> Iterator[tuple[str, int]]:
    """The keyword of each preprocessor line, and its number."""
    for found in DIRECTIVE.finditer(code_in(span)):
        yield found[1], span.file.line_of(span.start + found.start(1))


@lru_cache(maxsize=4096)
def _directives_in(file: SourceFile) -> tuple[list[tuple[str, str]], list[Conditional]]:
    definitions, closed, opened = [], [], list[Conditional]()
    code = code_in(Span(file, 0, len(file.text))) if "#" in file.text else ""
    for found in DIRECTIVE.finditer(code):
        keyword, rest = found[1], found[2].rstrip()
        if keyword in ("define", "undef") and (name := WORD.match(rest)):
            definitions += [(name[0], rest[name.end() :])] * (keyword == "define")
            for each in opened:
                each.defines.add(name[0])
        elif keyword.startswith("if"):
            opened.append(Conditional(Span(file, *found.span()), [], [], set()))
        if opened and keyword.startswith(("if", "el", "endif")):
            opened[-1].branches.append(found.start())
            opened[-1].tests.append(f"defined({rest})" if keyword.endswith("def") else rest)
        if opened and keyword == "endif":
            each = opened.pop()
            each = each._replace(span=each.span._replace(end=found.end()), tests=each.tests[:-1])
            closed += [] if _INCLUDE_GUARD.match(code, each.span.start) else [each]
    return definitions, closed
