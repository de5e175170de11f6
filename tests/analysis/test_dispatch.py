"""Calls through bindings and pointers reach the routines that the program has."""

import subprocess

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project, project_from_text
from naraview.transforms import plan_directives

SHAPES = """module shapes
  implicit none
  integer :: calls = 0
  type, abstract :: shape
  contains
    procedure(measure), deferred :: area
    procedure, nopass :: unit
    procedure, pass(self) :: scaled
    generic :: operator(*) => scaled
  end type
  abstract interface
    real function measure(self, x)
      import
      class(shape), intent(in) :: self
      real, intent(in) :: x
    end function
    real function plain(x)
      real, intent(in) :: x
    end function
  end interface
  type, extends(shape) :: square
    real :: w = 2
  contains
    procedure :: area => square_area
  end type
  type, extends(square) :: ring
  contains
    procedure :: area => ring_area
  end type
  type :: holder
    procedure(plain), pointer, nopass :: f => twice
    class(shape), allocatable :: s
  end type
contains
  real function twice(x)
    real, intent(in) :: x
    twice = 2*x
  end function
  real function counting(x)
    real, intent(in) :: x
    calls = 2*mod(calls, 50) + 1
    counting = x + calls
  end function
  real function unit()
    unit = 1
  end function
  real function scaled(x, self)
    real, intent(in) :: x
    class(shape), intent(in) :: self
    scaled = self%area(x)
  end function
  real function square_area(self, x)
    class(square), intent(in) :: self
    real, intent(in) :: x
    square_area = self%w*x
  end function
  real function ring_area(self, x)
    class(ring), intent(in) :: self
    real, intent(in) :: x
    ring_area = RING(x)
  end function
  real function through(g, x)
    procedure(plain) :: g
    real, intent(in) :: x
    through = g(x)
  end function
  real function boxed(x)
    real, intent(in) :: x
    class(shape), allocatable :: own
    allocate(square :: own)
    boxed = own%area(x)
  end function
  subroutine repoint(p)
    procedure(plain), pointer :: p
    p => counting
  end subroutine
end module
"""
MAIN = """program main
  use shapes
  implicit none
  class(shape), allocatable :: s, t
  procedure(plain), pointer :: p, q
  type(holder) :: h
  real :: a(100)
  integer :: i
  allocate(ring :: s)
  p => twice
  {before}
  do i = 1, 100
    {body}
  end do
  print *, sum(a)
end program
"""


def fortran(call, before="", ring="twice"):
    body = call if "=" in call else f"a(i) = {call}"
    return SHAPES.replace("RING", ring) + MAIN.format(before=before, body=body)


def c(call, before="", outside=""):
    return f"""#include <stdio.h>
#include <string.h>
typedef double (*fn)(double);
static int calls;
static double twice(double x) {{ return 2 * x; }}
static double half(double x) {{ return x / 2; }}
static double counting(double x) {{ calls = calls % 50 * 2 + 1; return x + calls; }}
static double through(fn g, double x) {{ return g(x); }}
static fn pick(int k) {{ return k ? twice : half; }}
static void set(fn *p) {{ *p = counting; }}
struct ops {{ const char *name; fn first, second; }};
static struct ops ops = {{"ops", twice, counting}};
static fn table[] = {{twice, half}}, other[] = {{counting, counting}};
{outside}
int main(void) {{
  double a[100];
  fn p = twice;
  {before};
  for (int i = 0; i < 100; i++)
    a[i] = {call};
  printf("%g %g\\n", a[7], a[99]);
}}
"""


def named(text):
    return "t.c" if text.startswith("#") else "t.f90"


def last_report(text, *facts):
    project = project_from_text(text, named(text), ReadOptions(assumptions=facts))
    assert not [problem for problem in project.problems if not problem.is_gap]
    analysis = Analysis(project)
    return analysis.report(analysis.loops()[-1])


