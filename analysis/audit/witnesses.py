"""Whether a clash is one that a run can really have, and how it is shown."""

from collections.abc import Iterable
from typing import NamedTuple

from naraview.analysis.accesses.extents import in_bounds
from naraview.analysis.accesses.records import Access
from naraview.analysis.audit.callers import at_calls
from naraview.analysis.audit.races import Clash
from naraview.analysis.audit.region import Region
from naraview.analysis.dependence.elements import spelled, subscripts_at
from naraview.analysis.dependence.witnesses import kind_of
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import at_least, at_most, equal, free_atoms
from naraview.analysis.symbolic.atoms import Count, Input, Received
from naraview.analysis.symbolic.formulas import Condition, any_of
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symbolic.substitution import Point, Substitution
from naraview.analysis.variables import is_shape
from naraview.analysis.verdict import Dependence, Site, Witness

_SCALES = (((1009, 1013, 1019, 1021), 100), ((7, 11, 13, 17), 3))
"""Strides with room to spare, and the most that other sizes then are. Small arrays need small."""


class Outcome(NamedTuple):
    """With neither, no call in the program makes it happen."""

    point: Point | None = None
    doubt: str = ""


def confirmed(region: Region, summaries: Summaries, clash: Clash) -> Outcome:
    """A witness must have ordinary sizes and strides, and inputs that some caller may give."""
    source, sink, point, goals, _ = clash.meeting
    tester = clash.occasion.tester
    if source.symbol.root is sink.symbol.root and (source.spills or sink.spills):

        def fits(access: Access) -> bool:
            return bool(access.spills and access.origin) or region.columns.may_fit(access)

        if not tester.meet(source, sink, fits, (goals, ())):
            return Outcome(doubt="this happens only if a callee runs past the column it is given")
    pairs = zip(source.subscripts, tester.renamed(sink), strict=False)
    differences = [ours - theirs for ours, theirs in pairs]
    limits = in_bounds(source) + tester.later.condition(in_bounds(sink))
    assert point is not None
    goals += tuple(filter(point.holds, limits))
    sizes, starts = _sizes((source, sink))
    strides = sorted(
        {a for d in differences for m, _ in d if len(m) > 1 for a in m if _is_given(a)}
    )
    ordinary = tuple(at_least(size.poly, 1) for size in sizes)
    inputs = sorted(a for a in free_atoms(*(p for g in goals for p in g.polys())) if _is_input(a))
    routine = region.run.scope.routine
    chains = at_calls(summaries, routine, [*differences, *(atom.poly for atom in inputs)])
    is_open = any(map(_is_input, free_atoms(*differences)))
    doubt = f"whether this happens depends on {_named(region, free_atoms(*differences))}"
    if chains is None and is_open:
        return Outcome(doubt=doubt)
    outcome, usual = Outcome(), range(routine.span.file.rules.first_index, 2)
    for chain in chains or [[*differences, *(atom.poly for atom in inputs)]]:
        values = dict(zip(inputs, chain[len(differences) :], strict=True))
        given = goals + tuple(equal(atom.poly, value) for atom, value in values.items())
        if tester.solve(given) is Answer.NEVER:
            continue
        loose = [s for s in strides if values.get(s, s.poly).constant is None]
        firsts = [s for s in starts if values.get(s, s.poly).constant is None]
        given += ordinary + tuple(any_of(equal(s.poly, each) for each in usual) for s in firsts)
        for scale in _SCALES:
            room = _roomy(region, loose, [s for s in sizes if s not in strides], values, scale)
            if (answer := tester.solve(given + room)) is not Answer.NEVER:
                break
        unknown = free_atoms(*chain[: len(differences)]) - free_atoms(*differences)
        if isinstance(answer, Point) and all(_is_given(a) or isinstance(a, Count) for a in unknown):
            return Outcome(answer)
        oddities = {
            "is an unusual lower bound": [s for s in firsts if point.value(s.poly) not in usual],
            "leaves too little room": strides,
            "is less than 1": [s for s in sizes if point.value(s.poly) < 1],
        }
        odd = [f"{_named(region, some)} {what}" for what, some in oddities.items() if some]
        is_odd = answer is Answer.NEVER and odd
        outcome = Outcome(doubt=f"this happens only if {' or '.join(odd)}" if is_odd else doubt)
    if not outcome.doubt and not summaries.modrefs.has_only_seen_callers(routine):
        return Outcome(doubt="this happens only for arguments that no call in the sources passes")
    return outcome


