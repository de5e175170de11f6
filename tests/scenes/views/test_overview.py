import subprocess
from itertools import combinations

import numpy as np
import pytest

import naraview

LIBRARY = """\
subroutine scale(a)
real a(3000)
do i = 1, 3000
  a(i) = a(i) * 2
end do
end
subroutine sweep(a)
real a(3000)
do i = 2, 1001
  a(i) = a(i - 1) * 2
end do
end
"""
MAIN = "program p\nreal a(3000)\na = 0\n"
MAIN += "do it = 1, 50\ncall scale(a)\ncall sweep(a)\nend do\nprint *, a(1)\nend\n"


def widths(scene):
    boxes = scene.layers["boxes"]
    return dict(zip(boxes["name"], boxes.size[:, 0] / boxes.size[:, 0].max(), strict=True))


def leads(scene):
    return [text for text in scene.layers["next"]["text"] if " in " in text]


def test_widths_follow_work_and_the_leads_pass_over_the_time_loop():
    program = naraview.loads(LIBRARY + MAIN)
    scene = program.overview_scene()
    work = [program.loop(name).report.work for name in ("scale/i", "sweep/i")]
    assert widths(scene)["i:3"] == pytest.approx(work[0] / sum(work), abs=0.02)
    assert leads(scene) == ["① source.f90:3 in scale", "② source.f90:9 in sweep"]
    assert scene.subtitle.startswith(f"Estimated: {work[0] / sum(work):.0%} can run in parallel")
    assert "estimated" in scene.notes[0]
    assert program.loop("sweep/i").node.id in scene.layers["boxes"].htg


def test_a_runs_counts_set_the_widths(tmp_path):
    text = LIBRARY + MAIN.replace("call scale", "if (it == 1) call scale")
    (tmp_path / "p.f90").write_text(text)
    build = "gfortran --coverage p.f90 -o p && ./p && gcov *.gcda"
    subprocess.run(build, shell=True, cwd=tmp_path, check=True, capture_output=True)
    scene = naraview.load(tmp_path / "p.f90", counts=tmp_path).overview_scene()
    assert widths(scene)["sweep"] > 0.9
    assert "measured" in scene.notes[0]


def test_a_library_is_ranked_by_its_entry_points():
    scene = naraview.loads(LIBRARY).overview_scene()
    boxes = scene.layers["boxes"]
    assert boxes["name"][boxes.position[:, 1] == 0].tolist() == ["scale", "sweep"]


def test_recursion_ends():
    calls = "".join(
        f"recursive subroutine {one}(a)\nreal a(9)\n"
        f"do i = 2, 9\na(i) = a(i-1)\nend do\ncall {other}(a)\nend\n"
        for one, other in ("fg", "gf")
    )
    assert len(leads(naraview.loads(calls).overview_scene())) == 2


def test_of_many_routines_the_small_are_folded_and_no_names_overlap():
    small = "".join(f"subroutine r{n}(a)\nreal a(9)\na(1) = a(2) + 1\nend\n" for n in range(2000))
    scene = naraview.loads(LIBRARY + small).overview_scene()
    boxes = scene.layers["boxes"]
    assert (len(boxes), "2,000 smaller" in boxes["name"]) == (5, True)
    for one, other in combinations(range(len(boxes)), 2):
        apart = np.abs(boxes.position[one] - boxes.position[other])
        assert (apart > (boxes.size[one] + boxes.size[other]) / 2).any()


def test_a_loop_whose_directive_is_in_doubt_stands_for_the_loops_inside_it():
    text = LIBRARY + MAIN.replace("do it", "!$omp parallel do\ndo it")
    scene = naraview.loads(text).overview_scene()
    assert leads(scene) == ["① source.f90:17 in p"]
    assert "0% can run in parallel" in scene.subtitle


def test_each_listed_number_is_in_the_chart_however_small_its_loop():
    tiny = "subroutine tiny(a)\nreal a(99)\ndo i = 2, 36\na(i) = a(i - 1) * 2\nend do\nend\n"
    for text in (LIBRARY + tiny, LIBRARY + tiny + MAIN.replace("end do", "call tiny(a)\nend do")):
        scene = naraview.loads(text).overview_scene()
        assert leads(scene)[2].endswith("in tiny")
        assert scene.layers["tags"]["text"].tolist() == ["③"]


def test_a_name_is_left_out_before_it_is_cut_to_a_stub():
    calls = "".join(
        f"subroutine quite_a_long_name_{n}(a)\nreal a({n * 20})\na = 1\nend\n" for n in range(1, 12)
    )
    names = naraview.loads(calls).overview_scene().layers["names"]["text"]
    assert "" in names
    assert min(len(name) for name in names if name.endswith("…")) > 8


def test_the_listed_share_is_that_of_the_bar():
    nest = "real a(99, 99)\ndo j = 2, 99\ncall other()\ndo i = 1, 99\n"
    nest += "a(i, j) = a(i, j - 1)\nend do\nend do\nend\n"
    scene = naraview.loads(nest).overview_scene()
    assert any(row.startswith("100% of the work, ") for row in scene.layers["next"]["text"])


def test_a_loop_with_a_safe_directive_is_not_called_fixable():
    text = "real a(999)\n!$omp parallel do private(t)\ndo i = 1, 999\nt = a(i)\na(i) = t * t\n"
    scene = naraview.loads(text + "end do\nend\n").overview_scene()
    assert "● parallel: its directive is safe" in scene.layers["next"]["text"]
    assert "fixable" not in scene.layers["boxes"].category
