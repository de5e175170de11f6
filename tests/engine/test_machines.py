"""Machines with no display, and with no OpenGL at all."""

import os
import subprocess
import sys
from pathlib import Path

from naraview import example

SAVE = """
import sys
from naraview import NaraViewError, Viewer
from naraview.cli.app import run
from tests.engine.samples import tower

for suffix in sys.argv[2:]:
    try:
        if suffix == "doctor":
            print("status", run(["doctor"]))
        elif suffix == "window":
            Viewer(tower()).show()
        else:
            tower().save(f"{sys.argv[1]}/a.{suffix}", size=(200, 200))
    except NaraViewError as error:
        print(suffix, error)
"""
NO_DRIVERS = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nowhere", "GALLIUM_DRIVER": "none"}


def attempt(folder, jobs, **changes):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    done = subprocess.run(
        [sys.executable, "-c", SAVE, folder / "out", *jobs.split()],
        env=environment | {"XDG_CACHE_HOME": str(folder / "cache")} | changes,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout, sorted(path.suffix for path in (folder / "out").glob("a.*"))


def test_with_no_display_a_png_comes_out_silently_and_a_window_is_refused(tmp_path):
    said, files = attempt(tmp_path, "png window")
    assert files == [".png"]
    assert said.startswith("window there is no display")


def test_with_no_opengl_the_package_is_named_and_other_formats_come_out(tmp_path):
    said, files = attempt(tmp_path, "png svg pdf vtm vtp glb html json doctor", **NO_DRIVERS)
    assert files == [".glb", ".html", ".json", ".pdf", ".svg", ".vtm", ".vtp"]
    refusal, doctor, *_, status = said.splitlines()
    assert all("apt-get install libegl1" in line for line in (refusal, doctor))
    assert doctor.startswith("MISSING")
    assert status == "status 1"


def test_on_a_display_a_new_process_lays_out_a_graph_and_draws_it(tmp_path):
    """Graphviz's own X libraries once took the place of the system's, which crashed OpenGL."""
    assert os.environ["DISPLAY"]
    render = [
        "render",
        example("elim.f"),
        "--view",
        "cfg",
        "--size",
        "99x99",
        "-o",
        tmp_path / "a.png",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "naraview", *render], capture_output=True, text=True
    )
    assert (done.returncode, "WARN" in done.stderr.upper()) == (0, False)


def test_the_doctor_finds_all_that_the_tests_need(cli):
    outcome = cli("doctor")
    assert outcome.status == 0
    assert {line.split()[0] for line in outcome.out.splitlines()} == {"ok"}


def test_a_display_that_has_gone_is_not_taken_on_trust(tmp_path):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            display = f":{int(server.stdout.readline())}"
            attempt(tmp_path, "png", DISPLAY=display)
        finally:
            server.kill()  # which leaves its socket behind
    (tmp_path / "out" / "a.png").unlink()
    assert attempt(tmp_path, "png", DISPLAY=display)[1] == [".png"]
