"""Fleng's runs in the shared model, and seeking in that model."""

import numpy as np
import pytest

import naraview
from naraview.runs.model import RUNNING, WAITING
from naraview.runs.seeking import IDLE
from naraview.simulator.events import BUSY_CYCLES
from tests.simulator.programs import shipped

TAIL = """
main(R) :- tree(8, Done), last(Done, R).
tree(N, D) :- (N =:= 0 -> D = 1 ; M is N - 1, tree(M, A), tree(M, B), D is A + B).
last(#N, R) :- down(N, R).
down(N, R) :-
    (N =:= 0 -> R = done ; M is N - 1, down(M, R)).
"""


@pytest.fixture(scope="module")
def player():
    return shipped("qsort.fleng").replay("main(60,R)", ["naive"], units=9).players[0]


def test_spans_say_what_the_simulator_had_at_each_cycle(player):
    seeker, run = player.seeker, player.run
    worked = seeker.time_in(RUNNING, [0, run.makespan])[:, 0]
    assert worked.tolist() == run.units[:, BUSY_CYCLES].tolist()
    times = np.arange(0, 900)
    states = np.array([seeker.states(time)[0] for time in times])
    for time in times[::23]:
        then = player.history.at(time)
        wanted = np.where(then.running, RUNNING, np.where(then.waiting, WAITING, IDLE))
        assert states[time].tolist() == wanted.tolist()
        messages = player.trace.messages
        flying = (messages["sent"] <= time) & (time < messages["received"])
        assert seeker.in_flight(time).tolist() == messages[flying].tolist()
    counted = (states == WAITING).reshape(9, 100, -1).sum(axis=1).T
    assert seeker.time_in(WAITING, range(0, 901, 100)).tolist() == counted.tolist()


def test_the_path_covers_the_run_and_changes_unit_only_with_a_message(player):
    path, messages = player.trace.path, player.trace.messages
    assert (path["start"][0] < 30, path["end"][-1]) == (True, player.run.makespan)
    assert (path["start"][1:] == path["end"][:-1]).all()
    arrivals = set(messages[["target", "received"]].tolist())
    hops = path[1:][path["unit"][1:] != path["unit"][:-1]]
    assert len(hops) > 20
    assert np.mean([hop in arrivals for hop in hops[["unit", "start"]].tolist()]) > 0.7


@pytest.mark.parametrize("most_events", [2_000_000, 1000])
def test_the_timeline_names_a_serial_tail(most_events):
    replay = naraview.loads_fleng(TAIL).replay("main(R)", max_events=most_events)
    scene = replay.figure(view="timeline", window=(replay.makespan * 0.3, replay.makespan))
    named = [entry.label for entry in scene.legend if entry.swatch == "bar"]
    assert "% down" in named[0]
    assert len(scene.layers["rows"]) == 64
    assert len(scene.layers["path"]) == 1


def test_the_lower_bound_is_the_work_or_the_longest_chain():
    program = naraview.loads_fleng(
        "main :- p(3), p(3).\np(N) :- (N > 0 -> M is N - 1, p(M) ; true)."
    )
    rows = program.sweep("main", {"units": [1, 64]}, ["naive"])
    # A round of p is two reductions and a test. The subtraction runs beside the next reduction.
    work, chain = 11 + 2 * (4 * 26 + 3 * 4), 11 + 4 * 26
    assert [row["lower_bound"] for row in rows] == [work, chain]
    assert all(row["makespan"] >= row["lower_bound"] for row in rows)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("main.", {"units": 1}),
        ("main :- q.", {}),
        ("main :- p(_). p(a).", {"units": 1000}),
        ("main :- main.", {"max_goals": 3000, "max_events": 1000}),
    ],
)
def test_runs_that_end_at_once_or_badly_have_a_timeline(text, settings, tmp_path):
    replay = naraview.loads_fleng(text).replay(**settings)
    naraview.save_run(replay.runs[0], tmp_path / "a.pie64")
    for each in (replay, naraview.Replay(tmp_path / "a.pie64")):
        each.save(tmp_path / "a.html", view="timeline", time=1)
        assert len(each.figure(view="timeline").layers["rows"]) <= 128
