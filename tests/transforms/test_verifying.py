"""What `--verify` checks beyond the result as it stands: edits by hand, and small loops."""

import shutil

import pytest

import naraview

MAIN = """\
real a(100)
include 'size.h'
do i = 1, 100
  a(i) = factor * i
end do
print *, sum(a)
end
"""


@pytest.fixture
def edited(tmp_path, monkeypatch):
    folder = tmp_path / "now"
    (folder / "inc").mkdir(parents=True)
    (folder / "main.f90").write_text(MAIN)
    (folder / "inc" / "size.h").write_text("parameter (factor = 2)\n")
    shutil.copytree(folder, tmp_path / "before")
    monkeypatch.chdir(folder)
    return folder


def verify(against="../before"):
    program = naraview.load("main.f90", include="inc")
    return naraview.parallelize(program, every_size=True).verify(against=against, threads=[2])


def test_a_harmless_edit_passes(edited):
    (edited / "main.f90").write_text(MAIN.replace("factor * i", "i * factor"))
    assert list(verify().speed_ups) == [2]


@pytest.mark.parametrize(
    ("name", "text"),
    [("main.f90", MAIN.replace("* i", "+ i")), ("inc/size.h", "parameter (factor = 3)\n")],
    ids=["source", "include"],
)
def test_an_edit_that_changes_the_output_is_blamed(edited, name, text):
    (edited / name).write_text(text)
    with pytest.raises(naraview.NaraViewError, match=r"an edit since \.\./before"):
        verify()


def test_a_folder_that_is_no_copy_is_refused(edited):
    with pytest.raises(naraview.UsageError, match="has none of its sources"):
        verify("inc")


def test_a_loop_that_its_size_test_keeps_serial_is_run_in_threads_too():
    # With the false fact, each thread's part of the loop gives another result, race or not.
    text = """\
    integer a(100000), last
    n = 100 + command_argument_count()
    last = 0
    do i = 1, n
      if (i == 1 .or. n > 5000) last = 7 * i
      call note(a, i, last)
    end do
    print *, sum(a(1:n))
    end
    subroutine note(a, i, last)
    integer a(*)
    a(i) = last
    end"""
    result = naraview.parallelize(naraview.loads(text, assume=["n > 5000"]))
    assert "if(n >" in result.diff
    with pytest.raises(naraview.NaraViewError, match=r"the directive on .*/i .* changes"):
        result.verify(threads=[1, 2])


def test_the_pattern_for_a_timing_spares_the_results(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    text = MAIN.replace("include 'size.h'", "factor = 2").replace("*, sum", "*, 'time 9:', sum")
    (tmp_path / "main.f90").write_text(text)
    words = ["parallelize", "main.f90", "--all", "--verify", "--threads", "2"]
    words += ["--run", "./program; echo Total time: $$"]
    assert "add --ignore 'Total.*time'" in cli(*words).err
    said = cli(*words, "--ignore", "Total.*time").err
    assert "Lines compared: 1. Lines ignored: 1. Files compared: 0." in said


@pytest.mark.parametrize("command", ["parallelize --all --verify --threads 2", "observe -o p.run"])
def test_commands_run_where_the_user_is(edited, monkeypatch, cli, command):
    (edited / "inc" / "input").write_text("")
    monkeypatch.chdir("inc")
    build = ["--build", "gfortran -I. ../main.f90", "--run", "./a.out < input"]
    outcome = cli(*command.split(), "../main.f90", "-I", ".", *build)
    assert "Verified" in outcome.err or "main/i" in outcome.out


def test_a_time_of_day_gets_a_pattern(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.f90").write_text(MAIN.replace("include 'size.h'", "factor = 2"))
    words = ["parallelize", "main.f90", "--all", "--verify", "--threads", "2"]
    words += ["--run", "./program; echo Plate, Mon Jan 4 08:29:38.$$"]
    pattern = cli(*words).err.partition("add --ignore '")[2].partition("'")[0]
    assert "Lines compared: 1. Lines ignored: 1." in cli(*words, "--ignore", pattern).err


def test_the_advice_on_random_numbers_makes_a_run_repeatable(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    text = MAIN.replace("include 'size.h'", "call random_number(factor)")
    (tmp_path / "main.f90").write_text(text)
    words = ["parallelize", "main.f90", "--all", "--verify", "--threads", "2"]
    said = cli(*words).err
    assert "main.f90:2: 'random_number' gives other numbers" in said
    (tmp_path / "main.f90").write_text(text.replace("call", f"{said.split('`')[1]}\ncall"))
    assert "Verified" in cli(*words).err


def test_an_original_that_varies_in_its_last_digits_is_offered_a_tolerance(edited, cli):
    words = ["parallelize", "main.f90", "-I", "inc", "--all", "--verify", "--threads", "2"]
    words += ["--run", "./program; echo energy 1.000000000000$$"]
    assert "give --tolerance 1e-9" in cli(*words).err
    assert "Verified" in cli(*words, "--tolerance", "1e-9").err


def test_every_timing_that_threads_change_is_named_at_once(edited, cli):
    words = ["parallelize", "main.f90", "-I", "inc", "--all", "--verify", "--threads", "2"]
    words += ["--run", "./program; echo Wall $OMP_NUM_THREADS; echo Elapsed $OMP_NUM_THREADS"]
    assert "add --ignore 'Wall' --ignore 'Elapsed'" in cli(*words).err


def test_each_row_of_a_table_of_times_gets_a_pattern(edited, cli):
    words = ["parallelize", "main.f90", "-I", "inc", "--all", "--verify", "--threads", "2"]
    words += ["--run", "echo Time $$; echo Fluxes $$; ./program; echo Mass $$"]
    assert "add --ignore 'Time' --ignore 'Fluxes'\n" in cli(*words).err
