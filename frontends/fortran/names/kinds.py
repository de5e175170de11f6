"""The kinds of numbers, as a build's flags change them."""

import re
from functools import cache
from string import ascii_lowercase

from naraview.frontends.fortran.names.entities import INTEGER, REAL, TypeSpec
from naraview.frontends.ir import Type

_PROMOTION = re.compile(r"-f(real|integer)-(\d)-\1-(\d+)")


class Kinds:
    def __init__(self, dialect: tuple[str, ...]) -> None:
        real = next((kind for kind in (8, 10, 16) if f"-fdefault-real-{kind}" in dialect), 4)
        double = 8 if real == 4 or "-fdefault-double-8" in dialect else 16
        integer = 8 if {"-fdefault-integer-8", "-finteger-4-integer-8"} & {*dialect} else 4
        self._defaults = {"integer": integer, "logical": integer, "real": real, "complex": real}
        self._defaults |= {"double precision": double, "double complex": double}
        self._promotions = {
            (type, int(found[2])): int(found[3])
            for found in filter(None, map(_PROMOTION.fullmatch, dialect))
            for type in ((Type.REAL, Type.COMPLEX) if found[1] == "real" else (Type.INTEGER,))
        }
        self.implicit = {
            letter: self.of(INTEGER if letter in "ijklmn" else REAL)
            for letter in ascii_lowercase + "$_"
        }

    def of(self, spec: TypeSpec) -> TypeSpec:
        """A type as the source writes it, with the kind that the compiler gives it."""
        kind = self._defaults.get(spec.text, spec.kind)
        if kind and self._promotions:
            kind = self._promotions.get((spec.type, kind), kind)
        return spec if kind == spec.kind else spec._replace(kind=kind)


kinds_under = cache(Kinds)
