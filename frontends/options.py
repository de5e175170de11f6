"""How sources are to be read."""

import re
from dataclasses import dataclass, replace
from typing import Literal, get_args

from naraview.errors import UsageError
from naraview.names import unknown

Form = Literal["fixed", "free"]
DebugLines = Literal["either", "code", "comments"]
ENCODINGS = "an encoding that extends ASCII, such as shift_jis, euc-jp or latin-1"
_DEFINE = re.compile(r"[A-Za-z_$][\w$]*(?:\([\w$, .]*\))?(?:=[^\0\r\n]*)?")


def is_define(text: str) -> bool:
    return bool(_DEFINE.fullmatch(text))


def is_line_length(columns: int) -> bool:
    return columns == 0 or columns >= 72


def is_encoding(name: object) -> bool:
    """One that leaves ASCII as it is, since a compiler must read the same file."""
    plain = bytes(range(128))
    try:
        return isinstance(name, str) and plain.decode(name) == plain.decode()
    except (LookupError, ValueError):
        return False


@dataclass(frozen=True, slots=True)
class ReadOptions:
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    """Each is `NAME` or `NAME=VALUE`."""
    compile_commands: str | None = None
    form: Form | None = None
    """None lets each file's extension decide."""
    line_length: int | None = None
    """The last column of fixed form; 0 for no limit. None is 72, with other text reported."""
    assumptions: tuple[str, ...] = ()
    """Carried for the analysis, which parses them."""
    counts: str | None = None
    """Carried for the analysis too: where gcov's listings are."""
    observed: str | None = None
    """The file of a run, which `load_analysis` adds to the analysis."""
    debug_lines: DebugLines | None = None
    """What `D` lines are. None is `either`: they may or may not run."""
    encoding: str | None = None
    """In which comments and strings are shown. None is UTF-8."""
    exclude: tuple[str, ...] = ()
    """Patterns of paths to skip in folders."""
    preprocess: bool = False
    """Run the preprocessor on Fortran whatever the extension."""
    flags: str = ""
    """The compiler's flags, as the user typed them."""
    dialect: tuple[str, ...] = ()
    """The flags that change what the text means, as gcc and gfortran spell them."""
    cache: bool = True
    """Whether the analysis may use what earlier runs have stored, and store its own results."""
    optimizes: bool = False
    """Whether the flags show `-O1` or more."""

    def over(self, base: "ReadOptions") -> "ReadOptions":
        """Both sets of options, with these winning."""
        defines = {define.partition("=")[0]: define for define in base.defines + self.defines}
        return replace(
            self,
            include_dirs=_distinct(self.include_dirs + base.include_dirs),
            defines=tuple(defines.values()),
            compile_commands=self.compile_commands or base.compile_commands,
            form=self.form or base.form,
            line_length=base.line_length if self.line_length is None else self.line_length,
            assumptions=_distinct(base.assumptions + self.assumptions),
            counts=self.counts or base.counts,
            debug_lines=self.debug_lines or base.debug_lines,
            encoding=self.encoding or base.encoding,
            exclude=_distinct(base.exclude + self.exclude),
            preprocess=self.preprocess or base.preprocess,
            optimizes=self.optimizes or base.optimizes,
            dialect=_distinct(base.dialect + self.dialect),
        )


def checked(options: ReadOptions) -> ReadOptions:
    """Those that a user gave on the command line, or in Python."""
    if options.line_length is not None and not is_line_length(options.line_length):
        raise UsageError("--line-length must be 72 or more, or 0 for no limit")
    if stray := [define for define in options.defines if not is_define(define)]:
        raise UsageError(f"-D takes NAME or NAME=VALUE, not '{stray[0]}'")
    if options.encoding is not None and not is_encoding(options.encoding):
        raise UsageError(f"--encoding takes {ENCODINGS}, not '{options.encoding}'")
    for given, choices in ((options.form, Form), (options.debug_lines, DebugLines)):
        if given not in (None, *get_args(choices)):
            raise UsageError(unknown("choice", str(given), get_args(choices)))
    return options


def _distinct(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


DEFAULT_OPTIONS = ReadOptions()
