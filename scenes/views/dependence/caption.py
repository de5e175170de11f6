"""The words around the dependence view: what it shows, at which values, and its legend."""

from collections.abc import Collection, Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from naraview.analysis.sentences import observed_tag
from naraview.analysis.trace.cubes import BAR_KINDS, Bars
from naraview.analysis.trace.model import Trace
from naraview.analysis.verdict import LoopReport, Verdict
from naraview.scenes.layers import Layer
from naraview.scenes.model import LegendEntry
from naraview.scenes.views.blocker import Blocker
from naraview.scenes.views.wording import listed, place_of, verdict_line

_DEPENDENCES = {"lifetime": "a flow dependence", "anti": "an anti-dependence"}
_DEPENDENCES["output"] = "an output dependence"
_LONGEST_SETTINGS, _LONGEST_NOTE = 72, 96  # letters
_CUBES = {"read": "read", "write": "write", "both": "read + write"}
_BARS = {"lifetime": "lifetime (flow)", "anti": "anti", "output": "output"}


class Crossing(NamedTuple):
    """One variable and kind of bar that the loop carries."""

    variable: str
    scalar: bool
    kind: str
    sure: bool
    everywhere: bool
    """It joins every iteration to the next."""


def crossings_of(trace: Trace, carried: Bars) -> list[Crossing]:
    accesses, crossings = trace.accesses, []
    group = trace.elements.variable[accesses.target[carried.sink]] * len(BAR_KINDS) + carried.kind
    for code in np.flatnonzero(np.bincount(group)).tolist():
        own, (number, kind) = carried.take(group == code), divmod(code, len(BAR_KINDS))
        trips = len(trace.iterations[trace.loop][0])
        opened, closed = (
            np.bincount(trace.iteration_at(trace.loop, accesses.tick[end]), minlength=trips)
            for end in (own.source, own.sink)
        )
        everywhere = bool(np.cumsum(opened - closed)[:-1].all())
        sure = not (accesses.may[own.source] | accesses.may[own.sink]).all()
        name, scalar = trace.variables[number].name, not trace.variables[number].axes
        crossings.append(Crossing(name, scalar, BAR_KINDS[kind], sure, everywhere))
    return crossings


def finding(
    trace: Trace,
    report: LoopReport,
    blocker: Blocker | None,
    crossings: list[Crossing],
    drawn: Collection[str],
) -> str:
    """What the picture shows, in one line."""
    if trace.threads is not None and not crossings:
        own = listed(variable.name for variable in trace.variables if variable.copies)
        return "The directive is safe: " + (
            f"each thread has its own {own}" if own else "no bar crosses from thread to thread"
        )
    if trace.entry and report.observed and report.observed.outcome == "independent":
        if not report.verdict.approved:
            return f"It was {observed_tag(report.observed)}, which proves nothing of other inputs"
    if blocker and not (blocker.dependence and blocker.dependence.witness):
        return f"Line {blocker.ends[-1].line}: {blocker.cause}"
    blockers = [one.variable for one in report.dependences if not one.removable]
    unpinned = {trace.variables[number].name for number in np.unique(trace.vague.target)}
    hidden = [variable for variable in blockers if variable in unpinned and variable in drawn]
    seen = [crossing for crossing in crossings if crossing.variable in drawn]
    if hidden and not any(crossing.variable in blockers for crossing in seen):
        return f"The obstacle lies in the slabs: the source does not pin down {listed(hidden, 3)}"
    if blocker and not report.verdict.approved:
        seen = [crossing for crossing in seen if crossing.variable in blocker.variables]
    if seen:
        return _crossing_sentence(seen, report, trace.loop.index or "iteration")
    if report.verdict is Verdict.PARALLEL:
        name = trace.loop.index or "iteration"
        return f"No bar crosses a plane: the {name} loop can run in parallel"
    if blocker and not any(crossing.variable in blocker.variables for crossing in crossings):
        return f"Line {blocker.ends[-1].line}: {blocker.cause}"
    if crossings:
        return f"The bars that cross a plane are not drawn: {listed(c.variable for c in crossings)}"
    if trace.vague.write.any():
        return "A slab stands for accesses that the source does not pin down"
    return "No bar crosses a plane at these values"


