"""Tours in TOML, of real sources."""

import os
import re
import shutil
import subprocess
import tomllib
from dataclasses import fields
from pathlib import Path
from random import Random

import imageio_ffmpeg
import pytest

from naraview import Camera, NaraViewError, Place, Tour, Viewer, example
from naraview.api.tour_scenes import SCENE_KEYS
from naraview.api.tours import append_step
from naraview.engine.tours import toml_format
from naraview.scenes.views.options import ViewOptions
from tests.engine.fuzzing import damaged
from tests.engine.samples import tower

ROUNDS = int(os.environ.get("NARAVIEW_FUZZ_ROUNDS", 120))
TOUR = """\
version = 1
size = "320x240"
fps = 2

[scene]
file = "elim.f"
loop = 5
values = { n = 6, i = 1 }

[[step]]
caption = "消去"
select = "line 6"
orbit = 30

[[step]]
apply = "expand(m)"
hide = "grids"
"""


@pytest.fixture
def path(tmp_path):
    """Of a tour beside its source, away from the working folder."""
    (folder := tmp_path / "my talk").mkdir()
    shutil.copy(example("elim.f"), folder)
    (folder / "tour.toml").write_text(TOUR, "utf-8")
    return folder / "tour.toml"


@pytest.fixture
def scenes_of(monkeypatch):
    """What a tour shows at each frame."""
    monkeypatch.setattr(Viewer, "image", lambda viewer: viewer.picture().panels[-1].scene)
    return lambda tour: list(tour.frames())


def anti_bars(scene):
    return list(scene.layers["bars"].category).count("anti")


def test_the_command_films_a_tour(path, cli):
    outcome = cli("tour", path, "-o", path.with_name("a.mp4"), "--size", "200x160")
    assert (outcome.status, outcome.out) == (0, "")
    about, *frames = imageio_ffmpeg.read_frames(str(path.with_name("a.mp4")))
    assert (about["size"], len(frames)) == ((200, 160), 8)
    assert cli("tour", path, "-o", "a.avi").status == 2


def test_a_step_is_applied_to_a_copy_of_the_source(path, scenes_of):
    assert [anti_bars(scene) for scene in scenes_of(Tour.load(path))] == [4] * 7 + [0]
    assert path.with_name("elim.f").read_bytes() == example("elim.f").read_bytes()


def test_the_shipped_tour_tells_the_story(scenes_of):
    scenes = scenes_of(Tour.load("gauss", fps=1))
    counts = [anti_bars(scene) for scene in scenes if "bars" in scene.layers]
    assert (max(counts), counts[-1]) == (4, 0)


def test_a_saved_scene_can_be_toured(tmp_path, scenes_of):
    tower().save(tmp_path / "a.json")
    (scene,) = scenes_of(
        Tour({"file": "a.json", "title": "Mine"}, folder=tmp_path, fps=1).step(seconds=1)
    )
    assert (scene.title, len(scene.layers["cubes"])) == ("Mine", 28)


def test_a_file_as_windows_saves_it_reads_the_same(path):
    clean = Tour.load(path)
    path.write_text(TOUR.rstrip(), "utf-8-sig", newline="\r\n")
    assert (Tour.load(path).scene, Tour.load(path).steps) == (clean.scene, clean.steps)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("orbit", "orbt", r":13: there is no key 'orbt': did you mean 'orbit'\?"),
        ("values", "value", r":8: scene: there is no key 'value': did you mean 'values'\?"),
        ("[[step]]\napply", "[[steps]]\napply", r":15: .*did you mean 'step'\?"),
        ("= 30", '= "30"', ":13: orbit: expected a number, not '30'"),
        ("= 30", "= thirty", ":13: Invalid value"),
        ("n = 6", "n = 6.5", ":8: scene: values: n: expected a whole number"),
        ("fps = 2", "fps = 2000", ":3: fps: expected a number from 1 to 120"),
        ("version = 1", "version = 2", "version 2.*upgrade"),
        ("version = 1", 'version = "1"', ":1: version: expected a whole number"),
        ("elim.f", "gone.f", r":5: .*gone\.f"),
        ("line 6", "line 66", r":10: .*did you mean 'line 6'\?"),
        ("expand(m)", "expand(q)", r":15: .*\bq\b"),
        ('"grids"', '"grids"\nplay = true', ":15: only the replay of a run can play"),
        ("= 30", "= " + "[" * 100_000, "nest too deeply"),
        ("fps", "#" * 1_000_000, "longer than the 1,000,000 bytes"),
    ],
    ids=lambda text: text[:12],
)
def test_a_fault_is_named_with_its_line(old, new, message, path):
    path.write_text(TOUR.replace(old, new), "utf-8")
    with pytest.raises(NaraViewError, match=rf"tour\.toml.*{message}"):
        Tour.load(path).check()


