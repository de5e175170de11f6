import itertools
import json
import subprocess
import sys

import pytest

from naraview.data import example
from tests.analysis.printing import fortran
from tests.analysis.programs import whole_program

ELIM = example("elim.f")
RACY = (
    "subroutine s(a, n)\nreal a(n)\n!$omp parallel do\ndo i = 2, n\na(i) = a(i - 1)\nend do\nend\n"
)


def test_json_follows_the_documented_form(cli):
    outcome = cli("loops", ELIM, "--format", "json")
    printed = json.loads(outcome.out)
    outer, inner = printed["loops"]
    assert (outcome.status, printed["version"], printed["problems"]) == (0, 1, [])
    heading = {"name": "elim/k", "line": 5, "routine": "elim", "index": "k", "depth": 1}
    assert heading.items() <= outer.items()
    assert (outer["verdict"], inner["verdict"]) == ("fixable", "parallel")
    assert outer["remedies"] == [{"kind": "private", "variable": "m"}]
    assert outer["suggestions"] == ["expand(m)"]
    (dependence,) = outer["dependences"]
    ends = {"variable": "m", "kind": "anti", "source_line": 8, "sink_line": 6, "distance": 1}
    assert ends.items() <= dependence.items()
    assert dependence["witness"] == {
        "values": {"n": 3, "i": 1},
        "source": {"k": 2, "j": 2},
        "sink": {"k": 3},
        "element": [],
        "text": "m",
    }


def test_the_table_ranks_and_filters(cli):
    lines = cli("loops", example("gauss.f"), "--top", 2, "--only", "fixable").out.splitlines()
    assert [line.split()[1:3] for line in lines[1:2]] == [["gauss/i.2/k.2", "fixable"]]
    assert len(lines) == 4
    assert lines[-1].startswith("12 loops: ")


def test_one_bad_file_does_not_stop_the_others(cli, tmp_path):
    outcome = cli("loops", tmp_path / "gone.f", ELIM, "--format", "json")
    printed = json.loads(outcome.out)
    assert (outcome.status, len(printed["loops"]), len(printed["problems"])) == (1, 2, 1)
    assert "gone.f" in outcome.err


@pytest.mark.parametrize("arguments", [[], [ELIM, "-j", "-1"], [ELIM, "--assume", "n >"]])
def test_a_wrong_call_is_status_2(cli, arguments):
    assert cli("loops", *arguments).status == 2


def test_sarif_reports_a_race_as_an_error_at_its_directive(cli, tmp_path):
    (path := tmp_path / "a [b].f90").write_text(RACY)
    (run,) = json.loads(cli("loops", path, "--format", "sarif").out)["runs"]
    verdict, race = run["results"]
    assert (verdict["ruleId"], race["ruleId"], race["level"]) == ("serial", "openmp-race", "error")
    assert {verdict["ruleId"], race["ruleId"]} <= {r["id"] for r in run["tool"]["driver"]["rules"]}
    place = race["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": path.as_uri()}, "region": {"startLine": 3}}


