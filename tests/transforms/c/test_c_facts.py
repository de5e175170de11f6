import pytest

import naraview

ROWS = """void sor(double **p, int n) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      p[i][j] = p[i - 1][j] + p[i][j - 1];
}
"""


def test_steps_go_by_a_stated_noalias_and_are_refused_without_it():
    steps = ("skew(j)", "interchange(j)")
    with pytest.raises(naraview.NaraViewError, match="dependence on 'p'"):
        naraview.loads(ROWS, "s.c").loops[0].apply(*steps)
    after = naraview.loads(ROWS, "s.c", assume=["noalias(p)"]).loops[0].apply(*steps)
    assert [loop.verdict for loop in after.program.loops] == ["serial", "parallel"]
