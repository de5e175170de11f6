"""A report is the same whatever was asked, stored or edited before."""

import json
import os
import pickle
import random
import re
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import pytest

import naraview
from naraview.analysis.cache import folder as cache_folder
from naraview.analysis.judging.judge import Judge
from naraview.analysis.loading import load_analysis
from naraview.analysis.program import Analysis
from naraview.analysis.survey import survey
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project, source_paths
from tests.analysis.call_graphs import CallGraphProgram

SEEDS = range(int(os.environ.get("NARAVIEW_SEEDS", 12)))
SHIFT = (
    "subroutine {}(a, n)\nreal a(*)\ninclude 'lag.inc'\ndo i = 1, n\na(i) = a(i+lag)\nend do\nend\n"
)


@pytest.fixture
def entries(cache_home):
    return cache_home / "naraview-analysis"


@pytest.fixture
def judged(monkeypatch):
    """The names of the loops that are really judged."""
    names, findings = [], Judge.findings

    def counting(judge, node, *rest):
        names.append(node.name)
        return findings(judge, node, *rest)

    monkeypatch.setattr(Judge, "findings", counting)
    return names


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/lag.inc").write_text("parameter (lag = 0)\n")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/shift.f90").write_text(SHIFT.format("shift"))
    return tmp_path


def all_of(analysis, workers=1):
    return survey(analysis, workers), analysis.regions()


def without_ids(reports):
    """The ids follow the order of the files, and of edits."""
    return {(each.file, each.name): re.sub(r"htg=\d+", "", repr(each)) for each in reports}