def test_another_encoding_is_named(path):
    path.write_text(TOUR, "shift-jis")
    with pytest.raises(NaraViewError, match=":11: this is not UTF-8"):
        Tour.load(path)


def test_loading_starts_no_program_and_reads_no_source(path, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    path.write_text(TOUR.replace("elim.f", "$(touch x).c"), "utf-8")
    assert Tour.load(path).scene["file"] == ("$(touch x).c",)


def test_cameras_are_added_to_a_tour_and_its_text_stays(path):
    scene = {"file": path.with_name("elim.f"), "loop": 5, "place": {"a": Place(1, 2, axes=(2, 1))}}
    append_step(path, scene, camera=Camera(10, 20), caption='a "b"\n消去')
    append_step(path, scene, camera=Camera(30, 40, 2, (1, 2, 3)))
    assert path.read_text("utf-8").startswith(TOUR)
    *_, first, second = Tour.load(path).steps
    assert (first.scene["file"], first.scene["place"]) == (("elim.f",), scene["place"])
    assert (first.caption, second.scene) == ('a "b"\n消去', None)
    assert Camera(**second.camera) == Camera(30, 40, 2, (1, 2, 3))
    append_step(new := path.parent / "new" / "a.toml", scene, camera=Camera(10, 20))
    Tour.load(new).check()


def test_a_damaged_tour_is_refused_or_else_plays(path):
    oddities = [True, 0, -1, 0.5, 1e300, 10**30, "", "\0", "../x", "m", [], {}, [[1]], [2, 1]]
    oddities += [{"k": []}, {"a": 0}, {"a": {"axes": [9]}}]
    data = tomllib.loads(TOUR)
    data["scene"] |= {"grids": {"k": [2]}, "fold": {"a": 2}, "window": [0, 5], "time": "statement"}
    data["scene"] |= {"place": {"a": {"x": 1, "y": 2}}, "view": "dependence", "assume": []}
    data["step"][0] |= {"camera": {"zoom": 2}, "sweep": [0, 3], "fly_to": "line 8", "seconds": 1}
    played = 0
    for seed in range(ROUNDS):
        random = Random(seed)
        text = toml_format._assignments(damaged(data, oddities, random)).encode()
        if seed % 4 == 0:
            cut = random.randrange(len(text))
            text = text[:cut] + random.randbytes(random.randrange(2)) + text[cut + 2 :]
        path.write_bytes(text)
        print("seed", seed)
        try:
            Tour.load(path).check()
        except NaraViewError:
            continue
        played += 1
    assert 0 < played < ROUNDS


def test_a_tour_can_set_every_option_of_the_views():
    assert {option.name for option in fields(ViewOptions)} <= SCENE_KEYS.keys()


def test_the_manuals_tour_and_the_short_shipped_one_are_sound(path):
    manual = (Path(__file__).parents[2] / "docs/tours.md").read_text("utf-8")
    path.write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    for tour in (Tour.load(path), Tour.load("elim")):
        tour.check()
        assert tour.frame_count > 50
