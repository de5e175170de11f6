import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview.analysis.fleng.placement import Group, annotate
from naraview.api.fleng.program import FlengProgram, loads_fleng
from naraview.frontends.fleng.terms import variables
from naraview.simulator import memory, tuning
from naraview.simulator.compiler.linking import link
from naraview.simulator.core import entry
from naraview.simulator.execution import Execution
from naraview.simulator.machine import Limits, Machine
from naraview.simulator.strategies import STRATEGIES
from tests.simulator.programs import ANSWERS, SMALL, shipped, small_goal


@pytest.fixture(autouse=True)
def brief_tuning(monkeypatch):
    monkeypatch.setattr(tuning, "BUDGET", 1_200_000)


@pytest.mark.parametrize(("strategy", "local", "remote"), [("naive", 0, 9), ("paper", 7, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_the_papers_reference_counts(strategy, local, remote, seed):
    run = shipped("two_branches.fleng").simulate("top(R)", strategy, seed=seed)
    assert run.bindings == {"R": "16"}
    assert (run.counters["local_references"], run.counters["remote_references"]) == (local, remote)
    assert run.counters["goals"] == 5


@pytest.mark.parametrize("name", ANSWERS)
def test_every_strategy_gives_the_answer(name):
    goal, answer = ANSWERS[name]["goal"], ANSWERS[name]["R"]
    goals = set()
    for strategy in STRATEGIES:
        placed = loads_fleng(shipped(name).partition(strategy, goal, train=small_goal(name)))
        for units, seed in [(1, 0), (4, 1), (4, 2), (64, 3), (64, 4)]:
            run = placed.simulate(goal, "annotated", units=units, seed=seed)
            assert (run.status, run.bindings) == ("done", {"R": answer})
            goals.add(run.counters["goals"])
    assert len(goals) == 1


def scattered(clause, chance):
    given = sorted({variable.name for variable in variables(clause.head.arguments)})
    new = sorted({variable.name for variable in clause.body_variables()} - set(given))
    items = [*(index for index, goal in enumerate(clause.body) if not goal.inline), *new]
    pins = [None, None, *chance.sample(given, min(2, len(given)))]
    homes = {item: chance.randrange(len(pins) + 1) for item in items}
    groups = (frozenset(item for item in items if homes[item] == n) for n in range(len(pins)))
    return annotate(clause, list(map(Group, groups, pins)))


def randomly_annotated(name, chance):
    core = shipped(name).core
    return FlengProgram(replace(core, clauses=tuple(scattered(c, chance) for c in core.clauses)))


machines = st.builds(
    Machine,
    units=st.sampled_from([1, 2, 5, 64, 65, 300]),
    contexts=st.integers(1, 5),
    latency=st.sampled_from([0, 1, 10, 5000]),
    link_cycles=st.sampled_from([0, 2, 50]),
    busy_load=st.integers(1, 6),
    blocking_allocation=st.booleans(),
    seed=st.integers(0, 9),
)


@settings(max_examples=80)
@given(st.sampled_from(sorted(SMALL)), st.integers(0, 999), machines)
def test_annotations_never_change_an_answer(name, seed, machine):
    plain = shipped(name).simulate(small_goal(name), "naive", units=1)
    program = randomly_annotated(name, random.Random(seed))
    run = program.simulate(small_goal(name), "annotated", **vars(machine))
    assert (run.status, run.bindings) == ("done", plain.bindings)
    assert run.counters["goals"] == plain.counters["goals"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_printed_partition_runs_like_its_strategy(strategy):
    program, goal = shipped("qsort.fleng"), "main(60,R)"
    direct = program.simulate(goal, strategy)
    again = loads_fleng(program.partition(strategy, goal)).simulate(goal, "annotated")
    assert again.makespan == direct.makespan
    assert np.array_equal(again.units, direct.units)


def test_a_seed_fixes_a_run():
    first, same, other = (
        shipped("fib.fleng").simulate("main(12,R)", "naive", seed=seed) for seed in (5, 5, 6)
    )
    assert np.array_equal(first.units, same.units)
    assert not np.array_equal(first.units, other.units)


def test_clauses_and_units_add_up_to_the_totals():
    run = shipped("primes.fleng").simulate("main(100,R)", "naive")
    for table in (run.per_unit(), run.per_clause()):
        assert {name: sum(row[name] for row in table) for name in run.counters} == run.counters


def test_tuning_beats_its_starting_points(monkeypatch):
    monkeypatch.setattr(tuning, "BUDGET", 5_000_000)
    rows = shipped("fib.fleng").compare("main(13,R)", ["naive", "stream", "tuned"], seeds=3)
    naive, stream, tuned = rows
    cost = [sum(r[k] / naive[k] for k in ("makespan", "remote_operations")) for r in rows]
    assert cost[2] < cost[1] < cost[0]
    assert tuned["goals"] == stream["goals"]


class Unwrapped(np.ndarray):
    """NumPy would take a negative index from the end."""

    def __getitem__(self, index):
        assert not isinstance(index, int | np.integer) or index >= 0
        return super().__getitem__(index)

    def __setitem__(self, index, value):
        assert index >= 0
        super().__setitem__(index, value)


def checked(task, arrays):
    return entry.interpreted(
        task, (arrays[0], *(a.view(Unwrapped) for a in arrays[1:-1]), arrays[-1])
    )


GUARDS = """
main(R) :- t(f(A, [1.5|B]), f(C, [1.5, 2]), X), A = 7, C = 7, B = [2], io:outstream([print(X)]),
    R is 4611686018427387904 + X.
t(X, X, R) :- functor(X, f, N), arg(1, X, A), X \\= f(_, []), integer(A) | R is N * A.
"""


@pytest.mark.parametrize(
    ("name", "goal", "units"),
    [("fib.fleng", "main(7,R)", 70), ("qsort.fleng", "main(9,R)", 3), (None, "main(R)", 2)],
)
def test_no_index_is_out_of_bounds_and_collection_changes_nothing(name, goal, units, monkeypatch):
    program = randomly_annotated(name, random.Random(1)) if name else loads_fleng(GUARDS)
    job = link(program.core, goal), Machine(units=units), Limits(max_events=1000)
    roomy = Execution(*job, record=True).run()
    monkeypatch.setattr(memory, "FIRST_HEAP_WORDS", 0)
    monkeypatch.setattr(memory, "FIRST_RECORDS", 2)
    cramped = Execution(*job, record=True)
    cramped.memory.state.heap_top = (
        cramped.memory.state.heap_size - 60 - cramped.memory.state.heap_reserve
    )
    outcome = cramped.run(step=checked)
    assert (outcome.status, outcome.bindings) == ("done", roomy.bindings)
    assert np.array_equal(outcome.units, roomy.units)
    assert np.array_equal(outcome.log.events, roomy.log.events)
