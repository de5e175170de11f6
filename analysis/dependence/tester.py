"""The dependence test: can two accesses, at two given moments, touch one element?"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.accesses.extents import in_bounds, inner_axes, offset_of, sealed_from
from naraview.analysis.accesses.records import Access, LoopRun
from naraview.analysis.accesses.rows import as_written
from naraview.analysis.dependence.separation import Separation
from naraview.analysis.symbolic.arithmetic import at_least, at_most, equal, free_atoms
from naraview.analysis.symbolic.atoms import Count, Hidden, Input, Received, Term
from naraview.analysis.symbolic.delinearization import delinearized
from naraview.analysis.symbolic.formulas import FALSE, Condition, Formula
from naraview.analysis.symbolic.polynomials import Atom, Poly, number
from naraview.analysis.symbolic.solver import Answer, Solver
from naraview.analysis.symbolic.substitution import Point, Substitution
from naraview.analysis.variables import inherited_rank, is_part, is_shape, pointer_of
from naraview.frontends.ir import Symbol, Trait

PAIR_COST = 0.02
"""In the solver's steps."""


class Meeting(NamedTuple):
    source: Access
    sink: Access
    point: Point | None
    """None where they may meet, but that cannot be shown."""
    goals: Condition = ()
    cause: Atom | None = None
    """A value in the subscripts that is not followed."""


class Touch(NamedTuple):
    """When two accesses are to one element."""

    condition: Condition
    differences: list[Poly]
    exact: bool = True


ANYWHERE = Touch((), [], exact=False)
Fits = Callable[[Access], bool]
"""Whether an access stays within its columns."""


