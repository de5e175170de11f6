"""Dependences between two names for the same storage."""

from collections.abc import Callable, Container, Iterator, Set
from typing import NamedTuple

from naraview.analysis.accesses.extents import overruns, storage_axes
from naraview.analysis.accesses.records import Access, LoopRun
from naraview.analysis.alias.origins import Origins
from naraview.analysis.alias.storage import bytes_between, differ_in_type, share_block
from naraview.analysis.dependence.argument_overlap import How, Overlap, Overlaps
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import ANYWHERE, DependenceTester, Fits, Meeting, Touch
from naraview.analysis.dependence.witnesses import dependence_of, doubt_of, unless
from naraview.analysis.guards.pointer_ranges import PointerRanges
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.variables import are_nested, is_part, outlives
from naraview.analysis.verdict import Reason
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type


class Sharing(NamedTuple):
    ours: Symbol
    theirs: Symbol
    lead: int | None
    """How many bytes after ours theirs starts, if that is known."""
    overlap: Overlap | None = None
    """Where a call is what makes them overlap."""

    def meetings(
        self, source: Access, sink: Access, tester: DependenceTester, fits: Fits
    ) -> Meeting | None:
        return tester.meet_at(source, sink, self.touch(source, sink, tester, fits))

    def touch(
        self, source: Access, sink: Access, tester: DependenceTester, fits: Fits
    ) -> Touch | None:
        if self.lead is None:
            return ANYWHERE
        lead = self.lead if is_part(source.symbol, self.ours) else -self.lead
        return tester.in_storage(source, sink, lead, fits)


def sharings(
    run: Run,
    overlaps: Overlaps,
    written: Symbol,
    first: int,
    last: int,
    wants_witness: Callable[[], bool] = bool,
    among: Container[Symbol] | None = None,
) -> Iterator[Sharing]:
    """The other names for a variable among those touched between two orders.

    Once only a witness is wanted, the names that may lie anywhere are passed over.
    """
    routine, root, classes = run.scope.routine, written.root, run.scope.alias_classes
    touched = run.touched(first, last)
    for other in classes.aliases(written, touched.index) if classes.has_aliases(written) else ():
        if among is not None and other.root not in among:
            continue
        if wants_witness() and not (
            other.placement or overlaps.aliasing.start_together(routine, written, other)
        ):
            continue
        for alike in touched.classes(other):
            for alias in alike:
                if classes.shares(written, alias):
                    is_aligned = overlaps.aliasing.start_together(routine, written, alias)
                    lead = 0 if is_aligned else bytes_between(written, alias)
                    yield Sharing(written, alias, lead)
                elif not are_nested(written, alias):
                    break
    for ours, theirs in overlaps.suspects(routine, root) if outlives(root, routine) else ():
        is_touched = (belongs(a, theirs) for a in run.touching(theirs.root, first, last))
        if (are_nested(ours, written) or ours is root) and any(is_touched):
            for overlap in overlaps.between(routine, ours, theirs):
                lead = 0 if overlap.how is How.SAME_START else None
                yield Sharing(ours, theirs, lead, overlap)


def belongs(access: Access, symbol: Symbol) -> bool:
    return are_nested(access.symbol, symbol) or access.symbol.root is symbol


def examine_other_names(
    query: LoopQuery, ranges: PointerRanges, overlaps: Overlaps, written: Symbol
) -> None:
    loop, findings = query.loop, query.findings

    def wants_witness() -> bool:
        return query.wants_only_witnesses

    for sharing in sharings(query.run, overlaps, written, loop.first, loop.last, wants_witness):
        if query.facts.keeps_apart(sharing.ours, sharing.theirs) or were_allocated(
            query.run, loop, sharing
        ):
            continue
        if sharing.lead is None and (wants_witness() or len(findings.doubts) >= query.most_doubts):
            query.solver.spend(1)
            continue
        meeting = _best_meeting(query, sharing, overlaps.aliasing.pointers.punned)
        if meeting is None:
            continue
        if not meeting.point and _is_guarded(loop.node, ranges, sharing, overlaps.aliasing.origins):
            dependence = dependence_of(meeting, query.run, query.naming, query.tester, True)
            findings.add([dependence] * (dependence not in findings.dependences))
            continue
        findings.add([dependence_of(meeting, query.run, query.naming, query.tester)])
        ours, theirs = map(query.naming.name, (sharing.ours, sharing.theirs))
        reasons = findings.notes if meeting.point else findings.doubts
        span = meeting.sink.span
        if overlap := sharing.overlap:
            place = f"the call at {overlap.call.file.path}:{overlap.call.line}"
            if overlap.how in (How.PERHAPS, How.LIKELY):
                doubt = f"{place} may make '{ours}' and '{theirs}' overlap; if it does not"
                reasons.append(unless(span, doubt, f"noalias({ours}, {theirs})"))
            else:
                reasons.append(Reason.at(span, f"{place} makes '{ours}' and '{theirs}' overlap"))
        elif meeting.point:
            reasons.append(Reason.at(span, f"'{ours}' and '{theirs}' share storage"))
        else:
            reasons.append(doubt_of(meeting, query.naming))


