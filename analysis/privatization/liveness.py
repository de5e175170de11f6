"""Whether what a variable holds after a loop may be read later."""

from contextlib import suppress
from functools import cached_property

from naraview.analysis.accesses.coalescing import suppliers
from naraview.analysis.accesses.exposed_uses import exposed_part, may_meet
from naraview.analysis.accesses.records import Access, LoopRun, State
from naraview.analysis.callgraph.graph import MAX_CHAIN
from naraview.analysis.dependence.argument_overlap import How, Overlaps
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.privatization.late_readers import LateReaders
from naraview.analysis.privatization.work_arrays import WorkArrays
from naraview.analysis.summaries.consulted import Routines
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import at_least
from naraview.analysis.symbolic.formulas import Known
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.symexec.runs import END, Run
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.variables import constant_shape, is_dummy_of, is_shape, outlives
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

_NEVER_KEPT = Trait.SYNTHETIC | Trait.ALLOCATABLE
MAX_STEPS = 400
MAX_EXPOSURE_STEPS = 2000


class Liveness:
    def __init__(self, summaries: Summaries, overlaps: Overlaps, shapes: bool = True) -> None:
        """Without `shapes`, asking for the bounds of an allocatable is no use of it."""
        self._shapes = shapes
        self._summaries, self._graph = summaries, summaries.graph
        self._overlaps, self._once = overlaps, summaries.consulted.once
        self.late_readers = LateReaders(summaries.modrefs)
        self.aliasing = summaries.modrefs.aliasing
        self.work_arrays = WorkArrays(summaries.modrefs, summaries.htg)
        self._on_return: dict[tuple[ir.Routine, Symbol], tuple[bool, Routines]] = {}
        self._other_readers: dict[tuple[ir.Routine, Symbol], tuple[bool, Routines]] = {}

    @cached_property
    def of_elements(self) -> "Liveness":
        return Liveness(self._summaries, self._overlaps, shapes=False)

    def after_loop(self, run: Run, loop: LoopRun, root: Symbol) -> bool:
        at, span = root.declared, loop.node.span
        is_inside = at and at.exact and at.file is span.file and span.start < at.start < span.end
        if is_inside and root.storage is Storage.LOCAL and root.rules.has_block_scope:
            return False
        return self._after(run, loop.entry, loop.last, root)

    def rests_on_callers(self, run: Run, root: Symbol) -> bool:
        """Whether it is dead on return only because the sources are the whole program."""
        routine = run.scope.routine
        is_open = (
            routine.host is None and root.storage is not Storage.SAVED and outlives(root, routine)
        )
        return is_open and not self._on_return.get((routine, root), (True,))[0]

    def _after(self, run: Run, state: State, start: int, root: Symbol) -> bool:
        is_read = self._is_read_before_return(run, state, start, root)
        return self.is_live_on_return(run.scope.routine, root) if is_read is None else is_read

    def _is_read_before_return(
        self, run: Run, state: State, start: int, root: Symbol
    ) -> bool | None:
        """None if it is not, and the routine may return with the value still there."""
        if root.traits & (Trait.VOLATILE | Trait.POINTER | Trait.CRAY_POINTEE | Trait.UNSEEN):
            if Trait.VOLATILE in root.traits or not self.aliasing.is_lone_pointer(root):
                return True
        key = run.scope.routine, root
        if self._once(self._other_readers, key, lambda: self._has_other_reader(run, root)):
            return True
        if root.storage is Storage.LOCAL and not root.traits and run.never_reads(root):
            return None
        try:
            with ranked(start, root):
                return _is_read(run, state, start, root, self._shapes)
        except WorkLimit:
            return True

    def _has_other_reader(self, run: Run, root: Symbol) -> bool:
        routine = run.scope.routine
        if self.late_readers.may_read(root):
            return True
        for alias in run.scope.alias_classes.aliases(root):
            is_pointed_to = routine.kind != "program" and outlives(alias, routine)
            if alias is not root and ((is_pointed_to and not root.placement) or _reads(run, alias)):
                return True
        suspects = self._overlaps.suspects(routine, root) if outlives(root, routine) else ()
        return any(
            overlap.how is not How.PERHAPS or _reads(run, theirs.root)
            for ours, theirs in suspects
            for overlap in self._overlaps.between(routine, ours, theirs)
        )

    def is_live_on_return(self, routine: ir.Routine, root: Symbol) -> bool:
        if routine.kind == "program":
            return False
        is_read = self._is_read_by_callers if outlives(root, routine) else self._is_kept_local
        return self._once(self._on_return, (routine, root), lambda: is_read(routine, root))

    def _is_kept_local(self, routine: ir.Routine, root: Symbol) -> bool:
        """Old Fortran counts on a local that it reads before setting to keep its last value."""
        if (
            root.storage is not Storage.LOCAL
            or not root.rules.may_keep_locals
            or root.traits & _NEVER_KEPT
        ):
            return root.storage is Storage.RESULT
        run = self._summaries.run(routine)
        if run.never_reads(root) or routine.pure or constant_shape(root) is None:
            return False
        return any(_is_unset(run, region) for region in self._summaries.regions(routine, root))

    def _is_read_by_callers(self, routine: ir.Routine, root: Symbol) -> bool:
        graph = self._graph
        if root.storage is Storage.SAVED and root.owner != routine.host:
            owners = graph.callees.project.definitions(root.owner, routine)
            self._summaries.consulted.add(owners)
            return not owners or any(self._keeps(owner, root) for owner in owners)
        if not self._summaries.is_closed(routine):
            return True
        for caller, call in graph.calls_to(routine):
            run = self._summaries.run(caller)
            for site in self._summaries.sites(caller, call):
                if not is_dummy_of(routine, root):
                    theirs = run.scope.alias_classes.adopt(root)
                elif place := site.binding(routine).place_of(root):
                    theirs = place.symbol.root
                else:
                    continue
                if len(site.state.counts) > site.state.depth:  # an implied DO repeats it
                    return True
                is_far = graph.is_recursive(caller, routine) or graph.depths[routine] > MAX_CHAIN
                after = self._is_read_before_return if is_far else self._after
                if after(run, site.state, site.order + 2, theirs) is not False:
                    return True
        return False

    def _keeps(self, owner: ir.Routine, saved: Symbol) -> bool:
        """Whether a routine may read what an earlier call left in a variable of its own."""
        if self._graph.is_cyclic(owner) or saved.placement or Trait.TARGET in saved.traits:
            return True
        return any(not region.write for region in self._summaries.regions(owner, saved))


