"""A missing module, header or macro costs only what depends on it."""

import json
import subprocess
from pathlib import Path

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import load_project

CASES = Path(__file__).parent / "cases"


def reports(project):
    analysis = Analysis(project)
    return [analysis.report(loop) for loop in analysis.loops()]


def verdicts(project):
    return " ".join(report.verdict for report in reports(project))


def messages(project):
    return [problem.message for problem in project.problems]


@pytest.mark.parametrize(
    "name",
    [
        "missing_module.f90",
        "dec_structure.f",
        "template.fypp",
        "generic.c",
        "statement_expr.c",
        "own_header/t.c",
    ],
)
def test_case(name):
    project = load_project([CASES / name])
    assert (messages(project), reports(project)[0].verdict) == ([], "parallel")


def test_an_unknown_size_is_a_symbol_and_is_asked_for_once(load):
    fortran = """module m
      implicit none
      integer, parameter :: n = _NX, late = 2*LAG
      real :: a(n), b(NY)
    contains
      subroutine s
        integer i
        do i = 1, n
          a(i) = b(i)*SCALE
        end do
        do i = 1, NY
          b(i) = b(i - 1)
        end do
        do i = 1, 9
          if (SCALE > 0 .and. SCALE < 1) a(i) = a(i + 1)
        end do
      end subroutine
    end module"""
    c = """double a[NY], b[NY];
    void f(void) {
      for (int i = 0; i < NY; i++) a[i] = b[i] * SCALE;
      for (int i = 0; i < NY; i++) a[i] = TOTAL += b[i];
    }"""
    project = load({"m.F90": fortran, "k.c": c}, "m.F90", "k.c")
    assert verdicts(project) == "parallel serial serial parallel serial"
    assert messages(project) == [
        "'TOTAL' is not declared; if it is a macro, define it with -D",
        "nothing declares LAG, NY, SCALE, _NX; give each macro as -D NAME=VALUE",
    ]
    assert "the macro SCALE stands for one constant" in reports(project)[0].assumptions


def test_a_contained_routine_has_its_hosts_implicit_types(load):
    text = """program p
      implicit real (k), integer (x)
      call s
    contains
      subroutine s
        k = 0.5
        x = 0.5
        print *, k > 0, x > 0
      end subroutine
    end"""
    symbols = load({"p.f90": text}).routines[1].symbols
    printed = subprocess.check_output("gfortran p.f90 && ./a.out", shell=True, text=True)
    assert [symbols[name].type.name == "REAL" for name in "kx"] == [
        w == "T" for w in printed.split()
    ]


def test_a_misspelt_name_is_no_macro(load):
    text = "implicit none\nreal total\ntotal = totl + TOTAL2\nend"
    assert (
        messages(load({"a.F90": text, "b.f90": text.upper()}))
        == ["cannot read this statement: 'totl' is not declared"] * 2
    )


def test_a_missing_module_leaves_the_hosts_names_alone(load):
    text = (CASES / "missing_module.f90").read_text().replace("netcdf", "gone")
    project = load({"a.f90": text, "b.f90": "subroutine s\nuse gone\nend"})
    (report,) = reports(project)
    assert report.verdict == "parallel"
    assert "the missing 'gone' does not redeclare a name of the host" in report.assumptions
    assert [problem.is_gap for problem in project.problems] == [True]


@pytest.mark.parametrize(
    ("intent", "elsewhere", "value", "verdict"),
    [
        ("in", "", "mol%id(i) + sum(mol%xyz(:, i) - 1)", "parallel"),
        ("inout", "", "mol%id(i)", "unknown"),
        ("inout", "other%id(1) = 0", "mol%id(i)", "parallel"),
        ("in", "", "mol%next()", "unknown"),
        ("in", "", "mol%draw(0.5)", "unknown"),
        ("in", "", "extent(1)", "unknown"),
        ("in", "real w(extent(2))", "extent(1) + real(i, wp)", "parallel"),
    ],
)
def test_what_may_be_an_array_or_a_function(load, intent, elsewhere, value, verdict):
    text = f"""module m
      use gone
      real(wp) a(9)
    contains
      subroutine s(mol)
        type(t), intent({intent}) :: mol
        integer i
        do i = 1, 9
          a(i) = {value}
        end do
      end subroutine
    end module"""
    other = f"subroutine o(other)\nuse gone\ntype(t) other\n{elsewhere}\nend"
    assert verdicts(load({"m.f90": text, "o.f90": other})) == verdict