CASES = {
    "binding": ("parallel", fortran("s%area(1.*i)")),
    "override": ("serial", fortran("s%area(1.*i)", ring="counting")),
    "nopass": ("parallel", fortran("s%unit()", ring="counting")),
    "operator": ("parallel", fortran("(1.*i)*s")),
    "operator's override": ("serial", fortran("(1.*i)*s", ring="counting")),
    "local object": ("parallel", fortran("boxed(1.*i)")),
    "pointer": ("parallel", fortran("p(1.*i)", "q => counting")),
    "copied pointer": ("serial", fortran("p(1.*i)", "q => counting; p => q")),
    "pointer set by a callee": ("unknown", fortran("p(1.*i)", "call repoint(p)")),
    "component": ("parallel", fortran("h%f(1.*i)")),
    "constructor": ("serial", fortran("h%f(1.*i)", "h = holder(counting)")),
    "dummy": ("parallel", fortran("through(twice, 1.*i)")),
    "dummy by keyword": ("serial", fortran("a(i) = through(x=1.*i, g=counting)")),
    "C pointer": ("parallel", c("p(i)")),
    "C either": ("serial", c("(*p)(i)", "p = calls ? half : counting")),
    "C member": ("parallel", c("ops.first(i)")),
    "C other member": ("serial", c("ops.second(i)")),
    "C designator": ("serial", c("o.first(i)", "struct ops o = {.first = counting}")),
    "C without braces": ("serial", c("o->first(i)", "struct ops o[] = {0, counting, 0}")),
    "C table": ("parallel", c("table[i % 2](i)")),
    "C copied table": ("unknown", c("table[i % 2](i)", "memcpy(table, other, sizeof table)")),
    "C parameter": ("parallel", c("through(half, i)")),
    "C parameter's other caller": ("serial", c("through(half, i)", "through(counting, 0)")),
    "C result": ("parallel", c("pick(i % 2)(i)")),
    "C address": ("unknown", c("p(i)", "set(&p)")),
    "C void pointer": ("unknown", c("p(i)", "void *v = counting; p = (fn)v")),
    "C missing file": ("unknown", c("ops.first(i)", "tune(&ops)", "void tune(struct ops *);")),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    verdict, text = CASES[name]
    assert last_report(text).verdict == verdict


@pytest.mark.parametrize("name", ["binding", "component", "C table"])
def test_the_directive_keeps_the_result(name, tmp_path):
    text = CASES[name][1]
    plan = plan_directives(Analysis(project_from_text(text, named(text))), every_size=True)
    (threaded,) = plan.texts.values()
    assert "omp parallel" in threaded
    outputs = set()
    for version in (text, threaded):
        (tmp_path / named(text)).write_text(version)
        compiler = "gcc" if name.startswith("C") else "gfortran"
        command = f"{compiler} -fopenmp {named(text)} && OMP_NUM_THREADS=5 ./a.out"
        outputs.add(subprocess.check_output(command, shell=True, cwd=tmp_path))
    assert len(outputs) == 1


def test_a_library_may_be_extended_elsewhere():
    library = fortran("s%area(1.*i)").replace("program", "subroutine")
    (reason, *_) = last_report(library).reasons
    assert "--assume 'seen(*)'" in reason.message
    report = last_report(library, "seen(*)")
    assert report.verdict == "parallel"
    assert "seen(*)" in report.assumptions


@pytest.mark.parametrize("before", ["allocate(exotic :: t)", "call make(t)", "t = make()"])
def test_a_missing_module_may_supply_the_object(before):
    text = fortran("s%area(1.*i)", before).replace("  use shapes\n", "  use shapes\n  use more\n")
    assert last_report(text).verdict == "unknown"
    assert last_report(text.replace(before, "")).verdict == "parallel"


def test_a_finalizer_of_an_extension_counts():
    text = fortran("boxed(1.*i)").replace("=> ring_area\n", "=> ring_area\n    final :: repoint\n")
    assert last_report(text).verdict == "unknown"


def test_the_type_of_an_object_is_read():
    body = "a(i) = s%unit(); allocate(square :: t); call move_alloc(t, s)"
    assert not last_report(fortran(body)).verdict.approved


def test_an_edit_elsewhere_changes_the_targets(tmp_path):
    (tmp_path / "main.c").write_text(c("ops.first(i)", "tune(&ops)", "void tune(struct ops *);"))
    tune = """struct ops { const char *name; double (*first)(double), (*second)(double); };
    void tune(struct ops *o) { %s }"""
    (tmp_path / "tune.c").write_text(tune % "")
    analysis = Analysis(load_project([tmp_path]))
    assert analysis.report(analysis.loops()[0]).verdict == "parallel"
    edited = analysis.with_texts({str(tmp_path / "tune.c"): tune % "o->first = o->second;"})
    assert edited.report(edited.loops()[0]).verdict == "serial"


@pytest.mark.parametrize(
    "more", ["", "run(&s, s.a);", "signal(2, (void (*)(int))run);", "void *v = run;"]
)
def test_a_function_behind_a_pointer_gets_only_what_its_calls_pass(more):
    text = f"""#include <signal.h>
    struct s {{ struct s *next; int *a, at[9]; }};
    static void work(struct s *s, int *b) {{
      for (int i = 0; i < 9; i++) b[i] = s->a[s->at[i]];
    }}
    int main(void) {{
      int a[9] = {{0}}, b[9];
      struct s s = {{0}};
      void (*run)(struct s *, int *) = work;
      s.a = a;
      run(&s, b);
      {more}
    }}"""
    assert last_report(text).verdict.approved == (not more)
    analysis = Analysis(project_from_text(text, "t.c"))
    analysis.report(analysis.loops()[0])
    edited = analysis.with_texts({"t.c": text + "\n"})  # its types point to themselves
    assert edited.report(edited.loops()[0]).verdict.approved == (not more)
