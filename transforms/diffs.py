"""Unified diffs."""

import json
import re
from bisect import bisect_left
from difflib import unified_diff
from itertools import islice

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class _Context(str):
    """A line that matches only itself, so that no change can slide into it."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def diff(path: str, old: str, new: str) -> str:
    """A unified diff for a relative path. `git apply` accepts it, and so does `patch -p0`."""
    path = f"./{path}" if "/" in path else path  # git drops the first folder
    if re.search(r'["\\\t\n]|^ | $', path):
        path = json.dumps(path, ensure_ascii=False)
    path += "\t" * (" " in path)
    # Matching is slow, so it gets only the lines from the first change to the last.
    start = old.rfind("\n", 0, _alike(old, new)) + 1
    spare = old[len(old) - _alike(old[start:][::-1], new[start:][::-1]) :].partition("\n")[2]
    head = [f"{line}\n" for line in old[:start].rsplit("\n", _CONTEXT + 1)[:-1][-_CONTEXT:]]
    tail = [line[0] for line in islice(_LINE.finditer(spare), _CONTEXT)]
    skipped = old.count("\n", 0, start) - len(head)
    above, below = ([*map(_Context, lines)] for lines in (head, tail))
    before, after = (
        above + _LINE.findall(text, start, len(text) - len(spare)) + below for text in (old, new)
    )
    written = []
    for line in unified_diff(before, after, path, path, n=_CONTEXT):
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + skipped), line)
        written.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(written)


def _alike(first: str, second: str) -> int:
    """How many characters they start with in common."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])
