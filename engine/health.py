"""What this machine can do. Whatever might crash is tried in another process."""

import shutil
import subprocess
import sys
from typing import NamedTuple

from naraview.engine.gl import probe
from naraview.scenes import fonts

_APT = "sudo apt-get install"
QT_PACKAGES = (
    "libdbus-1-3 libegl1 libopengl0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 libxkbcommon-x11-0"
)
_QT_TRIAL = "from PySide6.QtWidgets import QApplication; QApplication([])"
_SOFTWARE = ("llvmpipe", "softpipe", "swrast")


class Finding(NamedTuple):
    subject: str
    works: bool
    detail: str
    essential: bool = False


def examine() -> list[Finding]:
    found = probe.find_opengl(fresh=True)
    return [
        _pixels(found),
        Finding("SVG, PDF, HTML, glTF, VTK, JSON", True, "need no OpenGL"),
        _windows(found),
        _video(),
        _japanese(),
        _program("cpp", "C and preprocessed Fortran"),
        _program("gfortran", "Verifying Fortran edits"),
        _program("gcc", "Verifying C edits"),
    ]


def _pixels(found: probe.OpenGL | None) -> Finding:
    subject = "PNG and video frames"
    if found is None:
        advice = f"no working OpenGL: {probe.INSTALL} ({probe.INSTALL_ELSEWHERE})"
        return Finding(subject, False, advice, essential=True)
    where = "in software" if found.renderer.startswith(_SOFTWARE) else "on a GPU"
    return Finding(subject, True, f"OpenGL {where}: {found.renderer}, {found.window_class}")


def _windows(found: probe.OpenGL | None) -> Finding:
    subject = "Windows and the workbench"
    if found is None:
        return Finding(subject, False, "need OpenGL")
    if not found.has_display:
        return Finding(subject, False, "no display: use a desktop, ssh -X or xvfb-run")
    if subprocess.run([sys.executable, "-P", "-c", _QT_TRIAL], capture_output=True).returncode:
        return Finding(subject, False, f"Qt does not start: {_APT} {QT_PACKAGES}")
    return Finding(subject, True, "a display answers, and Qt starts")


def _video() -> Finding:
    import imageio_ffmpeg

    try:
        return Finding("MP4", True, f"ffmpeg {imageio_ffmpeg.get_ffmpeg_version()}")
    except (RuntimeError, OSError, subprocess.CalledProcessError):
        return Finding("MP4", False, f"no ffmpeg: {_APT} ffmpeg")


def _japanese() -> Finding:
    subject, font = "Japanese and Chinese text", fonts.font_for("語", "sans")
    if font == fonts.font_for("a", "sans"):
        return Finding(subject, False, f"no font: {_APT} fontconfig fonts-noto-cjk")
    return Finding(subject, True, str(fonts.load(font, 12).getname()[0]))


def _program(name: str, subject: str) -> Finding:
    path = shutil.which(name)
    return Finding(subject, path is not None, path or f"no {name}: {_APT} {name}")
