"""Ranking by what gcov counted in a real run."""

import subprocess

import pytest

from naraview.analysis.program import Analysis
from naraview.errors import NaraViewError
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project
from naraview.transforms import suggest

PROGRAMS = {
    "gfortran": (
        "main.f90",
        """real a(5000)
read *, less, many
do i = 1, less
  a(i) = i
end do
do k = 1, 10
  call fill(a, &
            many)
end do
if (many < 0) then
  do i = 1, 5000
    a(i) = 0
  end do
end if
end
subroutine fill(a, n)
real a(n)
do i = 1, n
  a(i) = i
end do
end
""",
    ),
    "gcc": (
        "main.c",
        """#include <stdio.h>
float a[5000];
void fill(int n);
int main(void) {
  int few, many;
  scanf("%d %d", &few, &many);
  for (int i = 0; i < few; i++)
    a[i] = i;
  for (int k = 0; k < 10; k++)
    fill(many);
  if (many < 0)
    for (int i = 0; i < 5000; i++) a[i] = 0;
}
void fill(int n) {
  for (int i = 0; i < n; i++)
    a[i] = i;
}
""",
    ),
}


def works(source, counts):
    analysis = Analysis(load_project([source], ReadOptions(counts=str(counts))))
    return [analysis.work_of(loop) for loop in analysis.loops()]


@pytest.mark.parametrize("compiler", PROGRAMS)
def test_work_follows_the_run_even_after_an_edit(compiler, tmp_path):
    name, text = PROGRAMS[compiler]
    source = tmp_path / name
    source.write_text(text)
    line = f"{compiler} --coverage {name} && echo 30 3000 | ./a.out && gcov *.gcda"
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    small, driver, dead, inner = counted = works(source, tmp_path)
    assert (dead, inner / small) == (0, pytest.approx(1000, rel=0.05))
    assert driver == pytest.approx(inner, rel=0.11)  # gfortran counts 11 calls for 10
    source.write_bytes(("\n\n" + text.replace("= i", "=  i")).replace("\n", "\r\n").encode())
    listing = tmp_path / f"{name}.gcov"
    listing.write_text(listing.read_text(), "utf-8-sig", newline="\r\n")
    assert works(source, listing) == counted


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        (None, "no .gcov listing of these sources"),
        ("        -:    0:Source:other.c\n", "no .gcov listing of these sources"),
        ("\0\1", "a.gcov:1: this is not a gcov listing"),
    ],
)
def test_counts_that_do_not_fit_are_refused(listing, message, tmp_path):
    (tmp_path / "a.c").write_text("void f(void) {}")
    if listing:
        (tmp_path / "a.gcov").write_text(listing)
    with pytest.raises(NaraViewError, match=message):
        works(tmp_path / "a.c", tmp_path)


def test_steps_are_suggested_for_a_file_that_has_no_listing(tmp_path):
    (tmp_path / "a.c").write_text("void f(void) {}")
    (tmp_path / "a.gcov").write_text("        -:    0:Source:a.c\n")
    (tmp_path / "b.f90").write_text("real a(9)\ndo i = 1, 8\na(i) = a(i + 1)\nend do\nend")
    analysis = Analysis(load_project([tmp_path], ReadOptions(counts=str(tmp_path))))
    assert suggest(analysis, analysis.loops()[0]) == ("copy(a)",)


def test_listings_with_short_numbers_or_without_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "m.c"
    source.write_text(
        "int a[9];\nint main(void) {\nfor (int i = 0; i < 2500000; i++)\na[i % 9]++;\n}"
    )
    subprocess.run("gcc --coverage m.c && ./a.out", shell=True, check=True)

    def work(command):
        subprocess.run(command, shell=True, check=True, capture_output=True)
        analysis = Analysis(load_project(["m.c"], ReadOptions(counts=".")))
        return analysis.work_of(analysis.loops()[0])

    exact = work("gcov *.gcda")
    assert work("gcov -H *.gcda") == pytest.approx(exact, rel=0.01)
    assert work(r"sed -i -E 's|(: +[1-9]:).*|\1/*EOF*/|' m.c.gcov") == pytest.approx(
        exact, rel=0.01
    )
    with pytest.raises(NaraViewError, match=r"gcov did not find m\.c"):
        work("mv m.c away && gcov *.gcda; mv away m.c")
