"""Whatever is typed as a step, it is applied, refused or explained."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naraview
from naraview.transforms import TRANSFORMATIONS

C = """
void smooth(int n, double a[n][n]) {
  double m;
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) { m = a[i - 1][j]; a[i][j] += m; }
}
"""
NAMES = ["m", "M", "a", "i", "j", "k", "n", "t", "zz", "a%b", "$", "reorder-floats", "é", ""]
NUMBERS = ["0", "1", "-1", "+2", "32", "999999", "-999999", "9" * 30, "1.5", "\u0663"]
ARGUMENTS = st.lists(st.sampled_from(NAMES + NUMBERS), max_size=3).map(", ".join)
CALLS = st.builds("{}({})".format, st.sampled_from(list(TRANSFORMATIONS)), ARGUMENTS)
STEPS = CALLS | CALLS.map(str.upper) | st.sampled_from(list(TRANSFORMATIONS)) | st.text(max_size=12)


@pytest.fixture(scope="module")
def loops():
    fortran = naraview.load(naraview.example("elim.f"), naraview.example("wavefront.f90"))
    return fortran.loops + naraview.loads(C, "smooth.c").loops


@settings(max_examples=400)
@given(data=st.data(), steps=st.lists(STEPS, min_size=1, max_size=2))
def test_any_step_gives_readable_text_or_a_message(loops, data, steps):
    loop = loops[data.draw(st.integers(0, len(loops) - 1))]
    try:
        result = loop.apply(*steps).program.problems
    except naraview.NaraViewError as error:
        result = [] if "would not be readable" not in str(error) else [error]
    assert result == []
