"""A trace in OTF2, as Score-P records one on a cluster. Of each rank, its first thread is read."""

import os
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from naraview.errors import NaraViewError
from naraview.runs.model import MOST_UNITS, SPAN, Array, Site, Trace, rows
from naraview.runs.mpi.calls import PART, Calls, joined, trace_of_calls

MOST_EVENTS = 50_000_000


def read_otf2(path: str | os.PathLike[str]) -> Trace:
    try:
        import _otf2
        import otf2
    except ImportError as error:
        raise NaraViewError(f"reading {path} needs the package otf2: pip install otf2") from error
    if not os.path.isfile(path):
        raise NaraViewError(f"cannot read {path}: there is no such file")
    try:
        with otf2.reader.open(os.fspath(path)) as archive:
            return _Reader(archive, Path(path)).trace()
    except (_otf2.Error, otf2.error.Error, LookupError, AttributeError) as error:
        raise NaraViewError(
            f"cannot read {path} as OTF2: its .def file and its folder must lie beside it, whole"
        ) from error


class _Rank:
    """What has been read of one: the tables of `Calls` as plain numbers, and where it stands."""

    def __init__(self, rank: int) -> None:
        self.rank, self.time, self.start, self.depth = rank, 0, 0, 0
        self.region: Any = None
        self.stack: list[Any] = []
        self.requests: dict[int, int] = {}
        self.calls, self.work, self.sends = array("q"), array("q"), array("q")
        self.completions, self.receives, self.collectives = array("q"), array("q"), array("q")

    def tables(self) -> Calls:
        calls, work, *parts = (np.array(getattr(self, name), np.int64) for name in Calls._fields)
        return Calls(_spans(calls), _spans(work), *(part.view(PART) for part in parts))


class _Reader:
    def __init__(self, archive: Any, path: Path) -> None:
        self._archive, self._path, definitions = archive, path, archive.definitions
        worlds = [
            group.members
            for group in definitions.groups
            if (str(group.group_type), str(group.paradigm))
            == ("GroupType.COMM_LOCATIONS", "Paradigm.MPI")
        ]
        if not worlds:
            raise NaraViewError(f"{path} holds no MPI run")
        self._ranks = {location: rank for rank, location in enumerate(worlds[0])}
        if (
            len(self._ranks) > MOST_UNITS
            or sum(r.number_of_events for r in self._ranks) > MOST_EVENTS
        ):
            raise NaraViewError(
                f"{path} has more than {MOST_UNITS:,} ranks or {MOST_EVENTS:,} events; "
                "record a shorter or a smaller run"
            )
        self._nanoseconds = 1e9 / definitions.clock_properties.timer_resolution
        self._origin = definitions.clock_properties.global_offset
        self._sites: dict[Site, int] = {}
        self._groups: dict[Any, int] = {}

    def trace(self) -> Trace:
        logs = {location: _Rank(rank) for location, rank in self._ranks.items()}
        for location, event in self._archive.events(list(logs)):
            self._take(event, location, logs[location])
        for log in logs.values():
            if log.depth > 0:  # the trace stops within a call
                log.calls.extend((log.rank, log.start, log.time, self._site(log.region)))
        calls = joined([log.tables() for log in logs.values()])
        if not len(calls.calls):
            raise NaraViewError(f"{self._path} holds no MPI call")
        name = self._path.resolve().parent.name
        return trace_of_calls(calls, len(logs), list(self._sites), name=name)

    def _site(self, region: Any, caller: Any = None) -> int:
        """OTF2 has no line for a call, so it goes by the routine that makes it."""
        place = caller or region
        text = f"{region.name} in {caller.name}" if caller else region.name
        site = Site(text, place.source_file or "", place.begin_line_number)
        return self._sites.setdefault(site, len(self._sites))

    def _take(self, event: Any, location: Any, log: _Rank) -> None:
        kind = type(event).__name__
        log.time = time = round((event.time - self._origin) * self._nanoseconds)
        if kind not in ("Enter", "Leave"):
            if log.depth:
                self._part(event, kind, location, log)
        elif event.region.name.startswith("MPI_"):
            log.depth += 1 if kind == "Enter" else -1
            if (kind, log.depth) == ("Enter", 1):
                log.start, log.region = time, event.region
            elif not log.depth:
                # Starting and stopping MPI are no part of the run.
                start = time if event.region.name.startswith("MPI_Init") else log.start
                end = start if event.region.name == "MPI_Finalize" else time
                log.calls.extend((log.rank, start, end, self._site(event.region, *log.stack[-1:])))
        elif not log.depth:
            log.stack = [*log.stack, event.region] if kind == "Enter" else log.stack[:-1]
            if log.stack:
                log.work.extend((log.rank, time, time, self._site(log.stack[-1])))

    def _part(self, event: Any, kind: str, location: Any, log: _Rank) -> None:
        call, send, requests = len(log.calls) // 4, len(log.sends) // len(PART.descr), log.requests

        def channel(peer: int) -> tuple[int, ...]:
            other = self._ranks[(event.communicator.group.members or [location])[peer]]
            return call, other, event.msg_tag, self._group(event), event.msg_length

        if kind in ("MpiSend", "MpiIsend"):
            log.sends.extend((*channel(event.receiver), 0))
            if kind == "MpiIsend":
                requests[event.request_id] = send
            else:
                log.completions.extend((call, 0, 0, 0, 0, send))
        elif kind == "MpiIsendComplete" and event.request_id in requests:
            log.completions.extend((call, 0, 0, 0, 0, requests.pop(event.request_id)))
        elif kind == "MpiIrecvRequest":
            requests[event.request_id] = log.start
        elif kind in ("MpiRecv", "MpiIrecv"):
            posted = requests.pop(event.request_id, log.start) if kind == "MpiIrecv" else log.start
            log.receives.extend((*channel(event.sender), posted))
        elif kind == "MpiCollectiveEnd":
            log.collectives.extend((call, 0, 0, self._group(event), event.size_sent, 0))

    def _group(self, event: Any) -> int:
        return self._groups.setdefault(event.communicator, len(self._groups))


def _spans(numbers: Array) -> Array:
    unit, start, end, site = numbers.reshape(-1, 4).T
    return rows(SPAN, unit=unit, start=start, end=end, site=site)
