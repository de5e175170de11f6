"""Starts Qt, or says why it cannot start."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QSurfaceFormat
from PySide6.QtWidgets import QApplication

from naraview.engine.gl.probe import opengl
from naraview.engine.health import QT_PACKAGES
from naraview.errors import NaraViewError
from naraview.frontends.options import DEFAULT_OPTIONS, ReadOptions
from naraview.workbench.shell import Shell

_SWITCH_SECONDS = 0.0005
"""How long the window may wait for the interpreter, each time that the worker has it."""
_NO_DISPLAY = (
    "there is no display to open a window on. Connect with ssh -X, or work without one: "
    "`naraview loops`, `explain` and `render` need none"
)
_NO_PLUGIN = f"Qt cannot open a window. On Debian or Ubuntu: sudo apt-get install {QT_PACKAGES}"


def run(
    fill: Callable[[Shell], None], options: ReadOptions = DEFAULT_OPTIONS, theme: str | None = None
) -> None:
    """Show the window, have `fill` open something in it, and return when it is closed."""
    application = start_qt()
    shell = Shell(options, theme)
    fill(shell)

    def report(
        kind: type[BaseException], fault: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(kind, fault, trace)
        shell.say(f"NaraView has a fault, which the terminal shows. Your edits are safe. {fault!r}")

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, shell.close))
    shell.show()
    application.exec()
    gc.freeze()  # or leaving would take seconds, spent on freeing a large project


def start_qt() -> QApplication:
    if not isinstance(application := QApplication.instance(), QApplication):
        _check_display()
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        QSurfaceFormat.setDefaultFormat(_format_for_vtk())
        qInstallMessageHandler(_explain_failure)
        application = QApplication(["naraview"])
        qInstallMessageHandler(None)
    application.setStyle("Fusion")
    sys.setswitchinterval(_SWITCH_SECONDS)
    return application


def _check_display() -> None:
    wayland, x11 = os.environ.get("WAYLAND_DISPLAY"), os.environ.get("DISPLAY")
    if sys.platform == "linux" and not (wayland or x11):
        raise NaraViewError(_NO_DISPLAY)
    if (platform := os.environ.get("QT_QPA_PLATFORM")) in ("offscreen", "minimal"):
        raise NaraViewError(f"QT_QPA_PLATFORM={platform} gives Qt no OpenGL: unset it")
    with opengl(on_screen=not wayland):
        pass


def _format_for_vtk() -> QSurfaceFormat:
    surface = QSurfaceFormat()
    surface.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface.setVersion(3, 2)
    return surface


def _explain_failure(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    """Qt aborts after a fatal message, so no exception can leave here."""
    if kind == QtMsgType.QtFatalMsg:
        print(f"naraview: {_NO_PLUGIN}", file=sys.stderr, flush=True)
        os._exit(NaraViewError.exit_status)
    elif kind == QtMsgType.QtWarningMsg:
        print(message, file=sys.stderr)
