"""One loop: its verdict, its views, and what becomes of it under a transformation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from naraview.analysis.htg import Node
from naraview.analysis.verdict import Dependence, LoopReport, Reason, Remedy, Verdict
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.dependence import DependenceView
from naraview.scenes.views.figures import comparison
from naraview.scenes.views.options import ViewOptions

if TYPE_CHECKING:
    from naraview.api.program import Program


@dataclass(frozen=True, repr=False)
class Loop:
    """Each method that draws takes the fields of `ViewOptions` as keywords."""

    program: Program
    node: Node

    @property
    def report(self) -> LoopReport:
        return self.program.analysis.report(self.node)

    @property
    def name(self) -> str:
        """It survives edits elsewhere in the file."""
        return self.node.name

    @property
    def file(self) -> str:
        return self.node.span.file.path

    @property
    def line(self) -> int:
        return self.node.line

    @property
    def routine(self) -> str:
        return self.node.routine.name

    @property
    def index(self) -> str | None:
        return self.node.index

    @property
    def depth(self) -> int:
        return len(self.node.enclosing_loops) + 1

    @property
    def text(self) -> str:
        """The loop's own source."""
        return self.node.span.text

    @property
    def outer(self) -> Loop | None:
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
        return self.report.remedies

    @property
    def dependences(self) -> tuple[Dependence, ...]:
        return self.report.dependences

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.report.reasons

    @property
    def suggestions(self) -> tuple[str, ...]:
        return self.report.suggestions

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.report.assumptions

    def dependence_scene(self, **options: Any) -> Scene:
        return self._scene("dependence", options)

    def dependence_view(self, **options: Any) -> DependenceView:
        """The dependence scene together with the values, time modes and places that it used."""
        return DependenceView(self.program.analysis, self.node, ViewOptions.of(options))

    def structure_scene(self, **options: Any) -> Scene:
        return self._scene("structure", options)

    def cfg_scene(self, **options: Any) -> Scene:
        return self._scene("cfg", options)

    def source_scene(self, **options: Any) -> Scene:
        return self._scene("source", options)

    def figure(self, view: str | None = None, **options: Any) -> Figure:
        """Any view by name; `all` gives the four on one sheet."""
        return self.program.draw(self.node, view, options)

    def apply(self, *steps: str) -> Loop:
        """This loop in a transformed copy of the program. No file is written."""
        from naraview.transforms import apply_steps

        _, analysis, node = apply_steps(self.program.analysis, self.node, steps)
        return Loop(type(self.program)(analysis), node)

    def compare(self, *steps: str, view: str | None = None, **options: Any) -> Sheet:
        """A view before and after some steps, at the same sample values."""
        before, after = ((one.program.analysis, one.node) for one in (self, self.apply(*steps)))
        return comparison(before, after, ", ".join(steps), view, ViewOptions.of(options))

    def _scene(self, view: str, options: dict[str, Any]) -> Scene:
        return self.figure(view, **options).scenes[0]

    def __repr__(self) -> str:
        return f"<Loop {self.name} at {self.file}:{self.line}: {self.verdict}>"
