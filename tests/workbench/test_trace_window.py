import shutil
from pathlib import Path

from naraview.engine.layout.selection import selected

PROGRAM = Path(__file__).parents[1] / "runs" / "programs" / "stencil.f90"


def test_things_lead_to_their_lines_and_a_line_to_its_traffic(
    shell, user, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PROGRAM, ".")
    assert cli("observe", "stencil.f90", "--threads", 4, "-o", "a.run").status == 0
    Path("stencil.f90").unlink()
    shell.open(["a.run"])
    bench = shell.workspace
    editor = bench.pane.editor
    user.keys("space")
    user.until(lambda: not bench.transport.play.isChecked())
    bench.transport.seek(bench.replay.makespan * 0.55)
    assert editor.toPlainText() == PROGRAM.read_text()
    assert not bench.pane.disk_banner.isVisible()

    def marked():
        return [mark.start[0] for mark in editor.marks.get("selection", ())]

    user.click_thing(bench.view, "flows", lambda p: p.layer == "flows" and p.category == "transfer")
    user.until(lambda: marked() == [14])
    user.click_thing(bench.view, "towers", lambda p: p.layer == "towers")
    user.until(lambda: marked() in ([13], [17]))
    assert len(selected(bench.view.viewer.figure, bench.linker.selection)["towers"]) == 1

    user.click(bench.tabs.tabBar(), bench.tabs.tabBar().tabRect(1).center())
    user.until(lambda: bench.timeline.has_figure)
    user.click_thing(bench.timeline, "spans", lambda p: p.layer == "spans" and p.node.line == 6)
    user.until(lambda: marked() == [6])
    bench.whole_run.setChecked(True)
    assert bench.matrix.counts.sum() == 6 * 5 * 8
    user.click_line(editor, 8)  # what the first loop wrote is read once
    user.until(lambda: bench.matrix.counts.sum() == 6 * 8)
    bench.pages.setCurrentIndex(2)
    assert 3 < len(bench.timeline.viewer.figure.layers["spans"]) < 30
