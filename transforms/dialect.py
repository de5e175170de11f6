"""All that the transformations need of a language. A new one is a `Dialect` and a `Toolchain`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Literal, NamedTuple, Protocol, cast

from naraview.analysis.htg import Node
from naraview.analysis.spelling import Expression, Syntax
from naraview.frontends import ir
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.clauses import Clauses
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.terms import Piece, Range, Term

LANGUAGES = {"fortran": "naraview.transforms.fortran", "c": "naraview.transforms.c"}
"""For each `SourceFile.language`, the module that is its `Language`."""
_SELF_CONTAINED = ("parallel", "simd", "target", "teams")

Code = list[str]
"""New statements. A leading tab is one level of nesting; the dialect lays them out."""
Comparison = Literal["<", "<=", ">", "==", "/="]


class Verbatim(str):
    """Whole lines of the user's text, as an item of `Code`."""


class Temporary(NamedTuple):
    """A new variable."""

    name: str
    declare: list[Edit]
    allocate: Code
    release: Code


class Mending(NamedTuple):
    """What makes an array safe to copy: edits where it is allocated, or a test at the loop."""

    elsewhere: Sequence[Edit] = ()
    declare: Sequence[Edit] = ()
    first: Sequence[str] = ()
    conditions: Sequence[str] = ()


class Part(NamedTuple):
    """A statement directly in a loop's body, with the comments above it."""

    lines: Span
    nodes: list[Node]


