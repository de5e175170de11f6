"""Examines one outermost construct, variable by variable."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import partial

from naraview.analysis.accesses.records import Access
from naraview.analysis.audit import hazards
from naraview.analysis.audit.advice import advice_on
from naraview.analysis.audit.copies import examine_copies
from naraview.analysis.audit.devices import examine_mapping
from naraview.analysis.audit.originals import examine_pointers_to
from naraview.analysis.audit.races import Clash, Clashes, Races
from naraview.analysis.audit.region import Region
from naraview.analysis.audit.threads.blocks import ASSUMED
from naraview.analysis.audit.threads.records import Frame, Happening, Touch
from naraview.analysis.audit.witnesses import confirmed, doubt_on_threads, race_of, variable_of
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.dependence.witnesses import doubt_of
from naraview.analysis.judging.aliased import sharings, were_allocated
from naraview.analysis.judging.control import reason_for
from naraview.analysis.summaries.error_paths import ErrorPaths
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.solver import WorkLimit
from naraview.analysis.variables import EVERYTHING, OUTSIDE, UNLISTED
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.ir.directives import holds

_UNNAMED = (OUTSIDE, EVERYTHING, UNLISTED)
_HARMLESS = ("calls of omp_", "the program may stop")
_TOO_LARGE = "reached its work limit; splitting the construct may help"


@dataclass
class Surroundings:
    """What the rest of the program says of a routine."""

    summaries: Summaries
    overlaps: Overlaps
    error_paths: ErrorPaths
    below: Callable[[Region], Sequence[ir.Routine]]
    resident: Set[str]
    has_team: bool
    """A parallel region that is seen reaches it."""
    is_alone: bool
    """No parallel region can reach it."""


class Search:
    def __init__(self, region: Region, surroundings: Surroundings) -> None:
        self._region = region
        self._around = surroundings
        routine = region.run.scope.routine
        self._hosts = {routine.key, routine.host}

    def run(self) -> None:
        region, around = self._region, self._around
        try:
            is_shared_out = any(frame.block.is_worksharing for frame in region.frames)
            self._races = Races(region, around.has_team or not is_shared_out)
            self._loops()
            self._events()
            hazards.examine_stack(region, around.summaries, around.below(region))
            written = region.written
        except WorkLimit:
            self._give_up("the audit")
            return
        for root in dict.fromkeys((*written, *region.roots)):
            region.next_variable()
            try:
                self._variable(root, root in written)
            except WorkLimit:
                self._give_up(f"the audit of '{region.name(root)}'")

    def _give_up(self, what: str) -> None:
        construct = self._region.frame.block.construct
        own = (f for f in self._region.trace.thread.frames if self._region.frame in f.path)
        self._region.note("doubt", construct.span, f"{what} {_TOO_LARGE}", own)
        self._region.is_cut_short = True

    def _variable(self, root: Symbol, is_written: bool) -> None:
        region = self._region
        if root in _UNNAMED and not is_written:
            return
        if is_written and root is UNLISTED:
            why = "its calls reach too many global variables to follow each of them"
            region.note("doubt", region.frame.block.header, why, region.frames)
        if is_written and root not in _UNNAMED:
            self._weigh(self._races.on(root))
            hazards.examine_cache_lines(region, root)
        if is_written:
            self._other_names(root)
        if region.frame.block.has(ASSUMED) and region.run.scope.routine.kind != "program":
            self._unfinished(root)
        if root in region.run.names or Trait.THREADPRIVATE in root.traits:
            examine_copies(region, root)
            examine_pointers_to(region, root)
            examine_mapping(region, root, self._around.resident)

    def _unfinished(self, root: Symbol) -> None:
        """A task that outlasts its routine. A caller's region that is seen has it in view."""
        region = self._region
        if self._around.has_team and not region.sharing.is_local(root):
            return
        for touch in region.touches(root) if any(f.block.is_task for f in region.frames) else ():
            is_shared = touch.owner in (None, region.frame)
            is_at_risk = touch.access.write or region.sharing.is_local(root)
            if is_shared and is_at_risk and (task := self._races.outlasting(touch)):
                what = f"the task at line {task.line} may still use '{region.name(root)}'"
                message = f"{what} when its routine has returned; a taskwait would end it"
                region.note("doubt", touch.access.span, message, touch.frames)
                return

    def _other_names(self, root: Symbol) -> None:
        region, loop = self._region, self._region.loop
        if not (root.placement or root.storage is ir.Storage.DUMMY or root.rules.has_free_pointers):
            if region.has_all_doubts(region.frames):
                return
        shared = (t.access for t in region.touches(root) if t.access.write and not t.owner)
        for symbol in dict.fromkeys(access.symbol for access in shared):
            for sharing in sharings(
                region.run, self._around.overlaps, symbol, loop.first, loop.last
            ):
                frames = region.frames_of(root) | region.frames_of(sharing.theirs.root)
                if sharing.lead is None and region.has_all_doubts(frames):
                    continue  # names that may overlap anywhere give no witness
                is_apart = region.facts.keeps_apart(sharing.ours, sharing.theirs)
                if not (is_apart or were_allocated(region.run, loop, sharing)):
                    self._weigh(self._races.across(sharing))

    def _weigh(self, searches: Iterable[Clashes]) -> None:
        """One race for each construct that takes part in any, or else one doubt."""
        racing: set[Frame] = set()
        doubted: set[Frame] = set()
        doubts: list[tuple[Access, str, tuple[Frame, ...], str]] = []
        for first, second, search in searches:
            frames = (*first.frames, *second.frames)
            if racing.issuperset(frames):
                continue
            doubted.update(frames * self._region.has_all_doubts(frames))
            for clash in search(partial(doubted.issuperset, frames)):
                doubt, fact = self._judge(clash, frames)
                if doubt is None:
                    racing.update(frames)
                    break
                if doubt and not doubted.issuperset(frames):
                    doubted.update(frames)
                    doubts.append((clash.second.access, doubt, frames, fact))
        for access, doubt, frames, fact in doubts:
            if not racing.issuperset(frames):
                name = self._region.name(access.symbol)
                self._region.note("doubt", access.span, doubt, frames, fact=fact, variable=name)

    def _judge(self, clash: Clash, frames: tuple[Frame, ...]) -> tuple[str | None, str]:
        """Notes a race and gives None, or gives the doubt and a fact that would settle it."""
        region, occasion = self._region, clash.occasion
        if not clash.meeting.point:
            reason = doubt_of(clash.meeting, region.naming)
            return reason.message, reason.fact
        point, doubt = confirmed(region, self._around.summaries, clash)
        name = variable_of(region, clash.first.access)
        if point is None or (doubt := occasion.doubt or self._excuse(clash)):
            return doubt and f"two {occasion.agents} may touch '{name}' at once: {doubt}", ""
        root, span = clash.first.access.symbol.root, clash.second.access.span
        touches = [
            t
            for t in region.touches(root)
            if t.owner is clash.first.owner
            and t.access.symbol is clash.first.access.symbol
            and t.frames
        ]
        if occasion.agents != "tasks" and hazards.is_error_flag(
            touches, self._around.below(region)
        ):
            message = f"several threads may set the flag '{name}' at once; use atomic or critical"
            region.note("flag", span, message, frames)
            return None, ""
        message, mend = advice_on(region, clash)
        is_temporary = (
            mend and mend.added and mend.added[0].name == "private" and not root.dimensions
        )
        if occasion.agents == "lanes" and occasion.fork.block.has("simd") and is_temporary:
            region.note("doubt", span, f"{message}, though compilers mostly copy it", frames, mend)
        else:
            region.note("race", span, message, frames, mend, race_of(region, clash, point))
        return None, ""

    def _excuse(self, clash: Clash) -> str:
        """Why a clash that the constructs allow may still never happen."""
        first, second, occasion, _ = clash
        if excuse := self._own_memory(first, second) or self._set_up_earlier(first, second):
            return excuse
        team = next((frame for frame in occasion.fork.path[::-1] if frame.thread), None)
        if occasion.agents != "lanes" or occasion.fork.block.has("taskloop"):
            is_assumed = team is not None and team.block.has(ASSUMED)
            if (is_assumed and self._around.is_alone) or not (team or occasion.agents == "teams"):
                if not occasion.fork.block.is_device:
                    return "no parallel region runs this, so it has one thread for now"
        if occasion.fork.block.has(ASSUMED):
            if not all(any(f.block.is_worksharing for f in t.frames) for t in (first, second)):
                return "it depends on how the parallel region of a caller shares it"
        if occasion.agents == "threads" and occasion.fork.thread:
            return doubt_on_threads(clash, occasion.fork.thread) or self._waits(first, second)
        return self._waits(first, second)

    def _own_memory(self, *touches: Touch) -> str:
        """What a callee, or the construct itself, points at may differ for each thread."""
        region = self._region
        below = {routine.key for routine in self._around.below(region)} - self._hosts
        threads = {frame.thread for frame in region.frames if frame.thread}
        for access in (touch.access for touch in touches):
            root = access.symbol.root
            if holder := root.holder:
                is_by_thread = any(each.depends_on(threads) for each in access.subscripts)
                is_own = holder.root in region.written or Trait.THREADPRIVATE in holder.traits
                if is_own or (holder.dimensions and is_by_thread):
                    return "it is reached through a pointer that may differ for each thread"
            is_pointed_to = root.is_c and root.traits & (Trait.POINTEE | Trait.ASSUMED_SIZE)
            is_inner = root.declared and holds(region.frame.block.construct.extent, root.declared)
            is_inner = is_inner and not region.frame.block.has(ASSUMED)
            if (is_pointed_to and is_inner) or (
                root.owner in below and (is_pointed_to or root.storage is ir.Storage.LOCAL)
            ):
                return "it is reached through a pointer whose target is not known"
        return ""

    def _set_up_earlier(self, *touches: Touch) -> str:
        below, graph = self._around.below(self._region), self._around.summaries.graph
        for write in (touch.access for touch in touches if touch.access.write):
            if routine := hazards.set_up_once(write, below):
                ways = (each for each in graph.above([routine]) if each in below)
                calls = [
                    pair for way in ways for pair in graph.calls_to(way) if pair[0] not in below
                ]
                self._around.summaries.consulted.add(caller for caller, _ in calls)
                if not all(holds(self._region.frame.block.span, call.span) for _, call in calls):
                    return f"it is safe only if {routine.name} is first called before the region"
        return ""

    def _waits(self, first: Touch, second: Touch) -> str:
        if flag := self._races.exclusion.flag_between(first, second):
            return f"a wait on {self._region.name(flag)} may order them"
        return ""

    def _events(self) -> None:
        region = self._region
        ordered: dict[Touch, str] = {}
        for happening in region.trace.happenings(region.frame.start[0], region.frame.end[0]):
            event = happening.event
            message = reason_for(event).message
            if event.message.startswith("the directive"):
                region.note("unchecked", event.span, message, happening.frames)
            elif event.kind in ("doubt", "unreadable"):
                region.note("doubt", event.span, message, happening.frames)
            elif not event.message.startswith(_HARMLESS) and not event.message.endswith("volatile"):
                if not self._around.error_paths.hold(event):
                    ordered[_as_touch(happening, region)] = message
        told: set[Frame] = set()
        for first, _, search in self._races.among(list(ordered)):
            if not told.issuperset(first.frames) and next(search(bool), None):
                told.update(first.frames)
                message = f"{ordered[first]}, and threads get here in any order"
                region.note("doubt", first.access.span, message, first.frames)
        for wait, write in self._races.exclusion.relaxed_waits():
            message = (
                f"after waiting on '{region.name(wait.access.symbol)}', a thread may not see what "
                f"another wrote before line {write.access.span.line}; make that atomic seq_cst"
            )
            region.note("doubt", wait.access.span, message, (*wait.frames, *write.frames))

    def _loops(self) -> None:
        region = self._region
        for frame in region.frames:
            construct = frame.block.construct
            wanted = construct.value("collapse") if construct.named("collapse") else 1
            if construct.is_loop and (not wanted or len(frame.iterations) < wanted):
                message = "the loops that this directive shares out are not all found"
                region.note("unchecked", frame.block.header, message, frame.path)
            for loop in frame.loops:
                if not loop.index:
                    why = loop.doubt or "the loop has no counter that can be followed"
                    region.note("doubt", loop.node.span, why, frame.path)
        devices = [f for f in region.trace.thread.frames if f.block.is_acc and f.block.is_device]
        queues = {clause for f in devices for clause in f.block.construct.named("async")}
        if len(queues) > 1 and region.frame.block.construct.named("async"):
            message = "its routine uses several async queues, whose order is not checked"
            region.note("doubt", region.frame.block.header, message, region.frames)
        for span, why in region.run.scope.routine.doubts[:1]:
            message = f"a declaration at line {span.line} is unclear: {why}"
            region.note("doubt", region.frame.block.header, message, region.frames)


def _as_touch(happening: Happening, region: Region) -> Touch:
    event, counts = happening.event, happening.counts
    where = (event.condition, counts, len(counts), event.order, region.run.root, event.span)
    return Touch(Access(OUTSIDE, (), (), True, *where), happening.position, happening.frames)
