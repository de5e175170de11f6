"""Terminal output in which the user's text stays text."""

import re
import sys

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
