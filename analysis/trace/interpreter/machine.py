"""Runs the levels of a task graph over lanes, and so traces a loop without running the program."""

from dataclasses import replace

import numpy as np

from naraview.analysis.htg import End, Kind, Node
from naraview.analysis.trace.arithmetic import UNKNOWN, YES, Column, choose, exact
from naraview.analysis.trace.def_use import belongs_to, parts_of, refs_in, targets_of
from naraview.analysis.trace.interpreter import calls
from naraview.analysis.trace.interpreter.expressions import TRACKED
from naraview.analysis.trace.interpreter.loops import NEXT, Exits, LoopRunner
from naraview.analysis.trace.interpreter.state import State, merge
from naraview.analysis.trace.model import Event
from naraview.frontends import ir


class Machine(LoopRunner):
    def level(self, level: Node, state: State, entries: list[Node]) -> Exits:
        """One pass through a level, whose children are in an order that every edge follows."""
        if not entries:
            return {NEXT: state}
        waiting = dict(zip(entries, state.split([YES] * len(entries)), strict=True))
        exits: Exits = {}
        for node in level.children:
            if (here := waiting.pop(node, None)) is None:
                continue
            for position, after in self._node(node, here).items():
                target, _, onward = node.edges[position]
                if isinstance(target, Node):
                    waiting[target] = merge(waiting.get(target), after)
                elif target is End.NEXT or onward >= 0:
                    way = NEXT if target is End.NEXT else onward
                    exits[way] = merge(exits.get(way), after)
        return exits

    def make_calls(self, node: Node, state: State) -> State:
        for call in self.survey.calls_in(node):
            state = self._call(call, node, state)
            self.begin(node, state, Event.CONTINUED)
        return state

    def _node(self, node: Node, state: State) -> Exits:
        """The states that leave a node, by the position of their edge."""
        if node.kind is Kind.LOOP:
            return self.run_loop(node, state)
        self.begin(node, state)
        state = self.make_calls(node, state)
        if isinstance(node.statement, ir.Assign):
            return {0: self._assign(node.statement, state)}
        state = self._statement(node, state)
        if len(node.edges) == 1:
            return {0: state}
        ways = state.split(self._ways(node, state))
        return {position: way for position, way in enumerate(ways) if way}

    def _ways(self, node: Node, state: State) -> list[Column]:
        if node.condition is not None:
            holds = self.evaluator.value(node.condition, state)
            return [holds != 0, ~(np.abs(holds) > 0)]
        match node.statement:
            case ir.Jump(targets=targets, selector=selector) if selector is not None:
                number = self.evaluator.value(selector, state)
                names = np.array(["", *(target.lstrip("$") for target in targets)])
                taken = names[
                    np.where((number >= 1) & (number < len(names)), number, 0).astype(int)
                ]
                return [np.isnan(number) | (taken == edge.label) for edge in node.edges]
        return [YES] * len(node.edges)

    def _assign(self, statement: ir.Assign, state: State) -> State:
        evaluator, target = self.evaluator, statement.target
        lanes = [state]
        for counter in statement.over:
            lanes = [inner for outer in lanes for inner in evaluator.over(counter, outer)]
        for inner in lanes:
            if statement.mask is not None:
                evaluator.read(statement.mask, inner)
                holds = evaluator.value(statement.mask, inner)
                weight = inner.weight * (holds != 0)
                inner = replace(inner, weight=weight, doubt=inner.doubt | np.isnan(holds))
            evaluator.read(statement.value, inner)
            evaluator.access(target, inner, write=True)
        if target.type not in TRACKED or not (slot := evaluator.slot(target.symbol, state)):
            return state.forget(self.slots(set(parts_of(target.symbol)), state))
        whole = target.part is None and statement.mask is None
        value = exact(np.trunc(evaluator.value(statement.value, state))) if whole else UNKNOWN
        return state.assign({slot: value})

    def _statement(self, node: Node, state: State) -> State:
        written, named = targets_of(node.statement), _rebound(node.statement)
        for expression in node.expressions:
            if expression in named:
                self.evaluator.read_inside(expression, state)
            else:
                self.evaluator.access(expression, state, write=expression in written)
        changed = self.survey.assigned_by(node) if written else set()
        if isinstance(node.statement, ir.Declare):
            changed = set(node.statement.symbols)
        return state.forget(self.slots(changed, state))

    def _pass_over(self, call: ir.Call, node: Node, state: State) -> State:
        uses = self.survey.uses(call, node.routine)
        calls.touch_arguments(call, uses, state, self.evaluator)
        if callee := self.survey.callee(call, node.routine):
            routine = callee.root.routine
            calls.touch_globals(routine, self.survey.effects(callee.root), state, self.evaluator)
            self.log.skimmed.add(routine.name)
        kept = (a for a, use in zip(call.arguments, uses, strict=False) if use.presumed)
        indices = {loop.index for loop in node.enclosing_loops}
        self.log.presumed |= {ref.symbol.name for ref in refs_in(*kept)} - indices
        return state.forget([*self.slots(self.survey.assigned_by(node, call), state), call])

    def _call(self, call: ir.Call, node: Node, state: State) -> State:
        callee = self.survey.callee(call, node.routine)
        under_way = [statement.routine for statement in (*state.calls, node)]
        if not callee or callee.root.routine in under_way or len(under_way) > self.run.depth:
            return self._pass_over(call, node, state)

        routine = callee.root.routine
        inside = replace(calls.bind(callee, state, self.evaluator), calls=(*state.calls, node))
        entries = [callee.entry] if callee.entry else []
        back = self.level(callee.root, inside.entering(), entries).get(NEXT)
        if back is None:
            return state.forget([call])
        result = self.evaluator.slot(routine.result, back) if routine.result else None
        values = {
            slot: value
            for slot, value in back.values.items()
            if isinstance(slot, ir.Call) or not belongs_to(slot.symbol, routine)
        }
        # A lane that the callee stops goes on too: its error exit should not end the picture.
        values[call] = (
            choose(back.active, back.values.get(result, UNKNOWN), UNKNOWN) if result else UNKNOWN
        )
        return replace(state, values=values)


def _rebound(statement: ir.Statement | None) -> tuple[ir.Expr, ...]:
    """What an allocation or a pointer assignment names without touching its elements."""
    if not isinstance(statement, ir.Rebind):
        return ()
    return (*statement.targets, *statement.reads[: statement.action == "point"])
