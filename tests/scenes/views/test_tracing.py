"""What the dependence view makes of each kind of statement."""

import pytest

import naraview
from tests.scenes.views import reading


def view_of(body, declarations="real :: a(20), b(20), s", rest="", **options):
    text = f"subroutine t(a, b, n)\n{declarations}\n{body}\nend\n{rest}"
    return naraview.loads(text).loops[0].dependence_view(full=True, **options)


def scene_of(*parts, **options):
    return view_of(*parts, **options).scene


def ghosts(scene):
    cubes = scene.layers["cubes"]
    return set(cubes["element"][cubes["ghost"]])


def test_a_branch_on_data_ghosts_its_accesses_and_a_branch_on_an_index_is_decided():
    body = "do i = 1, 2\nif (a(i) > 0) b(i) = 0\nif (i == 2) s = 1\na(i) = 1\nend do"
    scene = scene_of(body)
    assert ghosts(scene) == {"b(1)", "b(2)"}
    assert [element for element, *_ in reading.cubes(scene)].count("s") == 1


def test_what_follows_an_exit_that_data_decides_only_may_happen():
    inner = "do j = 1, 3\nb(j) = 0\nif (j > 1 .and. s > 0) exit\nend do"
    scene = scene_of(f"do i = 1, 2\n{inner}\na(i) = a(j)\nend do")
    assert ghosts(scene) - {"s"} == {"b(3)"}
    assert [kind for *_, kind in reading.cubes(scene, "slabs")] == ["read", "read"]


def test_an_indirect_subscript_is_a_slab_and_never_an_element():
    scene = scene_of("do i = 1, 3\na(idx(i)) = b(i)\nend do", "real a(9), b(9)\ninteger idx(9)")
    assert reading.touched(scene, "write") == set()
    assert reading.cubes(scene, "slabs") == [("some element of a", n, "write") for n in range(3)]
    assert scene.layers["slabs"]["ghost"].all()
    assert scene.layers["slabs"].size[0, 0] == pytest.approx(9, abs=0.2)


def test_many_slabs_become_one_box():
    body = "do i = 1, n\ns = a(idx(i))\na(idx(i)) = 0\nend do"
    scene = scene_of(body, "real a(9), b\ninteger idx(99)", values={"n": 50})
    assert scene.layers["slabs"].category.tolist() == ["both"]
    assert scene.layers["slabs"].size[0, 2] > 99 * scene.timeline.pitch


def test_a_counter_that_data_moves_leaves_later_elements_unknown():
    scene = scene_of(
        "k = 1\ndo i = 1, 3\nb(k) = 0\nif (a(i) > 0) k = k + 1\nend do", values={"k": 1}
    )
    assert [cube[0] for cube in reading.cubes(scene) if cube[0].startswith("b")] == ["b(1)"]
    assert len(scene.layers["slabs"]) == 2


def test_a_stride_from_an_argument_is_followed():
    body = "do i = 1, n\na(ix) = 0\nix = ix + inc\nend do"
    scene = scene_of(body, values={"n": 3, "ix": 9, "inc": -4})
    assert reading.touched(scene, "write") == {"a(9)", "a(5)", "a(1)"}


def test_division_truncates_and_mod_keeps_the_sign():
    body = "do i = -3, -1\na(i / 2) = b(mod(i, 2))\nend do"
    scene = scene_of(body, "real a(-5:5), b(-5:5)")
    assert [(e, step) for e, step, _ in reading.cubes(scene)] == [
        *[("a(-1)", 0), ("a(-1)", 1), ("a(0)", 2)],
        *[("b(-1)", 0), ("b(-1)", 2), ("b(0)", 1)],
    ]


def test_array_syntax_reads_all_before_it_writes():
    scene = scene_of("do i = 1, 1\na(2:4) = a(1:3)\nend do")
    assert [kind for *_, kind in reading.cubes(scene)] == ["read", "both", "both", "write"]
    assert reading.bars(scene) == []


def test_where_and_forall():
    body = "do i = 1, 1\nwhere (b(1:2) > 0) a(1:2) = 0\nforall (j = 5:8, j /= 6) a(j) = 1\nend do"
    scene = scene_of(body)
    assert reading.touched(scene, "write") == {"a(1)", "a(2)", "a(5)", "a(7)", "a(8)"}
    assert ghosts(scene) == {"a(1)", "a(2)"}


def test_input_with_an_implied_loop():
    scene = scene_of("do i = 1, 2\nread (*, *) (a(j + 2 * i), j = 0, 1)\nend do")
    assert reading.touched(scene, "write") == {"a(2)", "a(3)", "a(4)", "a(5)"}


def test_equivalenced_arrays_share_cells():
    declarations = "real a(9), b(9), x(9), y(8)\nequivalence (x(2), y(1))"
    scene = scene_of("do i = 1, 3\ny(i) = x(i)\nend do", declarations)
    assert reading.crossing(scene) == {"x(2)", "x(3)"}


