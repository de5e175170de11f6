"""The ids and the colours that the views of a run share."""

from collections.abc import Sequence

import numpy as np

from naraview.runs.model import Kind, Site
from naraview.scenes.layers import NO_NODE, Array, Coded
from naraview.scenes.model import LegendEntry, Node
from naraview.simulator import events

FIRST_PART = 100_000
"""A site that is part of another, as a Fleng goal is of its clause, counts from here."""
FIRST_UNIT = 10**9

_KINDS: dict[Kind, dict[str, tuple[str, tuple[int, ...]]]] = {
    "fleng": {
        "transfer": ("goal transfer", (events.Kind.TRANSFER,)),
        "read": ("remote read", (events.Kind.REMOTE_READ,)),
        "write": ("remote write", (events.Kind.REMOTE_WRITE,)),
        "allocation": ("allocation", (events.Kind.ALLOCATION,)),
        "activation": ("activation", (events.Kind.ACTIVATION,)),
        "miss": ("failed read, hook", (events.Kind.FAILED_READ, events.Kind.HOOK)),
    },
    "mpi": {"transfer": ("message", (0,))},
    "threads": {"transfer": ("reads what another wrote", (0,)), "write": ("false sharing", (1,))},
}
WAITS: dict[Kind, str] = {
    "fleng": "waiting on the network",
    "mpi": "in an MPI call",
    "threads": "waiting for other threads",
}


def message_legend(kind: Kind) -> tuple[LegendEntry, ...]:
    return tuple(LegendEntry(name, label, "line") for name, (label, _) in _KINDS[kind].items())


def categories(kind: Kind, message_kinds: Array) -> Coded:
    codes = np.zeros(events.KINDS, np.intp)
    for code, (_, members) in enumerate(_KINDS[kind].values()):
        codes[list(members)] = code
    return Coded(codes[message_kinds], list(_KINDS[kind]))


def site_ids(sites: Sequence[Site]) -> Array:
    """The id of each site, and last that of none, for the site -1."""
    is_part = np.array([site.parent >= 0 for site in sites], dtype=bool)
    ids = np.where(is_part, FIRST_PART + np.cumsum(is_part) - 1, np.arange(len(sites)))
    return np.append(ids, NO_NODE)


def site_nodes(sites: Sequence[Site]) -> list[Node]:
    return [
        Node(number, site.parent, site.text, site.text, site.file, site.line, site.line)
        for number, site in zip(site_ids(sites).tolist(), sites, strict=False)
    ]


def unit_nodes(name: str, parents: Array) -> list[Node]:
    """A unit hangs under the site that it is at, so that selecting the site marks it too."""
    names = (f"{name} {unit}" for unit in range(len(parents)))
    return list(map(Node, range(FIRST_UNIT, FIRST_UNIT + len(parents)), parents.tolist(), names))
