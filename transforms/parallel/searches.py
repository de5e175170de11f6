"""A maximum or minimum with its place: each thread searches its share, and the best one wins."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.idioms.updates import same_value
from naraview.frontends import ir
from naraview.transforms.dialect import Comparison, nested
from naraview.transforms.edits import Refusal
from naraview.transforms.parallel.directive_code import DirectiveCode, construct
from naraview.transforms.subtrees import is_declared_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, integer_kind

_PLAIN = ir.Trait.UNSIGNED | ir.Trait.INTENT_IN | ir.Trait.INTENT_OUT


class Search(NamedTuple):
    """As in `if (e > best) { best = e; at = i; }`."""

    best: ir.Symbol
    better: Comparison
    keeps_first: bool
    """Of equal values."""
    kept: tuple[ir.Assign, ...]

    @property
    def symbols(self) -> list[ir.Symbol]:
        return [each.target.symbol for each in self.kept]


def searches_in(loop: TargetLoop) -> Iterator[Search]:
    """Those whose variables the loop uses for nothing else."""
    for statement in ir.walk(loop.statement.body):
        if isinstance(statement, ir.If) and (found := _search(statement)):
            search, tested = found
            own = {tested, *(each.target for each in search.kept)}
            if all(ref in own for ref in loop.all_references if ref.symbol in search.symbols):
                is_outer = not any(is_declared_in(loop.node.span, s) for s in search.symbols)
                if is_outer and not any(map(loop.is_hidden, search.symbols)):
                    yield search


def _search(statement: ir.If) -> tuple[Search, ir.Ref] | None:
    test, body = statement.arms[0].condition, statement.arms[0].body
    kept = tuple(each for each in body if isinstance(each, ir.Assign) and _is_scalar(each.target))
    if statement.arms[1:] or statement.otherwise or not 1 < len(body) == len(kept):
        return None
    if not (isinstance(test, ir.Operation) and test.operator in ("<", "<=", ">", ">=")):
        return None
    if any(each.label for each in kept) or len({each.target.symbol for each in kept}) < len(kept):
        return None
    for place, tested in enumerate(test.operands):
        for each in kept:
            is_update = same_value(test.operands[1 - place], each.value) and _keeps_value(each)
            if isinstance(tested, ir.Ref) and tested.symbol is each.target.symbol and is_update:
                better: Comparison = ">" if (test.operator[0] == ">") == bool(place) else "<"
                return Search(tested.symbol, better, "=" not in test.operator, kept), tested
    return None


def _is_scalar(ref: ir.Ref) -> bool:
    symbol = ref.symbol
    is_number = symbol.type in (ir.Type.INTEGER, ir.Type.REAL, ir.Type.LOGICAL)
    is_whole = not (symbol.dimensions or symbol.parent or symbol.placement or ref.part)
    return is_number and is_whole and ref.span.exact and not symbol.traits & ~_PLAIN


def _keeps_value(update: ir.Assign) -> bool:
    """A value that is rounded as it is stored would compare otherwise in another order."""
    best, value = update.target.symbol, update.value
    parts = ir.subexpressions(value)
    widths = (
        p.symbol.element_bytes for p in parts if isinstance(p, ir.Ref) and p.type is best.type
    )
    if (best.element_bytes or 0) < 8 and any(map(_may_widen, parts)):
        return False
    return value.type is best.type and all((w or 16) <= (best.element_bytes or 0) for w in widths)


def _may_widen(part: ir.Expr) -> bool:
    """As a real constant does in C, or a function of another precision."""
    is_c = part.span is not None and part.span.file.language == "c"
    name = getattr(part, "name", "")
    if part.type is not ir.Type.REAL or isinstance(part, ir.Ref | ir.Operation):
        return False
    if isinstance(part, ir.Constant):
        text = part.span.text.lower() if part.span else ""
        return not (text.endswith("f") if is_c else re.fullmatch(r"[\d.e+-]+", text))
    return name not in ("abs", "c fabs", "c fabsf") and (is_c or name in ("dble", "real", "dprod"))


def merge(search: Search, code: DirectiveCode) -> None:
    loop, dialect = code.loop, code.loop.dialect
    step, index = loop.range.step.value, loop.index
    if not step or ir.Trait.ADDRESS in index.traits:
        raise Refusal(f"it is not known which of two iterations at line {loop.node.line} is first")
    like = {dialect.name_of(symbol): symbol for symbol in search.symbols}
    places = (
        each.target.symbol
        for each in search.kept
        if isinstance(each.value, ir.Ref) and each.value.symbol is index and search.keeps_first
        if integer_kind(each.target.symbol) == integer_kind(index)
    )
    place = next(map(dialect.name_of, places), "")
    outputs = list(like)
    if not place:  # it starts before the first iteration
        if ir.Trait.UNSIGNED in index.traits:
            raise Refusal(f"the index '{index.name}' is unsigned, so nothing lies before its start")
        loop.check_room(loop.stride)
        loop.check_visible(loop.range.index)
        like[place := dialect.fresh_name(search.best.name, "at")] = index
        code.edits.append(dialect.scalar(place, index))
        code.edits.append(dialect.below(search.kept[-1], dialect.assign(place, loop.range.index)))
        code.before += dialect.assign(place, loop.range.start - step)
    joint = {name: dialect.fresh_name(name, "all") for name in like}
    code.edits += [dialect.scalar(joint[name], symbol) for name, symbol in like.items()]
    code.before += [line for name in like for line in dialect.assign(joint[name], name)]
    code.after += [line for name in outputs for line in dialect.assign(name, joint[name])]

    def compared(name: str, comparison: Comparison) -> str:
        return dialect.compare(name, comparison, Term.named(joint[name]))

    best = dialect.name_of(search.best)
    is_nearer = compared(place, "<" if search.keeps_first == (step > 0) else ">")
    tie = dialect.all_of([compared(best, "=="), is_nearer])
    wins = dialect.when(dialect.any_of([compared(best, search.better), tie]))
    start, end = construct(loop, "critical")
    taken = [line for name in like for line in dialect.assign(joint[name], name)]
    code.team_end += [*start, *nested(wins, taken), *end]
    code.team_copies += like
    code.clauses.schedule = ("static",)  # each thread meets its iterations in their order
