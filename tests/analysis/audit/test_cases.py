"""Whole programs, each of which stands for one kind of fault. `cases.tsv` has the right answers."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import load_project
from tests.analysis.audit.auditing import audits_in, findings_in, gravest

CASES = Path(__file__).with_name("cases")
ROWS = list(csv.DictReader((CASES / "cases.tsv").read_text().splitlines(), delimiter="\t"))


def printed(path, *flags):
    program = path.with_suffix(".exe")
    compiler = "gcc" if path.suffix == ".c" else "gfortran"
    subprocess.run([compiler, *flags, path.name, "-o", program], check=True, cwd=path.parent)
    settings = os.environ | {"OMP_NUM_THREADS": "4", "OMP_STACKSIZE": "8M"}
    done = subprocess.run([program], capture_output=True, env=settings, check=False)
    return done.stdout if done.returncode == 0 else None


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['file']}:{row['line']}")
def test_case(row):
    analysis = Analysis(load_project([CASES / row["file"]]))
    reports = map(analysis.report, analysis.loops())
    own = [report.audit for report in reports if report.line == int(row["line"])]
    assert gravest(own or audits_in(analysis)) in row["right"].split("|"), row["why"]


@pytest.mark.parametrize("name", ["big_local.c", "reduction_stack.f90"])
def test_a_stack_that_is_warned_of_does_overflow(name, tmp_path):
    audits = audits_in(Analysis(load_project([CASES / name])))
    assert (gravest(audits), [f.kind for f in findings_in(audits)]) == ("warning", ["stack"])
    path = Path(shutil.copy(CASES / name, tmp_path))
    assert printed(path, "-fopenmp") is None


@pytest.mark.parametrize(
    "name", ["private_input.f90", "no_copyin.f90", "nowait.c", "shared_in_region.f90"]
)
def test_a_patch_makes_the_program_safe_and_right(name, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(shutil.copy(CASES / name, tmp_path))
    right = printed(path)
    report = json.loads(cli("loops", name, "--format", "json").out)
    audits = [loop["audit"] for loop in report["loops"] if "audit" in loop]
    (patch,) = {finding["patch"] for audit in audits for finding in audit["findings"]}
    subprocess.run(["patch", "-p0"], input=patch, text=True, check=True)
    assert gravest(audits_in(Analysis(load_project([path])))) == "safe"
    assert printed(path, "-fopenmp") == right


def test_a_race_across_two_loops_is_in_the_region_and_in_both(cli):
    report = json.loads(cli("loops", CASES / "nowait.c", "--format", "json").out)
    (region,) = report["regions"]
    assert (region["line"], region["status"], region["construct"]) == (9, "race", "parallel")
    (race,) = region["races"]
    assert (race["variable"], race["source_line"], race["sink_line"]) == ("a", 12, 14)
    assert race["witness"]["source"]["i"] + race["witness"]["sink"]["i"] == 9
    assert [loop["audit"]["races"] for loop in report["loops"]] == [[race], [race]]


@pytest.mark.parametrize(
    ("name", "kinds", "status"),
    [
        ("nowait.c", "race,clause", 1),
        ("nowait.c", "clause", 0),
        ("sections_share.f90", "race", 1),
        ("big_local.c", "stack", 1),
        ("false_race.c", "race,clause,warning,unproven", 0),
        ("false_race.c", "serial", 1),
        ("false_race.c", "raec", 2),
    ],
)
def test_fail_on(cli, name, kinds, status):
    assert cli("loops", CASES / name, "--fail-on", kinds, "--top", "0").status == status


def test_sarif_has_each_finding_once(cli):
    (run,) = json.loads(cli("loops", CASES / "nowait.c", "--format", "sarif").out)["runs"]
    (race,) = [result for result in run["results"] if result["ruleId"] == "openmp-race"]
    assert "nowait" in race["message"]["text"]
    assert race["properties"]["patch"].count("@@") == 2


def test_explain_takes_a_region(cli):
    text = cli("explain", f"{CASES / 'sections_share.f90'}:17").out
    assert "makes a data race" in text
    assert "threadprivate" in text


def test_the_dependence_view_shows_two_threads_on_one_cell():
    import naraview

    scene = naraview.load(CASES / "acc_race.f90").loops[0].dependence_scene()
    assert scene.subtitle.startswith("Race: two threads touch a(2)")
    assert list(scene.layers["threads"]["text"]) == [
        "one thread: i = 2 writes",
        "another: i = 3 reads",
    ]
    low, high = scene.layers["race"].position
    assert (*low[:2],) == (*high[:2],)
    assert low[2] < high[2]
    cubes = scene.layers["cubes"].position.round(3).tolist()
    assert low.round(3).tolist() in cubes


def test_the_order_of_questions_changes_nothing():
    project = load_project([CASES / "orphan_index.f90"])
    ahead, back = Analysis(project), Analysis(project)
    backwards = [back.audit(routine) for routine in project.routines[::-1]]
    assert [ahead.audit(routine) for routine in project.routines] == backwards[::-1]


@pytest.mark.parametrize("format", ["table", "sarif"])
def test_findings_are_printed_without_their_loops(cli, format):
    outcome = cli("loops", CASES / "wrong_reduction.c", "--top", "0", "--format", format)
    assert "the reduction of 's' uses '+'" in outcome.out
