"""Whether threads can run a loop as a pipeline: each runs all its iterations, on its own rows.

The rows are the iterations of the *stages*: loops of one length in the body, or in routines that
it calls. Each thread gets the same block of rows in every stage. In an ordered stage it first waits
for the thread before it, and it never waits for those after it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from naraview.analysis.accesses.coalescing import coalesced
from naraview.analysis.accesses.records import Access, LoopRun
from naraview.analysis.dependence.findings import Blocker, Findings
from naraview.analysis.dependence.query import MAX_STEPS, LoopQuery
from naraview.analysis.dependence.tester import DependenceTester
from naraview.analysis.guards.invariant_tests import InvariantTests
from naraview.analysis.htg import Node
from naraview.analysis.privatization.liveness import is_upward_exposed
from naraview.analysis.privatization.privatize import bar_to_copies
from naraview.analysis.program import Analysis
from naraview.analysis.summaries.regions import exported
from naraview.analysis.symbolic.arithmetic import at_least, equal
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import FALSE, Condition, Known, all_of, any_of
from naraview.analysis.symbolic.polynomials import Poly, ranked
from naraview.analysis.symbolic.solver import Solver, WorkLimit
from naraview.analysis.symexec.association import may_be_copied
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import is_dummy_of, outlives
from naraview.analysis.verdict import Remedy, Verdict
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

ByRoot = dict[Symbol, list[Access]]


class Stage(NamedTuple):
    loop: Node
    site: CallSite | None
    is_ordered: bool
    is_reversed: bool
    """It must run the other way, so that its blocks are those of the ordered stages."""


class _Unfit(Exception):
    pass


def stages_of(analysis: Analysis, node: Node) -> list[Stage]:
    """The loops that are as long as the heaviest serial one, in the order in which they run."""
    nests = [(loop, call) for loop, call in _nests(analysis, node) if loop.loops()[1:]]
    serial = (each for each in nests if analysis.report(each[0]).verdict is Verdict.SERIAL)
    heaviest = max(serial, key=lambda each: analysis.work_of(each[0]), default=None)
    if heaviest is None:
        return []
    run = analysis.summaries.run(node.routine)

    def measure(loop: Node, call: ir.Call | None) -> tuple[Poly | None, int | None]:
        own = analysis.summaries.run(loop.routine).loops[loop]
        if own.index is None or own.count.last is None:
            return None, None
        step = own.head.values[own.index].split(own.count)[0].constant
        binding = call and run.sites[call][0].binding(loop.routine)
        return binding.poly(own.count.last) if binding else own.count.last, step

    last, step = measure(*heaviest)
    if last is None or step not in (1, -1) or last.depends_on({run.loops[node].count}):
        return []
    return [
        Stage(
            loop,
            run.sites[call][0] if call else None,
            not analysis.report(loop).verdict.approved,
            way < 0,
        )
        for loop, call in _nests(analysis, node)
        for way in (1, -1)
        if measure(loop, call) == (last, way * (step or 0))
    ]


def _nests(analysis: Analysis, node: Node) -> Iterator[tuple[Node, ir.Call | None]]:
    """The counted loops that stand directly in the body, or in that of a routine called there."""
    assert isinstance(node.statement, ir.Loop)
    for child in (each for each in node.children if each.statement in node.statement.body):
        if child.counter:
            yield child, None
        elif isinstance(child.statement, ir.Invoke):
            call = child.statement.call
            match analysis.callees(call, node.routine):
                case [callee] if callee.key[0] != "$" and not callee.elemental:
                    root = analysis.htg(callee)
                    if (
                        analysis.summaries.is_followed(node.routine, callee)
                        and not root.entries[1:]
                    ):
                        loops = (each for each in root.children if each.counter)
                        yield from ((each, call) for each in loops if each.statement in callee.body)


def remedies_for(analysis: Analysis, node: Node, stages: list[Stage]) -> Findings | None:
    """The copies and guards under which the pipeline keeps each dependence, if it can."""
    with suppress(_Unfit, WorkLimit), ranked("pipeline"):
        return _Pipeline(analysis, node, stages).findings()
    return None


class _Pipeline:
    def __init__(self, analysis: Analysis, node: Node, stages: list[Stage]) -> None:
        self._analysis, self._stages = analysis, stages
        self._run = analysis.summaries.run(node.routine)
        self._loop = self._run.loops[node]
        self._rows: dict[Stage, list[Access]] = {stage: [] for stage in stages}
        self._loose: list[Access] = []
        """Outside the stages, so that every thread makes them."""
        self._solver = Solver(MAX_STEPS)

    def findings(self) -> Findings:
        run, loop, found = self._run, self._loop, Findings()
        private = self._sort_own_accesses()
        for site in dict.fromkeys(stage.site for stage in self._stages if stage.site):
            self._sort_accesses_of(site)
        rows = [access for some in self._rows.values() for access in some]
        if any(a.sets_index or (a.write and a.symbol.root in private) for a in rows):
            raise _Unfit
        self._loose = [access for access in self._loose if access.symbol.root not in private]
        effects = [access.condition for access in self._loose if access.write]
        effects += [event.condition for event in run.happenings(loop.first, loop.last)]
        tests = InvariantTests(self._analysis.project, run, loop)
        if effects:
            tests.extend(Findings(blockers=list(map(Blocker, effects))))
            language = loop.node.span.file.language
            found.remedies += [(Remedy.guard(each, language), None) for each in tests.expressions()]
            found.idle_calls = tests.idle_calls()
        known = Known(tests.guard if found.remedies else ())

        def happens(condition: Condition) -> bool:
            return FALSE not in map(known.settle, condition)

        if any(map(happens, effects)):
            raise _Unfit
        self._check_dependences(happens)
        found.remedies += [(Remedy("private", each.name), each) for each in private]
        return found

    def _sort_own_accesses(self) -> list[Symbol]:
        """Gives the variables of the loop's routine of which each thread needs a copy."""
        run, loop, private = self._run, self._loop, list[Symbol]()
        inline = {run.loops[stage.loop]: stage for stage in self._stages if not stage.site}
        sites = {stage.site for stage in self._stages if stage.site}
        if any(row.entry.condition != loop.head.condition for row in inline):
            raise _Unfit
        for root in run.roots_within(loop.first, loop.last):
            summarized = {a for site in sites if site.reaches(root) for a in site.accesses(root)}
            accesses = [a for a in run.touching(root, loop.first, loop.last) if a not in summarized]
            own = [row for row in inline if self._is_temporary(run, row, root)]
            is_copied = root is loop.index or (
                (own or not root.dimensions) and self._is_temporary(run, loop, root)
            )
            private += [root] if is_copied else []
            for access in accesses:
                row = next((r for r in inline if r.first <= access.order < r.last), None)
                if row is None:
                    self._loose.append(access)
                elif not (is_copied and row in own):
                    self._rows[inline[row]].append(access)
        return private

    def _sort_accesses_of(self, site: CallSite) -> None:
        """Each thread has the callee's local variables to itself."""
        (callee,) = site.callees
        run, binding = self._analysis.summaries.run(callee), site.binding(callee)
        rows = {run.loops[stage.loop]: stage for stage in self._stages if stage.site is site}
        if site.state.condition != self._loop.head.condition or not site.certain:
            raise _Unfit
        if any(row.entry.condition for row in rows):
            raise _Unfit
        for root in run.roots_within(0, run.orders[run.root].stop):
            groups: dict[tuple[LoopRun | None, bool], list[Access]] = {}
            for access in run.touching(root):
                row = next((r for r in rows if r.first <= access.order < r.last), None)
                groups.setdefault((row, access.write), []).append(access)
            if not any(outlives(a.symbol, callee) for some in groups.values() for a in some):
                if not all(self._is_temporary(run, r, root) for r, write in groups if r and write):
                    raise _Unfit
                if is_dummy_of(callee, root):  # passed by value, so each thread reads it first
                    self._loose += site.through(callee, root)
                continue
            if is_dummy_of(callee, root):
                place = binding.place_of(root)
                if (
                    may_be_copied(root, place, site.scope.routine)
                    if place
                    else any(write for _, write in groups)
                ):
                    raise _Unfit
            for (row, _), some in groups.items():
                bound = list(binding.accesses(exported(a, False) for a in coalesced(some)))
                if not all(site.reaches(access.symbol.root) for access in bound):
                    raise _Unfit
                (self._rows[rows[row]] if row else self._loose).extend(bound)

    def _is_temporary(self, run: Run, loop: LoopRun, root: Symbol) -> bool:
        """Whether each iteration sets it before any use, and leaves nothing in it."""
        accesses, ordering = (
            list(run.touching(root, loop.first, loop.last)),
            self._analysis.ordering,
        )
        return any(access.write for access in accesses) and not (
            any(access.by_callee for access in accesses)
            or bar_to_copies(LoopQuery(run, loop), root, accesses)
            or ordering.is_live_after(loop.node, root)
            or is_upward_exposed(run, loop, root)
        )

    def _check_dependences(self, happens: Callable[[Condition], bool]) -> None:
        def by_root(accesses: list[Access]) -> ByRoot:
            found: ByRoot = {}
            for access in (each for each in accesses if happens(each.condition)):
                found.setdefault(access.symbol.root, []).append(access)
            return found

        rows = [by_root(self._rows[stage]) for stage in self._stages]
        questions = [(each, by_root(self._loose), ()) for each in rows]
        pairs = product(range(len(rows)), repeat=2)
        entry = self._loop.entry
        for sources, sinks, relation in (
            *questions,
            *((rows[first], rows[second], self._unkept(first, second)) for first, second in pairs),
        ):
            given = len(entry.condition)
            tester = DependenceTester(self._solver, entry.condition, given, entry.depth, relation)
            if self._analysis.ordering.may_meet(self._loop.node, tester, sources, sinks):
                raise _Unfit

    def _unkept(self, first: int, second: int) -> Condition:
        """When a row of one stage should precede a row of another, and may not."""
        ordered = [stage.is_ordered for stage in self._stages]
        count = self._loop.count
        gap = count.twin.poly - count.poly
        lead = self._row(self._stages[second], True) - self._row(self._stages[first], False)
        is_apart = first > second or (first == second and ordered[first])
        unwaited = [equal(gap)] * (not any(ordered[first : second + 1]))
        unwaited += [equal(gap, 1)] * (not any(ordered[first:] + ordered[: second + 1]))
        overtakes = all_of([at_least(lead, 1), any_of(unwaited)])
        return at_least(gap, is_apart), any_of([at_least(-lead, 1), overtakes])

    def _row(self, stage: Stage, is_later: bool) -> Poly:
        """Its place in the order of the ordered stages."""
        own = self._analysis.summaries.run(stage.loop.routine).loops[stage.loop].count
        count = stage.site.binding(stage.loop.routine).poly(own.poly).atom if stage.site else own
        assert isinstance(count, Count)
        assert count.last is not None
        place = (count.twin if is_later else count).poly
        return count.last - place if stage.is_reversed else place
