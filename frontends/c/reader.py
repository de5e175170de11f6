"""Reads C files, each by itself: they meet in the analysis, by the names that they share."""

from collections.abc import Iterator, Sequence, Set

from naraview.frontends.c.lowering.driver import File
from naraview.frontends.c.source.unit import Unit
from naraview.frontends.library import Library
from naraview.frontends.reading import Reading, unreadable
from naraview.frontends.source import SourceFile

_LIKE = SourceFile("", "", "c")


def read(
    blanks: Sequence[Reading], library: Library, kept: Sequence[Reading]
) -> Iterator[Reading | None]:
    defined, readings = {key for reading in kept for key in reading.offers}, []
    for blank in blanks:
        readings.append(_read(blank.path, library, defined))
        yield None
    # A file that does not stand alone is read only where another includes it.
    files = [list(each.files.values()) for each in (*kept, *readings) if each.files]
    included = {file for _, *others in files for file in others}
    reached = {file for own, *others in files if own not in included for file in others}
    for place, reading in enumerate(readings):
        if (own := reading.files.get(reading.path)) in reached and (
            reading.problems or reading.macros
        ):
            readings[place] = Reading(reading.path, reading.options, files={reading.path: own})
    # A file that took one of the program's functions for the standard one is read again.
    later = {key for reading in readings for key in reading.offers} - defined
    for reading in readings:
        yield _read(reading.path, library, defined | later) if reading.needs & later else reading


def _read(path: str, library: Library, defined: Set[str]) -> Reading:
    reading = Reading(path, library.options_for(path))
    try:
        file = reading.files[path] = library.open(path, _LIKE)
        if file.language == "c":  # else Fortran has included it, whatever its extension
            reading.routines = File(Unit(file, library, reading), defined).lower()
    except Exception as error:
        fault = unreadable(error)
        reading.report(fault.span, fault.reason)
    for routine in reading.routines:
        # Fortran compilers add an underscore to the name that a call gives.
        if routine.key == f"c:{routine.name}" and routine.name.endswith("_"):
            reading.entries[routine.name[:-1]] = routine
    return reading
