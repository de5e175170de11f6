"""The engine's tours, on scenes that come from a callback."""

from dataclasses import replace

import numpy as np
import pytest

import naraview
from naraview import Camera, NaraViewError, UsageError
from naraview.engine.tours.tour import Tour
from naraview.engine.viewer import Viewer
from tests.engine.samples import READ, WRITE, count_near, front_of, tower


@pytest.fixture
def watch(monkeypatch):
    """Runs a tour, and gives what `see` makes of the viewer at each frame that is drawn."""

    def run(tour, see):
        monkeypatch.setattr(Viewer, "image", see)
        return list(tour.frames())

    return run


def test_the_camera_eases_to_each_key_frame(watch):
    tour = Tour(tower(), fps=4).step(seconds=1, camera={"azimuth": 58}, ease="linear")
    tour.step(seconds=1, orbit=-64).step(seconds=0, camera="top").step(seconds=0.25)
    cameras = watch(tour, lambda viewer: viewer.camera)
    assert [camera.azimuth for camera in cameras[:8]] == [-2, 18, 38, 58, 48, 26, 4, -6]
    assert (cameras[7], cameras[8]) == (Camera(-6, 17), Camera(0, 90))


def test_an_orbit_keeps_a_steady_scale_and_the_scene_in_its_frame(watch):
    def see(viewer):
        panel = viewer.picture().panels[0]
        return panel.projection.scale, panel.camera.zoom

    tour = Tour(tower(), size=(400, 700), fps=60).step(seconds=1, orbit=360, ease="linear")
    scale, zoom = np.array(watch(tour, see)).T
    assert np.ptp(scale[10:50]) < 1e-6
    assert zoom.max() < 1.03


def test_nodes_are_selected_and_flown_to_by_name_or_line(watch):
    tour = Tour(tower(), fps=1).step(seconds=1, select="elim/k/2")
    tour.step(seconds=1, select="line 6", fly_to="line 6", camera={"zoom": 3})
    tour.step(seconds=1, select="", fly_to="")
    seen = watch(tour, lambda viewer: (viewer.state.selection, viewer.camera))
    assert [selection for selection, _ in seen] == [READ, WRITE, None]
    assert seen[1][1].focus == pytest.approx((-2, 1, 4.5))
    assert seen[1][1].zoom == 3
    assert seen[2][1] == Camera()


def test_a_sweep_shows_ever_more_steps_and_stays_where_it_ends(watch):
    tour = Tour(tower(), fps=4).step(seconds=1, sweep=True).step(seconds=0, sweep=[2, 3])
    tour.step(seconds=0.25).step(seconds=0.25, sweep=False)
    counts = watch(tour, lambda viewer: len(viewer.picture().panels[0].scene.layers["cubes"]))
    assert counts == [7, 14, 21, 28, 7, 28]


def test_scenes_come_from_the_source_with_all_keys_so_far(watch):
    def source(request):
        return replace(tower(), title=repr(request))

    tour = Tour({"file": "a"}, source=source, fps=2).step(seconds=0.5, apply="x")
    tour.step(seconds=0.5, apply="y", scene={"view": "v"})
    tour.step(seconds=1, scene={"file": "b"}, play=True)
    assert watch(tour, lambda viewer: viewer.figure.title) == [
        "{'file': 'a', 'apply': ('x',)}",
        "{'file': 'a', 'apply': ('x', 'y'), 'view': 'v'}",
        "{'file': 'b', 'at': 0.5}",
        "{'file': 'b', 'at': 1.0}",
    ]


def test_frames_show_layers_and_captions_and_a_still_is_drawn_once():
    tour = Tour(tower(), size=(400, 400), fps=2).step(seconds=1, hide="write")
    told = []
    tour.step(seconds=0.5, show="write").step(seconds=0.5, caption="m is shared")
    hidden, same, shown, captioned = tour.frames(lambda *counts: told.append(counts))
    assert same is hidden
    assert count_near(hidden, front_of("write")) == 0 < count_near(shown, front_of("write"))
    changed = np.flatnonzero((np.asarray(shown) != np.asarray(captioned)).any(axis=(1, 2)))
    assert changed.min() > 340  # the scene stays put
    assert told == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_a_tour_plays_in_a_window():
    told = []
    tour = Tour(tower(), size=(200, 200), fps=20).step(seconds=0.2, orbit=20)
    tour.play(lambda done, _: told.append(done), stay=False)
    assert told == [1, 2, 3, 4]


