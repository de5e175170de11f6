"""From a program and the name of a strategy to a run."""

from dataclasses import replace
from functools import partial

from naraview.analysis.fleng.flow import data_flows
from naraview.analysis.fleng.modes import Modes
from naraview.analysis.fleng.partitioners import PARTITIONERS
from naraview.analysis.fleng.placement import annotate
from naraview.errors import UsageError
from naraview.frontends.fleng.printer import goal_text, program_text
from naraview.frontends.fleng.program import Goal, Program
from naraview.frontends.fleng.terms import problem_at
from naraview.names import unknown
from naraview.simulator.machine import Job, Machine
from naraview.simulator.results import Progress, Run, Written

STRATEGIES = ("annotated", *PARTITIONERS, "tuned")
_WRITTEN_LENGTH = 80
_LISTING_WIDTH = 64


def check_strategy(strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise UsageError(unknown("strategy", strategy, STRATEGIES))


def partition(
    program: Program, strategy: str, job: Job, machine: Machine, progress: Progress | None = None
) -> Program:
    """The program with a strategy's annotations. Only `tuned` looks at the job and machine."""
    check_strategy(strategy)
    if strategy == "annotated":
        return program
    flows = data_flows(Modes(program))
    if strategy == "tuned":
        from naraview.simulator.tuning import tune

        placements = tune(program, flows, job, machine, progress)
    else:
        placements = PARTITIONERS[strategy](flows)
    return replace(program, clauses=tuple(map(annotate, program.clauses, placements)))


def run_placed(
    program: Program,
    strategy: str,
    job: Job,
    machine: Machine,
    record: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Run a program as it is annotated. `strategy` says who annotated it."""
    # These load numba, which partitioning and replaying do without.
    from naraview.simulator.compiler.linking import link
    from naraview.simulator.execution import Execution

    image = link(program, job.goal, job.input)
    outcome = Execution(image, machine, job.limits, record).run(progress)
    return Run(
        **vars(outcome),
        file=program.files[0].path,
        goal=job.goal,
        strategy=strategy,
        machine=machine,
        listing=program_text(program, _LISTING_WIDTH),
        heads=tuple(_written(clause.head, number) for number, clause in enumerate(image.clauses)),
        sites=tuple(_written(goal, number) for number, goal in image.sites),
        again=partial(_with_room, program, strategy, job, machine),
    )


def _with_room(program: Program, strategy: str, job: Job, machine: Machine, events: int) -> Run:
    roomy = replace(job, limits=replace(job.limits, max_events=events))
    return run_placed(program, strategy, roomy, machine, record=True)


def _written(goal: Goal, clause: int) -> Written:
    place = problem_at(goal.span, "")
    return Written(goal_text(goal.unannotated())[:_WRITTEN_LENGTH], place.file, place.line, clause)
