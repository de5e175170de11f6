"""The structure, control-flow and source views, by their scene data."""

from itertools import combinations

import numpy as np
import pytest

import naraview
from naraview.scenes.views.structure.trips import trips_text

NEST = """\
subroutine work(a, b, n)
  real :: a(n, 9), b(n), t
  do i = 1, 3
    a(1, i) = 0
  end do
  do i = 2, n
    if (b(i) > 0) call report(b(i - 1))
    b(i) = b(i - 1)
  end do
  do i = 1, n
    t = b(i)  ! <b>text</b> $x$
    do j = 1, 2
      a(i, j) = t
    end do
  end do
end
subroutine report(x)
  print *, x
end
"""


@pytest.fixture(scope="module")
def program():
    return naraview.loads(NEST)


def at_line(scene, layer, line):
    rows = scene.layers[layer]
    return rows.take(np.array([scene.node(htg).line == line for htg in rows.htg], dtype=bool))


def test_a_parallel_body_is_spread_a_serial_one_is_not_and_a_fixable_one_is_ghosted(program):
    scene = program.structure_scene("work")
    parallel, serial, fixable = (at_line(scene, "nodes", line) for line in (4, 8, 11))
    assert len(set(parallel.position[:, 1])) == 3
    assert not parallel["ghost"].any()
    assert serial.position[:, 1].tolist() == [0]
    assert len(fixable) == 5
    assert fixable.position[~fixable["ghost"], 1].tolist() == [0]


def test_x_is_flow_and_z_is_depth(program):
    scene = program.structure_scene("work")
    x, _, z = np.array(
        [at_line(scene, "nodes", n).position[0] for n in (1, 3, 6, 10, 11, 12, 13)]
    ).T
    assert x[1] < x[2] < x[4] < x[5]
    assert [x[0], x[3]] == pytest.approx([x[1:4].mean(), x[4:6].mean()])
    assert z[0] > z[1] == z[2] == z[3] > z[4] == z[5] > z[6]


def test_nodes_are_coloured_by_kind_and_loops_name_their_verdict_and_line(program):
    scene = program.structure_scene("work")
    assert at_line(scene, "nodes", 7).category.tolist() == ["branch", "call"]
    assert {" ".join(text.split()) for text in scene.layers["labels"]["text"]} == {
        "work",
        "● i:3 \N{MULTIPLICATION SIGN}3 parallel",
        "■ i:6 serial",
        "▲ i:10 \N{MULTIPLICATION SIGN}n fixable",
        "● j:12 \N{MULTIPLICATION SIGN}2 parallel",
    }


def test_the_filter_dims_only_loops_that_hold_a_branch(program):
    scene = program.structure_scene("work", dim_branching=True)
    assert [at_line(scene, "nodes", line)["ghost"].all() for line in (3, 6, 8)] == [
        False,
        True,
        True,
    ]


def test_a_loop_without_a_branch_stands_out_inside_a_dimmed_one():
    scene = naraview.load(naraview.example("gauss.f")).structure_scene(dim_branching=True)
    dimmed = [at_line(scene, "nodes", line)["ghost"].all() for line in (31, 35, 37, 54, 55)]
    assert dimmed == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("bounds", "text"),
    [
        ("1, 10, 3", "4"),
        ("5, 1", "0"),
        ("k + 1, n + 1", "(n-k+1)"),
        ("n, 1, -1", "n"),
        ("n, n + 2", "3"),
        ("1, n, 2", "(n+1)/2"),
        ("1, n, k", "many"),
    ],
)
def test_trip_counts(bounds, text):
    loop = naraview.loads(f"subroutine s(n, k)\ndo i = {bounds}\nend do\nend").loop(line=2)
    assert trips_text(loop.node) == text


def test_the_cfg_shows_one_level_with_inner_loops_folded(program):
    scene = program.cfg_scene("work")
    assert [n for n in scene.layers["numbers"]["text"] if n] == ["1", "3", "6", "10"]
    assert "3 statements, ▲ fixable" in scene.layers["text"]["text"]


def test_cfg_arcs_end_in_arrows_carry_branch_labels_and_boxes_keep_apart(program):
    scene = program.loop(line=6).cfg_scene()
    assert sorted(scene.layers["labels"]["text"]) == ["done", "no", "yes"]
    assert scene.layers["arcs"]["arrow"].sum() == 6
    boxes = scene.layers["nodes"]
    for one, other in combinations(range(len(boxes)), 2):
        apart = np.abs(boxes.position[one] - boxes.position[other])
        assert (apart > (boxes.size[one] + boxes.size[other]) / 2).any()


def test_a_long_level_is_folded_without_losing_a_statement():
    program = naraview.loads("program p\n" + "".join(f"x = {n}\n" for n in range(2000)) + "end")
    scene = program.cfg_scene()
    assert len(scene.layers["nodes"]) < 50
    assert len(set(scene.layers["text"].htg)) == 2001


def test_the_source_view_holds_the_subtree_alone_with_its_references_marked(program):
    scene = program.loop(line=10).source_scene()
    assert scene.layers["numbers"]["text"].tolist() == [str(n) for n in range(10, 16)]
    assert "! <b>text</b> $x$" in scene.layers["text"]["text"]
    marks = scene.layers["marks"]
    assert {scene.node(htg).line for htg in marks.htg} == {11, 13}
    words = at_line(scene, "text", 11)
    left = marks.position[:, 0] - marks.size[:, 0] / 2
    assert np.abs(left - words.position[0, 0]).min() < 0.2


def test_the_whole_file_on_demand(program):
    rows = program.loop(line=3).source_scene(whole_file=True).layers["rows"]
    assert len(rows) == NEST.count("\n")
    assert rows["line"][rows.category == "cell"].tolist() == [3, 4, 5]


def test_line_ends_tabs_and_a_byte_order_mark_change_nothing():
    clean = "subroutine s(a)\nreal a(9)\ndo i = 1, 8\n        a(i + 1) = a(i)\nend do\nend\n"
    typed = "\ufeff" + clean.replace("\n", "\r\n").replace(" " * 8, "\t")
    one, other = (
        naraview.loads(t).loop(line=3).source_scene(whole_file=True) for t in (clean, typed)
    )
    assert one.layers["text"]["text"].tolist() == other.layers["text"]["text"].tolist()
    assert np.allclose(one.layers["marks"].position, other.layers["marks"].position)


@pytest.mark.parametrize("text", ["end", "subroutine s\ndo i = 1, 2\nend do\nend"])
def test_routines_and_loops_without_statements(text):
    program = naraview.loads(text)
    for view in ("structure", "cfg", "source", *["dependence"] * len(program.loops)):
        assert program.figure(view=view).title


def test_every_view_has_a_title_a_legend_and_a_node_for_each_id(program):
    for scene in program.loop(line=10).figure("all").scenes:
        assert scene.title
        assert scene.legend
        assert scene.flat or all(scene.axes)
        used = {htg for layer in scene.layers.values() for htg in layer.htg.tolist()}
        assert used - {-1} <= {node.id for node in scene.nodes}
