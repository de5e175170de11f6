"""Fonts, and the size of text in them. Every renderer uses these, so measures always hold."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from PIL import ImageFont

LINE_HEIGHT = 1.3
"""From one line to the next, in font sizes."""
BASELINE = 0.35
"""How far the baseline lies below the middle of a line, in font sizes."""

_FILES = {
    "sans": "DejaVuSans.ttf",
    "bold": "DejaVuSans-Bold.ttf",
    "mono": "DejaVuSansMono.ttf",
    "mono-bold": "DejaVuSansMono-Bold.ttf",
}
_MEASURING_SIZE = 512
_UNDRAWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class FontFile(NamedTuple):
    path: str
    number: int = 0
    """Which font of a collection."""


def drawable(text: str) -> str:
    """Text without control codes and undecodable bytes, which no font or file format takes."""
    return _UNDRAWABLE.sub("\N{REPLACEMENT CHARACTER}", text.expandtabs())


def width(text: str, face: str = "sans") -> float:
    """The width of the longest line, in font sizes."""
    lines = drawable(text).split("\n")
    return max(sum(advance(character, face) for character in line) for line in lines)


@cache
def advance(character: str, face: str) -> float:
    font = load(font_for(character, face), _MEASURING_SIZE)
    return font.getlength(character) / _MEASURING_SIZE


def shorten(text: str, limit: float, face: str = "sans") -> str:
    """Text cut to at most `limit` font sizes, with an ellipsis where something is missing."""
    if width(text, face) <= limit:
        return text
    return text[: _fitting(text, limit - advance("…", face), face)].rstrip() + "…"


def wrap(text: str, limit: float, face: str = "sans", most_lines: int = 1000) -> list[str]:
    """Lines of at most `limit` font sizes, broken at spaces where there are any."""
    lines = list(islice(_lines(text, limit, face), most_lines + 1))
    if lines[most_lines:]:
        lines[most_lines - 1 :] = [shorten(lines[most_lines - 1] + " …", limit, face)]
    return lines


def runs(text: str, face: str) -> list[tuple[FontFile, str]]:
    """The stretches of one line that share a font."""
    by_font = groupby(text, lambda character: font_for(character, face))
    return [(font, "".join(characters)) for font, characters in by_font]


@cache
def font_for(character: str, face: str) -> FontFile:
    """The face's own font, or else an installed one that has this character."""
    own = _bundled(face)
    if character.isascii() or ord(character) in _characters(own) or not shutil.which("fc-match"):
        return own
    weight = "bold" if "bold" in face else "regular"
    pattern = f"sans:lang=ja:weight={weight}:color=false:charset={ord(character):x}"
    command = ["fc-match", "--format=%{index} %{file}", pattern]
    number, _, path = subprocess.run(command, capture_output=True, text=True).stdout.partition(" ")
    return FontFile(path, int(number)) if path.endswith((".ttf", ".otf", ".ttc")) else own


@lru_cache(maxsize=64)
def load(font: FontFile, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font.path, size, font.number)


def _lines(text: str, limit: float, face: str) -> Iterator[str]:
    for rest in drawable(text).split("\n"):
        while (end := max(1, _fitting(rest, limit, face))) < len(rest):
            space = rest.rfind(" ", 1, end + 1)
            end = space if space > 0 else end
            yield rest[:end].rstrip()
            rest = rest[end:].lstrip()
        if rest:
            yield rest


def _fitting(text: str, limit: float, face: str) -> int:
    """How many characters from the start fit."""
    for count, character in enumerate(text):
        limit -= advance(drawable(character)[0], face)
        if limit < -1e-6:
            return count
    return len(text)


@cache
def _bundled(face: str) -> FontFile:
    # Matplotlib ships DejaVu on every system; importing it just to ask where would be slow.
    package = find_spec("matplotlib")
    assert package is not None
    name = _FILES.get(face, face)  # a formula names the files of its fonts
    return FontFile(str(Path(str(package.origin)).parent / "mpl-data/fonts/ttf" / name))


@cache
def _characters(font: FontFile) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(font.path, lazy=True) as tables:
        return frozenset(tables.getBestCmap())
