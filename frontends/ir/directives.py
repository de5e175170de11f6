"""The OpenMP and OpenACC directives of a routine as one tree, with its parser and its printer."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from naraview.frontends.ir.node import node
from naraview.frontends.source import Span

Tool = Literal["omp", "acc", "naraview"]
TOOLS: dict[str, Tool] = {"omp": "omp", "acc": "acc", "naraview": "naraview"}
Constants = Callable[[str], int | None]
"""Gives the value of a named integer constant."""

_LOOP = r"(do|for)( simd)?"
_TASKLOOP = r"taskloop( simd)?"
_PARALLEL = rf"parallel( ({_LOOP}|loop|sections|workshare|(master|masked)( {_TASKLOOP})?))?"
_DISTRIBUTE = rf"distribute( simd| parallel {_LOOP})?"
_TEAMS = rf"teams( {_DISTRIBUTE}| loop)?"
_STANDALONE = {
    "omp": "barrier|taskwait|taskyield|flush|target (update|(enter|exit) data)",
    "acc": "wait|update|cache|init|shutdown|set|(enter|exit) data",
}
_GOVERNING = {
    "omp": rf"{_PARALLEL}|{_LOOP}|{_DISTRIBUTE}|{_TEAMS}|{_TASKLOOP}|simd|loop|sections?|single|"
    rf"target( data| simd| {_PARALLEL}| {_TEAMS})?|(master|masked)( {_TASKLOOP})?|workshare|"
    "task|taskgroup|critical|atomic|ordered|scope",
    "acc": "(parallel|kernels|serial)( loop)?|loop|data|host_data|atomic",
}
_NAMES = {tool: re.compile(f"{_GOVERNING[tool]}|{_STANDALONE[tool]}") for tool in _GOVERNING}
_WORDS = sorted(set(re.findall(r"\w+", str([_GOVERNING, _STANDALONE]))) | {"section"}, reverse=True)
_WORD = re.compile(rf"\s*({'|'.join(_WORDS)})")
_DECLARATIVE = re.compile(
    r"(end ?|begin )?(declare|assumes)|threadprivate|requires|routine|allocate"
)
_CLAUSE = re.compile(r"([a-z_]\w*)\s*(?:\(( *)\))?", re.IGNORECASE)
_LOOP_WORDS = frozenset(("do", "for", "simd", "distribute", "taskloop", "loop"))
_LISTS = re.compile(
    r"(first|last|copy|thread)?private|shared|(in_|task_)?reduction|reduce|local(_init)?|linear|"
    r"map|to|from|(present_or_|p)?(copy(in|out)?|create)|present|deviceptr|is_device_ptr|"
    r"has_device_addr|host|self|device|delete|depend|doacross|flush"
)
_OPERATORS = {"-": "+", "&&": "and", "||": "or", "&": "iand", "|": "ior", "^": "ieor"}
_C_OPERATORS = {name: sign for sign, name in _OPERATORS.items() if sign != "-"}
_LOGICAL = ("and", "or", "eqv", "neqv")


@node()
class Directive:
    """A line that speaks to a tool, with continuations joined and the sentinel removed."""

    tool: Tool
    text: str
    span: Span
    governs: Span | None = None
    """In C, which has no closing directives: the statement that follows."""


class Item(NamedTuple):
    """A variable, a COMMON block or an array section in a clause."""

    name: str
    subscripts: tuple[tuple[str, ...], ...] = ()
    """Each is split at its colons, and has numbers for named constants."""
    text: str = ""
    """As written, where that is more than the name."""


@dataclass(frozen=True, slots=True)
class Clause:
    name: str
    items: tuple[Item, ...] = ()
    """The variables of a clause that lists some."""
    arguments: tuple[str, ...] = ()
    """Those of any other clause, and the step of `linear`. They have numbers for constants."""
    modifiers: tuple[str, ...] = ()
    """What stands before the colon. A reduction's operator is last, named as in a `Remedy`."""

    @property
    def value(self) -> int | None:
        """Of its last argument, if that is a constant."""
        return arithmetic(self.arguments[-1], lambda _: None) if self.arguments else None


@node()
class Construct:
    """A directive, the statements that it governs, and the constructs among them."""

    tool: Tool
    words: tuple[str, ...]
    """Such as `("parallel", "do")`. The argument of `critical` is a clause of that name."""
    clauses: tuple[Clause, ...]
    """With those of its closing directive."""
    span: Span
    """Of the directive. That of a first `section` which is left unsaid is empty."""
    extent: Span
    """From the directive to the end of what it governs, any closing directive included."""
    children: tuple[Construct, ...] = ()
    fault: str = ""
    """Why it is not understood."""

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def is_loop(self) -> bool:
        return not _LOOP_WORDS.isdisjoint(self.words)

    @property
    def is_standalone(self) -> bool:
        if self.words == ("ordered",):
            return bool(self.named("depend", "doacross"))
        return bool(re.fullmatch(_STANDALONE[self.tool], self.name))

    def named(self, *names: str) -> list[Clause]:
        return [clause for clause in self.clauses if clause.name in names]

    def value(self, name: str) -> int | None:
        return next((clause.value for clause in self.named(name)), None)

    def walk(self) -> Iterator[Construct]:
        yield self
        for child in self.children:
            yield from child.walk()


