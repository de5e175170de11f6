"""Random uses of what only Fortran has. gfortran runs approved loops backwards, to the same end."""

import random
import subprocess
from collections import Counter

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text

HEAD = """\
module parts
implicit none
type box
  integer :: n = 1, v(40) = 2
  integer, allocatable :: w(:)
  integer, pointer :: p(:) => null()
end type
integer, target :: pool(40)
integer :: shift, spare(3)
integer, pointer :: far(:)
contains
subroutine put(x, v); integer x, v; x = v; end
subroutine run_on(x, n); integer n, x(n); x = 2*x + n; end
subroutine corner(x, m, j); integer m, j, x(m, *); x(2, j) = 3*x(1, j) + j; end
subroutine stir(x, j); integer j, x(0:); x(j) = 2*x(j) + size(x); end
subroutine maybe(x, v); integer x; integer, optional :: v; if (present(v)) x = v; end
subroutine grow(x, n); integer n; integer, allocatable :: x(:); x = spread(n, 1, 30 + n); end
subroutine clear(x); type(box), intent(out) :: x; allocate(x%w(30), source=1); x%p => pool; end
subroutine by_value(x); integer, value :: x; x = 0; end
impure elemental subroutine tally(x); integer, intent(in) :: x; shift = mod(shift + 1, 3); end
elemental subroutine twice(x, y); integer, intent(inout) :: x; integer, intent(in) :: y
  x = 2*x + y; end
integer function peek(x, j); type(box) x; integer j; peek = x%p(j); end
integer function measure(x); integer x(:); measure = size(x); end
integer function afar(j); integer j; afar = far(j + shift); end
integer function by_spare(j); integer j; spare(1) = j; by_spare = spare(1 + mod(j, 2)*shift); end
recursive integer function deep(x, j, d) result(r); type(box) x; integer j, d
  r = 0; if (d == 0) r = x%p(j); if (d > 0) r = deep(x, j, d - 1); end
end module
"""
START = """\
use parts
implicit none
integer :: out, n, m, i, j, t, k, work(4), low(40), high(30), grid(8, 12)
integer, target :: a(40), b(40)
integer, pointer :: p(:), q(:)
integer, allocatable :: w(:), sheet(:, :)
type(box), target :: s, cells(8)
type(box), pointer :: h
character(20) :: line
character(:), allocatable :: text
equivalence (low(3), high(1))
a = [(mod(j*j, 7), j=1, 40)]; b = a + 1; low = a + 2; pool = a + 3; grid = 1; sheet = grid; w = a
t = 1; k = 0; work = 1; shift = 0; spare = 1; line = 'abcdefghijklmnopqrst'; text = 'abc'
call clear(s); do j = 1, 8; call clear(cells(j)); end do
p => a; q => b; far => pool; h => s
"""
SETUPS = [
    *("p => b", "p => a(2:)", "q => p", "q(0:) => a", "p => s%v", "p => pool", "q => a(40:1:-1)"),
    *(
        "s%p => a",
        "cells(2)%p => b",
        "far => a",
        "h => cells(2)",
        "h%p => q",
        "allocate(p(40)); p = 1",
    ),
    *("k = m", "call put(k, m)", "call maybe(k, m)", "call by_value(k)", "call tally(a(1:m))"),
    *("s%n = m", "cells(2) = s", "call inner(m)", "shift = m", "k = measure(w) - 39", "s%w = a"),
]
ARRAYS = ["a", "b", "p", "q", "w", "low", "high", "pool", "s%v", "s%w", "s%p", "h%v", "h%w", "h%p"]
INDICES = [
    *["i"] * 6,
    "i + 1",
    "i + k",
    "i + s%n",
    "i + shift",
    "2*i",
    "n + 1 - i",
    "i/2 + 1",
    "m + 1",
]
RESULTS = [
    *("t", "k", "sum(work)", "sum(w)", "size(w)", "len(text)", "s%n", "spare(1)", "shift", "j"),
    *("peek(s, 2)", "afar(2)", "measure(w)", "index(line, '3')"),
]
FORWARDS = "do i = 1, n"
REVERSIBLE = ("guard", "private", "firstprivate", "threadprivate", "reduction")


