import re
import tracemalloc
from collections import Counter

import numpy as np
import pytest

import naraview
from naraview.analysis.trace.model import TooLarge
from tests.scenes.views import reading

VALUES = {"n": 6, "i": 1}
KINDS = ("read", "write", "both", "lifetime", "anti", "output")


@pytest.fixture(scope="module")
def loop():
    return naraview.load(naraview.example("elim.f")).loop(line=5)


def counts(scene):
    found = Counter([*scene.layers["cubes"].category, *scene.layers["bars"].category])
    return tuple(found[kind] for kind in KINDS)


def cell(scene, element):
    tiles = scene.layers["avd"]
    return tiles.position[tiles["element"] == element][0, :2]


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("statement", (70, 5, 30, 5, 4, 0)),
        ("iteration", (40, 0, 35, 0, 4, 0)),
        ("", (45, 5, 30, 5, 4, 0)),
        ("k=statement,j=together", (45, 5, 30, 5, 4, 0)),
        ("together", (12, 0, 31, 0, 0, 0)),
    ],
)
def test_elimination_counts(loop, time, expected):
    assert counts(loop.dependence_scene(values=VALUES, time=time)) == expected


def test_expansion_leaves_no_bar_through_a_plane_and_the_map_in_place(loop):
    before, after = loop.compare("expand(m)", values=VALUES).scenes
    assert counts(after) == (45, 5, 30, 5, 0, 0)
    assert (reading.crossing(before), reading.crossing(after)) == ({"m"}, set())
    assert (len(before.layers["rings"]), len(after.layers["rings"])) == (4, 0)
    assert np.allclose(cell(before, "a(3,4)"), cell(after, "a(3,4)"))
    assert np.allclose(before.layers["grids"].position, after.layers["grids"].position)


def test_each_cube_stands_over_its_own_cell(loop):
    scene = loop.dependence_scene(values=VALUES)
    cubes = scene.layers["cubes"]
    assert np.allclose(cubes.position[:, :2], [cell(scene, name) for name in cubes["element"]])
    assert len(np.unique(scene.layers["avd"].position, axis=0)) == 6 * 7 + 1
    assert set(scene.layers["avd"]["letter"]) == {"a", "m"}


def test_a_pick_names_the_element_the_iteration_and_the_statement(loop):
    scene = loop.dependence_scene(values=VALUES, time="statement")
    cubes = scene.layers["cubes"]
    (row,) = np.flatnonzero(cubes["element"] == "a(3,4)")
    assert cubes.details(row) == {"element": "a(3,4)", "iteration": "k = 3, j = 4"}
    node = scene.node(cubes.htg[row])
    assert (node.line, node.label) == (8, "A(K,J) = A(K,J) - M*A(I,J)")


def test_an_array_can_be_moved_turned_and_given_other_axes(loop):
    def along_row(place):
        scene = loop.dependence_scene(values=VALUES, place={"a": place})
        return (cell(scene, "a(1,2)") - cell(scene, "a(1,1)")).round(3).tolist()

    assert along_row(naraview.Place()) == [1, 0]
    assert along_row(naraview.Place(turn=True)) == [0, -1]
    assert along_row(naraview.Place(axes=(1, 2))) == [0, -1]
    moved = loop.dependence_scene(values=VALUES, place={"a": (0, 0)})
    assert cell(moved, "a(6,1)").tolist() == [0.5, 0.5]
    assert cell(moved, "m")[0] > 7


def test_the_places_of_a_view_reproduce_it(loop):
    view = loop.dependence_view(values=VALUES)
    again = loop.dependence_scene(values=VALUES, place=view.places)
    assert np.allclose(again.layers["cubes"].position, view.scene.layers["cubes"].position)


def test_folding_merges_cubes_but_invents_no_dependence(loop):
    scene = loop.dependence_scene(values=VALUES, fold={"a": (3, 7)})
    assert reading.touched(scene) == {"m", "a(1:3,1:7)", "a(4:6,1:7)"}
    assert len({cube[:2] for cube in reading.cubes(scene)}) == len(scene.layers["cubes"])
    assert reading.crossing(scene) == {"m"}


def test_folded_bars_that_coincide_are_drawn_once():
    text = "subroutine t(a)\nreal a(4)\ndo k = 1, 2\na = 0\nend do\nend"
    scene = naraview.loads(text).loop(line=3).dependence_scene(fold={"a": 4})
    assert reading.bars(scene) == [("a(1:4)", 0, 1, "output")]


def test_a_window_of_steps_is_a_slice_of_the_whole(loop):
    whole = loop.dependence_scene(values=VALUES)
    part = loop.dependence_scene(values=VALUES, window=(3, 6))
    assert reading.cubes(part) == [cube for cube in reading.cubes(whole) if 3 <= cube[1] <= 6]
    assert part.layers["grids"]["iteration"].tolist() == ["k = 4", "k = 5"]
    assert reading.crossing(part) == {"m"}


def test_a_window_of_iterations_keeps_counters_right():
    text = "subroutine t(a, n)\nreal a(*)\ndo i = 1, n\nk = k + i\na(k) = 0\nend do\nend"
    options = {"values": {"n": 10**6, "k": 0}, "iterations": {"i": (100, 101)}}
    scene = naraview.loads(text).loop(line=3).dependence_scene(**options)
    assert reading.touched(scene) == {"k", "a(5050)", "a(5151)"}


