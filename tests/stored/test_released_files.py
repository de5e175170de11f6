"""Files as the first release wrote or took them. They are never made again."""

import json
from pathlib import Path

from naraview import Tour, load_scene
from naraview.api.replay import Replay
from naraview.simulator.events import EVENT
from naraview.simulator.recordings import load_recording

HERE = Path(__file__).parent


def test_a_sheet_of_the_four_views_opens_whole(tmp_path):
    sheet = load_scene(HERE / "scene-1.json")
    sheet.save(tmp_path / "again.json")
    stored, again = (
        json.loads(p.read_text()) for p in (HERE / "scene-1.json", tmp_path / "again.json")
    )
    assert [scene.title.split()[0] for scene in sheet.scenes] == [
        "Program",
        "elim:",
        "Control",
        "Source",
    ]
    for old, new in zip(stored["scenes"], again["scenes"], strict=True):
        assert old.items() <= new.items()


def test_a_recording_opens_whole():
    content = (HERE / "recording-1.pie64").read_bytes()
    header, run = json.loads(content.split(b"\n")[1]), load_recording(HERE / "recording-1.pie64")
    assert (run.bindings, run.strategy, run.machine.units) == ({"R": "3"}, "naive", 4)
    assert (run.counters["goals"], run.counters["remote_operations"], run.makespan) == (40, 67, 482)
    assert (run.listing, len(run.sites)) == (header["listing"], len(header["sites"]))
    assert run.log.events[:].tobytes() == content[-header["events"] * EVENT.itemsize :]
    assert Replay(run).figure(run.makespan).subtitle == f"Finished in {run.makespan} cycles"


def test_a_tour_opens_whole_and_each_step_can_be_taken():
    tour = Tour.load(HERE / "tour-1.toml")
    assert (tour.size, tour.fps, tour.theme, tour.font_size) == ((320, 240), 2, "greyscale", 8)
    first, second, third, _, played, added = tour.steps
    assert (first.caption, first.sweep, first.hide, first.ease) == ("Time", (0, 3), ("anti",), "in")
    assert (second.select, second.fly_to, second.show) == ("line 6", "line 6", ("anti",))
    assert (third.apply, third.orbit, played.play) == (("expand(m)",), 30, (0.25, 1))
    assert added.camera == {"azimuth": 10, "elevation": 20, "zoom": 1.5, "focus": (1, 2, 3)}
    assert list(tour.source(tour.scene).layers["iterations"]["text"]) == ["k = 2", "k = 3"]
    assert tour.frame_count == 14
    tour.check()
