"""A stored run. It is plain data, and names no place that an edit elsewhere would move."""

from dataclasses import dataclass, field

from naraview.analysis.verdict import DependenceKind


@dataclass(frozen=True)
class Seen:
    """A dependence that happened. A statement goes by its place among the loop's nodes."""

    variable: str
    kind: DependenceKind
    statements: tuple[int, int]
    entry: int
    iterations: tuple[int, int]
    """These and the entry count from 1."""
    indices: tuple[int, int]
    element: tuple[int, ...]
    text: str
    """The element, as the source would write it."""
    is_scratch: bool
    """Each iteration read only what it had set itself, so a private copy might do."""


@dataclass(frozen=True)
class Watch:
    digest: str
    """Of the loop's callees."""
    entries: int
    iterations: int
    dependences: tuple[Seen, ...] = ()
    false_facts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Level:
    """A routine or a loop."""

    identity: str
    entries: int | None = None
    """None for a routine, and for a loop that could not be marked."""
    iterations: int | None = None
    watch: Watch | None = None


@dataclass(frozen=True)
class Context:
    """CPU time that was spent in some levels, each called from or nested in the one before."""

    levels: tuple[int, ...]
    seconds: float


@dataclass(frozen=True)
class Storage:
    """A variable in a picture. Its axes are `(lower, extent)`, the fastest first; 0 is open."""

    name: str
    axes: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Picture:
    """The start of one entry of a loop."""

    entry: int
    variables: tuple[Storage, ...]
    values: tuple[tuple[str, int], ...]
    events: tuple[tuple[int, int, int, int], ...]
    """What happened, the statement, a variable, and an element's offset or an index."""
    cut: tuple[int, ...]
    """The loops of which some iterations are missing."""


ENTRY, ITERATION, READ, WRITE = range(4)
"""What happens in a picture."""


@dataclass(frozen=True)
class Observation:
    seconds: float
    """Of CPU time, in all processes."""
    processes: int
    notes: tuple[str, ...]
    """What the user should know of the run, such as that it crashed."""
    levels: tuple[Level, ...]
    contexts: tuple[Context, ...]
    members: dict[str, bytes] = field(default_factory=dict, repr=False)
    """The file's other parts, which are decoded when they are needed."""
