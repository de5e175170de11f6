"""Whether what a variable holds after a loop may be read later."""

from naraview.analysis.accesses.coalescing import suppliers
from naraview.analysis.accesses.exposed_uses import exposed_part
from naraview.analysis.accesses.records import Access, LoopRun, State
from naraview.analysis.callgraph.callers import Callers
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.modref.sets import outlives
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.formulas import Known
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symexec.runs import END, Run
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.variables import family, is_dummy_of
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.frontends.project import Project

MAX_STEPS = 400


class Liveness:
    def __init__(
        self, project: Project, summaries: Summaries, callers: Callers, overlaps: Overlaps
    ) -> None:
        self._project = project
        self._summaries = summaries
        self._callers = callers
        self._overlaps = overlaps
        self._on_return: dict[tuple[ir.Routine, Symbol], bool] = {}

    def after_loop(self, run: Run, loop: LoopRun, root: Symbol) -> bool:
        at, span = root.declared, loop.node.span
        is_inside = at and at.exact and at.file is span.file and span.start < at.start < span.end
        if is_inside and root.storage is Storage.LOCAL and root.is_c:
            return False
        return self._after(run, loop.entry, loop.last, root)

    def rests_on_callers(self, run: Run, root: Symbol) -> bool:
        """Whether it is dead on return only because the sources are the whole program."""
        routine = run.scope.routine
        is_open = routine.host is None and root.storage is not Storage.SAVED
        return is_open and self._on_return.get((routine, root)) is False

    def _after(self, run: Run, state: State, start: int, root: Symbol) -> bool:
        if root.traits & (Trait.VOLATILE | Trait.POINTER | Trait.CRAY_POINTEE | Trait.UNSEEN):
            return True
        if (
            root.storage is Storage.LOCAL
            and not root.traits
            and not root.placement
            and run.never_reads(root)
            and not run.scope.alias_classes.aliases(root)
        ):
            return self._is_live_on_return(run.scope.routine, root)
        try:
            return self._has_other_reader(run, root) or self._is_read(run, state, start, root)
        except WorkLimit:
            return True

    def _has_other_reader(self, run: Run, root: Symbol) -> bool:
        routine, alias_classes = run.scope.routine, run.scope.alias_classes
        aliases = {alias.root for part in family(root) for alias in alias_classes.aliases(part)}
        for alias in aliases - {root}:
            if any(not access.write for access in run.touching(alias)):
                return True
            is_pointed_to = routine.kind != "program" and outlives(alias, routine)
            if is_pointed_to and not root.placement:
                return True
        suspects = self._overlaps.suspects(routine, root) if outlives(root, routine) else ()
        return any(self._overlaps.between(routine, root, other) for other in suspects)

    def _is_read(self, run: Run, state: State, start: int, root: Symbol) -> bool:
        solver, known = Solver(MAX_STEPS), Known(state.condition)
        by_count = run.loops_by_count
        for depth in range(state.depth, -1, -1):
            around = by_count[state.counts[depth - 1]] if depth else None
            writes: list[Access] = []
            reads: list[Access] = []
            is_killed = False
            for access in run.touching(root, start, around.last if around else END):
                if is_killed := _kills(access, state):
                    break
                if access.write:
                    writes.append(access)
                elif access.supplied[0] >= depth and access.supplied[1] >= start:
                    continue
                elif DEAD not in access.condition or DEAD in state.condition:
                    if not any(known.implies(formula.negation) for formula in access.condition):
                        reads.append(access)
                        if access.depth == depth and not writes:
                            return True
            if any(exposed_part(read, writes, depth, solver, state.condition) for read in reads):
                return True
            if is_killed:
                return False
            if around:
                if self._is_read_first(run, around, root, solver):
                    return True
                start = around.last
        return run.exit is not None and self._is_live_on_return(run.scope.routine, root)

    def _is_read_first(self, run: Run, loop: LoopRun, root: Symbol, solver: Solver) -> bool:
        """Whether an iteration may read what it has not written."""
        if (loop, root) not in run.read_first:
            accesses = list(run.touching(root, loop.first, loop.last))
            writes = suppliers(accesses)
            reads = (access for access in accesses if not access.write)
            gaps = (exposed_part(read, writes, loop.head.depth, solver) for read in reads)
            run.read_first[loop, root] = any(gaps)
        return run.read_first[loop, root]

    def _is_live_on_return(self, routine: ir.Routine, root: Symbol) -> bool:
        if routine.kind == "program":
            return False
        if not outlives(root, routine):
            return root.storage is Storage.RESULT
        if (routine, root) not in self._on_return:
            self._on_return[routine, root] = True  # as a recursive call may find it
            self._on_return[routine, root] = self._is_read_by_callers(routine, root)
        return self._on_return[routine, root]

    def _is_read_by_callers(self, routine: ir.Routine, root: Symbol) -> bool:
        if root.storage is Storage.SAVED and root.owner != routine.host:
            owners = self._project.definitions(root.owner, routine)
            return not owners or any(self._keeps(owner, root) for owner in owners)
        if not self._callers.are_all_seen(routine):
            return True
        for caller, call in self._callers.calls_to(routine):
            run = self._summaries.run(caller)
            for site in self._callers.sites(caller, call):
                if not is_dummy_of(routine, root):
                    theirs = run.scope.alias_classes.adopt(root)
                elif place := site.binding(routine).place_of(root):
                    theirs = place.symbol.root
                else:
                    continue
                is_repeated = len(site.state.counts) > site.state.depth  # by an implied DO
                if is_repeated or self._after(run, site.state, site.order + 2, theirs):
                    return True
        return False

    def _keeps(self, owner: ir.Routine, saved: Symbol) -> bool:
        """Whether a routine may read what an earlier call left in a variable of its own."""
        modref = self._summaries.modrefs.of(owner)
        if owner in modref.descendants or saved.placement or Trait.TARGET in saved.traits:
            return True
        return any(not region.write for region in self._summaries.regions(owner, saved))


def _kills(access: Access, state: State) -> bool:
    return (
        access.write
        and access.must
        and not access.subscripts
        and not access.echo
        and access.symbol.parent is None
        and access.condition == state.condition[: len(access.condition)]
    )
