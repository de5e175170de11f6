"""Captions with mathematics between `\\(` and `\\)`, which Matplotlib sets as TeX would."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from naraview.engine.layout.overlays import Mark, Patch, Words
from naraview.engine.layout.projection import Rect
from naraview.errors import UsageError
from naraview.scenes import fonts
from naraview.scenes.theme import Colour

FORMULA = re.compile(r"(\\\(.+?\\\))", re.DOTALL)

_SETTING_SIZE = 100
_WORD = re.compile(r"\n|(?:\\\(.+?\\\)|\S)+", re.DOTALL)


class Line(NamedTuple):
    """Marks whose baseline starts at the origin."""

    marks: list[Mark]
    width: float
    above: float
    below: float

    def followed_by(self, other: "Line", gap: float = 0.0) -> "Line":
        x = self.width + gap * bool(self.marks)
        marks = self.marks + [mark.moved(x, 0) for mark in other.marks]
        heights = max(self.above, other.above), max(self.below, other.below)
        return Line(marks, x + other.width, *heights)


def typeset(text: str, size: float, colour: Colour, width: float) -> list[Line]:
    """Lines break at spaces outside formulas."""
    half, baseline = fonts.LINE_HEIGHT * size / 2, fonts.BASELINE * size
    lines = [empty := Line([], 0.0, half + baseline, half - baseline)]
    space = fonts.width(" ") * size
    for word in _WORD.findall(text):
        whole = empty
        for part in filter(None, FORMULA.split(word.strip())):
            if FORMULA.fullmatch(part):
                whole = whole.followed_by(_formula(part[2:-2], size, colour))
            else:
                plain = Words(fonts.drawable(part), 0, -baseline, size, "sans", colour)
                whole = whole.followed_by(Line([plain], fonts.width(part) * size, 0, 0))
        if word == "\n" or (lines[-1].marks and lines[-1].width + space + whole.width > width):
            lines.append(empty)
        lines[-1] = lines[-1].followed_by(whole, space)
    return lines


@lru_cache(maxsize=256)
def _formula(source: str, size: float, colour: Colour) -> Line:
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    font = FontProperties(family="DejaVu Sans", size=_SETTING_SIZE, math_fontfamily="dejavusans")
    try:
        parsed = MathTextParser("path").parse(f"${' '.join(source.split())}$", 72, font)
    except (ValueError, RecursionError) as error:
        why = re.sub(r"^Parse\w+: |\s+\(at char.*", "", str(error).strip().split("\n")[-1])
        raise UsageError(f"cannot set the formula '{source.strip()}': {why}") from error
    unit, marks = size / _SETTING_SIZE, list[Mark]()
    for face, height, code, *_, x, y in parsed.glyphs:
        middle = -(y + fonts.BASELINE * height) * unit
        marks.append(
            Words(chr(code), x * unit, middle, height * unit, Path(str(face.fname)).name, colour)
        )
    for x, y, length, thickness in parsed.rects:
        rule = Rect(x, -y - thickness, x + length, -y)
        marks.append(Patch(rule.corners() * unit, colour))
    room = 0.1 * size
    above, below = (parsed.height - parsed.depth) * unit + room, parsed.depth * unit + room
    return Line(marks, parsed.width * unit, above, below)
