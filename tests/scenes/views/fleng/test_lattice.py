import random
from contextlib import suppress

import numpy as np
import pytest

import naraview
from naraview.scenes.views.fleng.ids import FIRST_GOAL
from naraview.simulator.events import LOAD, PROCESSOR_FREE, SUSPENDED, Kind
from naraview.simulator.history import ends, starts
from naraview.simulator.recordings import save_recording
from tests.simulator.programs import shipped

GOAL = "main(13,R)"


@pytest.fixture(scope="module")
def replay():
    return shipped("fib.fleng").replay(GOAL, ["naive"])


def table(scene):
    layers = scene.layers.items()
    columns = {(name, key): layer[key].tolist() for name, layer in layers for key in layer.columns}
    return columns, scene.subtitle, scene.notes


@pytest.mark.parametrize("share", [0.1, 0.37, 0.8])
def test_the_scene_agrees_with_the_simulator_at_that_time(replay, share):
    time = int(replay.makespan * share)
    scene, then = replay.figure(time), shipped("fib.fleng").simulate(GOAL, "naive", max_cycles=time)
    towers, counted = scene.layers["towers"], then.counters
    assert np.array_equal(towers["load"], then.units[:, LOAD])
    assert np.array_equal(towers.category == "running", then.units[:, PROCESSOR_FREE] > time)
    assert np.array_equal(
        *(np.unique(x, return_inverse=True)[1] for x in (towers.size[:, 2], towers["load"]))
    )
    assert scene.layers["suspended"]["suspended"].sum() == then.units[:, SUSPENDED].sum()
    assert f"{counted['goals']:,} goals · {counted['remote_operations']:,} remote" in scene.notes[0]
    assert scene.subtitle == f"Cycle {time:,}"
    log = replay.runs[0].log.events
    flying = log[(starts(log) <= time) & (time < ends(log)) & (log["kind"] >= Kind.TRANSFER)]
    drawn = scene.layers["messages"]
    assert len(flying) > 0
    assert drawn["to"].tolist() == flying["target"].tolist()
    assert (drawn.htg - FIRST_GOAL).tolist() == flying["site"].tolist()


def test_a_goal_flies_from_tower_to_tower_and_a_write_comes_back():
    replay = naraview.loads_fleng("main :- p(_)@[any(1)]. p(X) :- X = 1.").replay(latency=100)
    sent = replay.figure(11).layers
    there = sent["towers"].position[sent["messages"]["to"][0], :2]
    for time, kind, share in [(11, "transfer", 0), (61, "transfer", 0.5), (222, "write", 0)]:
        (layer := replay.figure(time).layers["messages"])
        along = layer.position[0, :2] @ there / (there @ there)
        assert (layer.category.tolist(), along) == ([kind], pytest.approx(share, abs=1e-5))
    assert replay.figure(321.9).layers["messages"].position[0, :2] == pytest.approx(there, abs=0.05)
    assert replay.figure(200).layers["towers"].category.tolist().count("waiting") == 1


def test_seeking_equals_playing(replay, tmp_path):
    save_recording(replay.runs[0], tmp_path / "run")
    times = np.linspace(0, replay.makespan, 40).tolist()
    played = [table(replay.figure(time)) for time in times]
    stored = naraview.Replay(tmp_path / "run")
    for index in random.Random(0).sample(range(40), 12):
        assert table(stored.figure(times[index])) == played[index]


def test_crowds_merge_into_flows_and_the_picture_says_so():
    replay = shipped("pipeline.fleng").replay("main(60,R)")
    time, log = replay.makespan // 2, replay.runs[0].log.events
    for scene in (replay.figure(time, most_messages=0), replay.figure(time, step=100)):
        flows = scene.layers["flows"]
        assert not len(scene.layers["messages"])
        assert "merged into flows: width is traffic" in scene.notes[1]
        rows = zip(flows["from"], flows["to"], flows["messages"], flows["width"], strict=True)
        pairs = sorted(set(rows), key=lambda row: row[2])
        recent = (starts(log) <= time) & (ends(log) > time - 100) & (log["kind"] >= Kind.TRANSFER)
        assert sum(row[2] for row in pairs) == recent.sum()
        assert [row[3] for row in pairs] == sorted(row[3] for row in pairs)


def test_a_clause_shows_only_its_traffic(replay):
    time = replay.makespan // 3
    counts = [len(replay.figure(time, clauses=[n]).layers["messages"]) for n in range(4)]
    assert sum(counts) == len(replay.figure(time).layers["messages"]) > max(counts)


def test_a_race_has_one_clock():
    race = shipped("pipeline.fleng").replay("main(60,R)", ["naive", "stream"])
    time = race.runs[1].makespan + 5
    slow, fast = race.figure(time).scenes
    assert (slow.subtitle, fast.subtitle[:11]) == (f"Cycle {time:,}", "Finished in")
    assert set(fast.layers["towers"].category) == {"idle"}
    assert slow.bounds == fast.bounds


@pytest.mark.parametrize(
    ("text", "settings", "ending"),
    [
        ("main :- p(_). p(a).", {"units": 1}, "Deadlocked"),
        ("main :- q.", {"units": 5}, "Failed"),
        ("main :- main.", {"max_goals": 9000, "max_events": 1000, "units": 200}, "Stopped"),
    ],
)
def test_runs_that_end_badly(text, settings, ending):
    replay = naraview.loads_fleng(text).replay(**settings)
    assert replay.figure(replay.makespan).subtitle.startswith(ending)
    assert len(replay.figure().layers["towers"]) == settings["units"]


def fuzz(seed, whole, path):
    chance, content = random.Random(seed), bytearray(whole)
    end = chance.choice([whole.index(b"\n", 30), len(whole)])
    for _ in range(chance.randint(1, 3)):
        at = chance.choice([chance.randrange(end), len(whole) - chance.randint(1, 500)])
        content[at] = chance.choice([*b'0123456789-"[,', 0, 127, 255])
    path.write_bytes(content)
    with suppress(naraview.NaraViewError):
        replay = naraview.Replay(path)
        for share in (0.3, 0.6, 1):
            replay.figure(replay.makespan * share, step=chance.choice([0, 99]))
        replay.players[0].history.utilisation()
        return True
    return False


def test_damaged_recordings_are_refused_or_play(tmp_path):
    run = shipped("two_branches.fleng").simulate("top(R)", "naive", record=True, units=4)
    save_recording(run, path := tmp_path / "run.pie64")
    whole = path.read_bytes()
    assert {fuzz(seed, whole, path) for seed in range(200)} == {True, False}