def test_a_missing_type_may_hold_pointers_to_targets(load):
    text = """subroutine s(mol, a)
      use gone, only: t
      type(t), intent(in) :: mol
      real, target :: a(9)
      do i = 1, 9
        a(i) = mol%p(i)
      end do
    end"""
    assert verdicts(load({"s.f90": text})) == "unknown"


@pytest.mark.parametrize(
    ("head", "statement", "verdict"),
    [
        ("use netcdf", "k = nf90_put_var(1, nf90_global, a(:, :, i))", "serial"),
        ("use pnetcdf", "k = nfmpi_close(nf_noerr)", "serial"),
        ("use hdf5", "call h5dwrite_f(1_hid_t, h5t_native_double, a(:, :, i), k)", "serial"),
        ("use hdf5", "b(1, i) = h5f_acc_trunc_f", "parallel"),
        ("include 'fftw3.f'", "call dfftw_execute_r2r(k, b(:, i), a(:, 1, i))", "parallel"),
        ("include 'fftw3.f'", "call dfftw_execute(k)", "unknown"),
        ("", "call dgesv(9, 1, a(1, 1, i), 9, piv, b(1, i), 9, k)", "fixable"),
        ("", "call dgesv(9, 2, a(1, 1, i), 9, piv, b(1, i), 9, k)", "serial"),
        ("", "call dgetrs('N', 9, 1, a, 9, piv, b(1, i), 9, k)", "fixable"),
        ("", "call dsyev('V', 'U', 9, a(1, 1, i), 9, b(1, i), w, 99, k)", "fixable"),
    ],
)
def test_libraries_in_fortran(load, head, statement, verdict):
    text = f"""subroutine s(a, b)
      {head}
      double precision a(9, 9, 9), b(9, 9), w(99)
      integer piv(9), i, k
      do i = 1, 8
        {statement}
      end do
    end"""
    project = load({"s.f90": text})
    assert (messages(project), verdicts(project)) == ([], verdict)


@pytest.mark.parametrize(
    ("header", "statement", "verdict"),
    [
        ("mpi", "MPI_Status s; MPI_Recv(a[i], 9, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &s)", "serial"),
        ("mpi", "MPI_Request r = MPI_REQUEST_NULL; a[i][0] = r + sizeof(MPI_Aint)", "parallel"),
        ("pnetcdf", "MPI_Offset n = NC_UNLIMITED; ncmpi_close(n)", "serial"),
        ("netcdf", "nc_put_var_double(1, NC_GLOBAL, a[i])", "serial"),
        ("hdf5", "hid_t f = H5Fopen(0, H5F_ACC_RDONLY, H5P_DEFAULT)", "serial"),
        ("fftw3", "fftw_complex *z = fftw_malloc(16); z[0][1] = i; fftw_free(z)", "parallel"),
        ("cblas", "cblas_daxpy(9, 2.0, a[9], 1, a[i], 1)", "parallel"),
        ("cblas", "cblas_daxpy(10, 2.0, b, 1, b + 99 + 9*i, 1)", "serial"),
        ("cblas", "cblas_dger(CblasRowMajor, 1, 9, 2., b, 1, b, 1, b + 99 + 9*i, 9)", "parallel"),
        ("cblas", "cblas_dger(CblasColMajor, 1, 9, 2., b, 1, b, 1, b + 99 + 9*i, 9)", "serial"),
        ("lapacke", "LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'U', 3, b + 9*i, 3)", "parallel"),
        ("stdio", 'int n = 3, k; dpotrf_("U", &n, b + 9*i, &n, &k)', "parallel"),
        ("stdio", 'int n = 3, k; dpotrf_("U", &n, b + 8*i, &n, &k)', "serial"),
    ],
)
def test_libraries_in_c(load, header, statement, verdict):
    text = f"""#include <{header}.h>
    #include <{header}.h>
    double a[10][9], b[999];
    void f(void) {{ for (int i = 0; i < 9; i++) {{ {statement}; }} }}"""
    project = load({"k.c": text})
    assert (messages(project), verdicts(project)) == ([], verdict)


