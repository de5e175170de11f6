import json

import imageio_ffmpeg
import pytest
from PIL import Image, ImageChops

import naraview
from naraview.data import example

FIB = example("fleng/fib.fleng"), "--goal", "main(9,R)"
BRANCHES = example("fleng/two_branches.fleng")
SMALL = "--size", "480x320"


def test_a_race_as_a_film(cli, tmp_path):
    race = "--strategy", "naive", "--strategy", "stream", "--seconds", 1, "--fps", 4
    assert cli("replay", *FIB, *race, *SMALL, "-o", tmp_path / "r.mp4", "--orbit", -30).status == 0
    frames = imageio_ffmpeg.read_frames(str(tmp_path / "r.mp4"))
    assert next(frames)["size"] == (480, 320)
    assert len(set(frames)) == 4


def test_a_recording_as_a_gif_and_as_a_still(cli, tmp_path):
    run, gif, still = (tmp_path / name for name in ("run.rec", "r.gif", "r.json"))
    assert cli("simulate", *FIB, "--record", run).status == 0
    assert (tmp_path / "run.trace.json").exists()
    film = "--window", "100:300", "--seconds", 1, "--fps", 2, "--hide", "legend"
    assert cli("replay", run, *film, *SMALL, "-o", gif).status == 0
    with Image.open(gif) as image:
        first = image.convert("RGB")
        image.seek(1)
        assert ImageChops.difference(first, image.convert("RGB")).getbbox()
    assert cli("replay", run, "--at", 200, "--clause", 4, "--title", "T", "-o", still).status == 0
    scene = naraview.load_scene(still)
    assert (scene.title, scene.subtitle, len(scene.layers["towers"])) == ("T", "Cycle 200", 64)


def test_a_truncated_recording(cli, tmp_path):
    cli("simulate", *FIB, "--record", run := tmp_path / "run.pie64")
    run.write_bytes(run.read_bytes()[:-7])
    result = cli("replay", run, "-o", tmp_path / "r.png")
    assert (result.status, "is truncated" in result.err) == (1, True)
    assert not (tmp_path / "r.png").exists()


@pytest.mark.parametrize(
    "arguments", [("--at", 5), ("--window", "9:1"), ("--fps", 0), ("--clause", 1)], ids=str
)
def test_wrong_calls(cli, tmp_path, arguments):
    assert cli("replay", *FIB, "-o", tmp_path / "r.mp4", *arguments).status == 2


@pytest.mark.parametrize("kind", ["png", "svg", "pdf", "html", "glb", "json"])
@pytest.mark.parametrize("view", ["dataflow", "references"])
def test_render_writes_the_clause_views(cli, tmp_path, view, kind):
    path = tmp_path / f"v.{kind}"
    assert cli("render", f"{BRANCHES}:2", "--view", view, *SMALL, "-o", path).status == 0
    assert path.stat().st_size > 2000
    if kind == "json":
        assert "sub(B,1,D)" in json.dumps(json.loads(path.read_text()))


def test_views_of_the_wrong_language(cli, tmp_path):
    for file, view in [(BRANCHES, "cfg"), (example("elim.f"), "dataflow")]:
        assert cli("render", file, "--view", view, "-o", tmp_path / "v.png").status == 2


def test_a_tour_drives_a_replay(tmp_path):
    tour = naraview.Tour.load("race", size="480x320", fps=1)
    tour.save(tmp_path / "t.png")
    frames = [Image.open(path).tobytes() for path in sorted(tmp_path.glob("t-*.png"))]
    assert len(set(frames[-5:])) == 5
