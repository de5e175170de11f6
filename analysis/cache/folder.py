"""The folder that holds the cache. Whatever goes wrong with it, the work is simply done again."""

import io
import os
import pickle
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

MAX_BYTES = 1 << 30
"""Of all entries. Those that were used longest ago go first."""
_PLAIN_DATA = (
    "naraview.frontends.",
    "naraview.analysis.verdict",
    "naraview.analysis.spelling",
    "naraview.analysis.results",
)


class CacheFolder:
    def __init__(self) -> None:
        """Raises OSError unless the folder can be written, by its user and by nobody else."""
        if not (home := os.environ.get("NARAVIEW_CACHE_DIR")):
            from platformdirs import user_cache_dir

            home = user_cache_dir("naraview")
        self._path = Path(home, "naraview-analysis").absolute()
        self._path.mkdir(0o700, parents=True, exist_ok=True)
        status = self._path.lstat()
        is_own = status.st_uid == os.geteuid() and not status.st_mode & 0o022
        if not (is_own and os.access(self._path, os.W_OK)):
            raise PermissionError(self._path)

    def read(self, name: str) -> Any:
        """None if there is no whole entry."""
        with suppress(OSError):
            content = (self._path / name).read_bytes()
            if content[:4] == crc32(body := memoryview(content)[4:]).to_bytes(4):
                os.utime(self._path / name)
                return data_from(body)
        return None

    def write(self, name: str, data: object) -> None:
        """A reader sees the earlier entry or this one, never a part."""
        body = pickle.dumps(data)
        with suppress(OSError):
            self._make_room(len(body))
            with tempfile.NamedTemporaryFile(dir=self._path) as scratch:
                scratch.writelines([crc32(body).to_bytes(4), body])
                scratch.flush()
                os.replace(scratch.name, self._path / name)

    def _make_room(self, size: int) -> None:
        statuses = {path: path.stat() for path in self._path.iterdir()}
        for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime):
            if (size := size + statuses[path].st_size) > MAX_BYTES:
                path.unlink(missing_ok=True)


class _DataUnpickler(pickle.Unpickler):
    """Makes the records of the IR and of reports, and calls no function."""

    def find_class(self, module: str, name: str) -> type:
        if module.startswith(_PLAIN_DATA) and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no record of NaraView's")


def data_from(content: bytes | memoryview) -> Any:
    return _DataUnpickler(io.BytesIO(content)).load()
