"""Files are written whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from naraview.errors import NaraViewError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` once the block succeeds."""
    given = Path(path)
    try:
        is_stream = given.exists() and not given.is_file() and not given.is_dir()
        with (_pouring if is_stream else _renaming)(given) as scratch:
            yield scratch
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NaraViewError(f"cannot write {path}: {error.strerror or error}") from error


def write_bytes(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


@contextmanager
def _renaming(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))  # write through a link, not over it
    with (
        _provisional(target.parent),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".naraview-") as folder,
    ):
        scratch = Path(folder, path.name or target.name)
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


@contextmanager
def _pouring(path: Path) -> Iterator[Path]:
    """A pipe or a device, such as /dev/stdout, must stay what it is."""
    with tempfile.TemporaryDirectory(prefix="naraview-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        with scratch.open("rb") as whole, path.open("wb") as stream:
            shutil.copyfileobj(whole, stream)


@contextmanager
def _provisional(folder: Path) -> Iterator[None]:
    """Make a folder, and take back what was made if the block fails."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        if missing:
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
        raise
