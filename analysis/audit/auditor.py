"""The audit of each routine's constructs: OpenMP, OpenACC and DO CONCURRENT."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from naraview.analysis.audit.advice import patch_of
from naraview.analysis.audit.devices import moved_by
from naraview.analysis.audit.guarded import without_guarded
from naraview.analysis.audit.region import MAX_DOUBTS, Mend, Note, Region
from naraview.analysis.audit.repeats import tested_for_repeats
from naraview.analysis.audit.search import Search, Surroundings
from naraview.analysis.audit.threads.blocks import ASSUMED, CONCURRENT, Block, is_orphaned
from naraview.analysis.audit.threads.records import Frame
from naraview.analysis.audit.threads.run import fault_of
from naraview.analysis.audit.threads.traces import Trace, Traces
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.query import Leeway
from naraview.analysis.htg import Node
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.summaries.consulted import Routines
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symexec.runs import between
from naraview.analysis.verdict import (
    STATUS_OF,
    Audit,
    Dependence,
    Finding,
    RegionReport,
    RoutineAudit,
    Site,
)
from naraview.frontends import ir
from naraview.frontends.ir.directives import holds

_ON_THEIR_OWN = ("sections", "single", "workshare", "task", "taskgroup", "master", "masked")
"""Audited as regions where their routine has no parallel region around them."""


def has_constructs(routine: ir.Routine) -> bool:
    return bool(routine.constructs) or routine.has_concurrent_loop


class Auditor:
    def __init__(
        self,
        summaries: Summaries,
        overlaps: Overlaps,
        liveness: Liveness,
        htg: Callable[[ir.Routine], Node],
        facts: Callable[[Node], Sequence[Fact]],
        judge: Callable[[Node, Leeway], Findings],
    ) -> None:
        self._judge = judge
        self._summaries = summaries
        self._graph = summaries.graph
        self._overlaps = overlaps
        self._error_paths = summaries.error_paths
        self._liveness = liveness
        self._htg = htg
        self._facts = facts
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Traces name the atoms of the summaries, and so cannot outlive them."""
        self._trims = self._summaries.trims
        self._traces = Traces(self._summaries)
        self._regions: dict[ir.Routine, list[Region]] = {}
        self._searched: dict[Region, tuple[list[Note], Routines]] = {}

    def audit_routine(self, routine: ir.Routine) -> RoutineAudit:
        """It rests on the routine, its callees, and the parallel regions of its callers."""
        self._summaries.trim()
        if self._trims != self._summaries.trims:
            self._start_afresh()
        notes = [note for region in self._regions_of(routine) for note in self._whole(region)]
        for region in self._reaching(routine) if any(map(is_orphaned, routine.constructs)) else ():
            notes += self._notes(region)
            if region.is_cut_short:
                constructs = tuple(each for top in routine.constructs for each in top.walk())
                why = f"the audit of the region at line {region.frame.line} reached its work limit"
                notes.append(Note("doubt", routine.header, why, constructs))
        notes = without_guarded(
            notes, self._htg(routine), partial(self._summaries.run, routine), self._judge
        )
        frames = self._trace(routine).thread.frames
        patches = _patches(notes)
        root, loops, regions = self._htg(routine), dict[str, Audit](), []
        for frame in frames:
            block, construct = frame.block, frame.block.construct
            is_region = _is_region(frame) and not any(map(_is_region, frame.outer))
            if not (is_region or _is_audited_loop(block)):
                continue
            audit = _audit(
                construct, [n for n in notes if construct in n.constructs], patches, root
            )
            for nested in block.nest if not is_region else ():
                loops |= {node.name: audit for node in root.loops() if _is_same(node, nested)}
            if is_region:
                regions.append(_region_report(routine, construct, audit))
        for construct in routine.constructs:
            if construct.fault and all(frame.block.construct is not construct for frame in frames):
                note = Note("unchecked", construct.span, fault_of(construct), (construct,))
                regions.append(
                    _region_report(routine, construct, _audit(construct, [note], {}, root))
                )
        return RoutineAudit(tuple(sorted(regions, key=lambda region: region.line)), loops)

    def _trace(self, routine: ir.Routine) -> Trace:
        return self._traces.of(routine, in_team=any(map(is_orphaned, routine.constructs)))

    def _regions_of(self, routine: ir.Routine) -> list[Region]:
        if routine not in self._regions:
            trace, root = self._trace(routine), self._htg(routine)
            self._regions[routine] = regions = []
            for frame in trace.thread.frames:
                if _is_region(frame) or frame.block.is_parallel:
                    if not any(_is_region(f) or f.block.is_parallel for f in frame.outer):
                        inside = [n for n in root.loops() if holds(frame.block.span, n.span)]
                        facts = _common_facts([self._facts(loop) for loop in inside or [root]])
                        facts += tested_for_repeats(trace.thread.run, frame, trace.thread.frames)
                        is_live = partial(self._liveness.is_live_on_return, routine)
                        regions.append(Region(trace, frame, facts, is_live))
        return self._regions[routine]

    def _notes(self, region: Region) -> list[Note]:
        return self._summaries.consulted.once(self._searched, region, lambda: self._search(region))

    def _search(self, region: Region) -> list[Note]:
        routine = region.run.scope.routine
        has_team = region.frame.block.has(ASSUMED) and bool(self._reaching(routine))
        is_alone = routine.kind == "program" or self._summaries.is_closed(routine)
        is_device = any(frame.block.is_device for frame in region.trace.thread.frames)
        related = (
            (*self._graph.above([routine]), *self._graph.below([routine])) if is_device else ()
        )
        self._summaries.consulted.add(related)
        resident = {name for each in related for name in moved_by(each, each is not routine)}
        surroundings = Surroundings(
            self._summaries,
            self._overlaps,
            self._error_paths,
            self._called_in,
            resident,
            has_team,
            is_alone and not has_team,
        )
        with ranked("audit", region.frame.start[0]):
            Search(region, surroundings).run()
        return region.notes

    def _whole(self, region: Region) -> Iterator[Note]:
        """With what is wrong within the constructs of its callees."""
        yield from self._notes(region)
        routine = region.run.scope.routine
        for site in between(region.run.calls, region.loop.first, region.loop.last):
            around = tuple(f.block.construct for f in region.trace.thread.frames_at(site.order))
            for callee in self._graph.below(site.callees):
                if callee is not routine and has_constructs(callee):
                    notes = (n for each in self._regions_of(callee) for n in self._notes(each))
                    yield from (
                        note._replace(constructs=around)
                        for note in notes
                        if note.kind != "cache"
                        and [c.words for c in note.constructs] != [(ASSUMED,)]
                    )

    def _reaching(self, routine: ir.Routine) -> list[Region]:
        """The parallel regions of its callers, at any height, that call it."""
        above = self._graph.above([routine])
        callers = [each for each in above if each.constructs and each is not routine]
        self._summaries.consulted.add(above | self._graph.below(callers))
        return [
            region
            for caller in callers
            for region in self._regions_of(caller)
            if routine in self._called_in(region, by_team=True)
        ]

    def _called_in(self, region: Region, by_team: bool = False) -> list[ir.Routine]:
        sites = between(region.run.calls, region.loop.first, region.loop.last)
        frames_at = region.trace.thread.frames_at
        if by_team:
            sites = [s for s in sites if any(map(_is_real_team, frames_at(s.order)))]
        return list(self._graph.below(callee for site in sites for callee in site.callees))


