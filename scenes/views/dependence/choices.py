"""Checks the names in a view's options against the loop, and fills in the defaults."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.free import checked_values
from naraview.analysis.trace.limits import Forecast
from naraview.analysis.trace.model import TooLarge, Trace
from naraview.analysis.trace.observed import observed_trace
from naraview.analysis.trace.sample import Sampler
from naraview.analysis.trace.steps import Modes, TimeMode, default_modes, shows_iterations
from naraview.analysis.trace.tracer import Tracer
from naraview.errors import UsageError
from naraview.names import unknown
from naraview.scenes.layers import Array
from naraview.scenes.views.options import ViewOptions
from naraview.scenes.views.wording import listed

_MOST_VARIABLES, _TELLING = 24, 16


def loops_named(focus: Node, name: str) -> list[Node]:
    """The loops of the nest that have this index, stable name or line."""
    found = [
        loop
        for loop in focus.loops()
        if {name, name.lower()}
        & {loop.index, loop.name, loop.name.rpartition("/")[2], str(loop.line)}
    ]
    if not found:
        known = listed((loop.index or str(loop.line) for loop in focus.loops()), 12)
        raise UsageError(f"the nest {focus.name} has no loop '{name}': its loops are {known}")
    return found


def variable_named(name: str, known: Sequence[str]) -> str:
    """In C, `->` and `.` count as the same."""
    names = {one.replace("->", "."): one for one in known}
    dotted = name.replace("->", ".")
    if found := names.get(dotted) or names.get(dotted.lower()):
        return name if name in known else found
    held = listed(names.values(), 20) or "none"
    raise UsageError(f"the map has no variable '{name}': it holds {held}")


def usual_variables(known: list[str], ranked: Iterable[str]) -> list[str]:
    """All, or of too many to read, those that are ranked first."""
    if len(known) <= _MOST_VARIABLES:
        return known
    first = [name for name in dict.fromkeys([*ranked, *known]) if name in known][:_TELLING]
    return [name for name in known if name in first]


def variables_among(known: Sequence[str], chosen: Sequence[str]) -> Array:
    """Which of the variables to draw."""
    names = known if "*" in chosen else [variable_named(name, known) for name in chosen]
    return np.array([name in names for name in known], dtype=bool)


def window_in(steps: int, options: ViewOptions) -> range:
    if options.window is None:
        return range(steps)
    first, last = options.window
    if first > last or first >= steps or last < 0:
        raise UsageError(f"the window {first}:{last} holds none of the steps 0:{steps - 1}")
    return range(max(first, 0), min(last + 1, steps))


def grids_of(focus: Node, options: ViewOptions) -> dict[Node, Sequence[int]]:
    if options.grids is None:
        return {focus: ()}
    return {loop: at for name, at in options.grids.items() for loop in loops_named(focus, name)}


def windows_of(focus: Node, options: ViewOptions) -> dict[Node, tuple[float, float]]:
    windows: dict[Node, tuple[float, float]] = {}
    for name, ends in options.iterations.items():
        for loop in focus.loops() if name == "*" else loops_named(focus, name):
            if ends and loop.counter is None:
                raise UsageError(
                    f"the loop at line {loop.line} has no index: use --window FIRST:LAST"
                )
            windows[loop] = (min(ends), max(ends)) if ends else (-inf, inf)
    return windows


class Traced(NamedTuple):
    trace: Trace
    values: dict[str, int]
    refusal: Callable[[str], TooLarge]


def traced(
    analysis: Analysis,
    loop: Node,
    options: ViewOptions,
    load: Callable[[Trace], float],
    as_points: bool = False,
) -> Traced:
    """The real accesses where a run has logged them and no value is set; else those at samples."""
    windows = windows_of(loop, options)
    if not options.values and (observed := observed_trace(analysis, loop, windows)):
        return Traced(*observed, TooLarge)
    tracer = Tracer(analysis, loop)
    sampler = Sampler(
        tracer, checked_values(tracer, options.values), options.calls, as_points=as_points
    )
    sample = sampler.choose(windows)
    forecast = Forecast(tracer, sampler, sample, load)
    return Traced(forecast.trace(), sample.values, forecast.refusal)


def modes_of(analysis: Analysis, focus: Node, options: ViewOptions) -> Modes:
    """A loop that is given a mode or planes opens the loops around it, unless they have modes."""
    chosen: dict[Node, TimeMode] = {}
    for name, mode in _by_name(options.time).items():
        loops = focus.loops() if name == "*" else loops_named(focus, name)
        chosen |= dict.fromkeys(loops, _mode(mode))
    modes = default_modes(analysis, focus)
    gridded = list(grids_of(focus, options)) if options.grids else []
    for loop in [*gridded, *(loop for loop in chosen if chosen[loop] is not TimeMode.TOGETHER)]:
        modes |= {outer: TimeMode.STATEMENT for outer in loop.enclosing_loops if outer in modes}
        if modes[loop] is TimeMode.TOGETHER:
            modes[loop] = TimeMode.ITERATION
    modes |= chosen
    for loop in gridded:
        if not shows_iterations(loop, modes):
            raise UsageError(f"--time puts all iterations of {loop.name} in one step: no grid fits")
    return modes


def _by_name(time: str | Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(time, str):
        return time
    parts = (part.rpartition("=") for part in time.split(",") if part.strip())
    return {name.strip() or "*": mode.strip() for name, _, mode in parts}


def _mode(name: str) -> TimeMode:
    try:
        return TimeMode(name.lower())
    except ValueError:
        raise UsageError(unknown("time mode", name, TimeMode)) from None
