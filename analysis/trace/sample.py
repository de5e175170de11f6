"""Chooses sample values: small, within bounds, and showing the verdict's witness."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf, log2

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.cubes import bars_of, carried_by, cubes_of
from naraview.analysis.trace.free import FreeIntegers
from naraview.analysis.trace.model import CUT_TRIPS, DEEPEST_CALL, FOCUS_TRIPS, Run, TooLarge, Trace
from naraview.analysis.trace.steps import default_modes, steps_of
from naraview.analysis.trace.tracer import Tracer
from naraview.analysis.verdict import Verdict

SIZE = 6
SMALL = 12
"""Up to this, a value still gives a picture in which each cube can be told apart."""

# What a good picture has, and what each shortcoming costs.
_INNER_TRIPS, _MOST_STEPS, _MOST_CUBES = 3, 16, 140
_EMPTY, _STRAYING, _MISLEADING, _OUT_OF_RANGE = 3000, 1000, 400, 150
_GOOD_ENOUGH = 4
_TRIALS, _TRIAL_VISITS = 60, 4_000
_LOOKUPS_A_VISIT = 16
"""So many cost as much as the rest of a visit."""
_PROBE_ACCESSES, _PROBE_VISITS = 400_000, 6_000
_MOST_ELEMENTS = 8_000
_DUST = 600
"""So many cubes can no longer be told apart."""
_FARTHEST_KEPT = 20_000

Values = dict[str, int]


@dataclass(frozen=True)
class Sample:
    values: Values
    """Those that were given or chosen. The rest of `run.values` follows from them."""
    run: Run


class Sampler:
    def __init__(
        self,
        tracer: Tracer,
        given: Mapping[str, int],
        depth: int | None,
        *,
        as_points: bool = False,
    ) -> None:
        """With `as_points`, each iteration is drawn as one point, and more of them can be read."""
        self._as_points = as_points
        self._tracer = tracer
        self._given = dict(given)
        self._free = FreeIntegers(tracer, given)
        self._report = tracer.analysis.report(tracer.loop)
        self._modes = default_modes(tracer.analysis, tracer.loop)
        indices = {symbol.name for symbol in tracer.roles.indices}  # these have no cell
        blamed = [*self._report.own_races, *self._report.dependences]
        blamed = [one for one in blamed if one.variable not in indices]
        self._shown = next((one for one in blamed if one.witness), None)
        self._doubted = next((one.variable for one in blamed[:1] if not one.witness), None)
        self._keep = self._witnessed_iterations()
        self._largest = max(map(abs, given.values()), default=0)
        self._costs: dict[frozenset[tuple[str, int]], float] = {}
        self._visits = 0
        self._depth, self._brief = 0, 0
        self._fit_detail((DEEPEST_CALL, 2, 1, 0) if depth is None else (depth,))

    def choose(self, window: Mapping[Node, tuple[float, float]] | None = None) -> Sample:
        values = self._search() if self._free.roles else self._seeds()[0]
        run = replace(self.run_for(values), window=window or {})
        if all(run.window.get(loop) == (-inf, inf) for loop in self._tracer.loop.loops()):
            return Sample(values, replace(run, brief=0))
        return Sample(values, replace(run, cut=self._long_loops(values).difference(run.window)))

    def run_for(self, values: Values) -> Run:
        sizes = [value for name, value in values.items() if name.startswith("size(")]
        highs = [v for name, v in values.items() if self._free.guess(name, SIZE) == SIZE]
        size = max(sizes or highs or [SIZE])
        return Run(
            self._free.complete(values, SIZE),
            size,
            brief=self._brief,
            keep=self._keep,
            depth=self._depth,
        )

    def _witnessed_iterations(self) -> dict[Node, tuple[int, ...]]:
        """Those of the witness, and their neighbours in the loop itself."""
        if not (self._shown and (witness := self._shown.witness)):
            return {}
        return {
            loop: tuple(
                at[loop.index] + near
                for at in (witness.source, witness.sink)
                for near in ((-1, 0, 1) if loop is self._tracer.loop else (0,))
                if loop.index in at and abs(at[loop.index]) < _FARTHEST_KEPT
            )
            for loop in self._tracer.loop.loops()
            if loop.index
        }

    def _fit_detail(self, depths: Sequence[int]) -> None:
        """Trace no more than leaves a picture that can be read, even at small values."""
        values = _clamped(self._seeds()[1], SIZE)
        for depth, brief in [(depths[0], 0), *((depth, CUT_TRIPS) for depth in depths)]:
            self._depth, self._brief = depth, brief
            trace = self._probe(values, _PROBE_VISITS // 4)  # a search needs several
            if trace and len(trace.elements.offset) <= _MOST_ELEMENTS:
                break
        for brief in () if self._as_points else (_INNER_TRIPS + 1, _INNER_TRIPS):
            trace = self._probe(_clamped(values, _INNER_TRIPS))
            if trace is None or self._cubes(trace) <= _DUST:
                break
            self._brief = brief
        self._visits = 0

    def _cubes(self, trace: Trace) -> int:
        step = steps_of(trace, self._modes).of_tick[trace.accesses.tick]
        return len(cubes_of(trace.accesses, step).kind)

    def _seeds(self) -> list[Values]:
        sizes = [SIZE, 4, 2, *([self._largest + FOCUS_TRIPS] if self._largest >= SIZE - 1 else [])]
        seeds = [
            {name: self._free.guess(name, size) for name in self._free.roles} for size in sizes
        ]
        if self._shown and self._shown.witness:
            exact = self._shown.witness.values
            own = {loop.index for loop in self._tracer.loop.loops()}
            exact = {name: value for name, value in exact.items() if name not in own}
            least = {name: v for name, v in exact.items() if not self._free.follows(name)}
            wide = {name for name in self._free.roles if self._free.guess(name, SIZE) == SIZE}
            grown = [least | {n: least.get(n, 2) + more for n in wide} for more in (3, 2, 0)]
            seeds += [seeds[0] | values for values in (*grown, exact)]
        return [seed | self._given for seed in seeds]

    def _search(self) -> Values:
        seeds = self._seeds()
        if good := next((seed for seed in seeds if self._cost(seed) <= _GOOD_ENOUGH), None):
            return good
        best = min(seeds, key=self._cost)
        for seed in sorted(seeds, key=self._cost):
            best = min(best, self._descend(seed), key=self._cost)
            if self._cost(best) < _OUT_OF_RANGE:
                break
        return best

    def _descend(self, values: Values) -> Values:
        while (cost := self._cost(values)) > _GOOD_ENOUGH:
            better = next((near for near in self._near(values) if self._cost(near) < cost), None)
            if better is None:
                break
            values = better
        return values

    def _near(self, values: Values) -> Iterator[Values]:
        free = self._free.roles
        groups = [*([name] for name in free), [name for name in free if values[name] > 1]]
        for change, names in product((-1, 1, 3, -3, 8), groups):
            if len(self._costs) > _TRIALS or self._visits > _TRIAL_VISITS:
                return
            yield values | {name: values[name] + change for name in names}

    def _probe(self, values: Values, most_visits: int = _PROBE_VISITS) -> Trace | None:
        run = self.run_for(values)
        try:
            trace = self._tracer.trace(
                replace(run, cut=None, most_accesses=_PROBE_ACCESSES, most_visits=most_visits)
            )
        except TooLarge:
            self._visits += most_visits
            return None
        self._visits += trace.visits + trace.lookups // _LOOKUPS_A_VISIT
        return trace

    def _cost(self, values: Values) -> float:
        key = frozenset(values.items())
        if key not in self._costs:
            if self._visits > _TRIAL_VISITS and min(self._costs.values(), default=inf) < _EMPTY:
                return inf
            trace = self._probe(values)
            odd = sum(3 + (value < 0) for value in values.values() if value < self._free.first)
            self._costs[key] = inf if trace is None else odd + self._faults(trace, values)
        return self._costs[key]

    def _faults(self, trace: Trace, values: Values) -> float:
        loop, steps = trace.loop, steps_of(trace, self._modes)
        if loop not in trace.iterations:
            return _EMPTY
        step = steps.of_tick[trace.accesses.tick]
        trips = len(trace.iterations[loop][0])
        cost: float = 8.0 * max(FOCUS_TRIPS - trips, 0) ** 2.5
        cost += _STRAYING + 50 * log2(trace.strays) if trace.strays else 0
        cost += _MISLEADING * self._misleads(trace, step)
        cost += _MISLEADING * self._omits_doubted(trace)
        cost += _OUT_OF_RANGE * self._tracer.indices_out_of_range(self.run_for(values))
        cost += sum(self._too_few(trace, inner) for inner in loop.loops()[1:])
        if self._largest <= SMALL and self._as_points:
            is_deep = any(
                len(one.enclosing_loops) > len(loop.enclosing_loops) + 1 for one in loop.loops()
            )
            cost += 6 * max(trips - (FOCUS_TRIPS if is_deep else SMALL), 0)
        elif self._largest <= SMALL:
            cost += 3 * max(trips - SIZE, 0) + 36 * _doublings(steps.total, _MOST_STEPS)
            cost += 20 * _doublings(len(cubes_of(trace.accesses, step).kind), _MOST_CUBES)
        return cost

    def _misleads(self, trace: Trace, step: np.ndarray) -> float:
        """Whether the picture hides the witness, or shows a dependence that the code rules out."""
        bars = bars_of(trace.accesses, step)
        sinks = bars.sink[carried_by(trace.loop, trace, bars)]
        if self._shown is None:
            return self._report.verdict is Verdict.PARALLEL and len(sinks) > 0
        numbers = np.unique(trace.elements.variable[trace.accesses.target[sinks]])
        names = {trace.variables[number].name for number in numbers}
        return 0 if self._shown.variable in names else 0.5 if names else 1

    def _omits_doubted(self, trace: Trace) -> bool:
        """Whether the variable of a dependence that has no witness is never written."""
        known, vague = trace.accesses, trace.vague
        numbers = np.union1d(trace.elements.variable[known.target[known.write]], vague.target)
        return self._doubted not in (None, *(trace.variables[number].name for number in numbers))

    def _too_few(self, trace: Trace, loop: Node) -> float:
        most = trace.most_trips(loop)
        wanted = FOCUS_TRIPS - 1 if self._as_points else _INNER_TRIPS
        return 40 if most == 0 else min(10 * max(wanted - most, 0) ** 2, 40)

    def _long_loops(self, values: Values) -> frozenset[Node]:
        """The loops that are long whatever the values, since constants bound them."""
        is_asked = self._largest > min(SIZE, self._brief or SIZE)
        trace = self._probe(_clamped(values, _INNER_TRIPS) if is_asked else values)
        return trace.cut if trace else frozenset()


def _clamped(values: Values, most: int) -> Values:
    return {name: min(max(value, -most), most) for name, value in values.items()}


def _doublings(count: int, most: int) -> float:
    return log2(max(count / most, 1))
