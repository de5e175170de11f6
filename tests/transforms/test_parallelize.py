"""Whole programs: which loops get a directive, and that gfortran's build still agrees."""

import re

import pytest

import naraview
from naraview.data import example
from naraview.transforms import Cause
from tests.transforms.kernels import fixed_form, run_program

EXAMPLES = sorted(example("").glob("*.f*"))
PROGRAMS = [path for path in EXAMPLES if path.is_file() and "program" in path.read_text().lower()]


def parallelized(text, name="main.f90", **options):
    program = naraview.loads(text, name)
    assert program.problems == []
    return naraview.parallelize(program, **options)


def causes(result):
    return {loop.name: loop.cause for loop in result.loops}


def checked(folder, text, name="main.f90", **options):
    """The new text, once it has printed what the old one does and a second run has left it."""
    new = parallelized(text, name, **options).texts[name]
    expected = run_program(folder / "old", {name: text})
    assert run_program(folder / "new", {name: new}, "-fopenmp") == expected, new
    assert parallelized(new, name, **options).texts == {}
    return new


def free_form(text):
    return "".join(f"!{line[1:]}" if line[0] == "C" else line for line in text.splitlines(True))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
@pytest.mark.parametrize("name", ["main.f", "main.f90"])
def test_the_examples_print_the_same_in_both_forms(tmp_path, path, name):
    text = path.read_text()
    if not name.endswith(path.suffix):
        text = fixed_form(text) if name == "main.f" else free_form(text)
    if parallelized(text, name, every_size=True).texts:
        assert "PARALLEL DO" in checked(tmp_path, text, name, every_size=True).upper()
    else:
        assert path.stem == "recurrence"


SIZES = """\
subroutine work(a, n, s)
  real a(n, n), s, row(4)
  do i = 1, 4
    row(i) = i
  end do
  do j = 1, n
    do k = 1, n
      a(k, j) = row(1)
    end do
  end do
  do l = 1, n
    s = s + a(l, l)
  end do
  do m = 1, 3
    do l = 1, n
      do k = 1, 50000
        a(mod(k, n) + 1, l) = m
      end do
    end do
  end do
end
"""


def test_small_loops_are_left_and_others_test_their_size():
    result = parallelized(SIZES)
    assert list(causes(result).values())[:4] == [Cause.SMALL, None, Cause.INSIDE, Cause.FLOATS]
    assert "!$omp parallel do private(k) if(1.0*n*n > " in result.texts["main.f90"]
    everything = parallelized(SIZES, every_size=True, reorder_floats=True)
    assert list(causes(everything).values())[:4] == [None, None, Cause.INSIDE, None]
    assert " if(" not in everything.texts["main.f90"]


def test_a_loop_of_few_iterations_yields_to_its_inner_loop():
    text = "subroutine s(a)\nreal a(90000, 3)\ndo m = 1, 3\ndo i = 1, 90000\n"
    result = parallelized(text + "a(i, m) = i\nend do\nend do\nend\n")
    assert causes(result) == {"s/m": Cause.OUTER, "s/m/i": None}


def test_a_callee_keeps_its_directive_when_its_other_callers_matter_more():
    text = "real a(90000, 20)\ndo m = 1, 20\ncall fill(a(1, m))\nend do\n"
    text += "do l = 1, 500\ncall fill(a)\nprint *, a(1, 1)\nend do\nend\n"
    text += "subroutine fill(v)\nreal v(90000)\ndo i = 1, 90000\nv(i) = i\nend do\nend\n"
    found = causes(parallelized(text))
    assert found == {"main/m": Cause.OUTER, "main/l": Cause.SERIAL, "fill/i": None}


def test_shared_labels_in_several_nests_are_split_apart(tmp_path):
    nests = "".join(
        f"do {label} k = 2, 9\ndo {label} i = 1, 9\n{label} a(i, k) = a(i, k-1) + i\n"
        for label in (10, 11)
    )
    text = fixed_form(f"integer a(9, 9)\na = 0\n{nests}print *, a\nend\n")
    assert checked(tmp_path, text, "main.f", every_size=True).count("END PARALLEL DO") == 2


def test_a_loop_that_gets_no_directive_keeps_its_layout(tmp_path):
    small = "      DO 10 J = 1, 3\n      DO 10 I = 1, 3\n   10 B(I,J) = I + J\n"
    large = small.replace("10", "20").replace("3", "400").replace("B(", "A(")
    text = f"      REAL A(400,400), B(3,3)\n{small}{large}      PRINT *, A(7,9), B\n      END\n"
    new = checked(tmp_path, text, "main.f")
    assert (small in new, large in new, new.count("OMP PARALLEL DO")) == (True, False, 1)


def test_a_loop_that_is_entered_very_often_keeps_a_serial_copy(tmp_path):
    text = """\
integer a(250000)
a = 1
do it = 1, 50000
  call scale(a, merge(500, 3, it == 7), last)
  if (last > 9) print *, last
end do
print *, sum(a)
end
subroutine scale(a, n, j)
  integer a(n, n)
  do 10 j = 1, n
  do 10 i = 1, n
  10 a(i, j) = mod(a(i, j) + j, 7)
end
"""
    new = checked(tmp_path, text)
    assert "if (1.0*n*n > " in new
    assert new.count("= mod(") == 2


