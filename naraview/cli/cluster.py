"""The optional way to spread work over a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from naraview.errors import NaraViewError, UsageError


@contextmanager
def joblib_backend(scheduler: str | None) -> Iterator[str]:
    """The name of the backend to use, connected for as long as the block lasts."""
    if scheduler is None:
        yield "multiprocessing"
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install NaraView with its `dask` extra") from None
    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as fault:
        raise NaraViewError(f"cannot reach the Dask scheduler at {scheduler}: {fault}") from None
    with client, parallel_config(backend="dask"):
        yield "dask"
