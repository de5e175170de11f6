"""What a whole routine does to one variable, and what else it does, in terms of its inputs."""

from dataclasses import replace
from itertools import islice, product

from naraview.analysis.accesses.butterflies import flattened
from naraview.analysis.accesses.coalescing import coalesced, suppliers, unrepeated
from naraview.analysis.accesses.exposed_uses import exposed_part
from naraview.analysis.accesses.extents import inner_axes, inside, overruns, sealed_from
from naraview.analysis.accesses.places import Place, Range, trusted, whole_place
from naraview.analysis.accesses.records import Access, Event, State
from naraview.analysis.modref.sets import ModRef
from naraview.analysis.summaries.error_paths import ErrorPaths
from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Count, Input
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symbolic.powers import powers_in
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.runs import END, Run
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.variables import inherited_rank, is_global, outlives
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type

MAX_ACCESSES = 400
MAX_CALLS = 12
MAX_REGIONS = 16
"""Of one kind, on one variable. Past these limits, the rest is taken to touch all of it."""
STRUCTURE_ROOM = 8
MAX_CONDITION_SIZE = 120
MAX_EVENTS = 4
MAX_STEPS = 300


def regions_of(run: Run, modref: ModRef, root: Symbol) -> list[Access]:
    """The reads of what the routine was given, then the writes."""
    # One structure often holds all of a program's arrays.
    room = STRUCTURE_ROOM if root.type is Type.DERIVED else 1
    calls, most = run.calls_reaching(root)[MAX_CALLS * room :], MAX_ACCESSES * room
    seen = list(islice(run.recorded(root, 0, calls[0].order if calls else END), most + 1))
    is_cut = bool(calls) or len(seen) > most
    accesses = flattened([a for a in seen if DEAD not in a.condition], run.loops_by_count)
    writes = [access for access in accesses if access.write]
    try:
        reads = _exposed(accesses, suppliers(accesses))
    except WorkLimit:
        reads = [replace(access, shown=False) for access in accesses if not access.write]
    is_update = len({access.update for access in accesses}) == 1 and not is_cut
    kept = (write for write in writes if outlives(write.symbol, run.root.routine))
    groups: dict[tuple[bool, Symbol], list[Access]] = {}
    for access in coalesced(reads) + coalesced(list(kept)):
        groups.setdefault((access.write, access.symbol), []).append(access)
    regions = []
    for group in map(unrepeated, groups.values()):
        regions += [exported(access, is_update) for access in group[:MAX_REGIONS]]
        regions += [_hull_of(group[MAX_REGIONS:])] if len(group) > MAX_REGIONS else []
    if run.stops and not (reads or is_cut or is_global(root)):
        regions += _as_if_set_before_stops(regions, run.stops[:MAX_EVENTS])
    return regions + (hulls(run, modref, root) if is_cut else [])


def _as_if_set_before_stops(writes: list[Access], stops: list[State]) -> list[Access]:
    """A caller never sees a result that a path to STOP has left unset."""
    echoes = []
    for write, stop in product(writes, stops):
        ranges = tuple(f for f in write.condition if not f.support.isdisjoint(write.counts))
        if write.must and ranges != write.condition and not write.spills:
            echo = replace(write, condition=stop.condition + ranges, shown=False, echo=True)
            echoes += [echo] * (_affordable(echo.condition) is echo.condition)
    return unrepeated(echoes)[:MAX_REGIONS]


def _hull_of(accesses: list[Access]) -> Access:
    """Keeps the subscripts that are the same in all, and takes the whole of each other axis."""
    first, rank = accesses[0], len(accesses[0].symbol.root.dimensions)
    spilling = [a for a in accesses if a.spills or any(overruns(a, axis) for axis in inner_axes(a))]
    unsealed = range(inherited_rank(first.symbol), max(map(sealed_from, spilling), default=0))
    is_steady = all(access.bounds[:rank] == first.bounds[:rank] for access in accesses)
    picked: list[Poly | Range] = []
    for axis, subscripts in enumerate(zip(*[a.subscripts for a in accesses], strict=False)):
        is_fixed = len(set(subscripts)) == 1 and not subscripts[0].depends_on(set(first.counts))
        if is_fixed and axis not in unsealed:
            picked.append(subscripts[0])
        elif axis < rank and is_steady:
            picked.append(Range(*trusted(first.bounds[axis])))
        else:
            break
    subscripts, counts, limits = Place(first.symbol, tuple(picked), (), first.span).counted()
    hull = replace(first, subscripts=subscripts, counts=counts, condition=limits, update=None)
    return replace(
        hull, must=False, shown=False, spills=False, echo=False, position=None, within=None
    )


