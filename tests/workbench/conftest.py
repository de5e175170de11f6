import shutil
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from naraview.data import example
from naraview.workbench import saving
from naraview.workbench.shell import Shell
from tests.workbench.driver import Driver, start_display


@pytest.fixture(scope="session")
def qapp():
    return start_display()


@pytest.fixture
def shell(qapp, qtbot, tmp_path, monkeypatch):
    """An empty window with settings of its own. No thread or widget may outlive it."""
    for kind in ("CONFIG", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / ".home"))
    threads = set(threading.enumerate())
    shell = Shell()
    shell.show()
    yield shell
    monkeypatch.setattr(saving, "may_close", lambda *_: True)
    assert shell.close()
    shell.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(threading.enumerate()) <= threads
    assert [w for w in QApplication.allWidgets() if type(w).__module__.startswith("naraview")] == []


@pytest.fixture
def user(shell):
    return Driver(shell)


@pytest.fixture
def elim(tmp_path):
    return shutil.copyfile(example("elim.f"), tmp_path / "elim.f")


@pytest.fixture
def bench(shell, user, elim):
    """The workspace, with the elimination loop of elim.f open."""
    shell.open([f"{elim}:5"])
    user.settle()
    return shell.workspace
