"""Terms, as they are read and printed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from naraview.errors import NaraViewError
from naraview.frontends.source import Problem, Span

SMALLEST_INTEGER = -(2**63)
LARGEST_INTEGER = 2**63 - 1


class Place(NamedTuple):
    """An annotation: `@[kind(unit)]`, or `@[local]`."""

    kind: Literal["on", "any", "to", "local"]
    unit: str = ""

    def __str__(self) -> str:
        return f"@[{self.kind}({self.unit})]" if self.unit else f"@[{self.kind}]"


LOCAL = Place("local")


@dataclass(frozen=True, slots=True)
class Located:
    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Variable(Located):
    name: str
    place: Place | None = None
    awaited: bool = False
    """Written `#X` in a head."""


@dataclass(frozen=True, slots=True)
class Number(Located):
    value: int | float


@dataclass(frozen=True, slots=True)
class String(Located):
    value: str


@dataclass(frozen=True, slots=True)
class Structure(Located):
    """`name(arguments)`; an atom has no arguments."""

    name: str
    arguments: tuple["Term", ...] = ()

    @property
    def signature(self) -> tuple[str, int]:
        return self.name, len(self.arguments)


@dataclass(frozen=True, slots=True)
class List(Located):
    """`[items|tail]`, kept flat so that a long list is not a deep term."""

    items: tuple["Term", ...]
    tail: "Term"


Term = Variable | Number | String | Structure | List

NIL = Structure("[]")
TRUE = Structure("true")
FALSE = Structure("false")


def operands(term: Term, name: str, arity: int = 2) -> tuple[Term, ...]:
    """The arguments of `term` if it is `name/arity`, else none."""
    return term.arguments if isinstance(term, Structure) and term.signature == (name, arity) else ()


def chain(term: Term, operator: str) -> list[Term]:
    """The members of `a, b, c` or `a ; b ; c`, however they are bracketed."""
    members, pending = [], [term]
    while pending:
        member = pending.pop()
        if isinstance(member, Structure) and member.name == operator and member.arguments[1:]:
            pending.extend(reversed(member.arguments))
        else:
            members.append(member)
    return members


def parts(term: Term) -> tuple[Term, ...]:
    if isinstance(term, List):
        return (*term.items, term.tail)
    return term.arguments if isinstance(term, Structure) else ()


def variables(terms: Iterable[Term]) -> Iterator[Variable]:
    """Each occurrence of a variable, left to right."""
    pending = list(terms)[::-1]
    while pending:
        term = pending.pop()
        if isinstance(term, Variable):
            yield term
        pending.extend(reversed(parts(term)))


def substitute(terms: Iterable[Term], change: Callable[[Variable], Variable]) -> tuple[Term, ...]:
    """The terms with `change` applied to each occurrence of a variable, left to right."""

    def visit(term: Term) -> Term:
        if isinstance(term, List):
            return replace(term, items=tuple(map(visit, term.items)), tail=visit(term.tail))
        if isinstance(term, Structure) and term.arguments:
            return replace(term, arguments=tuple(map(visit, term.arguments)))
        return change(term) if isinstance(term, Variable) else term

    return tuple(map(visit, terms))


class SourceError(NaraViewError):
    """Faults in a program's text, each with its line."""

    SHOWN = 20

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        hidden = len(self.problems) - self.SHOWN
        more = [f"and {hidden} more"] if hidden > 0 else []
        return "\n".join([*map(str, self.problems[: self.SHOWN]), *more])


def problem_at(span: Span | None, message: str) -> Problem:
    return Problem(span.file.path, span.line, message) if span else Problem("", 0, message)


def error_at(span: Span | None, message: str) -> SourceError:
    return SourceError([problem_at(span, message)])
