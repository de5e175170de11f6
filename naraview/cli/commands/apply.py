"""`naraview apply`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from naraview.cli.rewrites import show_diff
from naraview.cli.sources import SourceOptions, read_analysis
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError


def apply(
    loop: str,
    /,
    *steps: str,
    output: Annotated[str | None, Parameter(name=["--output", "-o"])] = None,
    in_place: bool = False,
    sources: Annotated[tuple[str, ...], Parameter(name="--with", show_default=False)] = (),
    reading: SourceOptions | None = None,
) -> int:
    """Transform a loop, and print the change as a unified diff.

    Parameters
    ----------
    loop
        FILE:LINE, or the name that `loops` prints, alone or as FILE:NAME.
    steps
        In order: expand(m), privatize(t), substitute(k), rename(t), copy(a), interchange(j),
        distribute, fuse, reverse, skew(j), peel(1), tile(32, 32) or openmp.
    output
        Write the changed file here.
    in_place
        Change the source itself.
    sources
        Another file or folder to read, such as that of a routine which the loop calls.
    """
    from naraview.analysis.lookup import find_loop, split_target
    from naraview.transforms import apply_steps, changed_texts, unified_diff
    from naraview.transforms.saving import save

    if not steps:
        raise UsageError("name a step, such as 'expand(m)'; `naraview apply --help` lists them")
    if output and in_place:
        raise UsageError("give -o or --in-place, not both")
    analysis = read_analysis([*filter(None, split_target(loop)[:1]), *sources] or ["."], reading)
    project = analysis.project
    if not project.sources:
        return NaraViewError.exit_status
    before = find_loop(analysis, loop)
    edited, later, after = apply_steps(analysis, before, steps)
    texts, path = changed_texts(project, edited), before.span.file.path
    if in_place:
        save(project, texts)
    elif output is None:
        show_diff(unified_diff(project, edited), project.options.encoding)
    elif others := sorted(texts.keys() - {path}):
        raise NaraViewError(
            f"{others[0]} changes too, but -o takes only one file; use the diff or --in-place"
        )
    else:
        place = Path(output, Path(path).name) if Path(output).is_dir() else output
        save(project, {str(place): after.span.file.text})
    say(f"{after.name} (line {after.line}) is now {later.report(after).verdict}.")
    return NaraViewError.exit_status if analysis.problems else 0
