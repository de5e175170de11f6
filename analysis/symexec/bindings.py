"""A callee's inputs and regions, as its caller sees them at one call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from naraview.analysis.accesses.extents import inner_axes, inside, overruns, storage_axes
from naraview.analysis.accesses.places import Place, Range, take_part
from naraview.analysis.accesses.records import Access, Bounds, Event, State, View
from naraview.analysis.callgraph.callees import bind, entries_of, entry_for
from naraview.analysis.htg import Node
from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.symbolic.arithmetic import at_least, floor
from naraview.analysis.symbolic.atoms import Count, Hidden, Input, is_tracked, term, unknown
from naraview.analysis.symbolic.formulas import FALSE, Condition, Known
from naraview.analysis.symbolic.polynomials import ONE, STEP, ZERO, Atom, Poly, number, ranked
from naraview.analysis.symbolic.powers import what_logarithms_promise
from naraview.analysis.symbolic.solver import MAX_STEPS, Solver, WorkLimit
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.symexec import association
from naraview.analysis.symexec.callee_summaries import CalleeSummaries
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.scope import ENTRANCE, NEVER, Scope, hidden
from naraview.analysis.variables import can_reshape, is_dummy_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span


@dataclass(eq=False)
class CallPoint:
    """A call, with the values of its arguments and the state in which it is made."""

    summaries: CalleeSummaries
    scope: Scope
    call: ir.Call
    arguments: dict[ir.Expr, Place | Poly]
    state: State
    node: Node
    order: int
    """Of its reads; its writes have the next."""
    certain: bool
    """False where the compiler may leave the call out."""
    rank: int

    @cached_property
    def callees(self) -> tuple[ir.Routine, ...]:
        return self.summaries.callees.of(self.call, self.scope.routine)

    def is_repeated(self, callee: ir.Routine) -> bool:
        """Whether it runs the callee once for each element of an array, which may be never."""
        return callee.elemental and not callee.pure and may_be_array(*self.call.arguments)


class Binding:
    def __init__(self, site: CallPoint, callee: ir.Routine) -> None:
        self._site = site
        self._callee = callee
        self._scope, self._state = site.scope, site.state
        self._evaluator = Evaluator(site.scope, site.state)
        self._is_repeated = site.is_repeated(callee)
        self.actuals = bind(site.call, callee)
        self._inward = Substitution({NEVER: ZERO}, Known(site.state.condition + self._extents()))

    def _extents(self) -> Condition:
        """An array of which an element is passed is not empty."""
        places = [place for place in self._site.arguments.values() if isinstance(place, Place)]
        return tuple(
            at_least(extent, 1)
            for place in places
            if len(place.subscripts) > 1 and not place.ranges
            for axis in storage_axes(place.symbol)[:-1]
            if (extent := place.bounds[axis].extent)
        )

    def poly(self, poly: Poly) -> Poly:
        self._learn(poly.support)
        return self._inward.poly(poly)

    def condition(self, condition: Condition) -> Condition:
        self._learn(atom for formula in condition for atom in formula.support)
        return self._inward.condition(condition)

    def place_of(self, dummy: Symbol) -> Place | None:
        actual = self.actuals.get(dummy)
        given = self._site.arguments[actual] if actual else None
        return given if isinstance(given, Place) else None

    def event(self, event: Event) -> Event | None:
        condition = self.condition(event.condition)
        if FALSE in condition:
            return None
        return event._replace(
            span=self._site.call.span,
            condition=self._state.condition + condition,
            order=self._site.order,
            origin=self._origin(event),
        )

    def accesses(self, regions: Iterable[Access]) -> Iterator[Access]:
        site, inward = self._site, self._inward
        for region in regions:
            self._learn(region.support)
            condition = inward.condition(region.condition)
            if FALSE in condition or (not region.write and _is_beyond_a_power(condition)):
                continue
            counts = [inward.poly(count.poly).atom for count in region.counts]
            access = replace(
                region,
                subscripts=tuple(map(inward.poly, region.subscripts)),
                bounds=tuple(map(self._bounds, region.bounds)),
                condition=self._state.condition + condition,
                counts=(*self._state.counts, *(c for c in counts if isinstance(c, Count))),
                position=None if region.position is None else inward.poly(region.position),
                depth=self._state.depth,
                order=site.order + region.write,
                node=site.node,
                span=site.call.span,
                origin=self._origin(region),
                view=None,
                must=region.must and site.certain and len(site.callees) == 1,
            )
            if not is_dummy_of(self._callee, region.symbol):
                access.symbol = self._scope.alias_classes.adopt(region.symbol)
                access.by_callee = True
                access.must &= not self._is_repeated
                yield access
            elif place := self.place_of(region.symbol.root):
                yield self._on_argument(access, place)

    def _origin(self, effect: Access | Event) -> Span | None:
        """A stand-in's text is nothing that a user could look at."""
        is_model = self._site.summaries.callees.is_model(self._callee)
        return None if is_model else effect.origin or effect.span

    def _bounds(self, bounds: Bounds) -> Bounds:
        lower, upper = bounds
        return Bounds(self._inward.poly(lower), None if upper is None else self._inward.poly(upper))

    def _on_argument(self, access: Access, place: Place) -> Access:
        dummy = access.symbol.root
        rank = len(dummy.dimensions)
        sizes = (dummy.element_bytes, place.symbol.element_bytes)
        is_alike = association.is_sized_alike(dummy, place.symbol)
        is_text = dummy.type is ir.Type.CHARACTER
        own, bounds = access.subscripts[:rank], access.bounds[:rank]
        element, view, counts = None, None, access.counts[access.depth :]
        is_single = not dummy.rules.passes_by_reference and rank and not storage_axes(place.symbol)
        if place.vague or (is_single and (any(own) or not is_alike)):
            return self._anywhere_in(access, place)
        if is_single:
            element = association.Element(place.starts)
        elif rank and len(own) == rank and is_alike and not place.partial:
            element = association.element_of(place, dummy, own, bounds, counts)
            if element and (element.spills or rank > len(storage_axes(place.symbol))):
                view = _view(access, place)
        elif rank == 1 == len(own) and sizes[0] and sizes[1] and not (is_text or place.partial):
            # A complex array seen as a real one, or the other way round.
            ours, theirs = sizes[0], sizes[1]
            if theirs == 2 * ours and (
                whole := _in_whole_elements(access, own[0] - bounds[0].lower)
            ):
                access, ours, bounds = whole, theirs, (Bounds(ZERO, None),)
                own, counts = access.subscripts, access.counts[access.depth :]
            part = Count(number(max(0, ours - 1) // theirs))
            steps = floor((own[0] - bounds[0].lower) * ours, number(theirs)) + part.poly
            if ours % theirs == 0 or theirs % ours == 0:
                element = association.element_of(
                    place, dummy, (steps,), (Bounds(ZERO, None),), (*counts, part)
                )
                access.counts += (part,)
                access.condition += (at_least(part.poly), at_least(part.last or ZERO, part.poly))
                access.must &= ours >= theirs
        if element is None:
            runs_on = access.spills and dummy.rules.passes_by_reference and not access.symbol.parent
            is_exact = len(own) < rank or (not rank and is_alike and not runs_on)
            is_longer = (sizes[0] or 0) > (sizes[1] or sizes[0] or 0)
            is_within = is_exact or (not rank and is_text and not is_longer)
            reached = place if is_within else association.onwards(place)
            if len(own) < rank and can_reshape(dummy):  # all of it, whatever its bounds become
                reached = place._replace(subscripts=place.subscripts[:-rank])
            subscripts, counts, limits = reached.counted()
            spills = dummy.rules.passes_by_reference and association.is_relayed(dummy, place.symbol)
            element = association.Element(subscripts, spills)
            access.counts += counts
            access.condition += limits
            access.must &= is_exact
            access.shown &= is_within
        within = element.within
        if access.symbol.parent:
            within = None
        elif access.within and association.keeps_shape(dummy) and len(place.ranges) == rank:
            within = association.within_ranges(place, access.within)
        access.symbol = self._scope.parts.rebase(access.symbol, place.symbol)
        access.subscripts = element.subscripts + access.subscripts[rank:]
        access.bounds = place.bounds + access.bounds[rank:]
        access.condition += element.limits
        if element.spills and not (access.spills or place.spills or access.symbol.parent):
            access.condition += _columns_given(access, place)
        access.spills |= element.spills or place.spills
        access.within, access.view = within if access.spills else None, view
        if (place.partial or not is_alike) and dummy.type is not ir.Type.DERIVED:
            access.shown &= access.position is None and (place.part is not None) == place.partial
            access.position = None
            part_of = place.part
            if is_text and part_of and sizes[0] and not rank:  # the dummy's own length counts
                part_of = part_of._replace(stop=part_of.start + sizes[0] - 1)
            take_part(access, part_of)
        access.must &= not place.partial
        access.span = place.span
        access.update = access.update if is_alike else None
        access.by_callee = False
        return access

    def _anywhere_in(self, access: Access, place: Place) -> Access:
        """A C pointer that is seen as another type, or runs past a member, may reach any part."""
        root = place.symbol.root
        return replace(
            access,
            symbol=root,
            subscripts=tuple(hidden(self._state, root.name) for _ in root.dimensions),
            bounds=place.bounds[: len(root.dimensions)],
            span=place.span,
            must=False,
            shown=False,
            update=None,
            by_callee=False,
        )

    def _learn(self, atoms: Iterable[Atom]) -> None:
        inward = self._inward
        for atom in sorted(set(atoms) - inward.replaced):
            if atom not in inward.replaced:
                inward.add(atom, self.meaning(atom))

    def meaning(self, atom: Atom) -> Poly:
        # The callee's atoms keep their order, and take the call's place among the caller's.
        rank = self._site.rank + (atom.rank // STEP % 2**20 << 20) + hash((atom.rank,)) % 2**20
        line, counts = self._site.call.span.line, self._state.counts
        if isinstance(atom, Count):
            return Count(None if atom.last is None else self.poly(atom.last), rank=rank).poly
        if isinstance(atom, Input):
            with ranked(rank):
                value = self._input(atom)
            return unknown(atom.symbol.name, 0, counts, rank) if value is None else value
        assert isinstance(atom, Hidden)
        if atom is ENTRANCE:
            entry = entry_for(self._site.call, self._callee)
            return number(entries_of(self._callee).index(entry) + 1 if entry else 0)
        return unknown(atom.origin, atom.line and line, counts, rank)

    def _input(self, atom: Input) -> Poly | None:
        symbol, aspect = atom.symbol, atom.aspect
        if aspect and aspect[0] == "len":
            return None
        if not is_dummy_of(self._callee, symbol):
            modref = self._site.summaries.modrefs.of(self._callee)
            if symbol.root not in modref.shared or (self._is_repeated and modref.writes):
                return None
            own = self._scope.alias_classes.adopt(symbol)
            if aspect and aspect[0] == "present":
                return self._scope.input(own, aspect)
            if aspect:
                return _end(self._evaluator.bounds(own), *aspect)
            return self._scope.load(self._state, own, ())
        actual, place = self.actuals.get(symbol.root), self.place_of(symbol.root)
        if aspect and aspect[0] == "present":
            if place and Trait.OPTIONAL in place.symbol.traits:
                return self._scope.input(place.symbol.root, aspect)
            may_be_absent = can_reshape(place.symbol) if place else _may_be_null(actual)
            return None if may_be_absent else ONE if actual else ZERO
        if actual is None:
            return None
        if symbol.parent and not aspect and (copied := _copied_structure(actual)):
            place = self._evaluator.place(copied)
        if place is None:
            return None if aspect or symbol.parent else self._scalar(symbol, actual)
        return self._bound(symbol, place, *aspect) if aspect else self._contents(symbol, place)

    def _scalar(self, dummy: Symbol, actual: ir.Expr) -> Poly | None:
        value = self._site.arguments[actual]
        assert isinstance(value, Poly)
        if dummy.dimensions or not is_tracked(dummy):
            is_same = not dummy.dimensions and dummy.type in (actual.type, ir.Type.UNKNOWN)
            return value if is_same else None
        if dummy.type is ir.Type.CHARACTER and isinstance(actual, ir.Constant):
            return self._evaluator.letter(actual)
        return value if dummy.type is actual.type is not ir.Type.CHARACTER else None

    def _contents(self, symbol: Symbol, place: Place) -> Poly | None:
        if place.vague or (
            not symbol.root.rules.passes_by_reference
            and symbol.root.dimensions
            and not place.subscripts
        ):
            return None
        dummy, own = symbol.root, self._scope.parts.rebase(symbol, place.symbol)
        if place.partial or (not dummy.dimensions and place.ranges):
            return None
        if not dummy.dimensions:
            is_alike = own.type is symbol.type and (
                own.type is not ir.Type.CHARACTER or (is_tracked(own) and is_tracked(symbol))
            )
            return self._scope.load(self._state, own, place.starts) if is_alike else None
        contents = self._scope.load(self._state, own, ())
        if len(dummy.dimensions) == 1 == len(place.subscripts) and symbol is dummy:
            lower = dummy.dimensions[0].lower
            start = number(int(lower.value)) if isinstance(lower, ir.Constant) else None
            is_whole = all(r.step == ONE for r in place.ranges) and place.starts[0] == start
            if is_whole and own.type is symbol.type:
                return contents
        # Whatever else decides which elements the dummy's are.
        values = [v for v in self._site.arguments.values() if isinstance(v, Poly)]
        scalars = [p for p in self._site.arguments.values() if isinstance(p, Place)]
        values += [self._evaluator.contents(p) for p in scalars if p.symbol.type is ir.Type.INTEGER]
        shaping = values if len(dummy.dimensions) > 1 or _start_varies(dummy) else []
        steps = [r.step for r in place.ranges]
        return term(("passed", self._site.call, symbol), contents, *place.starts, *steps, *shaping)

    def _bound(self, symbol: Symbol, place: Place, end: str, axis: int) -> Poly | None:
        dummy = symbol.root
        rank = len(dummy.dimensions)
        if axis >= rank:
            holder = [s if isinstance(s, Poly) else None for s in place.subscripts]
            bounds = self._evaluator.bounds(
                self._scope.parts.rebase(symbol, place.symbol), holder + [None] * axis
            )
            return _end(bounds, end, axis - rank + len(place.subscripts))
        if len(place.ranges) != rank:
            return None
        section = place.ranges[axis]
        if can_reshape(dummy):
            is_own_bound = (
                can_reshape(place.symbol) and section.start == place.bounds[axis - rank][0]
            )
            return (section.start if end == "lower" else section.stop) if is_own_bound else None
        if section.last is None or end == "lower":
            return None
        theirs = Evaluator(self._site.summaries.scope(self._callee), State()).bounds(dummy)
        return self.poly(theirs[axis].lower) + section.last


def _is_beyond_a_power(condition: Condition) -> bool:
    """Whether it needs a size to exceed a power of two that the caller has made to reach it."""
    promised = tuple(what_logarithms_promise(condition))
    with suppress(WorkLimit):
        return bool(promised) and Solver(MAX_STEPS).refutes(condition + promised)
    return False


def _in_whole_elements(access: Access, offset: Poly) -> Access | None:
    """For a sweep from the start over halves of elements, which ends with a second half."""
    half = offset.atom
    if not isinstance(half, Count) or half.last is None or access.symbol.parent:
        return None
    length, odd = (half.last + 1).divide(number(2))
    limits = {at_least(half.poly), at_least(half.last, half.poly)}
    rest = tuple(formula for formula in access.condition if formula not in limits)
    if odd or half not in access.counts[access.depth :] or any(half in f.support for f in rest):
        return None
    count, subscript, own = Range(ZERO, length - 1).counted()
    counts = tuple(count if each is half else each for each in access.counts)
    return replace(access, subscripts=(subscript,), counts=counts, condition=rest + own)


def _columns_given(access: Access, place: Place) -> Condition:
    """The subscripts that the caller itself writes are in bounds, as those of any reference are."""
    return tuple(
        formula
        for axis in inner_axes(access)[1:]
        if access.subscripts[axis] == place.subscripts[axis] and not overruns(access, axis)
        for formula in inside(access.subscripts[axis], access.bounds[axis])
    )


def _view(access: Access, place: Place) -> View | None:
    """Given an access that is still in terms of the dummy."""
    if (
        access.symbol.parent
        or access.spills
        or any(overruns(access, a) for a in inner_axes(access))
    ):
        return None
    lowers = [bounds.lower for bounds in access.bounds]
    extents = [access.bounds[axis].extent or ZERO for axis in inner_axes(access)]
    return View((*place.starts, *lowers, *extents), access.subscripts)


def _may_be_null(actual: ir.Expr | None) -> bool:
    return isinstance(actual, ir.Call) or (
        isinstance(actual, ir.Intrinsic) and actual.name == "null"
    )


def _start_varies(dummy: Symbol) -> bool:
    return not isinstance(dummy.dimensions[0].lower, ir.Constant | None)


def _end(bounds: tuple[Bounds, ...], end: str, axis: int) -> Poly | None:
    if axis >= len(bounds):  # a polymorphic argument may have no such part
        return None
    return bounds[axis].lower if end == "lower" else bounds[axis].upper


def _copied_structure(actual: ir.Expr) -> ir.Ref | None:
    """A whole variable that is passed as a value, as C passes a structure."""
    match actual:
        case ir.Operation("paren", (ir.Ref(subscripts=()) as ref,)):
            return ref
    return None
