"""How often each line ran, as gcov counted it."""

import re
from difflib import SequenceMatcher
from operator import eq
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from naraview.errors import NaraViewError
from naraview.frontends.source import SourceFile, decode

_SOURCE = re.compile(r"\ufeff? *-: *0:Source:([^\r\n]*)")
_LINE = re.compile(
    r"^ *(?:(\d{1,20}(?:\.\d)?)([kMGTPE]?)\*?|-|#{5}|={5}): *([1-9]\d*):(.*)$", re.MULTILINE
)


class _Listing(NamedTuple):
    source: Path
    texts: list[str]
    counts: list[int]


class Counts:
    def __init__(self, path: str, sources: list[SourceFile]) -> None:
        """`path` is one of gcov's listings, or a folder of them."""
        files = sorted(Path(path).glob("*.gcov")) if Path(path).is_dir() else [Path(path)]
        self._listings: dict[str, list[_Listing]] = {}
        for listing in map(_read, files):
            self._listings.setdefault(listing.source.name, []).append(listing)
        self._lines: WeakKeyDictionary[SourceFile, list[int]] = WeakKeyDictionary()
        if sources and not any(map(self.cover, sources)):
            raise NaraViewError(
                f"{path} has no .gcov listing of these sources; "
                "build with --coverage, run the program, and then `gcov *.gcda`"
            )

    def cover(self, file: SourceFile) -> bool:
        return Path(file.path).name in self._listings

    def of(self, file: SourceFile, first: int, last: int) -> list[int]:
        """For these lines; 0 for one that never ran or holds no code."""
        if file not in self._lines:
            self._lines[file] = self._matched(file) if self.cover(file) else []
        return self._lines[file][first - 1 : last]

    def _matched(self, file: SourceFile) -> list[int]:
        """A listing repeats the source, so its counts can follow lines that have since moved."""
        folders = Path(file.path).absolute().parts[::-1]
        _, old, counts = max(
            self._listings[folders[0]],
            key=lambda listing: list(map(eq, listing.source.parts[::-1], folders)),
        )
        new = [file.line_text(line).strip() for line in range(1, len(file.line_starts) + 1)]
        if not old:
            raise NaraViewError(
                f"gcov did not find {file.path}, so its listing has no counts; "
                "run gcov in the folder where the compiler ran"
            )
        if old == new[: len(old)] or set(old) == {"/*EOF*/"}:  # as older gcov shows no source
            return counts
        matched: list[int] = []
        for _, start, stop, first, last in SequenceMatcher(None, old, new).get_opcodes():
            own = counts[start:stop]
            matched += own if len(own) == last - first else [max(own, default=0)] * (last - first)
        return matched


def _read(path: Path) -> _Listing:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise NaraViewError(f"{path}: {error.strerror}") from None
    if not (source := _SOURCE.match(text)):
        raise NaraViewError(f"{path}:1: this is not a gcov listing, which begins with `Source:`")
    lines: dict[str, tuple[str, int]] = {}
    for count, unit, number, line in _LINE.findall(text):  # `gcov -H` writes 1.5k
        times = round(float(count or 0) * 1000 ** " kMGTPE".index(unit or " "))
        lines.setdefault(number, (line.strip(), times))  # the total comes first
    return _Listing(Path(source[1]), [t for t, _ in lines.values()], [c for _, c in lines.values()])
