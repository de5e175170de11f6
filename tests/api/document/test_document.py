import multiprocessing
import os
import shlex
import shutil
import threading
import time
from contextlib import closing
from itertools import product

import pytest

from naraview.analysis.program import Analysis
from naraview.api.document.document import Document
from naraview.api.document.filming import render_command, tour_scene
from naraview.api.document.listing import Query
from naraview.api.document.location import Spot
from naraview.api.document.tuning import Tuning
from naraview.api.tours import Tour, append_step
from naraview.data import example
from naraview.errors import NaraViewError
from naraview.frontends.options import ReadOptions
from naraview.scenes.json_format import load_scene

ELIM = example("elim.f").read_text()


def copying(name, step="a(i) = b(i)"):
    return f"""subroutine {name}(a, b, n)
  real :: a(n), b(n)
  do i = 2, n
    {step}
  end do
end
"""


@pytest.fixture
def open_document(tmp_path):
    opened = []

    def make(files, line=0):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        start = Spot(str(tmp_path / next(iter(files))), line=line)
        opened.append(Document([str(tmp_path)], start=start))
        return opened[-1]

    yield make
    for document in opened:
        document.close()


@pytest.fixture
def elim(open_document):
    document = open_document({"elim.f": ELIM}, line=5)
    document.worker.wait()
    return document


def retype(document, old, new, path=None):
    buffer = document.buffers.open(path or document.location.path)
    assert old in buffer.text
    document.buffers.edit({buffer.path: buffer.text.replace(old, new)})
    document.refresh()
    document.worker.wait()


def verdicts(document, **query):
    rows = document.listing.rows(Query(**query))
    return {row.node.name: row.report.verdict for row in rows if row.report}


def scene(document):
    return document.views.drawings["dependence"].scene


def test_it_opens_at_a_line(elim):
    assert (elim.location.level.name, elim.location.report.verdict) == ("elim/k", "fixable")
    assert verdicts(elim) == {"elim/k": "fixable", "elim/k/j": "parallel"}
    assert all(drawing.scene for drawing in elim.views.drawings.values())


def test_a_statement_of_an_inner_loop_is_selected_without_leaving_the_open_one(elim):
    drawings = dict(elim.views.drawings)
    elim.select(statement := elim.location.node_on(8))
    assert (elim.linker.selection, elim.worker.idle) == (statement.id, True)
    assert elim.views.drawings == drawings


def test_back_and_forward_find_their_loops_after_an_edit(elim):
    elim.open(elim.location.node_on(7))
    elim.worker.wait()
    retype(elim, "      DO 20", "      DO K = 1, N\n         A(K,1) = 0\n      END DO\n      DO 20")
    assert (elim.location.level.name, elim.location.level.line) == ("elim/k.2/j", 10)
    for move, line in ((elim.back, 8), (elim.forward, 10), (elim.up, 8)):
        move()
        elim.worker.wait()
        assert elim.location.level.line == line


@pytest.mark.parametrize(
    ("old", "new", "level", "selected"),
    [
        ("         M = A", "         X = 1\n         M = A", "elim/k", "M = A(K,I) / A(I,I)"),
        ("M = A(K,I) / A(I,I)", "M = 2", "elim/k", "M = 2"),
        ("ELIM", "OTHER", "other/k", "M = A(K,I) / A(I,I)"),
        ("K", "L", "elim/l", "M = A(L,I) / A(I,I)"),
        ("         M = A(K,I) / A(I,I)\n", "", "elim/k", "DO 20 K = I+1, N"),
    ],
)
def test_the_selection_is_carried_through_an_edit(elim, old, new, level, selected):
    elim.select(elim.location.node_on(6))
    visit = elim.visit
    retype(elim, old, new)
    assert (elim.location.level.name, elim.selected.text, elim.visit) == (level, selected, visit)


def test_unreadable_text_keeps_the_last_views(elim):
    good = scene(elim)
    retype(elim, "/ A(I,I)", "/ A(I,")
    assert [fault.line for fault in elim.faults] == [6]
    assert scene(elim) is good
    elim.open(elim.location.node_on(7))
    elim.worker.wait()
    assert (elim.location.level.name, len(elim.faults)) == ("elim/k/j", 1)
    elim.undo()
    elim.worker.wait()
    assert elim.faults == []


