"""Runs a random program, and says from its accesses alone whether a report is true."""

import operator
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from math import prod
from typing import NamedTuple

from tests.analysis.programs import ARRAYS, COMMON


def _divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS = {
    "+": operator.add,
    "*": operator.mul,
    "/": _divide,
    "max": max,
    "min": min,
    ">": operator.gt,
    "==": operator.eq,
    "<=": operator.le,
    "mod": lambda a, b: a - b * _divide(a, b),
}


class OutOfBounds(Exception):
    """The program breaks the language's rules for this input."""


class Leave(Exception):
    pass


class Touch(NamedTuple):
    cell: tuple
    write: bool
    is_update: bool
    line: int
    indices: dict


@dataclass
class Execution:
    """One run of one loop."""

    line: int
    frame: dict
    entry: dict
    starts: list = field(default_factory=list)
    """Where each iteration begins in the log."""
    heads: list = field(default_factory=list)
    """The scalars as each iteration begins."""
    end: int = 0
    left_early: bool = False


class Machine:
    def __init__(self, routines, values, data):
        self.routines = {routine.name: routine for routine in routines}
        self.memory = defaultdict(lambda: data.randint(0, 3))
        self.log, self.executions, self.frames = [], [], count()
        self.memory |= {(name, 0): value for name, value in values.items()}
        top = routines[0]
        self.outputs = {*top.parameters, *COMMON}
        self.call(top, [(name, 0, _size(name)) for name in top.parameters])

    def call(self, routine, places):
        number = next(self.frames)
        frame = {name: (name, 0, _size(name)) for name in COMMON}
        frame |= {
            n: ((n, number), 0, _size(n)) for n in "abcdwtuijks" if n not in routine.parameters
        }
        frame |= dict(zip(routine.parameters, places, strict=True))
        self.run(routine.body, routine, frame, {})

    def place(self, node, frame, context):
        name, subscripts = (node, []) if isinstance(node, str) else (node[1], node[2:])
        block, offset, size = frame[name]
        stride = 1
        for subscript, (low, high) in zip(subscripts, ARRAYS.get(name, ()), strict=True):
            value = self.value(subscript, frame, context)
            if not low <= value <= high:
                raise OutOfBounds
            offset, stride = offset + (value - low) * stride, stride * (high - low + 1)
        if offset >= size:
            raise OutOfBounds
        return block, offset, size

    def value(self, node, frame, context):
        if isinstance(node, int):
            return node
        if isinstance(node, str) or node[0] == "at":
            cell = self.place(node, frame, context)[:2]
            self.log.append(Touch(cell, False, False, *context))
            return self.memory[cell]
        return OPERATORS[node[0]](*(self.value(part, frame, context) for part in node[1:]))

    def store(self, cell, value, context, is_update=False):
        self.log.append(Touch(cell, True, is_update, *context))
        self.memory[cell] = value

    def scalars(self, frame):
        return {name: self.memory[place[:2]] for name, place in frame.items() if name not in ARRAYS}

    def run(self, body, routine, frame, indices):
        for statement in body:
            context = (routine.lines[id(statement)], indices)
            match statement:
                case ("set", target, value):
                    result = self.value(value, frame, context)
                    self.store(self.place(target, frame, context)[:2], result, context)
                case ("add", target, value):
                    step = self.value(value, frame, context)
                    cell = self.place(target, frame, context)[:2]
                    self.log.append(Touch(cell, False, True, *context))
                    self.store(cell, self.memory[cell] + step, context, is_update=True)
                case ("if", test, then, otherwise):
                    chosen = then if self.value(test, frame, context) else otherwise
                    self.run(chosen, routine, frame, indices)
                case ("do", *_):
                    self.loop(statement, routine, frame, context)
                case ("call", name, *arguments):
                    places = [self.place(argument, frame, context) for argument in arguments[:-1]]
                    length = ("length", next(self.frames))
                    self.memory[length, 0] = self.value(arguments[-1], frame, context)
                    self.call(self.routines[name], [*places, (length, 0, 1)])
                case (word,):
                    raise Leave(word)

    def loop(self, statement, routine, frame, context):
        _, index, start, stop, step, body = statement
        value, stop = self.value(start, frame, context), self.value(stop, frame, context)
        execution = Execution(context[0], frame, self.scalars(frame))
        self.executions.append(execution)
        self.store(frame[index][:2], value, context)
        while (stop - value) * step >= 0 and not execution.left_early:
            execution.starts.append(len(self.log))
            execution.heads.append(self.scalars(frame))
            self.store(frame[index][:2], value, context)
            try:
                self.run(body, routine, frame, context[1] | {index: value})
            except Leave as leave:
                execution.left_early = leave.args[0] == "exit"
            value += 0 if execution.left_early else step
        self.memory[frame[index][:2]] = value
        execution.end = len(self.log)

    def iterations(self, execution):
        ends = [*execution.starts[1:], execution.end]
        return [self.log[a:b] for a, b in zip(execution.starts, ends, strict=False)]

    @cached_property
    def moments(self):
        moments = defaultdict(list)
        for moment, touch in enumerate(self.log):
            moments[touch.cell].append(moment)
        return moments

    def is_live(self, cell, after):
        moments = self.moments[cell]
        place = bisect_left(moments, after)
        return (
            cell[0] in self.outputs if place == len(moments) else not self.log[moments[place]].write
        )