def verdicts(cli, folder, *more):
    outcome = cli("loops", "--format", "json", folder / "src", "-I", folder / "include", *more)
    return [loop["verdict"] for loop in json.loads(outcome.out)["loops"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_order_and_processes_decide_nothing(seed, tmp_path, monkeypatch):
    CallGraphProgram(seed).write(tmp_path)
    expected = without_ids(survey(Analysis(load_project([tmp_path])), 1))
    shuffled = random.Random(seed).sample
    paths = source_paths([tmp_path])
    analysis = Analysis(load_project(shuffled(paths, len(paths))))
    loops = shuffled(analysis.loops(), len(expected))
    for loop in loops[::3]:
        analysis.full_report(loop)
        analysis.remedies(loop)
    assert without_ids(map(analysis.report, loops)) == expected
    monkeypatch.setattr("naraview.analysis.survey.ROUTINES_A_TASK", 2)
    assert without_ids(survey(Analysis(load_project([tmp_path])), 2)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_give_what_a_fresh_start_gives(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("naraview.analysis.loading.MAX_EDITED", seed % 2)
    program, held = CallGraphProgram(seed), None
    for _ in range(6):
        program.write(tmp_path)
        fresh = Analysis(load_project([tmp_path]))
        expected = all_of(fresh)
        assert all_of(load_analysis([tmp_path], ReadOptions())) == expected
        texts = {path: file.text for path, file in fresh.project.files.items()}
        held = held.with_texts(texts) if held else fresh
        assert without_ids(survey(held, 1)) == without_ids(expected[0])
        program.edit()


def test_only_what_an_edit_reaches_is_judged_again(tmp_path, judged):
    callee = "subroutine put(a, i)\nreal a(*)\ndo j = 1, 2\na(i) = {}\nend do\nend\n"
    user = "subroutine user(a, n)\nreal a(*)\ndo i = 1, n\ncall put(a, i)\nend do\nend\n"
    for value, again in (
        ("0", ["put/j", "user/i"]),
        ("0", []),
        ("1\n! the same element", ["put/j"]),
        ("a(i+1)", ["put/j", "user/i"]),
    ):
        (tmp_path / "both.f90").write_text(callee.format(value) + user)
        judged.clear()
        reports = survey(load_analysis([tmp_path], ReadOptions()))
        assert judged == again
        assert reports == survey(Analysis(load_project([tmp_path])))


def test_an_edit_to_a_caller_spoils_only_the_loops_that_consulted_it(tmp_path, judged):
    callee = (
        "subroutine work(a, t, n)\nreal a(n)\ndo i = 1, n\na(i) = 0\nend do\n"
        "do j = 1, n\nt = a(j)\na(j) = t*t\nend do\nend\n"
    )
    (tmp_path / "work.f90").write_text(callee)
    for shown, again, remedy in (
        ("a(1)", ["work/i", "work/j"], "private"),
        ("t", ["work/j"], "lastprivate"),
        ("a(2)", ["work/j"], "private"),
    ):
        main = f"program main\nreal a(9)\ncall work(a, t, 9)\nprint *, {shown}\nend\n"
        (tmp_path / "main.f90").write_text(main)
        judged.clear()
        reports = survey(load_analysis([tmp_path], ReadOptions()))
        assert judged == again
        assert [each.kind for each in reports[1].remedies] == [remedy]


def test_whatever_changes_the_reading_is_noticed(sources, cli, judged):
    assert verdicts(cli, sources) == ["parallel"]
    (sources / "src/shift.o").write_text("")
    assert (verdicts(cli, sources), len(judged)) == (["parallel"], 1)
    (sources / "src/lag.inc").write_text("parameter (lag = 1)\n")
    assert verdicts(cli, sources) == ["serial"]
    times = (sources / "src/lag.inc").stat()
    (sources / "src/lag.inc").write_text("parameter (lag = 0)\n")
    os.utime(sources / "src/lag.inc", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert verdicts(cli, sources) == ["parallel"]
    (sources / "src/lag.inc").write_text("common lag\n")
    assert verdicts(cli, sources) == ["serial"]
    assert verdicts(cli, sources, "--assume", "lag == 0") == ["parallel"]
    (sources / "naraview.toml").write_text('version = 1\nassume = ["lag == 0"]\n')
    assert verdicts(cli, sources) == ["parallel"]
    (sources / "src/more.f90").write_text(SHIFT.format("more"))
    assert verdicts(cli, sources) == ["parallel"] * 2


def test_python_shares_it_and_it_can_be_turned_off(sources, cli, judged, entries):
    verdicts(cli, sources, "--no-cache")
    assert not entries.exists()
    verdicts(cli, sources)
    for cache, count in ((True, 2), (False, 3)):
        program = naraview.load(sources / "src", include=sources / "include", cache=cache)
        assert (program.loops[0].verdict, len(judged)) == ("parallel", count)


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("damage", ["cut", "flipped", "code", "shared", "file"])
def test_a_cache_that_cannot_be_trusted_is_not_used(damage, sources, cli, judged, entries):
    verdicts(cli, sources)
    (entry,) = entries.iterdir()
    content, code = entry.read_bytes(), pickle.dumps(Marker(sources / "ran"))
    if damage == "shared":
        entries.chmod(0o777)
    elif damage == "file":
        entry.unlink()
        entries.rmdir()
        entries.write_text("")
    else:
        flipped = content.replace(b"parallel", b"parallex")
        entry.write_bytes(
            {"cut": content[:99], "flipped": flipped}.get(damage, crc32(code).to_bytes(4) + code)
        )
    assert (verdicts(cli, sources), len(judged)) == (["parallel"], 2)
    assert not (sources / "ran").exists()


def test_it_is_bounded_and_private(sources, cli, entries, monkeypatch):
    verdicts(cli, sources)
    (first,) = entries.iterdir()
    monkeypatch.setattr(cache_folder, "MAX_BYTES", first.stat().st_size * 5 // 2)
    for number in range(4):
        verdicts(cli, sources, "-D", f"N={number}")
    assert (len(list(entries.iterdir())), first.exists()) == (2, False)
    assert {path.stat().st_mode & 0o77 for path in (entries, *entries.iterdir())} == {0}


def test_processes_may_share_it(sources, cli, judged):
    arguments = ["loops", sources / "src", "-I", sources / "include"]
    runs = [
        subprocess.Popen([sys.executable, "-m", "naraview", *arguments], stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    runs.pop().kill()
    assert len({run.communicate()[0] for run in runs}) == 1
    assert (verdicts(cli, sources), judged) == (["parallel"], [])


def test_a_fault_of_ours_costs_one_routine_and_is_not_stored(sources, cli, monkeypatch):
    (sources / "src/more.f90").write_text(SHIFT.format("more"))
    findings = Judge.findings

    def failing(judge, node, *rest):
        return findings(judge, node, *rest) if node.name == "shift/i" else len(None)

    with monkeypatch.context() as patch:
        patch.setattr(Judge, "findings", failing)
        with pytest.raises(TypeError):
            verdicts(cli, sources)
        patch.delenv("NARAVIEW_STRICT")
        assert verdicts(cli, sources) == ["unknown", "parallel"]
        for command in ("loops", "parallelize"):
            outcome = cli(command, sources / "src", "-I", sources / "include")
            assert outcome.status == 1
            assert "please report" in outcome.out + outcome.err
    assert verdicts(cli, sources) == ["parallel"] * 2
