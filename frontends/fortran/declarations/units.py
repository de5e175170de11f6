"""Groups statements into program units, interface blocks and type definitions."""

import re
from dataclasses import replace

from naraview.frontends.fortran.expressions.type_specs import split_type
from naraview.frontends.fortran.source.classify import UNIT_ENDS
from naraview.frontends.fortran.source.lines import NAME, Line, Unit
from naraview.frontends.reading import MAX_NESTING, Unreadable

_PREFIX = re.compile("recursive|non_recursive|pure|impure|elemental|simple|module")
_PROCEDURE = re.compile(
    rf"(subroutine|function)({NAME})(?:\*\d+|\*\(\*\))?(?:\(([\w$,*&]*)\))?((?:result|bind)\(.*)?"
)
_OTHER_HEADER = re.compile(rf"(program|module|blockdata)({NAME})?|(submodule)\(([\w$:]+)\)({NAME})")
_RESULT = re.compile(rf"result\(({NAME})\)")
_BINDING = re.compile(r"\)bind\(c(?:,name=(.*?))?\)")
_HEADER_WORDS = re.compile(r"(?:subroutine|function)[a-z_$]")


def split_units(lines: list[Line]) -> list[Unit]:
    return _Splitter(lines).top_level()


def procedure_header(line: Line) -> Unit | None:
    """The unit that a SUBROUTINE or FUNCTION statement opens."""
    if line.kind in ("=", "=>") or not ("subroutine" in line.code or "function" in line.code):
        return None
    text, prefixes, result_type = line.whole, set(), None
    while not (found := _PROCEDURE.fullmatch(text.code)):
        if prefix := _PREFIX.match(text.code):
            prefixes.add(prefix[0])
            text = text.cut(prefix.end())
        elif result_type is None and (typed := split_type(text)):
            result_type, text = typed
        else:
            return None
    kind, name, parameters = found[1], found[2], names_in(found[3] or "")
    if (kind == "function" and found[3] is None) or (kind == "subroutine" and result_type):
        return None
    if any(parameter[0].isdigit() for parameter in parameters):
        return None
    unit = Unit(kind, name, line, parameters, frozenset(prefixes), result_named(text.code))
    if result_type:
        unit.result_type = result_type, text.cut(found.end(2), found.start(3) - 1)
    if binding := _BINDING.search(text.code):
        label = name if binding[1] is None else text.string_at(binding.start(1)).strip()
        # A label that is computed is taken for one that nothing defines.
        unit.binding = f"c:{label}" if binding[1] in (None, "''") else f"c:?{name}"
    return unit


def names_in(parameters: str) -> list[str]:
    """Dummy arguments, without alternate returns."""
    return [name for name in parameters.split(",") if name not in ("", "*", "&", "$")]


def result_named(code: str) -> str | None:
    found = _RESULT.search(code, code.find(")") + 1)
    return found[1] if found else None


class _Splitter:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.position = 0
        self.depth = 0

    def top_level(self) -> list[Unit]:
        units: list[Unit] = []
        directives: list[Line] = []
        # A missing header file between units may define macros for all that follow.
        gaps: list[Line] = []
        while line := self._next():
            if line.kind == "directive":
                directives.append(line)
            elif line.kind == "missinginclude":
                gaps.append(line)
            else:
                unit = self._top_header(line)
                kind = "missingheader" if unit.headed else "missinginclude"
                unit.lines = [replace(gap, kind=kind) for gap in gaps]
                unit.directives, directives = directives, []
                units.append(self._fill(unit))
        return units

    def _next(self) -> Line | None:
        if self.position == len(self.lines):
            return None
        self.position += 1
        return self.lines[self.position - 1]

    def _top_header(self, line: Line) -> Unit:
        if found := _OTHER_HEADER.fullmatch(line.code):
            if found[3]:
                return Unit("submodule", found[5], line, parent=found[4])
            return Unit(found[1], found[2] or found[1], line)
        if unit := procedure_header(line):
            return unit
        self.position -= 1
        return Unit("program", "main", line, headed=False)

    def _fill(self, unit: Unit) -> Unit:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"units nest more than {MAX_NESTING} deep", unit.header.span)
        contains = unit.kind == "interface"
        ends = {f"end{unit.kind}"} if unit.kind in ("interface", "type") else UNIT_ENDS
        waiting: list[Line] = []
        while line := self._next():
            kind = line.kind
            if kind == "endblockdata" and unit.kind != "blockdata":
                kind = line.kind = "endblock"
            if kind in ends:
                unit.end = line
                break
            if kind == "directive":
                (waiting if contains else unit.directives).append(line)
            elif kind == "contains":
                contains = unit.kind != "type"
            elif contains and (inner := self._inner_header(line, unit)):
                inner.directives, waiting = waiting, []
                unit.units.append(self._fill(inner))
            elif kind in UNIT_ENDS or (kind == "unknown" and procedure_header(line)):
                self.position -= 1  # its END is missing
                break
            else:
                self._add(unit, line, contains)
        unit.last = self.lines[self.position - 1]
        self.depth -= 1
        return unit

    def _inner_header(self, line: Line, host: Unit) -> Unit | None:
        if line.kind == "moduleprocedure" and host.kind != "interface":
            return Unit("procedure", line.rest.code, line)
        if unit := procedure_header(line):
            return unit
        if line.kind in ("unknown", "declaration") and _HEADER_WORDS.search(line.code):
            # Its END must not be taken for the host's.
            line.fault = line.fault or "this is not a valid SUBROUTINE or FUNCTION statement"
            return Unit("subroutine", "?", line)
        return None

    def _add(self, unit: Unit, line: Line, contains: bool) -> None:
        if contains and unit.kind != "interface" and line.kind != "missinginclude":
            line.kind, line.fault = "unknown", "only routines may follow CONTAINS"
        elif line.kind in ("interface", "type"):
            line.nested = self._fill(Unit(line.kind, "", line))
        elif contains and unit.kind != "interface":
            # The routines in it see every variable, like the declarations of a missing include.
            unit.lines.insert(0, line)
            return
        unit.lines.append(line)
