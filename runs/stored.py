"""Traces as members of a run's file, which is a ZIP archive."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from naraview.analysis.observed.files import read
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


def members_of(traces: Sequence[Trace]) -> dict[str, bytes]:
    names = (*_PLAIN, "sites", "collectives", "remarks", "sources")
    headers = [{name: getattr(trace, name) for name in names} for trace in traces]
    arrays = {
        f"traces/{number}/{name}": np.ascontiguousarray(getattr(trace, name), dtype).tobytes()
        for number, trace in enumerate(traces)
        for name, dtype in _ARRAYS.items()
    }
    return {_INDEX: json.dumps({"version": VERSION, "traces": headers}).encode(), **arrays}


def read_traces(path: str | os.PathLike[str]) -> list[Trace]:
    return traces_in(read(path).members, os.fspath(path))


def traces_in(members: Mapping[str, bytes], path: str) -> list[Trace]:
    if _INDEX not in members:
        raise NaraViewError(
            f"{path} holds no parallel run: observe an MPI program, or give --threads"
        )
    try:
        index = json.loads(members[_INDEX])
        if index["version"] > VERSION:
            raise NaraViewError(f"{path} was stored by a later NaraView; upgrade, or observe again")
        return [_trace(members, *each) for each in enumerate(index["traces"])]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise NaraViewError(f"{path} is damaged; observe the program again") from error


def has_traces(members: Mapping[str, bytes]) -> bool:
    return _INDEX in members


def _trace(members: Mapping[str, bytes], number: int, header: dict[str, Any]) -> Trace:
    plain: dict[str, Any] = {name: _typed(header[name], kind) for name, kind in _PLAIN.items()}
    arrays: dict[str, Any] = {
        name: np.frombuffer(members[f"traces/{number}/{name}"], dtype)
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
