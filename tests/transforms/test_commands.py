"""`apply`, `parallelize` and `--verify`, as a user calls them."""

import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

import naraview
from naraview.data import example
from naraview.transforms.verify.outputs import Tolerance, differences

SQUARES = """\
program squares
  integer a(90000)
  do i = 1, 90000
    a(i) = mod(i, 100)**2
  end do
  print *, sum(a)
end
"""
# The assumption is false, so the second loop's directive changes the result.
MISLED = """\
program misled
  integer a(90000), b(90000), place(90000)
  do i = 1, 90000
    place(i) = i
  end do
  b = 0
  a = 0
  do j = 1, 90000
    call count(b(j))
  end do
  do k = 1, 90000
    a(k) = b(k) + place(k)
  end do
  print *, sum(a/9), sum(b)
end
"""
COUNT = "subroutine count(n)\n!$ use omp_lib\nn = 0\n!$ n = omp_get_thread_num()\nend\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    shutil.copy(example("elim.f"), tmp_path)
    Path("squares.f90").write_text(SQUARES)


def test_the_diff_is_what_in_place_does(cli):
    old = Path("elim.f").read_bytes().replace(b"\n", b"\r\n").rstrip()
    Path("elim.f").write_bytes(old)
    Path("elim.f").chmod(0o750)
    outcome = cli("apply", "elim.f:5", "expand(m)", "openmp")
    assert (outcome.status, Path("elim.f").read_bytes()) == (0, old)
    assert "is now parallel" in outcome.err
    patch = ["patch", "--binary", "-p0", "-o", "patched.f"]
    subprocess.run(patch, input=outcome.out.encode(), check=True)
    assert cli("apply", "elim.f:elim/k", "expand(m)", "openmp", "-o", "new.f").status == 0
    assert cli("apply", "elim.f:5", "expand(m)", "openmp", "--in-place").status == 0
    assert len({Path(name).read_bytes() for name in ("elim.f", "new.f", "patched.f")}) == 1
    assert Path("elim.f").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["apply", "elim.f:5", "expand(m)", "fuse", "--in-place"], 1, "cannot apply fuse"),
        (["apply", "elim.f:5"], 2, "name a step"),
        (["apply", "elim.f:5", "explode"], 2, "is not a step"),
        (["apply", "elim.f:2", "fuse"], 2, "no loop"),
        (["apply", "gone.f:2", "fuse"], 1, "gone.f"),
        (["parallelize"], 2, "name a source"),
        (["parallelize", "gone.f"], 1, "gone.f"),
        (["parallelize", "elim.f", "-o", "."], 2, "--in-place"),
        (["parallelize", "elim.f", "-o", "out", "--in-place"], 2, "not both"),
        (["parallelize", "elim.f", "--run", "true"], 2, "needs --verify"),
        (["parallelize", "elim.f", "--verify"], 2, "main program"),
        (["parallelize", "elim.f", "--verify", "--ignore", "("], 2, "regular expression"),
    ],
)
def test_a_failure_is_named_and_changes_nothing(cli, arguments, status, message):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert Path("elim.f").read_bytes() == example("elim.f").read_bytes()


def test_an_output_folder_gets_every_source(cli):
    Path("tree/deep").mkdir(parents=True)
    Path("tree/deep/idle.f90").write_text("subroutine idle\ninclude 'size.h'\nend\n")
    Path("tree/size.h").write_text("integer n\n")
    outcome = cli("parallelize", "tree", Path("squares.f90").absolute(), "-o", "out")
    assert (outcome.status, outcome.out) == (0, "")
    written = {str(path) for path in Path("out").rglob("*.*")}
    assert written == {"out/deep/idle.f90", "out/size.h", "out/squares.f90"}
    assert "!$omp parallel do" in Path("out/squares.f90").read_text()
    shutil.copy("squares.f90", "tree")
    assert "both" in cli("parallelize", "tree", "squares.f90", "-o", "out").err


def test_an_include_beside_a_given_file_comes_along_but_replaces_nothing(cli):
    Path("idle.f90").write_text("subroutine idle\ninclude 'size.h'\nend\n")
    Path("size.h").write_text("integer n\n")
    cli("parallelize", "idle.f90", "-o", "out")
    assert Path("out/size.h").read_text() == "integer n\n"
    Path("out/size.h").write_text("! mine\n")
    assert cli("parallelize", "idle.f90", "-o", "out").status == 0
    assert Path("out/size.h").read_text() == "! mine\n"


def test_verify_says_why_the_original_failed(cli):
    Path("reads.f90").write_text("read *, n\nend\n")
    said = cli("parallelize", "reads.f90", "--verify").err
    assert "End of file" in said
    assert "--run './program < FILE'" in said
    assert "0x" not in said


def test_verify_tells_rounding_from_a_race(cli):
    Path("sum.f90").write_text("s = 0\ndo i = 1, 300000\ns = s + 0.1\nend do\nprint *, s\nend\n")
    said = cli("parallelize", "sum.f90", "--verify", "--reorder-floats", "--threads", 2).err
    assert "hold 100% of the estimated work" in said
    assert "Threads add up s in another order" in said
    assert "--tolerance 0.01" in said


def test_no_file_is_written_if_one_changed_since_it_was_read():
    result = naraview.parallelize(naraview.load("elim.f", "squares.f90"))
    assert len(result.texts) == 2
    Path("squares.f90").write_text("! mine\n")
    with pytest.raises(naraview.NaraViewError, match="has changed since it was read"):
        result.save_in_place()
    assert Path("elim.f").read_bytes() == example("elim.f").read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["elim.f", "squares.f90"]


