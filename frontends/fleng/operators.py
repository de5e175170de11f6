"""The operators that the reader and the printer share."""

from typing import NamedTuple

TERM_PRIORITY = 1200
ARGUMENT_PRIORITY = 999


class Operator(NamedTuple):
    """A priority, and the loosest priority allowed on each side."""

    priority: int
    left: int
    right: int


def _table(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    return {
        name: Operator(priority, priority - (kind[0] != "y"), priority - (kind[-1] != "y"))
        for priority, kind, names in rows
        for name in names.split()
    }


INFIX = _table(
    (1200, "xfx", ":-"),
    (1150, "xfy", "|"),
    (1100, "xfy", ";"),
    (1050, "xfy", "->"),
    (1000, "xfy", ","),
    (700, "xfx", r"= \= == \== is := =:= =\= < > =< >= @< @> @=< @>= =.. <= => <== += -= *= /="),
    (700, "xfx", r"$:= $=:= $=\= $< $> $=< $>="),
    (500, "yfx", r"+ - /\ \/ xor"),
    (400, "yfx", "* / // << >> mod rem"),
    (200, "xfy", "^"),
    (200, "xfx", "**"),
    (150, "yfx", "@"),
    (100, "xfy", ":"),
)

PREFIX = _table(
    (1200, "fx", ":- ?-"),
    (1150, "fx", "module public mode"),
    (900, "fy", r"\+"),
    (200, "fy", "- + \\ #"),
)
