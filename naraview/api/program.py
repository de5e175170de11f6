"""A set of sources, read and ready for questions, and its loops."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from naraview.analysis.htg import Node
from naraview.analysis.loading import load_analysis
from naraview.analysis.lookup import files_at, find_loop, find_node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Dependence, LoopReport, Reason, RegionReport, Remedy, Verdict
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.options import DebugLines, Form, ReadOptions, checked
from naraview.frontends.project import PathLike, project_from_text
from naraview.frontends.source import Problem
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.comparison import changed, comparison
from naraview.scenes.views.dependence import DependenceView
from naraview.scenes.views.figures import Subject, figure_of, main_loop, racing_loop
from naraview.scenes.views.options import ViewOptions


class Program:
    """Some sources, read and ready for questions. `load` and `loads` make one.

    A `target` is `FILE:LINE`, a file, a routine's name or a loop's name. Each method that draws
    takes the fields of `ViewOptions` as keywords. The methods' examples use this program:

    >>> program = naraview.load(naraview.example("gauss.f"))
    >>> len(program.loops)
    12
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @property
    def problems(self) -> list[Problem]:
        """What could not be read. The rest is analysed all the same."""
        return self.analysis.problems

    @property
    def loops(self) -> list[Loop]:
        """Every loop, in the order of the text."""
        return [Loop(self, node) for node in self.analysis.loops()]

    @property
    def regions(self) -> list[RegionReport]:
        """The audit of each parallel construct that is more than one loop."""
        return self.analysis.regions()

    @property
    def texts(self) -> dict[str, str]:
        """Each source by its path: after `Loop.apply`, as edited."""
        return {path: file.text for path, file in self.analysis.project.files.items()}

    def loop(
        self, name: str | None = None, *, line: int | None = None, file: PathLike | None = None
    ) -> Loop:
        """Find a loop by its name, by `FILE:LINE`, or as the innermost one that holds a line.

        >>> program.loop(line=54).name
        'gauss/i.2/k.2'
        >>> program.loop("gauss/i.2/k.2").line
        54
        """
        if (name is None) == (line is None):
            raise UsageError("name a loop either by its name or by its line")
        if line is not None:
            sources = self.analysis.project.sources
            if file is None and len(sources) != 1:
                raise UsageError(f"say which of the {len(sources)} files line {line} is in")
            name = f"{os.fspath(file or sources[0].path)}:{line}"
        return Loop(self, find_loop(self.analysis, str(name)))

    def find(self, target: str | None) -> Subject:
        """Give the file, routine or loop that a target names. None means the whole program.

        >>> subject = program.find("gauss/i.2")
        """
        if target is None or os.path.isdir(target):
            return None
        files = files_at(self.analysis, target)
        return files[0] if files else find_node(self.analysis, target)

    def overview_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw the program by cost, with the loops to look at next.

        >>> program.overview_scene().title
        'Where the work is in gauss.f'
        """
        return self.draw(self.find(target), "overview", options).scenes[0]

    def iterations_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw a nest's iterations, and the dependences between them.

        >>> scene = program.iterations_scene("gauss/i.2/k.2")
        """
        return self.draw(self.find(target), "iterations", options).scenes[0]

    def statements_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw the dependences between the statements of a loop.

        >>> scene = program.statements_scene("gauss/i.2/k.2")
        """
        return self.draw(self.find(target), "statements", options).scenes[0]

    def structure_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw the tree of loops and statements of a target, or of the whole program.

        >>> scene = program.structure_scene("gauss")
        """
        return self.draw(self.find(target), "structure", options).scenes[0]

    def cfg_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw the flow chart of a routine or a loop.

        >>> scene = program.cfg_scene("gauss")
        """
        return self.draw(self.find(target), "cfg", options).scenes[0]

    def source_scene(self, target: str | None = None, **options: Any) -> Scene:
        """Draw a target's text, with the verdicts in the margin.

        >>> scene = program.source_scene("gauss")
        """
        return self.draw(self.find(target), "source", options).scenes[0]

    def figure(
        self,
        target: str | None = None,
        view: str | None = None,
        *,
        apply: Sequence[str] = (),
        compare: bool = False,
        **options: Any,
    ) -> Figure:
        """Draw what `naraview render` draws.

        >>> program.figure("gauss/i.2/k.2", apply=["expand(m)"], compare=True).save("both.svg")
        """
        subject, steps = self.find(target), [apply] if isinstance(apply, str) else apply
        if not steps:
            if target and target.rpartition(":")[2].isdecimal():
                subject = racing_loop(self.analysis, subject)
            if compare:
                raise UsageError("a comparison needs a step to apply, such as --apply 'expand(m)'")
            return self.draw(subject, view, options)
        loop = Loop(self, main_loop(self.analysis, subject))
        if compare:
            return loop.compare(*steps, view=view, **options)
        after, chosen = loop.apply(*steps), ViewOptions.of(options)
        side = after.program.analysis, after.node
        return _checked(changed(loop.node, side, ", ".join(steps), view, chosen), chosen)

    def draw(self, subject: Subject, view: str | None, options: Mapping[str, Any]) -> Figure:
        """A view of what `find` gave.

        >>> figure = program.draw(program.find("gauss/i.2"), "cfg", {})
        """
        chosen = ViewOptions.of(options)
        return _checked(figure_of(self.analysis, subject, view, chosen), chosen)

    def __repr__(self) -> str:
        project = self.analysis.project
        return f"<Program: {len(project.routines)} routines in {len(project.sources)} files>"


@dataclass(frozen=True, repr=False)
class Loop:
    """One loop of a `Program`.

    Each method that draws takes the fields of `ViewOptions` as keywords. The methods' examples use
    this loop:

    >>> loop = naraview.load(naraview.example("elim.f")).loop(line=5)
    >>> print(loop.name, loop.verdict, loop.remedies[0].variable)
    elim/k fixable m
    """

    program: Program
    node: Node

    @property
    def report(self) -> LoopReport:
        """The verdict and all its grounds, as plain data."""
        return self.program.analysis.report(self.node)

    @property
    def name(self) -> str:
        """Such as `elim/k`. It stays the same when you edit elsewhere in the file."""
        return self.node.name

    @property
    def file(self) -> str:
        """The path of its source."""
        return self.node.span.file.path

    @property
    def line(self) -> int:
        """Where it begins, counted from 1."""
        return self.node.line

    @property
    def routine(self) -> str:
        """The name of the routine that holds it."""
        return self.node.routine.name

    @property
    def index(self) -> str | None:
        """The name of its index, or None for a loop without one."""
        return self.node.index

    @property
    def depth(self) -> int:
        """1 for an outermost loop, 2 for a loop inside that, and so on."""
        return len(self.node.enclosing_loops) + 1

    @property
    def text(self) -> str:
        """The loop's own source."""
        return self.node.span.text

    @property
    def outer(self) -> Loop | None:
        """The loop directly around it, if there is one."""
        around = self.node.enclosing_loops
        return Loop(self.program, around[-1]) if around else None

    @property
    def inner(self) -> list[Loop]:
        """The loops directly inside."""
        return [Loop(self.program, node) for node in self.node.children if node.loop_name]

    @property
    def verdict(self) -> Verdict:
        """Equal to one of the strings `parallel`, `fixable`, `serial` and `unknown`."""
        return self.report.verdict

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        """What a `fixable` loop needs, such as a private copy or a reduction."""
        return self.report.remedies

    @property
    def dependences(self) -> tuple[Dependence, ...]:
        """The dependences that it carries. Those that block it come first."""
        return self.report.dependences

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Whatever else makes it `serial` or `unknown`, each with a line."""
        return self.report.reasons

    @property
    def suggestions(self) -> tuple[str, ...]:
        """What you could try next."""
        return self.report.suggestions

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the verdict takes for granted."""
        return self.report.assumptions

    def dependence_scene(self, **options: Any) -> Scene:
        """Draw the loop's accesses over a map of memory.

        >>> len(loop.dependence_scene(values={"n": 6, "i": 1}).layers["cubes"])
        80
        """
        return self._scene("dependence", options)

    def dependence_view(self, **options: Any) -> DependenceView:
        """Give the dependence scene with the values, time modes and places that it used.

        >>> loop.dependence_view().variables
        ['a', 'm']
        """
        return DependenceView(self.program.analysis, self.node, ViewOptions.of(options))

    def structure_scene(self, **options: Any) -> Scene:
        """Draw the loop within the tree of its routine.

        >>> scene = loop.structure_scene()
        """
        return self._scene("structure", options)

    def cfg_scene(self, **options: Any) -> Scene:
        """Draw the flow chart of its body.

        >>> scene = loop.cfg_scene()
        """
        return self._scene("cfg", options)

    def source_scene(self, **options: Any) -> Scene:
        """Draw its text, with the blocking references marked.

        >>> scene = loop.source_scene(whole_file=True)
        """
        return self._scene("source", options)

    def iterations_scene(self, **options: Any) -> Scene:
        """Draw a point for each iteration of the nest, and an arrow for each dependence.

        >>> len(loop.iterations_scene(values={"n": 4, "i": 1}).layers["points"])
        12
        """
        return self._scene("iterations", options)

    def statements_scene(self, **options: Any) -> Scene:
        """Draw the dependences between its statements, with the blocker's cycle lit.

        >>> loop.statements_scene().subtitle
        'The remedies for m leave no cycle'
        """
        return self._scene("statements", options)

    def figure(self, view: str | None = None, **options: Any) -> Figure:
        """Draw any view by its name. `all` gives a `Sheet` of five views.

        >>> len(loop.figure("all").scenes)
        5
        """
        return self.program.draw(self.node, view, options)

    def apply(self, *steps: str) -> Loop:
        """Give this loop in a transformed copy of the program. No file is written.

        >>> print(loop.apply("expand(m)").verdict)
        parallel
        """
        from naraview.transforms import apply_steps

        _, analysis, node = apply_steps(self.program.analysis, self.node, steps)
        return Loop(Program(analysis), node)

    def compare(self, *steps: str, view: str | None = None, **options: Any) -> Sheet:
        """Draw a view before and after some steps, at the same sample values.

        >>> loop.compare("expand(m)").scenes[1].title
        'After expand(m)'
        """
        before, after = ((one.program.analysis, one.node) for one in (self, self.apply(*steps)))
        return comparison(before, after, ", ".join(steps), view, ViewOptions.of(options))

    def _scene(self, view: str, options: dict[str, Any]) -> Scene:
        return self.figure(view, **options).scenes[0]

    def __repr__(self) -> str:
        return f"<Loop {self.name} at {self.file}:{self.line}: {self.verdict}>"


