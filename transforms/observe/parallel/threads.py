"""A program on any number of OpenMP threads: a run on one core, timed by a model."""

import platform
from pathlib import Path

import numpy as np

from naraview.analysis.program import Analysis
from naraview.errors import NaraViewError
from naraview.runs import model
from naraview.runs.critical_path import critical_path
from naraview.runs.model import MESSAGE, RUNNING, SPAN, WAITING, Array, Trace, rows, taken
from naraview.transforms.observe.building import Instrumented, Probe
from naraview.transforms.observe.parallel.sites import Sites
from naraview.transforms.observe.parallel.variants import constructs
from naraview.transforms.verify.settings import VerifyOptions

MOST_THREADS, MOST_RECORDS, SHADOW_BYTES = 1024, 12_000_000, 2**33
WORK, WAIT, FLAG, IDLE, READ, FALSE_SHARING = range(1, 7)
MODEL = "A model, not a measurement: a step is one load, store or branch"

_RECORD = np.dtype(
    [
        *((name, "<i8") for name in ("start", "end", "bytes", "address", "other")),
        *((name, "<u2") for name in ("thread", "peer", "kind", "unused")),
    ]
)
_FLAGS = "-fopenmp -O1 -fno-tree-pta -fsanitize=thread -fsanitize-coverage=trace-pc"
_FLAGS += " -mstringop-strategy=libcall" * (platform.machine() == "x86_64")
_OWN_FLAGS = {"c": "-fno-builtin-memcpy -fno-builtin-memset -U_FORTIFY_SOURCE", "fortran": ""}
_LINKING = ["--push-state", "--no-as-needed", "-lgomp", "--pop-state"]
_LINKING += [f"--wrap={name}" for name in ("memcpy", "memmove", "memset", "free")]
_SETTINGS = {"OMP_WAIT_POLICY": "passive", "OMP_DYNAMIC": "false", "OMP_PROC_BIND": "false"}
_SETTINGS |= {"OMP_STACKSIZE": "256M", "OMP_THREAD_LIMIT": str(MOST_THREADS)}


def thread_trace(
    analysis: Analysis,
    commands: VerifyOptions,
    threads: int,
    folder: Path,
    stdin: Path | None,
    name: str,
    variant: str,
    runs: int = 1,
) -> Trace:
    """`runs` share the room in one file."""
    project, room = analysis.project, MOST_RECORDS // runs
    defines = {"THREADS": threads, "RECORDS": room, "SHADOW_BYTES": SHADOW_BYTES}
    flags = {file: f"{_FLAGS} {_OWN_FLAGS[file.language]}" for file in project.sources}
    build = Instrumented(
        folder, project, commands, {}, Probe(["threads.c"], defines, _LINKING, flags)
    )
    if (built := build.build()).status != 0:
        raise NaraViewError(f"the build for --threads {built.failure}")
    build.scratch.variables |= _SETTINGS
    finished = build.run(commands.time_limit, stdin, threads)
    files = [file for file in build.records.glob("*.threads") if np.fromfile(file, "<i8", 1)[0]]
    if not files:
        raise NaraViewError(f"on {threads} threads, the program {finished.failure}")
    file = max(files, key=lambda each: tuple(np.fromfile(each, "<i8", 3)[::-1]))
    count, shadowed, regions = np.fromfile(file, "<i8", 3).tolist()
    traffic = np.fromfile(file, "<i8", threads**2, offset=24).reshape(threads, threads)
    records = np.fromfile(file, _RECORD, min(count, room), offset=24 + traffic.nbytes)
    words = {word for construct in constructs(analysis) for word in construct.words}
    remarks = {
        MODEL: True,
        "No parallel region ran": not regions,
        "Tasks are not modelled: their time is missing": not words.isdisjoint(("task", "taskloop")),
        "Only the start was recorded; the traffic totals cover the whole run": count > room,
        "Not all of its memory was watched": shadowed > SHADOW_BYTES,
        f"Recorded until the program {finished.failure.splitlines()[0]}": finished.status != 0,
    }
    sites = Sites(analysis, build)
    spans, path, messages = _events(records, sites, file.with_suffix(""), is_cut=count > room)
    return Trace(
        kind="threads",
        name=name,
        variant=variant,
        units=threads,
        makespan=int(spans["end"].max()),
        sites=sites.sites,
        spans=spans,
        path=path,
        messages=messages,
        traffic=traffic,
        remarks=tuple(remark for remark, holds in remarks.items() if holds),
        sources=sites.sources,
    )


def _events(
    records: Array, sites: Sites, process: Path, *, is_cut: bool
) -> tuple[Array, Array, Array]:
    """Spans, the critical path, and messages."""
    kinds = records["kind"]
    waited = records["end"][(kinds == WAIT) & (records["thread"] == 0)]
    until = int(waited.max() if is_cut and len(waited) else records["end"].max())
    records = taken(records, (kinds > 0) & (records["end"] <= until))
    timed = taken(records, records["kind"] <= IDLE)
    keys = timed["thread"].astype(np.int64) * (until + 1) + timed["end"]
    timed, keys = (taken(each, np.argsort(keys, kind="stable")) for each in (timed, keys))
    is_work = timed["kind"] == WORK
    spans = rows(SPAN, start=timed["start"], end=timed["end"], unit=timed["thread"])
    spans["state"] = np.where(is_work, RUNNING, WAITING)
    spans["site"][is_work] = sites.of_work(process, timed["address"][is_work])
    for name, kinds_of_wait in {"barrier": (WAIT, IDLE), "flag": (FLAG,)}.items():
        chosen = np.isin(timed["kind"], kinds_of_wait)
        spans["site"][chosen] = sites.of_calls(process, timed["address"][chosen], name)
    # A wait ends one step after the last thread has come, or has set the flag.
    waits = np.flatnonzero(~is_work)
    last = timed["peer"][waits].astype(np.int64) * (until + 1) + timed["end"][waits] - 1
    causes = np.searchsorted(keys, last).clip(max=len(keys) - 1)
    path = critical_path(spans, waits, np.where(keys[causes] == last, causes, -1))
    sent = taken(records, records["kind"] >= READ)
    sent = taken(sent, np.argsort(sent["start"], kind="stable"))
    ends = sites.of_statements(process, np.append(sent["address"], sent["other"])).reshape(2, -1)
    messages = rows(
        MESSAGE,
        sent=sent["start"],
        received=sent["end"],
        bytes=sent["bytes"],
        source=sent["peer"],
        target=sent["thread"],
        site=ends[0],
        other=ends[1],
        kind=np.where(sent["kind"] == READ, model.DATA, model.FALSE_SHARING),
    )
    return taken(spans, (timed["kind"] != IDLE) & (spans["end"] > spans["start"])), path, messages
