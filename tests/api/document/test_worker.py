import threading
from contextlib import suppress

import pytest

from naraview.api.document.background.interruption import Interrupted, Interruptible
from naraview.api.document.background.worker import Urgency, Worker


@pytest.fixture
def worker():
    yield (worker := Worker())
    worker.close()


def endless(started):
    def job(task):
        while True:
            task.pause(1, 2)
            started.set()

    return job


def test_jobs_run_on_another_thread_and_are_received_on_this_one(worker):
    seen = []

    def receive(thread):
        seen.extend([thread, threading.current_thread()])

    worker.start("a", lambda task: task.send(receive, threading.current_thread()), Urgency.NOW)
    worker.wait()
    assert seen[0] is not seen[1] is threading.current_thread()


def test_an_urgent_job_overtakes_a_long_one_which_can_be_cancelled(worker):
    started, done = threading.Event(), threading.Event()
    worker.start("long", endless(started), Urgency.LAST, "Reading")
    assert started.wait(30)
    worker.start("quick", lambda _: done.set(), Urgency.NOW)
    assert done.wait(30)
    assert worker.progress == ("Reading", 1, 2)
    worker.cancel()
    assert worker.idle


def test_nothing_is_received_from_a_replaced_job(worker):
    seen, sent = [], threading.Event()
    worker.start("a", lambda task: (task.send(seen.append, "old"), sent.set()), Urgency.NOW)
    assert sent.wait(30)
    worker.start("a", lambda task: task.send(seen.append, "new"), Urgency.NOW)
    worker.wait()
    assert seen == ["new"]


def test_a_fault_reaches_the_owner_and_the_worker_lives_on(worker):
    seen = []
    worker.start("a", lambda _: 1 / 0, Urgency.NOW)
    with pytest.raises(ZeroDivisionError):
        worker.wait()
    worker.start("b", lambda task: task.send(seen.append, 1), Urgency.NOW)
    worker.wait()
    assert seen == [1]


def test_closing_ends_a_running_job_and_the_thread():
    before, started, worker = set(threading.enumerate()), threading.Event(), Worker()
    worker.start("long", endless(started), Urgency.LAST)
    assert started.wait(30)
    worker.close()
    assert set(threading.enumerate()) == before


def test_work_that_cannot_pause_is_broken_off_and_done_again(worker):
    started, events = threading.Event(), []

    def spin():
        started.set()
        while "urgent" not in events:
            pass
        return "result"

    def job(task):
        task.send(events.append, task.compute(spin, lambda: events.append("recovered")))

    worker.start("long", job, Urgency.LAST)
    assert started.wait(30)
    worker.start("quick", lambda _: events.append("urgent"), Urgency.NOW)
    worker.wait()
    assert events == ["recovered", "urgent", "result"]


def test_an_interruption_never_lands_outside_its_work():
    region, stop, strays = Interruptible(), threading.Event(), []

    def work():
        try:
            for _ in range(3000):
                with suppress(Interrupted):
                    region.run(lambda: sum(range(300)))
                sum(n for n in range(100))
        except Interrupted as stray:
            strays.append(stray)
        stop.set()

    (thread := threading.Thread(target=work)).start()
    while not stop.wait(0.0001):
        region.interrupt(0)
    thread.join()
    assert strays == []
