"""Whether the arguments of a visible call really overlap, where the text says that they may."""

from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from naraview.analysis.accesses.places import Place, whole_place
from naraview.analysis.accesses.records import Access
from naraview.analysis.alias.storage import bytes_between
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import MAX_CHAIN
from naraview.analysis.dependence.tester import DependenceTester, Meeting
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.modref.aliased_dummies import AliasedDummies, Suspects
from naraview.analysis.summaries.consulted import Routines
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.atoms import Count, is_tracked
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symexec.association import is_contiguous, onwards
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.variables import are_nested, is_dummy_of, pointer_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol
from naraview.frontends.source import Span

MAX_STEPS = 60
"""Of the solver, at one call."""
MAX_CALLS = 200
"""Past either limit, two arguments may overlap."""

Pair = tuple[ir.Routine, Symbol, Symbol]


class How(IntEnum):
    SAME_START = 1
    PERHAPS = 2
    """It is proved neither way, so a test at run time must tell."""
    LIKELY = 3
    """The source joins them, by a pointer or by a fixed table whose values are not followed."""
    SHIFTED = 4


class Overlap(NamedTuple):
    call: Span
    how: How


class _Parts(NamedTuple):
    """A call that passes two different parts of one array."""

    caller: ir.Routine
    call: ir.Call
    pair: Pair


class Overlaps:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries, self._graph = summaries, summaries.graph
        self.aliasing = summaries.modrefs.aliasing
        self.dummies = AliasedDummies(summaries.modrefs)
        self._found: dict[Pair, tuple[list[Overlap], Routines]] = {}

    def suspects(self, routine: ir.Routine, root: Symbol) -> Suspects:
        return self.dummies.of(routine).get(root, {})

    def between(self, routine: ir.Routine, ours: Symbol, theirs: Symbol) -> list[Overlap]:
        """A call that passes one start for both, if any, and one that makes them overlap else."""
        first, second = sorted((ours, theirs), key=lambda each: (each.name, each.owner))
        pair = routine, first, second
        return self._summaries.consulted.once(self._found, pair, lambda: self._search(pair))

    def among_integers(self, routine: ir.Routine) -> Iterator[tuple[Symbol, Symbol, Overlap]]:
        """Setting one of these changes the other, and a symbolic run does not see that."""
        pairs = (pair for suspects in self.dummies.of(routine).values() for pair in suspects)
        for ours, theirs in (pair for pair in pairs if all(map(is_tracked, pair))):
            if ours in self._summaries.modrefs.of(routine).writes:
                yield from ((ours, theirs, o) for o in self.between(routine, ours, theirs)[:1])

    def _search(self, start: Pair) -> list[Overlap]:
        found: dict[bool, Overlap] = {}
        parts: list[_Parts] = []
        for each in self._origins(start):
            if isinstance(each, _Parts):
                parts.append(each)
            else:
                found.setdefault(each.how is How.SAME_START, each)
        for number, each in enumerate(parts):
            if False in found:
                break
            how = self._how(each) if number < MAX_CALLS else How.PERHAPS
            if how is How.SAME_START and each.pair != start:
                how = How.PERHAPS  # the calls between may have moved one of them
            if how is How.PERHAPS and self._is_joined(each):
                how = How.LIKELY
            if how:
                found.setdefault(how is How.SAME_START, Overlap(each.call.span, how))
        # C's own rules of aliasing cover what may overlap.
        kept = (
            o
            for o in found.values()
            if o.how is not How.PERHAPS or start[1].rules.passes_by_reference
        )
        return sorted(kept, key=lambda overlap: overlap.how)

    def _origins(self, start: Pair) -> Iterator[Overlap | _Parts]:
        """Follows a pair up through the callers that only pass it on, around cycles too."""
        pending, seen = [(start, True)], {(start, True)}
        depths = self._graph.depths
        for pair, is_whole in pending:
            callee, ours, theirs = pair
            for caller, call, inherited in self.suspects(callee, ours.root)[ours, theirs]:
                self._summaries.consulted.add([caller])
                first, second = (self._start(root, callee, caller, call) for root in pair[1:])
                if inherited:
                    outer = (caller, *inherited)
                    stays_whole = is_whole and not (first.subscripts or second.subscripts)
                    if depths[caller] < depths[start[0]] < MAX_CHAIN:  # it cannot lead back
                        for overlap in self.between(*outer):
                            is_moved = overlap.how is How.SAME_START and not stays_whole
                            yield overlap._replace(how=How.PERHAPS) if is_moved else overlap
                    elif (outer, stays_whole) not in seen:
                        seen.add((outer, stays_whole))
                        pending.append((outer, stays_whole))
                elif first.is_with(second):
                    is_same = is_whole and first.symbol is second.symbol
                    yield Overlap(call.span, How.SAME_START if is_same else How.SHIFTED)
                else:
                    yield _Parts(caller, call, pair)

    def _start(
        self, name: Symbol, callee: ir.Routine, caller: ir.Routine, call: ir.Call
    ) -> "_Start":
        if isinstance(actual := bind(call, callee).get(name.root), ir.Ref):
            return _Start.of(actual)
        return _Start(self._summaries.modrefs.of(caller).alias_classes.adopt(name))

    def _how(self, parts: _Parts) -> How | None:
        caller, call, (callee, *names) = parts
        ours, theirs = (name.root for name in names)
        site = next(self._summaries.sites(caller, call), None)
        is_unplaced = any(_is_unplaced(bind(call, callee).get(s)) for s in (ours, theirs))
        if site is None or callee not in site.callees or is_unplaced:
            return How.PERHAPS
        with suppress(WorkLimit), ranked(site.order, ours, theirs):
            first, second = (_place(site, callee, root) for root in (ours, theirs))
            if first is None or second is None:
                return None
            if first.symbol is second.symbol and first.starts == second.starts:
                is_dense = is_contiguous(first) and is_contiguous(second)
                is_same = is_dense or first.subscripts == second.subscripts
                return How.SAME_START if is_same else How.SHIFTED
            extents = [[_extent(site, *each)] for each in ((ours, first), (theirs, second))]
            if not any(_meetings(site, *extents)):
                return None
            # The declared bounds serve for a routine that is too large to summarise here.
            roughly, binding = (
                not (site.is_followed(callee) and self._summaries.modrefs.is_small(callee)),
                site.binding(callee),
            )
            regions = (self._summaries.regions(callee, root, roughly) for root in (ours, theirs))
            meeting = next(_meetings(site, *(list(binding.accesses(r)) for r in regions)), None)
            return meeting and (How.SHIFTED if _is_certain(meeting) else How.PERHAPS)
        return How.PERHAPS

    def _is_joined(self, parts: _Parts) -> bool:
        caller, call, (callee, *names) = parts
        first, second = (self._start(name, callee, caller, call) for name in names)
        if first.symbol.root is not second.symbol.root:
            return self.aliasing.origins.are_joined(first.symbol, second.symbol)
        subscripts = [subscript for _, subscript in first.subscripts + second.subscripts]
        refs = [part for part in ir.subexpressions(*subscripts) if isinstance(part, ir.Ref)]
        return bool(refs) and all(_is_fixed_table(ref, caller) for ref in refs)


