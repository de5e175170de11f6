"""Breaks into a long computation on another thread, as Ctrl-C does on the main one."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Interrupted(BaseException):
    """Not an Exception, so that no handler inside the computation takes it for its own."""


class Interruptible:
    """One thread calls `run`, and another `interrupt`. Nothing is ever raised outside `run`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._since = 0.0

    def run(self, work: Callable[[], Result]) -> Result:
        with self._lock:
            self._thread, self._since = threading.get_ident(), time.monotonic()
        try:
            return work()
        finally:
            with self._lock:
                was_hit, self._thread = self._thread is None, None
            if was_hit:
                _let_it_land()

    def interrupt(self, after: float) -> None:
        """If `run` has been at work for so many seconds."""
        with self._lock:
            thread = self._thread
            if thread and time.monotonic() - self._since >= after and not _is_importing(thread):
                self._thread = None
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
                )


def _let_it_land() -> None:
    """An exception that is still on its way is raised on entering a function."""
    raise Interrupted


def _is_importing(thread: int) -> bool:
    """An extension module that is half imported cannot be imported again."""
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any("importlib" in frame.f_code.co_filename for frame, _ in frames)
