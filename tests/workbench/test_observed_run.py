"""A run that the window starts, and one that it cancels."""

import os
from pathlib import Path

from PySide6.QtGui import QAction

SOURCE = """#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int a[9], at[9];
int main(void) { at[5] = 1;
  for (int i = 0; i < 9; i++) a[at[i]] = a[at[i]] / 2 + i;
  ENDING
}
"""


def start(shell, user, ending):
    Path("p.c").write_text(SOURCE.replace("ENDING", ending))
    shell.open(["p.c:6"])
    user.settle()
    (item,) = (a for a in shell.workspace.findChildren(QAction) if a.text() == "O&bserve a run…")
    with user.answering("Run"):
        item.trigger()
    return shell.workspace


def test_the_window_goes_by_the_run(shell, user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = start(shell, user, "return 3;")
    user.until(lambda: "In iteration 2, line 6 reads it" in bench.explanation.toPlainText())
    user.settle()
    assert bench.document.location.report.verdict == "serial"
    assert "as observed" in bench.document.views.drawings["dependence"].scene.notes[0]
    assert "exited with 3" in bench.explanation.toPlainText()
    assert os.path.exists("observed.run")


def test_cancelling_ends_the_program(shell, user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pid = tmp_path / "pid"
    bench = start(shell, user, f'dprintf(creat("{pid}", 0600), "%d", getpid()); pause();')
    user.until(lambda: pid.exists() and pid.read_text())
    user.until(lambda: bench.activity.label.text().startswith("Running it, to time"))
    user.press(bench.activity, "Cancel")
    status = Path("/proc", pid.read_text(), "cmdline")
    user.until(lambda: not (status.exists() and status.read_bytes()))
    assert not os.path.exists("observed.run")
