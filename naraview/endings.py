"""The kind of file to write follows from the end of its name."""

import os
from collections.abc import Collection
from pathlib import Path

from naraview.errors import UsageError


def ending_of(path: str | os.PathLike[str], known: Collection[str]) -> str:
    """As `.png`, whatever its letter case."""
    if (ending := Path(path).suffix.lower()) not in known:
        raise UsageError(f"cannot tell what to write to {path}: end it with {', '.join(known)}")
    return ending
