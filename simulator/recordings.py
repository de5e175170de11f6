"""The file of a recorded run: a line that names the format, a line of JSON, then four arrays."""

import json
import os
import weakref
from dataclasses import asdict, fields
from typing import Any, BinaryIO, get_args

import numpy as np

from naraview.errors import NaraViewError, UsageError
from naraview.files import replacing
from naraview.frontends.source import Problem
from naraview.simulator.events import EVENT, KINDS, UNIT_COLUMNS, Array
from naraview.simulator.machine import Machine
from naraview.simulator.results import Log, Run, Status, Written

MAGIC = b"NaraView PIE64 recording "
VERSION = 1
_MAX_HEADER_BYTES = 500_000_000
_ROWS_A_WRITE = 1 << 20
_PLAIN = {each.name: each.type for each in fields(Run) if each.type in (str, int, float)}


def is_recording(path: str | os.PathLike[str]) -> bool:
    """By its first bytes, or by its extension if they are missing or damaged."""
    if os.fspath(path).lower().endswith(".pie64"):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def save_recording(run: Run, path: str | os.PathLike[str]) -> None:
    log = run.recorded()
    header = {name: getattr(run, name) for name in (*_PLAIN, "status", "bindings")}
    header |= {"heads": run.heads, "sites": run.sites, "machine": asdict(run.machine)}
    header |= {"problems": [asdict(problem) for problem in run.problems]}
    header |= {"stride": log.stride, "interval": log.interval}
    header |= {"samples": len(log.samples), "events": len(log.events)}
    with replacing(path) as scratch, open(scratch, "wb") as file:
        file.write(b"%s%d\n%s\n" % (MAGIC, VERSION, json.dumps(header).encode()))
        for table in (run.units, run.clauses, log.samples):
            file.write(np.ascontiguousarray(table, "<i8").data)
        for start in range(0, len(log.events), _ROWS_A_WRITE):
            file.write(log.events[start : start + _ROWS_A_WRITE].view(np.uint8).data)


class _StoredEvents:
    """Rows that are read when they are asked for, so that playing takes no more memory."""

    def __init__(self, file: BinaryIO, count: int) -> None:
        self.descriptor, self.offset, self.count = os.dup(file.fileno()), file.tell(), count
        weakref.finalize(self, os.close, self.descriptor)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.count)
        size, place = max(0, stop - start) * EVENT.itemsize, self.offset + start * EVENT.itemsize
        content = os.pread(self.descriptor, size, place)
        return np.frombuffer(content, EVENT, len(content) // EVENT.itemsize)


def load_recording(path: str | os.PathLike[str]) -> Run:
    """Read a Fleng run that `save_run` or `naraview simulate` wrote.

    >>> paths = naraview.save_run(fleng.simulate("fib(5,R)", record=True), "fib.pie64")
    >>> naraview.load_recording("fib.pie64").status
    'done'
    """
    try:
        with open(path, "rb") as file:
            return _read(file, os.fspath(path))
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, UsageError) as error:
        raise damaged(os.fspath(path)) from error


def damaged(name: str) -> NaraViewError:
    return NaraViewError(f"the recording {name} is damaged; record the run again")


def _read(file: BinaryIO, path: str) -> Run:
    truncated = NaraViewError(f"the recording {path} is truncated; copy or record it again")
    first = file.readline(len(MAGIC) + 12)
    if not first.startswith(MAGIC[: len(first)]):
        raise NaraViewError(f"{path} is not a recording; make one with simulate --record")
    if first.endswith(b"\n") and int(first[len(MAGIC) :]) > VERSION:
        version = int(first[len(MAGIC) :])
        message = f"the recording {path} has version {version}, and this NaraView reads {VERSION}"
        raise NaraViewError(f"{message}; upgrade NaraView")
    if not (line := file.readline(_MAX_HEADER_BYTES)).endswith(b"\n"):
        raise truncated
    header = json.loads(line)
    machine, events = Machine(**header["machine"]), _whole(header["events"], 0)
    heads, sites = (_written(header[name], len(header["heads"])) for name in ("heads", "sites"))
    unit_table = (machine.units, UNIT_COLUMNS)
    shapes = [unit_table, (len(heads), KINDS), (_whole(header["samples"], 1), *unit_table)]
    sizes = [8 * int(np.prod(shape)) for shape in shapes]
    if os.fstat(file.fileno()).st_size < file.tell() + sum(sizes) + events * EVENT.itemsize:
        raise truncated
    units, clauses, samples = (
        np.frombuffer(file.read(size), "<i8").reshape(shape)
        for shape, size in zip(shapes, sizes, strict=True)
    )
    if header["status"] not in get_args(Status) or min(units.min(), samples.min()) < 0:
        raise damaged(path)
    stride, interval = _whole(header["stride"], 1), _whole(header["interval"], 1)
    plain: dict[str, Any] = {name: _typed(header[name], kind) for name, kind in _PLAIN.items()}
    _whole(plain["makespan"], 0)
    return Run(
        **plain,
        status=header["status"],
        problems=tuple(Problem(**problem) for problem in header["problems"]),
        bindings={name: _typed(text, str) for name, text in header["bindings"].items()},
        machine=machine,
        heads=heads,
        sites=sites,
        units=units,
        clauses=clauses,
        log=Log(_StoredEvents(file, events), stride, samples, interval),
    )


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value


def _whole(value: Any, least: int, most: int = 2**48) -> int:
    if not least <= _typed(value, int) <= most:
        raise ValueError(value)
    return int(value)


def _written(rows: Any, clauses: int) -> tuple[Written, ...]:
    return tuple(
        Written(_typed(text, str), _typed(file, str), _whole(line, 0), _whole(n, 0, clauses - 1))
        for text, file, line, n in rows
    )