def test_chosen_and_inner_grids(loop):
    scene = loop.dependence_scene(values={"n": 3, "i": 1}, grids={"k": [3], "j": [2]})
    assert scene.layers["grids"]["iteration"].tolist() == ["k = 3", "j = 2", "j = 2"]
    assert len(scene.layers["rings"]) == 1


def test_filters(loop):
    def drawn(**options):
        return counts(loop.dependence_scene(values=VALUES, **options))

    assert drawn(variables=["A"]) == (40, 0, 30, 0, 0, 0)
    assert drawn(carried_only=True) == (5, 5, 0, 0, 4, 0)
    assert drawn(hide=["anti"]) == (45, 5, 30, 5, 0, 0)
    bare = loop.dependence_scene(hide=["grids", "avd"])
    assert not any(len(bare.layers[name]) for name in ("grids", "rings", "avd", "names"))


def test_an_exercise_gives_no_verdict_away(loop):
    for scene in loop.figure("all", verdicts=False).scenes:
        words = [scene.subtitle, *scene.notes, *(entry.label for entry in scene.legend)]
        for layer in scene.layers.values():
            words += [*layer.category, *(layer["text"] if "text" in layer.columns else ())]
        assert not re.search("parallel|fixable|serial|blocking|pierce", " ".join(words))


def test_a_view_answers_for_its_bars_and_steps(loop):
    view = loop.dependence_view(values=VALUES)
    anti = next(dependence for dependence in loop.dependences if dependence.kind == "anti")
    assert [node.line for node in view.ends(view.bar_of(anti))] == [8, 6]
    assert [[node.line for node in view.running(step)] for step in (0, 1)] == [[6], [8]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": {"nn": 3}}, "did you mean 'n'"),
        ({"values": {"k": 3}}, "index of this nest"),
        ({"values": {"n": 2.5}}, "whole number"),
        ({"values": {"size(z)": 2}}, "size"),
        ({"time": "fast"}, "iteration, statement, together"),
        ({"time": "q=together"}, "its loops are k, j"),
        ({"variables": ["z"]}, "no variable 'z'"),
        ({"fold": {"a": 0}}, "positive"),
        ({"place": {"a": {"axes": (1, 1)}}}, "different dimensions"),
        ({"window": (90, 99)}, "none of the steps"),
        ({"grids": {"j": []}, "time": "j=together"}, "no grid fits"),
        ({"hide": ["antti"]}, "did you mean 'anti'"),
        ({"valus": {}}, "did you mean 'values'"),
    ],
)
def test_wrong_options_are_named(loop, options, message):
    with pytest.raises(naraview.UsageError, match=message):
        loop.dependence_scene(**options)


def test_a_loop_without_trips_says_so(loop):
    scene = loop.dependence_scene(values={"n": 1, "i": 1})
    assert counts(scene) == (0,) * 6
    assert "The loop makes no trip at these values" in scene.notes


def test_a_huge_scene_is_refused_cheaply_and_both_pieces_of_advice_fit(loop):
    tracemalloc.start()
    with pytest.raises(TooLarge) as refusal:
        loop.dependence_scene(values={"n": 50_000})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    n, first, last = map(int, re.search(r"n=(\d+).*k=(\d+):(\d+)", str(refusal.value)).groups())
    assert len(loop.dependence_scene(values={"n": n}).layers["cubes"]) > 10**6
    windowed = loop.dependence_scene(values={"n": 50_000}, iterations={"k": (first, last)})
    assert len(windowed.layers["cubes"]) > 10**6


def nest(body, declared="a(n, n)"):
    text = f"subroutine s(a, n)\nreal {declared}\ndo k = 2, n\n{body}\nend do\nend\n"
    return naraview.loads(text).loop(line=3)


def test_of_very_many_variables_those_that_matter_are_drawn():
    loop = nest("".join(f"a(1, k) = x{n}\n" for n in range(40)) + "z = z * z + a(1, k)")
    assert set(loop.dependence_scene().layers["avd"]["variable"]) == {"a", "z"}
    scene = loop.dependence_scene(full=True)
    drawn = set(scene.layers["avd"]["variable"])
    assert (len(drawn), {"a", "z"} <= drawn) == (16, True)
    assert "26 of its 42 variables are not drawn" in scene.notes
    assert len(set(loop.dependence_scene(variables="*").layers["avd"]["variable"])) == 42


def test_a_comparison_shows_the_parallel_loop_that_an_interchange_brings_out():
    sheet = nest("do j = 1, n\na(j, k) = a(j, k - 1)\nend do").compare("interchange(j)")
    assert [scene.tone for scene in sheet.scenes] == ["serial", "parallel"]
    assert sheet.scenes[1].layers["iterations"]["text"][0] == "j = 1"


@pytest.mark.parametrize(
    "option", [{"window": "all"}, {"window": (1,)}, {"values": 6}, {"grids": "k"}, {"calls": "2"}]
)
def test_an_option_of_the_wrong_kind_is_named(loop, option):
    with pytest.raises(naraview.UsageError, match=f"^{next(iter(option))} takes"):
        loop.dependence_scene(**option)


def test_the_heading_and_the_legend_speak_of_what_is_drawn(loop):
    scene = loop.dependence_scene(variables="a", hide="remarks")
    assert (scene.subtitle, scene.notes) == ("The bars that cross a plane are not drawn: m", ())
    assert [entry.category for entry in scene.legend] == ["read", "both"]
    directed = loop.apply("openmp").dependence_scene()
    assert directed.subtitle == "The directive is safe: each thread has its own m"
