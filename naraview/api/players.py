"""One run of a replay, of whichever kind."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from naraview.errors import UsageError
from naraview.runs import model
from naraview.runs.formats import is_otf2, is_trace
from naraview.runs.model import Array, Trace
from naraview.runs.seeking import Seeker
from naraview.scenes.views.fleng.lattice import MachineLattice
from naraview.scenes.views.runs.lattice import TraceLattice
from naraview.scenes.views.runs.timeline import Timeline
from naraview.simulator.events import LOAD, SUSPENDED
from naraview.simulator.history import History, of_clauses
from naraview.simulator.recordings import load_recording
from naraview.simulator.results import Run
from naraview.simulator.traces import trace_of

Source = Run | Trace | str | os.PathLike[str]

_RULES = {
    "naive": ": any goal goes anywhere",
    "naive-local": ": built-ins stay",
    "paper": ": a branch to an IU",
    "stream": ": only heavy goals move",
}


class Player(ABC):
    kind: model.Kind
    name: str
    """Of the program."""
    variant: str
    """What tells it from the others of its race."""
    lattice: MachineLattice | TraceLattice
    least_step: int
    recent: float
    """The time over which traffic is summed, up to now."""

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.seeker)

    @cached_property
    def seeker(self) -> Seeker:
        return Seeker(self.trace)

    @property
    @abstractmethod
    def trace(self) -> Trace: ...

    @abstractmethod
    def utilisation(self) -> tuple[Array, Array]: ...

    @abstractmethod
    def traffic(self, window: tuple[float, float] | None, sites: Sequence[int]) -> Array:
        """From each unit to each, in some time or in the whole run."""

    @abstractmethod
    def sites_at(self, line: int, file: str | None) -> list[int]: ...


class MachinePlayer(Player):
    """A PIE64's log is read as it is needed. Only the timeline takes all of it into memory."""

    def __init__(self, run: Run, race: Sequence[Run]) -> None:
        self.run, self.history = run, History(run)
        self.kind, self.name = "fleng", f"{Path(run.file).name}: {run.goal}"
        settings, log = vars(run.machine), self.history.log
        differing = [k for k in settings if len({vars(r.machine)[k] for r in race}) > 1]
        strategy = run.strategy + (_RULES.get(run.strategy, "") if len(race) > 1 else "")
        self.variant = ", ".join([strategy, *(f"{k} {settings[k]}" for k in differing)])
        peak = max(int(each.recorded().samples[:, :, [LOAD, SUSPENDED]].max()) for each in race)
        self.lattice = MachineLattice(self.history, peak)
        self.least_step = log.interval if log.stride > 1 else 1
        self.recent = max(run.makespan / 100, 100)

    @cached_property
    def trace(self) -> Trace:
        return trace_of(self.run)

    def utilisation(self) -> tuple[Array, Array]:
        return self.history.utilisation()

    def traffic(self, window: tuple[float, float] | None, sites: Sequence[int]) -> Array:
        if window is None:
            return self.history.whole_traffic(sites)
        return self.history.traffic(of_clauses(self.history.begun(*window), sites))

    def sites_at(self, line: int, file: str | None) -> list[int]:
        place = self.run.file, line
        if found := [head.clause for head in self.run.heads if (head.file, head.line) == place]:
            return found
        raise UsageError(f"no clause starts at {self.run.file}:{line}")


class TracePlayer(Player):
    def __init__(self, trace: Trace) -> None:
        self._trace, self.kind, self.name = trace, trace.kind, trace.name
        self.variant = (
            trace.variant or f"{trace.units:,} {trace.unit_name}{'s' * (trace.units > 1)}"
        )
        self.lattice = lattice = TraceLattice(self.seeker)
        self.recent = lattice.recent
        self.least_step = max(1, trace.makespan // 10_000)

    @property
    def trace(self) -> Trace:
        return self._trace

    def utilisation(self) -> tuple[Array, Array]:
        return self.seeker.utilisation()

    def traffic(self, window: tuple[float, float] | None, sites: Sequence[int]) -> Array:
        if window is None and not sites:
            return self.trace.traffic
        sent = model.of_sites(self.seeker.sent(*window) if window else self.trace.messages, sites)
        sizes = sent["bytes"] * (sent["kind"] == model.DATA)
        return model.matrix(sent["source"], sent["target"], sizes, self.trace.units)

    def sites_at(self, line: int, file: str | None) -> list[int]:
        sites, ending = self.trace.sites, f"/{file}"
        found = [
            n for n in self.trace.sites_at(line) if not file or f"/{sites[n].file}".endswith(ending)
        ]
        if not found:
            raise UsageError(f"nothing in this run is at {f'{file}:' if file else 'line '}{line}")
        return found


def runs_in(source: Source) -> Sequence[Run | Trace]:
    if isinstance(source, Run | Trace):
        return [source]
    if is_otf2(source):
        from naraview.runs.mpi.otf2_traces import read_otf2

        return [read_otf2(source)]
    if is_trace(source):
        from naraview.runs.stored import read_traces

        return read_traces(source)
    return [load_recording(source)]


def players_of(runs: Sequence[Run | Trace]) -> list[Player]:
    machines = [run for run in runs if isinstance(run, Run)]
    players: list[Player] = [
        MachinePlayer(r, machines) if isinstance(r, Run) else TracePlayer(r) for r in runs
    ]
    if len({player.kind for player in players}) > 1:
        raise UsageError("the runs of a race share a clock, so they must be of one kind")
    return players
