"""One background thread. Jobs run there; what they send is received on the owner's thread."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import NamedTuple, ParamSpec, TypeVar

from naraview.api.document.background.interruption import Interrupted, Interruptible

Values = ParamSpec("Values")
Result = TypeVar("Result")

_PATIENCE = 0.4  # seconds that a computation may run before it can be broken off
_LONGEST_HOLD = 0.25  # seconds, so that a busy owner slows background work but never stops it


class Urgency(IntEnum):
    NOW = 0
    SOON = 1
    NEXT = 2
    SPARE = 3
    """From here on, jobs stand still at each pause while the owner is busy."""
    LAST = 4


class Progress(NamedTuple):
    activity: str
    done: int = 0
    total: int = 0
    """0 where it is not known."""


class _Cancelled(BaseException):
    """Not an Exception, so that no handler inside a job takes it for a fault of its own."""


@dataclass(eq=False)
class Task:
    """A job's way to talk to its worker."""

    worker: "Worker"
    job: Callable[["Task"], None]
    urgency: Urgency
    progress: Progress
    started: bool = False
    finished: bool = False
    cancelled: bool = False

    def send(
        self, receive: Callable[Values, object], *args: Values.args, **kwargs: Values.kwargs
    ) -> None:
        """Have the owner's thread make a call, unless the job is cancelled by then."""
        self.worker._post(self, partial(receive, *args, **kwargs))

    def hand_over(self, call: Callable[[], object]) -> None:
        """As `send`, but this thread stands still until the call is made or the job cancelled."""
        made = threading.Event()

        def make() -> None:
            try:
                call()
            finally:
                made.set()

        self.send(make)
        while not (made.wait(_LONGEST_HOLD / 10) or self.cancelled):
            pass

    def complain(self, fault: Exception) -> None:
        """Have a fault raised on the owner's thread."""
        self.send(_raise, fault)

    def pause(self, done: int = 0, total: int = 0) -> None:
        """Let more urgent jobs run, and end here if this one is cancelled."""
        if total:
            self.progress = self.progress._replace(done=done, total=total)
        self.worker._give_way(self)
        if self.cancelled:
            raise _Cancelled

    def compute(self, work: Callable[[], Result], recover: Callable[[], None]) -> Result:
        """For work that cannot pause. If it keeps the user waiting it is broken off at any point,
        `recover` is called, and it starts again when its turn comes.
        """
        while True:
            self.pause()
            self.worker._computing = self
            try:
                return self.worker._interruptible.run(work)
            except Interrupted:
                recover()


class Worker:
    """`wake` is called from the thread whenever `poll` has something to do."""

    def __init__(self, wake: Callable[[], None] = lambda: None) -> None:
        self.wake = wake
        self._tasks: dict[str, Task] = {}
        self._mail: deque[tuple[Task, Callable[[], object]]] = deque()
        self._interruptible = Interruptible()
        self._computing: Task | None = None
        self._changed = threading.Condition()
        self._owner_due, self._closed = math.inf, False
        self._thread = threading.Thread(target=self._serve, name="naraview-worker", daemon=True)
        self._thread.start()

    def start(
        self, key: str, job: Callable[[Task], None], urgency: Urgency, activity: str = ""
    ) -> None:
        """Run a job in place of any other with this key. One without an activity goes unshown."""
        with self._changed:
            self.cancel(key)
            self._tasks[key] = Task(self, job, urgency, Progress(activity))
            self._changed.notify_all()

    def cancel(self, *keys: str) -> None:
        """With no key, every job. Nothing more is received from a cancelled job."""
        with self._changed:
            for key in keys or list(self._tasks):
                if task := self._tasks.pop(key, None):
                    task.cancelled = True
            self._changed.notify_all()

    def is_running(self, key: str) -> bool:
        task = self._tasks.get(key)
        return task is not None and not task.finished

    @property
    def progress(self) -> Progress | None:
        """Of the most urgent job that is not finished."""
        shown = [t for t in self._tasks.values() if t.progress.activity and not t.finished]
        return min(shown, key=lambda task: task.urgency).progress if shown else None

    @property
    def idle(self) -> bool:
        return all(task.finished for task in self._tasks.values())

    def expect_owner(self, within: float) -> None:
        """The owner's pulse. If it does not come again in so many seconds, the owner is busy."""
        with self._changed:
            self._owner_due = time.monotonic() + within
            self._changed.notify_all()
            if (task := self._computing) and (task.cancelled or self._next(task.urgency)):
                self._interruptible.interrupt(_PATIENCE)

    def poll(self) -> None:
        """Receive what jobs have sent. What a job raised is raised here."""
        try:
            for _ in range(len(self._mail)):
                if self._mail:  # a receiver may have polled too
                    task, call = self._mail.popleft()
                    if not task.cancelled:
                        call()
        finally:
            if self._mail:
                self.wake()

    def wait(self) -> None:
        """Receive until every job is finished, those that receivers start included."""
        while not self.idle:
            self.expect_owner(math.inf)
            with self._changed:
                self._changed.wait_for(lambda: self._mail, _PATIENCE)
            self.poll()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.cancel()
        while self._thread.is_alive():
            self._interruptible.interrupt(0)
            self._thread.join(0.05)
        self._computing = None
        self._mail.clear()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._next())
                if (task := self._next()) is None:
                    return
            self._run(task)

    def _next(self, than: Urgency | None = None) -> Task | None:
        waiting = (t for t in self._tasks.values() if not t.started)
        urgent = [task for task in waiting if than is None or task.urgency < than]
        return min(urgent, key=lambda task: task.urgency, default=None)

    def _run(self, task: Task) -> None:
        task.started = True
        try:
            with suppress(_Cancelled):
                task.pause()
                task.job(task)
        except Exception as fault:
            task.complain(fault)
        task.send(setattr, task, "finished", True)

    def _give_way(self, task: Task) -> None:
        def may_go_on() -> bool:
            is_free = time.monotonic() < self._owner_due
            return is_free or task.cancelled or self._next(task.urgency) is not None

        while not task.cancelled:
            with self._changed:
                if task.urgency >= Urgency.SPARE:
                    self._changed.wait_for(may_go_on, _LONGEST_HOLD)
                if (urgent := self._next(task.urgency)) is None:
                    return
            self._run(urgent)

    def _post(self, task: Task, call: Callable[[], object]) -> None:
        with self._changed:
            self._mail.append((task, call))
            self._changed.notify_all()
        self.wake()


def _raise(fault: Exception) -> None:
    raise fault
