import numpy as np
import pytest

import naraview
from naraview.engine.layout.extents import outline
from tests.scenes.views import reading

VIEWS = ("dependence", "cfg", "structure", "statements", "iterations")
HEAD = "subroutine s(a, b, c, p, n, total)\nreal a(0:n), b(n), c(n)\ninteger p(n)\n"
CALLEE = "subroutine step(u, i)\nreal u(0:*)\ndata zero /0./\nu(i) = u(i - 1) + zero\nend\n"


def loop_of(body, before=""):
    """The loop is at line 4, and its body begins at line 5."""
    text = f"{HEAD}{before}do i = 1, n\n{body}\nend do\nend\n{CALLEE}"
    return naraview.loads(text).loops[0]


def callout(scene):
    return " ".join(" ".join(scene.layers["callout"]["text"]).split())


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "t = b(i)\na(i) = t\nc(i) = a(i-1)",
            "line 6: writes a(i) line 7: reads a(i-1) at the next 'i'",
        ),
        ("t = b(i)\nif (t < 0) exit\nc(i) = t", "jump out of the loop line 6: if (t < 0) exit"),
        ("t = b(i)\nprint *, t", "input or output line 6: print *, t"),
        ("a(p(i)) = b(i)", "line 5: may overwrite a(p(i)) at a later 'i'"),
    ],
)
def test_each_view_names_the_verdicts_own_cause_without_its_heading(body, words, view):
    loop = loop_of(body)
    assert words in callout(loop.figure(view, hide=["title"]))
    assert "callout" not in loop.figure(view, verdicts=False).layers


def test_the_headline_and_the_source_blame_a_jump_and_not_a_temporary():
    loop = loop_of("t = b(i)\nif (t < 0) exit\nc(i) = t")
    assert loop.dependence_scene().subtitle == "Line 6: control may jump out of the loop"
    source = loop.source_scene()
    assert [source.node(htg).line for htg in source.layers["blocker"].htg] == [6]


def test_blockers_are_lit_temporaries_grouped_and_inputs_counted():
    loop = loop_of("t = b(i)\nu = c(i) * t\nif (u > total) a(i) = a(i-1) * u")
    scene = loop.dependence_scene()
    cubes = scene.layers["cubes"]
    lit = {element[0] for element in cubes["element"][~cubes["ghost"]]}
    assert (lit, set(scene.layers["avd"]["variable"])) == ({"a"}, {"a", "t", "u"})
    assert "2 temporaries" in scene.layers["names"]["text"]
    assert "3 of its 6 variables are not drawn: they are only read" in scene.notes
    full = loop.dependence_scene(full=True)
    assert (len(set(full.layers["avd"]["variable"])), "callout" in full.layers) == (6, False)


def test_a_scatter_gets_dashed_bars_and_a_callee_its_name_and_line():
    assert set(loop_of("a(p(i)) = b(i)").dependence_scene().layers["may"].category) == {"output"}
    assert "(in step, source.f90:11)" in callout(loop_of("call step(a, i)").dependence_scene())


def test_two_variables_of_one_name_keep_their_own_cells_in_a_comparison():
    body = "t = zero\ncall step(a, i)\nc(i) = t"
    for scene in loop_of(body, "data zero /0./\n").compare("expand(t)", full=True).scenes:
        tiles = scene.layers["avd"]
        assert {"zero", "step::zero"} <= set(tiles["variable"])
        assert len({tuple(spot) for spot in tiles.position.tolist()}) == len(tiles)


def test_under_a_directive_each_thread_has_its_copies_and_no_bar_pierces_a_plane():
    loop = loop_of("t = b(i)\ntotal = total + t * t")
    before, after = loop.compare("openmp(reorder-floats)", values={"n": 6}).scenes
    assert (reading.crossing(before), reading.crossing(after)) == ({"t", "total"}, set())
    assert {f"total of thread {n}" for n in range(3)} <= reading.touched(after)
    assert after.layers["grids"]["iteration"][1] == "thread 1\ni = 3 to 4"
    assert len(after.layers["totals"]) == 1


def test_a_racy_directive_keeps_its_bars():
    scene = loop_of("a(i) = a(i-1)", "!$omp parallel do\n").dependence_scene()
    assert reading.crossing(scene)
    assert "data race on a" in callout(scene)


@pytest.mark.parametrize("view", ["dependence", "statements"])
def test_distribute_shows_both_halves(view):
    loop = loop_of("a(i) = a(i-1) * b(i)\nc(i) = a(i)")
    assert [s.tone for s in loop.compare("distribute", view=view).scenes] == [
        "serial",
        "serial",
        "parallel",
    ]
    halves = loop.program.figure(loop.name, view, apply="distribute")
    assert [scene.tone for scene in halves.scenes] == ["serial", "parallel"]


def test_an_index_that_an_earlier_loop_used_gets_no_sample_value():
    before = "do j = 1, n\nb(j) = 0\nend do\nm = j - 1\n"
    nest = "do i = 1, m\nt = 0\ndo j = 1, i\nt = t + b(j)\nend do\nc(i) = t\nend do\n"
    text = f"{HEAD}{before}{nest}end"
    loop = naraview.loads(text).loop(line=8)
    assert not {"i", "j"} & loop.dependence_view().values.keys()
    assert len(loop.compare("privatize(t)").scenes) == 2


