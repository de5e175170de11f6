"""Updates of an array at places that data decide: by a copy for each thread, or atomically."""

import re
from typing import NamedTuple

from naraview.analysis.dependence.naming import part_text
from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.idioms.updates import updates_in
from naraview.frontends import ir
from naraview.transforms.dialect import Comparison
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.cost import ATOMIC, has_constant_range
from naraview.transforms.parallel.directive_code import construct
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, element_count, is_harmless

_LARGEST_COPY = 2**17
"""Elements. More fit neither a stack nor a cache."""
_WIDEST_ATOMIC = 8
"""Bytes."""
_LARGEST_SECTION = 30_000
_IN_PLACE = re.compile(r"[^=]*(?:[-+*|&^]=[^=]*|\+\+\s*;)|\+\+[^=]*")


class Section(NamedTuple):
    text: str
    conditions: list[str]
    """That it is not empty, and fits a stack."""


def swept_section(loop: TargetLoop, array: ir.Symbol) -> Section | None:
    """Of memory behind a C pointer, if each iteration updates all of one range, as `y[j]` does."""
    refs = [ref for ref in loop.all_references if ref.symbol.root is array]
    if not (array.is_c and ir.Trait.POINTEE in array.traits and refs) or loop.is_hidden(array):
        return None
    for node in (each for each in loop.node.children if each.counter):
        try:
            inner = loop.of(node)
            over, bounds = inner.range, ir.counter_expressions(inner.counter)[1:]
            inner.check_no_exit()
        except Refusal:
            continue
        own = [each for each in inner.statement.body if isinstance(each, ir.Assign)]
        spelling = f"{array.name}[{over.index}]"
        if (
            over.step.value == 1
            and over.start == Term(0)
            and set(refs) <= {ref for each in own for ref in updates_in(each)}
            and all(ref.span.exact and part_text(ref) == spelling for ref in refs)
            and not (
                loop.crossing_jump()
                or inner.crossing_jump()
                or loop.hidden_names(spelling) - {str(over.index)}
            )
            and not any(loop.analysis.ordering.may_change([loop.node], each) for each in bounds)
            and all(is_harmless(each, loop.range.symbols) for each in bounds)
        ):
            sizes: list[tuple[Comparison, int]] = [(">", 0), ("<=", _LARGEST_SECTION)]
            tests = [loop.dialect.compare(over.trips, sign, Term(size)) for sign, size in sizes]
            return Section(f"{array.name}[:{over.trips}]", [loop.runs, *tests])
    return None


def is_costly_to_copy(loop: TargetLoop, array: ir.Symbol) -> bool:
    if array.traits & (ir.Trait.ASSUMED_SIZE | ir.Trait.POINTEE):
        return True
    count, work = element_count(array), loop.analysis.work
    if count is None:
        return array.is_c  # Fortran's copies can lie on the heap
    if has_constant_range(loop.statement) and not (array.is_c and count > _LARGEST_COPY):
        is_flat = len(loop.node.loops()) == 1
        return is_flat and count > max(_LARGEST_COPY, work.trips(loop.statement) * ATOMIC / 4)
    return count > _LARGEST_COPY


def atomic_updates(loop: TargetLoop, array: ir.Symbol) -> dict[ir.Statement, Edit]:
    edits: dict[ir.Statement, Edit] = {}
    refs = {ref for ref in loop.all_references if array in (ref.symbol, ref.symbol.root)}
    for each in ir.walk(loop.statement.body):
        if isinstance(each, ir.Assign) and each.target in refs and _is_simple(each):
            edits[each] = loop.dialect.above(each, construct(loop, "atomic")[0])
            refs -= updates_in(each).keys()
    if refs or loop.is_hidden(array):
        line = min((ref.span.line for ref in refs), default=loop.node.line)
        raise Refusal(
            f"no clause can copy '{array.name}', and `atomic` cannot hold its update at line {line}"
        )
    return edits


def atomic_writes(loop: TargetLoop, array: ir.Symbol) -> dict[ir.Statement, Edit]:
    """For an array in which the loop only stores one constant."""
    stores = (each for each in ir.walk(loop.statement.body) if isinstance(each, ir.Assign))
    marks = [each for each in stores if each.target.symbol is array]
    for each in marks:
        target = re.escape(each.target.span.text)
        if not (each.span.exact and re.fullmatch(rf"{target}\s*=[^=,]*", each.span.text)):
            raise Refusal(f"the store at line {each.span.line} needs a statement of its own")
    directive = construct(loop, "atomic write")[0]
    return {each: loop.dialect.above(each, directive) for each in marks}


def atomic_flags(loop: TargetLoop, array: ir.Symbol) -> dict[ir.Statement, Edit]:
    """clang cannot compile a reduction on an array of _Bool."""
    edits = atomic_writes(loop, array)
    if loop.is_hidden(array) or sum(r.symbol is array for r in loop.all_references) > len(edits):
        raise Refusal(f"clang cannot compile a reduction on '{array.name}', an array of _Bool")
    return edits


def _has_plain_form(statement: ir.Assign) -> bool:
    """The element stands first or last, with no sign, cast or bracket; a function is generic."""
    element, _, value = "".join(statement.text.lower().split()).partition("=")
    own = re.escape(element)
    forms = rf"{own}[-+*].*|.*[+*]{own}|(?:max|min|iand|ior|ieor)\((?:{own},.*|.*,{own})\)"
    return bool(re.fullmatch(forms, value))


def _is_simple(statement: ir.Assign) -> bool:
    """One element, and one operator between it and the rest."""
    target, value, text = statement.target, statement.value, statement.span.text
    is_number = target.type in (ir.Type.INTEGER, ir.Type.REAL) and value.type is target.type
    is_number &= (target.symbol.element_bytes or 0) <= _WIDEST_ATOMIC
    if not (is_number and statement.span.exact and target.span.exact):
        return False
    if statement.mask or statement.over or target.vague or may_be_array(target):
        return False
    if target.symbol.is_c and _IN_PLACE.fullmatch(text):
        return text.lstrip("+ ").startswith(target.span.text)
    is_direct = any(ref in ir.operands_of(value) for ref in updates_in(statement))
    is_operation = isinstance(value, ir.Operation) and value.operator in ("+", "-", "*")
    is_function = not target.symbol.is_c and isinstance(value, ir.Intrinsic)
    is_direct &= _has_plain_form(statement)
    if not target.symbol.is_c:  # gfortran takes any other component for the variable itself
        operands = (each for each in ir.operands_of(value) if each not in updates_in(statement))
        parts = (part for part in ir.subexpressions(*operands) if isinstance(part, ir.Ref))
        is_direct &= all(part.symbol.root is not target.symbol.root for part in parts)
    return is_direct and (is_operation or is_function) and text.startswith(target.span.text)