def test_a_header_that_another_file_lacks_is_still_missing(load):
    asking = '#if __has_include("x.h")\n#error it is not there\n#endif\n'
    assert len(messages(load({"a.c": '#include "x.h"\n', "b.c": asking}))) == 1


def test_compile_commands_are_found_and_choose_the_files(load, cli):
    main = '#include <stdio.h>\nint f(void);\nint main(void) { printf("%d", f() + N); }'
    work = "int a[99];\nint f(void) { for (int i = 0; i < N; i++) a[i] = i; return a[N - 1]; }"
    entries = [
        {"directory": ".", "file": f"../src/{name}.c", "command": f"cc -DN={size} -c {name}.c"}
        for name, size in (("main", 1000), ("work", 99))
    ]
    files = {"src/main.c": main, "src/work.c": work, "src/old.c": main, "src/f.f": "      end"}
    project = load(
        files
        | {"CMakeLists.txt": "", "cmake-build-debug/compile_commands.json": json.dumps(entries)},
        "src",
    )
    assert [file.path for file in project.sources] == ["src/f.f", "src/main.c", "src/work.c"]
    assert project.note.endswith(
        "compile_commands.json, and skipping 1 source that it does not list"
    )
    assert len(load({}, "src", compile_commands="none").sources) == 4
    assert not load({}, "src/old.c").note
    result = cli("parallelize", "src/main.c", "src/work.c", "--all", "--verify", "-o", "out")
    assert "Verified" in result.err, result.err


TEMPLATE = """#:include "common.fypp"
subroutine s(a)
  real a(9)
#:for name in ["i", "j"]
  do ${name}$ = 2, 9
    a(${name}$) = a(${name}$ - ${LAG if name == "j" else 0}$)
    @:check(a(${name}$))
  end do
#:endfor
end
"""


@pytest.mark.parametrize("name", ["t.fypp", "t.fpp", "t.F90"])
def test_a_template_is_read_at_its_own_lines(load, cli, name):
    common = "#:def check(x)\n  ${x}$ = abs(${x}$)\n#:enddef\n"
    project = load({name: TEMPLATE, "common.fypp": common}, defines=("LAG=1", "WORD=a b"))
    assert (messages(project), verdicts(project)) == ([], "parallel serial")
    assert [loop.line for loop in Analysis(project).loops()] == [5, 5]
    assert str(Path("common.fypp").resolve()) in project.probes
    assert "!$omp" not in cli("parallelize", name, "-D", "LAG=1", "--all").out
    (problem,) = load({}, name).problems
    assert problem.line == 6
    assert "'LAG' is not defined); give its value with -D" in problem.message


def test_a_template_writes_no_file(load):
    (problem,) = load({"t.fypp": "$:open('made', 'w')\n"}).problems
    assert ("fypp failed" in problem.message, Path("made").exists()) == (True, False)


def test_dec_structures(load):
    text = """      structure /pair/
        integer*2 %fill
        real lo, hi(2)
      end structure
      structure /either/
        union
          map
            real x
          end map
          map
            real y
          end map
        end union
      end structure
      record /pair/ p(9)
      record /either/ e(9)
      do i = 2, 9
        if (p(i).lo.gt.1.e0.and.1.eq.i) p(i).hi(1) = p(i-1).lo
      end do
      do i = 2, 9
        p(i).lo = p(i-1).lo
      end do
      do i = 2, 9
        e(i).x = e(i-1).y
      end do
      end
"""
    project = load({"d.f": text})
    subprocess.run(["gfortran", "-fdec", "-fsyntax-only", "d.f"], check=True)
    assert messages(project) == []
    assert [report.verdict.approved for report in reports(project)] == [True, False, False]