class DependenceTester:
    """The source is seen as it is; `later` renames the sink's counts."""

    def __init__(
        self, solver: Solver, context: Condition, given: int, floor: int, relation: Condition = ()
    ) -> None:
        """The first `given` conjuncts and the first `floor` counts are the same for both."""
        self.solver = solver
        self.context = context
        self.later = Substitution({})
        self.gap: Count | None = None
        self.relation = relation
        self.separation = Separation()
        self._wants_witnesses = False
        self._given = given
        self._floor = floor
        self._renamed: dict[Access, tuple[Poly, ...]] = {}
        self._answers: dict[Condition, Point | Answer] = {}

    @classmethod
    def carried_by(cls, loop: LoopRun, solver: Solver, context: Condition) -> DependenceTester:
        gap = loop.count.twin
        entry = loop.entry
        tester = cls(solver, context, len(entry.condition), entry.depth, (at_least(gap.poly),))
        tester.later.add(loop.count, loop.count.poly + gap.poly + 1)
        tester.gap = gap
        return tester

    @cached_property
    def witnessing(self) -> DependenceTester:
        """The same test, except that it passes over the pairs that could give no witness."""
        tester = copy(self)
        tester._wants_witnesses = True
        return tester

    @cached_property
    def outer(self) -> Condition:
        """What keeps the loops around both within their bounds."""
        return tuple(filter(_is_counted, self.context))

    def renamed(self, sink: Access) -> tuple[Poly, ...]:
        subscripts = self._renamed.get(sink)
        if subscripts is None:
            for count in sink.counts[self._floor :]:
                if count not in self.later.replaced:
                    self.later.add(count, count.twin.poly)
            subscripts = self._renamed[sink] = tuple(map(self.later.poly, sink.subscripts))
        return subscripts

    def meet(
        self, source: Access, sink: Access, fits: Fits, narrowed: tuple[Condition, ...] = ((), ())
    ) -> Meeting | None:
        """For parts of one variable. `narrowed` holds further conditions on each access."""
        self.solver.spend(PAIR_COST)
        if not may_overlap(source.symbol, sink.symbol):
            return None
        if (differences := self._in_one_view(source, sink)) is not None:
            return self.meet_at(source, sink, self._all_zero(differences), narrowed)
        sealed = self._sealed(source, sink, fits) if source.within or sink.within else []
        if any(sealed) and self._are_never_zero(sealed):
            return None
        found = self.meet_at(source, sink, touch := self._by_subscripts(source, sink), narrowed)
        is_vague = found.point is None if found else self._wants_witnesses
        if is_vague and (in_one_row := self._by_rows(source, sink)) is not None:
            # Whether or not rows overlap, each is itself.
            shown = self.witnessing.meet_at(source, sink, self._all_zero(in_one_row), narrowed)
            found = shown if shown and shown.point else found
        elif is_vague and touch and (in_step := self._in_step(source, sink, touch)):
            shown = self.witnessing.meet_at(source, sink, in_step, narrowed)
            found = shown if shown and shown.point else found
        if found or len(source.subscripts) < 2 or (fits(source) and fits(sink)):
            return found
        return self.meet_at(source, sink, self._by_offsets(source, sink, sealed), narrowed)

    def _in_step(self, source: Access, sink: Access, touch: Touch) -> Touch | None:
        """At equal indices of the inner loops, values that are not followed may cancel out."""
        if not (touch.exact and source.shown and sink.shown and _unfollowed(touch.differences)):
            return None
        pairs = zip(source.counts[self._floor :], sink.counts[self._floor :], strict=False)
        same: dict[Atom, Poly] = {b.twin: a.poly for a, b in pairs if b.twin is not self.gap}
        differences = list(map(Substitution(same).poly, touch.differences))
        if _unfollowed(differences):
            return None
        return self._all_zero([*differences, *(twin.poly - own for twin, own in same.items())])

    def _in_one_view(self, source: Access, sink: Access) -> list[Poly] | None:
        """The differences of their subscripts, where callees see both through the same frame."""
        ours, theirs = source.view, sink.view
        if not (ours and theirs and source.symbol is sink.symbol and ours.frame == theirs.frame):
            return None
        self.renamed(sink)
        if any(poly.depends_on(self.later.replaced) for poly in ours.frame):
            return None
        pairs = zip(ours.subscripts, theirs.subscripts, strict=True)
        return [first - self.later.poly(second) for first, second in pairs]

    def _sealed(self, source: Access, sink: Access, fits: Fits) -> list[Poly]:
        """The differences along the axes that pick the sections which callees are given."""
        pointer = pointer_of(source.symbol)
        if source.symbol is not sink.symbol or (pointer and inherited_rank(pointer)):
            return []
        first = max(0 if fits(access) else sealed_from(access) for access in (source, sink))
        return self._differences(source, sink)[first:]

    def _are_never_zero(self, differences: list[Poly]) -> bool:
        """Asked without the accesses' conditions, which can make it too hard."""
        touch = self._all_zero(differences)
        return touch is None or self._never(touch.condition + self.relation)

    def _differences(self, source: Access, sink: Access) -> list[Poly]:
        return [a - b for a, b in zip(source.subscripts, self.renamed(sink), strict=False)]

    def _by_rows(self, source: Access, sink: Access) -> list[Poly] | None:
        """The differences of `a[i][j]` as written, for an array of pointers."""
        holder = source.symbol.root.holder
        if not (holder and holder.dimensions):
            return None
        ours = as_written(source.symbol, source.subscripts)
        theirs = as_written(sink.symbol, self.renamed(sink))
        return [a - b for a, b in zip(ours, theirs, strict=False)] if ours and theirs else None

    def _by_subscripts(self, source: Access, sink: Access) -> Touch | None:
        differences = self._differences(source, sink)
        if source.symbol.root.holder and self.separation.has_own_rows(source.symbol.root):
            differences = self._by_rows(source, sink) or differences
        if source.symbol.parent and (pointer := pointer_of(source.symbol)):
            # The pointers of two structures may have one target.
            is_other = any(differences[: inherited_rank(pointer)])
            if is_other and not self.separation.has_own_targets(pointer):
                return ANYWHERE
        if source.position is not None and sink.position is not None:
            differences.append(source.position - self.later.poly(sink.position))
        return self._all_zero(differences)

    def _all_zero(self, differences: list[Poly]) -> Touch | None:
        equations: Condition = ()
        for difference in filter(None, differences):
            equation = equal(difference)
            if equation is FALSE or _is_never_zero(difference):
                return None
            equations += equation.conjuncts
        return Touch(equations, differences)

    def _by_offsets(self, source: Access, sink: Access, sealed: list[Poly]) -> Touch | None:
        if source.symbol is not sink.symbol or not (_is_element(source) and _is_element(sink)):
            return ANYWHERE
        differences = self._differences(source, sink)[: inherited_rank(source.symbol)] + sealed
        return self._all_zero([*differences, offset_of(source) - self.later.poly(offset_of(sink))])

    def in_storage(self, source: Access, sink: Access, lead: int, fits: Fits) -> Touch | None:
        """For two variables, of which the sink's starts `lead` bytes after the source's."""
        ours, theirs = source.symbol.element_bytes, sink.symbol.element_bytes
        is_plain = not (source.symbol.parent or sink.symbol.parent)
        if not (ours and theirs and is_plain and _is_element(source) and _is_element(sink)):
            return ANYWHERE
        renamed = self.renamed(sink)
        shapes = [[a.bounds[axis].extent for axis in inner_axes(a)] for a in (source, sink)]
        is_assumed = Trait.ASSUMED_SHAPE in source.symbol.traits & sink.symbol.traits
        is_alike = ours == theirs and not lead and (is_assumed or shapes[0] == shapes[1])
        if is_alike and len(renamed) == len(source.subscripts) and fits(source) and fits(sink):
            parts = zip(source.subscripts, source.bounds, renamed, sink.bounds, strict=True)
            return self._all_zero([(a - at.lower) - (b - to.lower) for a, at, b, to in parts])
        distance = self.later.poly(offset_of(sink)) * theirs + lead - offset_of(source) * ours
        if ours == theirs and not lead % ours:
            return self._all_zero([distance.divide(number(ours))[0]])
        return Touch((at_least(distance, 1 - theirs), at_most(distance, ours - 1)), [distance])

    def meet_at(
        self,
        source: Access,
        sink: Access,
        touch: Touch | None,
        narrowed: tuple[Condition, ...] = ((), ()),
    ) -> Meeting | None:
        if touch is None:
            return None
        cause = _unfollowed(touch.differences)
        can_show = touch.exact and source.shown and sink.shown and not cause
        if self._wants_witnesses and not can_show:
            return None
        if cause and self.solver.one_to_one and self._never(touch.condition + self.relation):
            return None
        self.renamed(sink)
        limits = (
            *self.relation,
            *source.condition[self._given :],
            *narrowed[0],
            *self.later.condition(sink.condition[self._given :] + narrowed[1]),
        )
        is_curved = any(len(monomial) > 1 for poly in touch.differences for monomial, _ in poly)
        equations = touch.condition
        if is_curved:
            has_cases = any(each.relation == "or" for each in limits)  # as a step of any sign has
            briefly = cause is not None or self._wants_witnesses or not has_cases
            equations = delinearized(equations, lambda tests: self._never(tests + limits, briefly))
        goals = equations + limits
        answer = self.solve(goals, briefly=is_curved and cause is not None)
        if answer is Answer.NEVER:
            return None
        if can_show and isinstance(answer, Point):
            cause = _uncomputed(goals)
        if cause or not (isinstance(answer, Point) and can_show):
            return Meeting(source, sink, None, goals, cause)
        return self._within_bounds(Meeting(source, sink, answer, goals))

    def solve(self, goals: Condition, briefly: bool = False) -> Point | Answer:
        if goals not in self._answers:
            self._answers[goals] = self.solver.solve(goals, self.context, self.gap, briefly)
        return self._answers[goals]

    def _never(self, goals: Condition, briefly: bool = True) -> bool:
        return self.solve(goals, briefly) is Answer.NEVER

    def _within_bounds(self, meeting: Meeting) -> Meeting | None:
        """A witness should be a run that the program may really make."""
        source, sink, point, goals, _ = meeting
        assert point is not None
        outer = self.outer
        limits = (*in_bounds(source), *self.later.condition(in_bounds(sink)), *outer)
        if all(map(point.holds, limits)):
            return meeting
        answer = self.solve(
            goals + limits, briefly=any(len(m) > 1 for s in source.subscripts for m, _ in s)
        )
        if isinstance(answer, Point):
            return Meeting(source, sink, answer, goals + limits)
        # Where an access is never in bounds, the source has shown that bounds mean nothing.
        alone = ((*a.condition[self._given :], *in_bounds(a), *outer) for a in (source, sink))
        if answer is Answer.NEVER and all(isinstance(self.solve(one), Point) for one in alone):
            return None
        return meeting


