"""`naraview observe`, and what other commands make of its file."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

import naraview
from naraview.analysis.profile import Profile

SCATTER = """program p
  integer :: i, once(20), twice(20)
  real :: a(20), c(20), t
  do i = 1, 20
    once(i) = mod(i*7, 20) + 1; twice(i) = mod(i*3, 14) + 1
  end do
  c = 0
  do i = 1, 20
    t = i
    a(once(i)) = t
  end do
  do i = 1, 20
    c(twice(i)) = c(twice(i))/2 + a(i)
  end do
  if (c(1) < 0) then
    do i = 1, 20
      a(twice(i)) = i
    end do
  end if
  print *, a, c
end
"""
TIMED = """#include <math.h>
#include <stdio.h>
double a[40000];
void sweep(int n) {
  for (int i = 0; i < n; i++) a[i] = sin(a[i] + i);
}
int main(int argc, char **argv) {
  int many = 300 * argc, few = 3 * argc;
  for (int r = 0; r < many; r++) sweep(40000 * argc);
  for (int r = 0; r < many / 3; r++) sweep(40000 * argc);
  for (int i = 0; i < few; i++)
    for (int j = 0; j < few; j++) a[i * few + j] = cos(i) + exp(j);
  printf("%g", a[7]);
}
"""


def listed(cli, *arguments):
    outcome = cli("loops", *arguments, "--observed", "p.run", "--format", "json")
    return {loop["line"]: loop for loop in json.loads(outcome.out)["loops"]}


def test_a_run_refutes_and_never_approves(observe, cli):
    loops = observe("p.f90", SCATTER)
    assert loops == listed(cli, "p.f90")
    outcomes = {
        line: (each["verdict"], each["observed"]["outcome"]) for line, each in loops.items()
    }
    assert outcomes == {
        4: ("parallel", "not watched"),
        8: ("unknown", "independent"),
        12: ("serial", "dependent"),
        16: ("unknown", "not run"),
    }
    first = loops[12]["observed"]["dependences"][0]
    assert (*first.values(),) == ("c", "flow", 13, 13, 1, 15, 1, "c(4)")
    assert loops[12]["dependences"][0]["witness"]["sink"] == {"i": 15}
    text = cli("explain", "p.f90:8", "--observed", "p.run").out
    assert "independent in this run" in text
    assert "unique(once)" in text
    assert "serial" not in cli("loops", "p.f90").out  # the cache keeps none of it
    assert sorted(os.listdir()) == ["p.f90", "p.run"]


def test_the_marker_of_an_inner_loop_makes_no_dependence(observe):
    source = """#include <stdlib.h>
struct cell { struct cell *next; } *grid[4][4];
int main(void) {
  struct cell *p, *next;
  for (int k = 0; k < 16; k++) grid[k / 4][k % 4] = calloc(1, sizeof *p);
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      p = grid[i][j];
      while (p) { next = p->next; free(p); p = next; }
    }
}
"""
    loops = observe("p.c", source)
    assert [loops[line]["observed"]["outcome"] for line in (6, 7)] == ["independent"] * 2


def test_a_run_that_ends_at_once_shows_its_last_words(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.f90").write_text("print *, 'no such input'\nend\n")
    assert "no such input" in cli("observe", "p.f90", "-o", "p.run").err


def test_a_report_tells_what_was_seen(observe, cli):
    observe("p.f90", SCATTER)
    assert cli("report", "p.f90", "--observed", "p.run", "-o", "site").status == 0
    pages = "".join(page.read_text() for page in Path("site").rglob("*.html"))
    assert "independent in this run" in pages
    assert "In iteration 15, line 13 reads it" in pages


def test_an_edit_costs_only_the_loops_that_it_changes(observe, cli):
    observe("p.f90", SCATTER)
    edited = SCATTER.replace("t = i", "t = 2*i").replace("  c = 0", "  ! new\n  c = 0")
    edited = edited.replace("  c = 0", "  do i = 1, 2\n  end do\n  c = 0")
    Path("p.f90").write_text(edited.replace("    c(twice", "    ! why\n      c(twice"))
    loops = listed(cli, "p.f90")
    assert [line for line, loop in loops.items() if "observed" in loop] == [4, 15, 20]
    assert loops[15]["observed"]["dependences"][0]["sink_line"] == 17


def test_the_views_draw_the_real_accesses(observe):
    observe("p.f90", SCATTER)
    assert len(naraview.load("p.f90").loop(line=12).dependence_scene().layers["slabs"])
    loop = naraview.load("p.f90", observed="p.run").loop(line=12)
    scene = loop.dependence_scene()
    assert not len(scene.layers["slabs"])
    assert "lifetime" in scene.layers["bars"]["category"]
    whole = loop.iterations_scene(iterations={"*": None})
    assert len(whole.layers["points"]) == 20
    assert list(whole.layers["arrows"]["category"]).count("flow") == 6  # i to i + 14


def test_the_summary_names_a_loop_that_only_an_error_path_blocks(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = "{ if (a[i] > 9) exit(1); a[i] = sin(a[i] + i); }"
    text = "#include <stdlib.h>\n" + TIMED.replace("a[i] = sin(a[i] + i);", check)
    Path("p.c").write_text(text)
    out = cli("observe", "p.c", "-o", "p.run").out
    assert re.search(r"p.c:6 holds \d+% more.*--reorder-errors", out)


def test_the_overview_follows_a_call_that_only_the_run_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.c").write_text("void work_(void);\nint main(void) { work_(); }\n")
    source = """subroutine work
  real, save :: a(100000) = 0, b(8) = 0
  do k = 1, 200
    do i = 1, 100000
      a(i) = sin(a(i) + i)
    end do
    do m = 1, 12500
      do j = 1, 8
        b(j) = sin(b(j) + m)
      end do
    end do
  end do
  print *, a(7), b
