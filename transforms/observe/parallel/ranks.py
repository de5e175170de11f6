"""An MPI program's calls: the library that logs them, and its records as a trace."""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np

from naraview.analysis.program import Analysis
from naraview.errors import NaraViewError
from naraview.runs.model import MOST_UNITS, SPAN, Array, Site, Trace, duration, rows, taken
from naraview.runs.mpi.calls import PART, Calls, joined, trace_of_calls
from naraview.transforms.observe.building import RUNTIME, Instrumented
from naraview.transforms.observe.parallel.sites import Sites
from naraview.transforms.verify.running import execute

MOST_RECORDS = 20_000_000
"""Of all ranks together. A call takes from one to three, or more if it ends many requests."""
CALL, SEND, RECEIVE, SENT, COLLECTIVE, SAMPLE = range(1, 7)
_RECORD = np.dtype(
    {
        "names": ["start", "end", "address", "bytes", "peer", "tag", "group", "kind", "name"],
        "formats": ["<i8", "<i8", "<i8", "<i8", "<i4", "<i4", "<u4", "<u4", "S20"],
        "offsets": [0, 8, 16, 24, 32, 36, 40, 44, 24],
    }
)
_HEADER = np.dtype(
    [*((name, "<i8") for name in ("rank", "ranks", "capacity", "count")), ("open", _RECORD)]
)


def uses_mpi(analysis: Analysis, run: str | None) -> bool:
    calls = (call.name.lower() for routine in analysis.project.routines for call in routine.calls)
    is_launched = re.search(r"\b(mpirun|mpiexec)\b", run or "")
    return bool(is_launched) or any(name.startswith("mpi_init") for name in calls)


def preload(build: Instrumented) -> None:
    """Have the build's next run log its calls."""
    compiler, library = os.environ.get("MPICC", "mpicc"), build.records.with_name("messages.so")
    if not shutil.which(compiler):
        raise NaraViewError(f"{compiler} is not on PATH; set MPICC to your MPI's C compiler")
    words = [compiler, "-O2", "-shared", "-fPIC", f"-DRECORDS={MOST_RECORDS}"]
    command = shlex.join([*words, str(RUNTIME / "messages.c"), "-o", str(library)])
    if (done := execute(command, library.parent, {}, 120)).status != 0:
        raise NaraViewError(f"{compiler} {done.failure}")
    build.scratch.variables["LD_PRELOAD"] = f"{library} {os.environ.get('LD_PRELOAD', '')}"


def rank_trace(analysis: Analysis, build: Instrumented, name: str) -> Trace | None:
    """Of the last program that the run started, if that called MPI."""
    files = sorted(build.records.glob("*.calls"), key=lambda file: file.stat().st_mtime_ns)
    logs = {log.rank: log for log in map(_Log, files) if len(log.records)}
    if not logs:
        return None
    count = max(logs.values(), key=lambda log: log.records["start"][0]).ranks
    if count > MOST_UNITS:
        raise NaraViewError(f"a replay can show at most {MOST_UNITS:,} ranks")
    ranks = [logs[rank] for rank in range(count) if rank in logs]
    full = [int(log.records["start"][-1]) for log in ranks if log.is_full]
    until = min(full, default=max(log.last for log in ranks))
    sites, traffic = Sites(analysis, build), np.zeros((count, count), np.int64)
    calls = joined([log.calls(sites, until) for log in ranks])
    for log in ranks:
        traffic[log.rank] = np.resize(log.traffic, count)
    length = duration("mpi", until - calls.calls["start"].min())
    cores = len(os.sched_getaffinity(0))
    remarks = {
        f"Only the first {length} were recorded; the traffic totals cover the whole run": full,
        f"{count} ranks shared {cores} cores, so they also waited for a core": count > cores,
    }
    said = tuple(remark for remark, holds in remarks.items() if holds)
    about = {"name": name, "traffic": traffic, "sources": sites.sources}
    return trace_of_calls(calls, count, sites.sites, remarks=said, **about)


class _Log:
    """What one rank recorded."""

    rank: int
    ranks: int

    def __init__(self, file: Path) -> None:
        self.process = file.with_suffix("")
        header = np.fromfile(file, _HEADER, 1)
        self.rank, self.ranks, capacity, count = header[
            ["rank", "ranks", "capacity", "count"]
        ].item()
        self.traffic = np.fromfile(file, "<i8", self.ranks, offset=_HEADER.itemsize)
        offset = _HEADER.itemsize + self.traffic.nbytes
        self.records = np.fromfile(file, _RECORD, min(count, capacity), offset=offset)
        self.is_full, self._open = count > capacity, header["open"]
        calls = self.records["kind"] == CALL
        ends = np.where(calls, self.records["end"], self.records["start"])
        self.last = int(ends.max(initial=self._open["start"][0]))
        if self._open["kind"][0]:  # it was still in a call when the run was stopped
            self.last = max(self.last, int(self._open["end"][0]))

    def calls(self, sites: Sites, until: int) -> Calls:
        records, kinds = (
            self.records,
            np.where(self.records["start"] <= until, self.records["kind"], 0),
        )
        own = taken(records, kinds == CALL)
        own = taken(own, np.argsort(own["start"], kind="stable"))
        starts, ends, addresses, names = (own[name] for name in ("start", "end", "address", "name"))
        if self._open["kind"][0] and not self.is_full:
            starts, addresses, names = (
                np.append(own[n], self._open[n]) for n in ("start", "address", "name")
            )
            ends = np.append(ends, until)
        calls = rows(SPAN, unit=self.rank, start=starts, end=np.minimum(ends, until))
        for name in np.unique(names).tolist():
            named = names == name
            calls["site"][named] = sites.of_calls(
                self.process, addresses[named], f"MPI_{name.decode()}"
            )
        parts = []
        for kind in (SEND, SENT, RECEIVE, COLLECTIVE):
            some = taken(records, kinds == kind)
            columns = {name: some[name] for name in ("peer", "tag", "group", "bytes")}
            call = (np.searchsorted(starts, some["start"], "right") - 1).clip(0)
            parts.append(rows(PART, call=call, link=some["end"], **columns))
        parts[1]["link"] = np.cumsum(kinds == SEND)[parts[1]["bytes"]] - 1
        return Calls(calls, self._work(sites, calls, taken(records, kinds == SAMPLE)), *parts)

    def _work(self, sites: Sites, calls: Array, samples: Array) -> Array:
        """A sample stands for the time since the last. A gap without one is like its fellows."""
        gaps = np.searchsorted(calls["start"], samples["start"], "right") - 1
        samples, gaps = (
            taken(each, (gaps >= 0) & (gaps < len(calls) - 1)) for each in (samples, gaps)
        )
        places = sites.of_work(self.process, samples["address"])
        since = np.maximum(np.append(0, samples["start"])[:-1], calls["end"][gaps])
        following, index = np.unique(calls["site"][1:], return_inverse=True)
        usual = []
        for site in following.tolist():
            seen, call = places[calls["site"][gaps + 1] == site], sites.sites[site]
            before = Site(f"work before {call.text}", call.file, call.line)
            usual.append(np.bincount(seen).argmax() if len(seen) else sites.number(before))
        plain = np.setdiff1d(np.arange(len(calls) - 1), gaps)
        starts = np.append(calls["end"][plain], since)
        return rows(
            SPAN,
            unit=self.rank,
            start=starts,
            site=np.append(np.array(usual, int)[index[plain]], places),
        )
