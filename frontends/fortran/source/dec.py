"""DEC's STRUCTURE and RECORD, respelled as derived types."""

import re

from naraview.frontends.fortran.source.classify import classify_line
from naraview.frontends.fortran.source.lines import NAME, Line

_OPENING = re.compile(rf"(structure|record)/({NAME})/")
_DOT = re.compile(
    r"\.(?:eq|ne|[lg][te]|n?eqv|and|x?or|not|true|false)\."
    r"|(?<![\w$])\d+\.(?![a-z]+\.)|(\.)(?=[a-z])"
)
_FILL = re.compile(r"[a-z\d*]+%fill(\(.*\))?")
_DEPTHS = {"structure": 1, "union": 1, "endstructure": -1, "endunion": -1}


def respelled(lines: list[Line]) -> list[Line]:
    """A structure with unions or inner structures is left out, so that its parts are not apart."""
    if not any(line.kind == "unknown" and _OPENING.match(line.code) for line in lines):
        return lines
    kept: list[Line] = []
    depth = start = 0
    is_plain = True
    for line in lines:
        opening = _OPENING.match(line.code)
        step = next((by for word, by in _DEPTHS.items() if line.code.startswith(word)), 0)
        step *= bool(depth or opening)
        if step > 0 and not depth:
            start, is_plain = len(kept), True
        elif step > 0:
            is_plain = False
        if line.kind != "directive" and not _FILL.fullmatch(line.code):
            _respell(line, opening, step)
        kept += [] if _FILL.fullmatch(line.code) else [line]
        depth += step
        if step < 0 and not (depth or is_plain):
            del kept[start:]
    return kept


def _respell(line: Line, opening: re.Match[str] | None, step: int) -> None:
    """At the same length, so that each character keeps its place."""
    if step:
        line.kind, line.keyword_end = "type" if step > 0 else "endtype", len("structure/")
        return
    if opening:
        line.code = f"type({opening[2]})::{line.code[opening.end() :]}"
    if opening or "." in line.code:
        line.code = _DOT.sub(lambda found: "%" if found[1] else found[0], line.code)
        classify_line(line)
