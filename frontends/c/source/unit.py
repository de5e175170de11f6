"""One C file with all that it includes: its tree, its directives and the system's headers."""

import os
import re
from functools import lru_cache

from naraview.frontends.c.source.known_headers import KNOWN, MISSING, stand_in
from naraview.frontends.c.source.syntax import LITERAL, TYPEOF, Syntax
from naraview.frontends.c.source.system import headers_in, split_output
from naraview.frontends.ir import Directive
from naraview.frontends.ir.directives import TOOLS
from naraview.frontends.library import Library
from naraview.frontends.preprocess import c_flags, preprocess
from naraview.frontends.reading import Reading
from naraview.frontends.source import SourceFile, Span

_PLAINER = (
    *("__extension__=", "__restrict=restrict", "__restrict__=restrict", "__signed__=signed"),
    *("__inline=", "__inline__=", "__const=const", "__volatile__=volatile", "_Noreturn="),
    *(
        "_Static_assert(...)=",
        "_Alignas(...)=__attribute__((aligned))",
        "_Thread_local=__thread",
        "__int128=long long long",
    ),
    *("__builtin_va_arg(list,type)=(*(type*)__builtin_va_arg())", "__NO_CTYPE"),
    *("__builtin_offsetof(...)=__builtin_offsetof()", "_Atomic(type)=type volatile"),
    *(
        f"{word}(...)=enum {TYPEOF} {{_ = sizeof(__VA_ARGS__)}}"
        for word in ("typeof", "__typeof", "__typeof__", "typeof_unqual")
    ),
    "_Complex=unsigned",  # which no real type can be
)
"""What the grammar lacks, in words that it has."""
COMMENT = re.compile(rf"{LITERAL}|(/\*(?s:.*?)(?:\*/|\Z)|//(?:\\\r?\n|[^\r\n])*)")
_ASSUMPTION = re.compile(r"/[/*]+\s*\$?naraview\b:?((?s:.*?))(?:\*/)?")
_PRAGMA = re.compile(r"^[ \t]*#[ \t]*\w*[ \t]*(\w*)(.*)", re.MULTILINE)
_SPEAKS_OPENMP = re.compile(r'pragma[ \t(]+"?omp\b', re.IGNORECASE)
_THREADPRIVATE = re.compile(r"\bomp[ \t]+threadprivate\b")
_EXPANDING = ("-fopenmp", "-fopenacc", "-U_OPENACC")
"""These expand the macros in directives. The first also defines `_OPENMP`."""
_CONTINUED = re.compile(r"(?:\\[ \t]*\r?\n|[^\r\n])*")


@lru_cache(maxsize=32)
def code_of(file: SourceFile) -> str:
    """The text, with blanks for comments."""
    return COMMENT.sub(lambda it: re.sub(r"[^\r\n]", " ", it[0]) if it[1] else it[0], file.text)


def display(span: Span) -> str:
    text = " ".join(code_of(span.file)[span.start : span.end].split())
    return text.removesuffix(";").rstrip()


class Unit:
    def __init__(self, file: SourceFile, library: Library, reading: Reading) -> None:
        self.file = file
        self.reading = reading
        self._pragmas: list[tuple[str, str, Span, int]] = []
        options = reading.options
        folders = (os.path.dirname(file.path), *options.include_dirs, *library.folders)
        self._folders = tuple(os.path.realpath(folder) + os.sep for folder in folders)
        self.headers = headers_in("")
        self.is_whole = True
        self.prefixes: list[str] = []
        """Patterns for the names in the libraries that it includes, and that are not there."""
        flags = [
            "-xc",
            "-ftrack-macro-expansion=0",
            *_EXPANDING,
            *(f"-D{word}" for word in _PLAINER),
        ]
        self._packs = any(flag.startswith("-fpack-struct") for flag in options.dialect)
        flags += c_flags(options)
        for serial in ([] if _SPEAKS_OPENMP.search(file.text) else ["-U_OPENMP"], []):
            self._expansion = preprocess(
                file,
                library,
                reading,
                [*serial, *flags],
                stand_in,
                sift=self._sift,
                code_of=code_of,
            )
            if not (
                serial and any(_THREADPRIVATE.search(it.text) for it in reading.files.values())
            ):
                break
        text = _PRAGMA.sub(self._take_pragma, self._expansion.text)
        self.syntax = Syntax(text, self._expansion.span, self.headers.types, self._packs)
        self.syntax.dialect = options.dialect
        self.directives = [self._directive(*pragma) for pragma in self._pragmas]
        for each in reading.files.values():
            self._take_comments(each)

    def _sift(self, output: str) -> str:
        own, system = split_output(output, self._is_users)
        self.headers = headers_in(system)
        return own

    def _is_users(self, path: str) -> bool:
        """Whatever is reached by way of a stand-in is marked as the system's."""
        return "/naraview-" in path or (
            path.startswith(self._folders) and not path.startswith(("/usr/include", "/usr/lib"))
        )

    def _take_pragma(self, found: re.Match[str]) -> str:
        tool, text = found[1], found[2].strip()
        span = self._expansion.span(found.start(1), found.end())
        if tool == MISSING:
            self.is_whole = False
            self.reading.report(
                span, f"cannot find the header '{text}'; give its folder with -I", True
            )
        elif tool == KNOWN:
            self.prefixes += [text]
        elif tool in TOOLS:
            self._pragmas.append((tool, text, span, found.end()))
        self._packs |= tool in ("pack", "scalar_storage_order")
        return " " * len(found[0])

    def _directive(self, tool: str, text: str, span: Span, end: int) -> Directive:
        if tool == "naraview":
            return Directive("naraview", text, span)
        file, start = span.file, span.file.line_starts[span.line - 1]
        line = _CONTINUED.match(code_of(file), start)
        if line and line[0].lstrip().startswith("#"):
            margin = len(line[0]) - len(line[0].lstrip())
            span = Span(file, start + margin, start + len(line[0].rstrip()))
        else:
            span = span._replace(exact=False)
        return Directive(TOOLS[tool], text, span, self.syntax.statement_after(end))

    def _take_comments(self, file: SourceFile) -> None:
        for comment in COMMENT.finditer(file.text) if "naraview" in file.text else ():
            if said := _ASSUMPTION.fullmatch(comment[0]):
                span = Span(file, *comment.span())
                self.directives.append(Directive("naraview", said[1].strip(), span))