@pytest.mark.parametrize(
    ("before", "inside", "lag"),
    [
        ("", "typeof(i + 1L) k = 0;", "sizeof k"),
        ("double *p;", "__typeof__(*p) x, *q; typeof(char[3]) t;", "sizeof x + sizeof t - 11"),
        ("", "", "(typeof((unsigned char)i))256"),
        ("", "", "_Generic(1.0L, double: 0, long double: 1, default: 0)"),
        ("", "", "_Generic(1.0f + i, float: 0, default: 1)"),
        ("", "", "_Generic(a, int *: 0, char *: 1)"),
        ("", "int k = 1; switch (5) { case 1 ... 4: break; case 5 ... '9': k = 0; }", "k"),
        ("", "int k = 1; switch (5) { case 1 ... 4: k = 0; }", "k"),
        ("static zero() { return 0; }", "register k = 0;", "k + zero()"),
        ("less(x, y) int y; { return x - y; }\nstatic n, *m;", "const k = 2;", "less(3, k)"),
        ("typedef int size;", "long size = 1; labs(size);", "(size) - 1"),
    ],
)
def test_c_as_gcc_reads_it(load, before, inside, lag):
    text = f"""#include <stdlib.h>
    {before}
    int a[99];
    main() {{
      for (int i = 50; i < 99; i++) {{ {inside} a[i] = a[i - (int)({lag})] + 1; }}
      return a[98] > 1;
    }}"""
    project = load({"k.c": text})
    is_carried = subprocess.run("gcc -w k.c && ./a.out", shell=True).returncode
    assert (messages(project), reports(project)[0].verdict.approved) == ([], not is_carried)


def test_the_oldest_names_of_netcdf_are_known(load):
    text = """implicit none
    include 'netcdf.inc'
    integer i, id, status
    do i = 1, 3
      call ncclos(id, status)
      id = ncnowrit
    end do
    end"""
    project = load({"p.f90": text})
    assert (messages(project), verdicts(project)) == ([], "serial")


def test_a_fortran_routine_may_be_named_as_one_of_c_that_reads_errno(load):
    text = """interface; subroutine warn(); end; end interface
    real a(9)
    do i = 1, 9
      a(i) = sqrt(a(i))
    end do
    call warn()
    end"""
    assert verdicts(load({"p.f90": text})) == "parallel"


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_edited_header_finds_its_neighbours(load, is_saved):
    main = '#include "input/deck.h"\nvoid f(void) { for (int i = 0; i < N; i++) a[i] = i; }'
    deck = '#include "../size.h"\nint a[N];\n'
    project = load({"m.c": main, "input/deck.h": deck, "size.h": "#define N 9\n"})
    if is_saved:
        Path("input/deck.h").write_text(deck + "int b;\n")
    edited = project.with_texts({"input/deck.h": deck + "int b;\n"})
    assert (messages(edited), verdicts(edited)) == ([], "parallel")


@pytest.mark.parametrize(
    ("head", "value", "verdict"),
    [
        ("subroutine s", "b(i)", "parallel"),
        ("subroutine s", "from_header(i)", "unknown"),
        ("", "b(i)", "unknown"),  # the header may then hold the main program's declarations
    ],
)
def test_a_missing_header_before_a_routine_costs_only_undeclared_names(load, head, value, verdict):
    text = f'#include "gone.h"\n{head}\ninteger i\nreal a(9), b(9)\n'
    text += f"do i = 1, 9\na(i) = {value}\nend do\nend\n"
    assert verdicts(load({"s.F90": text})) == verdict


def test_an_unreadable_callee_is_no_witness_against_the_index(load):
    text = '#include "gone.h"\nint g(int k) { thing t; t.size = k; return k; }\n'
    text += "void f(int *a) { for (int i = 0; i < 9; i++) a[i] = g(i); }"
    assert verdicts(load({"f.c": text})) == "unknown"


def test_an_unreadable_component_costs_only_the_loops_that_use_its_type(load):
    text = """module m
type box
  real, _POINTER :: cells(:) _NULL
  integer :: count
end type
contains
subroutine s(a, b, c)
  real a(9)
  type(box) b, c
  do i = 1, 9
    a(i) = b%count
  end do
  do i = 1, 8
    b%cells(i) = c%cells(i + 1)
  end do
end subroutine
end module
"""
    project = load({"m.F90": text})
    assert verdicts(project) == "parallel unknown"
    assert ["if that is a macro" in str(each) for each in project.problems] == [True]


def test_two_components_of_a_missing_type_are_no_witness_of_an_overlap(load):
    text = """subroutine top(mol)
  use gone, only: molecule
  type(molecule) mol
  call shift(mol%a, mol%b)
end
subroutine shift(a, b)
  real a(9), b(9)
  do i = 1, 8
    a(i) = b(i + 1)
  end do
end
"""
    assert [each.kind for each in reports(load({"s.f90": text}))[0].remedies] == ["guard"]
