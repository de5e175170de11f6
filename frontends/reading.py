"""What a front end hands back for a file, and the limits that all front ends keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from naraview.errors import internal_fault
from naraview.frontends.ir import Routine, Symbol
from naraview.frontends.ir.slots import Link
from naraview.frontends.options import DEFAULT_OPTIONS, ReadOptions
from naraview.frontends.source import Problem, SourceFile, Span

MAX_FILE_BYTES = 32 * 2**20
MAX_NESTING = 100
"""Of constructs, of parentheses, and of includes."""
MAX_OPERATORS = 2000
"""In one expression, which bounds the depth of its tree."""


class Unreadable(Exception):
    """Some text cannot be read; whoever catches this knows how much is lost."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.span = span


def unreadable(fault: Exception) -> Unreadable:
    """A fault of NaraView's own costs no more than text that cannot be read."""
    return fault if isinstance(fault, Unreadable) else Unreadable(internal_fault(fault))


class TooDeep(Unreadable):
    def __init__(self, limit: int) -> None:
        super().__init__(f"it is nested more than {limit} deep; split it")


@dataclass(eq=False)
class Reading:
    """All that came of one given file."""

    path: str
    options: ReadOptions = DEFAULT_OPTIONS
    routines: list[Routine] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    module_variables: list[Symbol] = field(default_factory=list)
    files: dict[str, SourceFile] = field(default_factory=dict)
    """The file and those that it includes."""
    entries: dict[str, Routine] = field(default_factory=dict)
    """Further keys under which a routine is called."""
    provides: Mapping[str, object] = field(default_factory=dict)
    """The modules that it defines, in the front end's own form; at first, those before an edit."""
    unchanged: set[str] = field(default_factory=set)
    """The modules that an edit has left as they were for their users."""
    needs: set[str] = field(default_factory=set)
    """The modules, and the keys of routines, that it asked for, found or not."""
    is_preprocessed: bool = False
    macros: dict[str, Span] = field(default_factory=dict)
    """The names that it takes for macros which nobody has defined."""
    tables: set[str] = field(default_factory=set)
    """Names from missing modules that it shows to be arrays or pure; a component's is `%name`."""
    links: set[Link] = field(default_factory=set)
    unread_names: set[str] = field(default_factory=set)
    """Those in its statements that could not be read."""

    def link(self, slot: str, *sources: str) -> None:
        self.links.update(Link(slot, source) for source in sources)

    @property
    def offers(self) -> set[str]:
        """What other files may need."""
        return {*self.provides, *self.entries, *(routine.key for routine in self.routines)}

    def report(self, span: Span | None, message: str, is_gap: bool = False) -> None:
        place = (span.file.path, span.line) if span else (self.path, 0)
        self.problems.append(Problem(*place, message, is_gap))
