import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import naraview
from naraview.scenes.theme import THEMES, theme_named

ELIM = naraview.example("elim.f")
SIX = ("--set", "n=6", "--set", "i=1")


@pytest.fixture
def render(cli, tmp_path):
    """Run `render`, and read the scene file back."""

    def call(*arguments):
        outcome = cli("render", *arguments, "-o", tmp_path / "out.json")
        assert (outcome.status, outcome.err) == (0, "")
        return naraview.load_scene(tmp_path / "out.json")

    return call


@pytest.mark.parametrize("target", [f"{ELIM}:5", f"{ELIM}:6", f"{ELIM}:elim/k"])
def test_a_loop_gives_its_dependence_view(render, target):
    scene = render(target, *SIX, "--time", "statement")
    assert Counter(scene.layers["cubes"].category) == {"read": 70, "write": 5, "both": 30}


def test_a_stable_name_alone_is_looked_for_in_the_working_folder(render, tmp_path, monkeypatch):
    shutil.copy(ELIM, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert render("elim/k/j").title == "elim: DO 10 J = I+1, N+1"


def test_a_file_gives_its_structure_and_all_gives_five_views(render):
    assert render(ELIM).title == "Program structure of elim"
    assert len(render(f"{ELIM}:5", "--view", "all").scenes) == 5


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--time k=statement,j=iteration", {"time": {"k": "statement", "j": "iteration"}}),
        ("--grid k=3,4,j", {"grids": {"k": [3, 4], "j": []}}),
        ("--grid none", {"grids": {}}),
        ("--place A=-9,2.5,turn", {"place": {"a": naraview.Place(-9, 2.5, turn=True)}}),
        ("--axes a=1,2", {"place": {"a": naraview.Place(axes=(1, 2))}}),
        ("--fold a=2x3", {"fold": {"a": (2, 3)}}),
        ("--fold 2", {"fold": {"a": 2}}),
        ("--window 2:5", {"window": (2, 5)}),
        ("--window k=3:4", {"iterations": {"k": (3, 4)}}),
        ("--only m", {"variables": ["m"]}),
        ("--carried", {"carried_only": True}),
        ("--hide anti,avd", {"hide": ["anti", "avd"]}),
        ("--no-verdicts", {"verdicts": False}),
    ],
)
def test_each_control_has_a_flag(render, flags, options):
    def summary(scene):
        places = {name: layer.position.round(2).tolist() for name, layer in scene.layers.items()}
        return scene.subtitle, {name: own for name, own in places.items() if own}

    loop, values = naraview.load(ELIM).loop(line=5), {"n": 6, "i": 1}
    drawn = summary(render(f"{ELIM}:5", "--set", "N=6,I=1", *flags.split()))
    assert drawn == summary(loop.dependence_scene(values=values, **options))
    assert drawn != summary(loop.dependence_scene(values=values))


def test_compare_draws_both_under_one_camera_and_leaves_the_source_alone(render):
    text = ELIM.read_bytes()
    sheet = render(f"{ELIM}:5", "--apply", "expand(m)", "--compare")
    assert sheet.linked
    assert [len(scene.layers["rings"]) for scene in sheet.scenes] == [4, 0]
    assert ELIM.read_bytes() == text


def test_further_sources_supply_callees(render, tmp_path):
    (tmp_path / "a.f90").write_text(
        "subroutine s(a)\nreal a(3)\ndo i=1,3\ncall z(a(i))\nend do\nend"
    )
    (tmp_path / "z.f90").write_text("subroutine z(x)\nx = 0\nend")
    assert len(render(f"{tmp_path}/a.f90:3").layers["slabs"]) == 3
    assert len(render(f"{tmp_path}/a.f90:3", tmp_path / "z.f90").layers["cubes"]) == 3


@pytest.mark.parametrize("theme", THEMES)
def test_all_views_are_drawn_in_each_theme(cli, tmp_path, theme):
    out = tmp_path / "all.png"
    arguments = ("--view", "all", "--theme", theme, "--size", "900x700", "-o", out)
    assert cli("render", f"{ELIM}:5", *arguments).status == 0
    pixels = np.asarray(Image.open(out).convert("RGB")).astype(int)
    for half in np.split(pixels, 2):
        for quarter in np.split(half, 2, axis=1):
            ink = np.abs(quarter[70:-50] - theme_named(theme).colour("sky")).sum(axis=2) > 150
            assert ink.sum() > 300


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.f:3"], 1, "missing.f"),
        ([f"{ELIM}:400"], 2, "400"),
        ([f"{ELIM}:elim/kk"], 2, "did you mean"),
        ([f"{ELIM}:5", "--set", "n"], 2, "write it as n=6"),
        ([f"{ELIM}:5", "--place", "a=left"], 2, "a=0,8"),
        ([f"{ELIM}:5", "--compare"], 2, "needs a step"),
        ([f"{ELIM}:5", "--apply", "expand(a)"], 1, "expand"),
        ([f"{ELIM}:5", "--set", "n=30000"], 1, "--set n="),
    ],
)
def test_faults_are_messages_and_write_nothing(cli, tmp_path, arguments, status, message):
    outcome = cli("render", *arguments, "-o", tmp_path / "out.json")
    assert outcome.status == status
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_a_saved_scene_is_drawn_at_a_width_alone_with_no_room_to_spare(cli, tmp_path):
    scene, picture = tmp_path / "a.json", tmp_path / "a.png"
    assert cli("render", f"{ELIM}:5", "--view", "source", "-o", scene).status == 0
    options = "--size", "8.5cm", "--theme", "paper"
    assert cli("render", scene, "-o", picture, *options).status == 0
    inked = np.asarray(Image.open(picture).convert("L")) < 250
    rows = np.flatnonzero(inked.any(axis=1))
    assert inked.shape[1] == round(8.5 / 2.54 * 300)
    assert np.diff([0, *rows, len(inked)]).max() < 60
    assert cli("render", scene, "-o", picture, "--view", "cfg").status == 2