def test_a_line_that_begins_a_do_and_a_loop_of_jumps_means_the_do():
    text = f"{HEAD}10 do i = 1, n\nb(i) = b(i) / 2\nend do\nif (b(1) > 1) goto 10\nend"
    assert naraview.loads(text).loop(line=4).index == "i"


@pytest.mark.parametrize(
    ("view", "layer"), [("cfg", "nodes"), ("statements", "nodes"), ("source", "rows")]
)
def test_a_long_body_is_folded_around_its_blocker(view, layer):
    filler = "".join(f"c(i) = c(i) + {n}\n" for n in range(60))
    loop = loop_of(f"{filler}a(i) = a(i-1)\n{filler}b(i) = 0")
    folded, full = (loop.figure(view, full=full) for full in (False, True))
    assert len(folded.layers[layer]) < 25 < 120 < len(full.layers[layer])
    assert 65 in {folded.node(htg).line for htg in folded.layers[layer].htg}


def test_the_statements_view_lights_the_cycle_alone():
    scene = loop_of("w = b(i)\nt = w + a(i-1)\na(i) = sqrt(t)\nc(i) = 2 * a(i)").statements_scene()
    nodes = scene.layers["nodes"]
    assert [scene.node(htg).line for htg in nodes.htg[nodes.category == "serial"]] == [6, 7]
    assert scene.subtitle == "Cycles of dependences hold 2 of its 4 statements"
    assert sorted(scene.layers["labels"]["text"]) == ["a", "a, to a later iteration", "t", "w"]


def test_all_views_add_the_one_that_suits_the_loop():
    titles = [
        loop_of(body).figure("all").scenes[4].title for body in ("a(i) = a(i-1)", "print *, i")
    ]
    assert [title.split()[0] for title in titles] == ["Iterations", "Statements"]


def test_a_race_is_drawn_on_the_loop_that_carries_it():
    nest = "do concurrent (i = 1:n, j = 1:n)\nb(i) = b(i) + c(j)\nend do\n"
    line = HEAD.count("\n") + 1
    scene = naraview.loads(f"{HEAD}{nest}end").figure(f"source.f90:{line}")
    assert "race on b" in scene.layers["callout"]["text"][0]
    assert "at the next 'j'" in scene.layers["callout"]["text"][0]
    assert scene.layers["iterations"]["text"][0] == "j = 1"
    assert len(scene.layers["rings"])


def test_a_reduction_over_unknown_elements_comes_before_a_temporary():
    body = "do i = 1, n\nk = int(c(i))\nb(k) = b(k) + 1\nend do\n"
    scene = naraview.loads(f"{HEAD}{body}end").loops[0].dependence_scene()
    assert "needs reduction(+:b)" in scene.layers["callout"]["text"][0]
    assert len(scene.layers["may"])


def test_a_small_figure_gives_most_of_its_height_to_the_data():
    scene = naraview.load(naraview.example("gauss.f")).loop(line=54).dependence_scene()
    with naraview.Viewer(scene, size=(480, 340), off_screen=True) as viewer:
        panel = viewer.picture().panels[0]
    down = panel.projection.pixels(outline(panel.scene))[:, 1]
    assert np.ptp(down) > 0.55 * 340
    assert "callout" in [note.source[0] for note, _ in panel.notes]


@pytest.mark.parametrize("view", VIEWS)
def test_a_nest_that_calls_its_own_routine_is_drawn(view):
    nest = "for (int i = 0; i < n; i++) for (int j = 0; j < 2; j++) { a[i] += j; f(a, n - 1); }"
    loop = naraview.loads(f"void f(double *a, int n) {{\n{nest}\n}}", "f.c").loops[0]
    assert len(loop.figure(view).layers["callout"])


def test_a_plane_whose_index_is_unknown_is_counted():
    text = "subroutine s(a, m)\nreal a(*)\nexternal m\ndo j = m(1), m(2)\na(1) = a(2)\n"
    scene = naraview.loads(text + "end do\nend\n").loops[0].dependence_scene()
    assert scene.layers["iterations"]["text"][:2].tolist() == ["iteration 1", "iteration 2"]


def test_the_leader_passes_between_the_columns():
    layers = loop_of("a(i) = a(i - 1)").dependence_scene().layers
    leader, cubes = layers["leader"], layers["cubes"]
    upright = leader.position[~leader["vector"][:, :2].any(axis=1), 0]
    assert np.abs(upright[:, None] - cubes.position[:, 0]).min() > 0.4


def test_the_time_axis_passes_left_of_a_long_callout():
    body = "c(p(i) + n - n + n - n + n - n + 1) = c(p(i) + n - n + n - n + n - n + 2) + b(i)"
    with naraview.Viewer(loop_of(body).dependence_scene(), off_screen=True) as viewer:
        panel = viewer.picture().panels[0]
    axis = panel.axes[-1]
    words = next(rect for note, rect in panel.notes if note.source == ("callout", 0))
    assert words.left > (panel.projection.pixels(axis.ends) + axis.offset)[0, 0]
