import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from naraview.data import example
from naraview.engine.layout.selection import selected
from naraview.scenes.views.fleng.ids import FIRST_GOAL
from naraview.simulator.recordings import save_recording
from tests.simulator.programs import shipped


def opened(shell, user, *paths):
    """The workspace, paused."""
    shell.open([str(path) for path in paths])
    bench = shell.workspace
    while bench.trial is None:  # the first run may have to compile the simulator
        assert not bench.banner.isVisible()
        user.pause(20)
    assert bench.transport.play.isChecked()
    bench.transport.seek(0)
    return bench


def rerun(user, bench, act):
    before = bench.trial
    act()
    user.until(lambda: bench.trial is not before)
    return bench.trial.replay.runs[-1]


@pytest.fixture
def fib(tmp_path):
    return shutil.copyfile(example("fleng/fib.fleng"), tmp_path / "fib.fleng")


def test_scrubbing_stepping_and_picking(shell, user, fib):
    bench = opened(shell, user, fib)
    transport, editor, replay = bench.transport, bench.sources.pane.editor, bench.trial.replay
    assert (bench.bar.goal.text(), transport.answer.text().strip()) == ("main(10,R)", "R = 55")

    width = transport.scrubber.width()
    user.drag(transport.scrubber, QPoint(5, 30), (width * 2 // 5 - 5, 0))
    user.until(lambda: abs(transport.time / replay.makespan - 0.4) < 0.01)
    time = transport.time + 1
    user.press(transport, "Step")
    user.until(lambda: bench.view.viewer.figure.subtitle == f"Cycle {time:,}")
    assert bench.view.viewer.figure.notes == replay.figure(time).notes

    for layer in ("messages", "towers"):
        bench.linker.publish(None)
        user.click_thing(bench.view, layer, lambda p, n=layer: p.layer == n and "goal" in p.details)
        htg = user.until(lambda: bench.linker.selection)
        if layer == "towers":  # that one alone, though others are at the same goal
            scene = bench.view.viewer.figure
            assert len(selected(scene, htg)["towers"]) == 1
            htg = scene.node(htg).parent
        goal = replay.runs[0].sites[htg - FIRST_GOAL]
        clause, box = editor.marks["selection"]
        assert (
            editor.toPlainText()
            .splitlines()[box.start[0] - 1][box.start[1] :]
            .startswith(goal.text.partition("(")[0])
        )
        assert (clause.look, bench.flow.has_figure) == ("lines", True)

    line = max(editor.gutter.badges)
    assert editor.gutter.badges[line].text == str(
        replay.runs[0].per_clause()[3]["remote_references"]
    )
    user.click_line(editor, line)
    user.until(lambda: bench.clauses == [3])
    assert set(bench.view.viewer.figure.layers["messages"]["clause"]) <= {"fib_1(false,R,N)"}
    user.click(bench.whole_run, QPoint(8, 8))
    whole = replay.players[0].history.whole_traffic([3])
    user.until(lambda: np.array_equal(bench.matrix.counts, whole))

    user.press(transport, "Play")
    user.until(lambda: transport.time > time + 5)


def test_edits_and_choices_run_again(shell, user, fib):
    bench, text = opened(shell, user, fib), fib.read_text()
    editor = bench.sources.pane.editor

    def retype_goal():
        user.click(bench.bar.goal)
        user.keys("ctrl+a")
        user.type("main(7,R)\n")

    assert rerun(user, bench, retype_goal).bindings == {"R": "13"}

    def keep_at_home():
        listing = bench.buffers.listing
        bench.buffers.edit({listing.path: listing.text.replace("any(1)", "any(7)")})
        user.until(lambda: "unbound annotation id 1" in bench.banner.label.text())
        bench.buffers.edit({listing.path: shipped("fib.fleng").partition("naive-local")})

    edited = rerun(user, bench, keep_at_home)
    expected = shipped("fib.fleng").simulate("main(7,R)", "naive-local")
    assert (edited.strategy, edited.counters) == ("annotated", expected.counters)
    own = editor.toPlainText()

    def choose(box, name):
        box.setCurrentText(name)
        box.activated.emit(box.currentIndex())

    assert rerun(user, bench, lambda: choose(bench.bar.strategy, "paper")).strategy == "paper"
    assert "@[on(1)]" in editor.toPlainText()
    with user.answering("Cancel"):  # the edited annotations are out of sight, but not lost
        assert not shell.close()
    rerun(user, bench, lambda: choose(bench.bar.strategy, "annotated"))
    assert editor.toPlainText() == own
    rerun(user, bench, lambda: choose(bench.bar.rival, "naive"))
    assert len(bench.view.viewer.figure.scenes) == 2

    def type_in_source():
        bench.sources.tabs.setCurrentIndex(1)
        user.click_line(editor, 2, end=True)
        user.keys("Left")
        user.type(", wait(_)")
        user.until(lambda: "wait(_)" in editor.toPlainText())

    assert rerun(user, bench, type_in_source).status == "failed"
    assert "fib.fleng:2: undefined predicate wait/1" in bench.banner.label.text()
    assert (fib.read_text(), len(bench.buffers.unsaved)) == (text, 1)
    assert [path.name for path in fib.parent.glob("*.fleng")] == ["fib.fleng"]


def test_a_recording_needs_no_source(shell, user, tmp_path):
    run = shipped("primes.fleng").simulate("main(30,R)", "paper", record=True, units=9)
    save_recording(run, tmp_path / "run")
    bench = opened(shell, user, tmp_path / "run")
    assert bench.sources.pane.editor.toPlainText() == run.listing
    assert (bench.bar.strategies, bench.matrix.counts.shape) == (("paper",), (9, 9))
    assert rerun(user, bench, lambda: user.press(bench.bar, "Run")).counters == run.counters


def test_space_reaches_play_at_once_and_a_span_leads_to_its_clause(shell, user, fib):
    bench = opened(shell, user, fib)
    user.keys("space")
    user.until(bench.transport.play.isChecked)
    assert bench.bar.goal.text() == "main(10,R)"
    bench.transport.seek(0)
    user.click(bench.tabs.tabBar(), bench.tabs.tabBar().tabRect(1).center())
    user.until(lambda: bench.timeline.has_figure)
    user.click_thing(bench.timeline, "strip", lambda p: p.layer == "strip" and p.htg == 3)
    (clause,) = user.until(lambda: bench.sources.pane.editor.marks["selection"])
    lines = bench.sources.pane.editor.toPlainText().splitlines()
    assert lines[clause.start[0] - 1].startswith("fib_1(false")
