"""Bad files and limits: a message, no traceback, and the other files still read."""

import itertools
import os
import random
import re
from importlib.resources import files
from pkgutil import resolve_name

import pytest

from naraview.frontends import ir, library
from naraview.frontends.reading import MAX_NESTING, MAX_OPERATORS
from tests.frontends.fortran.test_modules import INTERFACE, TYPES
from tests.frontends.notation import messages, read

GOOD = {"good.f90": "subroutine s\nend\n"}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.f", b"\x7fELF\0\0\1", "a.f: the file is binary or UTF-16"),
        ("a.f", "      END\n".encode("utf-16"), "a.f: the file is binary or UTF-16"),
        ("a.f", b"C" * 2000, "a.f: the file is larger than"),
        ("a.txt", b"end", "a.txt: the extension is none of"),
        ("a.f90", b"subroutine t\ndo i=1,2\n", "a.f90:1: the END of subroutine 't' is missing"),
        ("a.C", b"", "a.C: compilers take .C for C++"),
        ("a.h", b"", "a.h: this is a header"),
        ("a.f90", b"x = 1 + &", "a.f90:1: "),
    ],
)
def test_one_bad_file_never_stops_the_others(load, monkeypatch, name, content, expected):
    monkeypatch.setattr(library, "MAX_FILE_BYTES", 1000)
    project = load({name: content, **GOOD}, name, "good.f90")
    assert str(project.problems[0]).startswith(expected)
    assert project.routines[-1].name == "s"
    assert all(each.doubts for each in project.routines[:-1])


def test_paths_that_hold_no_source(load):
    os.mkdir("empty")
    os.mkfifo("pipe.f")
    os.symlink("nowhere.f", "broken.f")
    project = load({"blank.f": ""}, "empty", "pipe.f", "broken.f", "gone.f", "gone", "blank.f")
    assert [re.sub(r" \(.*", "", str(each)) for each in project.problems] == [
        "empty: the folder has no source file",
        "pipe.f: it is not a regular file",
        "broken.f: cannot read the file: No such file or directory",
        "gone.f: cannot read the file: No such file or directory",
        "gone: there is no such file or folder",
    ]


