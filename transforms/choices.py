"""What the `-D` options of other builds may choose: macros, named constants and directives."""

import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache

from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.edits import Refusal
from naraview.transforms.macros import WORD, Conditional, code_in, constants_in, macros_of
from naraview.transforms.pinning import DEFINED, value_of

SMALLEST_SIZE = 8
"""A macro with a smaller value is taken for a switch or an offset."""
REAL = re.compile(r"\(?-?(?:\d*\.\d|\d+\.|\d+[eEdD])[-+\w]*\)?|float|double")
_OPENMP_LINE = re.compile(
    r"(?im)^[ \t]*(?:[!c*]\$|#[ \t]*pragma[ \t]+)omp[ \t]*(?:parallel|do|for|simd|target|teams)"
)
_CHANGES_STORAGE = re.compile(r"(?i)\b(?:threadprivate|_Thread_local|__thread)\b|\bunion\s*#")
_PLAIN_FORTRAN = (".f", ".for", ".f90", ".f95", ".f03", ".f08")


class Choices:
    def __init__(self, project: Project) -> None:
        self._project, self._macros = project, macros_of(project)
        self.words, self._has_cpp = cache(self._words_in), cache(project.is_preprocessed)
        self.choosing = cache(self._choosing_in)
        self.deciding: dict[str, set[str]] = {}
        """For each macro that builds may define otherwise, those that decide how."""
        for name in (WORD.findall(each)[0] for each in project.options.defines):
            self.deciding[name] = {name}
        for each in self._macros.conditionals:
            for name in each.defines | self._macros.included_by(each):
                self.deciding.setdefault(name, set()).update(each.macros)
        for routine in project.routines if self.deciding else ():
            for name in self.deciding.keys() & WORD.findall(routine.header.text):
                if routine.name in (body.strip() for body in self._macros.bodies.get(name, ())):
                    del self.deciding[name]  # it only spells the routine's name for a linker
        self.sizes = set(filter(self._is_size, self.deciding))

    def sizes_in(self, span: Span) -> set[str]:
        return self.words(span) & self.sizes

    def check_testable(self, span: Span) -> None:
        """A real that `-D` sets, and that a test in the loop compares."""
        name = span.text
        if name in self.sizes and name in self.deciding[name]:
            if any(REAL.fullmatch(body.strip()) for body in self._macros.bodies[name]):
                raise Refusal(f"other builds may give {name} another value, which no #if can test")

    def sizing(self, span: Span) -> set[str]:
        """The macros that decide its sizes."""
        return self.choosing(span).union(*(self.deciding[name] for name in self.sizes_in(span)))

    def _choosing_in(self, span: Span) -> set[str]:
        """The macros that decide the values of its named constants."""
        behind = self._macros.words_in_constants(self.words(span))
        chosen = (self.chosen.get(word.lower(), ()) for word in self.words(span) | behind)
        return set().union(*chosen, *(self.deciding[name] for name in behind & self.sizes))

    @cached_property
    def directed(self) -> dict[SourceFile, list[Conditional]]:
        """The conditionals that hold a directive which this build leaves out."""
        seen = {
            (each.span.file, each.span.line)
            for r in self._project.routines
            for each in r.directives
        }
        found = defaultdict[SourceFile, list[Conditional]](list)
        for each in self._macros.conditionals:
            file, starts = each.span.file, _OPENMP_LINE.finditer(each.span.text)
            if any((file, file.line_of(each.span.start + it.end())) not in seen for it in starts):
                found[file].append(each)
        return found

    @cached_property
    def storing(self) -> list[tuple[Conditional, set[str]]]:
        """Those that make variables thread-local or overlapping, with the words they bear on."""
        found = []
        for each in (each for each in self._macros.conditionals if each.macros):
            text = each.span.file.text
            for mark in _CHANGES_STORAGE.finditer(code_in(each.span)):
                start = each.span.start + mark.end()
                end = text.find(")" if mark[0].lower() == "threadprivate" else ";", start)
                found.append((each, set(WORD.findall(text[start:end].lower()))))
        return found

    @cached_property
    def chosen(self) -> dict[str, set[str]]:
        """The named constants that an `#if` defines, each with its macros."""
        found = defaultdict[str, set[str]](set)
        for each in self._macros.conditionals:
            for name, _ in constants_in(each.span):
                found[name] |= each.macros
        return found

    def behind(self, name: str) -> set[str]:
        named = self._macros.words_behind([name]).intersection(self.deciding)
        deciding = {each for word in named for each in self.deciding[word]}
        return deciding | (self._macros.tested_through(name) if name in self._tested else set())

    @cached_property
    def _tested(self) -> set[str]:
        """The macros whose values some `#if` uses."""
        tests = (DEFINED.sub("", test) for each in self._macros.conditionals for test in each.tests)
        return self._macros.words_behind(WORD.findall(" ".join(tests)))

    def _is_size(self, name: str) -> bool:
        bodies = [body.strip() for body in self._macros.bodies.get(name, [""])]
        return all(
            (value_of(body) or 0) >= SMALLEST_SIZE or REAL.fullmatch(body) for body in bodies
        )

    def is_preprocessed(self, span: Span) -> bool:
        """Plain Fortran may use the name of one of C's macros."""
        is_plain = span.file.language != "c" and span.file.path.endswith(_PLAIN_FORTRAN)
        return not is_plain or self._has_cpp(span.file)

    def _words_in(self, span: Span) -> set[str]:
        return self._macros.words_behind(WORD.findall(code_in(span)))


choices_of = lru_cache(maxsize=2)(Choices)