def _common_facts(each: Sequence[Sequence[Fact]]) -> list[Fact]:
    """Those that hold of the first loop, and of all that follow it."""
    return [fact for fact in each[0] if all(fact in facts for facts in each)]


def _is_real_team(frame: Frame) -> bool:
    return bool(frame.thread or frame.team) and not frame.block.has(ASSUMED)


def _is_region(frame: Frame) -> bool:
    block = frame.block
    if block.has(ASSUMED, CONCURRENT) or (block.construct.is_loop and block.nest):
        return False
    return block.is_parallel or block.has(*_ON_THEIR_OWN) or bool(block.construct.fault)


def _is_audited_loop(block: Block) -> bool:
    """OpenACC's `seq` and `auto` claim nothing."""
    return bool(block.nest) and (block.has_lanes or not block.is_acc or block.is_device)


def _is_same(node: Node, loop: ir.Loop) -> bool:
    return isinstance(node.statement, ir.Loop) and node.statement.exit_label == loop.exit_label


def _patches(notes: Sequence[Note]) -> dict[ir.Construct, str]:
    mends: dict[ir.Construct, list[Mend]] = {}
    for mend in filter(None, (note.mend for note in notes)):
        mends.setdefault(mend.construct, []).append(mend)
    return {construct: patch_of(construct, some) for construct, some in mends.items()}


def _audit(
    construct: ir.Construct, notes: Sequence[Note], patches: dict[ir.Construct, str], root: Node
) -> Audit:
    ranks = list(STATUS_OF)
    unique: dict[str, Note] = {}
    for note in notes:
        # One line of a callee stands for its others that do the same.
        unique.setdefault(re.sub(r":\d+, where ", "", note.message), note)
    ordered = sorted(unique.values(), key=lambda note: ranks.index(note.kind))
    doubts = [note for note in ordered if note.kind == "doubt"][MAX_DOUBTS:]
    findings = tuple(
        Finding(
            note.span.line,
            note.message,
            note.fact,
            note.kind,
            patches.get(note.mend.construct, "") if note.mend else "",
            file=note.span.file.path,
        )
        for note in ordered
        if not any(note is doubt for doubt in doubts)
    )
    races = [_placed(note.race, root) for note in ordered if note.race]
    status = STATUS_OF[ordered[0].kind] if ordered else "safe"
    claim = "DO CONCURRENT" if construct.words == (CONCURRENT,) else "OpenMP"
    model = "OpenACC" if construct.tool == "acc" else claim
    return Audit(construct.line, status, findings, tuple(races), model)


def _placed(race: Dependence, root: Node) -> Dependence:
    """With the ids of the routine's own graph. A site in another routine gets that of the root."""

    def placed(site: Site) -> Site:
        own = (n for n in root.walk() if n.span.file.path == site.file)
        holders = [n for n in own if n.span.start <= site.start < n.span.end]
        return site._replace(htg=(holders or [root])[-1].id)

    return replace(race, source=placed(race.source), sink=placed(race.sink))


def _region_report(routine: ir.Routine, construct: ir.Construct, audit: Audit) -> RegionReport:
    extent = construct.extent
    return RegionReport(extent.file.path, extent.end_line, routine.name, construct.name, audit)