def test_nothing_is_built_without_verify(cli, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert "+  !$omp parallel do" in cli("parallelize", "squares.f90").out


def test_verify_reports_each_speed_up(cli):
    outcome = cli("parallelize", "squares.f90", "--verify", "--in-place")
    assert outcome.status == 0
    assert "agrees exactly" in outcome.err
    assert "5 threads" in outcome.err
    assert "!$omp" in Path("squares.f90").read_text()


def test_verify_names_the_loop_at_fault_and_writes_nothing(cli):
    Path("misled.f90").write_text(MISLED)
    Path("count.f90").write_text(COUNT)
    build = "gfortran $OPENMP misled.f90 count.f90 -o misled"
    outcome = cli(
        *("parallelize", "misled.f90", "--assume", "count(n) writes n", "--in-place", "--verify"),
        *("--build", build, "--run", "./misled > result.txt", "--threads", 2),
    )
    assert outcome.status == 1
    assert "the directive on misled/j (misled.f90:8) changes the program" in outcome.err
    assert "result.txt" in outcome.err
    assert Path("misled.f90").read_text() == MISLED
    assert not Path("misled").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "./program; echo $$"], "two runs of the original differ"),
        (["--run", "./program; printf '\\0%9s' $$ > f.nc"], "may hold the time of its run"),
        (["--run", "./program; echo pid $$", "--ignore", "^pid"], "Verified"),
        (["--run", "./program; echo > $$.log", "--ignore-file", "*.log"], "Verified"),
        (["--run", "./program > /dev/tty"], "It has no terminal"),
        (["--run", "sleep 30", "--time-limit", 2], "past the time limit"),
        (["--run", "./a.out", "--build", "gfortran squares.f90"], "Verified"),
        (["--run", "./a.out", "--build", "/usr/bin/gfortran squares.f90"], "without OpenMP"),
        (["--run", "./a.out", "--build", "echo broken; false"], "broken"),
    ],
)
def test_verify_tells_its_own_faults_from_a_loops(cli, options, message):
    assert message in cli("parallelize", "squares.f90", "--verify", "--threads", 2, *options).err


@pytest.mark.parametrize(
    ("old", "new", "tolerance", "same"),
    [
        ("sum 1.0000001E+03", "sum  1.0000042E+03", 1e-5, True),
        ("sum 1.0000001D+03", "sum 1.0001D+03", 1e-5, False),
        ("sum 0.129", "sum 0.130", 1e-9, True),
        ("sum 0.129", "sum 0.130", 0, False),
        ("count 1000000", "count 1000001", 1e-3, False),
        ("x 1.5", "x NaN", 0.5, False),
        ("1.5", "1.5\n2.5", 0.5, False),
    ],
)
def test_outputs_are_compared_number_by_number(old, new, tolerance, same):
    found = differences({"it": old.encode()}, {"it": new.encode()}, Tolerance(tolerance), ())
    assert any(found) != same


def test_an_absolute_tolerance_lets_residuals_differ():
    old, new = {"it": b"error 1.25E-15"}, {"it": b"error 8.50E-16"}
    assert any(differences(old, new, Tolerance(1e-5), ()))
    assert not any(differences(old, new, Tolerance(0, 1e-12), ()))


@pytest.mark.parametrize(("code", "size"), [("d", 8), ("f", 4)])
def test_binary_files_are_compared_real_by_real(code, size):
    def record(*reals):
        return {"it": struct.pack(f"<i3{code}i", 3 * size, *reals, 3 * size)}

    old, near, loose = record(1, 2, 3), record(1, 2 + 1e-6, 3), Tolerance(1e-5, 0, size)
    assert "--binary-reals" in next(differences(old, near, Tolerance(1e-5), ()))
    assert not any(differences(old, near, loose, ()))
    assert any(differences(old, record(1, 2.1, 3), loose, ()))


def test_verify_does_not_blame_a_loop_for_the_compilers_rounding(cli):
    path = Path(__file__).with_name("faults") / "verify_blame.f90"
    done = cli("parallelize", path, "--verify", "--threads", 2)
    assert (done.status, "Verified" in done.err) == (0, True), done.err


def test_a_missing_library_does_not_fail_the_run(cli):
    Path("lib.f90").write_text("subroutine other\nuse absent\nend\n")
    done = cli("parallelize", "squares.f90", "lib.f90")
    assert (done.status, "!$omp" in done.out) == (0, True)
    assert cli("parallelize", "squares.f90", "nowhere.f90").status == 1


def many_sources(folder):
    text = "subroutine s{}(a)\nreal a(9)\ndo i = 1, 9\na(i) = i\nend do\nend\n"
    for number in range(5):
        (folder / f"s{number}.f90").write_text(text.format(number))
    return sorted(folder.glob("s?.f90"))


def test_ctrl_c_amid_the_renames_waits_for_the_last(cli, tmp_path, monkeypatch):
    paths, rename = many_sources(tmp_path), Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda *a: (signal.raise_signal(signal.SIGINT), rename(*a))
    )
    assert cli("parallelize", tmp_path, "--all", "--in-place").status == 130
    assert all("!$omp" in path.read_text() for path in paths)
    assert not list(tmp_path.glob(".*"))


def test_a_hard_link_is_never_split(cli, tmp_path):
    paths = many_sources(tmp_path)
    (tmp_path / "link").hardlink_to(paths[2])
    assert "hard links" in cli("parallelize", tmp_path, "--all", "--in-place").err
    assert not any("!$omp" in path.read_text() for path in paths)