def test_unreadable_text_is_analysed_on_demand(elim):
    retype(elim, "/ A(I,I)", "/ A(I,")
    elim.refresh(despite_faults=True)
    elim.worker.wait()
    assert (elim.faults, elim.location.report.verdict) == ([], "unknown")


def test_an_edit_reaches_callers_and_judges_nothing_else(open_document):
    callee = "subroutine put(a, i)\n  real :: a(*)\n  a(i) = 0\nend\n"
    files = {"put.f90": callee, "user.f90": copying("user", "call put(a, i)")}
    document = open_document(files | {"apart.f90": copying("apart")})
    document.worker.wait()
    assert verdicts(document) == {"user/i": "parallel", "apart/i": "parallel"}
    retype(document, "a(i) = 0", "a(i) = a(i-1)")
    assert verdicts(document) == {"user/i": "serial", "apart/i": "parallel"}
    assert [report.name for report in document.analysis.results.carried.values()] == ["apart/i"]


def test_a_large_folder_shows_a_file_first_and_no_verdict_before_all_are_read(open_document):
    document, seen = open_document({f"s{n}.f90": copying(f"s{n}") for n in range(40)}, line=3), []
    gate = threading.Event()
    document.listeners.append(lambda _: seen.append(document.shows_verdicts))
    read, document._read = document._read, lambda analysis: gate.set()
    document.reload()
    document.worker.wait()
    assert (len(document.listing.files), any(seen)) == (40, False)
    assert "parallel" not in scene(document).subtitle + "".join(scene(document).notes)
    document._read = read
    document.stop()
    document.resume()
    document.worker.wait()
    assert document.listing.tally == {"parallel": 40}
    assert "parallel" in scene(document).subtitle


def test_the_list_is_filtered_and_ranked(open_document):
    steps = {"one.f90": copying("one"), "two.f90": copying("two", "a(i) = a(i-1) * b(i) + 1")}
    document = open_document(steps)
    document.worker.wait()
    assert list(verdicts(document, order="work", descending=True)) == ["two/i", "one/i"]
    assert list(verdicts(document, order="verdict")) == ["one/i", "two/i"]
    assert list(verdicts(document, verdict="serial")) == ["two/i"]
    assert list(verdicts(document, words="ONE.f90 /i")) == ["one/i"]


def test_alternatives_stand_side_by_side_and_one_is_accepted(elim):
    elim.previews.ask_menu()
    for steps in (["expand(m)"], ["openmp"], ["fuse"]):
        elim.previews.attempt(steps)
        elim.worker.wait()
    previews, offers = elim.previews, {o.step: o.refusal for o in elim.previews.menus[None].offers}
    assert (offers["expand(m)"], offers["fuse"] in previews.message) == (None, True)
    assert [s.title for s in previews.sheet.scenes] == ["Now", "After expand(m)", "After openmp"]
    assert elim.buffers.unsaved == []
    elim.accept(previews.tried[0])
    elim.worker.wait()
    assert (elim.location.report.verdict, previews.tried) == ("parallel", [])


def test_a_trial_of_an_older_text_is_refused(elim):
    elim.previews.attempt(["expand(m)"])
    elim.worker.wait()
    elim.buffers.edit({elim.location.path: f"C mine\n{ELIM}"})
    with pytest.raises(NaraViewError, match="has changed"):
        elim.accept(elim.previews.tried[0])
    assert elim.buffers.open(elim.location.path).text == f"C mine\n{ELIM}"


def test_a_setting_that_does_not_fit_is_taken_back(elim):
    tuning = Tuning(elim.views)
    for value in (4, 10**6):
        tuning.set_value("n", value)
        elim.worker.wait()
    drawing = elim.views.drawings["dependence"]
    assert drawing.message
    assert drawing.dependence.values["n"] == elim.views.options.values["n"] == 4