def may_overlap(ours: Symbol, theirs: Symbol) -> bool:
    """Of two parts of one variable."""
    return ours is theirs or _holds(ours, theirs) or _holds(theirs, ours)


def _holds(whole: Symbol, part: Symbol) -> bool:
    """An array's elements do not hold its bounds."""
    return is_part(part, whole) and not (part.parent is whole and is_shape(part))


def _uncomputed(goals: Condition) -> Atom | None:
    """A test of a function of indices and constants, which unlike data cannot be chosen freely."""
    polys = [poly for goal in goals if not _is_counted(goal) for poly in goal.polys()]
    terms = (atom for atom in free_atoms(*polys) if isinstance(atom, Term))
    return next(filter(_is_of_indices, terms), None)


def _is_of_indices(atom: Term) -> bool:
    leaves = [part for part in atom.support if not isinstance(part, Term)]
    return (not leaves or any(isinstance(part, Count) for part in leaves)) and not any(
        isinstance(part, Hidden) or (isinstance(part, Input) and part.is_handle)
        for part in atom.support
    )


def _is_never_zero(difference: Poly) -> bool:
    """No count is negative."""
    sign = difference.offset
    return bool(sign) and all(
        scale * sign > 0 and all(isinstance(atom, Count) for atom in monomial)
        for monomial, scale in difference
    )


def _is_element(access: Access) -> bool:
    return len(access.subscripts) == len(access.symbol.dimensions)


def _is_counted(formula: Formula) -> bool:
    return any(isinstance(atom, Count) for poly in formula.polys() for atom in poly.atoms())


def _unfollowed(differences: list[Poly]) -> Atom | None:
    atoms = [a for a in free_atoms(*differences) if not isinstance(a, Count | Input | Received)]
    return max(atoms, key=lambda a: isinstance(a, Term) and a.operator == "element", default=None)
