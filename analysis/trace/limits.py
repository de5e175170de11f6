"""Foresees a trace's size from small ones, to refuse a large one early and say what would fit."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, log2

from naraview.analysis.trace.model import MOST_ACCESSES, MOST_VISITS, Run, TooLarge, Trace
from naraview.analysis.trace.sample import SMALL, Sample, Sampler, Values
from naraview.analysis.trace.tracer import Tracer

_FIRST_TRIAL = 4
_LAST_TRIAL_LOAD = 0.004
"""Trials stop at this share of the limits: enough to show how the size grows."""
_MOST_FOR_ADVICE = MOST_VISITS // 20
"""One iteration may be endless, and a refusal should not wait for it."""
_SAFE_LOAD, _HOPELESS_LOAD = 0.7, 1.5


class Forecast:
    """`load` gives the share of its own limit that the caller would use for a trace."""

    def __init__(
        self, tracer: Tracer, sampler: Sampler, sample: Sample, load: Callable[[Trace], float]
    ) -> None:
        self._tracer = tracer
        self._sampler = sampler
        self._sample = sample
        self._load = load
        self._largest = max(sample.values.values(), default=0)

    def trace(self) -> Trace:
        """The trace itself, if it fits."""
        try:
            is_whole = all(ends == (-inf, inf) for ends in self._sample.run.window.values())
            foreseeable = self._largest > SMALL and is_whole
            if foreseeable and self._most(self._scaled_run, self._largest, _HOPELESS_LOAD):
                raise TooLarge("it has too many accesses to draw")
            return self._tracer.trace(self._sample.run)
        except TooLarge as error:
            raise self.refusal(str(error)) from None

    def refusal(self, reason: str) -> TooLarge:
        ways = [way for way in (self._fitting_values(), self._fitting_window()) if way]
        advice = ", or ".join(ways) or "a --window on its inner loops, such as INDEX=1:10"
        return TooLarge(
            f"the scene of {self._tracer.loop.name} is too large: {reason}. Try {advice}"
        )

    def _fitting_values(self) -> str:
        if self._largest <= SMALL:
            return ""
        most = self._most(self._scaled_run, self._largest, _SAFE_LOAD)
        smaller = self._scaled(_rounded(most)) if most else {}
        changed = {name: v for name, v in smaller.items() if v != self._sample.values[name]}
        return " ".join(f"--set {name}={value}" for name, value in changed.items())

    def _fitting_window(self) -> str:
        loop = self._tracer.loop
        start, step, trips = self._tracer.range_of_focus(self._sample.run)
        if not trips > 1:
            return ""

        def ends(iterations: int) -> list[int]:
            return sorted([int(start), int(start + (iterations - 1) * step)])

        def windowed(iterations: int) -> Run:
            low, high = ends(iterations)
            window = {**self._sample.run.window, loop: (low, high)}
            return replace(self._sample.run, window=window, most_visits=_MOST_FOR_ADVICE)

        most = self._most(windowed, int(trips), _SAFE_LOAD, first=1)
        return "--window {}={}:{}".format(loop.index, *ends(_rounded(most))) if most else ""

    def _scaled(self, largest: int) -> Values:
        return {
            name: max(1, value * largest // self._largest) if value > SMALL else value
            for name, value in self._sample.values.items()
        }

    def _scaled_run(self, largest: int) -> Run:
        scaled = self._sampler.run_for(self._scaled(largest))
        return replace(self._sample.run, values=scaled.values, size=scaled.size)

    def _most(
        self, run_at: Callable[[int], Run], wanted: int, load: float, first: int = _FIRST_TRIAL
    ) -> int:
        """The size below `wanted` at which a run reaches a load; 0 if there is none."""
        size, loads = first, list[float]()
        while size < wanted:
            try:
                trace = self._tracer.trace(run_at(size))
            except TooLarge:
                return size // 2 if loads else 0
            own = max(len(trace.accesses.tick) / MOST_ACCESSES, trace.visits / MOST_VISITS)
            loads.append(max(own, self._load(trace), 1e-12))
            if loads[-1] > load:
                return size // 2 if len(loads) > 1 else 0
            if len(loads) > 1 and loads[-1] > _LAST_TRIAL_LOAD and loads[-1] > 1.5 * loads[-2]:
                most = int(size * (load / loads[-1]) ** (1 / log2(loads[-1] / loads[-2])))
                return most if most < wanted else 0
            size *= 2
        return 0


def _rounded(number: int) -> int:
    """Down to two digits."""
    unit = 10 ** max(len(str(number)) - 2, 0)
    return int(number // unit * unit)
