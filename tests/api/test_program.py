import shutil
import subprocess
import sys

import pytest

import naraview
from naraview.api.story import demo_figures
from tests.scenes.views import reading


@pytest.fixture(scope="module")
def gauss():
    return naraview.load(naraview.example("gauss.f"))


def test_a_loop_is_found_by_line_place_and_name(gauss):
    loop = gauss.loop(line=54)
    assert gauss.loop(loop.name) == gauss.loop(f"{loop.file}:55") == loop
    assert (loop.index, loop.depth, loop.verdict) == ("k", 2, "fixable")
    assert [(remedy.kind, remedy.variable) for remedy in loop.remedies] == [("private", "m")]
    assert (loop.outer.line, [inner.line for inner in loop.inner]) == (31, [56])


def test_a_line_outside_any_loop_lists_the_loops(gauss):
    with pytest.raises(naraview.UsageError, match="lines 18, 20, 24"):
        gauss.loop(line=13)


def test_apply_gives_a_new_program_and_keeps_the_old(gauss):
    loop = gauss.loop(line=54)
    after = loop.apply("expand(m)")
    assert (loop.verdict, after.verdict) == ("fixable", "parallel")
    assert after.program.texts != gauss.texts


def test_reading_options_reach_the_front_end(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/size.h").write_text("real :: a(9)\n")
    text = "subroutine s(a)\ninclude 'size.h'\ndo i = 1, 8\na(i + GAP) = a(i)\nend do\nend\n"
    (tmp_path / "s.F90").write_text(text)
    for gap, verdict in enumerate(["parallel", "serial"]):
        program = naraview.load(
            tmp_path / "s.F90", include=tmp_path / "include", define={"GAP": gap}
        )
        assert [loop.verdict for loop in program.loops] == [verdict]


def test_a_missing_file_is_an_error():
    with pytest.raises(naraview.NaraViewError, match="nowhere"):
        naraview.load("nowhere.f")


def test_verdicts_and_scenes_need_no_vtk():
    code = (
        "import naraview, sys;"
        "naraview.load(naraview.example('elim.f')).loop(line=5).figure('all');"
        "print(sorted({'vtkmodules', 'PySide6', 'numba'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_demo_tells_the_story():
    figures = dict(demo_figures())
    before, after = figures["6-expand-m"].scenes
    assert len(before.layers["rings"]) == len(before.layers["grids"]) - 1 >= 4
    assert (reading.crossing(before), reading.crossing(after)) == ({"m"}, set())
    solid = [
        figures[name].layers["nodes"]["ghost"].sum()
        for name in ("1-structure", "7-structure-after")
    ]
    assert solid[1] < solid[0]
    pierced = [
        bool(reading.crossing(figures[n]))
        for n in ("stencil", "wavefront", "reduction", "recurrence")
    ]
    assert pierced == [False, True, True, True]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gauss.f", "Solved 100 equations, error"),
        ("stencil.f90", "Temperature"),
        ("wavefront.f90", "both orders agree: T"),
        ("reduction.f90", f"Sum:{sum(7 * i % 11 for i in range(1, 1001)):8.1f}; largest: 10.0"),
        ("recurrence.f90", "25.000"),
    ],
)
def test_the_examples_compile_and_run(tmp_path, name, expected):
    shutil.copy(naraview.example(name), tmp_path)
    subprocess.run(["gfortran", "-fcheck=all", name], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"], text=True)
    assert expected in printed
    assert name != "gauss.f" or float(printed.split()[-1]) < 1e-10
