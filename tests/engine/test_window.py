"""A real window, driven through the X server."""

import os
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PIL import ImageGrab

from tests.engine.samples import WRITE, count_near, front_of

SHOW = """
from naraview import Viewer
from tests.engine.samples import pixel_of, tower

viewer = Viewer(tower(), size=(600, 600))
viewer.on_hover.append(lambda found: found and print("hover", found.layer, flush=True))
viewer.on_pick.append(lambda found: print("pick", found and found.htg, flush=True))
viewer.present()  # VTK shows a window before it asks for the pointer's moves, which X then drops
print(*pixel_of(viewer, (-2, 1, 7.5)), flush=True)
viewer.show()
print("closed", viewer.state.selection, *viewer.camera[:3], flush=True)
"""
TICKING = """
viewer.plotter.iren.interactor.AddObserver("TimerEvent", lambda *_: print("waiting", flush=True), 1)
viewer.show()
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
PIPES["cwd"] = Path(__file__).parents[2]
PATIENCE = 60


@pytest.fixture
def display():
    """A server of its own, for other tests also move the pointer."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "700x700x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


def test_a_window_answers_the_mouse_and_closes_cleanly(display):
    environment, lines = os.environ | {"DISPLAY": display}, queue.Queue()

    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE)

    def heard(start):
        while not (line := lines.get(timeout=PATIENCE)).startswith(start):
            assert line.startswith("hover"), line
        return line.split()

    with subprocess.Popen([sys.executable, "-c", SHOW], env=environment, **PIPES) as user:
        threading.Thread(target=lambda: list(map(lines.put, user.stdout)), daemon=True).start()
        try:
            cube = heard("")
            window = xdotool("search", "--sync", "--onlyvisible", "--name", "NaraView").split()[0]
            move = ("mousemove", "--window", window)
            xdotool(*move, *cube)
            heard("hover cubes")
            xdotool("click", 1)
            assert heard("pick") == ["pick", str(WRITE)]
            screen = ImageGrab.grab(xdisplay=display)  # the selection dims all else
            assert count_near(screen, front_of("write")) > 100
            assert count_near(screen, front_of("both")) == 0
            xdotool(*move, 20, 300, "mousedown", 1, *move, 120, 320, "mouseup", 1, "click", 4)
            xdotool("windowfocus", window, "key", "q")
            _, selection, *camera = heard("closed")
            assert user.wait(PATIENCE) == 0
        finally:
            user.kill()
    assert int(selection) == WRITE
    assert list(map(float, camera)) == pytest.approx([-22 - 35, 17 + 7, 1.2])


def test_ctrl_c_closes_a_window(display):
    environment = os.environ | {"DISPLAY": display}
    script = SHOW.replace("viewer.show()", TICKING)
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **PIPES) as user:
        try:
            assert "waiting\n" in user.stdout
            user.send_signal(signal.SIGINT)
            assert user.communicate(timeout=PATIENCE)[0].endswith("KeyboardInterrupt\n")
        finally:
            user.kill()
