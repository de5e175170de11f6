"""Running an image on the core to its end, and reading off the result."""

import time

import numpy as np

from naraview.frontends.source import Problem
from naraview.simulator.compiler.image import Image
from naraview.simulator.core import entry
from naraview.simulator.core import layout as op
from naraview.simulator.events import EVENT, KINDS, SUSPENDED, UNIT_COLUMNS, Array
from naraview.simulator.faults import Faults
from naraview.simulator.machine import Limits, Machine
from naraview.simulator.memory import Memory
from naraview.simulator.output import written_by
from naraview.simulator.readback import MAX_TEXT, Readback
from naraview.simulator.results import Log, Outcome, Progress, Status

# Few enough that Ctrl-C is seen at once.
_GOALS_A_STEP = 500_000


class _Stop(Exception):
    def __init__(self, status: Status, message: str) -> None:
        self.status, self.message = status, message


class Execution:
    def __init__(
        self, image: Image, machine: Machine, limits: Limits, record: bool = False
    ) -> None:
        self.image, self.machine, self.limits = image, machine, limits
        self.memory = Memory(image, machine, limits, record)
        self.output: list[str] = []
        self.output_length = 0

    def run(self, progress: Progress | None = None, step: entry.Step | None = None) -> Outcome:
        step = step or entry.compiled(self.memory.arrays())
        started = time.perf_counter()
        try:
            self._advance(step, progress)
            stop = None
        except _Stop as stopped:
            stop = stopped.with_traceback(None)  # or it would keep this frame, and the heap, alive
        except MemoryError:
            stop = _Stop("limit", "this computer has no more memory for the run")
        return self._outcome(stop, time.perf_counter() - started)

    def _advance(self, step: entry.Step, progress: Progress | None) -> None:
        memory, s, limits, goals = self.memory, self.memory.state, self.limits, 0
        while True:
            # One goal past the limit shows that the run had not ended at it.
            s.goals_left = allowed = min(_GOALS_A_STEP, limits.max_goals + 1 - goals)
            reason = step(entry.ADVANCE, memory.arrays())
            goals += allowed - int(s.goals_left)
            self._take_output()
            if reason in (op.QUIET, op.FAULTY):
                return
            if reason == op.LATE:
                s.now = limits.max_cycles
                raise _Stop("limit", f"stopped at cycle {s.now:,}; raise --max-cycles to go on")
            if goals > limits.max_goals:
                message = f"stopped after {limits.max_goals:,} goals; raise --max-goals to go on"
                raise _Stop("limit", message)
            if not memory.make_room(step):
                message = f"goals and data outgrew {limits.max_memory:,} MB"
                raise _Stop("limit", f"{message}; raise --max-memory to go on")
            if progress:
                progress(goals)

    def _take_output(self) -> None:
        commands = self.memory.outputs[: self.memory.state.outputs].tolist()
        self.memory.state.outputs = 0
        if not commands:
            return
        terms = Readback(self.image, self.memory.heap)
        for word in commands:
            if (text := written_by(terms.term(word))) is None:
                raise _Stop("failed", f"{terms.text(word, 60)} is not an output command")
            self.output.append(text)
            self.output_length += len(text)
            if self.output_length > MAX_TEXT:
                raise _Stop("limit", f"the program wrote more than {MAX_TEXT:,} characters")

    def _outcome(self, stop: _Stop | None, seconds: float) -> Outcome:
        memory, s = self.memory, self.memory.state
        units = memory.units.reshape(-1, op.UNIT_WORDS)[:, :UNIT_COLUMNS]
        status: Status = "done"
        message, problems = "", list[Problem]()
        if stop:
            status, message = stop.status, stop.message
        elif s.fault:
            status = "limit" if s.fault == op.TANGLED else "failed"
            problems = [Faults(self.image, memory).failure()]
        elif suspended := int(units[:, SUSPENDED].sum()):
            status, problems = "deadlock", Faults(self.image, memory).deadlock()
            message = f"{suspended:,} suspended {'goals' if suspended > 1 else 'goal'}, none ready"
        terms = Readback(self.image, memory.heap)
        return Outcome(
            status=status,
            message=message,
            problems=tuple(problems),
            bindings={name: terms.text(word) for name, word in self.image.answers.items()},
            output="".join(self.output),
            makespan=int(s.now),
            host_seconds=seconds,
            megabytes=memory.megabytes,
            units=units,
            clauses=memory.clauses.reshape(-1, KINDS)[1:],
            log=self._log(units) if s.stride else None,
        )

    def _log(self, units: Array) -> Log:
        memory, s = self.memory, self.memory.state
        samples = memory.samples.reshape(-1, self.machine.units, UNIT_COLUMNS)[: s.samples]
        events = np.frombuffer(memory.log.data, EVENT)[: s.rows]
        kept = samples if s.samples else units[None]
        return Log(events, int(s.stride), kept, int(s.sample_interval))
