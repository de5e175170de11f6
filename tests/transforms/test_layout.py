"""Edits leave every other byte alone, and new lines fit the file."""

import pytest

from naraview.analysis.program import Analysis
from naraview.data import example
from naraview.frontends.project import load_project
from naraview.transforms import Refusal, apply_steps
from tests.transforms.kernels import applied, assert_same_results, fixed_form, kernel

ELIM = example("elim.f").read_text()
EXPANDED = """\
C     One column step of Gaussian elimination on an augmented matrix.
      SUBROUTINE ELIM(A, N, I)
      INTEGER N, I, J, K
      REAL A(N,N+1), M
      REAL, ALLOCATABLE :: M_K(:)
      ALLOCATE (M_K(I+1:N))
      DO 20 K = I+1, N
         M_K(K) = A(K,I) / A(I,I)
         DO 10 J = I+1, N+1
            A(K,J) = A(K,J) - M_K(K)*A(I,J)
   10    CONTINUE
   20 CONTINUE
      DEALLOCATE (M_K)
      END
"""
HEAD = fixed_form(kernel("").removesuffix("\nend\n"))
LONG = "+".join(["T"] * 29)

# Awkward text, its steps, and what must survive them.
AWKWARD = [
    (
        "".join(
            f"{line:72}KRN{number:05}\n"
            for number, line in enumerate(
                [
                    "      DO 10 I = 1, N",
                    "      T = A(I)",
                    f"      B(I)={LONG}",
                    "   10 CONTINUE",
                ]
            )
        ),
        "expand(t) reverse openmp",
        [f"KRN{number:05}" for number in range(4)],
    ),
    (
        f"\tDO 10 I = 1, N\n\t\tT = A(I) ! the 't'\n\t\tB(I)=\n\t1{LONG}\n10\tCONTINUE\n",
        "expand(t) peel(2) openmp",
        ["! the 't'", "\t\tT_I(I) = A(I)", "\tALLOCATE (T_I(N))"],
    ),
    (
        "      DO10I=1,N\n      DO 1 0 J = 1,   ! rows\nC     between\n     &  I\n"
        "   10 C(I,J)=C(I,J)+I*J\n",
        "interchange(j) openmp",
        ["! rows", "C     between"],
    ),
    (
        "      IF (N .GT. 3) GOTO 5\n      X = 0\n    5 DO 10 I = 1, N\n      T = A(I)\n"
        "      IF (T .GT. 0) GOTO 10\n      B(I) = T\n   10 A(I) = T + X\n",
        "expand(t) openmp",
        ["    5 CONTINUE", "   10 A(I) = T_I(I) + X"],
    ),
    (
        "      X = 1; DO I = 1, N; T = A(I); B(I) = T; END DO; X = 2 ! all\n",
        "expand(t) distribute",
        ["X = 2 ! all"],
    ),
    (
        "      DO 10 I = 1, N ! one\n      A(I) = I\n   10 CONTINUE ! two\nC     three\n"
        "      DO I = 1, N ! four\n      B(I) = A(I)\n      END DO ! five\n",
        "fuse",
        ["! one", "! two", "C     three", "! four", "! five"],
    ),
]


def test_the_papers_example():
    text, report = applied(ELIM, "expand(m)", name="elim.f")
    assert (text, report.verdict) == (EXPANDED, "parallel")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_ends_marks_and_encodings_stay(ending):
    def as_saved(text):
        text = text.replace("One column", "caf\udce9 \u5217").replace("\n", ending)
        return "\ufeff" + text.rstrip()

    assert applied(as_saved(ELIM), "expand(m)", name="elim.f")[0] == as_saved(EXPANDED)


def test_new_text_follows_the_files_case_and_spacing():
    text = "SUBROUTINE s(a,n)\n    REAL a(n,n)\n    DO i=1,n\n        DO j=1,n\n"
    text += "            a(i,j)=0\n        ENDDO\n    ENDDO\nEND\n"
    lines = applied(text, "tile(8)")[0].splitlines()
    assert lines[2:5] == [
        "    INTEGER(8) :: i_tile",
        "    DO i_tile=1,n,8",
        "    DO i=i_tile,MIN(i_tile+7,INT(n,8))",
    ]
    assert lines[-2] == "    ENDDO"


