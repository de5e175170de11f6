"""Which files hold traces."""

import os
from zipfile import is_zipfile


def is_otf2(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".otf2")


def is_trace(path: str | os.PathLike[str]) -> bool:
    """A run that `observe` stored, whatever its name, or an OTF2 anchor."""
    return os.fspath(path).lower().endswith(".run") or is_otf2(path) or is_zipfile(path)
