"""The event model. Fleng's IUs, MPI's ranks and OpenMP's threads all become a `Trace`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Kind = Literal["fleng", "mpi", "threads"]

MOST_UNITS = 4096
MOST_RUNS = 9
"""In one race."""
CACHE_LINE = 64
"""The bytes that one case of false sharing counts for."""
RUNNING, WAITING = range(2)
DATA, FALSE_SHARING = range(2)
"""The kinds of a message. Fleng has its own, in `simulator.events`."""

SPAN = np.dtype(
    [("start", "<i8"), ("end", "<i8"), ("unit", "<u2"), ("state", "<u2"), ("site", "<u4")]
)
MESSAGE = np.dtype(
    [
        ("sent", "<i8"),
        ("received", "<i8"),
        ("bytes", "<i8"),
        ("source", "<u2"),
        ("target", "<u2"),
        ("site", "<u4"),
        ("other", "<u4"),  # the site at its other end
        ("kind", "<u4"),
    ]
)
UNIT_NAMES: dict[Kind, str] = {"fleng": "IU", "mpi": "rank", "threads": "thread"}
SECONDS = {"s": 10**9, "ms": 10**6, "µs": 10**3, "ns": 1}
"""In the ticks of an MPI run."""


class Site(NamedTuple):
    """A place in the source: a clause or a goal, a call, a routine or a construct."""

    text: str
    file: str = ""
    line: int = 0
    parent: int = -1
    """The site that it is part of."""

    def __str__(self) -> str:
        name = self.file.rpartition("/")[2]
        return f"{self.text} ({name}:{self.line})" if self.line else self.text


class Collective(NamedTuple):
    """Those of one site. Calls and bytes are summed over the ranks."""

    site: int
    calls: int
    bytes: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    kind: Kind
    name: str
    """Of the program."""
    variant: str = ""
    """What tells it from the others of a race."""
    units: int
    makespan: int
    sites: tuple[Site, ...] = field(repr=False)
    spans: Array = field(repr=False)
    """By unit, then by time. Those of a unit do not overlap, and between them it is idle."""
    messages: Array = field(repr=False)
    """In the order in which they were sent."""
    path: Array = field(repr=False)
    """The critical path, as spans that follow each other from unit to unit."""
    traffic: Array = field(repr=False)
    """From each unit to each, over the whole run, even if the events stop sooner."""
    collectives: tuple[Collective, ...] = ()
    remarks: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The text of each file that a site names."""

    @property
    def unit_name(self) -> str:
        return UNIT_NAMES[self.kind]

    def sites_at(self, line: int, file: str | None = None) -> list[int]:
        places = enumerate(self.sites)
        return [n for n, site in places if site.line == line and file in (None, site.file)]

    def time_by_site(self, spans: Array) -> list[tuple[int, int]]:
        """Sites with their time in these spans, the most first. A part counts for its whole."""
        lengths = spans["end"] - spans["start"]
        totals = np.bincount(self.wholes()[spans["site"]], lengths, len(self.sites))
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        return [(site, int(totals[site])) for site in order.tolist()]

    def wholes(self) -> Array:
        return np.array([n if s.parent < 0 else s.parent for n, s in enumerate(self.sites)], int)


def rows(dtype: np.dtype[Any], **columns: ArrayLike) -> Array:
    """Columns that are left out are zero."""
    table = np.zeros(np.broadcast(*columns.values()).size, dtype)
    for name, values in columns.items():
        table[name] = values
    return table


def taken(table: Array, chosen: Array) -> Array:
    """The rows of a mask or of indices. Indexing would copy field by field, ten times slower."""
    return np.asarray(table.view(f"V{table.itemsize}")[chosen].view(table.dtype))


def of_sites(messages: Array, sites: ArrayLike) -> Array:
    """Those with one of these sites at either end; all, if no site is named."""
    if not np.size(sites):
        return messages
    return taken(messages, np.isin(messages["site"], sites) | np.isin(messages["other"], sites))


def matrix(source: Array, target: Array, weights: Array | None, units: int) -> Array:
    pairs = source.astype(np.intp) * units + target
    return np.bincount(pairs, weights, units**2).astype(np.int64).reshape(units, units)


def duration(kind: Kind, ticks: float, precision: float | None = None) -> str:
    """In words, with enough digits to show a change of `precision`."""
    if kind != "mpi":
        return f"{int(ticks):,} {'cycles' if kind == 'fleng' else 'steps'}"
    name, size = next((pair for pair in SECONDS.items() if ticks >= pair[1]), ("s", SECONDS["s"]))
    finest = max(precision or ticks / 100, 1)
    return f"{ticks / size:,.{max(0, int(np.ceil(np.log10(size / finest)))) * (ticks > 0)}f} {name}"


def amount(size: float) -> str:
    """Bytes in words."""
    power = min(int(np.log10(max(size, 1))) // 3, 4)
    return f"{size / 1000**power:.4g} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"
