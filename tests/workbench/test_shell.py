import os
import signal
import subprocess
import sys
import time
import tomllib

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

import naraview
from naraview.analysis.program import Analysis
from naraview.data import example
from naraview.errors import NaraViewError


def test_an_example_opens_as_a_copy_and_the_layout_is_remembered(shell, user, tmp_path):
    user.click(shell.welcome.examples["reduction.f90"])
    bench = user.until(lambda: shell.workspace)
    (path,) = bench.document.paths
    assert path.startswith(str(tmp_path))
    bench.docks[0].close()
    bench.source.whole_file.setChecked(True)
    shell.set_theme("paper")
    user.keys("ctrl+w")
    user.until(shell.welcome.isVisible)
    assert (shell.recent, shell.settings.value("theme")) == ([[path]], "paper")

    shell.open(shell.recent[0])
    user.settle()
    bench = shell.workspace
    assert (bench.docks[0].isVisible(), bench.source.whole_file.isChecked()) == (False, True)
    assert bench.views["structure"].viewer.state.theme.name == "paper"
    bench.reset_layout()
    assert bench.docks[0].isVisible()


def test_a_dropped_scene_opens_and_is_picked_without_its_source(shell, user, tmp_path):
    naraview.load(example("elim.f")).loop(line=5).dependence_scene().save(tmp_path / "k.json")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path / "k.json"))])
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    shell.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *nothing))
    bench = user.until(lambda: shell.workspace)
    user.click_thing(bench.view, "cubes", lambda pick: pick.category == "write")
    assert user.until(bench.tree.currentItem).text(0) == "M = A(K,I) / A(I,I)"


def test_export_and_tour(bench, user, tmp_path, monkeypatch):
    def fill_in(dialog):
        dialog.path.setText(str(tmp_path / "view.bmp"))
        user.press(dialog, "Save")
        user.until(lambda: ".png" in dialog.fault.label.text())
        dialog.path.setText(str(tmp_path / "view.png"))
        dialog.page.setText("500x400")
        dialog.font_size.setValue(9)
        user.until(lambda: "500 by 400" in dialog.measures.text())
        assert "9.0 points" in dialog.measures.text()
        untitled = dialog.preview.pixmap().toImage()
        dialog.title.setText("My own title")
        user.until(lambda: dialog.preview.pixmap().toImage() != untitled)
        user.press(dialog, "Save")

    view = bench.views["dependence"]
    user.drag(view.canvas, view.canvas.rect().center(), (70, 0))
    with user.answering(fill_in):
        user.keys("ctrl+shift+e")
    with Image.open(tmp_path / "view.png") as image:
        assert (image.size, len(image.getcolors(10**6)) > 500) == ((500, 400), True)
    drawn = view.canvas.grabFramebuffer()
    assert len({drawn.pixel(x, x) for x in range(400)}) > 30

    tour = tmp_path / "tour.toml"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tour), ""))
    user.click(view.canvas, button=3)
    user.choose("Add this camera")
    user.until(tour.exists)
    script = tomllib.loads(tour.read_text())
    assert (script["scene"]["loop"], len(script["step"])) == ("elim/k", 1)
    assert f"{view.viewer.camera.azimuth:g}" in str(script["step"][0]["camera"])


def test_what_cannot_be_read_is_said_and_markup_stays_text(shell, user, tmp_path):
    with pytest.raises(NaraViewError, match="no such file"):
        shell.open([str(tmp_path / "absent.f")])
    (tmp_path / "a<i>&.f90").write_text("subroutine s\n  do while (x<b .and. b>y)\n  end do\nend\n")
    (tmp_path / "binary.f").write_bytes(b"\0\1")
    shell.open([str(tmp_path)])
    user.settle()
    bench = shell.workspace
    assert "x<b .and. b>y" in bench.explanation.toPlainText()
    assert bench.source.name.text() == "a<i>&.f90"
    table = bench.loop_list.table
    user.click(table.viewport(), table.visualRect(table.model().index(3, 0)).center())
    user.until(lambda: "binary or UTF-16" in bench.source.fault_banner.label.text())
    assert bench.source.editor.isReadOnly()


def test_no_display_gives_a_message():
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    command = [sys.executable, "-m", "naraview", "open", str(example("elim.f"))]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "no display" in done.stderr


def test_a_loop_that_takes_for_ever_blocks_neither_the_window_nor_cancel(
    shell, user, elim, tmp_path, monkeypatch
):
    def slow_report(analysis, loop):
        while loop.routine.name == "slow" and stuck:
            time.sleep(0.01)
        return report(analysis, loop)

    stuck, report = True, Analysis.report
    monkeypatch.setattr(Analysis, "report", slow_report)
    (tmp_path / "slow.f").write_text(elim.read_text().replace("ELIM", "SLOW"))
    shell.open([str(tmp_path)])
    bench, document = shell.workspace, shell.workspace.document
    user.until(lambda: bench.activity.isVisible() and bench.views["cfg"].has_figure)
    user.click_link(bench.explanation, "DO 20")
    user.until(lambda: bench.views["dependence"].has_figure)
    user.press(shell, "Cancel")
    user.until(lambda: document.worker.idle)
    assert bench.views["structure"].message == "Stopped."
    stuck = False
    user.press(shell, "Stopped: resume")
    user.until(lambda: document.listing.tally == {"fixable": 2, "parallel": 2})


def test_the_command_opens_a_window_and_leaves_cleanly(qapp, elim, tmp_path):
    command = [sys.executable, "-m", "naraview", "open", f"{elim}:5"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as program:
        try:
            search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "^elim.f"]
            subprocess.run(search, check=True, timeout=120, capture_output=True)
            program.send_signal(signal.SIGINT)
            _, complaints = program.communicate(timeout=120)
        finally:
            program.kill()
    assert (program.returncode, "Traceback" in complaints) == (0, False)