def _crossing_sentence(crossings: list[Crossing], report: LoopReport, index: str) -> str:
    names = [crossing.variable for crossing in crossings]
    cured = {remedy.variable for remedy in report.remedies}
    if report.audit and report.audit.status == "safe" and cured.issuperset(names):
        return f"The directive is safe: each thread has its own {listed(names)}"
    order = [dependence.variable for dependence in report.dependences]
    first = min(crossings, key=lambda c: ([*order, c.variable].index(c.variable), not c.sure))
    subject = f"{'Scalar' if first.scalar else 'Array'} {first.variable}"
    verb = "pierces" if first.sure else "may pierce"
    planes = f"every {index} plane" if first.everywhere else f"some {index} planes"
    others = listed((name for name in names if name != first.variable), 3)
    also = f" (also {others})" if others else ""
    return f"{subject}: {_DEPENDENCES[first.kind]} {verb} {planes}{also}"


def notes(
    trace: Trace,
    values: Mapping[str, int],
    given: Collection[str],
    report: LoopReport | None,
    left_out: Collection[str],
    only_read: Collection[str],
) -> tuple[str, ...]:
    loop = trace.loop
    settings = _settings(values, given)
    place = place_of(loop) + f", as observed at entry {trace.entry}," * bool(trace.entry)
    lines = [f"{place} with {settings}" if settings else place.rstrip(",")]
    if report:
        # The callout gives a cause that is too long for this line.
        both = (f"{lines[0]}  \N{MIDDLE DOT}  {v}" for v in (verdict_line(report), report.verdict))
        lines[0] = next((line for line in both if len(line) <= _LONGEST_NOTE), lines[0])
    if loop not in trace.iterations:
        lines.append("The loop makes no trip at these values")
    if left_out:
        read = sum(name in only_read for name in left_out)
        why = ": they are only read" if read == len(left_out) else f"; {read} are only read"
        total = len(trace.variables)
        lines.append(f"{len(left_out)} of its {total} variables are not drawn{why * bool(read)}")
    if trace.cut:
        cut = sorted(trace.cut, key=lambda node: node.id)
        names = listed(one.index or f"line {one.line}" for one in cut)
        lines.append(f"Only some iterations of {names} are drawn")
    if trace.clipped:
        lines.append(f"Only the start of each section of {listed(trace.clipped)} is drawn")
    if trace.skimmed:
        lines.append(f"Slabs stand for the calls to {listed(trace.skimmed)}")
    if trace.presumed:
        lines.append(f"Drawn as if unseen routines leave {listed(trace.presumed)} unchanged")
    if trace.strays:
        lines.append("Some subscripts leave their declared bounds at these values")
    return tuple(lines)


def _settings(values: Mapping[str, int], given: Collection[str]) -> str:
    """As many as fit a line, first those that were given, then plain names."""
    names = sorted(values, key=lambda name: (name not in given, not name.isidentifier()))
    texts = [f"{name} = {values[name]}" for name in names]
    lengths = accumulate(len(text) + len(", ") for text in texts)
    return listed(texts, max(1, sum(length <= _LONGEST_SETTINGS for length in lengths)))


def legend(layers: Mapping[str, Layer], *, has_quiet: bool) -> tuple[LegendEntry, ...]:
    entries = [LegendEntry(kind, words) for kind, words in _CUBES.items()]
    entries += [LegendEntry(kind, words, "bar") for kind, words in _BARS.items()]
    columns = (layers[part].coded("category") for part in ("cubes", "bars", "slabs"))
    used = {names[n] for codes, names in columns for n in range(len(names)) if n in codes}
    entries = [entry for entry in entries if entry.category in used]
    if layers["cubes"]["ghost"].any():
        meaning = "faint: the rest" if has_quiet else "faint: may happen"
        entries.append(LegendEntry("neutral", meaning, ghost=True))
    if dashed := layers.get("may") or layers.get("through calls"):
        entries.append(LegendEntry(dashed.value("category", 0), "dashed: may depend", "line"))
    if "obstacles" in layers:
        entries.append(LegendEntry("text", "the statement in the way"))
    if len(layers["slabs"]):
        entries.append(LegendEntry("neutral", "slab: unknown element", "plane", ghost=True))
    return tuple(entries)