def hulls(run: Run, modref: ModRef, root: Symbol) -> list[Access]:
    """All that the routine could do to a variable."""
    read = [root, *[run.scope.parts.targets_of(root)] * (Trait.HOLDS_POINTERS in root.traits)]
    touched = [(s, False) for s in read] + [(s, True) for s in modref.writes if s.root is root]
    whole = whole_place(root, Evaluator(run.scope, State()).bounds(root), run.root.span)
    return [
        replace(whole.accessed(write, State(), 0, run.root), symbol=symbol, must=False, shown=False)
        for symbol, write in touched
    ]


def _exposed(accesses: list[Access], writes: list[Access]) -> list[Access]:
    solver, exposed = Solver(MAX_STEPS), []
    seen: set[object] = set()
    open_scalars: set[Symbol] = set()
    for read in accesses:
        key = (read.symbol, read.subscripts, read.condition)
        if read.write or read.symbol in open_scalars or key in seen:
            continue
        seen.add(key)
        if gap := exposed_part(read, writes, 0, solver):
            shown = read.shown and not gap.doubtful
            exposed.append(replace(read, condition=read.condition + gap.condition, shown=shown))
            if shown and not (read.subscripts or exposed[-1].condition):
                open_scalars.add(read.symbol)
    return exposed


def exported(access: Access, is_update: bool) -> Access:
    """With what only the callee knows of it: its own bounds, and what else it does."""
    condition = access.condition
    spills = access.spills or any(overruns(access, axis) for axis in inner_axes(access))
    for subscript, bounds in zip(access.subscripts, access.bounds, strict=False):
        if not spills and not all(map(_is_plain, free_atoms(subscript))):
            condition += inside(subscript, trusted(bounds))
    kept = _affordable(condition, access.counts)
    return replace(
        access,
        condition=kept,
        must=access.must and kept is condition,
        shown=access.shown and kept is condition,
        spills=spills,
        update=access.update if is_update else None,
    )


def _is_plain(atom: Atom) -> bool:
    """Whether a caller can tell how far it goes."""
    if isinstance(atom, Count):
        return not (atom.last and powers_in(atom.last))
    return isinstance(atom, Input)


def _affordable(condition: Condition, counts: tuple[Count, ...] = ()) -> Condition:
    if sum([formula.size for formula in condition]) <= MAX_CONDITION_SIZE:
        return condition
    return tuple(f for f in condition if f.size == 1 and not f.support.isdisjoint(counts))


def events_of(run: Run, modref: ModRef, error_paths: ErrorPaths) -> list[Event]:
    """The first few that may happen. A doubt stands for any more, and another for error paths."""
    routine = run.root.routine
    events = [
        Event("unreadable", f"a declaration is unclear: {why}", span)
        for span, why in routine.doubts[:1]
    ]
    rebinds = (each for each in ir.walk(routine.body) if isinstance(each, ir.Rebind))
    own = {ref.span for each in rebinds for ref in each.targets if ref.symbol in modref.unshared}
    for event in run.happenings():
        if DEAD in event.condition or (event.span in own and not event.origin):
            continue
        condition = _affordable(event.condition)
        if len(events) < MAX_EVENTS:
            events.append(event if condition is event.condition else _doubted(event, condition))
            if not condition and event.kind == "order":
                break
        elif not error_paths.hold(event):
            return [*events, _doubted(event, ())]
        elif len(events) == MAX_EVENTS:
            events.append(_doubted(event, ()))
    return events


def _doubted(event: Event, condition: Condition) -> Event:
    return event._replace(
        kind="unsure" if event.kind == "order" else event.kind, condition=condition
    )
