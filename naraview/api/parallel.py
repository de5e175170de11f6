"""A program with OpenMP directives, before anything is written."""

import os
from typing import Any

from naraview.api.program import Program
from naraview.transforms import Outcome, Plan, plan_directives, unified_diff
from naraview.transforms.saving import destinations, save
from naraview.transforms.verify import Verification, VerifyOptions, verify


class Parallelized:
    """What `parallelize` gives: the new text, to read, verify and save."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @property
    def loops(self) -> list[Outcome]:
        """Every loop. Its `cause` says why it gets no directive, or is None."""
        return self.plan.outcomes

    @property
    def warnings(self) -> list[str]:
        """What you should know before you build the result."""
        return self.plan.warnings

    @property
    def texts(self) -> dict[str, str]:
        """The new text of each file that changes, by path."""
        return self.plan.texts

    @property
    def diff(self) -> str:
        """The changes, as a unified diff."""
        return unified_diff(self.plan.original, self.plan.result)

    def verify(self, **options: Any) -> Verification:
        """Build and run the program before and after. The keywords are those of `--verify`."""
        return verify(self.plan, VerifyOptions(**options))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write every source, changed or not, at its path below the sources' common folder."""
        project = self.plan.original
        places = destinations(project, [], folder)
        save(project, {to: self.texts.get(p, project.files[p].text) for p, to in places.items()})

    def save_in_place(self) -> None:
        """Overwrite the sources that change."""
        save(self.plan.original, self.texts)

    def __repr__(self) -> str:
        return f"<Parallelized: {len(self.plan.chosen)} of {len(self.loops)} loops>"


def parallelize(
    program: Program,
    *,
    reorder_floats: bool = False,
    reorder_errors: bool = False,
    every_size: bool = False,
) -> Parallelized:
    """Work out the OpenMP directives that `naraview parallelize` would add. No file is written.

    `reorder_errors` allows loops that may stop the program.
    `every_size` is its `--all`: loops too small to repay their threads get a directive too.

    >>> result = naraview.parallelize(naraview.load(naraview.example("elim.f")))
    >>> "$omp parallel do" in result.diff.lower()
    True
    >>> result.save("parallel")
    """
    plan = plan_directives(
        program.analysis,
        reorder_floats=reorder_floats,
        reorder_errors=reorder_errors,
        every_size=every_size,
    )
    return Parallelized(plan)
