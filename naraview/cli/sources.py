"""The options and the reporting that every command which reads sources shares."""

import gc
import os
import sys
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from naraview.cli.terminal import say
from naraview.errors import UsageError
from naraview.frontends.options import DebugLines, Form, ReadOptions, checked

if TYPE_CHECKING:
    from naraview.analysis.program import Analysis
    from naraview.analysis.verdict import LoopReport
    from naraview.frontends.project import Progress, Project

_PATIENCE_SECONDS = 1.0
Jobs = Annotated[
    int | None,
    Parameter(
        name=["--jobs", "-j"],
        help="How many processes to use; 0 for one a core, as large projects get by default.",
        validator=validators.Number(gte=0),
    ),
]

_MOST_PROBLEMS = 10


@Parameter(name="*", group="Reading sources")
@dataclass(frozen=True)
class SourceOptions:
    include: Annotated[list[str], Parameter(name=["--include", "-I"], show_default=False)] = field(
        default_factory=list
    )
    """A folder to search for includes. May be repeated."""
    define: Annotated[list[str], Parameter(name=["--define", "-D"], show_default=False)] = field(
        default_factory=list
    )
    """A macro, as NAME or NAME=VALUE. May be repeated."""
    compile_commands: str | None = None
    """A compile_commands.json that gives each file's options, or none. By default one is sought."""
    flags: Annotated[str, Parameter(allow_leading_hyphen=True, show_default=False)] = ""
    """The flags that your build gives the compiler, such as '-fdefault-real-8 -fno-automatic'."""
    form: Form | None = None
    """The Fortran source form, where the extension misleads."""
    line_length: int | None = None
    """The last column of fixed form; 0 for no limit."""
    debug_lines: DebugLines | None = None
    """What lines with D in column 1 are. By default, verdicts hold either way."""
    encoding: str | None = None
    """That of comments and strings, such as shift_jis or euc-jp. By default UTF-8."""
    assume: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """A fact that the source does not show. May be repeated."""
    counts: str | None = None
    """A folder of .gcov files, to rank loops by a real run and not by an estimate."""
    observed: str | None = None
    """A file of `naraview observe`, to go by the times and the dependences of that run."""
    cache: Annotated[bool, Parameter(name="--cache", negative="--no-cache")] = True
    """Whether to use, and keep, the results of earlier runs."""

    def words(self) -> list[str]:
        """As a command line gives them, for a command that is suggested."""
        words = []
        for name, value in asdict(self).items():
            flag = {"include": "-I", "define": "-D"}.get(name, f"--{name.replace('_', '-')}")
            if value == getattr(SourceOptions(), name):
                continue
            if isinstance(value, bool):
                words.append(flag if value else f"--no-{name}")
            else:
                words += (
                    w
                    for v in (value if isinstance(value, list) else [value])
                    for w in (flag, str(v))
                )
        return words

    def read_options(self) -> ReadOptions:
        options = ReadOptions(
            include_dirs=tuple(self.include),
            defines=tuple(self.define),
            compile_commands=self.compile_commands,
            flags=self.flags,
            form=self.form,
            line_length=self.line_length,
            assumptions=tuple(self.assume),
            counts=self.counts,
            observed=self.observed,
            debug_lines=self.debug_lines,
            encoding=self.encoding,
            cache=self.cache,
        )
        return checked(options)


def read_analysis(
    paths: Iterable[str | os.PathLike[str]], options: SourceOptions | None = None
) -> "Analysis":
    """Read sources, with progress and problems on standard error."""
    from naraview.analysis.loading import load_analysis

    chosen = (options or SourceOptions()).read_options()
    analysis = load_analysis(paths, chosen, progress_meter("Reading files"), progress_meter)
    gc.freeze()  # the IR lasts as long as the command, so the collector need never walk it
    if not (analysis.project.sources or analysis.problems):
        raise UsageError("name a source file or a folder")
    if analysis.project.note:
        say(f"naraview: {analysis.project.note}")
    for file, group in groupby(analysis.problems, lambda problem: problem.file):
        own = [*map(str, group)]
        say("\n".join(own[:_MOST_PROBLEMS]))
        if more := len(own[_MOST_PROBLEMS:]):
            say(f"{file}: and {more} more, which `naraview loops --format json` lists")
    for note in analysis.observed.notes if analysis.observed else ():
        say(f"naraview: {chosen.observed}: {note}")
    return analysis


def warn_of_encoding(project: "Project") -> None:
    """For the commands that show source text."""
    if note := project.encoding_note:
        say(f"naraview: {note}")


def warn_of_idle_facts(options: SourceOptions | None, reports: "Iterable[LoopReport]") -> None:
    """A misspelt name is no error, since a fact need not suit every routine."""
    used = {assumption for report in reports for assumption in report.assumptions}
    for fact in options.assume if options else ():
        if " ".join(fact.split()) not in used:
            say(f"naraview: the assumption '{fact}' changed no verdict")


def warn_of_refutations(reports: "Iterable[LoopReport]") -> None:
    for report in reports:
        if report.observed and report.observed.alarm:
            say(f"WARNING: {report.file}:{report.line}: {report.observed.alarm}")


def progress_meter(activity: str) -> "Progress":
    """Counts on standard error once work has taken a while; a terminal keeps one line."""
    live = sys.stderr.isatty()
    due = time.monotonic() + _PATIENCE_SECONDS

    def show(done: int, total: int) -> None:
        nonlocal due
        if done == total:
            sys.stderr.write("\r\x1b[K" if live else "")
        elif time.monotonic() >= due:
            due = time.monotonic() + (0.1 if live else 5)
            sys.stderr.write(f"{activity}: {done} of {total}" + ("\r" if live else "\n"))
            sys.stderr.flush()

    return show
