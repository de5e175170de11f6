"""Spreads questions about one project over processes, or over a cluster."""

import gc
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import chdir, closing, contextmanager
from functools import partial
from typing import NamedTuple, TypeVar, cast

from naraview.analysis.program import Analysis
from naraview.analysis.results import Results
from naraview.errors import NaraViewError
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Project, load_project
from naraview.frontends.source import encode

Task = TypeVar("Task")
Result = TypeVar("Result")

WORTH_FORKING = 100
"""Routines to judge."""

_inherited: list[Callable[[int], object]] = []
_loaded: dict["_Order", Analysis] = {}
_one_at_a_time = threading.Lock()


class Cluster(NamedTuple):
    """Stands for joblib's configured backend, whose workers read the sources for themselves."""

    paths: tuple[str, ...]
    options: ReadOptions


class _Order(NamedTuple):
    cluster: Cluster
    folder: str
    digest: str
    serial: bytes
    """A worker sends only the results that are new to it, so each order begins afresh."""


Workers = int | Cluster | None
"""A number of processes, 0 for one a core, or None to decide by the project's size."""


def spread(
    analysis: Analysis,
    job: Callable[[Analysis, Task], Result],
    tasks: Sequence[Task],
    workers: Workers = None,
) -> Generator[Result, None, None]:
    """The result of each task, in order. Closing it stops the processes."""
    if isinstance(workers, Cluster):
        from joblib import Parallel, delayed

        order = _Order(workers, os.getcwd(), _digest(analysis.project), os.urandom(8))
        done = Parallel(-1)(delayed(_on_a_cluster)(order, job, task) for task in tasks)
        yield from _gathered(analysis, done)
        return
    if workers is None:
        workers = 0 if len(analysis.project.routines) >= WORTH_FORKING else 1
    count = min(workers or _cores(), len(tasks))
    with few_collections():
        if count > 1:
            forked = _forked(lambda at: _with_results(analysis, job, tasks[at]), len(tasks), count)
            with closing(forked):
                yield from _gathered(analysis, forked)
        else:
            yield from (job(analysis, task) for task in tasks)


def _with_results(
    analysis: Analysis, job: Callable[[Analysis, Task], Result], task: Task
) -> tuple[Result, Results]:
    mark = analysis.results.mark()
    return job(analysis, task), analysis.results.since(mark)


def _gathered(analysis: Analysis, done: Iterable[tuple[Result, Results]]) -> Iterator[Result]:
    for result, results in done:
        analysis.results.add(results)
        yield result


@contextmanager
def few_collections() -> Iterator[None]:
    # Most of what the analysis makes stays in use until it trims its caches, and collects then.
    was_collecting = gc.isenabled()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        gc.freeze()  # or the next collection would look through all that was made
        if was_collecting:
            gc.enable()


def _cores() -> int:
    """A batch system may allow only some of a node's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _forked(job: Callable[[int], Result], tasks: int, count: int) -> Generator[Result, None, None]:
    """The processes inherit the job, and with it the analysis, which is too large to send."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(count, context, partial(_start_worker, job))
    try:
        futures = [pool.submit(_run_inherited, place) for place in range(tasks)]
        yield from (cast(Result, future.result()) for future in futures)
    except BrokenProcessPool:
        raise NaraViewError("a worker process was killed; if memory ran out, try -j 1") from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown()


def _start_worker(job: Callable[[int], object]) -> None:
    import multiprocessing
    import signal

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _inherited.append(job)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # the parent answers these for all
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_inherited(place: int) -> object:
    return _inherited[-1](place)


def _on_a_cluster(
    order: _Order, job: Callable[[Analysis, Task], Result], task: Task
) -> tuple[Result, Results]:
    if not os.path.isdir(order.folder):
        raise NaraViewError(f"the cluster's workers do not see the folder {order.folder}")
    # A worker outlives the command and may have several threads; an Analysis serves only one.
    with _one_at_a_time, chdir(order.folder):
        if order not in _loaded:
            _loaded.clear()
            project = load_project(*order.cluster)
            if _digest(project) != order.digest:
                raise NaraViewError("the cluster's workers do not see the same sources")
            _loaded[order] = Analysis(project)
        return _with_results(_loaded[order], job, task)


def _digest(project: Project) -> str:
    from hashlib import sha256

    digest = sha256(ascii((project.options, len(project.routines))).encode())
    for path, file in sorted(project.files.items()):
        digest.update(encode(f"{path}\0{file.text}\0"))
    return digest.hexdigest()
