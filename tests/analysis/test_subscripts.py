"""Long bodies and flattened subscripts, against the elements that the iterations really touch."""

import random
from itertools import product

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text


def outer_verdict(text, name):
    analysis = Analysis(project_from_text(text, name))
    return analysis.report(analysis.loops()[0])


def iterations_meet(touches):
    """Each touch is an iteration, an element, and whether it is written."""
    by_element = {}
    for iteration, element, write in touches:
        by_element.setdefault(element, []).append((iteration, write))
    return any(
        len({i for i, _ in some}) > 1 and any(write for _, write in some)
        for some in by_element.values()
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_long_body_is_parallel_just_if_no_iterations_meet(seed):
    rng = random.Random(seed)
    stride, reach = rng.choice([(6, 6), (6, 7), (4, 5), (1, 2)])

    def subscripts():
        return f"{stride}*i + {rng.randrange(reach)}", f"k + {rng.randrange(12)}"

    statements = [(subscripts(), subscripts()) for _ in range(rng.randint(5, 9))]
    body = "".join("a({}, {}) = a({}, {})\n".format(*left, *right) for left, right in statements)
    text = f"subroutine s(a, m, n, k)\nreal a(0:m, 0:*)\ndo i = 0, n\n{body}end do\nend"
    touches = [
        (i, tuple(eval(each, {"i": i, "k": 0}) for each in side), side is sides[0])
        for i in range(4)
        for sides in statements
        for side in sides
    ]
    assert outer_verdict(text, "s.f90").verdict == (
        "serial" if iterations_meet(touches) else "parallel"
    )


def flattened_nest(rng):
    sizes = [rng.choice([name, name, name, f"({name} + 2)"]) for name in "mn"]
    ends = [size + rng.choice(["", "", "", " - 1", " + 1"]) for size in sizes]
    starts = [rng.choice("0001") for _ in sizes]

    def subscript(most):
        j, k = (f"({index} + {rng.choice([0, 0, 0, most, -most])})" for index in "jk")
        return f"(i*{sizes[0]} + {j})*{sizes[1]} + {k}"

    written, read = subscript(0), subscript(1)
    text = f"""void s(float *a, int l, int m, int n) {{
      for (int i = 0; i < l; i++)
        for (int j = {starts[0]}; j < {ends[0]}; j++)
          for (int k = {starts[1]}; k < {ends[1]}; k++) a[{written}] = a[{read}];
    }}"""

    def meets(**at):
        ranges = [range(int(a), eval(b, {}, at)) for a, b in zip(starts, ends, strict=True)]
        return iterations_meet(
            (i, eval(each, {}, at | {"i": i, "j": j, "k": k}), write)
            for i, j, k in product(range(3), *ranges)
            for each, write in ((written, True), (read, False))
        )

    return text, meets


def test_flattened_subscripts_are_approved_only_where_no_iterations_meet():
    outcomes = []
    for seed in range(40):
        text, meets = flattened_nest(random.Random(seed))
        report = outer_verdict(text, "s.c")
        truth = any(meets(m=m, n=n) for m, n in product(range(-3, 6), repeat=2))
        assert not (report.verdict.approved and truth)
        outcomes.append((report.verdict, truth))
    assert ("serial", False) not in outcomes
    assert outcomes.count(("parallel", False)) >= 0.7 * sum(not truth for _, truth in outcomes) > 5


def test_sizes_that_are_not_followed_still_flatten():
    text = """int size(void);
    void s(float *a) {
      int l = size(), m = size(), n = size();
      for (int i = 0; i < l; i++)
        for (int j = 0; j < m; j++)
          for (int k = 0; k < n; k++) a[(i*m + j)*n + k] = 1;
    }"""
    assert outer_verdict(text, "s.c").verdict == "parallel"


@pytest.mark.parametrize(("parts", "places"), [*product(("p", "p + 1"), ("w / p", "w / p + 1"))])
def test_a_row_that_is_cut_into_equal_parts(parts, places):
    text = f"""void f(float *a, int m, int n, int w, int p) {{
      for (int b = 0; b < m; b++) for (int t = 0; t < n; t++)
        for (int h = 0; h < {parts}; h++) for (int i = 0; i < {places}; i++)
          a[b*n*w + t*w + h*(w / p) + i] = b;
    }}"""
    counts = [eval(each.replace("/", "//"), {"w": 6, "p": 3}) for each in (parts, places)]
    touches = [
        (b, (b * 2 + t) * 6 + h * 2 + i, True)
        for b, t, h, i in product(*map(range, (2, 2, *counts)))
    ]
    assert outer_verdict(text, "f.c").verdict.approved != iterations_meet(touches)
