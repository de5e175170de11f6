"""Whether each iteration could have a copy of a variable to itself."""

from dataclasses import replace
from typing import NamedTuple

from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.liveness import Liveness
from naraview.analysis.dependence.pairing import Meeting
from naraview.analysis.dependence.trial import Trial
from naraview.analysis.effects.aliasing import WHOLE_PROGRAM
from naraview.analysis.effects.cover import Gap, gap_of
from naraview.analysis.effects.places import whole_place
from naraview.analysis.effects.records import Access
from naraview.analysis.effects.runs import END
from naraview.analysis.effects.storage import (
    OUTSIDE,
    family,
    is_global,
    is_shape,
    pointer_of,
)
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.verdict import RemedyKind
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

_BARS = {
    Trait.POINTEE: "it is reached through a pointer",
    Trait.POINTED_AT: "a pointer leads to it",
    Trait.ASSUMED_SIZE: "its size is not declared",
    Trait.NAMELIST: "it is in a NAMELIST",
    Trait.CRAY_POINTEE: "it is a Cray pointee",
    Trait.HOLDS_POINTERS: "it holds pointers",
    Trait.POINTER: "it is a pointer",
    Trait.UNSEEN: "its declaration is not seen",
}
_ANY_BAR = Trait(sum(_BARS))
_REDUCIBLE = (Trait.ASSUMED_SIZE, Trait.ASSUMED_SIZE | Trait.INTENT_IN | Trait.INTENT_OUT)


class Privacy(NamedTuple):
    kinds: tuple[RemedyKind, ...] = ()
    """Empty if copies will not do."""
    why_not: str = ""
    certain: bool = True
    meeting: Meeting | None = None
    """With a read that takes its value from before the iteration."""


def bar_to_copies(trial: Trial, root: Symbol, accesses: list[Access]) -> str | None:
    """What keeps a compiler from making copies of it, whatever the loop does with them."""
    if root.traits & _ANY_BAR:
        return next(why for trait, why in _BARS.items() if trait in root.traits)
    if root.dimensions and (last := accesses[0].bounds[len(root.dimensions) - 1]):
        if last.lower == last.upper and (root.storage is Storage.DUMMY or root.placement):
            return "its declared size may not be its real one"
    if root.placement or root.traits & Trait.TARGET:
        for alias in (a for part in family(root) for a in trial.run.scope.universe.aliases(part)):
            is_equivalenced = (
                alias.placement and alias in trial.run.names and root in trial.run.names
            )
            if is_equivalenced or (alias.root is not root and trial.accesses(alias.root)):
                return f"it may share storage with {trial.naming.name(alias)}"
    if any(pointer_of(access.symbol) for access in accesses if access.symbol.parent):
        return _BARS[Trait.HOLDS_POINTERS]
    return None


def is_plain(trial: Trial, root: Symbol, accesses: list[Access]) -> bool:
    """Whether a clause that names it would cover every access."""
    if any(access.by_callee or access.symbol is not root for access in accesses):
        return False
    plain = Trait.TARGET | Trait.UNSIGNED | Trait.RESTRICT | Trait.POINTEE * (not root.holder)
    return root.traits & ~plain in _REDUCIBLE or not bar_to_copies(trial, root, accesses)


def privacy_of(trial: Trial, liveness: Liveness, root: Symbol, conflicts: Conflicts) -> Privacy:
    accesses, fits = conflicts.accesses, trial.columns.fit
    if bar := bar_to_copies(trial, root, accesses):
        return Privacy(
            why_not=bar, certain=Trait.UNSEEN not in root.traits and OUTSIDE.name not in bar
        )
    keeps_entry_value, writes_for = False, conflicts.partners(conflicts.write_boxes, fits)
    for read in conflicts.reads:
        if gap := conflicts.gap(read):
            keeps_entry_value = True
            for write in writes_for(read):
                for read_first in (False, True):
                    if meeting := conflicts.exposed_meeting(
                        gap, write, read_first, trial.pairing, fits
                    ):
                        return Privacy(certain=bool(meeting.point), meeting=meeting)
    is_live = liveness.after_loop(trial.run, trial.loop, root)
    if not is_live and liveness.rests_on_callers(trial.run, root):
        trial.findings.assumptions.append(WHOLE_PROGRAM)
    if any(access.by_callee for access in accesses):
        return _thread_privacy(trial, root, keeps_entry_value or is_live)
    if not is_live:
        return Privacy(("firstprivate",) if keeps_entry_value else ("private",))
    return _last_privacy(trial, root, conflicts, keeps_entry_value)


def _thread_privacy(trial: Trial, root: Symbol, is_needed_outside: bool) -> Privacy:
    is_static = is_global(root) or root.storage is Storage.SAVED
    if not is_static or root is trial.loop.index:
        return Privacy(why_not="a routine that the loop calls uses it directly")
    if is_needed_outside:
        return Privacy(why_not="a callee uses it directly, and its value matters outside the loop")
    return Privacy(("threadprivate",))


def _last_privacy(trial: Trial, root: Symbol, conflicts: Conflicts, copies_in: bool) -> Privacy:
    loop = trial.loop
    why_not = "it may be read after the loop, and the last iteration does not always set it"
    if loop.count.last is None or any(is_shape(write.symbol) for write in conflicts.writes):
        return Privacy(why_not=why_not)
    writes = conflicts.write_boxes
    for write in writes:
        if not _recurs(trial, write) and (gap := _left_by_last_iteration(trial, writes, write)):
            left = trial.solver.solve(write.condition + gap.condition, trial.stated)
            if left is not Answer.NEVER:
                is_shown = isinstance(left, Point) and write.shown and not gap.doubtful
                return Privacy(why_not=why_not, certain=is_shown)
    sample = conflicts.writes[0]
    bounds = sample.bounds[: len(root.dimensions)]
    subscripts, counts, limits = whole_place(root, bounds, sample.span).counted()
    whole = replace(
        sample,
        symbol=root,
        subscripts=subscripts,
        condition=loop.head.condition + limits,
        counts=loop.head.counts + counts,
    )
    copies_in = copies_in or bool(_left_by_last_iteration(trial, writes, whole))
    return Privacy(("firstprivate", "lastprivate") if copies_in else ("lastprivate",))


def _recurs(trial: Trial, write: Access) -> bool:
    """Whether every iteration makes the very same write."""
    count, own = trial.loop.count, write.condition[len(trial.loop.head.condition) :]
    supports = [s.support for s in write.subscripts] + [formula.support for formula in own]
    return write.sure and not any(count in support for support in supports)


def _left_by_last_iteration(trial: Trial, writes: list[Access], access: Access) -> Gap | None:
    loop = trial.loop
    assert loop.count.last is not None
    afterwards = replace(access, order=END, depth=loop.entry.depth)
    return gap_of(
        afterwards,
        writes,
        loop.entry.depth,
        trial.solver,
        trial.stated,
        fixed={loop.count: loop.count.last},
        given=len(loop.head.condition),
    )


def is_block_local(trial: Trial, root: Symbol) -> bool:
    first = next(iter(trial.accesses(root)), None)
    statement = first.node.statement if first else None
    return isinstance(statement, ir.Declare) and root in statement.symbols
