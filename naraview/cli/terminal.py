"""Terminal output in which the user's text stays text."""

import re
import shutil
import sys
from unicodedata import east_asian_width

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace escape codes and undecodable bytes, which a terminal would obey or choke on."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def say(message: str) -> None:
    """Print a message or progress on standard error."""
    print(printable(message), file=sys.stderr)


def show(result: str) -> None:
    """Print a result on standard output."""
    print(printable(result))


def cells(text: str) -> int:
    """How wide it is in a terminal."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def columns() -> int | None:
    """Of the terminal that shows the results, if one does."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def cut(text: str, room: int | None, keep_end: bool = False) -> str:
    """With an ellipsis for what does not fit."""
    if room is None or cells(text) <= room:
        return text
    kept = (text[::-1] if keep_end else text)[:room]
    while kept and cells(kept) >= room:
        kept = kept[:-1]
    return f"\N{HORIZONTAL ELLIPSIS}{kept[::-1]}" if keep_end else f"{kept}\N{HORIZONTAL ELLIPSIS}"
