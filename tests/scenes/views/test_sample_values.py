"""The pictures that nobody gave values for."""

import pytest

import naraview
from naraview.analysis.trace.model import TooLarge
from tests.scenes.views import reading

FLAT = """struct Grid { float *m; int nRows, nCols; };
void fill(struct Grid *g, int *Last, int n) {
  float t;
  for (int i = 0; i < Last[0]; i++)
    for (int j = 0; j < n; j++) {
      t = i;
      g->m[i * g->nCols + j] = t;
    }
}"""


def test_the_extents_of_a_flattened_array_keep_its_elements_apart():
    scene = naraview.loads(FLAT, "g.c").loops[0].dependence_scene()
    written = [element for element, _, kind in reading.cubes(scene) if kind == "write"]
    assert len(written) == len(set(written)) >= 12
    assert "Last[0] = " in scene.notes[0]


def test_a_value_may_be_named_in_any_case():
    loop = naraview.loads(FLAT, "g.c").loops[0]
    scene = loop.dependence_scene(values={"last[0]": 2, "n": 3})
    assert len(reading.touched(scene, "write")) == 6


def test_a_nest_of_constant_size_is_cut_until_its_cubes_can_be_told_apart():
    loop = naraview.loads("""real a(65, 49, 11), b(65, 49, 11)
    do k = 1, 11
      do j = 1, 49
        do i = 1, 65
          t = b(i, j, k)
          a(i, j, k) = t
        end do
      end do
    end do
    end""").loops[0]
    scene = loop.dependence_scene(full=True)
    assert 100 < len(reading.cubes(scene)) <= 600
    assert "t" in reading.crossing(scene)


def test_an_endless_inner_loop_is_refused_with_values_that_fit():
    text = "k = 1\ndo i = 1, 2\ndo while (k < n)\nk = k + 1\nend do\nend do\nend"
    with pytest.raises(TooLarge, match=r"Try --set n=\d{4,5}$"):
        naraview.loads(text).loops[0].dependence_scene(
            values={"n": 10**9, "k": 1}, iterations={"*": None}
        )


def test_an_element_behind_two_pointers_is_named_as_the_source_names_it():
    text = """struct A { double *u; }; struct S { struct A *at; };
    void f(struct S *s) { for (int i = 0; i < 2; i++) s->at->u[i] = 1; }"""
    scene = naraview.loads(text, "s.c").loops[0].dependence_scene()
    assert reading.touched(scene, "write") == {"s->at->u[0]", "s->at->u[1]"}
