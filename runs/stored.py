"""Traces as members of a run's file, which is a ZIP archive."""

import json
import os
import zlib
from collections.abc import Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from naraview.errors import NaraViewError
from naraview.runs.model import (
    FALSE_SHARING,
    MESSAGE,
    MOST_UNITS,
    SPAN,
    WAITING,
    Array,
    Collective,
    Site,
    Trace,
)

VERSION = 1
_INDEX = "traces/index.json"
_ARRAYS = {"spans": SPAN, "messages": MESSAGE, "path": SPAN, "traffic": np.dtype("<i8")}
_PLAIN = {"kind": str, "name": str, "variant": str, "units": int, "makespan": int}
_MOST_BYTES = 2**32
_FAULTS = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def write_traces(archive: ZipFile, traces: Sequence[Trace]) -> None:
    names = (*_PLAIN, "sites", "collectives", "remarks", "sources")
    headers = [{name: getattr(trace, name) for name in names} for trace in traces]
    archive.writestr(_INDEX, json.dumps({"version": VERSION, "traces": headers}), ZIP_DEFLATED)
    for number, trace in enumerate(traces):
        for name, dtype in _ARRAYS.items():
            content = np.ascontiguousarray(getattr(trace, name), dtype).tobytes()
            archive.writestr(f"traces/{number}/{name}", content, ZIP_DEFLATED, 1)


def read_traces(path: str | os.PathLike[str]) -> list[Trace]:
    try:
        with ZipFile(path) as archive:
            if _INDEX not in archive.namelist():
                raise NaraViewError(
                    f"{path} holds no parallel run: observe an MPI program, or give --threads"
                )
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("too large")
            index = json.loads(archive.read(_INDEX))
            if index["version"] > VERSION:
                raise NaraViewError(
                    f"the traces in {path} have version {index['version']}, "
                    f"and this NaraView reads {VERSION}; upgrade NaraView"
                )
            return [_trace(archive, *each) for each in enumerate(index["traces"])]
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, LookupError, AttributeError, *_FAULTS) as error:
        raise NaraViewError(f"{path} is damaged; observe the program again") from error


def _trace(archive: ZipFile, number: int, header: dict[str, Any]) -> Trace:
    plain: dict[str, Any] = {name: _typed(header[name], kind) for name, kind in _PLAIN.items()}
    arrays: dict[str, Any] = {
        name: np.frombuffer(archive.read(f"traces/{number}/{name}"), dtype)
        for name, dtype in _ARRAYS.items()
    }
    arrays["traffic"] = arrays["traffic"].reshape(plain["units"], plain["units"])
    trace = Trace(
        **plain,
        **arrays,
        sites=tuple(Site(*map(_typed, row, (str, str, int))) for row in header["sites"]),
        collectives=tuple(Collective(*map(int, row)) for row in header["collectives"]),
        remarks=tuple(_typed(remark, str) for remark in header["remarks"]),
        sources={path: _typed(text, str) for path, text in header["sources"].items()},
    )
    if not _is_sound(trace):
        raise ValueError("out of range")
    return trace


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(value)
    return value


def _is_sound(trace: Trace) -> bool:
    if trace.kind not in ("mpi", "threads") or not 0 <= trace.makespan < 2**50:
        return False
    sizes = dict.fromkeys(("unit", "source", "target"), trace.units)
    sizes |= dict.fromkeys(("site", "other"), len(trace.sites))
    sizes |= dict.fromkeys(("start", "end", "sent", "received"), trace.makespan + 1)
    sizes |= {"state": WAITING + 1, "kind": FALSE_SHARING + 1, "bytes": 2**60}
    tables: list[Array] = [trace.spans, trace.messages, trace.path]
    return 0 < trace.units <= MOST_UNITS and all(
        table[name].min(initial=0) >= 0 and (not len(table) or table[name].max() < sizes[name])
        for table in tables
        for name in table.dtype.names or ()
    )
