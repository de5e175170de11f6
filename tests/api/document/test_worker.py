import threading

import pytest

from naraview.api.document.worker import Urgency, Worker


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
