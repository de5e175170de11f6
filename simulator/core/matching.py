"""Choosing a clause: one-way matching of heads, and guards."""

from naraview.simulator.core import layout as op
from naraview.simulator.core.arithmetic import calculate
from naraview.simulator.core.body import new_term
from naraview.simulator.core.jit import called, inlined
from naraview.simulator.core.layout import TAG_BITS, UNKNOWN, Core
from naraview.simulator.core.ledger import credit
from naraview.simulator.core.references import (
    COMPARE,
    EQUAL,
    PEEK,
    UNDECIDED,
    read,
    read_cell,
    walk,
)
from naraview.simulator.core.tagged_words import address_of, arity_of, tag_of


@inlined
def choose_clause(m: Core, at: int) -> int:
    """Where the body of the first clause that matches starts, or 0.

    A test that has to wait counts as passed, so that a later one can still rule the clause out.
    """
    s, code = m.state, m.code
    last, body = code[at + op.LAST_CLAUSE], 0
    key = m.registers[op.KEY] = read(m, m.registers[code[at + op.KEY_REGISTER]], op.KEY_BIT)
    at = code[at + op.BY_TAG + tag_of(key)]
    while code[at] != op.NO_CLAUSE and not (code[at + 2] and s.waits) and not s.fault:
        earlier_waits, s.blocked = s.waits, int(key == UNKNOWN)
        test = at + op.CLAUSE_WORDS
        while code[test] != op.COMMIT and _passes(m, test):
            test += op.TEST_WORDS
        if code[test] != op.COMMIT:
            s.waits = earlier_waits
        else:
            last = code[at]
            if not s.blocked:
                body = code[test + 1]
                break
        at = code[at + 1]
    credit(m, last)
    return body


@inlined
def _passes(m: Core, at: int) -> bool:
    code, registers = m.code, m.registers
    test = code[at]
    if test > op.ARGUMENT:
        return _calculates(m, at) if test <= op.HOLDS else _holds(m, at)
    value = registers[code[at + 1] + 1] = read(m, registers[code[at + 1]], code[at + 2])
    if test == op.IS_CONSTANT:
        return value == code[at + 3] or value == UNKNOWN
    if test == op.IS_LIST:
        return _opens_list(m, at, value)
    if test == op.IS_STRUCTURE:
        return _opens_structure(m, at, value)
    return test == op.READ or _inspects(m, at, value)


@inlined
def _opens_list(m: Core, at: int, value: int) -> bool:
    """Operands: the bit for the cell, and the first register for its parts."""
    head = tail = UNKNOWN
    if tag_of(value) == op.LIST:
        read_cell(m, value, m.code[at + 3])
        head, tail = m.heap[address_of(value)], m.heap[address_of(value) + 1]
    elif value != UNKNOWN:
        return False
    to = m.code[at + 4]
    m.registers[to], m.registers[to + 2] = head, tail
    return True


@inlined
def _opens_structure(m: Core, at: int, value: int) -> bool:
    """Operands: those of a list, and the functor."""
    cell, to, functor = address_of(value), m.code[at + 4], m.code[at + 5]
    if tag_of(value) == op.STRUCTURE:
        read_cell(m, value, m.code[at + 3])
    if value != UNKNOWN and (tag_of(value) != op.STRUCTURE or m.heap[cell] != functor):
        return False
    for index in range(arity_of(functor)):
        m.registers[to + 2 * index] = value if value == UNKNOWN else m.heap[cell + 1 + index]
    return True


@called
def _inspects(m: Core, at: int, value: int) -> bool:
    """IS_TYPE has a mask of tags. SHAPE gives name and arity, and ARGUMENT one argument."""
    code, registers = m.code, m.registers
    tag, cell, to = tag_of(value), address_of(value), code[at + 4]
    if code[at] == op.IS_TYPE:
        tag = op.STRING if tag == op.ATOM and value < 0 else tag
        return value == UNKNOWN or code[at + 3] >> tag & 1 != 0
    name, arity = value, 0
    if tag == op.LIST:
        name, arity, cell = op.DOT, 2, cell - 1
    elif tag == op.STRUCTURE:
        name = m.heap[cell] >> TAG_BITS + op.ARITY_BITS << TAG_BITS | op.ATOM
        arity = arity_of(m.heap[cell])
    if arity:
        read_cell(m, value, code[at + 3])
    if code[at] == op.SHAPE:
        registers[to], registers[to + 2] = name, value if value == UNKNOWN else arity << TAG_BITS
        return True
    index = registers[code[at + 5]]
    if value == UNKNOWN or index == UNKNOWN:
        registers[to] = UNKNOWN
    elif tag_of(index) == op.INTEGER and 1 <= index >> TAG_BITS <= arity:
        registers[to] = m.heap[cell + (index >> TAG_BITS)]
    else:
        return False
    return True


@inlined
def _calculates(m: Core, at: int) -> bool:
    """Operands: the register of the result, a function, the registers of two values."""
    s, code = m.state, m.code
    left, right = m.registers[code[at + 3]], m.registers[code[at + 4]]
    result = UNKNOWN
    if left != UNKNOWN and right != UNKNOWN:
        result = calculate(s, m.heap, code[at + 2], left, right)
    if result == op.NOT_A_NUMBER or (code[at] == op.HOLDS and result == op.FALSE):
        return False
    if tag_of(result) == op.HOOKS:
        if not s.blocked:  # otherwise an earlier test may be there to prevent it
            s.fault, s.culprit = op.BAD_ARITHMETIC, result
            return False
        result = UNKNOWN
    m.registers[code[at + 1]] = result
    return True


@called
def _holds(m: Core, at: int) -> bool:
    s, code = m.state, m.code
    if code[at] == op.GUARD_TERM:
        new_term(m, code[at + 1])
        return True
    if code[at] == op.UNDEFINED:
        if not s.blocked:
            s.fault, s.culprit = op.NO_SUCH_GUARD, code[at + 1]
        return s.blocked != 0
    left, right = m.registers[code[at + 1]], m.registers[code[at + 3]]
    waits, blocked = s.waits, s.blocked
    outcome = walk(m, left, right, PEEK)
    if outcome == UNDECIDED or s.fault:
        return not s.fault
    s.waits, s.blocked = waits, blocked
    if not s.seen & code[at + 2]:
        s.seen |= code[at + 2]
        walk(m, left, right, COMPARE)
    return (outcome == EQUAL) == (code[at] == op.SAME)
