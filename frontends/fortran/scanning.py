"""A file as a flat list of classified statements, after the preprocessor and INCLUDE."""

import os
import re

from naraview.frontends.fortran.names.known_modules import KNOWN_INCLUDES
from naraview.frontends.fortran.source.dec import respelled
from naraview.frontends.fortran.source.fixed_form import STANDARD_WIDTH
from naraview.frontends.fortran.source.free_form import FREE_WIDTH
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.fortran.source.statements import statements_in, with_plain_line_ends
from naraview.frontends.languages import FREE_FORM, extension_of
from naraview.frontends.library import Library
from naraview.frontends.options import ReadOptions
from naraview.frontends.reading import MAX_FILE_BYTES, MAX_NESTING, Reading, Unreadable
from naraview.frontends.source import Locate, SourceFile, Span

Scanned = dict[tuple[SourceFile, bool, ReadOptions], list[Line]]
"""The statements of each include, by form and options, since most are included many times."""

_C_COMMENT = re.compile(r"""^[^!'"\n]*/\*""", re.MULTILINE)
_FIXED_C_COMMENT = re.compile(rf"(?![cC*]){_C_COMMENT.pattern}", re.MULTILINE)
# As under `gfortran -fopenmp`, the build in which an approved loop runs in parallel.
_CPP_FLAGS = ("-traditional-cpp", "-undef", "-nostdinc", "-D__GFORTRAN__=1", "-D_OPENMP=201511")
_CPP_DIRECTIVE = re.compile(r"\n#[ \t]*(?:if|include|define|undef|error)", re.IGNORECASE)
_TEMPLATE = re.compile(r"^[ \t\ufeff]*[#$@]:[a-zA-Z ]|^[^!\n'\"]*[$#@]\{.*\}[$#@]", re.MULTILINE)
_LINE_NUMBERING = re.compile(r"^#[ \t]*(?:line\b|\d)[^\r\n]*", re.MULTILINE)
_SHIFT_JIS_BACKSLASH = re.compile(r"(?<=[^\x00-\x7f])\\(?=[ \t]*\r?$)", re.MULTILINE)


def scan(library: Library, reading: Reading, scanned: Scanned) -> list[Line]:
    """Raises `Unreadable` if nothing of the file can be trusted."""
    scanner = _Scanner(library, reading, scanned)
    file = scanner.file
    if not scanner.needs_preprocessor():
        return respelled(scanner.expand(scanner.lines(file.text, _locator(file)), (file,)))
    from naraview.frontends.preprocess import preprocess

    # Spans must follow this file's own lines, and half a Japanese letter continues no line.
    text = _SHIFT_JIS_BACKSLASH.sub("?", _LINE_NUMBERING.sub("", file.text))
    if is_template(file):
        from naraview.frontends.fortran.templates import expanded_template

        text = expanded_template(file, library, reading)
    expansion = preprocess(
        file, library, reading, _CPP_FLAGS, lambda name: f"      include '{name}'\n", text
    )
    locate = expansion.span
    if is_template(file):  # one line may stand for many, so none may be edited
        locate = lambda start, end: expansion.span(start, end)._replace(exact=False)  # noqa: E731
    return respelled(scanner.expand(scanner.lines(expansion.text, locate), (file,)))


def _locator(file: SourceFile) -> Locate:
    new = tuple.__new__  # skips a named tuple's constructor, which is written in Python
    return lambda start, end: new(Span, (file, start, end, True))


class _Scanner:
    def __init__(self, library: Library, reading: Reading, scanned: Scanned) -> None:
        self.library = library
        self.scanned = scanned
        self.reading = reading
        self.options = options = reading.options
        is_free = extension_of(reading.path) in FREE_FORM
        if extension_of(reading.path) == ".fpp":
            is_free = is_template(SourceFile(reading.path, library.text_of(reading.path)))
        form = options.form or ("free" if is_free else "fixed")
        self.fixed = form == "fixed"
        width = STANDARD_WIDTH if options.line_length is None else options.line_length
        like = SourceFile("", "", "fortran", self.fixed, (self.fixed and width) or FREE_WIDTH)
        self.file = library.open(reading.path, like)
        reading.files[self.file.path] = self.file
        self.included_characters = 0

    def needs_preprocessor(self) -> bool:
        text = self.file.text
        if is_template(self.file):
            return True
        extension = os.path.splitext(self.file.path)[1]
        is_asked = self.options.preprocess or extension == ".fpp" or extension != extension.lower()
        self.reading.is_preprocessed = is_asked or _has_directives(text)
        if not is_asked or _has_directives(text):
            return self.reading.is_preprocessed
        macros = (re.split("[=(]", define)[0] for define in self.options.defines)
        if any(name in text for name in ("__LINE__", "__FILE__", *macros)):
            return True
        return "/*" in text and bool((_FIXED_C_COMMENT if self.fixed else _C_COMMENT).search(text))

    def lines(self, text: str, locate: Locate) -> list[Line]:
        return statements_in(text, self.fixed, self.options, locate)

    def expand(self, lines: list[Line], chain: tuple[SourceFile, ...]) -> list[Line]:
        """With the statements of each include in its place."""
        expanded = []
        for line in lines:
            if line.kind == "include":
                expanded += self._included(line, chain)
            else:
                expanded.append(line)
        return expanded

    def _included(self, line: Line, chain: tuple[SourceFile, ...]) -> list[Line]:
        name = line.name = line.rest.string_at(0).strip() if line.rest.code == "''" else ""
        folders = [os.path.dirname(file.path) for file in (line.span.file, self.file)]
        path = self.library.find_include(name, [*folders, *self.options.include_dirs])
        try:
            line.check()
            if path and name:
                lines = self._read_include(path, chain)
                for included in lines if line.debug else ():
                    included.debug = True
                return lines
            if name.lower() in KNOWN_INCLUDES:
                return [line]
            message = f"cannot find the include '{name}'; give its folder with -I"
            self.reading.report(line.span, message, is_gap=True)
        except Unreadable as fault:
            place = f" (line {fault.span.line})" if fault.span else ""
            message = f"cannot read the include '{name}'{place}: {fault.reason}"
            self.reading.report(line.span, message)
        line.kind, line.fault = "missinginclude", message
        return [line]

    def _read_include(self, path: str, chain: tuple[SourceFile, ...]) -> list[Line]:
        file = self.library.open(path, self.file)
        self.reading.files[file.path] = file
        if file in chain:
            raise Unreadable("it includes itself")
        if len(chain) > MAX_NESTING:
            raise Unreadable(f"includes nest more than {MAX_NESTING} deep")
        # Each counts for something, or small files that include each other twice never end.
        self.included_characters += max(len(file.text), 1000)
        if self.included_characters > MAX_FILE_BYTES:
            raise Unreadable(f"includes add more than {MAX_FILE_BYTES >> 20} MiB; split the file")
        key = (file, self.fixed, self.options)
        if key not in self.scanned:
            if _has_directives(file.text):
                raise Unreadable("it has preprocessor lines; include it with #include")
            self.scanned[key] = self.lines(file.text, _locator(file))
        return self.expand([line.copy() for line in self.scanned[key]], (*chain, file))


def _has_directives(text: str) -> bool:
    return "#" in text and bool(_CPP_DIRECTIVE.search("\n" + with_plain_line_ends(text)))


def is_template(file: SourceFile) -> bool:
    """Templates of fypp are also named .fpp and .F90."""
    is_marked = any(mark in file.text for mark in ("#:", "$:", "@:", "${"))
    return extension_of(file.path) == ".fypp" or (is_marked and bool(_TEMPLATE.search(file.text)))