def _is_unset(run: Run, read: Access) -> bool:
    """Whether it can be reached with nothing set, though each loop before it makes a trip."""
    if (
        read.write
        or not read.shown
        or (
            read.subscripts
            and any(
                write.write and write.order < read.order and _lies_with(write, read)
                for write in run.touching(read.symbol.root)
            )
        )
    ):
        return False
    loops = [loop for loop in run.loops.values() if loop.last <= read.order]
    trips = tuple(at_least(last) for loop in loops if (last := loop.count.last) is not None)
    with suppress(WorkLimit):
        return isinstance(Solver(MAX_STEPS).solve(read.condition + trips), Point)
    return False


def _lies_with(write: Access, read: Access) -> bool:
    """Whether the write is on the way to the read, be it in a loop of its own."""
    known = Known(read.condition)
    return may_meet(write, read) and not any(known.implies(f.negation) for f in write.condition)


def _reads(run: Run, root: Symbol) -> bool:
    return any(not access.write for access in run.touching(root))


def _is_read(run: Run, state: State, start: int, root: Symbol, shapes: bool) -> bool | None:
    """Looks through the rest of each loop around a point, from the innermost out."""
    solver, known = Solver(MAX_STEPS), Known(state.condition)
    for depth in range(state.depth, -1, -1):
        around = run.loops_by_count[state.counts[depth - 1]] if depth else None
        writes: list[Access] = []
        while stretch := _next_use(run, around, root, start):
            some = list(run.touching(root, start, stretch.stop))
            writes += [access for access in some if access.write]
            reads = (
                access
                for access in some
                if _is_use(access, shapes) and access.order in stretch
                if DEAD not in access.condition or DEAD in state.condition
                if not any(known.implies(formula.negation) for formula in access.condition)
            )
            if any(exposed_part(read, writes, depth, solver, state.condition) for read in reads):
                return True
            if any(_kills(access, state) for access in some):
                return False
            start = stretch.stop
        if around:
            if is_upward_exposed(run, around, root, shapes):
                return True
            start = around.last
    return False if run.exit is None else None


def _next_use(run: Run, around: LoopRun | None, root: Symbol, start: int) -> range | None:
    """The orders of the next access at one level, or of the next loop that needs the value."""
    depth, end = (around.head.depth, around.last) if around else (0, END)
    quiet, position = run.quiet.get((around, root), range(0)), start
    while True:
        position = quiet.stop if position in quiet else position
        access = next(run.touching(root, position, end), None)
        if access is None:
            found, position = None, end
            break
        if access.depth == depth:
            found = range(access.order, access.order + 1)
            break
        inner = run.loops_by_count[access.counts[depth]]
        if is_upward_exposed(run, inner, root):
            found = range(inner.first, inner.last)
            break
        position = inner.last
    run.quiet[around, root] = range(start, position)
    return found


def is_upward_exposed(run: Run, loop: LoopRun, root: Symbol, shapes: bool = True) -> bool:
    """Whether an iteration may read what it has not written."""
    if (loop, root, shapes) not in run.read_first:
        is_exposed, solver = True, Solver(MAX_EXPOSURE_STEPS)
        with suppress(WorkLimit), ranked(loop.first, root, "exposed"):
            accesses = list(run.touching(root, loop.first, loop.last))
            writes = suppliers(accesses)
            uses = distinct([access for access in accesses if _is_use(access, shapes)])
            reads = (read for read in uses if not _is_supplied_within(run, loop, read, shapes))
            is_exposed = any(exposed_part(read, writes, loop.head.depth, solver) for read in reads)
        run.read_first[loop, root, shapes] = is_exposed
    return run.read_first[loop, root, shapes]


def _is_supplied_within(run: Run, loop: LoopRun, read: Access, shapes: bool) -> bool:
    """By each iteration of an inner loop, which is asked the same for its own verdict."""
    inner = read.counts[loop.head.depth : read.depth]
    return bool(inner and read.subscripts) and not is_upward_exposed(
        run, run.loops_by_count[inner[0]], read.symbol.root, shapes
    )


def _is_use(access: Access, shapes: bool) -> bool:
    return not access.write and (shapes or not is_shape(access.symbol))


def _kills(access: Access, state: State) -> bool:
    return (
        access.write
        and access.must
        and not access.subscripts
        and not access.echo
        and access.symbol.parent is None
        and access.condition == state.condition[: len(access.condition)]
    )
