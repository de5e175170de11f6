"""Binds a callee's dummies to the caller's storage, or records the worst that a call may do."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from naraview.analysis.trace.arithmetic import ONE, UNKNOWN, YES, Column, choose, uniform
from naraview.analysis.trace.def_use import Callee, Effects, Use, belongs_to
from naraview.analysis.trace.interpreter.expressions import TRACKED, Evaluator
from naraview.analysis.trace.interpreter.state import Slot, State
from naraview.analysis.trace.memory import MOVABLE, Reach, View, fastest_first, first_index
from naraview.frontends import ir


def bind(callee: Callee, state: State, evaluator: Evaluator) -> State:
    """The state at the top of a callee. Scalars come first, since the bounds of arrays use them."""
    views = dict(state.views)
    values: dict[Slot, Column] = {}
    arrays = {}
    for dummy, actual in callee.arguments.items():
        if isinstance(actual, ir.Ref) and not _is_copied(dummy, actual, evaluator):
            evaluator.read_inside(actual, state)
            if dummy.dimensions:
                arrays[dummy] = actual
            else:
                views[dummy] = _scalar(evaluator.section(actual, state))
        else:
            evaluator.read(actual, state)
            views[dummy] = evaluator.memory.temporary(dummy)
            values[views[dummy].variable] = _copy(dummy, actual, state, evaluator)
    inside = replace(state, views=views, values=state.values | values)
    for dummy, actual in arrays.items():
        views[dummy] = _array(dummy, actual, evaluator.section(actual, state), inside, evaluator)
    return inside


def touch_arguments(call: ir.Call, uses: list[Use], state: State, evaluator: Evaluator) -> None:
    """Nothing says where, or in which order, a routine that is not entered touches them."""
    unsure = replace(state, doubt=YES)
    for actual, use in zip(call.arguments, uses, strict=False):
        if not isinstance(actual, ir.Ref) or not (use.writes or actual.subscripts):
            evaluator.read(actual, unsure if isinstance(actual, ir.Ref) else state)
            continue
        evaluator.read_inside(actual, state)
        anywhere = View(evaluator.view(actual.symbol, state).variable, UNKNOWN)
        for write in [False] * use.reads + [True] * use.writes:
            evaluator.record(actual.symbol, anywhere, unsure, write=write)


def touch_globals(
    routine: ir.Routine, effects: Effects, state: State, evaluator: Evaluator
) -> None:
    unsure = replace(state, doubt=YES)
    for symbols, write in ((effects.exposed, False), (effects.assigned, True)):
        for symbol in sorted(symbols, key=lambda symbol: symbol.name):
            if not belongs_to(symbol, routine) and (
                symbol.dimensions or symbol in effects.assigned
            ):
                anywhere = View(evaluator.view(symbol, state).variable, UNKNOWN)
                evaluator.record(symbol, anywhere, unsure, write=write)


def _is_copied(dummy: ir.Symbol, actual: ir.Ref, evaluator: Evaluator) -> bool:
    by_value = bool(dummy.traits & ir.Trait.BY_VALUE) and not dummy.dimensions
    return by_value or actual in evaluator.samples


def _copy(dummy: ir.Symbol, actual: ir.Expr, state: State, evaluator: Evaluator) -> Column:
    match actual:
        case ir.Constant(value=str() as text) if text and dummy.element_bytes == 1:
            return uniform(ord(text[0]))
    return evaluator.value(actual, state) if dummy.type in TRACKED else UNKNOWN


def _scalar(section: View) -> View:
    """An elemental routine that is given an array sees any of its elements."""
    return View(section.variable, UNKNOWN) if section.reaches else section


def _array(
    dummy: ir.Symbol, actual: ir.Ref, section: View, state: State, evaluator: Evaluator
) -> View:
    usual = uniform(first_index(dummy))
    lowers = [evaluator.value(d.lower, state) if d.lower else usual for d in dummy.dimensions]
    same_rank = len(section.reaches) == len(lowers)
    if dummy.traits & MOVABLE and same_rank:
        return section
    shaped = all(d.upper is None for d in dummy.dimensions) and not (
        dummy.traits & ir.Trait.ASSUMED_SIZE
    )
    stride = _sequence_stride(actual, section, evaluator.view(actual.symbol, state))
    if same_rank and (shaped or np.isnan(stride).all()):
        pairs = zip(section.reaches, lowers, strict=True)
        return replace(
            section, reaches=tuple(r._replace(lower=lower, floating=False) for r, lower in pairs)
        )
    sizes = {dummy.element_bytes, actual.symbol.element_bytes} - {None}
    if len(sizes) > 1 and dummy.type is not ir.Type.CHARACTER:
        stride = UNKNOWN
    reaches = []
    declared = fastest_first(dummy, list(zip(dummy.dimensions, lowers, strict=True)))
    for position, (dimension, lower) in enumerate(declared, 1):
        extent = evaluator.value(dimension.upper, state) - lower + 1 if dimension.upper else UNKNOWN
        last = position == len(lowers)
        reaches.append(Reach(lower, choose(last & (extent == 1), UNKNOWN, extent), stride))
        stride = stride * extent
    return replace(section, reaches=tuple(fastest_first(dummy, reaches)))


def _sequence_stride(actual: ir.Ref, section: View, whole: View) -> Column:
    """How far apart the actual's elements lie in array element order; unknown if not evenly."""
    if not section.reaches:
        inner = whole.reaches[len(actual.symbol.parent.dimensions) if actual.symbol.parent else 0 :]
        return fastest_first(actual.symbol, inner)[0].stride if inner else ONE
    reaches = fastest_first(actual.symbol, section.reaches)
    stride = reaches[0].stride
    for inner_reach, outer in pairwise(reaches):
        stride = choose(inner_reach.stride * inner_reach.extent == outer.stride, stride, UNKNOWN)
    return stride
