"""A maximum or minimum with its place: each thread searches its share, and the best one wins."""

from collections.abc import Iterator

from naraview.analysis.idioms.searches import Search, search_of
from naraview.frontends import ir
from naraview.transforms.dialect import Comparison, nested
from naraview.transforms.edits import Refusal
from naraview.transforms.parallel.conditions import may_start_as_nan
from naraview.transforms.parallel.directive_code import DirectiveCode, construct
from naraview.transforms.subtrees import is_declared_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, integer_kind
from naraview.transforms.whole_copies import check_whole


def searches_in(loop: TargetLoop) -> Iterator[Search]:
    """Those whose variables the loop uses for nothing else."""
    for statement in ir.walk(loop.statement.body):
        if isinstance(statement, ir.If) and (found := search_of(statement)):
            search, tested = found
            own = {tested, *(each.target for each in search.kept)}
            if all(ref in own for ref in loop.all_references if ref.symbol in search.symbols):
                is_outer = not any(is_declared_in(loop.node.span, s) for s in search.symbols)
                if is_outer and not any(map(loop.is_hidden, search.symbols)):
                    yield search


def merge(search: Search, code: DirectiveCode) -> None:
    loop, dialect = code.loop, code.loop.dialect
    step, index = loop.range.step.value, loop.index
    if not step or ir.Trait.ADDRESS in index.traits:
        raise Refusal(f"it is not known which of two iterations at line {loop.node.line} is first")
    for symbol in search.symbols:
        check_whole(loop, symbol)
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
            raise Refusal(
                f"the index '{index.name}' is unsigned, so no value of it can mean 'not found'"
            )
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


def merge_extreme(name: str, like: ir.Symbol, operator: str, code: DirectiveCode) -> None:
    """A maximum or minimum alone, for which each thread starts from its value before the loop."""
    loop, dialect = code.loop, code.loop.dialect
    joint = dialect.fresh_name(name, "all")
    code.edits.append(dialect.scalar(joint, like))
    code.before += dialect.assign(joint, name)
    code.after += dialect.assign(name, joint)
    wins = [dialect.compare(name, ">" if operator == "max" else "<", Term.named(joint))]
    if not may_start_as_nan(loop, like):  # then its updates replace a NaN
        wins.append(dialect.compare(joint, "/=", Term.named(joint)))
    start, end = construct(loop, "critical")
    taken = nested(dialect.when(dialect.any_of(wins)), dialect.assign(joint, name))
    code.team_end += [*start, *taken, *end]
    code.team_copies.append(name)
