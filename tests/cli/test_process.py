"""The real process, when its disk fills, its reader leaves or it is told to stop."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import naraview

NARAVIEW = [sys.executable, "-m", "naraview"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(naraview.example("gauss.f"), tmp_path)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A test run in the background would pass on a deaf ear for Ctrl-C.
    command = ["env", "--default-signal=INT", *NARAVIEW, *arguments]
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.mark.parametrize(
    "line",
    [
        "apply gauss.f:54 expand(m) --in-place",
        "parallelize gauss.f --all -o new/deeper",
        "render gauss.f:54 -o new/a.vtp",
        "render gauss.f:54 -o new/a.vtm",
        "report gauss.f -o new",
    ],
)
def test_a_full_disk_leaves_everything_as_it_was(line):
    before = contents()
    capped = ["sh", "-c", 'ulimit -f 2; exec "$@"', "sh", *NARAVIEW, *line.split()]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(capped, capture_output=True, text=True, env=environment)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("naraview: cannot write")
    assert contents() == before


@pytest.mark.parametrize("line", ["loops gauss.f", "apply gauss.f:54 expand(m)"])
def test_results_that_find_no_room_are_an_error(line):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*NARAVIEW, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == b"naraview: No space left on device"


@pytest.mark.parametrize("line", ["loops gauss.f --format json", "completion bash"])
def test_a_closed_pipe_ends_it_quietly(line):
    with start(*line.split()) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_terminal_without_unicode_is_no_fault():
    shutil.copy("gauss.f", "\N{GREEK SMALL LETTER PI}.f")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [*NARAVIEW, "loops", "\N{GREEK SMALL LETTER PI}.f"]
    assert b"?.f:54" in subprocess.check_output(command, env=environment)


def busy_report():
    """A report under way in two worker processes, and their ids."""
    for number in range(12):
        shutil.copy("gauss.f", f"copy{number}.f")
    before, process = contents(), start("report", ".", "-o", "new", "-j", "2", "--figures", "999")
    wait_until(lambda: list(Path().glob("new/*/*/*.patch")))
    workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert len(workers) == 2
    return before, process, list(map(int, workers))


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_an_interruption_leaves_no_file_and_no_process(send, number):
    before, process, workers = busy_report()
    send(process.pid, number)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert contents() == before
    assert not any(Path(f"/proc/{worker}").exists() for worker in workers)


def test_a_killed_worker_is_an_error_and_no_hang():
    before, process, workers = busy_report()
    os.kill(workers[0], signal.SIGKILL)
    assert "a worker process was killed" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert contents() == before
