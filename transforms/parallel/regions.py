"""One parallel region around neighbouring loops, so that threads are started once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from naraview.frontends import ir
from naraview.transforms.clauses import Clauses
from naraview.transforms.edits import Edit, Refusal, Untidy
from naraview.transforms.macros import WORD
from naraview.transforms.parallel.cost import SizeTest
from naraview.transforms.parallel.directive_code import DirectiveCode, construct
from naraview.transforms.steps.legality import indices_in
from naraview.transforms.terms import symbols_in


class Member(NamedTuple):
    """A loop whose directive needs nothing but clauses."""

    code: DirectiveCode
    test: SizeTest | None


def runs_of(members: Sequence[Member]) -> Iterator[list[Member]]:
    """Those that can share a region, of loops in the order of the source."""
    run: list[Member] = []
    for member in members:
        if run and not _follows(run, member):
            yield run
            run = []
        run.append(member)
    yield from [run] * bool(run)


def region(run: Sequence[Member], is_sized: bool) -> list[Edit] | None:
    """None where the layout has no room for it. Threads start if they pay for any of the loops."""
    first, edits = run[0].code, list[Edit]()
    loop, dialect = first.loop, first.loop.dialect
    sized = [dialect.any_of(tests)] if is_sized and (tests := _size_tests(run)) else []
    team = Clauses(conditions=first.clauses.conditions + sized).listed(dialect.all_of)
    try:
        start, end = construct(loop, "parallel", team)
        for code in (each.code for each in run):
            own = replace(code.clauses, conditions=[]).listed(dialect.all_of, dialect.keyword)
            opening, closing = construct(loop, "do", own)
            before, after = start * (code is first), end * (code is run[-1].code)
            edits += dialect.around(code.loop.node, before + opening, closing + after)
    except (Refusal, Untidy):
        return None
    return edits


def _size_tests(run: Sequence[Member]) -> list[str]:
    """Among loops whose sizes share a variable, the one with the most work speaks for all."""
    tests: list[str] = []
    seen: set[ir.Symbol] = set()
    for _, test in sorted(run, key=lambda m: -m.code.loop.analysis.work_of(m.code.loop.node)):
        if not test:
            return []
        tests += [test.condition] * seen.isdisjoint(test.sizes)
        seen |= test.sizes
    return tests


def _follows(run: Sequence[Member], member: Member) -> bool:
    last, loop = run[-1].code, member.code.loop
    if last.loop.node.parent is not loop.node.parent:
        return False
    if last.clauses.conditions != member.code.clauses.conditions:
        return False
    if loop.statement.label or not loop.dialect.adjacent(last.loop.node, loop.node):
        return False
    earlier = [each.code.loop for each in run]
    tests = [*member.code.clauses.conditions, member.test.condition if member.test else ""]
    words = {word.lower() for word in WORD.findall(" ".join(tests))}
    for each in earlier:  # the tests move ahead of them
        changed = (s for s, touched in each.touched.items() if touched.written)
        if any(each.name_of(s).lower() in words and not _is_data(s) for s in changed):
            return False
    codes = [*(each.code for each in run), member.code]
    indices = {index for each in codes for index in (each.loop.index, *indices_in(each.loop))}
    return all(_is_own(code, symbol) for code in codes for symbol in indices & _used(code))


def _is_data(symbol: ir.Symbol) -> bool:
    """A guard may name an array for its address, but reads no real from it."""
    return bool(symbol.dimensions) and symbol.type is ir.Type.REAL


def _used(code: DirectiveCode) -> set[ir.Symbol]:
    return {*code.loop.touched, *symbols_in(*code.loop.node.expressions)}


def _is_own(code: DirectiveCode, index: ir.Symbol) -> bool:
    """Fortran's `parallel` would hide the shared variable of that name."""
    loop = code.loop
    return (
        index is loop.index
        or loop.declares(index)
        or (loop.dialect.name_of(index) in code.clauses.private)
    )
