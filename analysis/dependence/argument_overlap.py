"""Dummies that a visible call makes overlap, with each other or with a global variable."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

from naraview.analysis.accesses.places import Place, whole_place
from naraview.analysis.accesses.records import Access
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.callers import Callers
from naraview.analysis.dependence.tester import DependenceTester
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.atoms import is_tracked
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symexec.association import is_contiguous
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.variables import (
    are_nested,
    bytes_between,
    is_dummy_of,
    may_share,
    pointer_of,
)
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span

MAX_STEPS = 100
MAX_CALLS = 8
MAX_STATEMENTS = 400
"""Where two arguments are different parts of one array, so many calls of a routine so large,
callees included, are searched for an overlap. Past that the language's rule is assumed."""
Calls = list[tuple[ir.Routine, ir.Call]]


class Overlap(NamedTuple):
    call: Span
    same_start: bool


class Overlaps:
    def __init__(self, summaries: Summaries, callers: Callers) -> None:
        self._summaries = summaries
        self.aliasing = summaries.modrefs.aliasing
        self._callers = callers
        self._suspects: dict[ir.Routine, dict[Symbol, dict[Symbol, Calls]]] = {}
        self._found: dict[tuple[ir.Routine, frozenset[Symbol]], Overlap | None] = {}

    def suspects(self, routine: ir.Routine, root: Symbol) -> dict[Symbol, Calls]:
        """The other names that some call gives to a part of the same variable."""
        if routine not in self._suspects:
            found = self._suspects.setdefault(routine, {})
            for caller, call in self._callers.calls_to(routine):
                for ours, theirs in self._suspect_pairs(routine, caller, call):
                    for a, b in ((ours, theirs), (theirs, ours)):
                        found.setdefault(a, {}).setdefault(b, []).append((caller, call))
        return self._suspects[routine].get(root, {})

    def _suspect_pairs(
        self, callee: ir.Routine, caller: ir.Routine, call: ir.Call
    ) -> list[tuple[Symbol, Symbol]]:
        modref = self._summaries.modrefs.of(callee)
        if not modref.writes:
            return []
        written = {symbol.root for symbol in modref.writes}
        passed = [
            (dummy, actual.symbol)
            for dummy, actual in bind(call, callee).items()
            if isinstance(actual, ir.Ref) and Trait.BY_VALUE not in dummy.traits
        ]
        pairs = [p for p in combinations(passed, 2) if p[0][0] in written or p[1][0] in written]
        for own, roots in self._summaries.shared_with(callee, caller).items() if passed else ():
            pairs += [
                (one, (root, own))
                for one in passed
                for root in roots
                if not written.isdisjoint((one[0], root))
            ]
        return [
            (dummy, other)
            for (dummy, ours), (other, theirs) in pairs
            if are_nested(ours, theirs)
            or (ours.placement and theirs.placement and may_share(ours, theirs))
            or theirs.root in self.suspects(caller, ours.root)
            or _were_pointed(caller, ours, theirs)
        ]

    def between(self, routine: ir.Routine, ours: Symbol, theirs: Symbol) -> Overlap | None:
        key = (routine, frozenset((ours, theirs)))
        if key not in self._found:
            self._found[key] = None  # a recursive call adds nothing
            for overlap in self._overlaps(routine, ours, theirs):
                self._found[key] = overlap
                if not overlap.same_start:
                    break
        return self._found[key]

    def among_integers(self, routine: ir.Routine) -> Iterator[tuple[Symbol, Symbol, Overlap]]:
        """Setting one of these changes the other, and a symbolic run does not see that."""
        for ours in filter(is_tracked, self._summaries.modrefs.of(routine).writes):
            for theirs in filter(is_tracked, self.suspects(routine, ours)):
                if overlap := self.between(routine, ours, theirs):
                    yield ours, theirs, overlap

    def _overlaps(self, callee: ir.Routine, ours: Symbol, theirs: Symbol) -> Iterator[Overlap]:
        unequal: list[tuple[int, ir.Routine, ir.Call]] = []
        for caller, call in self.suspects(callee, ours).get(theirs, ()):
            alias_classes, actuals = (
                self._summaries.modrefs.of(caller).alias_classes,
                bind(call, callee),
            )
            refs = [actuals.get(root) for root in (ours, theirs)]
            first, second = (
                _Start.of(ref) if isinstance(ref, ir.Ref) else _Start(alias_classes.adopt(root))
                for ref, root in zip(refs, (ours, theirs), strict=True)
            )
            roots = (first.symbol.root, second.symbol.root)
            if _were_pointed(caller, first.symbol, second.symbol):
                yield Overlap(call.span, same_start=False)
            elif roots[0] is roots[1] or roots[1] not in self.suspects(caller, roots[0]):
                differences = first.differences(second)
                if not differences and first.is_dense and second.is_dense:
                    yield Overlap(call.span, same_start=first.symbol is second.symbol)
                else:
                    unequal.append((max(differences, default=0), caller, call))
            elif outer := self.between(caller, *roots):
                is_whole = not (first.subscripts or second.subscripts)
                yield Overlap(outer.call, outer.same_start and is_whole)
        unequal.sort(key=itemgetter(0))
        modref = self._summaries.modrefs.of(callee)
        below = sum([self._summaries.modrefs.of(r).statements for r in modref.descendants])
        is_small = modref.statements + below <= MAX_STATEMENTS
        for _, caller, call in unequal[:MAX_CALLS] if is_small else ():
            for site in self._callers.sites(caller, call):
                yield from _at(site, callee, ours, theirs)