def load(
    *paths: PathLike | Sequence[PathLike],
    include: Sequence[PathLike] = (),
    define: Sequence[str] | Mapping[str, object] = (),
    assume: Sequence[str] = (),
    compile_commands: PathLike | None = None,
    flags: str = "",
    form: Form | None = None,
    line_length: int | None = None,
    debug_lines: DebugLines | None = None,
    encoding: str | None = None,
    counts: PathLike | None = None,
    observed: PathLike | None = None,
    cache: bool = True,
) -> Program:
    """Read Fortran and C files and folders.

    The keywords are the command line's options for reading sources.

    >>> program = naraview.load(naraview.example("elim.f"), define={"N": 100})
    >>> [loop.line for loop in program.loops]
    [5, 7]
    """
    given = [path for some in paths for path in _several(some)]
    macros = [f"{k}={v}" for k, v in define.items()] if isinstance(define, Mapping) else define
    options = ReadOptions(
        include_dirs=tuple(_several(include)),
        defines=tuple(_several(macros)),
        compile_commands=os.fspath(compile_commands) if compile_commands else None,
        flags=flags,
        form=form,
        line_length=line_length,
        debug_lines=debug_lines,
        encoding=encoding,
        counts=os.fspath(counts) if counts else None,
        observed=os.fspath(observed) if observed else None,
        assumptions=tuple(_several(assume)),
        cache=cache,
    )
    analysis = load_analysis(given, checked(options))
    if not analysis.project.sources:
        raise NaraViewError("\n".join(map(str, analysis.problems)) or "no source was given")
    return Program(analysis)


def loads(text: str, name: str = "source.f90", *, assume: Sequence[str] = ()) -> Program:
    """Read source text. The extension of `name` gives its language and form.

    >>> text = "void f(int n, double *a) { for (int i = 1; i < n; i++) a[i] = a[i - 1]; }"
    >>> print(naraview.loads(text, "f.c").loops[0].verdict)
    serial
    """
    options = ReadOptions(assumptions=tuple(_several(assume)))
    return Program(Analysis(project_from_text(text, name, options)))


def _checked(figure: Figure, options: ViewOptions) -> Figure:
    if options.hide:
        from naraview.engine.state import check_hideable

        check_hideable(figure, options.hide)
    return figure


def _several(items: PathLike | Sequence[PathLike]) -> list[str]:
    return [
        os.fspath(item) for item in ([items] if isinstance(items, str | os.PathLike) else items)
    ]