end
"""
    Path("w.f90").write_text(source)
    assert cli("observe", "m.c", "w.f90", "-o", "p.run").status == 0
    scene = naraview.load(["m.c", "w.f90"], observed="p.run").overview_scene()
    assert not scene.subtitle.startswith("Measured: 0%")
    assert "end too soon" in scene.notes[1]
    Path("w.f90").write_text(source.replace("a(i) + i", "a(i) - i"))
    notes = naraview.load(["m.c", "w.f90"], observed="p.run").overview_scene().notes
    assert "observe again" in notes[2]
    Path("w.f90").write_text(source.replace("m = 1, 12500", "m = 1, 12501"))
    notes = naraview.load(["m.c", "w.f90"], observed="p.run").overview_scene().notes
    assert "observe again" in notes[-1]


def test_a_loop_that_did_not_run_is_not_planned(observe, cli):
    idle = "  if (argc > 9) for (int i = 0; i < 40000; i++) a[i] = sin(a[i]);\n  printf("
    observe("p.c", TIMED.replace("  printf(", idle))
    assert "1 without one: did not run" in cli("parallelize", "p.c", "--observed", "p.run").err


def test_time_ranks_loops_and_decides_directives(observe, cli):
    loops = observe("p.c", TIMED)
    shares = {line: loop["observed"]["share"] for line, loop in loops.items()}
    assert shares[5] > 0.9
    assert shares[9] > shares[10] > 0.05 > shares[11]
    assert (loops[5]["observed"]["entries"], loops[5]["observed"]["iterations"]) == (400, 16e6)
    outcome = cli("parallelize", "p.c", "--observed", "p.run")
    assert "p.c:11 main/i: in the observed run" in outcome.err
    assert "Expect a speed-up" in outcome.err
    assert outcome.out.count("#pragma omp parallel") == 1
    overview = naraview.load("p.c", observed="p.run").overview_scene()
    assert overview.subtitle.startswith("Measured")
    assert "CPU time" in overview.notes[0]


@pytest.mark.parametrize(
    ("fact", "said"),
    [("unique(twice)", "assumptions is false: unique(twice)"), ("k >= 20", "with k = 1")],
)
def test_a_false_fact_is_said_loudly(observe, cli, fact, said):
    text = "subroutine s(c, twice, k)\ninteger twice(20)\nreal c(40)\ndo i = 1, 20\n"
    text += "c(twice(i)) = 1\n" if "unique" in fact else "c(i + k) = c(i)\n"
    text += "end do\nend\nreal c(40)\ninteger j(20)\nj = 1\nc = 0\nread (*, *) k\n"
    Path("in").write_text("1\n")
    text += "call s(c, j, k)\nprint *, c\nend\n"
    loops = observe("p.f90", text, "--assume", fact, "--run", "./program < in")
    assert loops[4]["verdict"] == "serial"
    assert "WARNING: p.f90:4" in observe.err
    assert said in cli("loops", "p.f90", "--assume", fact, "--observed", "p.run").err


@pytest.mark.parametrize(
    ("ending", "options", "said"),
    [
        ("abort();", (), "died (Aborted)|exited with 134"),
        ("exit(3);", (), "exited with 3"),
        ("for (;;) sleep(1);", ("--time-limit", 3), "time limit"),
        ('if (scanf("%d", &n) < 1) return 0;', (), "standard input"),
    ],
)
def test_a_run_that_ends_badly_gives_what_was_seen(observe, ending, options, said):
    text = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint a[9], at[9], n;\n"
    text += (
        "int main(void) { at[5] = 1;\nfor (int i = 0; i < 9; i++) a[at[i]] = a[at[i]] / 2 + i;\n"
    )
    seen = observe("p.c", f"{text}{ending}\n}}\n", *options)[6]["observed"]
    assert (seen["iterations"], seen["outcome"]) == (9, "dependent")
    assert any(words in observe.err for words in said.split("|"))


def test_a_pointer_that_each_iteration_sets_is_no_blocker(observe):
    text = """type box
  integer, pointer :: p