def test_several_processes_give_the_same_verdicts_and_no_heavy_import(tmp_path):
    for seed in range(15):
        (tmp_path / str(seed)).mkdir()
        (tmp_path / str(seed) / "code.f90").write_text(fortran(whole_program(seed)))

    def loops(jobs):
        command = [sys.executable, "-X", "importtime", "-m", "naraview", "loops", tmp_path]
        done = subprocess.run(
            [*command, "-j", jobs, "--format", "json"], capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert not imported & {"vtkmodules", "pyvista", "PySide6", "numba"}
        return [
            (one["name"], one["verdict"], one["remedies"])
            for one in json.loads(done.stdout)["loops"]
        ]

    assert loops("2") == loops("1") != []


def test_explain_marks_both_references_and_says_what_to_do(cli):
    out = cli("explain", f"{ELIM}:5").out
    assert "With n = 3, i = 1" in out.replace("i = 1, n = 3", "n = 3, i = 1")
    lines = out.splitlines()
    marked = [text[marks.index("^")] for text, marks in itertools.pairwise(lines) if "^" in marks]
    assert marked == ["M", "M"]
    assert "'expand(m)'" in out
    assert "dummy arguments do not overlap" in out


def test_explain_keeps_escape_codes_off_the_terminal(cli, tmp_path):
    (path := tmp_path / "s.f90").write_text("do i = 1, 9\nprint *, '\x1b[2J'\nend do\nend\n")
    outcome = cli("explain", f"{path}:1")
    assert "Line 2: the program does input or output" in outcome.out
    assert "\x1b" not in outcome.out


def test_explain_suggests_a_command_that_works_and_points_inside_a_serial_loop(cli):
    gauss = example("gauss.f")
    assert "'openmp(reorder-floats)'" in cli("explain", f"{gauss}:66").out
    outer = cli("explain", f"{gauss}:31").out
    assert "dependence on 'm'" not in outer
    assert "Try the loops inside it: gauss/i.2/k.2 (line 54, fixable)" in outer


def test_a_fact_that_changes_nothing_is_named(cli, tmp_path):
    path = tmp_path / "s.f90"
    path.write_text("subroutine s(a, n, k)\nreal a(*)\ndo i = 1, n\na(i+k) = a(i)*f(i)\nenddo\nend")
    facts = [word for fact in ("k  >= n", "pure(f)", "kk >= n") for word in ("--assume", fact)]
    for line in (("loops", path), ("explain", f"{path}:3")):
        outcome = cli(*map(str, line), *facts)
        assert outcome.err == "naraview: the assumption 'kk >= n' changed no verdict\n"
        assert "  parallel" in outcome.out


def test_outermost_leaves_out_what_an_approved_loop_holds(cli):
    def verdicts(*flags):
        out = cli("loops", str(example("gauss.f")), "--format", "json", *flags).out
        return {loop["name"]: loop["verdict"] for loop in json.loads(out)["loops"]}

    every = verdicts()
    approved = tuple(f"{name}/" for name, v in every.items() if v in ("parallel", "fixable"))
    assert (
        list(verdicts("--outermost"))
        == [n for n in every if not n.startswith(approved)]
        != [*every]
    )


def test_explain_offers_no_directive_that_would_be_refused(cli, tmp_path):
    path = tmp_path / "s.c"
    path.write_text(
        "void f(int n, int *p) {\nfor (int i = 0; i < n; i++) p[i % 7] = i + p[i % 7] + n;\n}"
    )
    out = cli("explain", f"{path}:2").out
    assert "NaraView cannot write its directive" in out
    assert "Try" not in out


def project_of(folder, count=50):
    bodies = ["a(i) = a(i - 1)", "call gone(i)", "t = i; u = t; a(i) = u", "print *, i"]
    for number in range(count):
        loop = f"do i = 2, {10 + number}\n{bodies[number % 4]}\nend do"
        path = folder / f"a_rather_long_name_for_file_{number}.f90"
        path.write_text(f"subroutine s{number}(a)\nreal a(99)\n{loop}\nend")
    return folder


def test_a_terminal_gets_a_summary_that_fits(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "70")
    text, commands = cli("loops", project_of(tmp_path), "-D", "A=1").out.split("Next:")
    assert text.startswith("50 loops: 12 fixable, 25 serial, 13 unknown\n")
    assert "   13  'gone' is not among the sources" in text
    assert max(map(len, text.splitlines())) <= 70
    for command in (line.split()[1:] for line in commands.splitlines() if "naraview " in line):
        assert "A=1" in command
        assert cli(*command).status == 0
    table = cli("loops", tmp_path, "--format", "table").out.splitlines()
    assert (len(table), max(map(len, table))) == (52, 70)


def test_a_pipe_gets_every_row_whole(cli, tmp_path):
    rows = cli("loops", project_of(tmp_path)).out.splitlines()
    assert len(rows) == 52
    assert sum(row.endswith("private(t, u)") for row in rows) == 12


def test_a_missing_module_does_not_fail_a_check_of_races(cli, tmp_path):
    (tmp_path / "s.f90").write_text("use gone\nend")
    assert cli("loops", tmp_path).status == 1
    assert cli("loops", tmp_path, "--fail-on", "race").status == 0


def test_one_files_problems_do_not_flood_the_terminal(cli, tmp_path):
    (tmp_path / "p.f90").write_text("x = 1\n" + "x = = 1\n" * 25 + "end\n")
    outcome = cli("loops", tmp_path / "p.f90", "--format", "json")
    assert len(json.loads(outcome.out)["problems"]) == 25
    assert outcome.err.count("cannot read") == 10
    assert "and 15 more" in outcome.err