def _size(name):
    return prod(high - low + 1 for low, high in ARRAYS.get(name, ()))


def carried(machine, execution):
    """The cells that two iterations touch, one of them writing."""
    touchers, written = defaultdict(set), set()
    for number, touches in enumerate(machine.iterations(execution)):
        for touch in touches:
            touchers[touch.cell].add(number)
            written |= {touch.cell} if touch.write else set()
    return {cell for cell in written if len(touchers[cell]) > 1}


def refutation(machine, execution, report):
    """Why this run shows that an approved loop is not what its report says, if it does."""
    guards = [remedy.condition for remedy in report.remedies if remedy.kind == "guard"]
    if not all(_holds(guard, execution) for guard in guards):
        return None
    if execution.left_early:
        return "it left early"
    kinds = defaultdict(
        set, {execution.frame[index][0]: {"private"} for index in _indices(machine, execution)}
    )
    for remedy in report.remedies:
        if remedy.part and (fault := _misuse_of_parts(machine, execution, report, remedy.variable)):
            return fault
        if remedy.variable:
            kinds[execution.frame[remedy.variable][0]].add(remedy.kind)
        if remedy.kind == "induction" and (fault := _unsteady(execution, remedy, report.index)):
            return fault
    shared = carried(machine, execution)
    for cell in shared:
        if not kinds[cell[0]]:
            return f"{cell} is shared"
    iterations = machine.iterations(execution)
    for touches in iterations:
        own = set()
        for touch in touches:
            cell, given = touch.cell, kinds[touch.cell[0]]
            if "reduction" in given and not touch.is_update and cell in shared:
                return f"{cell} has another use"
            if not given or given & {"reduction", "induction"}:
                continue
            if touch.write:
                own.add(cell)
                is_kept = "lastprivate" in given and any(
                    t.write and t.cell == cell for t in iterations[-1]
                )
                if not is_kept and machine.is_live(cell, execution.end):
                    return f"the last value of {cell} is lost"
            elif cell not in own and ("firstprivate" not in given or cell in shared):
                return f"{cell} is read before it is set"
    return None


def _misuse_of_parts(machine, execution, report, name):
    """A scalar is to stand for each part, so no more cells than that may be shared."""
    block = execution.frame[name][0]
    cells = [cell for cell in carried(machine, execution) if cell[0] == block]
    parts = [remedy for remedy in report.remedies if remedy.part and remedy.variable == name]
    is_own = all(remedy.part or remedy.variable not in COMMON for remedy in report.remedies)
    return f"{cells} are shared" if is_own and len(cells) > len(parts) else None


def _indices(machine, execution):
    inside = [
        e for e in machine.executions if e.frame is execution.frame and e.line >= execution.line
    ]
    cells = {
        t.cell: t.line for touches in machine.iterations(execution) for t in touches if t.write
    }
    lines = {e.line for e in inside}
    return [index for index in "ij" + "k" if cells.get(execution.frame[index][:2]) in lines]


def _evaluated(text, values, **functions):
    text = text.replace("/=", "!=").replace(".and.", "and").replace(".or.", "or")
    values = {name: _Integer(value) for name, value in values.items()}
    return eval(text, {"merge": lambda a, b, test: a if test else b} | functions, values)


class _Integer(int):
    """Divides as Fortran does."""

    def __truediv__(self, other):
        return _Integer(_divide(int(self), int(other)))


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "neg"):

    def _method(*operands, _plain=getattr(int, f"__{_name}__")):  # noqa: B008
        return _Integer(_plain(*operands))

    setattr(_Integer, f"__{_name}__", _method)


def _holds(guard, execution):
    """Each element takes four bytes, and the blocks lie far apart."""
    blocks = list({place[0]: None for place in execution.frame.values()})

    def loc(name):
        block, offset, _ = execution.frame[name]
        return 10**6 * blocks.index(block) + 4 * offset

    text = re.sub(r"(loc|size)\((\w+)(, kind=8)?\)", r"\1('\2')", guard).replace("_8*", "*")
    return _evaluated(text, execution.entry, loc=loc, size=lambda name: _size(name) or 1)


def _unsteady(execution, remedy, index):
    name = remedy.variable
    for head, following in zip(execution.heads, execution.heads[1:], strict=False):
        values = execution.entry | {index: following[index]}
        if remedy.step and following[name] - head[name] != _evaluated(remedy.step, values):
            return f"{name} does not step by {remedy.step}"
    return None