def arithmetic(text: str, value_of: Callable[[str], Any]) -> Any:
    """Sums and products of numbers and names. None for all else, or if a name has no value."""

    def value(part: ast.expr) -> Any:
        match part:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name) if (found := value_of(name[1:])) is not None:
                return found
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as sign, right):
                first, second = value(left), value(right)
                second = -second if isinstance(sign, ast.Sub) else second
                if isinstance(sign, ast.Div):
                    return int(first / second)
                # A number leaves the sum to the other operand, which may be a polynomial.
                first, second = (second, first) if isinstance(first, int) else (first, second)
                return first * second if isinstance(sign, ast.Mult) else first + second
        raise ValueError

    plain = re.sub(r"\b(?=[A-Za-z_])", "_", text.replace(".false.", "0").replace(".true.", "1"))
    try:
        return value(ast.parse(plain.strip(), mode="eval").body) if len(text) < 200 else None
    except (SyntaxError, ValueError, TypeError, ArithmeticError):
        return None


def _hollowed(text: str) -> str:
    """With blanks for all that stands inside brackets."""
    depths = accumulate((c in "([") - (c in ")]") for c in text)
    return "".join(c if n <= (c in "([") else " " for c, n in zip(text, depths, strict=True))


def _split(text: str, mark: str) -> list[str]:
    cuts = [-1, *(at for at, c in enumerate(_hollowed(text)) if c == mark), len(text)]
    return [text[start + 1 : end].strip() for start, end in pairwise(cuts)]


def parse_clauses(text: str, constants: Constants = lambda _: None) -> tuple[Clause, ...]:
    def folded(expression: str) -> str:
        return re.sub(r"(?<![\w%.])[A-Za-z_]\w*", lambda it: _number(it[0], constants), expression)

    def item(written: str) -> Item:
        name = re.match(r"/\s*\w*\s*/|[\w$]*", written.lstrip("*( "))
        assert name is not None
        groups = re.finditer(r"[(\[]( *)[)\]]", _hollowed(written))
        each = (part for group in groups for part in _split(written[slice(*group.span(1))], ","))
        subscripts = tuple(tuple(_split(folded(subscript), ":")) for subscript in each)
        plain = name[0].replace(" ", "")
        return Item(plain, subscripts, written * (written.replace(" ", "") != plain))

    clauses = []
    for found in _CLAUSE.finditer(_hollowed(text)):
        name, inside = found[1].lower(), text[slice(*found.span(2))]
        *before, last = _split(inside, ":") if "?" not in inside else [inside]
        step: tuple[str, ...] = ()
        if name == "linear" and before:
            before, last, step = [], before[0], (folded(last),)
        modifiers = [part.strip(".") for part in _split(",".join(before), ",") if part]
        if name.startswith("reduc") or name.endswith("reduction"):
            modifiers = [_OPERATORS.get(modifier, modifier) for modifier in modifiers]
        parts = [part for part in _split(last, ",") if part]
        if _LISTS.fullmatch(name):
            clauses.append(Clause(name, tuple(map(item, parts)), step, tuple(modifiers)))
        else:
            arguments = parts if name in ("critical", "default") else map(folded, parts)
            clauses.append(Clause(name, (), tuple(arguments), tuple(modifiers)))
    return tuple(clauses)


def _number(name: str, constants: Constants) -> str:
    value = constants(name)
    return name if value is None else f"({value})" if value < 0 else str(value)


def _parse(directive: Directive, text: str, constants: Constants) -> Construct:
    """Fortran may leave out the blanks between a construct's words."""
    words: list[str] = []
    position = known = end = 0
    while found := _WORD.match(text, position):
        words.append(found[1])
        position = found.end()
        if _NAMES[directive.tool].fullmatch(" ".join(words)):
            if not re.match(r"\w", text[position : position + 1]):
                known, end = len(words), position
    span, rest = directive.span, text[end:].lstrip()
    if not known:
        name = (re.findall(r"\w+", text) or [""])[0]
        return Construct(
            directive.tool, (name,), (), span, span, fault="NaraView does not know this directive"
        )
    rest = words[known - 1] + rest if rest.startswith("(") else rest
    construct = Construct(
        directive.tool, tuple(words[:known]), parse_clauses(rest, constants), span, span
    )
    is_balanced = rest.count("(") == rest.count(")")
    return construct if is_balanced else replace(construct, fault="a bracket is missing")


