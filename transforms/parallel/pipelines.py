"""A serial loop over planes, which every thread runs on its own block of rows."""

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.pipelining import remedies_for, stages_of
from naraview.frontends import ir
from naraview.transforms.builds import confined
from naraview.transforms.clauses import Clauses
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.cost import ENOUGH_TRIPS, SizeTest, has_constant_range
from naraview.transforms.parallel.directive_code import DirectiveCode, construct
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.steps.ranges import reverse
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

_MOST_OF_THE_WORK = 0.9
"""Every thread repeats the rest."""


class Pipeline:
    def __init__(self, program: Program, loop: TargetLoop) -> None:
        analysis, node = program.analysis, loop.node
        self._program, self._loop = program, loop
        self._stages = stages_of(analysis, node) if _picks_planes(loop) else []
        rows = [program.subject(stage.loop) for stage in self._stages]
        staged = sum(analysis.work.cost(each.statement, each.node.routine) for each in rows)
        whole = sum(analysis.work.cost(each, node.routine) for each in loop.statement.body)
        if staged <= _MOST_OF_THE_WORK * whole or any(
            stage.is_ordered and stage.is_reversed for stage in self._stages
        ):
            raise Refusal("it is not a pipeline")
        self.routines = {stage.loop.routine for stage in self._stages if stage.site}
        """The callees that get directives, so that no other team of threads may call them."""
        self._check_calls()
        for each in (loop, *rows):
            each.check_one_build()
            each.check_no_exit()
            each.check_runs_through()
            if analysis.switches(each.node) or each.fixed_text:
                raise Refusal(f"the loop at line {each.node.line} cannot be part of a pipeline")
        for each in rows:
            if not (each.range and each.dialect.can_count(each.index)):
                raise Refusal(f"OpenMP cannot count the rows at line {each.node.line}")
            if each.is_live_after(each.index):
                raise Refusal(f"the index at line {each.node.line} is read later")
        loop.check_steady()
        found = (
            None if analysis.doubts_on_threads(node) else remedies_for(analysis, node, self._stages)
        )
        if found is None:
            raise Refusal("a pipeline would run some dependent iterations in the wrong order")
        found.remedies = [(r, s) for r, s in found.remedies if not (s and loop.declares(s))]
        self.findings: Findings = found

    def _check_calls(self) -> None:
        program, node = self._program, self._loop.node
        calls = {stage.site.call for stage in self._stages if stage.site}
        others = program.reached_from([node], but=calls)
        others |= program.reached_from(map(program.analysis.htg, self.routines))
        if (
            len(calls) > len(self.routines)
            or self.routines & (others | program.threaded)
            or not all(map(program.analysis.summaries.is_closed, self.routines))
        ):
            raise Refusal("other threads may call a routine of the pipeline")

    def written(self, code: DirectiveCode, test: SizeTest | None) -> list[Edit]:
        loop, dialect, clauses = self._loop, self._loop.dialect, code.clauses
        if code.edits or code.team_start or clauses.copyin:
            raise Refusal(
                "it could run as a pipeline, but `private` is not enough for its temporaries"
            )
        own = [dialect.name_of(loop.index)] * (not loop.declares(loop.index)) + clauses.private
        team = Clauses(
            private=own, conditions=clauses.conditions + ([test.condition] if test else [])
        )
        dialect.check_directive(team)
        start, end = construct(loop, "parallel", team.listed(dialect.all_of))
        edits = dialect.around(loop.node, start, end + loop.final_index())
        for stage in self._stages:
            rows = self._program.subject(stage.loop)
            sharing = Clauses(schedule=("static",), ordered=stage.is_ordered, nowait=True)
            rows.dialect.check_directive(sharing)
            listed = sharing.listed(dialect.all_of, rows.dialect.keyword)
            own_edits = rows.dialect.around(rows.node, *construct(rows, "do", listed))
            if stage.is_ordered:
                own_edits += rows.dialect.inside(rows.node, *construct(rows, "ordered"))
            edits += own_edits + (reverse(rows).edits if stage.is_reversed else [])
            if confined([rows], self._program.reached_from([rows.node]), own_edits, True)[1]:
                raise Refusal("other -D options change the code of the pipeline")
        if confined([loop], self._program.reached_from([loop.node]), [], True)[1]:
            raise Refusal("other -D options change the code of the pipeline")
        return edits


def _picks_planes(loop: TargetLoop) -> bool:
    """A loop over sweeps or time steps may be too short to fill a pipeline."""
    if (
        has_constant_range(loop.statement)
        and loop.analysis.work.trips(loop.statement) < ENOUGH_TRIPS
    ):
        return False
    written = (each.target for each in ir.walk(loop.statement.body) if isinstance(each, ir.Assign))
    called = (each.call for each in loop.statement.body if isinstance(each, ir.Invoke))
    uses: list[ir.Expr] = [*written, *called]
    return any(loop.index in symbols_in(*ir.operands_of(each)) for each in uses)
