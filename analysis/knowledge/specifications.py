"""Reads a statement of what a routine does, and writes it out as Fortran."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

VERBS = ("reads", "writes", "sets", "updates", "scales", "gives", "ordered", "if")
_CLAUSE = re.compile(rf"\s+({'|'.join(VERBS)})\b(?!\()")
_SECTION = re.compile(r"([a-z]\w*)\s*\(")
_SHORTHAND = re.compile(r"(\w+)\(([\w, ]+)\) = (.*)")
_FUNCTIONS = frozenset(("abs", "is", "max", "merge", "min", "mod"))


@dataclass(frozen=True)
class Effect:
    names: str
    """A regular expression."""
    parameters: tuple[str, ...] | None
    """As declared; None for any number."""
    clauses: tuple[tuple[str, str], ...]
    basis: str | None
    """Whose word it is; None for the language's."""
    is_numerical: bool = False
    """The first letter of its name gives the type of its arrays."""

    @property
    def ordered(self) -> bool:
        return any(verb == "ordered" for verb, _ in self.clauses)

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.partition("(")[0].strip() for parameter in self.parameters or ()]


class Line(NamedTuple):
    """Of a model, with what its input or output stands for."""

    text: str
    ordered: bool = False
    overwrites: bool = False


def split_list(text: str) -> list[str]:
    """At the commas outside parentheses."""
    items, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def _closing(text: str, start: int) -> int:
    depth = 0
    for position in range(start, len(text)):
        depth += (text[position] == "(") - (text[position] == ")")
        if not depth:
            return position
    raise ValueError("a parenthesis is not closed")


def parse_effect(text: str, basis: str | None) -> Effect:
    header, *rest = _CLAUSE.split(text)
    header = header.strip()
    opening = next((at for at, c in enumerate(header) if c == "(" and _ends(header, at)), None)
    if not opening:
        raise ValueError("it must start with a routine and its arguments, as in f(x, n)")
    inside = header[opening + 1 : -1].strip()
    parameters = None if inside == "..." else tuple(split_list(inside))
    clauses = tuple(
        (verb, items.strip()) for verb, items in zip(rest[::2], rest[1::2], strict=True)
    )
    if parameters is None and any(verb != "ordered" for verb, _ in clauses):
        raise ValueError("name the arguments in place of the dots")
    return Effect(header[:opening].strip(), parameters, clauses, basis)


def _ends(text: str, opening: int) -> bool:
    return _closing(text, opening) == len(text) - 1


@cache
def built_in() -> tuple[dict[str, tuple[list[str], str]], list[tuple[str, str | None]]]:
    """The shorthands, and each line of effects with its basis."""
    shorthands, lines = {}, []
    basis = None
    for line in (files(__package__) / "routines.txt").read_text().splitlines():
        if shorthand := _SHORTHAND.fullmatch(line):
            shorthands[shorthand[1]] = (split_list(shorthand[2]), shorthand[3])
        elif line.startswith("[the "):
            basis = None if line == "[the language]" else line[1:-1]
        elif line and not line.startswith("#"):
            lines.append((line, basis))
    return shorthands, lines


def expanded(text: str) -> str:
    shorthands = built_in()[0]
    while found := re.search(rf"\b({'|'.join(shorthands)})\(", text):
        end = _closing(text, found.end() - 1)
        names, body = shorthands[found[1]]
        values = dict(zip(names, split_list(text[found.end() : end]), strict=True))
        words = re.split(r"(\w+)", body)
        text = text[: found.start()] + "".join(values.get(w, w) for w in words) + text[end + 1 :]
    return text


def as_fortran(effect: Effect, result_type: str) -> list[Line]:
    """READ stands for a write. An argument that no clause names is read."""
    clauses = dict.fromkeys(VERBS, "")
    for verb, items in effect.clauses:
        clauses[verb] += ", " * bool(clauses[verb]) + items
    names = effect.parameter_names
    listed = ", ".join(clauses[verb] for verb in VERBS[:5])
    named = set(_subjects(listed))
    if strays := named - set(names):
        raise ValueError(f"{min(strays)} is none of its arguments")
    steps = [
        ("write (1, *)", clauses["reads"], False),
        ("write (1, *)", clauses["updates"], False),
        ("if (beta /= 0) write (1, *)", clauses["scales"], False),
        ("read (1, *)", clauses["writes"], False),
        *(("read (1, *)", clauses[verb], True) for verb in ("sets", "updates", "scales")),
    ]
    return [
        Line(f"{result_type} function model({', '.join(names)})"),
        *map(Line, _declarations(effect, f"{listed}, {clauses['if']}, {clauses['gives']}")),
        Line("upper_(k_) = k_ >= 65 .and. k_ <= 90"),
        Line("lower_(one_, two_) = upper_(ichar(two_)) .and. ichar(one_) == ichar(two_) + 32"),
        Line("is(one_, two_) = one_ == two_ .or. lower_(one_, two_) .or. lower_(two_, one_)"),
        Line(f"write (1, *) {', '.join(name for name in names if name not in named)}"),
        Line("print *" * effect.ordered, ordered=True),
        Line(f"if ({clauses['if'] or '.true.'}) then"),
        *(Line(f"{start} {items}", overwrites=is_sure) for start, items, is_sure in steps if items),
        Line("end if"),
        Line(f"model = {clauses['gives']}" * bool(clauses["gives"])),
        Line("end"),
    ]


def _subjects(items: str) -> Iterator[str]:
    for item in split_list(items):
        if item.startswith("("):
            yield from _subjects(split_list(item[1:-1])[0])
        else:
            yield item.partition("(")[0].strip()


def _declarations(effect: Effect, uses: str) -> Iterator[str]:
    arrays = set(_SECTION.findall(uses)) - _FUNCTIONS
    letters = set(re.findall(r"\bis\((\w+)", uses)) | set(re.findall(r"\bis\(\w+, (\w+)", uses))
    bare = set(split_list(uses))
    mentioned = set(
        re.findall(r"\w+", uses + " ".join(p.partition("(")[2] for p in effect.parameters or ()))
    )
    in_subscripts = set(re.findall(r"\w+", " ".join(re.findall(r"\(([^()]*)", uses))))
    yield from ("logical is, upper_, lower_", "character one_, two_", "integer k_")
    for name, declared in zip(effect.parameter_names, effect.parameters or (), strict=True):
        if name in arrays or declared != name:
            yield f"real {declared}" + "(*)" * (declared == name)
        elif name in letters:
            yield f"character {name}"
        elif name in in_subscripts or (name in mentioned and name not in bare):
            yield f"integer {name}"
        else:
            yield f"real {name}"
