"""What the analysis says of a loop. Plain data, cheap to send between processes."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from naraview.analysis.spelling import SYNTAXES, Expression
from naraview.frontends.ir.attributes import stored_by_value
from naraview.frontends.source import Span

DependenceKind = Literal["flow", "anti", "output"]
RemedyKind = Literal[
    "private", "firstprivate", "lastprivate", "threadprivate", "reduction", "induction", "guard",
    "atomic",
]  # fmt: skip


class Verdict(StrEnum):
    PARALLEL = "parallel"
    FIXABLE = "fixable"
    SERIAL = "serial"
    UNKNOWN = "unknown"

    @property
    def approved(self) -> bool:
        return self in (Verdict.PARALLEL, Verdict.FIXABLE)


stored_by_value(Verdict)


@dataclass(frozen=True, slots=True)
class Remedy:
    kind: RemedyKind
    variable: str | None = None
    operator: str | None = None
    """Of a reduction: `+ * max min and or eqv neqv iand ior ieor`."""
    reorders_floats: bool = False
    condition: str | None = None
    """Of a guard: an expression in the loop's language, to be tested just before the loop."""
    step: str | None = None
    """Of an induction variable: what each iteration adds, as an expression valid at its start."""
    part: str | None = None
    """Of a reduction: the one element or component, as written, where the rest has other uses."""
    expression: Expression | None = field(default=None, repr=False, compare=False)
    """The `condition` or the `step`, for a rewrite to print in the style of its file."""

    @staticmethod
    def guard(test: Expression, language: str) -> "Remedy":
        return Remedy("guard", condition=SYNTAXES[language].text(test), expression=test)


class Site(NamedTuple):
    """One reference: its HTG node, and its characters in a file."""

    htg: int
    file: str
    line: int
    start: int
    end: int
    elsewhere: str = ""
    """`file:line` of the reference itself, where that is in a callee or an include."""


@dataclass(frozen=True, slots=True)
class Witness:
    """Two iterations that touch one element, given these values on entry to the loop."""

    values: dict[str, int]
    source: dict[str, int]
    sink: dict[str, int]
    element: tuple[int, ...]
    text: str
    """The element as the source would write it."""
    data_tests: tuple[int, ...] = ()
    """The lines of tests on data, which are taken to come out as the witness needs."""


@dataclass(frozen=True, slots=True)
class Dependence:
    variable: str
    kind: DependenceKind
    source: Site
    sink: Site
    distance: int | None
    """In iterations: the least that occurs, which is the witness's."""
    witness: Witness | None
    """None where the dependence is possible but not shown."""
    removable: bool = False
    """A listed remedy removes it."""
    vector: tuple[int, ...] = ()
    """The witness's distance in this loop, and in each loop inside it that holds both ends."""

    @property
    def blocks(self) -> bool:
        """It is shown, and no remedy removes it."""
        return self.witness is not None and not self.removable

    @property
    def source_line(self) -> int:
        return self.source.line

    @property
    def sink_line(self) -> int:
        return self.sink.line


@dataclass(frozen=True, slots=True)
class Reason:
    line: int
    message: str
    fact: str = ""
    """One that would settle it, if it is true."""
    file: str = field(default="", kw_only=True)
    """That of `line`, which may be an include or a callee's. Empty for the loop's own."""

    @staticmethod
    def at(span: Span, message: str, fact: str = "") -> "Reason":
        return Reason(span.line, message, fact, file=span.file.path)


FindingKind = Literal["race", "clause", "stack", "flag", "unchecked", "doubt", "cache"]
Status = Literal["safe", "race", "clause", "warning", "unproven", "unchecked"]
STATUS_OF: dict[FindingKind, Status] = {
    "race": "race",
    "clause": "clause",
    "stack": "warning",
    "flag": "warning",
    "unchecked": "unchecked",
    "doubt": "unproven",
    "cache": "safe",
}
"""The gravest first. A construct has the status of its gravest finding."""


@dataclass(frozen=True, slots=True)
class Finding(Reason):
    """One thing that an audit has to say."""

    kind: FindingKind = "doubt"
    patch: str = ""
    """A unified diff, where clauses mend it. It makes all the changes that its directive needs."""


@dataclass(frozen=True, slots=True)
class Audit:
    """What is found of a parallel construct that the program already has."""

    line: int
    status: Status
    """`clause`: there is no race, but with these clauses a result differs from the serial one."""
    findings: tuple[Finding, ...] = ()
    races: tuple[Dependence, ...] = ()
    model: str = "OpenMP"
    """Or `OpenACC`, or `DO CONCURRENT`."""


@dataclass(frozen=True, slots=True)
class RegionReport:
    """The audit of a construct that is more than one loop."""

    file: str
    end_line: int
    routine: str
    construct: str
    audit: Audit

    @property
    def line(self) -> int:
        return self.audit.line


@dataclass(frozen=True, slots=True)
class RoutineAudit:
    regions: tuple[RegionReport, ...] = ()
    loops: dict[str, Audit] = field(default_factory=dict)
    """By their names."""


Outcome = Literal["independent", "dependent", "not run", "not watched"]


class ObservedDependence(NamedTuple):
    variable: str
    kind: DependenceKind
    source_line: int
    sink_line: int
    source_iteration: int
    sink_iteration: int
    entry: int
    """These three count from 1."""
    element: str


@dataclass(frozen=True, slots=True)
class Observed:
    """What one real run showed of a loop."""

    share: float
    """Of the run's CPU time, callees included."""
    seconds: float
    entries: int | None
    """None, like `iterations`, for a loop that cannot be counted."""
    iterations: int | None
    outcome: Outcome
    dependences: tuple[ObservedDependence, ...] = ()
    """Those that no remedy removes."""
    watched_entries: int = 0
    watched_iterations: int = 0
    alarm: str = ""
    """Set where the run refutes an approval or a stated fact."""


@dataclass(frozen=True, slots=True)
class LoopReport:
    name: str
    htg: int
    file: str
    line: int
    routine: str
    index: str | None
    depth: int
    verdict: Verdict
    remedies: tuple[Remedy, ...] = ()
    dependences: tuple[Dependence, ...] = ()
    """Those that block come first."""
    reasons: tuple[Reason, ...] = ()
    suggestions: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    work: float = 0.0
    """Estimated operations over the whole program, for ranking."""
    audit: Audit | None = None

    @property
    def own_races(self) -> tuple[Dependence, ...]:
        """Without those that another loop of the same construct carries."""

        def is_own(witness: Witness | None) -> bool:
            pairs = witness.source.items() if witness else ()
            moved = (name for name, at in pairs if witness and witness.sink.get(name, at) != at)
            return next(moved, self.index) == self.index

        return tuple(r for r in self.audit.races if is_own(r.witness)) if self.audit else ()

    observed: Observed | None = None