SHAPES = {
    "constructs": (MAX_NESTING, lambda n: "do\n" * n + "end do\n" * n),
    "parentheses": (MAX_NESTING, lambda n: "x = " + "(" * n + "y" + ")" * n),
    "calls": (MAX_NESTING, lambda n: "x = " + "f(" * n + "y" + ")" * n),
    "sum": (MAX_OPERATORS, lambda n: "x = y" + "+y" * n),
    "powers": (MAX_OPERATORS, lambda n: "x = y" + "**y" * n),
    "signs": (MAX_OPERATORS, lambda n: "x = " + "-" * n + "y"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_limit_is_reached_and_then_named(shape):
    limit, text = SHAPES[shape]
    assert messages(read(text(limit) + "\nend")) == []
    for size in (limit + 1, 30 * limit):
        assert f"more than {limit}" in messages(read(text(size) + "\nend"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "f0(x) = x*x\n" + "".join(f"f{n + 1}(x) = f{n}(f{n}(x))\n" for n in range(40)) + "y=f40(z)",
        "f(x) = f(x)\ny = f(z)",
        "subroutine s\ncontains\n" * 500,
        "interface\nsubroutine s\n" * 500,
        "type t\ntype(t), pointer :: p\nend type\ntype(t) a\na" + "%p" * 30_000 + " = a",
        "if (l) " * 30_000 + "x = 1",
        "".join(f"module m{n}\nuse m{n + 1}\nend\n" for n in range(3000)) + "module m3000",
    ],
    ids=["doubling", "recursion", "units", "interfaces", "components", "ifs", "modules"],
)
def test_other_ways_to_grow_are_refused(text):
    assert messages(read(text + "\nend"))


def test_includes_that_multiply_are_refused(load):
    doubling = {f"{n}.h": f"include '{n + 1}.h'\n" * 2 for n in range(40)}
    project = load({"a.f90": "include '0.h'\nend", "40.h": "", **doubling})
    assert "includes add more than" in project.problems[0].message


SEEDS = [
    ("a.f", (files("naraview.data") / "gauss.f").read_text()),
    ("a.f90", (files("naraview.data") / "reduction.f90").read_text()),
    ("a.f90", TYPES + "t = t + u\ncall cells(i)%scale(x)\nend\n" + INTERFACE),
    (
        "a.f90",
        """function f(a, n) result(r)
        use iso_c_binding, only: k => c_int
        implicit real*8 (a-h, o-z)
        parameter (m = 2**3)
        character(len=m) :: s(2) = ['a', "b"]
        common /b/ w(m, 0:2), v // u
        equivalence (w(1, 1), e), (s(1)(2:3), j)
        pointer (ip, c(9))
        namelist /g/ u, v
        data (w(i, 0), i = 1, 2) /2*1.d0/, j /4habcd/
        dimension a(n, *)
        h(x) = x + z'1f'
        o: do 10 i = 1, n
          select case (i); case (:1, 3); cycle o; case default; end select
          associate (p => a(i, 2:n:2)); where (p > 0) p = h(u); end associate
          do concurrent (l = 1:n, l > 2) local(v); forall (k2 = 1:2) w(k2, 1) = 0; end do
          block; real, allocatable :: t(:); allocate(t(n), stat=j); end block
          if (u) 10, 20, 10
          read (5, 30, end=20) (a(l, i), l = 1, n)
          assign 20 to j; goto j
        10 end do o
        entry f2(a)
        20 call sub(*20, %val(i), (/ 1, 2 /))
        30 format (5f4.1)
        end
        """,
    ),
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        pieces = re.findall(r"\w+|\W", text) if rng.random() < 0.7 else text.splitlines(True)
        at, other = rng.randrange(len(pieces)), rng.choice(pieces)
        choices = ([], [other], [pieces[at], other], [rng.choice("()[]'&!;:=*/%.,$#\t0hé\udc80")])
        pieces[at : at + rng.choice([1, 1, 1, 3])] = rng.choice(choices)
        text = "".join(pieces)
    return text


def check_well_formed(project):
    for routine in project.routines:
        statements = list(ir.walk(routine.body))
        labels = {each.label for each in statements}
        for loop in (each for each in statements if isinstance(each, ir.Loop)):
            labels |= {loop.exit_label, loop.next_label}
        for each in statements:
            assert 0 <= each.span.start < each.span.end <= len(each.span.file.text)
            jumps = each.targets if isinstance(each, ir.Jump) else getattr(each, "jumps", ())
            assert routine.doubts or set(jumps) <= labels
            for node in ir.subexpressions(*ir.expressions_of(each)):
                if isinstance(node, ir.Ref):
                    assert len(node.subscripts) == len(node.symbol.dimensions)
                assert not isinstance(node, ir.Call) or node in routine.calls


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_fuzz(seed):
    name, text = SEEDS[seed]
    assert messages(read(text, name)) == []
    rng = random.Random(seed)
    for _ in range(200):
        check_well_formed(read(mutated(text, rng), name))


FAULTY = {
    "a.f90": """subroutine bad(a)
        real a(9), trap(9)
        do i = 1, 9
          a(i) = trap(i)
        end do
        end
        subroutine good(a)
        real a(9)
        do i = 1, 9
          a(i) = 0
        end do
        end""",
    "b.c": """void bad(int *a) { for (int i = 0; i < 9; i++) a[i] = -a[i]; }
        void good(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }""",
}


@pytest.mark.parametrize(
    ("place", "kinds"),
    [
        ("fortran.expressions.designators._start", "unknown parallel parallel parallel"),
        (
            "fortran.declarations.variables.Variables.settle_bounds",
            "unknown parallel parallel parallel",
        ),
        ("fortran.lowering.routines._symbols", "parallel parallel parallel"),
        ("c.values.numbers.unary", "parallel parallel unknown parallel"),
        ("c.source.unit.Unit._sift", "parallel parallel"),
    ],
)
def test_a_fault_of_our_own_costs_only_its_routine(load, cli, monkeypatch, place, kinds):
    real, calls = resolve_name(f"naraview.frontends.{place}"), itertools.count()

    def failing(*arguments):
        return real(*arguments) if next(calls) and "unary" not in place else 1 / 0

    load(FAULTY)
    monkeypatch.setattr(f"naraview.frontends.{place}", failing)
    monkeypatch.setenv("NARAVIEW_STRICT", "1")
    with pytest.raises(ZeroDivisionError):
        load({})
    calls = itertools.count()
    monkeypatch.delenv("NARAVIEW_STRICT")
    result = cli("loops", ".")
    assert [row.split()[2] for row in result.out.splitlines()[1:-1]] == kinds.split()
    assert (result.status, result.err.count("This is a bug in NaraView")) == (1, 1)
