import json
import math
import os
from pathlib import Path
from random import Random

import pytest

from naraview import NaraViewError, Viewer, load_scene
from naraview.scenes import json_format
from tests.engine.fuzzing import damaged
from tests.engine.samples import LOOP, chart, comparison, tower

ROUNDS = int(os.environ.get("NARAVIEW_FUZZ_ROUNDS", 120))
ODDITIES = [
    *(None, True, 0, -1, 0.5, 1e-30, 1e9, 1e300, 10**30, math.nan, math.inf),
    *("", "x" * 5000, "\n\x00\ud800", "__import__('os')", [], {}, [[]], [1, "a"], [0, 0, 0]),
]


@pytest.mark.parametrize("make", [tower, chart, comparison])
def test_a_file_loads_back_whole(make, tmp_path):
    (tmp_path / "a.json").write_text(text := json_format.dumps(make()))
    assert json_format.dumps(load_scene(tmp_path / "a.json")) == text


def test_the_documented_columns_are_plain_lists():
    data = json.loads(json_format.dumps(tower()))
    cubes = data["layers"]["cubes"]
    assert data["version"] == 1
    assert (cubes["position"][0], cubes["size"][0]) == ([-2, 1, 1.5], [0.46] * 3)
    assert cubes["category"][:3] == ["write", "read", "both"]
    assert data["nodes"]["name"][1] == "elim/k"


def test_a_stored_file_of_version_1_opens():
    scene = load_scene(Path(__file__).with_name("version-1.json"))
    assert len(scene.layers["cubes"]) == 14
    assert scene.node(LOOP).name == "elim/k"
    assert scene.timeline.steps == 4
    assert scene.companions["grids"] == ("labels", "rings")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_windows_editor_loads(encoding, tmp_path):
    text = json.dumps(json.loads(json_format.dumps(tower("消去"))), indent=1, ensure_ascii=False)
    (tmp_path / "a.json").write_text(text, encoding, newline="\r\n")
    assert load_scene(tmp_path / "a.json").title == "消去"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", r"a\.json:1: not whole JSON"),
        (json_format.dumps(tower()).encode()[:900], "not whole JSON"),
        (b"\x89PNG\r\n\x1a\n\xff", "not a scene file"),
        (b"[" * 100_000, "not a scene file"),
        (b'{"loops": []}', "not a scene file"),
        (b'{"version": 2, "layers": {}}', "version 2.*upgrade"),
        (b'{"version": 1, "layers": {}}', "damaged scene: 'kinds' is missing"),
    ],
    ids=["empty", "cut", "binary", "deep", "other", "newer", "incomplete"],
)
def test_a_bad_file_is_named_with_its_fault(content, message, tmp_path):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(NaraViewError, match=message):
        load_scene(tmp_path / "a.json")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(json_format.MOST_BYTES + 1)
    with pytest.raises(NaraViewError, match="at most 600 MB"):
        load_scene(tmp_path / "a.json")


@pytest.mark.filterwarnings("error")
def test_a_damaged_file_is_refused_or_else_can_be_drawn_picked_and_saved(tmp_path):
    sources = [json.loads(json_format.dumps(figure)) for figure in (tower(rounds=2), chart())]
    sources.append(json.loads(json_format.dumps(comparison())) | {"scenes": sources[:]})
    loaded = 0
    with Viewer(chart(), size=(160, 120), off_screen=True) as viewer:
        for seed in range(ROUNDS):
            random = Random(seed)
            data = damaged(random.choice(sources), ODDITIES, random)
            (tmp_path / "a.json").write_text(json.dumps(data))
            try:
                figure = load_scene(tmp_path / "a.json")
            except NaraViewError:
                continue
            loaded += 1
            print("seed", seed)
            viewer.set_scene(figure, keep_camera=False)
            viewer.click(80, 60)
            viewer.save(tmp_path / random.choice(["b.png", "b.svg", "b.html", "b.glb", "b.vtp"]))
    assert 0 < loaded < ROUNDS
