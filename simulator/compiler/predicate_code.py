"""A predicate's clauses, behind a table that skips those which its key argument rules out."""

from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import List, Structure, Term, Variable, variables
from naraview.simulator.compiler.clause_code import ClauseCode, PredicateBits
from naraview.simulator.compiler.image import Image
from naraview.simulator.core import layout as op


def append_predicate(image: Image, members: list[tuple[int, int]], given: dict[str, int]) -> None:
    """`members` are the number and the first site of each clause."""
    code, clauses = image.code, [image.clauses[number] for number, _ in members]
    entry, key = len(code), _key(clauses)
    code += [0] * op.PREDICATE_WORDS
    bits, starts = PredicateBits(key), []
    for number, site in members:
        starts.append(len(code))
        ClauseCode(image, bits, given).append(number, site)
    end = len(code)
    code.append(op.NO_CLAUSE)
    register, targets = op.NO_KEY, [starts[0]] * (op.HOOKS + 1)
    if key is not None:
        register, targets = op.FIRST_ARGUMENT + 2 * key, [end] * (op.HOOKS + 1)
        for clause, start in reversed(list(zip(clauses, starts, strict=True))):
            for tag in _tags(clause.head.arguments[key]):
                targets[tag] = start
        if not all(_tests_only(clause, key) for clause in clauses):
            targets[op.HOOKS] = starts[0]  # there may be more to wait for, or a mismatch
    code[entry : entry + op.PREDICATE_WORDS] = members[-1][0], register, *targets
    image.longest_predicate = max(image.longest_predicate, len(code) - entry)


def append_undefined(image: Image, caller: int) -> int:
    entry = len(image.code)
    end = entry + op.PREDICATE_WORDS
    image.code += [caller, op.NO_KEY, *[end] * (op.HOOKS + 1), op.NO_CLAUSE]
    return entry


def _key(clauses: list[Clause]) -> int | None:
    """The first argument that a clause tests, if all of them test it."""
    for index, terms in enumerate(zip(*(each.head.arguments for each in clauses), strict=True)):
        if any(not isinstance(term, Variable) for term in terms):
            return None if any(isinstance(term, Variable) for term in terms) else index
    return None


def _tags(pattern: Term) -> tuple[int, ...]:
    if isinstance(pattern, List):
        return (op.LIST,)
    if isinstance(pattern, Structure) and pattern.arguments:
        return (op.STRUCTURE,)
    return op.INTEGER, op.ATOM, op.FLOAT, op.LARGE


def _tests_only(clause: Clause, key: int) -> bool:
    others = [term for index, term in enumerate(clause.head.arguments) if index != key]
    names = [variable.name for variable in variables(clause.head.arguments)]
    plain = all(isinstance(term, Variable) and not term.awaited for term in others)
    return plain and not clause.guard and len(set(names)) == len(names)