def test_settings_outlive_an_edit_as_far_as_they_fit(elim):
    Tuning(elim.views).set_value("n", 4)
    Tuning(elim.views).place("m", y=3)
    elim.worker.wait()
    retype(elim, "M*", "T*")
    retype(elim, " M =", " T =")
    assert (elim.views.options.values, elim.views.options.place) == ({"n": 4}, {})


def test_a_tour_and_a_command_draw_what_the_window_shows(elim, tmp_path, cli):
    tuning = Tuning(elim.views)
    tuning.set_value("n", 4)
    tuning.set_mode("elim/k/j", "iteration")
    tuning.set_grid("elim/k", (3,))
    tuning.place("a", x=5)
    tuning.set_axes("a", "1,2")
    tuning.set_fold("a", 2)
    tuning.set_window(1, 8)
    tuning.set_layer("anti", False)
    elim.worker.wait()
    append_step(tmp_path / "tour.toml", tour_scene(elim, "dependence"), camera=scene(elim).camera)
    tour = Tour.load(tmp_path / "tour.toml")
    command = shlex.split(
        render_command(tour_scene(elim, "dependence"), scene(elim).camera, "paper")
    )
    assert cli(*command[1:-1], tmp_path / "again.json").status == 0
    figures = tour.source(tour.scene), load_scene(tmp_path / "again.json")
    for again, layer in product(figures, ("cubes", "bars", "grids", "avd")):
        assert again.layers[layer].position == pytest.approx(
            scene(elim).layers[layer].position, abs=1e-3
        )


def test_reading_again_finds_new_files_and_keeps_edits(elim, tmp_path):
    retype(elim, "M*A(I,J)", "M*A(K-1,J)")
    shutil.copy(example("reduction.f90"), tmp_path)
    elim.reload()
    elim.worker.wait()
    assert len(elim.listing.files) == 2
    assert verdicts(elim)["elim/k"] == "serial"


@pytest.fixture
def with_processes(open_document, monkeypatch):
    """A document whose list other processes fill, each calling `there` before a loop."""

    def make(there):
        window, judge, judged_here = os.getpid(), Analysis.report, []

        def report(analysis, loop):
            if os.getpid() != window:
                there()
            elif not analysis.is_judged(loop):
                judged_here.append(loop.routine.name)
            return judge(analysis, loop)

        monkeypatch.setattr(Analysis, "report", report)
        monkeypatch.setattr("naraview.api.document.surveying.WORTH_FORKING", 10)
        monkeypatch.setattr("naraview.analysis.workers.WORTH_FORKING", 10)
        monkeypatch.setattr("naraview.analysis.survey.ROUTINES_A_TASK", 20)
        monkeypatch.setattr("naraview.api.document.drawings._COMFORTABLE", 5)
        monkeypatch.setattr("naraview.analysis.profile.LEAST_SHARE", 1)  # or it judges them all
        monkeypatch.setattr("naraview.scenes.views.overview._NARROWEST", 50)
        steps = ("a(i) = b(i)", "a(i) = a(i - 1)")
        files = {f"f{n:02}.f90": copying(f"s{n}", steps[n % 2]) for n in range(44)}
        return open_document(files), judged_here

    return make


def verdicts_by_file(document):
    rows = (row for path in document.listing.files for row in document.listing.loops_in(path))
    return [(row.node.routine.name, row.report.routine, row.report.verdict) for row in rows]


ALTERNATING = [(f"s{n}", f"s{n}", ("parallel", "serial")[n % 2]) for n in range(44)]


def test_other_processes_fill_the_list_and_an_edit_keeps_their_work(with_processes):
    document, judged_here = with_processes(lambda: None)
    document.worker.wait()
    assert verdicts_by_file(document) == ALTERNATING
    retype(document, "= b(i)", "= a(i - 1)")
    assert verdicts_by_file(document) == [("s0", "s0", "serial"), *ALTERNATING[1:]]
    assert set(judged_here) == {"s0"}


def test_the_list_is_filled_though_those_processes_die(with_processes):
    document, _ = with_processes(lambda: os._exit(1))
    document.worker.wait()
    assert verdicts_by_file(document) == ALTERNATING


