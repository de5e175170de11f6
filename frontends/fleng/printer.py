"""Terms and programs as text that reads back to the same thing."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from naraview.frontends.fleng.operators import ARGUMENT_PRIORITY, INFIX, PREFIX, TERM_PRIORITY
from naraview.frontends.fleng.program import Clause, Goal, Program, Signature
from naraview.frontends.fleng.scope import BUILTIN_MODULE
from naraview.frontends.fleng.terms import NIL, List, Number, String, Structure, Term, Variable
from naraview.frontends.fleng.tokens import ESCAPES, SYMBOLS, is_variable

LINE_WIDTH = 140
_SYMBOL = re.compile(SYMBOLS)
_BARE_ATOM = re.compile(rf"(?!\.\Z|.*/\*){SYMBOLS}+|\[\]|!|;")
_ESCAPED = {ord(character): f"\\{letter}" for letter, character in ESCAPES.items()}

# Text to write, or a term with the loosest priority that it may have without brackets.
_Piece = str | tuple[Term, int]


class _End(NamedTuple):
    """Of a compound term, whose text starts at this index of what is written."""

    key: tuple[int, int]
    start: int


def term_text(
    term: Term, *, quoted: bool = True, limit: int | None = None, loosest: int = TERM_PRIORITY
) -> str:
    """Write a term of any depth, cut off with `...` after `limit` characters."""
    written: list[str] = []
    gaps: set[int] = set()  # the blanks that keep two symbols apart
    known: dict[tuple[int, int], slice] = {}  # a part that is shared is spelled once
    length = 0
    pending: list[_Piece | _End] = [(term, loosest)]
    while pending and not (limit and length > limit):
        match pending.pop():
            case str(piece) if piece:
                if written and _SYMBOL.match(piece) and _SYMBOL.match(written[-1][-1]):
                    gaps.add(len(written))
                    written.append(" ")
                    length += 1
                written.append(piece)
                length += len(piece)
            case _End(key, start):
                known[key] = slice(start + (start in gaps), len(written))
            case (part, priority) if (id(part), priority) in known:
                pending.append("".join(written[known[id(part), priority]]))
            case (part, priority):
                if len(pieces := _pieces(part, priority, quoted)) > 1:
                    pending.append(_End((id(part), priority), len(written)))
                pending.extend(reversed(pieces))
    text = "".join(written)
    return f"{text[:limit]}..." if limit and length > limit else text


def _pieces(term: Term, loosest: int, quoted: bool) -> list[_Piece]:
    match term:
        case Variable(name, place, awaited):
            return [f"{'#' * awaited}{name}{place or ''}"]
        case Number(value):
            return [repr(value)]
        case String(value):
            return [_quote(value, '"') if quoted else value]
        case List(items, tail):
            rest: list[_Piece] = [] if tail == NIL else ["|", (tail, ARGUMENT_PRIORITY)]
            return ["[", *_separated(items), *rest, "]"]
    name = atom_text(term.name) if quoted else term.name
    if not term.arguments:
        is_operand = loosest < ARGUMENT_PRIORITY and (term.name in INFIX or term.name in PREFIX)
        return ["(", name, ")"] if is_operand else [name]
    priority, pieces = _operation(term)
    if not pieces:
        return ["'[]'" if name == "[]" else name, "(", *_separated(term.arguments), ")"]
    return ["(", *pieces, ")"] if priority > loosest else pieces


def _operation(term: Structure) -> tuple[int, list[_Piece]]:
    first, last = term.arguments[0], term.arguments[-1]
    if len(term.arguments) == 2 and (operator := INFIX.get(term.name)):
        sign = f" {term.name} " if term.name.isalpha() else term.name
        return operator.priority, [(first, operator.left), sign, (last, operator.right)]
    is_name = isinstance(first, Variable) or (
        isinstance(first, Structure) and not first.arguments and first.name not in INFIX | PREFIX
    )
    if term.signature in (("-", 1), ("+", 1), ("\\", 1)) and is_name:
        return PREFIX[term.name].priority, [term.name, (first, 0)]
    return 0, []


def _separated(terms: Iterable[Term]) -> list[_Piece]:
    pieces: list[_Piece] = []
    for term in terms:
        pieces += [",", (term, ARGUMENT_PRIORITY)]
    return pieces[1:]


def atom_text(name: str) -> str:
    is_word = re.fullmatch(r"[^\W\d]\w*", name) and not is_variable(name)
    return name if is_word or _BARE_ATOM.fullmatch(name) else _quote(name, "'")


def _quote(text: str, quote: str) -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, f"\\{quote}").translate(_ESCAPED)
    return f"{quote}{escaped}{quote}"


def goal_text(goal: Goal, defined: Collection[Signature] = ()) -> str:
    """`defined` are the program's predicates, which hide built-ins of the same name."""
    if goal.inline:
        return " = ".join(term_text(side, loosest=INFIX["="].left) for side in goal.arguments)
    hidden = goal.builtin and goal.signature in defined
    module, _, name = (f"{BUILTIN_MODULE}:{goal.name}" if hidden else goal.name).partition(":")
    text = f"{atom_text(module)}:{atom_text(name)}" if module and name else atom_text(goal.name)
    arguments = ",".join(term_text(term, loosest=ARGUMENT_PRIORITY) for term in goal.arguments)
    return f"{text}{f'({arguments})' if arguments else ''}{goal.place or ''}"


def clause_text(
    clause: Clause, defined: Collection[Signature] = (), width: int = LINE_WIDTH
) -> str:
    uses = Counter(v.name for v in (*clause.given_variables(), *clause.body_variables()))
    clause = clause.map_variables(lambda variable: _anonymous(variable, uses[variable.name]))
    head = goal_text(clause.head)
    guard = ", ".join(term_text(test, loosest=ARGUMENT_PRIORITY) for test in clause.guard)
    goals = [goal_text(goal, defined) for goal in clause.body] or ["true"]
    opening = f"{head} :- {guard} |" if guard else f"{head} :-"
    text = f"{opening} {', '.join(goals)}."
    if len(text) > width:
        text = f"{opening}\n    " + ",\n    ".join(goals) + "."
    return f"otherwise.\n{text}" if clause.otherwise else text


def _anonymous(variable: Variable, uses: int) -> Variable:
    unnamed = uses == 1 and re.fullmatch(r"_\d+", variable.name)
    return Variable("_", variable.place, variable.awaited) if unnamed else variable


def program_text(program: Program, width: int = LINE_WIDTH) -> str:
    paragraphs = (
        "\n".join(clause_text(clause, program.predicates, width) for clause in clauses)
        for clauses in program.predicates.values()
    )
    return "\n\n".join(paragraphs) + "\n"
