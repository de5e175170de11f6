"""Arrays on a stack that other builds may size otherwise."""

import re
from collections import Counter
from functools import lru_cache

from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.transforms.choices import REAL, choices_of
from naraview.transforms.edits import Refusal, lines_of
from naraview.transforms.macros import WORD, code_in, constants_in, macros_of
from naraview.transforms.pinning import value_of
from naraview.transforms.target_loop import TargetLoop

_MOST_COPIED = 2**20
"""Bytes, for a thread's stack."""
_INTEGERS = re.compile(r"(?m)^[ \t]*integer\b(?:[^!\n]*::)?((?:&[^\n]*\n|\n {5}[^\s0]|[^!\n])*)")
_DECLARED = re.compile(r"(?:^|,)[\s&]*(\w+)")


def may_grow(project: Project, array: ir.Symbol) -> bool:
    return bool(_sizes_of(project, array) or choosing_bounds(project, array))


def choosing_bounds(project: Project, array: ir.Symbol) -> set[str]:
    """The macros that pick a named constant in its declared bounds."""
    chosen = choices_of(project).chosen
    return set().union(*(chosen.get(word.lower(), ()) for word in _words_in(project, array)))


def largest_sizes(loop: TargetLoop, callees: set[ir.Routine]) -> list[str]:
    """Tests that the threads' copies of arrays still fit their stacks."""
    project = loop.analysis.project
    arrays = [each for each in on_stacks(loop, callees) if _sizes_of(project, each)]
    size = sum(loop.dialect.bytes_of(each) or 0 for each in arrays)
    values = size and project.macros_at(loop.node.span.file, loop.node.span.start)
    if not values:
        return []
    factors = (len(each.dimensions) + _bounds_text(project, each).count("*") for each in arrays)
    growth = max(1, _MOST_COPIED / size) ** (1 / max(factors))
    names = sorted({name for each in arrays for name in _sizes_of(project, each)})
    given = {name: value_of(values.get(name, "")) for name in names}
    return [f"{name}+0 <= {int(n * growth)}" for name, n in given.items() if n]


def check_savable(project: Project, routine: ir.Routine, array: ir.Symbol) -> None:
    if "recursive" in macros_of(project).prefixes_of(routine):
        raise Refusal("another build makes the routine RECURSIVE")
    if any(word.lower() in _variable_elsewhere(project) for word in _words_in(project, array)):
        raise Refusal("another build sizes it at run time")


def on_stacks(loop: TargetLoop, callees: set[ir.Routine]) -> list[ir.Symbol]:
    """The arrays of which each thread has its own."""
    own = (s for r in callees for s in r.symbols.values() if s.storage is ir.Storage.LOCAL)
    return [each for each in (*loop.remedies, *own) if each.dimensions and not each.parent]


def _sizes_of(project: Project, array: ir.Symbol) -> set[str]:
    """The macros in its declared bounds that other builds may make larger."""
    sizes, bodies = _words_in(project, array) & choices_of(project).sizes, macros_of(project).bodies
    return {name for name in sizes if not any(map(REAL.search, bodies[name]))}


def _words_in(project: Project, array: ir.Symbol) -> set[str]:
    """Those behind its declared bounds."""
    choices, macros = choices_of(project), macros_of(project)
    if not ((choices.sizes or choices.chosen) and array.dimensions):
        return set()
    bounds = WORD.findall(_bounds_text(project, array))
    return macros.words_behind(bounds) | macros.words_in_constants(bounds)


def _bounds_text(project: Project, array: ir.Symbol) -> str:
    text = code_in(lines_of(project.current(array.declared))) if array.declared else ""
    shape = re.search(
        rf"(?i)\b{re.escape(array.name)}\s*((?:\[[^]]*\]\s*)+|\([^=]*?\)(?=\s*(?:,|$|!)))", text
    )
    return shape[1] if shape else text.partition("::")[0]


@lru_cache(maxsize=2)
def _variable_elsewhere(project: Project) -> set[str]:
    """The named constants of one branch that another declares as variables."""
    found = set[str]()
    for each in macros_of(project).conditionals:
        constants = Counter(name for name, _ in constants_in(each.span))
        lists = _INTEGERS.findall(each.span.text.lower()) if constants else ()
        declared = Counter(name for text in lists for name in _DECLARED.findall(text))
        found.update(name for name in constants if declared[name] > constants[name])
    return found