def parse_constructs(
    directives: Sequence[Directive],
    constants: Constants,
    statement_after: Callable[[Span], Span | None] | None = None,
) -> tuple[Construct, ...]:
    """The tree of a routine's executable directives. Fortran gives `statement_after`."""
    constructs: list[Construct] = []
    waiting: list[int] = []
    for directive in directives:
        text = directive.text
        if directive.tool == "naraview" or _DECLARATIVE.match(text):
            continue
        if statement_after and text.startswith("end"):
            _close(constructs, waiting, _parse(directive, text[3:], constants))
            continue
        construct = _parse(directive, text, constants)
        if not (construct.fault or construct.is_standalone or construct.name == "section"):
            governed = statement_after(directive.span) if statement_after else directive.governs
            needs_end = statement_after and not (construct.is_loop or construct.name == "atomic")
            waiting.append(len(constructs))
            if needs_end:
                construct = replace(construct, fault="its closing directive is missing")
            elif governed is None or governed.file is not directive.span.file:
                construct = replace(construct, fault="no statement follows it")
            elif governed.start <= directive.span.start:
                construct = replace(construct, fault="it is in the same macro as its statement")
            else:
                construct = replace(construct, extent=directive.span._replace(end=governed.end))
        constructs.append(construct)
    return _nested(constructs[::-1], None)


def _close(constructs: list[Construct], waiting: list[int], closing: Construct) -> None:
    def key(construct: Construct) -> object:
        return construct.tool, construct.words, construct.span.file

    alike = [place for place in waiting if key(constructs[place]) == key(closing)]
    if not alike:
        constructs.append(replace(closing, fault="it closes nothing"))
        return
    del waiting[waiting.index(alike[-1]) :]
    opening = constructs[alike[-1]]
    constructs[alike[-1]] = replace(
        opening,
        clauses=opening.clauses + tuple(c for c in closing.clauses if c.name != "critical"),
        extent=opening.span._replace(end=max(closing.span.end, opening.extent.end)),
        fault="",
    )


def _nested(pending: list[Construct], around: Span | None) -> tuple[Construct, ...]:
    found = []
    while pending and (around is None or holds(around, pending[-1].span)):
        construct = pending.pop()
        children = _nested(pending, construct.extent) if construct.extent != construct.span else ()
        if construct.words[-1] == "sections" and not construct.fault:
            children = _sections(construct, children)
        end = max([construct.extent.end, *(child.extent.end for child in children)])
        extent = construct.extent._replace(end=end)
        found.append(replace(construct, children=children, extent=extent))
    return tuple(found)


def _sections(whole: Construct, children: tuple[Construct, ...]) -> tuple[Construct, ...]:
    """Each reaches to the next. The first needs no directive."""
    start = Span(whole.span.file, whole.span.end, whole.span.end, exact=False)
    sections = [Construct(whole.tool, ("section",), (), start, start)]
    sections += (child for child in children if child.name == "section")
    ends = [*(section.span.start for section in sections[1:]), whole.extent.end]
    others = [child for child in children if child.name != "section"]
    extents = [each.span._replace(end=end) for each, end in zip(sections, ends, strict=True)]
    return tuple(
        replace(section, extent=extent, children=(*(c for c in others if holds(extent, c.span)),))
        for section, extent in zip(sections, extents, strict=True)
    )


def holds(extent: Span, span: Span) -> bool:
    """Whether a span starts within an extent."""
    return span.file is extent.file and extent.start <= span.start < extent.end


def clause_text(
    clause: Clause,
    language: str,
    keyword: Callable[[str], str] = str,
    listed: Callable[[Sequence[str]], str] = ", ".join,
) -> str:
    """`keyword` and `listed` follow a file's own case and spacing."""
    modifiers = list(clause.modifiers)
    if modifiers and "reduc" in clause.name:
        operator = modifiers[-1]
        in_fortran = f".{operator}." if operator in _LOGICAL else operator
        modifiers[-1] = _C_OPERATORS.get(operator, operator) if language == "c" else in_fortran
    names = [item.text or item.name for item in clause.items]
    parts = (list(map(keyword, modifiers)), names, clause.arguments)
    inside = ":".join(listed(part) for part in parts if part)
    return keyword(clause.name) + f"({inside})" * bool(inside)


def directive_text(
    tool: Tool,
    words: Sequence[str],
    clauses: Sequence[Clause],
    language: str,
    keyword: Callable[[str], str] = str,
    listed: Callable[[Sequence[str]], str] = ", ".join,
) -> str:
    """A whole directive on one line, with its sentinel."""
    sentinel = f"#pragma {tool}" if language == "c" else f"!${tool}"
    texts = [clause_text(clause, language, keyword, listed) for clause in clauses]
    shown = words[:-1] if clauses and clauses[0].name == words[-1] else words
    return " ".join([keyword(" ".join([sentinel, *shown])), *texts])
