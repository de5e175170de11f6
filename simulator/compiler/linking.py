"""A program, the library and a goal, to one image."""

from collections.abc import Iterable
from dataclasses import replace

from naraview.errors import NaraViewError, UsageError
from naraview.frontends.fleng.program import Clause, Goal, Program, describe
from naraview.frontends.fleng.reader import input_clause, library, parse_goal
from naraview.frontends.fleng.terms import LOCAL, SourceError
from naraview.simulator.compiler.image import Image
from naraview.simulator.compiler.predicate_code import append_predicate, append_undefined
from naraview.simulator.core import layout as op

MAX_SITES = 65_000


def link(program: Program, goal: str, input_text: str = "") -> Image:
    """The program's clauses come first, in order; its goals follow the one that starts the run."""
    query = _query(program, goal)
    shipped = [*library().clauses, input_clause(input_text)]
    needed = _reached([*program.clauses, *query], Program(tuple(shipped)), program)
    clauses = [*program.clauses, *map(_kept_local, (*query, *needed))]
    first = len(program.clauses)
    sites = [(first, query[0].head)]
    sites += [(number, goal) for number, clause in enumerate(clauses) for goal in clause.body]
    if max(len(sites), len(clauses)) > MAX_SITES:
        raise NaraViewError(f"the program has more than {MAX_SITES:,} clauses or goals")
    image = Image(clauses, sites)
    for variable in query[0].body_variables():
        written = variable.span and not variable.name.startswith("_")
        if written and variable.name not in image.answers:
            image.answers[variable.name] = image.static(op.VARIABLE, (op.UNBOUND, 0))
    _assemble(image, first)
    return image


def _query(program: Program, goal: str) -> list[Clause]:
    try:
        query = parse_goal(goal, program)
    except SourceError as error:
        raise UsageError(f"cannot read the goal {goal}: {error.problems[0].message}") from error
    known = {*program.predicates, *library().predicates, *(c.head.signature for c in query)}
    for call in query[0].body:
        if not call.builtin and call.signature not in known:
            alike = [each for each in program.predicates if each[0] == call.name]
            offered = ", ".join(map(describe, (alike or list(program.predicates))[:5]))
            raise UsageError(
                f"the program does not define {describe(call.signature)}; "
                f"give a goal with --goal, for one of {offered}"
            )
    return query


def _reached(roots: Iterable[Clause], shipped: Program, program: Program) -> list[Clause]:
    unused = {
        key: each for key, each in shipped.predicates.items() if key not in program.predicates
    }
    found = list(roots)
    count = len(found)
    for clause in found:
        for goal in clause.body:
            found += unused.pop(goal.signature, ()) if not goal.builtin else ()
    return found[count:]


def _kept_local(clause: Clause) -> Clause:
    bare = clause.unannotated()
    return replace(bare, body=tuple(replace(goal, place=LOCAL) for goal in bare.body))


def _assemble(image: Image, query: int) -> None:
    code = image.code
    code += [0] * (op.SITE_WORDS * len(image.sites))
    members: dict[tuple[str, int], list[tuple[int, int]]] = {}
    site = 1
    for number, clause in enumerate(image.clauses):
        members.setdefault(clause.head.signature, []).append((number, site))
        site += len(clause.body)
    entries = {}
    for signature, clauses in members.items():
        entries[signature] = len(code)
        append_predicate(image, clauses, image.answers if clauses[0][0] == query else {})
    for site, (owner, goal) in enumerate(image.sites):
        if not goal.builtin and goal.signature not in entries:
            entries[goal.signature] = append_undefined(image, owner)
        entry = _builtin_entry(goal) if goal.builtin else entries[goal.signature]
        row = site * op.SITE_WORDS
        code[row : row + op.SITE_WORDS] = entry, len(goal.arguments), owner


def _builtin_entry(goal: Goal) -> int:
    return 0 if goal.inline else -1 - op.FUNCTIONS.index(goal.name)
