"""The body of a clause: new terms, bindings and goals."""

from naraview.simulator.core import layout as op
from naraview.simulator.core.jit import inlined
from naraview.simulator.core.layout import Core
from naraview.simulator.core.network import ask, change_load, least_loaded, send
from naraview.simulator.core.references import unify
from naraview.simulator.core.scheduling import new_record, place
from naraview.simulator.core.tagged_words import arity_of, home_of, pointer, tag_of
from naraview.simulator.events import Kind

ALLOCATION = int(Kind.ALLOCATION)


@inlined
def run_body(m: Core, at: int) -> None:
    s, code, registers = m.state, m.code, m.registers
    while True:
        action = code[at]
        if action == op.SPAWN:
            at = _spawn(m, at)
        elif action == op.NEW_VARIABLE:
            registers[code[at + 1]] = _new_variable(m, registers[code[at + 2]])
            at += 3
        elif action == op.END:
            return
        elif action == op.UNIFY:
            left, right = registers[code[at + 1]], registers[code[at + 2]]
            if not unify(m, left, right):
                s.fault = s.fault or op.NO_UNIFIER
                s.culprit, s.left, s.right = code[at + 3], left, right
                return
            at += 4
        elif action == op.HOME_OF:
            word = registers[code[at + 2]]
            on_heap = op.VARIABLE <= tag_of(word) <= op.STRUCTURE
            registers[code[at + 1]] = home_of(word) if on_heap else s.unit
            at += 3
        elif action == op.LEAST_LOADED:
            registers[code[at + 1]] = unit = least_loaded(m)
            if code[at + 2]:  # a goal will follow, so the next choice has to see it
                change_load(m, unit, 1)
            at += 3
        else:
            at = new_term(m, at)


@inlined
def new_term(m: Core, at: int) -> int:
    """(NEW_LIST, to, head, tail) or (NEW_STRUCTURE, to, functor, arguments...)."""
    s, code = m.state, m.code
    cell = s.heap_top
    if code[at] == op.NEW_LIST:
        tag, size = op.LIST, 2
        m.heap[cell], m.heap[cell + 1] = m.registers[code[at + 2]], m.registers[code[at + 3]]
    else:
        tag, size = op.STRUCTURE, 1 + arity_of(code[at + 2])
        m.heap[cell] = code[at + 2]
        for index in range(1, size):
            m.heap[cell + index] = m.registers[code[at + 2 + index]]
    s.heap_top += size
    m.registers[code[at + 1]] = pointer(tag, s.unit, cell)
    return at + 2 + size


@inlined
def _new_variable(m: Core, home: int) -> int:
    s = m.state
    if home != s.unit:
        if s.blocking_allocation:
            ask(m, ALLOCATION, home)
        else:
            send(m, ALLOCATION, s.unit, home, s.site, s.clock)
    cell = s.heap_top
    s.heap_top += 2
    m.heap[cell], m.heap[cell + 1] = op.UNBOUND, 0
    return pointer(op.VARIABLE, home, cell)


@inlined
def _spawn(m: Core, at: int) -> int:
    """(SPAWN, site, the register of an IU, whether its load is counted, arity, arguments...)."""
    code = m.code
    site, where, arity = code[at + 1], code[at + 2], code[at + 4]
    unit = least_loaded(m) if where == op.ANYWHERE else m.registers[where]
    if not code[at + 3]:
        change_load(m, unit, 1)
    goal = new_record(m, op.READY, unit, site)
    m.goals[goal + op.SEEN] = 0
    index = 0
    while True:
        for each in range(index, index + op.GROUP):
            m.goals[goal + op.ARGUMENTS + each] = m.registers[code[at + 5 + each]]
        index += op.GROUP
        if index >= arity:
            break
    place(m, goal, unit, site)
    return at + 5 + index