end type
type(box) :: all(9)
integer, pointer, save :: one
integer :: b(9)
do i = 1, 9
  allocate (all(i)%p, source=i)
end do
do i = 1, 9
  one => all(i)%p
  b(i) = one
end do
print *, b
end
"""
    loop = observe("p.f90", text)[10]
    assert {each["variable"] for each in loop["observed"]["dependences"]} == {"one"}
    assert loop["verdict"] == "unknown"


def test_brief_loops_promise_no_speed_up(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.c").write_text(TIMED.replace("40000 * argc", "40 * argc").replace("300 *", "200000 *"))
    said = cli("observe", "p.c", "-o", "p.run").out
    assert "end too soon" in said
    assert "at most 1.0 on 2 threads" in said


LEGACY = """      PROGRAM P                                                         00000010
      DIMENSION A(9,9), K(9)
      DATA K /1,2,3,4,5,6,7,8,1/
      N = 0
    5 DO 10 I = 1,                                                      00000050
     &   9
      DO 10 J = 1, 3
      IF (J .EQ. 2) GO TO 10
      A(K(I),J) = I
   10 CONTINUE
      N = N + 1
      IF (N .LT. 2) GO TO 5
      DO 20 I = 1, 8
      IF (I .GT. 4) GO TO 30
   20 A(K(I),4) = A(I,1)
   30 A(1,4) = 0
      PRINT *, A(1,4), A(2,4)
      END
"""
MODERN = """module m
  type grid
    real, allocatable :: v(:, :)
  end type
contains
  pure subroutine fill(g, at, w, extra)
    type(grid), intent(inout) :: g
    integer, intent(in) :: at(:)
    real, intent(inout) :: w(:)
    real, optional, intent(in) :: extra(:)
    outer: do i = 1, size(at)
      do concurrent (j = 1:2); w(j) = i; end do
      if (present(extra)) w(1) = extra(1)
      g%v(at(i), 2) = g%v(at(i), 2)/2 + w(1)
    end do outer
  end
end
use m
type(grid) g
real w(4)
allocate(g%v(0:3, 2), source=0.)
call fill(g, [3, 1, 3], w(::2))
!$omp parallel do collapse(2)
do i = 0, 3
  do j = 1, 2
    g%v(i, j) = g%v(i, j) + 1
  end do
end do
!$omp end parallel do
print *, g%v
end
"""
AWKWARD_C = """#include <string.h>
#define EACH(i) for (int i = 0; i < 4; i++)
struct s { double *v; } s; double v[9], w[9]; int at[] = {0, 2, 0, 4};
int find(int k) { register int i = 0; while (at[i] != k) if (++i > 3) return -1; return i; }
int main(void) { int n = 0; s.v = v;
  if (n) for (;;) break;
  else do n++; while (n < 3);
  EACH(i) w[i] = find(4);
#pragma GCC unroll 2
  for (int i = 0; i < 4; i++) memcpy(&s.v[at[i]], w, 16);
  return 0; }
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fixed_form_with_shared_labels_and_jumps(observe, line_end):
    observe("p.f", LEGACY.replace("\n", line_end), "--watch", "all")
    loops = naraview.load("p.f", observed="p.run").loops
    seen = [loop.report.observed for loop in loops if loop.node.counter]
    assert [(each.entries, each.iterations, each.outcome) for each in seen] == [
        (2, 18, "dependent"),
        (18, 54, "independent"),
        (1, 5, "independent"),
    ]
    assert seen[0].dependences[0][:6] == ("a", "output", 9, 9, 1, 9)


