"""Reads Fortran files together, so that each finds the others' modules."""

from collections.abc import Iterator, Sequence

from naraview.frontends.fortran.declarations.declaring import (
    Declared,
    declare_module,
    declare_routine,
)
from naraview.frontends.fortran.declarations.units import split_units
from naraview.frontends.fortran.lowering.routines import is_variable, lower_unit
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.scope import Module, Modules
from naraview.frontends.fortran.scanning import Scanned, scan
from naraview.frontends.fortran.source.lines import Unit
from naraview.frontends.library import Library
from naraview.frontends.reading import Reading, unreadable


def read(
    paths: Sequence[str], library: Library, kept: Sequence[Reading]
) -> Iterator[Reading | None]:
    readings = [Reading(path, library.options_for(path)) for path in paths]
    units: dict[Reading, list[Unit]] = {}
    scanned: Scanned = {}
    for reading in readings:
        units[reading] = _units(reading, library, scanned)
        yield None
    everything = [*kept, *readings]
    fragments = _fragments(everything)
    for reading in readings:
        if reading in fragments:
            units[reading], reading.problems = [], []
        reading.provides = {
            _module_name(unit): Module(unit, reading)
            for unit in units[reading]
            if unit.kind in ("module", "submodule")
        }
    declared: dict[Module, Declared] = {}
    modules = Modules(lambda module: declared.update({module: declare_module(module, modules)}))
    modules.functions.update(
        (unit.name for each in units.values() for unit in each if unit.kind == "function"),
        (routine.key for each in kept for routine in each.routines if routine.kind == "function"),
    )
    for reading in everything:
        for name, module in reading.provides.items():
            assert isinstance(module, Module)
            modules.by_name.setdefault(name, []).append(module)
    for reading in readings:
        for unit in units.pop(reading):
            try:
                _lower(unit, reading, modules, declared)
            except Exception as error:
                reading.report(unit.header.span, unreadable(error).reason)
        yield reading


def _fragments(readings: Sequence[Reading]) -> set[Reading]:
    """The given files that another includes: they are read there, whatever their extension."""
    files = {reading: list(reading.files.values()) for reading in readings if reading.files}
    included = {file for _, *others in files.values() for file in others}
    # Files that only include each other stay, so that the cycle is reported.
    reached = {file for own, *others in files.values() if own not in included for file in others}
    return {reading for reading, (own, *_) in files.items() if own in reached}


def _units(reading: Reading, library: Library, scanned: Scanned) -> list[Unit]:
    try:
        return split_units(scan(library, reading, scanned))
    except Exception as error:
        fault = unreadable(error)
        reading.report(fault.span, fault.reason)
        return []


def _module_name(unit: Unit) -> str:
    return f"{unit.parent.partition(':')[0]}:{unit.name}" if unit.parent else unit.name


def _lower(
    unit: Unit, reading: Reading, modules: Modules, declared: dict[Module, Declared]
) -> None:
    if unit.kind not in ("module", "submodule"):
        reading.routines += lower_unit(declare_routine(unit, reading, modules))
        return
    module = reading.provides[_module_name(unit)]
    assert isinstance(module, Module)
    if module.unit is not unit:
        reading.report(unit.header.span, f"module '{unit.name}' is defined again in this file")
        module = Module(unit, reading)
    own = declared.pop(module, None) or declare_module(module, modules)
    entities = own.scope.declared.values()
    reading.module_variables += [e for e in entities if isinstance(e, Variable) and is_variable(e)]
    reading.routines += lower_unit(own)