def doubt_on_threads(clash: Clash, thread: Count) -> str:
    """Where which thread comes there is more than the audit can follow."""
    first, second = clash.first, clash.second
    for formula in (*first.access.condition, *second.access.condition):
        atoms = free_atoms(*formula.polys())
        if thread in atoms and any(a is not thread and thread in a.support for a in atoms):
            return "which threads get there depends on values that are not known"
    for early, late in ((first, second), (second, first)):
        is_first = equal(thread.poly) in early.access.condition and early.position < late.position
        if is_first and any(frame.block.has("ordered") for frame in late.frames):
            return "it is safe only if the first thread runs the first iteration"
    return ""


def _roomy(
    region: Region,
    strides: list[Atom],
    sizes: list[Atom],
    values: dict[Atom, Poly],
    scale: tuple[tuple[int, ...], int],
) -> Condition:
    """Rows of a flattened array, or steps, that are as wide as their use needs."""
    if not strides:
        return ()
    room = [equal(stride.poly, wide) for stride, wide in zip(strides, scale[0], strict=False)]
    wide = {values.get(stride, stride.poly) for stride in strides}
    free = (
        size
        for size in sizes
        if (value := values.get(size, size.poly)) not in wide and value.constant is None
    )
    room += (at_most(size.poly, scale[1]) for size in free)
    return (
        tuple(room) if isinstance(region.solver.solve(tuple(room), region.context), Point) else ()
    )


def _is_input(atom: Atom) -> bool:
    return isinstance(atom, Input) and not atom.is_handle


def _is_given(atom: Atom) -> bool:
    return isinstance(atom, Input | Received)


def _sizes(accesses: Iterable[Access]) -> tuple[list[Atom], list[Atom]]:
    """The inputs with which extents and trips grow, and those at which they start."""
    polys = [b.upper for a in accesses for b in a.bounds if b.upper]
    polys += (count.last for a in accesses for count in a.counts if count.last)
    terms = [(monomial, scale) for poly in polys for monomial, scale in poly]
    lowering = {atom for monomial, scale in terms if scale < 0 for atom in monomial}
    lowers = (b.lower for a in accesses for b in a.bounds)
    lowering |= {m[0] for poly in lowers for m, scale in poly if len(m) == 1 and scale > 0}
    atoms = {atom for monomial, scale in terms if scale > 0 for atom in monomial} - lowering

    def given(some: set[Atom]) -> list[Atom]:
        return sorted(a for a in some if _is_given(a) and not (isinstance(a, Input) and a.aspect))

    return given(atoms), given(lowering)


def _named(region: Region, atoms: Iterable[Atom]) -> str:
    names = (
        region.name(atom.symbol) if isinstance(atom, Input) else atom.origin
        for atom in sorted(atoms)
        if isinstance(atom, Input | Received)
    )
    return " or ".join(dict.fromkeys(names)) or "values that are not known"


def variable_of(region: Region, access: Access) -> str:
    symbol = access.symbol
    return region.name(symbol.parent if symbol.parent and is_shape(symbol) else symbol)


def race_of(region: Region, clash: Clash, point: Point) -> Dependence:
    """The ids of its sites are yet to be filled in."""
    source, sink, _, goals, _ = clash.meeting
    tester, naming = clash.occasion.tester, region.naming
    relevant = frozenset().union(
        *[s.support for s in source.subscripts], *[g.support for g in goals]
    )
    values = {name: point.value(v) for name, v in naming.inputs.items() if v.depends_on(relevant)}
    sides = [
        _indices(region, access, point, renaming)
        for access, renaming in ((source, Substitution({})), (sink, tester.later))
    ]
    fork, agents = clash.occasion.fork, clash.occasion.agents
    count = fork.team if agents == "teams" else fork.thread
    if agents in ("threads", "teams") and count:
        numbers = [point.value(count.poly), point.value(tester.later.poly(count.poly))]
        if numbers[0] != numbers[1] or not clash.occasion.share:
            numbers = numbers if numbers[0] != numbers[1] else [0, 1]
            sides = [{agents[:-1]: n} | side for n, side in zip(numbers, sides, strict=True)]
    element = subscripts_at(source, point)
    witness = Witness(values, sides[0], sides[1], element, spelled(source.symbol, element, naming))
    distance = point.value(tester.gap.poly) + 1 if tester.gap else None
    sites = [Site(-1, s.file.path, s.line, s.start, s.end) for s in (source.span, sink.span)]
    variable, kind = variable_of(region, source), kind_of(source, sink)
    return Dependence(variable, kind, sites[0], sites[1], distance, witness)


def _indices(region: Region, access: Access, point: Point, later: Substitution) -> dict[str, int]:
    loops = filter(None, map(region.run.loops_by_count.get, access.counts))
    return {
        region.name(loop.index): point.value(later.poly(loop.head.values[loop.index]))
        for loop in loops
        if loop.index
    }