def kernel(seed):
    rng = random.Random(seed)
    pick = rng.choice
    arrays = rng.sample(ARRAYS, 3)

    def place():
        cell = f"cells({pick(['i', 'i', 'i + 1', '2'])})%{pick(['n', 'v(i)', 'w(1)', 'p(i)'])}"
        square = f"{pick(['grid', 'sheet'])}({pick('12i')}, {pick(['i', 'i', 'i + 1', '2'])})"
        element = f"{pick(arrays)}({pick(INDICES)})"
        return pick([*[element] * 7, cell, square, pick(["t", "work(2)", "s%n"])])

    def value():
        asked = ["size(w)", "measure(w)", "len(text)", "measure(cells(i + 1)%w)", "size(h%w)"]
        called = ["peek(s, i)", "peek(h, i + 1)", "afar(i)", "by_spare(i)", "deep(s, i + 1, 2)"]
        summed = ["sum(work)", "sum(w)", f"sum({pick(arrays)}(i:i + 1))", "ichar(line(i:i))", "t"]
        return pick([place(), place(), place(), pick(asked), pick(called), pick(summed), "i"])

    def statement():
        to, array, square = place().replace("s%n", "t"), pick(arrays), pick(["grid", "sheet"])
        return pick(
            [
                *[f"{to} = mod({value()}, 9)*3 + i"] * 7,
                f"{to} = {to} + {value()}",
                f"if ({value()} > 2) {to} = i",
                f"call put({to}, {value()} + 1)",
                f"call maybe(t{pick(['', ', i', ', null()'])})",
                f"call run_on({array}({pick('12')}*i), {pick('123')})"
                if array in ("a", "b", "w", "low")
                else f"call run_on({array}(2*i:2*i + {pick('12')}), 2)",
                f"call run_on({square}({pick([':, i', 'i, :', '2:, i'])}), {pick(['3', 'm + 1'])})",
                f"call corner({square}{pick(['', '(1, i)', '(:, i:)'])}, {pick(['2, i', '8, 1'])})",
                f"call stir({array}({pick([':', '2:', '1:20:2', 'i:'])}), {pick('0i')})",
                f"call twice({array}(2*i:2*i + {pick('12')}), i)",
                f"{array}({pick('12')}*i:2*i + 1) = {value()}",
                pick(
                    [
                        "work = i",
                        "work(1:m) = i",
                        "work(2:) = work(:3)",
                        "where (work > 1) work = i",
                    ]
                ),
                pick(["forall (j=1:3) work(j) = i", "do j = 1, m; work(j) = i; end do", "t = i"]),
                pick(["w = a(1:30 + i)", "w(:) = i", "w = sum(a(1:i))", "call grow(w, i)"]),
                pick(["cells(i)%w = b(1:30 + i)", "h%w = a(1:30 + i)", "call grow(cells(i)%w, i)"]),
                pick(
                    ["text = repeat('a', i)", "write (line(i:i), '(i1)') i", "line(i + 1:) = 'x'"]
                ),
                f"associate (x => {to}); x = {value()} + i; end associate",
                f"block; integer u(2); u = {value()}; {to} = u(2) - i; end block",
                pick(["call inner(i)", "call tally(work(1:m))", "call by_value(t)"]),
            ]
        )

    lines = [f"subroutine k{seed}(out, n, m)", *START.splitlines()]
    lines += [pick(SETUPS) for _ in range(rng.randint(0, 3))]
    lines += [FORWARDS, *(statement() for _ in range(pick([1, 1, 2, 2, 3]))), "end do"]
    lines += [pick(["", "", "w(:) = 1", "work(1) = 0", "if (m > 0) t = 0", "call maybe(t)"])]
    lines += [f"out = 31*out + {result}" for result in rng.sample(RESULTS, 3)]
    for whole in (*arrays, "a", "b", "pool", "pack(grid + 3*sheet, .true.)", "cells%n"):
        lines += [f"out = 31*out + weigh({whole})"]
    lines += ["out = 31*out + sum([(j*(weigh(cells(j)%v) + weigh(cells(j)%w)), j=1, 8)])"]
    lines += ["contains", "subroutine inner(v); integer v; k = mod(v, 2); end"]
    lines += ["integer function weigh(x); integer x(:), z; weigh = sum(x*[(z, z=1, size(x))]); end"]
    return [*lines, "end"]


def output(folder, name, lines, seeds):
    calls = [f"out = 0; call k{s}(out, 2 + 2*mod(j, 3), j/3); print *, {s}, out" for s in seeds]
    main = ["integer out", "do j = 0, 8", *calls, "end do", "end"]
    (folder / f"{name}.f90").write_text("\n".join([*lines, *main, ""]))
    build = ["gfortran", "-w", "-fwrapv", "-ffree-line-length-0", f"{name}.f90", "-o", name]
    subprocess.run(build, cwd=folder, check=True)
    return subprocess.run(folder / name, capture_output=True, text=True, check=True).stdout


def check(folder, seeds):
    approved, seen = {}, Counter()
    for seed in seeds:
        lines = [*HEAD.splitlines(), *kernel(seed)]
        analysis = Analysis(project_from_text("\n".join(lines)))
        assert analysis.problems == []
        report = analysis.report(next(loop for loop in analysis.loops() if loop.index == "i"))
        seen[report.verdict] += 1
        if report.verdict.approved and all(each.kind in REVERSIBLE for each in report.remedies):
            tests = [f"({each.condition})" for each in report.remedies if each.condition]
            approved[seed] = " .and. ".join(tests) or ".true."

    old, new = HEAD.splitlines(), HEAD.splitlines()
    for seed, test in approved.items():
        turned = f"do i = merge(n, 1, {test}), merge(1, n, {test}), merge(-1, 1, {test})"
        old += kernel(seed)
        new += [turned if line == FORWARDS else line for line in kernel(seed)]
    results = [output(folder, *each, approved) for each in (("old", old), ("new", new))]
    pairs = zip(*map(str.splitlines, results), strict=True)
    wrong = {int(expected.split()[0]) for expected, found in pairs if found != expected}
    return seen, wrong


def test_approved_loops_give_the_same_results_backwards(tmp_path):
    seen, wrong = check(tmp_path, range(80))
    assert not wrong, "\n".join(kernel(min(wrong)))
    assert min(seen[verdict] for verdict in ("parallel", "fixable", "serial", "unknown")) > 1