def test_a_new_name_collides_with_nothing():
    text = ELIM.replace("J, K\n", "J, K, M_K\n      EXTERNAL M_K2\n")
    assert "M_K3(K) = " in applied(text, "expand(m)", name="elim.f")[0]


def test_awkward_text_keeps_its_comments_columns_and_results(tmp_path):
    pairs = []
    for body, steps, kept in AWKWARD:
        old = f"{HEAD}{body}      END\n"
        new = applied(old, *steps.split(), name="kernel.f")[0]
        assert [piece for piece in kept if piece not in new] == [], new
        assert all(line.find("KRN") in (-1, 72) for line in new.splitlines()), new
        pairs.append((old, new, "kernel.f"))
    wide = "+".join(["t"] * 60)
    free = kernel(f"do i = 1, n\nt = a(i)\nb(i) = {wide} & ! more\n& + {wide}\nend do")
    pairs.append((free, applied(free, "expand(t)")[0], "kernel.f90"))
    assert "& ! more" in pairs[-1][1]
    assert_same_results(tmp_path, pairs)


def test_a_long_directive_is_continued_in_both_forms(tmp_path):
    names = [f"temporary_number_{number}" for number in range(12)]
    body = [f"{name} = a(i)\nb(i) = b(i) + {name}" for name in names]
    declarations = "".join(f"integer {name}\n" for name in names)
    free = kernel("\n".join(["do i = 1, n", *body, "end do"]), declarations)
    texts = {"kernel.f90": free, "kernel.f": fixed_form(free)}
    pairs = [(old, applied(old, "openmp", name=name)[0], name) for name, old in texts.items()]
    assert "\n!$OMP&" in pairs[1][1]
    assert max(map(len, pairs[1][1].splitlines())) <= 72
    assert_same_results(tmp_path, pairs)


def test_a_variable_named_like_an_intrinsic_is_not_called():
    text = kernel("do i = 1, n\na(i) = min\nend do", "integer, parameter :: min = 2\n")
    assert "min0(i_tile+3, int(n, 8))" in applied(text, "tile(4)")[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"main.F90": "#define EACH do i = 1, n\n" + kernel("EACH\nt = 1\nend do")}, "macro"),
        ({"main.F90": "#define V t\n" + kernel("do i = 1, n\nV = 1\na(i) = t\nend do")}, "line 8"),
        (
            {"main.F90": kernel("do i = 1, n\nt = 1\n@ifdef A\nx = t\n@endif\nend do")},
            "preprocessor",
        ),
        ({"main.f90": kernel("include 'x.h'"), "x.h": "do i = 1, n\nt = 1\nend do\n"}, "included"),
        ({"main.f90": kernel("do i = 1, n\ninclude 'x.h'\nend do"), "x.h": "t = 1\n"}, "included"),
        ({"main.f90": kernel("do i = 1, n\n!$ t = 1\nend do")}, "only in some builds"),
        ({"main.f90": kernel("!GCC$ unroll 2\ndo i = 1, n\nt = 1\nend do")}, "line 6"),
        (
            {"main.f90": kernel("f(p) = p + t\ndo i=1,n\nt=1\na(i)=f(2)\nend do", "integer f\n")},
            "t",
        ),
    ],
)
def test_text_that_is_not_all_there_is_never_rewritten(tmp_path, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace("  @", "#"))
    analysis = Analysis(load_project([tmp_path / next(iter(files))]))
    with pytest.raises(Refusal, match=cause):
        apply_steps(analysis, analysis.loops()[0], ["expand(t)"])


def test_a_macro_in_a_bound_keeps_its_name():
    text = "#define TOP n+1\n" + kernel("do i = 1, TOP, 2\na(i) = 0\nend do")
    assert "(TOP)" in applied(text, "reverse", name="kernel.F90")[0]