class Dialect(ABC):
    """Reads and edits the text of one routine.

    A method raises `Refusal` where the language forbids something, and `Untidy` where the
    layout must change first.
    """

    ignores_case = False

    def __init__(self, project: Project, routine: ir.Routine) -> None:
        self.project = project
        self.routine = routine
        self.file = routine.span.file
        self._loop: Node | None = None
        self._given: dict[str, Node | None] = {}
        """The fresh names, in lower case, each with the loop that it is for."""

    # Reading

    @abstractmethod
    def check_text(self, loop: Node) -> None:
        """Refuse a loop whose text is not all that the compiler will see of it.

        The preprocessor's conditionals are left to the caller.
        """

    @abstractmethod
    def range_of(self, loop: Node) -> Range: ...

    def as_nest(self, loop: Node, order: Sequence[int]) -> list[Edit]:
        """The next edits that make plain loops, in this order, of one with several indices."""
        return []

    @abstractmethod
    def spell(self, expression: ir.Expr) -> str:
        """An exact expression's text on one line; the same text for the same tokens."""

    @abstractmethod
    def name_of(self, symbol: ir.Symbol) -> str: ...

    @abstractmethod
    def mentions(self, span: Span, symbol: ir.Symbol) -> set[int]:
        """The offsets at which the code in a span holds the variable's name."""

    @abstractmethod
    def inner_names(self, loop: Node) -> set[str]:
        """The names that some part of the body gives a meaning of its own."""

    @abstractmethod
    def parts(self, loop: Node) -> list[Part]: ...

    @abstractmethod
    def holds_only(self, outer: Node, inner: Node) -> bool: ...

    @abstractmethod
    def adjacent(self, first: Node, second: Node) -> bool: ...

    @abstractmethod
    def bytes_of(self, symbol: ir.Symbol) -> int | None:
        """The room that a variable takes where it is declared; None if it is not constant."""

    def is_on_stack(self, symbol: ir.Symbol) -> bool:
        """In a build for OpenMP."""
        return symbol.storage is ir.Storage.LOCAL

    def temporary_bytes(self, statement: ir.Statement) -> int:
        """The stack that the compiler's own temporaries take while a statement runs."""
        return 0

    def entry_test(self, loop: Node) -> str | None:
        """What must hold, besides the range, for the loop to run at all."""
        return None

    # Expressions

    def name_anew(self, loop: Node) -> None:
        """Take back the names of an earlier try at this loop, whose turn it now is."""
        self._given = {name: each for name, each in self._given.items() if each is not loop}
        self._loop = loop

    @abstractmethod
    def fresh_name(self, stem: str, suffix: str) -> str:
        """A name that nothing has, and that this object has not given out before."""

    @abstractmethod
    def call(self, function: Literal["max", "min"], arguments: Sequence[str]) -> str: ...

    @abstractmethod
    def compare(self, left: Term | str, comparison: Comparison, right: Term) -> str: ...

    def keyword(self, text: str) -> str:
        return text

    @abstractmethod
    def all_of(self, tests: Sequence[str]) -> str: ...

    @abstractmethod
    def any_of(self, tests: Sequence[str]) -> str: ...

    @property
    @abstractmethod
    def syntax(self) -> Syntax:
        """Prints the analysis's expressions as this file would write them."""

    def widened(self, term: Term) -> Term:
        """Fit to stand beside an integer of 64 bits in `extreme`."""
        return term

    def before_reading(self, expression: Expression, loop: Node) -> list[str]:
        """The pointers to test, in order, before an expression is read ahead of the loop."""
        return []

    @abstractmethod
    def slot(self, name: str, like: ir.Symbol, subscript: Term | None = None) -> str:
        """All of a `temporary`, or its part for one iteration, as an operand of `assign`."""

    @abstractmethod
    def element(self, name: str, subscript: Term) -> str: ...

    def extreme(self, function: Literal["max", "min"], terms: Iterable[Term]) -> Term:
        """Without the terms that can never win."""
        sign = 1 if function == "max" else -1
        kept: list[Term] = []
        for term in (choice for each in terms for choice in each.choices(function)):
            gaps = [(term - other) * sign for other in kept]
            if all(gap.parts or gap.constant > 0 for gap in gaps):
                kept = [other for other, gap in zip(kept, gaps, strict=True) if gap.parts]
                kept.append(term)
        if len(kept) == 1:
            return kept[0]
        text = self.call(function, [str(term) for term in kept])
        symbols = frozenset().union(*(term.symbols for term in kept))
        return Term.of(Piece(text, symbols, function=function, arguments=tuple(kept)))

    # Statements

    @abstractmethod
    def assign(self, target: Term | str, value: Term | str) -> Code: ...

    def in_place(self, name: str, like: ir.Symbol) -> str:
        """A variable or its `slot`, as a target that `assign` must not reallocate."""
        return name

    @abstractmethod
    def when(self, condition: str) -> tuple[str, str]:
        """The statements that open and close a conditional."""

    @abstractmethod
    def otherwise(self) -> str:
        """The statement between the two branches of a `when`."""

    @abstractmethod
    def repeat(self, over: Range) -> tuple[str, str]:
        """The statements that open and close a loop."""

    @abstractmethod
    def if_present(self, symbol: ir.Symbol, code: Code) -> Code:
        """Simple statements that are skipped while a variable has no storage."""

    @abstractmethod
    def body_copy(self, loop: Node) -> Code:
        """The body, fit to stand in the routine a second time."""

    @abstractmethod
    def scalar(self, name: str, like: ir.Symbol | None) -> Edit:
        """Declare a variable of the type of another's elements, or an integer of 64 bits."""

    @abstractmethod
    def temporary(
        self, name: str, like: ir.Symbol, over: Range | None = None, shaped: bool = True
    ) -> Temporary:
        """On the heap: a variable like another, or one for each value of a rising unit range.

        Without `shaped`, it is like one element of the other.
        """

    def spare(self, name: str, like: ir.Symbol) -> Temporary:
        """An array like one of constant shape, for a loop that never runs twice at once."""
        return self.temporary(name, like)

    # Edits

    @abstractmethod
    def around(self, loop: Node, before: Code, after: Code) -> list[Edit]: ...

    @abstractmethod
    def inside(self, loop: Node, first: Code, last: Code) -> list[Edit]:
        """Statements at both ends of the body. A jump to the next iteration may skip `last`."""

    @abstractmethod
    def set_range(self, loop: Node, over: Range) -> list[Edit]: ...

    @abstractmethod
    def remove(self, statement: Node) -> list[Edit]:
        """Take out a simple statement, and keep its comments."""

    @abstractmethod
    def join(self, first: Node, second: Node) -> list[Edit]:
        """Make the second loop's body the rest of the first's."""

    @abstractmethod
    def redirect(self, ref: ir.Ref, name: str, subscript: Term | None = None) -> list[Edit]:
        """Point a reference at the same place in a `slot`."""

    @abstractmethod
    def scope(self, loop: Node, name: str, like: ir.Symbol, first: Code, last: Code) -> list[Edit]:
        """As `inside`, with a variable that each iteration has to itself."""

    # OpenMP

    def regions(self) -> list[Span]:
        """The text that the routine's directives govern: all, if one needs a caller's team."""
        constructs = self.routine.constructs
        if all(c.name.startswith(_SELF_CONTAINED) and not c.fault for c in constructs):
            if all(construct.span.file is self.routine.span.file for construct in constructs):
                return [construct.extent for construct in constructs]
        return [self.routine.span]

    def clause_reaches(self, ref: ir.Ref) -> bool:
        """Whether a clause that names the variable covers this reference."""
        return ref.span.exact

    def needs_no_brackets(self, ref: ir.Ref, by_tree: bool) -> bool:
        """Whether a sum may stand in a reference's place; `by_tree` is what the IR suggests."""
        return by_tree

    def check_heap_copies(self, symbol: ir.Symbol) -> None:  # noqa: B027
        """Refuse if the private copies of a `temporary` like this would not lie on the heap."""

    def check_private(self, symbol: ir.Symbol) -> None:  # noqa: B027
        """Refuse a variable of which compilers make no sound copy for each thread."""

    def check_threaded(self, call: ir.Call, callees: Iterable[ir.Routine]) -> None:  # noqa: B027
        """Refuse if compilers would let threads that make these calls share hidden state."""

    def fit_for_threads(self, loop: Node, varies: Callable[[ir.Expr], bool]) -> list[Edit]:
        """The declarations that a body needs to run in threads. It refuses if none will do."""
        return []

    def copied_in(self, symbol: ir.Symbol) -> list[str]:
        """What `copyin` must name to cover a variable, and any block that it lies in."""
        return [self.name_of(symbol)]

    @abstractmethod
    def above_fixed(self, loop: Node, code: Code) -> Edit:
        """Put a directive above a loop of `FixedText`, and above the compiler's hints for it."""

    def can_count(self, index: ir.Symbol) -> bool:
        """Whether compilers take a directive on a loop with this index."""
        return True

    def check_directive(self, clauses: Clauses) -> None:  # noqa: B027
        """Refuse if the routine cannot hold a directive with these clauses."""

    def allocation(self, symbol: ir.Symbol) -> tuple[list[Edit], Code, Code]:
        """For a threadprivate array: declarations, what the first thread does, and what all do."""
        raise Refusal(f"each thread would need its own '{symbol.name}' allocated")

    def holds_allocations(self, symbol: ir.Symbol) -> bool:
        """Whether assigning the variable frees and allocates parts of it."""
        return False

    def kept_copyable(self, loop: Node, variable: ir.Symbol) -> Iterable[Mending]:
        """What it takes for compilers to copy a variable for each thread, whatever its bounds."""
        return ()

    def is_allocated(self, symbol: ir.Symbol) -> str:
        raise Refusal(f"'{symbol.name}' may not be allocated")

    def own_block(self, symbol: ir.Symbol, length: str) -> tuple[list[Edit], Code, Code]:
        """Declarations, and what a thread does first and last, to hide memory behind its own."""
        raise Refusal(f"each thread would need its own '{symbol.name}' allocated")

    @abstractmethod
    def construct(self, words: str, clauses: Sequence[ir.Clause] = ()) -> tuple[Code, Code]:
        """What opens and closes an OpenMP construct, given in Fortran's words."""

    @abstractmethod
    def above(self, statement: ir.Statement, code: Code) -> Edit:
        """Put a directive on the line before a simple statement."""

    @abstractmethod
    def below(self, statement: ir.Statement, code: Code) -> Edit:
        """Put statements after a simple one, in the same branch."""

    @abstractmethod
    def threadprivate(self, symbol: ir.Symbol) -> list[Edit]:
        """Edits, in any file, that give each thread its own copy of a lasting variable."""

    @abstractmethod
    def keep_static(self, symbol: ir.Symbol) -> Edit:
        """Keep a large local where it is, though compiling for OpenMP would move it."""


class Toolchain(Protocol):
    compiler: str
    static_bytes: int | None
    """A larger local is static without OpenMP, and on the stack with it."""

    def arguments(self, sources: Sequence[SourceFile], options: ReadOptions) -> list[str]:
        """Flags and files, in an order that compiles."""


class Language(Protocol):
    DIALECT: type[Dialect]
    TOOLCHAIN: Toolchain

    def rewritten(self, project: Project, file: SourceFile, edits: Sequence[Edit]) -> str: ...

    def silenced(self, project: Project, file: SourceFile) -> list[Edit]:
        """Edits to the comments that a build for OpenMP would take for code."""


def language_of(file: SourceFile) -> Language:
    if file.language not in LANGUAGES:
        raise Refusal(f"{file.path} is in a language that cannot be rewritten")
    return cast(Language, import_module(LANGUAGES[file.language]))


def dialect_for(project: Project, routine: ir.Routine) -> Dialect:
    return language_of(routine.span.file).DIALECT(project, routine)


def nested(ends: tuple[str, str], code: Code) -> Code:
    """A construct with a body."""
    body = [line if isinstance(line, Verbatim) else f"\t{line}" for line in code]
    return [ends[0], *body, ends[1]]
