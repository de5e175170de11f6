import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from naraview.api.fleng.reports import save_run
from naraview.errors import NaraViewError
from naraview.simulator.events import CONTEXTS, KINDS, LOAD, PROCESSOR_FREE, SUSPENDED, counters
from naraview.simulator.history import History
from naraview.simulator.recordings import load_recording
from tests.simulator.programs import shipped


@pytest.fixture
def saved(tmp_path):
    run = shipped("fib.fleng").simulate("main(6,R)", "naive", record=True, units=4)
    return run, *save_run(run, tmp_path / "fib.pie64")


def test_recording_changes_no_counter_and_reads_back(saved):
    run, path, _ = saved
    plain = shipped("fib.fleng").simulate("main(6,R)", "naive", units=4)
    loaded = load_recording(path)
    assert np.array_equal(plain.units, run.units)
    assert (loaded.as_json(), loaded.listing) == (run.as_json(), run.listing)
    assert np.array_equal(loaded.log.events[:], run.log.events)


def test_version_1_still_opens():
    run = load_recording(Path(__file__).with_name("version-1.pie64"))
    assert (run.bindings, run.counters["remote_references"]) == ({"R": "16"}, 2)
    assert counters(History(run).at(run.makespan - 1).counts)["goals"] == 5


@pytest.mark.parametrize("strategy", ["naive", "paper", "stream"])
@pytest.mark.parametrize(("name", "size"), [("fib.fleng", 13), ("primes.fleng", 150)])
def test_a_moment_is_what_the_simulator_had_then(name, size, strategy):
    program, goal = shipped(name), f"main({size},R)"
    history = History(run := program.simulate(goal, strategy, record=True))
    for time in [0, *random.Random(size).sample(range(run.makespan), 8), run.makespan]:
        units, moment = program.simulate(goal, strategy, max_cycles=time).units, history.at(time)
        assert np.array_equal(moment.counts, units[:, :KINDS])
        assert np.array_equal(moment.load, units[:, LOAD])
        assert np.array_equal(moment.suspended, units[:, SUSPENDED])
        assert np.array_equal(moment.running, units[:, PROCESSOR_FREE] > time)
        assert np.array_equal(moment.running | moment.waiting, units[:, CONTEXTS] > 0)


def test_a_long_run_keeps_an_even_sample_and_exact_counters():
    program, goal = shipped("primes.fleng"), "main(600,R)"
    run = program.simulate(goal, record=True, max_events=5000)
    log = run.log
    assert 2500 <= len(log.events) < 5000
    assert len(log.samples) < 512
    kept = np.bincount(log.events["kind"], minlength=KINDS) * log.stride
    counts = run.units[:, :KINDS].sum(0)
    assert (abs(kept - counts) <= 4 * np.sqrt(counts * log.stride) + log.stride).all()
    moment = History(run).at(run.makespan // 2)
    assert run.makespan // 2 - log.interval < moment.time
    assert counters(moment.counts) == program.simulate(goal, max_cycles=moment.time).counters


def test_the_chrome_trace_has_each_goal_on_a_free_thread(saved):
    run, _, trace = saved
    events = json.loads(trace.read_text())["traceEvents"]
    slices = sorted((e["tid"], e["ts"], e["dur"]) for e in events if e["ph"] == "X")
    assert len(slices) == run.counters["goals"] + run.counters["suspensions"]
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in pairwise(slices))
    assert sum(event["name"] == "transfer" for event in events) == run.counters["transfers"]


def test_truncated_newer_and_foreign_files(saved):
    _, path, _ = saved
    whole = path.read_bytes()
    for content, message in [
        *((whole[:size], "truncated") for size in (0, 10, 26, 200, len(whole) // 2, -1)),
        (whole.replace(b"recording 1", b"recording 2", 1), "version 2.*upgrade NaraView"),
        (b"main :- true.\n", "is not a recording"),
    ]:
        path.write_bytes(content)
        with pytest.raises(NaraViewError, match=message):
            load_recording(path)