def were_allocated(run: Run, loop: LoopRun, sharing: Sharing) -> bool:
    """A pointer's own allocation is no named variable, nor another pointer's allocation."""

    def is_fresh(symbol: Symbol) -> bool:
        if symbol.parent or Trait.POINTER not in symbol.traits:
            return False
        shape = run.scope.value(loop.head, run.scope.parts.shape_of(symbol)).atom
        return isinstance(shape, Term) and shape.operator == "shape"

    def is_named(symbol: Symbol) -> bool:
        unplaced = Trait.POINTER | Trait.CRAY_POINTEE | Trait.UNSEEN | Trait.ALLOCATABLE
        return Trait.TARGET in symbol.traits and not (symbol.parent or symbol.traits & unplaced)

    pair = (sharing.ours, sharing.theirs)
    return any(map(is_fresh, pair)) and all(is_fresh(one) or is_named(one) for one in pair)


def _is_guarded(loop: Node, ranges: PointerRanges, sharing: Sharing, origins: Origins) -> bool:
    ours, theirs = sharing.ours.root, sharing.theirs.root
    is_open = ours.rules.has_free_pointers or (
        sharing.overlap and sharing.overlap.how is How.PERHAPS
    )
    if not sharing.overlap and (ours, theirs) == sharing[:2] and not is_open:
        pair = ours, theirs
        is_open = all(map(origins.takes_turns, pair)) or (
            not origins.are_joined(*pair) and all(_is_there(loop, each) for each in pair)
        )
    return bool(is_open) and ours is not theirs and ranges.keep_apart(ours, theirs)


def _is_there(loop: Node, symbol: Symbol) -> bool:
    """Whether a target, or a routine's own pointer to one, surely has an address and a size."""
    if symbol.traits & (Trait.UNSEEN | Trait.ALLOCATABLE | Trait.CRAY_POINTEE):
        return False
    if Trait.POINTER not in symbol.traits:
        return Trait.TARGET in symbol.traits
    return _is_pointed_before(loop.routine, symbol, loop.span.start, set())


def _is_pointed_before(routine: ir.Routine, pointer: Symbol, at: int, seen: set[Symbol]) -> bool:
    """Whether a `=>` comes first on every path, and each gives it a target."""

    def gives_a_target(rebind: ir.Rebind) -> bool:
        value = rebind.reads[0] if rebind.action == "point" and rebind.reads else None
        return isinstance(value, ir.Ref) and (
            Trait.POINTER not in value.symbol.traits
            or _is_pointed_before(routine, value.symbol, rebind.span.start, seen)
        )

    statements = ir.walk(routine.body)
    rebinds = (each for each in statements if isinstance(each, ir.Rebind))
    own = [each for each in rebinds if any(ref.symbol is pointer for ref in each.targets)]
    bodies = [routine.body, *(body for each in statements for body in ir.bodies_of(each))]
    around = (body for body in bodies if body and body[0].span.start <= at <= body[-1].span.end)
    is_set = any(each in body and each.span.start < at for body in around for each in own)
    if pointer.parent or pointer.storage is not ir.Storage.LOCAL or not is_set:
        return False
    is_new = pointer not in seen
    seen.add(pointer)
    return not is_new or all(map(gives_a_target, own))


def _best_meeting(query: LoopQuery, sharing: Sharing, punned: Set[Type]) -> Meeting | None:
    writes = [a for a in query.accesses(sharing.ours.root) if a.write and belongs(a, sharing.ours)]
    others = [a for a in query.accesses(sharing.theirs.root) if belongs(a, sharing.theirs)]
    vague, tester = None, query.tester
    others = distinct(others)
    for write in distinct(writes):
        for other in others:
            if sharing.overlap and differ_in_type(write.symbol, other.symbol, punned):
                continue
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
    for root in (
        each for each in written if each.rules.has_free_pointers and each.type is Type.DERIVED
    ):
        for access in query.accesses(root):
            axes = storage_axes(access.symbol) if access.symbol.parent else ()
            if axes and _leaves_array(query, access, axes[-1]):
                message = f"this runs past the end of '{query.naming.name(access.symbol)}'"
                query.findings.doubts.append(Reason.at(access.span, message))
                return
    placed = [root for root in written if root.placement and root.rules.has_common_blocks]
    for root in query.run.roots_within(loop.first, loop.last) if placed else ():
        if root.placement and any(share_block(root, w) for w in placed):
            axis = len(root.dimensions) - 1
            sites = between(query.run.calls, loop.first, loop.last)
            passed = [a for site in sites if site.passes(root) for a in site.accesses(root)]
            for access in query.run.own(root, loop.first, loop.last) + passed:
                if _leaves_array(query, access, axis) if root.dimensions else access.spills:
                    name = query.naming.name(root)
                    message = f"this runs past the end of '{name}', and may reach its neighbours"
                    query.findings.doubts.append(Reason.at(access.span, message))
                    return


def _leaves_array(query: LoopQuery, access: Access, axis: int) -> bool:
    bounds = access.bounds[axis] if axis < len(access.subscripts) else None
    if bounds is None or bounds.lower == bounds.upper or not overruns(access, axis):
        return False
    return not query.columns.stays(access, axis)