class _Start(NamedTuple):
    """Where an argument begins, as the source writes it."""

    symbol: Symbol
    subscripts: tuple[tuple[int, ir.Expr], ...] = ()
    """Each axis along which it does not begin at the lower bound."""
    is_dense: bool = True

    @classmethod
    def of(cls, ref: ir.Ref) -> "_Start":
        starts = [s.start if isinstance(s, ir.Triplet) else s for s in ref.subscripts]
        lowers = [dimension.lower for dimension in ref.symbol.dimensions]
        subscripts = tuple(
            (axis, start)
            for axis, (start, lower) in enumerate(zip(starts, lowers, strict=False))
            if start is not None and not (lower and same_value(start, lower))
        )
        is_section = not ref.whole and any(isinstance(s, ir.Triplet) for s in ref.subscripts)
        return cls(ref.symbol, subscripts, not (is_section or _is_unplaced(ref)))

    def is_with(self, other: "_Start") -> bool:
        """Whether the two surely begin at one place."""
        if not (self.is_dense and other.is_dense and are_nested(self.symbol, other.symbol)):
            return False
        ours, theirs = dict(self.subscripts), dict(other.subscripts)
        return ours.keys() == theirs.keys() and all(same_value(ours[a], theirs[a]) for a in ours)


def _is_unplaced(actual: ir.Expr | None) -> bool:
    """A function's pointer result, or a component whose declaration is missing."""
    is_vague = isinstance(actual, ir.Ref) and actual.vague and not actual.symbol.is_c
    return is_vague or isinstance(actual, ir.Call)


def _is_fixed_table(ref: ir.Ref, routine: ir.Routine) -> bool:
    """Whether it is an element of an array to which the routine gives only constants."""
    symbol = ref.symbol
    if not (symbol.dimensions and (symbol.owner == routine.key or symbol.initial)):
        return False
    assignments = (s for s in ir.walk(routine.body) if isinstance(s, ir.Assign))
    values = [each.value for each in assignments if each.target.symbol is symbol]
    is_given = values or symbol.storage is ir.Storage.SAVED or symbol.initial
    return bool(is_given) and not any(isinstance(e, ir.Ref) for e in ir.subexpressions(*values))


def _place(site: CallSite, callee: ir.Routine, root: Symbol) -> Place | None:
    if is_dummy_of(callee, root):
        return site.binding(callee).place_of(root)
    own = site.scope.alias_classes.adopt(root)
    return whole_place(own, Evaluator(site.scope, site.state).bounds(own), site.call.span)


def _extent(site: CallSite, dummy: Symbol, place: Place) -> Access:
    """All that a callee could reach by way of an argument."""
    reached = onwards(place) if dummy.dimensions else place
    return reached.accessed(True, site.state, site.order, site.node)


def _meetings(site: CallSite, ours: list[Access], theirs: list[Access]) -> Iterator[Meeting]:
    state, solver = site.state, Solver(MAX_STEPS)
    tester = DependenceTester(solver, state.condition, len(state.condition), len(state.counts))

    def fits(_: Access) -> bool:
        """A callee is taken to keep to its columns, as the language demands."""
        return True

    for first, second in ((a, b) for a in ours for b in theirs if a.write or b.write):
        if are_nested(first.symbol, second.symbol):
            meeting = tester.meet(first, second, fits)
        elif (lead := bytes_between(first.symbol, second.symbol)) is not None:
            meeting = tester.meet_at(first, second, tester.in_storage(first, second, lead, fits))
        else:
            is_apart = first.symbol.root is second.symbol.root and not pointer_of(first.symbol)
            meeting = (
                None if is_apart and not pointer_of(second.symbol) else Meeting(first, second, None)
            )
        if meeting:
            yield meeting


def _is_certain(meeting: Meeting) -> bool:
    """Whether they meet whatever the caller's inputs are."""
    atoms = {atom for goal in meeting.goals for atom in goal.support}
    return bool(meeting.point) and all(isinstance(atom, Count) for atom in atoms)