def test_a_subscript_past_its_column_reaches_the_next():
    scene = scene_of("do i = 1, 2\na(4, i) = a(1, i)\nend do", "real a(3, 3), b")
    assert reading.crossing(scene) == {"a(1,2)"}
    assert any("leave their declared bounds" in note for note in scene.notes)


def test_an_allocatable_array_may_begin_anywhere():
    scene = scene_of("do i = -1, 1\nx(i) = 0\nend do", "real, allocatable :: x(:)")
    assert scene.layers["avd"]["element"].tolist() == ["x(-1)", "x(0)", "x(1)"]
    assert len(scene.notes) == 1


def test_a_dimension_of_one_element():
    scene = scene_of("do i = 1, 2\na(1, i) = b(i, 1)\nend do", "real a(1, 2), b(2, 1), s")
    assert reading.touched(scene) == {"a(1,1)", "a(1,2)", "b(1,1)", "b(2,1)"}


def test_c_arrays_begin_at_zero_and_run_along_their_last_subscript():
    text = (
        "void clear(int n, double *x) { for (int l = 0; l < n; l++) x[l] = 0; }\n"
        "void f(double a[3][3]) { for (int i = 0; i < 2; i++) clear(2, &a[i][1]); }\n"
        "void g(int low, double *x) { for (int i = low; i < 5; i++) x[i] = 0; }\n"
    )
    rows, row = (naraview.loads(text, "t.c").loop(line=n).dependence_view() for n in (2, 3))
    assert reading.touched(rows.scene) == {"a[0][1]", "a[0][2]", "a[1][1]", "a[1][2]"}
    assert row.values == {"low": 0}


def test_components_get_blocks_of_their_own():
    declarations = "type point\nreal :: x, y\nend type\ntype(point) :: p(4)"
    view = view_of("do i = 2, 3\np(i)%x = p(i - 1)%x + p(i)%y\nend do", declarations)
    assert sorted(view.variables) == ["p%x", "p%y"]
    assert reading.crossing(view.scene) == {"p%x(2)"}


@pytest.mark.parametrize(
    "body",
    [
        "k = 1\ndo while (k <= n)\na(k) = 0\nk = k + 2\nend do",
        "k = 1\n10 a(k) = 0\nk = k + 2\nif (k <= n) goto 10",
        "k = 1\ndo\nif (k > n) exit\na(k) = 0\nk = k + 2\nend do",
    ],
)
def test_loops_without_an_index(body):
    scene = scene_of(body, values={"n": 5, "k": 1})
    assert reading.touched(scene, "write") == {"a(1)", "a(3)", "a(5)"}
    assert reading.crossing(scene) == {"k"}


def test_a_loop_that_data_ends_is_drawn_for_a_few_iterations():
    scene = scene_of("do while (s > 1)\ns = s / 2\nend do")
    assert scene.layers["grids"]["iteration"].tolist() == [f"iteration {n}" for n in (1, 2, 3, 4)]


def test_an_endless_loop_is_cut_and_says_so():
    scene = scene_of("do\ns = s + 1\nend do")
    assert len(scene.layers["grids"]) == 8
    assert any("Only some iterations" in note for note in scene.notes)


SCALE = "subroutine scale(m, x, inc)\nreal x(*)\ndo l = 0, m - 1\nx(1 + l * inc) = 0\nend do\nend"


def test_a_callee_is_traced_through_sequence_association():
    body = "do i = 1, 2\ncall scale(3, a(i, 2), 4)\nend do"
    scene = scene_of(body, "real a(4, 4), b", SCALE)
    assert reading.touched(scene) == {f"a({i},{j})" for i in (1, 2) for j in (2, 3, 4)}
    assert set(scene.layers["cubes"]["inside"]) == {"scale, source.f90:10: x(1 + l * inc) = 0"}
    assert {scene.node(htg).line for htg in scene.layers["cubes"].htg} == {4}


def test_a_callee_shows_its_saved_and_common_variables_but_not_its_locals():
    rest = (
        "subroutine count\ncommon /c/ total\nsave calls\nt = 1\ncalls = calls + t\ntotal = t\nend"
    )
    scene = scene_of("do i = 1, 2\ncall count\nend do", rest=rest)
    assert reading.touched(scene) == reading.crossing(scene) == {"calls", "total"}


def test_a_callee_that_is_not_entered_still_shows_what_it_may_touch():
    rest = "subroutine fill(x)\ncommon /c/ w(5)\nw(2) = x\nend"
    scene = scene_of("do i = 1, 1\ncall fill(s)\nend do", rest=rest, calls=0)
    assert reading.cubes(scene, "slabs") == [("some element of w", 0, "write")]
    assert reading.cubes(scene) == [("s", 0, "read")]


def test_what_the_user_asks_for_is_not_cut():
    assert len(scene_of("do i = 1, n * n\ns = 0\nend do", values={"n": 7}).layers["cubes"]) == 49
    body, everything = "do i = 1, 1\ncall scale(50, a, 1)\nend do", {"*": None}
    cut, whole = (scene_of(body, "real a(50), b", SCALE, iterations=w) for w in ({}, everything))
    assert (len(cut.layers["cubes"]), len(whole.layers["cubes"])) == (8, 50)


