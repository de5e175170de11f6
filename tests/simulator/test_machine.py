"""Timings that can be worked out by hand."""

import numpy as np
import pytest

from naraview.api.fleng.program import loads_fleng
from naraview.errors import UsageError
from naraview.simulator.events import Kind
from tests.simulator.programs import shipped


def run(text, **settings):
    return loads_fleng(text).simulate("main", "annotated", record=True, **settings)


def events(done, kind):
    return done.log.events[done.log.events["kind"] == kind]


def test_one_unit_takes_the_sum_of_its_costs():
    done = shipped("fib.fleng").simulate(
        "main(10,R)", units=1, reduction_cycles=7, builtin_cycles=3, suspension_cycles=2
    )
    counted = done.counters
    builtins = counted["goals"] - counted["reductions"]
    assert done.makespan == 7 * counted["reductions"] + 3 * builtins + 2 * counted["suspensions"]
    assert (counted["remote_operations"], done.utilisation) == (0, 1)


@pytest.mark.parametrize("latency", [0, 10, 20_000])
def test_a_goal_travels_one_way_and_a_binding_both(latency):
    done = run("main :- p(_)@[any(1)]. p(X) :- X = 1.", latency=latency, link_cycles=0)
    assert done.makespan == 11 + latency + 11 + 2 * latency


def test_sending_a_goal_does_not_block():
    assert run("main :- p, p, p. p.", link_cycles=0).makespan == 11 + 10 + 11


@pytest.mark.parametrize(("blocking", "makespan"), [(True, 42), (False, 22)])
def test_remote_allocation(blocking, makespan):
    done = run("main :- p(_@[any(1)])@[local]. p(_).", blocking_allocation=blocking)
    assert (done.makespan, done.counters["remote_operations"]) == (makespan, 1)


def test_the_four_annotations():
    done = run(
        """main :- p(X@[any(a)])@[any(b)], q@[to(a)], q@[local].
        p(X@[on(1)]) :- r@[to(1)]. q. r."""
    )
    started = events(done, Kind.REDUCTION)
    units = {}
    for site, unit in zip(started["site"], started["source"], strict=True):
        units.setdefault(done.sites[site].text[0], set()).add(int(unit))
    assert units["q"] == units["m"] | units["r"]
    assert len(units["m"] | units["p"] | units["r"]) == 3


def test_goals_go_to_the_least_loaded_until_all_are_busy():
    text = f"main :- {', '.join(['p'] * 20)}. p."
    assert run(text, units=4, busy_load=3).counters["transfers"] == 3 * 3
    targets = events(run(text, units=21), Kind.TRANSFER)["target"]
    assert sorted(targets) == list(range(1, 21))


def test_contexts_hide_latency():
    text = """main :- f(A, B)@[any(1)].
    f(A, B) :- p(A)@[local], p(B)@[local]. p(X) :- X = 1."""
    one, two = (run(text, contexts=count).makespan for count in (1, 2))
    assert (one, two) == (32 + 2 * 31, 32 + 11 + 31)


def test_messages_queue_for_a_link():
    text = f"main :- {', '.join(['p'] * 30)}. p."
    sent = events(run(text, link_cycles=50), Kind.TRANSFER)
    arrivals = np.sort(sent["delay"] + sent["duration"])
    # Four links leave a switch, so no more than four messages get through at a time.
    assert (arrivals[4:] - arrivals[:-4] >= 39).all()
    assert run(text, link_cycles=0).makespan == 32


def test_a_value_is_not_seen_before_it_arrives():
    done = run("main :- p(X)@[any(1)], q(X)@[local]. p(X) :- X = 1. q(1).", latency=100)
    assert events(done, Kind.REDUCTION)["time"].max() == 11 + 100 + 11 + 100


def test_what_was_read_before_a_suspension_counts_once():
    done = run(
        """main :- A = [1], q(A, B)@[any(1)], w(20, B)@[local]. q([_], b).
        w(0, B) :- B = b. w(N, B) :- N > 0, M := N - 1 | w(M, B)@[local]."""
    )
    assert (done.counters["suspensions"], done.counters["remote_references"]) == (1, 3)
    assert done.counters["remote_operations"] == 3 + 2


@pytest.mark.parametrize("setting", [{"units": 0}, {"units": 5000}, {"latency": 1.5}, {"speed": 1}])
def test_wrong_settings(setting):
    with pytest.raises(UsageError, match=next(iter(setting))):
        run("main.", **setting)