def test_a_wrong_key_is_named_with_the_nearest_right_one():
    with pytest.raises(UsageError, match="no key 'orbt': did you mean 'orbit'"):
        Tour(tower()).step(orbt=90)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"select": "elim/j"}, "did you mean 'elim/k'"),
        ({"hide": "bar"}, "did you mean 'bars'"),
        ({"apply": "expand(m)"}, "finished scene"),
    ],
)
def test_a_fault_in_a_late_step_shows_before_any_frame(keys, message):
    with pytest.raises(NaraViewError, match=f"step 2: .*{message}"):
        next(Tour(tower()).step(seconds=60).step(**keys).frames())


def test_a_transformation_moves_each_cube_from_its_old_place_to_its_new(watch):
    keys = {"file": naraview.example("elim.f"), "loop": 5}
    tour = naraview.Tour(keys, fps=2).step(seconds=0.5)
    tour.step(apply="expand(m)", seconds=3, ease="linear")
    before, *moving, after = watch(tour, lambda viewer: viewer.figure.layers)

    def writes(layers):
        return layers["cubes"].position[layers["cubes"].category == "write"]

    assert np.ptp(writes(before)[:, :2], axis=0).max() == 0 < np.ptp(writes(after)[:, 1])
    for share, layers in zip((0.25, 0.5, 0.75, 1, 1), moving, strict=True):
        expected = writes(before) + (writes(after) - writes(before)) * share
        assert writes(layers) == pytest.approx(expected, abs=1e-5)
    sizes = [one["bars"].size[one["bars"].category == "anti"].sum() for one in (before, *moving)]
    assert sizes == pytest.approx(np.array([1, 0.75, 0.5, 0.25, 0, 0]) * sizes[0], abs=1e-4)


def test_a_callout_points_at_its_thing_and_the_source_stays_whole_beside_it(watch):
    tour = naraview.Tour({"file": naraview.example("elim.f"), "loop": 5, "beside": "source"}, fps=1)
    at = {"element": "m", "iteration": "k = 4", "category": "write"}
    tour.step(callout={"text": "Here", "at": at}, camera={"zoom": 1.2}, seconds=1)
    tour.step(callout="", seconds=1)

    def see(viewer):
        picture = viewer.picture()
        words = [getattr(mark, "text", "") for mark in picture.marks]
        head = [mark.points[0] for mark in picture.marks if len(getattr(mark, "points", ())) == 3]
        found = [viewer.pick(*tip) for tip in head]
        return "Here" in words, found, [camera.zoom for camera in viewer.state.cameras]

    (is_said, (found,), zooms), gone = watch(tour, see)
    assert (is_said, found.details["element"], found.details["iteration"]) == (True, "m", "k = 4")
    assert (zooms, gone[:2]) == ([1.2, 1], (False, []))
    with pytest.raises(NaraViewError, match="step 3: callout: nothing in this scene"):
        tour.step(callout={"text": "", "at": {"element": "z"}}).check()


def test_a_caption_sets_mathematics_and_leaves_dollars_alone(watch):
    tour = Tour(tower(), fps=1).step(caption=r"!$omp $x \(a_{k} \leq \frac{1}{n}\)", seconds=1)
    (marks,) = watch(tour, lambda viewer: viewer.picture().marks)
    words = {mark.text: mark for mark in marks if hasattr(mark, "text")}
    assert {"!$omp", "$x", "≤"} <= words.keys()
    assert words["k"].size < words["a"].size
    assert words["1"].y < words["a"].y < words["n"].y
    with pytest.raises(UsageError, match=r"caption: cannot set the formula '\\nonsense'"):
        tour.step(caption=r"\(\nonsense\)")
