"""How terms, goals, instructions and the machine's state lie in arrays of 64-bit words."""

from collections.abc import MutableSequence
from typing import Any, NamedTuple

import numpy as np

from naraview.simulator.events import UNIT_COLUMNS

Words = MutableSequence[int]

# A term is a word: a tag in 3 bits, then a value, or a home IU in 13 bits and a heap address.
# On the heap, a VARIABLE is its value and the time at which it got it; a STRUCTURE is
# `name << 8 | arity` and the arguments; FLOAT and LARGE are the two halves of 64 bits.
# An unbound variable holds HOOKS: the address of (goal, time of suspension, more hooks), or 0.
# Every heap word is tagged, plain numbers as INTEGER, so the collector needs no headers.
INTEGER, ATOM, VARIABLE, LIST, STRUCTURE, FLOAT, LARGE, HOOKS = range(8)
STRING = 8  # an ATOM with a negative value
TAG_BITS, TAG_MASK, HOME_MASK, ADDRESS_SHIFT, ARITY_BITS = 3, 7, 0x1FFF, 16, 8
SMALL = 1 << 60
FIRST_ATOMS = ("false", "true", "done", ".")
FALSE, TRUE, DONE, DOT = (index << TAG_BITS | ATOM for index in range(len(FIRST_ATOMS)))
# Words that are no terms.
UNBOUND, UNKNOWN, WILDCARD, NOT_A_NUMBER, OVERFLOW, ZERO_DIVISOR, NO_RESULT = (
    index << TAG_BITS | HOOKS for index in range(7)
)

# A record in `goals` is a goal or another event. INFO is `site << 16 | unit << 3 | role`.
NEXT, TIME, INFO, SEEN, ARGUMENTS = range(5)
FIRST_CHILD, LAST_CHILD = SEEN, ARGUMENTS
SCRATCH = 0  # the first record, which nothing links to
FREE, READY, WAITING, FINISH, ALARM = range(5)

# A row of `units` is what events.py lists, then these.
QUEUE_HEAD, QUEUE_TAIL, ALARM_TIME = range(UNIT_COLUMNS, UNIT_COLUMNS + 3)
UNIT_WORDS = UNIT_COLUMNS + 3
FULL = 255
WHEEL_SLOTS = 4096
OUTPUT_SLOTS = 4096
SPARE_WAITS = 64

# `code` starts with a row for each site. A built-in's entry is `-1 - function`.
ENTRY, ARITY, OWNER, SITE_WORDS = range(4)
# A predicate starts with the argument that all its clauses test first, if there is one, and for
# each tag that this key may have, the first clause worth trying.
LAST_CLAUSE, KEY_REGISTER, BY_TAG = range(3)
PREDICATE_WORDS, KEY_BIT = BY_TAG + 8, 1
# A clause is (its number, where the next starts, otherwise), tests, COMMIT, actions, END.
CLAUSE_WORDS, TEST_WORDS, NO_CLAUSE = 3, 6, -1
# A test is (operation, register, the bit of SEEN that says it was read, three more operands).
READ, IS_CONSTANT, IS_LIST, IS_STRUCTURE, IS_TYPE, SHAPE, ARGUMENT = range(7)
CALCULATE, HOLDS, SAME, DIFFERENT, GUARD_TERM, UNDEFINED, COMMIT = range(7, 14)
SPAWN, NEW_VARIABLE, NEW_LIST, NEW_STRUCTURE, UNIFY, HOME_OF, LEAST_LOADED, END = range(8)
# Registers come in pairs: a term, and its value once it is read.
HERE, NO_KEY, KEY, FIRST_ARGUMENT = 0, 1, 2, 4
GROUP = 4
"""Arguments are copied this many at a time, so records and instructions are padded."""
ANYWHERE = -1

FUNCTIONS = (
    *("lt", "le", "gt", "ge", "eq", "ne", "add", "sub", "mul", "div", "min", "max"),
    *("quot", "mod", "rem", "shl", "shr", "and", "or", "xor"),
    *("complement", "neg", "plus", "abs", "int", "float", "sqrt", "emit", "current_node"),
)
LT, LE, GT, GE, EQ, NE, ADD, SUB, MUL, DIV, MIN, MAX = range(12)
QUOT, MOD, REM, SHL, SHR, AND, OR, XOR = range(12, 20)
COMPLEMENT, NEG, PLUS, ABS, TO_INTEGER, TO_FLOAT, SQRT, EMIT, CURRENT_NODE = range(20, 29)

# Why `advance` came back, and what went wrong.
PAUSED, QUIET, LATE, FAULTY = range(4)
NO_MATCH, NO_UNIFIER, BAD_ARITHMETIC, NO_SUCH_GUARD, TANGLED = range(1, 6)


class State:
    """The machine's single numbers, as the fields of one NumPy record."""

    units: int
    contexts: int
    latency: int
    link_cycles: int
    busy_load: int
    reduction_cycles: int
    builtin_cycles: int
    suspension_cycles: int
    blocking_allocation: int
    occupancy: int
    """1; or 0 where a goal keeps no other from its processor, as if each had its own."""
    switch_bits: int
    lines: int
    groups: int
    random: int

    now: int
    until: int
    pending: int
    goals_left: int
    room: int
    heap_top: int
    heap_reserve: int
    heap_size: int
    static_top: int
    record_words: int
    goals_top: int
    goals_size: int
    goals_reserve: int
    free_record: int
    outputs: int

    # The goal under way.
    goal: int
    unit: int
    site: int
    clause: int
    clock: int
    seen: int
    waits: int
    blocked: int
    last_child: int
    fault: int
    culprit: int
    left: int
    right: int

    # The recording.
    stride: int
    logging: int
    log_random: int
    rows: int
    first_row: int
    samples: int
    sample_slots: int
    sample_interval: int


STATE = np.dtype([(name, np.int64) for name in State.__annotations__], align=True)


class Core(NamedTuple):
    state: State
    code: Words
    registers: Words
    heap: Words
    spare: Words
    """As large as the heap: the collector's target, and otherwise the stack of unification."""
    goals: Words
    units: Words
    clauses: Words
    """The counters of each clause, after a row for a goal that has chosen none yet."""
    wheel: Words
    """A list of events for each cycle to come, then a bit for each that is not empty."""
    loads: Words
    """A byte for each IU, in groups of 64 that are compared at once."""
    links: Words
    waits: Words
    outputs: Words
    samples: Words
    log: Any


def padded(arity: int) -> int:
    return max(GROUP, -(-arity // GROUP) * GROUP)
