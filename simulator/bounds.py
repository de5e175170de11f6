"""The makespan that no placement can beat."""

import math
from dataclasses import replace

from naraview.frontends.fleng.program import Program
from naraview.simulator.events import Kind
from naraview.simulator.machine import Job, Machine


def work_and_depth(program: Program, job: Job, machine: Machine) -> tuple[int, int] | None:
    """The cycles of all goals, and of their longest chain. None if the run does not finish.

    The chain is the run in which each goal has a processor, and neither waiting nor sending costs.
    """
    from naraview.simulator.compiler.linking import link
    from naraview.simulator.execution import Execution

    image = link(program, job.goal, job.input)
    execution = Execution(image, replace(machine, units=1), job.limits)
    state = execution.memory.state
    state.occupancy, state.suspension_cycles, state.contexts = 0, 0, 2**62
    outcome = execution.run()
    goals = outcome.units[0, [Kind.REDUCTION, Kind.BUILTIN]]
    work = int(goals @ (machine.reduction_cycles, machine.builtin_cycles))
    return (work, outcome.makespan) if outcome.status == "done" else None


def lower_bound(measured: tuple[int, int] | None, units: int) -> int | None:
    return measured and max(math.ceil(measured[0] / units), measured[1])
