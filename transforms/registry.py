"""Every step, under its one spelling."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from naraview.errors import UsageError
from naraview.transforms.parallel.approaches import Allowed
from naraview.transforms.parallel.directing import openmp
from naraview.transforms.steps import induction, nests, ranges, renaming, splitting, temporaries
from naraview.transforms.target_loop import Change, TargetLoop

_CALL = re.compile(r"\s*([A-Za-z]+)\s*(?:\(([^()]*)\))?\s*")
_NAME, _NUMBER = r"[A-Za-z_$][\w$%]*", r"[-+]?\d{1,6}"
_LEAVE = "reorder-(floats|errors)"


@dataclass(frozen=True, slots=True)
class Transformation:
    usage: str
    summary: str
    make: Callable[..., Change]
    """Takes the loop, then the arguments."""
    arguments: str = ""
    """The pattern of what may stand between the parentheses."""
    candidates: Callable[[TargetLoop], Iterable[str]] = lambda _: [""]
    """The arguments that are worth offering for a loop."""

    @property
    def name(self) -> str:
        return self.usage.partition("(")[0]

    def steps_for(self, loop: TargetLoop) -> list[str]:
        """Those worth offering. No step can name what lies behind a member, such as `v->m`."""
        typable = (each for each in self.candidates(loop) if re.fullmatch(self.arguments, each))
        return [f"{self.name}({each})" if each else self.name for each in typable]


def _openmp(loop: TargetLoop, *words: str) -> Change:
    indices = [word for word in words if "-" not in word]
    allowed = Allowed("reorder-floats" in words, "reorder-errors" in words)
    return openmp(loop, indices[0] if indices else None, allowed)


def _float_choice(loop: TargetLoop) -> list[str]:
    return ["reorder-floats" if any(r.reorders_floats for r in loop.report.remedies) else ""]


_ALL = (
    Transformation(
        "expand(VARIABLE)",
        "Give a temporary one element, or one column, for each iteration",
        temporaries.expand,
        _NAME,
        temporaries.temporaries,
    ),
    Transformation(
        "privatize(VARIABLE)",
        "Declare a temporary inside the body, so that each iteration has its own",
        temporaries.privatize,
        _NAME,
        temporaries.temporaries,
    ),
    Transformation(
        "substitute(VARIABLE)",
        "Compute an induction variable from the index",
        induction.substitute,
        _NAME,
        induction.inductions,
    ),
    Transformation(
        "rename(VARIABLE)",
        "Move a value that the same iteration overwrites to a new variable",
        renaming.rename,
        _NAME,
        renaming.reassigned,
    ),
    Transformation(
        "copy(ARRAY)",
        "Read from a copy the elements that later iterations overwrite",
        renaming.copy,
        _NAME,
        renaming.overwritten_inputs,
    ),
    Transformation(
        "interchange(INDEX)",
        "Swap this loop with another of a perfect nest",
        nests.interchange,
        f"({_NAME})?",
        nests.neighbours,
    ),
    Transformation(
        "distribute", "Give each independent group of statements its own loop", splitting.distribute
    ),
    Transformation("fuse", "Merge this loop with the next", splitting.fuse),
    Transformation("reverse", "Run the iterations from last to first", ranges.reverse),
    Transformation(
        "skew(INDEX, FACTOR)",
        "Add a multiple of the outer index to the inner",
        nests.skew,
        f"({_NAME}(,{_NUMBER})?)?",
        nests.neighbours,
    ),
    Transformation(
        "peel(COUNT)",
        "Take the first iterations out of the loop, or the last for a negative count",
        ranges.peel,
        f"({_NUMBER})?",
        lambda _: ["1", "-1"],
    ),
    Transformation(
        "tile(SIZE, ...)",
        "Run a nest block by block",
        nests.tile,
        f"({_NUMBER}(,{_NUMBER})*)?",
    ),
    Transformation(
        "openmp(INDEX, reorder-floats)",
        "Add an OpenMP directive with its clauses",
        _openmp,
        f"({_NAME}|({_NAME},)?{_LEAVE}(,{_LEAVE})?)?",
        _float_choice,
    ),
)
TRANSFORMATIONS = {each.name: each for each in _ALL}


def parse_step(step: str) -> tuple[Transformation, Sequence[str | int]]:
    found = _CALL.fullmatch(step)
    transformation = TRANSFORMATIONS.get(found[1].lower()) if found else None
    if not (found and transformation):
        usages = ", ".join(each.usage for each in _ALL)
        raise UsageError(f"'{step}' is not a step; the steps are {usages}")
    words = [word.strip() for word in (found[2] or "").split(",")]
    if not re.fullmatch(transformation.arguments, ",".join(words)):
        raise UsageError(f"cannot read the step '{step}'; write {transformation.usage}")
    return transformation, [int(w) if re.fullmatch(_NUMBER, w) else w for w in words if w]