def test_the_open_file_overtakes_those_processes_and_stopping_ends_them(with_processes, tmp_path):
    def until(condition):
        due = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < due
            document.worker.poll()
            time.sleep(0.01)

    others = set(multiprocessing.active_children())
    document, _ = with_processes(lambda: time.sleep(600))
    until(lambda: set(multiprocessing.active_children()) - others)
    document.go(Spot(last := str(tmp_path / "f43.f90")))
    until(lambda: document.listing.is_current(last))
    document.stop()
    until(lambda: not set(multiprocessing.active_children()) - others)


def test_an_export_asked_for_at_once_after_an_undo_shows_the_text_as_it_is(open_document):
    document, figures = open_document({"a.f90": copying("s")}, line=3), []
    document.worker.wait()
    retype(document, "= b(i)", "= a(i - 1)")
    document.undo()
    document.draw_figure("source", figures.append)
    document.worker.wait()
    assert [figure.subtitle for figure in figures] == ["parallel"]


def test_a_project_opens_at_its_main_program(tmp_path):
    (tmp_path / "a.f90").write_text(copying("first"))
    (tmp_path / "z.f90").write_text("program last\nend\n")
    with closing(Document([str(tmp_path)])) as document:
        document.worker.wait()
        assert (document.location.level.name, document.history.behind) == ("last", [])


def test_a_tour_and_a_command_read_the_sources_as_the_window_does(tmp_path, cli):
    path, wide = tmp_path / "wide.f", f"{'':6}do i = 2, n\n{'':6}a(i) = {'':70}b(i)\n{'':6}end do\n"
    path.write_text(f"{'':6}real a(9), b(9)\n{wide}{'':6}end\n")
    options = ReadOptions(line_length=0)
    with closing(Document([str(path)], options, Spot(str(path), line=2))) as document:
        document.worker.wait()
        keys, camera = tour_scene(document, "dependence"), scene(document).camera
    append_step(tmp_path / "tour.toml", keys, camera=camera)
    tour, command = Tour.load(tmp_path / "tour.toml"), render_command(keys, camera, "dark")
    assert cli(*shlex.split(command)[1:-1], tmp_path / "again.json").status == 0
    for again in tour.source(tour.scene), load_scene(tmp_path / "again.json"):
        assert set(again.layers["avd"]["variable"]) == {"a", "b"}


def test_an_edit_is_analysed_once_though_the_typing_timer_follows_it(open_document, monkeypatch):
    document = open_document({"a.f90": copying("a")}, line=3)
    document.worker.wait()
    started, start = [], document.worker.start
    monkeypatch.setattr(document.worker, "start", lambda *a: (started.append(a[0]), start(*a)))
    path = document.location.path
    document.buffers.edit({path: copying("a", "a(i) = a(i - 1)")})
    document.refresh()
    document.follow_edits()
    document.worker.wait()
    document.follow_edits()
    assert (started.count("look"), verdicts(document)) == (1, {"a/i": "serial"})
    document.buffers.edit({path: copying("a")})
    document.refresh()
    document.buffers.edit({path: copying("a", "a(i) = a(i - 1)")})  # while that is analysed
    document.follow_edits()
    document.worker.wait()
    assert verdicts(document) == {"a/i": "serial"}


def test_the_list_has_the_loops_of_a_function_in_a_header(open_document):
    header = "static void clear(int n, float *a) {\nfor (int i = 0; i < n; i++) a[i] = 0;\n}\n"
    source = '#include <stdlib.h>\n#include "clear.h"\nvoid f(float *a) { clear(9, a); }\n'
    document = open_document({"f.c": source, "clear.h": header})
    document.worker.wait()
    assert sorted(document.listing.names.values()) == ["clear.h", "f.c"]
    assert verdicts(document) == {"clear/i": "parallel"}
    document.open(next(row.node for row in document.listing.rows(Query()) if row.report))
    document.worker.wait()
    retype(document, "a[i] = 0", "a[i + 1] = a[i]")
    assert verdicts(document) == {"clear/i": "serial"}