def test_pure_procedures_components_and_directives(observe):
    loops = observe("p.f90", MODERN)
    seen = loops[11]["observed"]
    assert (seen["entries"], seen["iterations"]) == (1, 3)
    assert {(d["variable"], d["element"]) for d in seen["dependences"]} == {("g%v", "g%v(3, 2)")}
    assert loops[25]["observed"]["iterations"] == 8


def test_c_statements_macros_and_block_copies(observe):
    loops = {n: loop["observed"] for n, loop in observe("p.c", AWKWARD_C, "--watch", "all").items()}
    counts = {line: (seen["entries"], seen["iterations"]) for line, seen in loops.items()}
    assert counts == {4: (4, 12), 6: (0, 0), 7: (1, 3), 8: (None, None), 10: (1, 4)}
    (first,) = loops[10]["dependences"]
    assert (first["kind"], first["source_iteration"], first["sink_iteration"]) == ("output", 1, 3)


@pytest.mark.parametrize("is_own_build", [True, False])
def test_both_languages_and_a_cmake_folder_that_stays_as_it_is(observe, cli, is_own_build):
    Path("put.c").write_text("void put_(float *a, int *k) { a[*k - 1] = a[*k - 1] / 2 + 1; }\n")
    text = "real a(3)\ninteger k(3)\nk = [1, 2, 1]\na = 0\ndo i = 1, 3\ncall put(a, k(i))\n"
    Path("p.f90").write_text(text := text + "end do\nprint *, a\nend\n")
    options = []
    if not is_own_build:
        lines = "cmake_minimum_required(VERSION 3.10)\nproject(p C Fortran)\n"
        Path("CMakeLists.txt").write_text(lines + "add_executable(p p.f90 put.c)\n")
        subprocess.run(["cmake", "-S", ".", "-B", "out"], check=True, capture_output=True)
        assert cli("observe", ".", "-o", "p.run", "--build", "make -C out", "--run", "out/p").status
        options = ["--build", "cmake -S . -B out && make -C out", "--run", "out/p"]
    before = {path: path.stat().st_mtime for path in Path("out").rglob("*")}
    seen = observe("p.f90", text, "put.c", *options)[5]["observed"]
    assert seen["dependences"][0]["element"] == "a(1)"
    assert before == {path: path.stat().st_mtime for path in Path("out").rglob("*")}
    Path("put.c").write_text("void put_(float *a, int *k) { a[*k - 1] = 1; }\n")
    assert listed(cli, "p.f90", "put.c")[5]["observed"]["outcome"] == "not watched"


def test_a_long_run_is_watched_in_part_and_stored_in_little_room(observe):
    text = "int a[999], at[999];\nint main(void) { for (int i = 0; i < 999; i++) at[i] = i;\n"
    text += "for (int r = 0; r < 100000; r++)\nfor (int i = 0; i < 999; i++) a[at[i]] = r;\n}\n"
    seen = observe("p.c", text, "--loop", "p.c:4")[4]["observed"]
    assert seen["outcome"] == "independent"
    assert 1e6 < seen["watched_iterations"] < seen["iterations"] == 99_900_000
    assert os.path.getsize("p.run") < 20_000


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "cannot read p.run"),
        ("", "damaged"),
        ({"format": "naraview-run", "version": 2}, "later NaraView"),
        ({"format": "naraview-run", "version": 1, "seconds": "x"}, "damaged"),
        ([], "damaged"),
    ],
)
def test_a_bad_file_is_named(cli, tmp_path, monkeypatch, content, said):
    monkeypatch.chdir(tmp_path)
    Path("p.f90").write_text(SCATTER)
    if content == "":
        Path("p.run").write_text("text")
    elif content is not None:
        with zipfile.ZipFile("p.run", "w") as archive:
            archive.writestr("run.json", json.dumps(content))
    outcome = cli("loops", "p.f90", "--observed", "p.run")
    assert outcome.status == 1
    assert said in outcome.err


def test_one_iteration_of_many_shows_nothing(observe):
    text = (
        "#include <stdlib.h>\nint a[2], at[2];\nint main(void) {\nfor (int i = 0; i < 2; i++) {\n"
    )
    text += 'a[at[i]] = 1; if (system("pwd | grep -q watched") == 0) abort(); }\n}\n'
    assert observe("p.c", text, "--loop", "p.c:4")[4]["observed"]["outcome"] == "not watched"
    assert "Too few iterations of p.c:4" in observe.err


