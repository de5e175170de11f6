"""What a whole routine does to one variable, and what else it does, in terms of its inputs."""

from dataclasses import replace
from itertools import islice

from naraview.analysis.effects.boxes import coalesced, suppliers
from naraview.analysis.effects.cover import gap_of
from naraview.analysis.effects.extents import inner_axes, inside, overruns
from naraview.analysis.effects.footprints import Footprint, outlives
from naraview.analysis.effects.places import trusted, whole_place
from naraview.analysis.effects.reader import Reader
from naraview.analysis.effects.records import Access, Event, State
from naraview.analysis.effects.runs import Run
from naraview.analysis.effects.scope import DEAD
from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Count, Input
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.frontends.ir import Symbol

MAX_ACCESSES = 400
MAX_CALLS = 12
MAX_REGIONS = 16
"""Of one kind. Past any of these limits, the rest is taken to touch the whole variable."""
MAX_CONDITION_SIZE = 120
MAX_EVENTS = 4
MAX_STEPS = 300


def regions_of(run: Run, footprint: Footprint, root: Symbol) -> list[Access]:
    """The reads of what the routine was given, then the writes."""
    calls = run.calls_reaching(root)
    last = calls[MAX_CALLS].order if len(calls) > MAX_CALLS else run.orders[run.root].stop
    seen = list(islice(run.touching(root, 0, last), MAX_ACCESSES + 1))
    is_cut = len(calls) > MAX_CALLS or len(seen) > MAX_ACCESSES
    accesses = [access for access in seen if DEAD not in access.condition]
    writes = [access for access in accesses if access.write]
    try:
        reads = _exposed(accesses, suppliers(accesses))
    except WorkLimit:
        reads = [replace(access, shown=False) for access in accesses if not access.write]
    is_update = len({access.update for access in accesses}) == 1 and not is_cut
    regions = []
    for write, group in ((False, reads), (True, writes)):
        boxes = coalesced([a for a in group if not write or outlives(a.symbol, run.root.routine)])
        regions += [_exported(access, is_update) for access in boxes[:MAX_REGIONS]]
        if is_cut or len(boxes) > MAX_REGIONS:
            regions += [hull for hull in hulls(run, footprint, root) if hull.write == write]
    return regions


def hulls(run: Run, footprint: Footprint, root: Symbol) -> list[Access]:
    """All that the routine could do to a variable."""
    touched = [(root, False), *((s, True) for s in footprint.writes if s.root is root)]
    found = []
    for symbol, write in touched:
        bounds = Reader(run.scope, State()).bounds(root)
        subscripts, counts, limits = whole_place(root, bounds, run.root.span).counted()
        access = Access(
            symbol, subscripts, bounds, write, limits, counts, 0, 0, run.root, run.root.span
        )
        found.append(replace(access, sure=False, shown=False))
    return found


def _exposed(accesses: list[Access], writes: list[Access]) -> list[Access]:
    solver, exposed = Solver(MAX_STEPS), []
    seen: set[object] = set()
    open_scalars: set[Symbol] = set()
    for read in accesses:
        key = (read.symbol, read.subscripts, read.condition)
        if read.write or read.symbol in open_scalars or key in seen:
            continue
        seen.add(key)
        if gap := gap_of(read, writes, 0, solver):
            shown = read.shown and not gap.doubtful
            exposed.append(replace(read, condition=read.condition + gap.condition, shown=shown))
            if shown and not (read.subscripts or exposed[-1].condition):
                open_scalars.add(read.symbol)
    return exposed


def _exported(access: Access, is_update: bool) -> Access:
    """With what only the callee knows of it: its own bounds, and what else it does."""
    condition = access.condition
    spills = access.spills or any(overruns(access, axis) for axis in inner_axes(access))
    for subscript, bounds in zip(access.subscripts, access.bounds, strict=False):
        if not spills and not all(isinstance(a, Count | Input) for a in free_atoms(subscript)):
            condition += inside(subscript, trusted(bounds))
    kept = _affordable(condition, access.counts)
    return replace(
        access,
        condition=kept,
        sure=access.sure and kept is condition,
        shown=access.shown and kept is condition,
        spills=spills,
        update=access.update if is_update else None,
    )


def _affordable(condition: Condition, counts: tuple[Count, ...] = ()) -> Condition:
    if sum([formula.size for formula in condition]) <= MAX_CONDITION_SIZE:
        return condition
    return tuple(f for f in condition if f.size == 1 and not f.support.isdisjoint(counts))


def events_of(run: Run) -> list[Event]:
    """The first few that may happen; a doubt stands for any more."""
    routine = run.root.routine
    events = [Event("unreadable", message, span) for span, message in routine.doubts[:1]]
    for event in run.happenings():
        if DEAD in event.condition:
            continue
        condition = _affordable(event.condition)
        if len(events) == MAX_EVENTS:
            return [*events, _doubted(event, ())]
        events.append(event if condition is event.condition else _doubted(event, condition))
        if not condition and event.kind == "order":
            break
    return events


def _doubted(event: Event, condition: Condition) -> Event:
    if event.kind != "order":
        return event._replace(condition=condition)
    return event._replace(kind="doubt", condition=condition, message=f"perhaps {event.message}")
