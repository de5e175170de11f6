"""Runs the IR of an integer program, so that its output can be set beside a compiler's."""

import operator
from collections import defaultdict

from naraview.frontends import ir


def _quotient(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_MEANINGS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "**": operator.pow,
    "neg": operator.neg,
    "paren": operator.pos,
    "==": operator.eq,
    "/=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": operator.and_,
    "or": operator.or_,
    "eqv": operator.eq,
    "neqv": operator.ne,
    "not": operator.not_,
    "abs": abs,
    "max": max,
    "min": min,
    "modulo": operator.mod,
    "mod": lambda left, right: left - right * _quotient(left, right),
}


class _Jumped(Exception):
    """Its argument is the label."""


class Interpreter:
    def __init__(self):
        self.memory = defaultdict(int)
        self.printed = []

    def value(self, node):
        if isinstance(node, ir.Constant):
            return node.value
        if isinstance(node, ir.Ref):
            return self.memory[self.address(node)]
        name = node.operator if isinstance(node, ir.Operation) else node.name
        return _MEANINGS[name](*map(self.value, ir.operands_of(node)))

    def address(self, ref):
        return ref.symbol, *map(self.value, ref.subscripts)

    def run(self, body):
        position = 0
        while position < len(body):
            try:
                self.step(body[position])
                position += 1
            except _Jumped as jump:
                labels = [statement.label for statement in body]
                if jump.args[0] not in labels:
                    raise
                position = labels.index(jump.args[0])

    def step(self, statement):
        match statement:
            case ir.Assign():
                self.memory[self.address(statement.target)] = self.value(statement.value)
            case ir.If():
                chosen = (arm.body for arm in statement.arms if self.value(arm.condition))
                self.run(next(chosen, statement.otherwise))
            case ir.Loop():
                self.loop(statement)
            case ir.Jump():
                choice = self.value(statement.selector) if statement.selector else 1
                if 1 <= choice <= len(statement.targets):
                    raise _Jumped(statement.targets[choice - 1])
            case ir.Transfer():
                self.printed += map(self.value, statement.reads)
            case _:
                assert isinstance(statement, ir.Nothing | ir.Declare)

    def loop(self, loop):
        for _ in self.trips(loop):
            try:
                self.run(loop.body)
            except _Jumped as jump:
                if jump.args[0] == loop.exit_label:
                    return
                if jump.args[0] != loop.next_label:
                    raise

    def trips(self, loop):
        if counter := loop.counter:
            index = self.address(counter.index)
            start, stop = self.value(counter.start), self.value(counter.stop)
            step = self.value(counter.step) if counter.step else 1
            self.memory[index] = start
            for _ in range(_quotient(stop - start + step, step)):
                yield
                self.memory[index] += step
        else:
            while self.value(loop.condition):
                yield
