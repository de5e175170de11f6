"""What `parallelize` writes is audited safe, and no longer once its test is spoilt."""

from dataclasses import replace
from functools import cache

import pytest

import naraview
from tests.soak.generator import FEATURES, recipe_for
from tests.soak.trials import OPTIONS, audits_of
from tests.transforms.programs import rewritten


@cache
def recipes():
    """The first programs that have one feature alone."""
    found = {}
    for recipe in map(recipe_for, range(6000)):
        if len(recipe.features) == 1:
            found.setdefault((recipe.language, *recipe.features), []).append(recipe)
    return found


def saved(folder, texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name.rpartition("/")[2]).write_text(text)
    return naraview.load(folder, cache=False)


def parallelized(folder, recipe):
    return naraview.parallelize(saved(folder, replace(recipe, steps=()).files()), **OPTIONS).texts


@pytest.mark.parametrize("language", FEATURES)
def test_each_feature_is_audited_safe(tmp_path, language):
    audits = []
    for (own, name), some in recipes().items():
        if own == language:
            audits += audits_of(saved(tmp_path / name, parallelized(tmp_path / name, some[0])))
    assert len(audits) > 30
    assert [each.findings for each in audits if each.status != "safe"] == []


@pytest.mark.parametrize(
    ("feature", "old", "new"),
    [
        ("permuted", "_repeats == 0", "_repeats == 1"),
        ("permuted", "_repeats = 1;", "_repeats = 0;"),
        ("permuted", "free(at_owner);", "at[1] = at[0];"),
        ("permuted", "free(at_owner);", "at_repeats = 0;"),
        ("permuted", "i < n; i++) {\n    if", "i < n - 1; i++) {\n    if"),
        ("sliced", "_repeats = 1;", "_repeats = 0;"),
        ("sliced", "(from[i] < l_high", "(from[i] + 1 < l_high"),
        ("sliced", "(from[i] < l_high", "(from[i] > l_high"),
        ("sliced", "_high = from[i + 1]", "_high = from[i]"),
        ("sliced", "#pragma omp parallel for if", "from[1] = 0;\n#pragma omp parallel for if"),
        ("set_if_large", "m >= 2", "m >= 1"),
        ("set_if_large", "m >= 2", "m >= 2 || n > 5"),
    ],
)
def test_a_spoilt_test_is_noticed(tmp_path, feature, old, new):
    for number, recipe in enumerate(recipes()["c", feature]):
        texts = parallelized(folder := tmp_path / str(number), recipe)
        if any(old in text for text in texts.values()):
            break
    assert {each.status for each in audits_of(saved(folder, texts))} == {"safe"}
    spoilt = {name: text.replace(old, new) for name, text in texts.items()}
    assert {each.status for each in audits_of(saved(folder, spoilt))} - {"safe"}


@pytest.mark.parametrize(("bounds", "after"), [("lo:hi", ""), ("hi", ""), ("lo:hi", "print *, v")])
def test_a_heap_copy_keeps_the_bounds_that_a_callee_expects(tmp_path, bounds, after):
    text = f"""module m
integer lo, hi
contains
subroutine rotate(v, a, b)
integer a, b
real v({bounds}, 3)
v(a:b, 2) = v(a:b, 2) + v(a:b, 3)
end subroutine
subroutine sweep(x, n, a, b)
integer a, b
real x({bounds}, 3, n), v({bounds}, 3)
do j = 1, n
v(a:b, :) = x(a:b, :, j)
call rotate(v, a, b)
x(a:b, :, j) = v(a:b, :)
end do
{after}
end subroutine
end module
"""
    new = rewritten(tmp_path, {"m.f90": text})
    assert "private(v_own)" in new["m.f90"]
    assert [each.status for each in audits_of(saved(tmp_path / "new", new))] == ["safe"]


@pytest.mark.parametrize(
    ("declaration", "first", "second"),
    [("real w(2)", "w(1)", "w(2)"), ("type t\nreal x, y\nend type\ntype(t) w", "w%x", "w%y")],
)
def test_a_later_firstprivate_shows_no_loss_of_parts_that_it_sets_again(
    tmp_path, declaration, first, second
):
    loop = f"do i = 1, 9\n{first} = i\na(i) = {first} + {second}\nend do\n"
    body = f"!$omp do firstprivate(w)\n{loop}" * 2
    text = f"{declaration}\nreal a(9)\n{second} = 1\n"
    text += f"!$omp parallel\n{body}!$omp end parallel\nprint *, a\nend\n"
    assert {each.status for each in audits_of(saved(tmp_path, {"p.f90": text}))} <= {
        "safe",
        "unproven",
    }