def test_a_huge_constant_section_is_cut_and_says_so():
    scene = scene_of("do i = 1, 2\na = 0\nend do", "real a(5000, 5000), b")
    assert len(reading.crossing(scene)) == 64
    assert "Only the start of each section of a is drawn" in scene.notes


def test_storage_that_the_nest_allocates_or_points_at_has_no_known_elements():
    declarations = "real, target :: a(9), b\nreal, pointer :: p(:)\nreal, allocatable :: w(:)"
    body = "do i = 1, 2\np => a(i:)\nallocate(w(i))\nw = p(1)\ndeallocate(w)\nend do"
    scene = scene_of(body, declarations)
    assert reading.cubes(scene) == []
    assert set(scene.layers["slabs"]["element"]) == {"some element of p", "some element of w"}


def test_a_step_of_zero_makes_no_trip():
    assert reading.cubes(scene_of("do i = 1, n, k\na(i) = 0\nend do", values={"k": 0})) == []


def test_a_driver_whose_callees_are_too_much_to_draw_gets_slabs():
    rest = "subroutine fill\ncommon /c/ w(8, 8, 8, 8, 8)\nw = 0\nend"
    scene = scene_of("do i = 1, n\ncall fill\nend do", rest=rest)
    assert "Slabs stand for the calls to fill" in scene.notes


def test_blas_routines_are_traced_without_their_source():
    body = "do j = 1, 2\ncall saxpy(2, s, b(2), -1, a(j, 1), 3)\nend do"
    scene = scene_of(body, "real a(3, 3), b(9)")
    assert reading.touched(scene, "both") == {"a(1,1)", "a(1,2)", "a(2,1)", "a(2,2)"}
    assert reading.touched(scene, "read") == {"b(2)", "b(3)", "s"}


def test_a_function_s_value_can_be_a_subscript():
    rest = "integer function mirror(i)\nmirror = 10 - i\nend"
    scene = scene_of("do i = 1, 2\na(mirror(i)) = 0\nend do", rest=rest)
    assert reading.touched(scene) == {"a(9)", "a(8)"}


def test_recursion_ends_in_a_slab():
    rest = "recursive subroutine r(x)\nreal x(*)\nx(1) = 0\ncall r(x(2))\nend"
    scene = scene_of("do i = 1, 1\ncall r(a)\nend do", rest=rest)
    assert reading.touched(scene) == {"a(1)"}
    assert reading.cubes(scene, "slabs") == [("some element of a", 0, "both")]


def test_an_unseen_callee_makes_slabs_and_no_bars():
    scene = scene_of("do i = 1, n\ncall unseen(a(i), s, n)\nb(n) = b(i)\nend do", values={"n": 1})
    assert reading.cubes(scene, "slabs") == [("s", 0, "both"), ("some element of a", 0, "both")]
    assert reading.cubes(scene) == [("b(1)", 1, "both")]
    assert "Drawn as if unseen routines leave n unchanged" in scene.notes


def test_what_an_unseen_callee_returns_is_never_invented():
    scene = scene_of("do i = 1, 2\ncall find(k)\na(k) = 0\nend do")
    assert reading.touched(scene, "write") == set()


def test_default_values_keep_subscripts_in_bounds():
    view = view_of("do i = 1, n\na(i - m) = 0\nend do", "real a(4), b")
    assert {f"a({i})" for i in range(1, 5)} >= reading.touched(view.scene) > {"a(2)"}


def test_default_values_show_a_witness_that_needs_a_long_loop():
    view = view_of("do i = 1, n\na(i + 40) = a(i)\nend do", "real a(*), b")
    assert view.values["n"] > 40
    assert "a(41)" in reading.crossing(view.scene)


def test_a_constant_bound_is_cut_short_but_not_before_its_witness():
    scene = scene_of("do i = 1, 1000\na(i + 100) = a(i)\nend do", "real a(1100), b")
    assert "a(101)" in reading.crossing(scene)
    assert len(scene.layers["cubes"]) < 400


def test_a_dependence_late_in_a_constant_loop_is_shown():
    scene = scene_of("do i = 1, 1000\na(i) = a(1001 - i)\nend do", "real a(1000), b")
    assert reading.crossing(scene)
    assert len(scene.layers["cubes"]) < 400


def test_declared_lower_bounds_get_sample_values():
    view = view_of("do i = low, n\na(i, k) = 0\nend do", "real a(low:n, first:last), b")
    assert len(view.scene.layers["grids"]) >= 4
    assert len(view.scene.notes) == 1


def test_an_array_of_negative_extent_has_no_elements():
    callee = "subroutine f(w, m)\nreal w(m)\nw = 0\nend"
    scene = scene_of("do i = 1, 2\ncall f(b, i - 50)\na(i) = 1\nend do", rest=callee)
    assert set(scene.layers["cubes"]["element"]) == {"a(1)", "a(2)"}
