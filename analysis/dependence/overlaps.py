"""Dummies that a visible call makes overlap, with each other or with a global variable."""

from itertools import combinations
from typing import NamedTuple

from naraview.analysis.dependence.callers import Callers
from naraview.analysis.dependence.columns import Columns
from naraview.analysis.dependence.pairing import Pairing
from naraview.analysis.effects.association import is_contiguous
from naraview.analysis.effects.callees import bind
from naraview.analysis.effects.places import Place, whole_place
from naraview.analysis.effects.program import Effects
from naraview.analysis.effects.reader import Reader
from naraview.analysis.effects.records import Access
from naraview.analysis.effects.sites import CallSite
from naraview.analysis.effects.storage import bytes_between, is_dummy_of, is_part, may_share
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span

MAX_STEPS = 200
Calls = list[tuple[ir.Routine, ir.Call]]


class Overlap(NamedTuple):
    call: Span
    same_start: bool


class Overlaps:
    def __init__(self, effects: Effects, callers: Callers) -> None:
        self._effects = effects
        self._callers = callers
        self._suspects: dict[ir.Routine, dict[Symbol, dict[Symbol, Calls]]] = {}
        self._found: dict[tuple[ir.Routine, frozenset[Symbol]], Overlap | None] = {}

    def suspects(self, routine: ir.Routine, root: Symbol) -> dict[Symbol, Calls]:
        """The other names that some call gives to a part of the same variable."""
        if routine not in self._suspects:
            self._suspects[routine] = found = {}
            for caller, call in self._callers.calls_to(routine):
                for ours, theirs in self._suspect_pairs(routine, caller, call):
                    for a, b in ((ours, theirs), (theirs, ours)):
                        found.setdefault(a, {}).setdefault(b, []).append((caller, call))
        return self._suspects[routine].get(root, {})

    def _suspect_pairs(
        self, callee: ir.Routine, caller: ir.Routine, call: ir.Call
    ) -> list[tuple[Symbol, Symbol]]:
        footprint = self._effects.footprints.of(callee)
        if not footprint.writes:
            return []
        written = {symbol.root for symbol in footprint.writes}
        passed = [
            (dummy, actual.symbol)
            for dummy, actual in bind(call, callee).items()
            if isinstance(actual, ir.Ref) and Trait.BY_VALUE not in dummy.traits
        ]
        pairs = [p for p in combinations(passed, 2) if p[0][0] in written or p[1][0] in written]
        for own, roots in self._effects.shared_with(callee, caller).items() if passed else ():
            pairs += [
                (one, (root, own))
                for one in passed
                for root in roots
                if not written.isdisjoint((one[0], root))
            ]
        return [
            (dummy, other)
            for (dummy, ours), (other, theirs) in pairs
            if (ours.root is theirs.root and (is_part(ours, theirs) or is_part(theirs, ours)))
            or (ours.placement and theirs.placement and may_share(ours, theirs))
            or theirs.root in self.suspects(caller, ours.root)
        ]

    def between(self, routine: ir.Routine, ours: Symbol, theirs: Symbol) -> Overlap | None:
        key = (routine, frozenset((ours, theirs)))
        if key not in self._found:
            self._found[key] = None  # a recursive call adds nothing
            for caller, call in self.suspects(routine, ours).get(theirs, ()):
                for site in self._callers.sites(caller, call):
                    if overlap := self._at(site, routine, ours, theirs):
                        self._found[key] = overlap
                        if not overlap.same_start:
                            return overlap
        return self._found[key]

    def _at(
        self, site: CallSite, callee: ir.Routine, ours: Symbol, theirs: Symbol
    ) -> Overlap | None:
        first, second = (_place(site, callee, root) for root in (ours, theirs))
        if first is None or second is None:
            return None
        is_dense = is_contiguous(first) and is_contiguous(second)
        if first.symbol is second.symbol and first.starts == second.starts:
            return Overlap(site.call.span, is_dense or first.subscripts == second.subscripts)
        caller, roots = site.scope.routine, (first.symbol.root, second.symbol.root)
        if roots[1] in self.suspects(caller, roots[0]):
            outer = self.between(caller, *roots)
            is_whole = all(p.starts == tuple(b.lower for b in p.bounds) for p in (first, second))
            if outer:
                return Overlap(outer.call, outer.same_start and is_dense and is_whole)
        try:
            meets = _are_shown_to_meet(
                site, site.through(callee, ours), site.through(callee, theirs)
            )
        except WorkLimit:
            return None
        return Overlap(site.call.span, same_start=False) if meets else None


def _place(site: CallSite, callee: ir.Routine, root: Symbol) -> Place | None:
    if is_dummy_of(callee, root):
        return site.binding(callee).place_of(root)
    own = site.scope.universe.adopt(root)
    return whole_place(own, Reader(site.scope, site.state).bounds(own), site.call.span)


def _are_shown_to_meet(site: CallSite, ours: list[Access], theirs: list[Access]) -> bool:
    """Different parts of one array are taken to be apart, as the language demands, if not."""
    state, solver = site.state, Solver(MAX_STEPS)
    pairing = Pairing(solver, state.condition, len(state.condition), len(state.counts))
    fits = Columns(solver, state.condition, len(state.counts)).may_fit
    for first in ours:
        for second in theirs:
            if not (first.shown and second.shown and (first.write or second.write)):
                continue
            if first.symbol.root is second.symbol.root:
                meeting = pairing.meet(first, second, fits)
            elif (lead := bytes_between(first.symbol, second.symbol)) is not None:
                meeting = pairing.meet_at(
                    first, second, pairing.in_storage(first, second, lead, fits)
                )
            else:
                return False
            if meeting and meeting.point:
                return True
    return False
