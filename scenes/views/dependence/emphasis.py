"""Which variables the dependence view lights, which it draws quietly, and which it leaves out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Kind
from naraview.analysis.trace.model import Trace
from naraview.analysis.verdict import LoopReport, Verdict
from naraview.scenes.views.blocker import Blocker, words_in
from naraview.scenes.views.dependence.caption import Crossing

_MOST_LIT, _MOST_CURED, _MOST_OTHERS, _MOST_GROUPED = 4, 10, 4, 8
_FEW_ARRAYS = 6
_FEW_VARIABLES = 4
"""So few are all drawn, even those that are only read."""


class Emphasis(NamedTuple):
    """Variables by name. Those of a trace that are not `drawn` are counted in a note."""

    drawn: list[str]
    lit: Sequence[str] = ()
    """In front, in this order, and never faint."""
    quiet: Sequence[str] = ()
    """Faint and small."""
    grouped: Sequence[str] = ()
    """Quiet scalars that share one name on the map."""
    only_read: Sequence[str] = ()
    through_call: str = ""
    """An array that a call reads and writes at unknown elements, beside the verdict's own cause."""


def emphasis_of(
    trace: Trace, report: LoopReport, blocker: Blocker | None, crossings: list[Crossing]
) -> Emphasis:
    names = [variable.name for variable in trace.variables]
    arrays = [variable.name for variable in trace.variables if variable.axes]
    accesses, vague = trace.accesses, trace.vague
    stored = trace.elements.variable[accesses.target[accesses.write]]
    written = [names[number] for number in np.union1d(stored, vague.target[vague.write])]
    only_read = [name for name in names if name not in written]
    lit = [name for name in (blocker.variables if blocker else ()) if name in names]
    if blocker and not blocker.verdict.approved:
        lit += [name for name in arrays if name in words_in(blocker.cause) and name not in lit]
    lit += [variable.name for variable in trace.variables if variable.copies]
    kept = names if len(names) <= _FEW_VARIABLES else written
    if report.verdict.approved:
        lit = lit[:_MOST_CURED]
        others = sorted((n for n in kept if n not in lit), key=lambda name: name not in arrays)
        if not lit and len(arrays) <= _FEW_ARRAYS:  # with nothing in the way, the inputs tell most
            others += [name for name in arrays if name not in others]
        emphasis = _of(names, lit, others[:_FEW_ARRAYS], (), only_read)
        return emphasis if len(lit) > _MOST_LIT else emphasis._replace(quiet=())
    flowing = {one.variable for one in crossings if one.kind == "lifetime"}
    flowing -= {one.variable for one in report.dependences if one.removable}
    if blocker and blocker.dependence:  # a verdict is found without looking for every cause
        lit += [name for name in arrays if name in flowing and name not in lit]
    called = [name for name in _updated_by_calls(trace) if name not in lit][:1]
    is_unseen = blocker and blocker.variables and blocker.variables[0] not in names
    # Lit alone, it would be taken for the blocker.
    called = called if report.verdict is Verdict.SERIAL and not is_unseen else []
    lit = [*lit[: _MOST_LIT - len(called)], *called]
    rest = [name for name in kept if name not in lit]
    grouped = [name for name in rest if name not in (*arrays, *flowing, *only_read)]
    grouped = grouped if len(grouped) > 1 else []
    others = sorted((n for n in rest if n not in grouped), key=lambda name: name not in flowing)
    others = others or ([] if lit else only_read)
    emphasis = _of(names, lit, others[:_MOST_OTHERS], grouped[:_MOST_GROUPED], only_read)
    return emphasis._replace(through_call="".join(called))


def _updated_by_calls(trace: Trace) -> list[str]:
    """The arrays that a skimmed callee may read and write. A verdict stops short of them."""
    vague = trace.vague
    is_call = np.array([site.node.kind is Kind.CALL for site in trace.sites], dtype=bool)
    own = is_call[trace.site[vague.tick]] & bool(trace.skimmed)
    both = np.intersect1d(vague.target[own & vague.write], vague.target[own & ~vague.write])
    return [trace.variables[n].name for n in both if trace.variables[n].axes]


def _of(
    names: list[str], lit: list[str], others: list[str], group: Sequence[str], only_read: list[str]
) -> Emphasis:
    drawn = [name for name in names if name in (*lit, *others, *group)] or names[:_FEW_ARRAYS]
    return Emphasis(drawn, lit, [*others, *group], group, only_read)