def test_a_brief_loop_is_no_lead_and_its_own_directive_is_warned_of(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.f90").write_text("""\
type grid
  real rho(64)
end type
type(grid) g
integer at(8)
real a(8)
g%rho = 0; a = 1; at = 3; n = 8 + command_argument_count()
do k = 1, 2000000
  do i = 1, n
    g%rho(at(i)) = g%rho(at(i)) + exp(a(i))
  end do
  !$omp parallel do
  do i = 1, n
    a(i) = sin(a(i))
  end do
end do
print *, g%rho(3), a
end
""")
    assert "can thread it too" not in cli("observe", "p.f90", "-o", "p.run").out
    said = cli("parallelize", "p.f90", "--observed", "p.run").err
    assert "p.f90:13 already has a directive" in said
    assert "ran 2,000,000 times" in said


@pytest.mark.parametrize("name", ["p.f90", "p.f"])
def test_a_build_that_scans_for_modules_finds_none_of_ours(observe, name):
    lines = ["real a(9)", "do i = 1, 9", "a(i) = i", "end do", "print *, a", "end"]
    build = f"! grep -iw use {name} && gfortran {name}"
    text = "".join(f"      {line}\n" for line in lines)
    assert observe(name, text, "--build", build, "--run", "./a.out")[2]["observed"]["entries"] == 1


def test_a_main_program_that_starts_in_an_included_file_holds_its_time(observe):
    Path("sizes.h").write_text("real a(100000)\ncommon /c/ a\n")
    text = "include 'sizes.h'\ndo k = 1, 300\ncall step\nend do\nprint *, a(1)\nend\n"
    text += "subroutine step\ninclude 'sizes.h'\ndo i = 1, 100000\na(i) = cos(a(i))\nend do\nend\n"
    assert observe("p.f90", text)[2]["observed"]["share"] > 0.5


PREPROCESSED = """\
#ifdef NEVER
print *, 1
print *, 2
#endif
real a(100000)
integer at(100000)
a = 1; at = 1 + command_argument_count()
do k = 1, 600
  do i = 1, 100000
    a(at(i)) = cos(a(at(i)))
  end do
end do
print *, a(1)
end
"""


def test_a_build_that_runs_the_preprocessor_itself(observe):
    build = "cpp -P -traditional p.F90 | grep . > p.f90 && gfortran p.f90"
    seen = observe("p.F90", PREPROCESSED, "--build", build, "--run", "./a.out")[9]["observed"]
    assert seen["share"] > 0.5
    assert [each["source_line"] for each in seen["dependences"]][:1] == [10]


def test_a_source_that_is_compiled_under_another_name_is_not_called_independent(observe):
    build = "cp p.F90 q.F90 && gfortran q.F90"
    seen = observe("p.F90", PREPROCESSED, "--build", build, "--run", "./a.out")[9]["observed"]
    assert seen["outcome"] == "not watched"
    assert "None of the time could be traced" in observe.err


def test_the_time_of_brief_loops_counts_for_the_blocked_loop_around_them(observe):
    text = "real a(40), b(40)\na = 1\nn = 40 + command_argument_count()\ndo k = 1, 400000\n"
    text += "do i = 1, n\nb(i) = cos(a(i))\nend do\ndo i = 1, n\na(i) = sin(b(i))\nend do\n"
    observe("p.f90", f"{text}end do\nprint *, a\nend\n")
    analysis = naraview.load("p.f90", observed="p.run").analysis
    (lead,) = Profile(analysis, analysis.project.routines).blocked()
    assert (lead.loop.line, lead.share > 0.8) == (4, True)


def test_the_counts_of_a_run_follow_an_interchange(observe):
    text = """\
subroutine add(v, m, n)
real v(m, n)
do j = 1, m
  do i = 1, n
    v(j, i) = cos(v(j, i))
  end do
end do
end
real v(2, 100000)
v = 1
do k = 1, 200
  call add(v, 2 + command_argument_count(), 100000 - command_argument_count())
end do
print *, v(1, 1)
end
"""
    observe("p.f90", text)
    outer, inner = naraview.parallelize(naraview.load("p.f90", observed="p.run")).loops[:2]
    assert "interchange" in outer.detail
    assert (outer.cause, inner.cause) == (None, "inside a parallel loop")
