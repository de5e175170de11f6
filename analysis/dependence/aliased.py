"""Dependences between two names for the same storage."""

from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.accesses.extents import overruns, storage_axes
from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import ANYWHERE, DependenceTester, Fits, Meeting
from naraview.analysis.dependence.witnesses import dependence_of, doubt_of
from naraview.analysis.modref.sets import outlives
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.variables import bytes_between, is_part, shape_of, share_block
from naraview.analysis.verdict import Reason
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span


class Sharing(NamedTuple):
    ours: Symbol
    theirs: Symbol
    lead: int | None
    """How many bytes after ours theirs starts, if that is known."""
    call: Span | None = None
    """The call that makes them overlap."""

    def meetings(
        self, source: Access, sink: Access, tester: DependenceTester, fits: Fits
    ) -> Meeting | None:
        if self.lead is None:
            return tester.meet_at(source, sink, ANYWHERE)
        lead = self.lead if is_part(source.symbol, self.ours) else -self.lead
        return tester.meet_at(source, sink, tester.in_storage(source, sink, lead, fits))


def sharings(
    run: Run, overlaps: Overlaps, written: Symbol, first: int, last: int
) -> Iterator[Sharing]:
    """The other names for a variable among those touched between two orders."""

    def is_touched(root: Symbol) -> bool:
        return next(run.touching(root, first, last), None) is not None

    routine, root = run.scope.routine, written.root
    alias_classes = run.scope.alias_classes
    aliases = alias_classes.aliases(written)
    for other in dict.fromkeys(alias.root for alias in aliases if alias.is_c):
        touched = dict.fromkeys(access.symbol for access in run.touching(other, first, last))
        for alias in (each for each in touched if alias_classes.shares(written, each)):
            is_aligned = overlaps.aliasing.start_together(routine, written, alias)
            yield Sharing(written, alias, 0 if is_aligned else bytes_between(written, alias))
    for alias in aliases:
        if not alias.is_c and is_touched(alias.root):
            yield Sharing(written, alias, bytes_between(written, alias))
    for other in overlaps.suspects(routine, root) if outlives(root, routine) else ():
        if is_touched(other) and (overlap := overlaps.between(routine, root, other)):
            yield Sharing(root, other, 0 if overlap.same_start else None, overlap.call)


def belongs(access: Access, symbol: Symbol) -> bool:
    root = symbol.root
    return is_part(access.symbol, symbol) or (symbol is root and access.symbol.root is root)


def examine_other_names(query: LoopQuery, overlaps: Overlaps, written: Symbol) -> None:
    loop, findings = query.loop, query.findings
    for sharing in sharings(query.run, overlaps, written, loop.first, loop.last):
        if query.facts.keeps_apart(sharing.ours, sharing.theirs) or _were_allocated(query, sharing):
            continue
        meeting = _best_meeting(query, sharing)
        if meeting is None:
            continue
        if not meeting.point and sharing.ours.is_c and _is_guarded(query, sharing):
            dependence = dependence_of(meeting, query.run, query.naming, query.tester, True)
            findings.add([dependence] * (dependence not in findings.dependences))
            continue
        findings.add([dependence_of(meeting, query.run, query.naming, query.tester)])
        ours, theirs = map(query.naming.name, (sharing.ours, sharing.theirs))
        reasons = findings.notes if meeting.point else findings.doubts
        line = meeting.sink.span.line
        if call := sharing.call:
            place = f"{call.file.path}:{call.line}"
            reasons.append(Reason(line, f"the call at {place} makes {ours} and {theirs} overlap"))
        elif meeting.point:
            reasons.append(Reason(line, f"{ours} and {theirs} share storage"))
        else:
            reasons.append(doubt_of(meeting, query.naming))


def _were_allocated(query: LoopQuery, sharing: Sharing) -> bool:
    """A pointer's own allocation is no named variable, nor another pointer's allocation."""

    def is_fresh(symbol: Symbol) -> bool:
        if symbol.parent or Trait.POINTER not in symbol.traits:
            return False
        shape = query.run.scope.value(query.loop.head, shape_of(symbol)).atom
        return isinstance(shape, Term) and shape.operator == "shape"

    def is_named(symbol: Symbol) -> bool:
        unplaced = Trait.POINTER | Trait.CRAY_POINTEE | Trait.UNSEEN | Trait.ALLOCATABLE
        return Trait.TARGET in symbol.traits and not (symbol.parent or symbol.traits & unplaced)

    pair = (sharing.ours, sharing.theirs)
    return any(map(is_fresh, pair)) and all(is_fresh(one) or is_named(one) for one in pair)


def _is_guarded(query: LoopQuery, sharing: Sharing) -> bool:
    ours, theirs = sharing.ours.root, sharing.theirs.root
    return ours is not theirs and query.pointer_ranges.keep_apart(ours, theirs)


def _best_meeting(query: LoopQuery, sharing: Sharing) -> Meeting | None:
    writes = [a for a in query.accesses(sharing.ours.root) if a.write and belongs(a, sharing.ours)]
    others = [a for a in query.accesses(sharing.theirs.root) if belongs(a, sharing.theirs)]
    vague, tester = None, query.tester
    others = distinct(others)
    for write in distinct(writes):
        for other in others:
            for source, sink in ((write, other), (other, write)):
                query.solver.spend(0.1)
                meeting = sharing.meetings(source, sink, tester, query.columns.fit)
                if meeting and (meeting.point or sharing.lead is None):
                    return meeting
                vague = vague or meeting
                tester = query.tester.witnessing if vague else tester
    return vague


def examine_overruns(query: LoopQuery, written: list[Symbol]) -> None:
    """Past the end of an array in COMMON, or in a C structure, lies the next variable."""
    loop = query.loop
    for root in (each for each in written if each.is_c and each.components):
        for access in query.accesses(root):
            axes = storage_axes(access.symbol) if access.symbol.parent else ()
            if axes and _leaves_array(query, access, axes[-1]):
                message = f"this runs past the end of {query.naming.name(access.symbol)}"
                query.findings.doubts.append(Reason(access.span.line, message))
                return
    placed = [root for root in written if root.placement and not root.is_c]
    for root in query.run.roots_within(loop.first, loop.last) if placed else ():
        if root.placement and any(share_block(root, w) for w in placed):
            axis = len(root.dimensions) - 1
            sites = between(query.run.calls, loop.first, loop.last)
            passed = [a for site in sites if site.passes(root) for a in site.accesses(root)]
            for access in query.run.own(root, loop.first, loop.last) + passed:
                if _leaves_array(query, access, axis) if root.dimensions else access.spills:
                    name = query.naming.name(root)
                    message = f"this runs past the end of {name}, and may reach its neighbours"
                    query.findings.doubts.append(Reason(access.span.line, message))
                    return


def _leaves_array(query: LoopQuery, access: Access, axis: int) -> bool:
    bounds = access.bounds[axis] if axis < len(access.subscripts) else None
    if bounds is None or bounds.lower == bounds.upper or not overruns(access, axis):
        return False
    return not query.columns.stays(access, axis)