def _were_pointed(caller: ir.Routine, ours: Symbol, theirs: Symbol) -> bool:
    """Whether the caller itself points one at the other."""
    if ours is theirs or not (pointer_of(ours) or pointer_of(theirs)):
        return False
    return any(
        {statement.targets[0].symbol, target.symbol} == {ours, theirs}
        for statement in ir.walk(caller.body)
        if isinstance(statement, ir.Rebind) and statement.action == "point"
        for target in statement.reads[:1]
        if isinstance(target, ir.Ref)
    )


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
        return cls(ref.symbol, subscripts, not is_section)

    def differences(self, other: "_Start") -> list[int]:
        ours, theirs = dict(self.subscripts), dict(other.subscripts)
        if self.symbol.root is not other.symbol.root:
            return [0]
        return [
            axis
            for axis in ours.keys() | theirs.keys()
            if axis not in ours or axis not in theirs or not same_value(ours[axis], theirs[axis])
        ]


def _at(site: CallSite, callee: ir.Routine, ours: Symbol, theirs: Symbol) -> Iterator[Overlap]:
    first, second = (_place(site, callee, root) for root in (ours, theirs))
    if first is None or second is None:
        return
    is_dense = is_contiguous(first) and is_contiguous(second)
    if first.symbol is second.symbol and first.starts == second.starts:
        yield Overlap(site.call.span, is_dense or first.subscripts == second.subscripts)
        return
    with suppress(WorkLimit):
        if _are_shown_to_meet(site, site.through(callee, ours), site.through(callee, theirs)):
            yield Overlap(site.call.span, same_start=False)


def _place(site: CallSite, callee: ir.Routine, root: Symbol) -> Place | None:
    if is_dummy_of(callee, root):
        return site.binding(callee).place_of(root)
    own = site.scope.alias_classes.adopt(root)
    return whole_place(own, Evaluator(site.scope, site.state).bounds(own), site.call.span)


def _are_shown_to_meet(site: CallSite, ours: list[Access], theirs: list[Access]) -> bool:
    """Different parts of one array are taken to be apart, as the language demands, if not."""
    state, solver = site.state, Solver(MAX_STEPS)
    tester = DependenceTester(solver, state.condition, len(state.condition), len(state.counts))

    def fits(_: Access) -> bool:
        return True

    for first in ours:
        for second in theirs:
            if not (first.shown and second.shown and (first.write or second.write)):
                continue
            if first.symbol.root is second.symbol.root:
                meeting = tester.meet(first, second, fits)
            elif (lead := bytes_between(first.symbol, second.symbol)) is not None:
                meeting = tester.meet_at(
                    first, second, tester.in_storage(first, second, lead, fits)
                )
            else:
                return False
            if meeting and meeting.point:
                return True
    return False
