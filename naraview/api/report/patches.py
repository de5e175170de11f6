"""The change that a report suggests for a loop."""

from base64 import b64encode
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.sentences import directive_step
from naraview.frontends.source import encode
from naraview.transforms import Applied, Refusal, step_diff, suggestion_for, unified_diff

MAX_TIDIED_BYTES = 100_000
"""Of a project in which each loop may have the whole program analysed again for its diff."""


class Patch(NamedTuple):
    steps: tuple[str, ...]
    diff: str = ""
    refusal: str = ""
    """Why there is no diff."""

    @property
    def address(self) -> str:
        """A page that is read from disk may offer a download only of data that it holds itself."""
        return f"data:text/x-patch;base64,{b64encode(encode(self.diff)).decode()}"


def patches_for(
    analysis: Analysis, loop: Node, *, search: bool
) -> tuple[list[Patch], Applied | None]:
    """A directive for an approved loop and, with `search`, other steps and what they make of it."""
    report = analysis.report(loop)
    patches = []
    if report.verdict.approved and not report.audit:
        step = directive_step(report)
        may_tidy = search or sum(len(f.text) for f in analysis.project.sources) <= MAX_TIDIED_BYTES
        try:
            patches.append(Patch((step,), step_diff(analysis, loop, step, may_tidy=may_tidy)))
        except Refusal as refusal:
            patches.append(Patch((step,), refusal=str(refusal)))
    if not (search and (found := suggestion_for(analysis, loop))):
        return patches, None
    patches.append(Patch(found.steps, unified_diff(analysis.project, found.result.project)))
    return patches, found.result
