"""Files are written whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from naraview.errors import NaraViewError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` once the block succeeds."""
    target = Path(path).resolve()  # write through a link, not over it
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".naraview-") as folder:
            scratch = Path(folder, Path(path).name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise NaraViewError(f"cannot write {path}: {error.strerror or error}") from error


def write_bytes(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
