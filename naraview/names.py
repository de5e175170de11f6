"""What to say of a name that is not known."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 24


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    if nearest := get_close_matches(name, names, 1, cutoff=0.55):
        return f"there is no {what} '{name}': did you mean '{nearest[0]}'?"
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if names[_MOST_LISTED:] else "")
    return f"there is no {what} '{name}'" + (f": choose from {listed}" if names else "")
