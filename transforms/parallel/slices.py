"""A test, just before a loop, that each iteration's slice of an array lies after the last one's."""

import re

from naraview.analysis.guards.slices import Slice, slices_of
from naraview.transforms.dialect import nested
from naraview.transforms.parallel.directive_code import DirectiveCode
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term


def tested_slices(loop: TargetLoop) -> tuple[Slice, ...]:
    run = loop.analysis.summaries.run(loop.node.routine)
    found = slices_of(run, run.loops[loop.node])
    texts = (loop.dialect.syntax.text(end) for each in found for end in each.written)
    return () if any(map(loop.hidden_names, texts)) else tuple(found)


def guard_slices(tested: Slice, code: DirectiveCode) -> None:
    loop, dialect = code.loop, code.loop.dialect
    stem = re.findall(r"[A-Za-z]\w*", tested.array.name)[-1]
    top, count = (dialect.fresh_name(stem, end) for end in ("high", "repeats"))
    start, end = map(dialect.syntax.text, tested.written)
    is_early = dialect.when(dialect.compare(start, "<", Term.named(top)))
    is_further = dialect.when(dialect.compare(end, ">", Term.named(top)))
    body = nested(is_early, dialect.assign(count, "1")) + nested(
        is_further, dialect.assign(top, end)
    )
    code.edits += [dialect.scalar(name, None) for name in (top, count)]
    code.first += [
        *(line for name in (top, count) for line in dialect.assign(name, "0")),
        *nested(dialect.repeat(loop.range), body),
    ]
    code.clauses.conditions.append(dialect.compare(count, "==", Term(0)))
