"""The optional way to spread work over a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from naraview.errors import NaraViewError, UsageError

PATIENCE_SECONDS = 10


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Inside the block, joblib hands its work to this scheduler, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install NaraView with its `dask` extra") from None
    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as fault:
        raise NaraViewError(f"cannot reach the Dask scheduler at {scheduler}: {fault}") from None
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise NaraViewError(f"the Dask scheduler at {scheduler} has no workers") from None
        yield
