"""Finds a way to OpenGL. VTK crashes where there is none, so it is tried in another process."""

import ctypes
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from naraview.errors import NaraViewError
from naraview.files import write_bytes

INSTALL = "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri"
INSTALL_ELSEWHERE = "on Fedora or RHEL: sudo dnf install mesa-libEGL mesa-libGL mesa-dri-drivers"

_CHOICE = "VTK_DEFAULT_OPENGL_WINDOW"
_SETTINGS = ("DISPLAY", "LD_", "LIBGL_", "MESA_", "GALLIUM_", "EGL_", "__EGL_", "__GLX_", "VTK_")
_INSTALLED = ("/etc/ld.so.cache", "/var/lib/dpkg/status", "/usr/share/glvnd/egl_vendor.d")
_PATIENCE = 120
_TRIAL = """
import os, re
import vtkmodules.vtkRenderingOpenGL2
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow
window = vtkRenderWindow()
window.SetOffScreenRendering(True)
window.SetSize(8, 8)
window.AddRenderer(vtkRenderer())
window.Render()
print(window.GetClassName(), re.search("renderer string: *(.+)", window.ReportCapabilities())[1],
      flush=True)
os._exit(0)
"""


class OpenGL(NamedTuple):
    window_class: str
    renderer: str

    @property
    def has_display(self) -> bool:
        return self.window_class not in ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")


def find_opengl(*, fresh: bool = False) -> OpenGL | None:
    """What works here. A success is remembered until the environment or the libraries change."""
    record = user_cache_path("naraview") / f"opengl-{_fingerprint()}"
    if not fresh:
        with suppress(OSError):
            return _read(record.read_text())
    for window_class in _candidates():
        if answer := _try(window_class):
            with suppress(NaraViewError):  # a read-only home only costs the trial each time
                write_bytes(record, answer.encode())
            return _read(answer)
    return None


@contextmanager
def opengl(*, on_screen: bool) -> Iterator[None]:
    """Render windows made inside this block work, or else it raises."""
    if (found := find_opengl()) is None:
        raise NaraViewError(
            f"this machine has no working OpenGL. Install it with: {INSTALL} "
            f"({INSTALL_ELSEWHERE}). SVG, PDF, HTML, glTF, VTK and JSON files need none"
        )
    if on_screen and not found.has_display:
        raise NaraViewError(
            "there is no display to open a window on: write a file instead, or connect with ssh -X"
        )
    chosen_by_user = _CHOICE in os.environ
    os.environ.setdefault(_CHOICE, found.window_class)
    try:
        yield
    finally:
        if not chosen_by_user:
            del os.environ[_CHOICE]


def _candidates() -> list[str]:
    if _CHOICE in os.environ or sys.platform != "linux":
        return [os.environ.get(_CHOICE, "")]
    headless = ["vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow"]
    return ["vtkXOpenGLRenderWindow", *headless] if os.environ.get("DISPLAY") else headless


def _try(window_class: str) -> str | None:
    environment = os.environ | ({_CHOICE: window_class} if window_class else {})
    command = [sys.executable, "-P", "-c", _TRIAL]
    try:
        trial = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        return None
    return trial.stdout.strip() if trial.returncode == 0 else None


def _read(answer: str) -> OpenGL:
    window_class, _, renderer = answer.partition(" ")
    return OpenGL(window_class, renderer)


def _fingerprint() -> str:
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    # The socket of a local display is made anew with each X server.
    display = os.environ.get("DISPLAY", "").rpartition(":")[2].partition(".")[0]
    watched = [*_INSTALLED, *([f"/tmp/.X11-unix/X{display}"] if display else [])]
    changes = [path.stat().st_mtime_ns for path in map(Path, watched) if path.exists()]
    is_there = _answers(os.environ.get("DISPLAY", ""))
    machine = (os.uname().nodename, sys.prefix, settings, changes, is_there)
    return hashlib.sha256(ascii(machine).encode()).hexdigest()[:16]


@cache
def _answers(display: str) -> bool:
    """A display that worked may have gone since, as a forwarded one does, and VTK would crash.

    The connection stays open, because a server resets when its last client leaves.
    """
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    x11.XOpenDisplay.restype = ctypes.c_void_p
    return bool(display and x11.XOpenDisplay(os.fsencode(display)))