NESTED = """\
subroutine column(v, n)
  real v(n)
  {inner}
  do i = 1, n
    v(i) = i
  end do
end
subroutine matrix(a, n)
  real a(n, n)
  {outer}
  do j = 1, n
    call column(a(1, j), n)
  end do
  {end}
end
"""


@pytest.mark.parametrize(
    ("inner", "outer", "end", "expected"),
    [
        ("", "", "", [Cause.INSIDE, None]),
        ("", "!$omp parallel do", "", [Cause.INSIDE, Cause.DIRECTED]),
        ("", "!$omp parallel", "!$omp end parallel", [Cause.INSIDE, Cause.DIRECTED]),
        ("!$omp parallel do", "", "", [Cause.DIRECTED, Cause.REFUSED]),
        ("!$omp do", "", "", [Cause.DIRECTED, Cause.REFUSED]),
    ],
)
def test_no_directive_lies_inside_another_even_through_a_call(inner, outer, end, expected):
    result = parallelized(NESTED.format(inner=inner, outer=outer, end=end), every_size=True)
    assert list(causes(result).values()) == expected


def test_large_arrays_overflow_no_stack(tmp_path):
    new = checked(
        tmp_path,
        """\
program big
  real table(3000000)
  table = 1
  call rows(table, 2500000)
  call remember(1)
  call remember(2)
  print *, table(1:6)
end
subroutine rows(out, n)
  real out(6), fixed(2500000), automatic(n)
  do k = 1, 6
    do i = 1, 2500000
      fixed(i) = k
    end do
    do i = 1, n
      automatic(i) = k
    end do
    out(k) = fixed(k*9) + automatic(n)
  end do
end
subroutine remember(round)
  integer round, kept(4000000)
  if (round == 1) kept(77) = 42
  print *, kept(77)
end
""",
        every_size=True,
    )
    assert "private(i, fixed_own, automatic_own)" in new
    assert "save kept" in new


WORKSPACE = """\
program main
  common /work/ scratch(8), scale
  real a(8, 50)
  scale = 3
  do k = 1, 50
    call fill(k)
    do i = 1, 8
      a(i, k) = scratch(i)
    end do
  end do
  {more}
  print *, sum(a)
end
subroutine fill(k)
  common /work/ scratch(8), scale
  do i = 1, 8
    scratch(i) = scale*k + i
  end do
end
"""


@pytest.mark.parametrize(
    "more",
    [
        "",
        "do k = 1, 50\na(1, k) = scale\nend do",
        "do l = 1, 8\nscratch(l) = l\nend do\na(:, 1) = scratch",
    ],
)
def test_storage_that_a_callee_reaches_is_threadprivate_everywhere(tmp_path, more):
    new = checked(tmp_path, WORKSPACE.format(more=more), every_size=True)
    assert new.count("!$omp threadprivate(/work/)") == 2
    assert new.count("copyin(") == 1 + ("scale" in more)


def test_module_and_saved_temporaries_become_threadprivate(tmp_path):
    text = """\
module work
  integer :: t
contains
  subroutine square(k, out)
    integer :: k, out
    integer, save :: u
    t = k
    u = t*t
    out = u
  end subroutine
end module
program main
  use work, only: square
  integer :: a(5000)
  do i = 1, 5000
    call square(i, a(i))
  end do
  print *, sum(a/7)
end
"""
    new = checked(tmp_path, text, every_size=True)
    assert "threadprivate(t)" in new
    assert "threadprivate(u)" in new


@pytest.mark.parametrize(
    ("prefix", "declarations", "body", "cause"),
    [
        ("pure", "integer, intent(in) :: n\nreal, intent(out) :: a(n)", "a(i) = 1", "PURE"),
        ("", "real a(n)\nnamelist /list/ t", "t = i\na(i) = t", "'t'"),
        ("", "real a(n)\nf(y) = y*t", "t = i\na(i) = f(2.0)", "'t'"),
        ("", "real a(n)\nequivalence (t, u)", "t = i\na(i) = u", "'[tu]'"),
        ("", "real a(n)\ncommon /c/ t\n!$omp threadprivate(/c/)", "a(i) = t", "threadprivate"),
    ],
)
def test_what_openmp_forbids_is_left(prefix, declarations, body, cause):

    text = f"{prefix} subroutine s(a, n)\n{declarations}\ndo i = 1, n\n{body}\nend do\nend\n"
    result = parallelized(text, every_size=True)
    assert result.texts == {}
    assert re.search(cause, result.loops[0].detail)


def test_a_failed_guard_keeps_the_serial_meaning(tmp_path):
    text = """\
program main
  integer a(40), t
  a = 1
  call scale(a, 20, 0, t)
  print *, a, t
  call scale(a, 20, 2, t)
  call scale(a, 0, 2, t)
  print *, a, t
end
subroutine scale(a, n, inc, t)
  integer a(*), t
  ix = 1
  do i = 1, n
    t = a(ix) + i
    a(ix) = t
    ix = ix + inc
  end do
end
"""
    assert "if(inc /= 0)" in checked(tmp_path, text, every_size=True)
