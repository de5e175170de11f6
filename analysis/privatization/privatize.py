"""Whether each iteration could have a copy of a variable to itself."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from naraview.analysis.accesses.exposed_uses import Exposure, exposed_part
from naraview.analysis.accesses.places import whole_place
from naraview.analysis.accesses.records import Access
from naraview.analysis.callgraph.callees import WHOLE_PROGRAM
from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import Meeting
from naraview.analysis.privatization.liveness import Liveness, is_upward_exposed
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.symexec.runs import END
from naraview.analysis.variables import OUTSIDE, constant_shape, is_global, is_shape, pointer_of
from naraview.analysis.verdict import RemedyKind
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

_BARS = {
    Trait.POINTEE: "it is reached through a pointer",
    Trait.POINTED_AT: "a pointer points to it",
    Trait.ASSUMED_SIZE: "its size is not declared",
    Trait.NAMELIST: "it is in a NAMELIST",
    Trait.CRAY_POINTEE: "it is a Cray pointee",
    Trait.HOLDS_POINTERS: "it holds pointers",
    Trait.POINTER: "it is a pointer",
    Trait.UNSEEN: "its declaration is not in the sources",
}
_ASKING_ADDRESSES = ("loc", "c_loc", "associated")
_ANY_BAR = Trait(sum(_BARS))
_REDUCIBLE = (Trait.ASSUMED_SIZE, Trait.ASSUMED_SIZE | Trait.INTENT_IN | Trait.INTENT_OUT)


class Privatization(NamedTuple):
    kinds: tuple[RemedyKind, ...] = ()
    """Empty if copies will not do."""
    why_not: str = ""
    certain: bool = True
    meeting: Meeting | None = None
    """With a read that takes its value from before the iteration."""


def bar_to_copies(
    query: LoopQuery, root: Symbol, accesses: list[Access], is_lone_pointer: bool = False
) -> str | None:
    """What keeps a compiler from making copies of it, whatever the loop does with them."""
    if is_lone_pointer and root.traits & _ANY_BAR == Trait.POINTER:
        return None
    if root.traits & _ANY_BAR:
        return next(why for trait, why in _BARS.items() if trait in root.traits)
    rank = len(root.dimensions)
    if last := next((a.bounds[rank - 1] for a in accesses if 0 < rank <= len(a.bounds)), None):
        if last.lower == last.upper and (root.storage is Storage.DUMMY or root.placement):
            return "its declared size may not be its real one"
    if root.placement or root.traits & Trait.TARGET:
        for alias in query.run.scope.alias_classes.aliases(root):
            is_equivalenced = (
                alias.placement and alias in query.run.names and root in query.run.names
            )
            if is_equivalenced or (alias.root is not root and query.accesses(alias.root)):
                return f"it may share storage with '{query.naming.name(alias)}'"
    if any(pointer_of(access.symbol) for access in accesses if access.symbol.parent):
        return _BARS[Trait.HOLDS_POINTERS]
    if Trait.TARGET in root.traits and not root.is_c and _is_located(query, root):
        return "the loop uses its address"
    if Trait.TARGET in root.traits and root.is_c and _may_be_kept(query, root):
        return "the loop may keep its address"
    return None


def _may_be_kept(query: LoopQuery, root: Symbol) -> bool:
    """As in `p[i] = f(w)`, where `f` returns its argument."""
    pointers = (each for each in query.loop.modified if Trait.ADDRESS in each.traits)
    lasts = any(each.dimensions or each.parent or is_global(each) for each in pointers)
    return lasts and query.run.scope.alias_classes.aliasing.is_stored(root)


def _is_located(query: LoopQuery, root: Symbol) -> bool:
    """Whether the loop, or a routine that it calls, may ask where it lies."""
    if root in _located_in(query.loop.node.statement):
        return True
    return any(
        each is root or (each.storage is Storage.DUMMY and site.passes(root))
        for site in query.sites
        if site.reaches(root)
        for routine in site.summaries.graph.below(site.callees)
        for each in _located_in(*routine.body)
    )


def _located_in(*statements: ir.Statement | None) -> Iterator[Symbol]:
    for statement in ir.walk(tuple(filter(None, statements))):
        for part in ir.subexpressions(*ir.expressions_of(statement)):
            if isinstance(part, ir.Intrinsic | ir.Call) and part.name in _ASKING_ADDRESSES:
                yield from (each.symbol.root for each in part.arguments if isinstance(each, ir.Ref))


def is_plain(query: LoopQuery, root: Symbol, accesses: list[Access]) -> bool:
    """Whether a clause that names it would cover every access."""
    if any(access.by_callee or access.symbol is not root for access in accesses):
        return False
    plain = Trait.TARGET | Trait.UNSIGNED | Trait.RESTRICT | Trait.POINTEE * (not root.holder)
    return root.traits & ~plain in _REDUCIBLE or not bar_to_copies(query, root, accesses)


def privatization_of(
    query: LoopQuery, liveness: Liveness, root: Symbol, conflicts: Conflicts
) -> Privatization:
    accesses, fits = conflicts.accesses, query.columns.fit
    is_pointer = liveness.aliasing.is_lone_pointer(root)
    if bar := bar_to_copies(query, root, accesses, is_pointer):
        return Privatization(
            why_not=bar, certain=Trait.UNSEEN not in root.traits and OUTSIDE.name not in bar
        )
    keeps_entry_value, writes_for = False, conflicts.candidates(conflicts.write_boxes, fits)
    # A clause would copy only the pointer, so that too must be threadprivate.
    by_callee = is_pointer or any(access.by_callee for access in accesses)
    # Each thread's own array is allocated with the first thread's bounds.
    keeps_shape = by_callee and (
        not any(is_shape(write.symbol) for write in conflicts.writes)
        or liveness.work_arrays.is_on_demand(root)
    )
    liveness = liveness.of_elements if keeps_shape else liveness
    reads = [read for read in conflicts.reads if not (keeps_shape and is_shape(read.symbol))]
    for read in reads if is_upward_exposed(query.run, query.loop, root) else ():
        if gap := conflicts.gap(read):
            keeps_entry_value = True
            for write in writes_for(read):
                for read_first in (False, True):
                    if meeting := conflicts.exposed_meeting(
                        gap, write, read_first, query.tester, fits
                    ):
                        return Privatization(certain=bool(meeting.point), meeting=meeting)
    is_live = liveness.after_loop(query.run, query.loop, root)
    if not is_live and liveness.rests_on_callers(query.run, root):
        query.findings.assumptions.append(WHOLE_PROGRAM)
    if by_callee and is_live and query.findings.is_conditional and _can_be_copied(query, root):
        last = last_privacy(query, root, conflicts, True)
        return last._replace(kinds=last.kinds and ("threadprivate", *last.kinds))
    if by_callee:
        return _thread_privacy(query, root, keeps_entry_value or is_live)
    if not is_live:
        return Privatization(("firstprivate",) if keeps_entry_value else ("private",))
    return last_privacy(query, root, conflicts, keeps_entry_value)


def _can_be_copied(query: LoopQuery, root: Symbol) -> bool:
    """To the threads and back. A run in which a guard fails may read what an earlier one left."""
    is_fixed = constant_shape(root) is not None and root.type is not ir.Type.DERIVED
    return is_fixed and is_global(root) and root in query.run.names


def _thread_privacy(query: LoopQuery, root: Symbol, is_needed_outside: bool) -> Privatization:
    is_static = is_global(root) or root.storage is Storage.SAVED
    if not is_static or root is query.loop.index:
        return Privatization(why_not="a routine that the loop calls uses it directly")
    if is_needed_outside:
        return Privatization(
            why_not="a callee uses it directly, and its value matters outside the loop"
        )
    return Privatization(("threadprivate",))


def last_privacy(
    query: LoopQuery, root: Symbol, conflicts: Conflicts, copies_in: bool
) -> Privatization:
    loop = query.loop
    why_not = "it may be read after the loop, and the last iteration does not always set it"
    if loop.count.last is None or any(is_shape(write.symbol) for write in conflicts.writes):
        return Privatization(why_not=why_not)
    writes = conflicts.write_boxes
    for write in writes:
        if not _recurs(query, write) and (gap := _left_by_last_iteration(query, writes, write)):
            left = query.solver.solve(write.condition + gap.condition, query.stated)
            if left is not Answer.NEVER:
                is_shown = isinstance(left, Point) and write.shown and not gap.doubtful
                return Privatization(why_not=why_not, certain=is_shown)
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
    copies_in = copies_in or bool(_left_by_last_iteration(query, writes, whole))
    return Privatization(("firstprivate", "lastprivate") if copies_in else ("lastprivate",))


def _recurs(query: LoopQuery, write: Access) -> bool:
    """Whether every iteration makes the very same write."""
    count, own = query.loop.count, write.condition[len(query.loop.head.condition) :]
    supports = [s.support for s in write.subscripts] + [formula.support for formula in own]
    return write.must and not any(count in support for support in supports)


def _left_by_last_iteration(
    query: LoopQuery, writes: list[Access], access: Access
) -> Exposure | None:
    loop = query.loop
    assert loop.count.last is not None
    afterwards = replace(access, order=END, depth=loop.entry.depth)
    return exposed_part(
        afterwards,
        writes,
        loop.entry.depth,
        query.solver,
        query.stated,
        fixed={loop.count: loop.count.last},
        given=len(loop.head.condition),
    )


def is_block_local(query: LoopQuery, root: Symbol) -> bool:
    first = next(iter(query.accesses(root)), None)
    statement = first.node.statement if first else None
    return isinstance(statement, ir.Declare) and root in statement.symbols
