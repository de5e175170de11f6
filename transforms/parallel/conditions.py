"""What a directive's `if` clause tests, and what keeps the loop right when that test fails."""

import re
from functools import lru_cache

from naraview.analysis.dependence.naming import part_text
from naraview.analysis.idioms.updates import nan_keeper, updates_in
from naraview.analysis.judging.switches import Switches
from naraview.analysis.variables import is_global
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import Span
from naraview.transforms.edits import Refusal
from naraview.transforms.macros import code_in
from naraview.transforms.target_loop import TargetLoop

_INFINITY = re.compile(
    r"\b(?:INFINITY\b|HUGE_VAL|__builtin_(?:inf|huge_val)|(?i:ieee_\w+tive_inf))|/\s*0\.0*f?(?![\w.])"
)


def conditions_of(loop: TargetLoop) -> list[str]:
    dialect, tests = loop.dialect, list[str]()
    for guard in filter(None, (r.expression for r, _ in loop.each_remedy if r.kind == "guard")):
        earlier = dialect.before_reading(guard, loop.node)
        tests += [loop.runs] if earlier else []  # otherwise a pointer may hold anything
        tests += [*earlier, dialect.syntax.text(guard)]
    return list(dict.fromkeys([*tests, *_switches(loop)]))


def switched_variables(loop: TargetLoop) -> set[ir.Symbol]:
    """The temporaries that may stop being so. On one thread, copying them in and out mends that."""
    found = set()
    for switch, statements in _switches(loop).items():
        for remedy, symbol in loop.each_remedy:
            if symbol and _may_upset(list(ir.walk(statements)), symbol, remedy):
                if remedy.kind in ("reduction", "induction"):
                    raise Refusal(f"'{symbol.name}' would go wrong once {switch} no longer holds")
                found.add(symbol)
    return found


def has_only_separate_switches(loop: TargetLoop) -> bool:
    """Whether it has switches, and each decides only assignments that nothing else there sees."""
    decided = [each for statements in _switches(loop).values() for each in statements]
    for each in decided:
        if not isinstance(each, ir.If) or each.arms[1:] or each.otherwise:
            return False
        body = [one for one in each.arms[0].body if isinstance(one, ir.Assign)]
        parts = set(ir.subexpressions(*(e for one in body for e in ir.expressions_of(one))))
        written = {one.target.symbol.root for one in body}
        if len(body) < len(each.arms[0].body) or any(isinstance(p, ir.Call) for p in parts):
            return False
        if any(ref.symbol.root in written and ref not in parts for ref in loop.all_references):
            return False
        if any(map(loop.is_hidden, written)):
            return False
    return bool(decided)


def may_start_as_nan(loop: TargetLoop, symbol: ir.Symbol) -> bool:
    """Of a real maximum that tests alone update. `fmax` and Fortran's MAX may drop a NaN."""
    if symbol.type is not ir.Type.REAL or not any(
        ref.symbol is symbol and (isinstance(each, ir.If) or nan_keeper(each) is ref)
        for each in ir.walk(loop.statement.body)
        for ref in updates_in(each)
    ):
        return False
    return _has_open_start(loop, symbol)


def may_end_as_nan(loop: TargetLoop, symbol: ir.Symbol) -> bool:
    """C's `fmax` keeps a NaN only if all its values are NaNs. Fortran leaves that open."""
    is_fmax = symbol.is_c and symbol.type is ir.Type.REAL and not may_start_as_nan(loop, symbol)
    return is_fmax and _has_open_start(loop, symbol)


def may_stay_infinite(loop: TargetLoop, symbol: ir.Symbol, is_part: bool = False) -> bool:
    """Of a real maximum. `reduction` would make it finite, except with gcc and gfortran."""
    is_number = symbol.type is ir.Type.REAL and (is_part or not symbol.dimensions)
    return is_number and _has_infinities(loop.analysis.project) and _has_open_start(loop, symbol)


@lru_cache(maxsize=2)
def _has_infinities(project: Project) -> bool:
    whole = (Span(file, 0, len(file.text)) for file in project.files.values())
    return any(_INFINITY.search(code_in(span)) for span in whole)


def _has_open_start(loop: TargetLoop, symbol: ir.Symbol) -> bool:
    bodies = (body for each in ir.walk(loop.node.routine.body) for body in ir.bodies_of(each))
    body = next(each for each in (loop.node.routine.body, *bodies) if loop.statement in each)
    for earlier in reversed(body[: body.index(loop.statement) + 1]):
        if isinstance(earlier, ir.Assign) and earlier.target.symbol is symbol:
            if earlier.target.subscripts and not earlier.target.whole:
                break
            parts = ir.subexpressions(earlier.value)
            return not all(
                isinstance(p, ir.Constant) or getattr(p, "operator", "") == "neg" for p in parts
            )
        is_plain = isinstance(earlier, ir.Assign | ir.Declare) or earlier is loop.statement
        if earlier.label or not is_plain:
            break
    return True


def _switches(loop: TargetLoop) -> dict[str, tuple[ir.Statement, ...]]:
    """Those that can be tested before the loop, with the statements that they decide."""
    run = loop.analysis.summaries.run(loop.node.routine)
    return {
        switch: tuple(test.statement for test in tests if test.statement)
        for switch, tests in Switches(run, run.loops[loop.node]).tests().items()
        if not (loop.covers_switches or loop.hidden_names(switch) or loop.names_index(switch))
    }


def _may_upset(statements: list[ir.Statement], symbol: ir.Symbol, remedy: Remedy) -> bool:
    """Whether it matters to a remedy which of these statements run."""
    parts = list(ir.subexpressions(*(e for each in statements for e in ir.expressions_of(each))))
    refs = {part for part in parts if isinstance(part, ir.Ref) and part.symbol.root is symbol}
    calls = [part for part in parts if isinstance(part, ir.Call)]
    if calls and is_global(symbol):
        return True
    if remedy.kind == "reduction":
        return not refs <= {
            ref
            for each in statements
            for ref, operator in updates_in(each).items()
            if operator == remedy.operator and remedy.part in (None, part_text(ref))
        }
    if remedy.kind == "induction":  # which may be read anywhere
        given = {argument for call in calls for argument in call.arguments}
        given.update(each.target for each in statements if isinstance(each, ir.Assign))
        given.update(
            ref for each in statements if isinstance(each, ir.Transfer) for ref in each.writes
        )
        refs &= given
    return bool(refs) or any(isinstance(each, ir.Jump) for each in statements)
