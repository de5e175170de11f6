"""What a module keeps once it is read, and whether an edit has changed it for its users."""

import re
from dataclasses import dataclass
from hashlib import sha256

from naraview.frontends.fortran.declarations.declaring import Declared, separate_interfaces
from naraview.frontends.fortran.names.scope import Module
from naraview.frontends.fortran.source.classify import SPECIFICATIONS
from naraview.frontends.fortran.source.lines import NAME, Line, Unit
from naraview.frontends.source import Span

_USED = re.compile(rf"use(?:,\w+)?(?:::)?({NAME})")
_GIVES_ADDRESS = re.compile(r"\bloc\(|%(ref|descr)\(")


@dataclass
class _Whole:
    """Locates any part of a statement, once its file's expansion is gone."""

    span: Span

    def __call__(self, start: int, end: int) -> Span:
        return self.span


def new_module(unit: Unit, path: str) -> Module:
    separate = separate_interfaces(unit)
    for line in (line for body in separate.values() for line in body.every_line()):
        line.locate, line.places = _Whole(line.span._replace(exact=False)), list(line.places)
    return Module(path, unit.parent, separate)


def keep_entities(module: Module, declared: Declared, earlier: Module | None) -> bool:
    """Give a module the very names that it had before an edit, if no user could tell them apart.

    Their spans stay those of the earlier text, in which they have the same place.
    """
    unit, scope = declared.unit, declared.scope
    own = [line for line in unit.every_line() if line is not unit.end and line is not unit.last]
    inner = [line for routine in unit.units for line in _telling(routine)]
    places = [(at.file.path, at.start, at.end, at.line) for at in (line.span for line in own)]
    texts = [(line.written, line.fault, line.debug) for line in (*own, *inner)]
    module.outline = sha256(ascii((places, texts, unit.end is None)).encode()).hexdigest()
    uses = [(found[1], line) for line in (*own, *inner) if (found := _used(line))]
    for name, line in [*uses, (unit.parent or "", unit.header)]:
        if name in scope.modules.by_name:
            used = scope.modules.find(name, scope.reading, line.span)
            module.basis.append(used and used.exports)
        elif name:
            module.basis.append(None)
    if not (earlier and earlier.scope and earlier.outline == module.outline):
        return False
    if list(map(id, earlier.basis)) != list(map(id, module.basis)):
        return False
    old, module.exports = earlier.scope, earlier.exports
    scope.declared, scope.imported, scope.procedures = old.declared, old.imported, old.procedures
    scope.implicit = old.implicit
    scope.visible.clear()
    return True


def _used(line: Line) -> re.Match[str] | None:
    return _USED.match(line.code) if line.kind == "use" else None


def _telling(routine: Unit) -> list[Line]:
    """Those that bear on its signature, or on the module's variables."""
    declaring = [
        line
        for line in routine.lines
        if line.kind in SPECIFICATIONS
        or line.kind in ("entry", "include", "unknown")
        or _GIVES_ADDRESS.search(line.code)
    ]
    inner = [line for each in routine.units for line in _telling(each)]
    return [*Unit("", "", routine.header, lines=declaring).every_line(), *inner]
