"""The change that a report suggests for a loop."""

from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.wording import directive_step
from naraview.transforms import Refusal, apply_steps, suggest
from naraview.transforms.chains import step_diff
from naraview.transforms.rewriting import unified_diff


class Patch(NamedTuple):
    steps: tuple[str, ...]
    diff: str = ""
    refusal: str = ""
    """Why there is no diff."""


def patches_for(analysis: Analysis, loop: Node, *, search: bool) -> list[Patch]:
    """A directive for an approved loop and, with `search`, steps that make a loop parallel."""
    report = analysis.report(loop)
    patches = []
    if report.verdict.approved and not report.audit:
        step = directive_step(report)
        try:
            patches.append(Patch((step,), step_diff(analysis, loop, step)))
        except Refusal as refusal:
            patches.append(Patch((step,), refusal=str(refusal)))
    if search and (chain := suggest(analysis, loop)):
        diff = unified_diff(analysis.project, apply_steps(analysis, loop, chain).project)
        patches.append(Patch(chain, diff))
    return patches
