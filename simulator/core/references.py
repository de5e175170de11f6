"""Reading, binding and comparing terms, and what each costs."""

from naraview.simulator.core.jit import called, inlined
from naraview.simulator.core.layout import (
    FLOAT,
    HOOKS,
    LARGE,
    LIST,
    SPARE_WAITS,
    STRUCTURE,
    TAG_BITS,
    TANGLED,
    UNKNOWN,
    VARIABLE,
    WILDCARD,
    Core,
)
from naraview.simulator.core.ledger import LOCAL_READ, REMOTE_READ, count
from naraview.simulator.core.network import ask
from naraview.simulator.core.scheduling import activate, is_hooked
from naraview.simulator.core.tagged_words import address_of, arity_of, boxed_bits, home_of, tag_of
from naraview.simulator.events import Kind

LOCAL_WRITE, REMOTE_WRITE = int(Kind.LOCAL_WRITE), int(Kind.REMOTE_WRITE)
PEEK, COMPARE, BIND = range(3)
EQUAL, UNEQUAL, UNDECIDED = range(3)
_LEAST_STEPS = 50_000_000


@inlined
def _touch(m: Core, word: int, local: int, remote: int) -> int:
    """Count a reference to a cell. Returns when it reaches the cell."""
    s = m.state
    if home_of(word) != s.unit:
        return ask(m, remote, home_of(word))
    count(m, local, s.unit, s.unit, s.site, s.clock, s.clock)
    return s.clock


@inlined
def read_cell(m: Core, word: int, bit: int) -> None:
    """Read a list cell or a structure, unless this goal has done so before."""
    if not m.state.seen & bit:
        m.state.seen |= bit
        _touch(m, word, LOCAL_READ, REMOTE_READ)


@inlined
def _visible(m: Core, word: int) -> int:
    """The term's value, or the variable that a read would find unbound.

    A goal runs whole when it starts, so a cell may hold a binding that is still on its way.
    """
    s = m.state
    while tag_of(word) == VARIABLE:
        cell = address_of(word)
        reached = s.clock + (s.latency if home_of(word) != s.unit else 0)
        if tag_of(m.heap[cell]) == HOOKS or m.heap[cell + 1] >> TAG_BITS > reached:
            break
        word = m.heap[cell]
    return word


@inlined
def _follow(m: Core, word: int) -> int:
    """Read each bound variable on the way to the term's value."""
    while tag_of(word) == VARIABLE and tag_of(m.heap[address_of(word)]) != HOOKS:
        _touch(m, word, LOCAL_READ, REMOTE_READ)
        m.state.clock = max(m.state.clock, m.heap[address_of(word) + 1] >> TAG_BITS)
        word = m.heap[address_of(word)]
    return word


@inlined
def _wait_for(m: Core, variable: int) -> None:
    s = m.state
    s.blocked = 1
    for index in range(s.waits):
        if m.waits[index] == variable:
            return
    m.waits[s.waits] = variable
    s.waits += 1


@inlined
def read(m: Core, word: int, bit: int) -> int:
    """The term's value, or UNKNOWN if the goal has to wait for it."""
    if tag_of(word) != VARIABLE:
        return word
    value = _visible(m, word)
    if tag_of(value) == VARIABLE:
        _wait_for(m, value)
        return UNKNOWN
    if not m.state.seen & bit:
        m.state.seen |= bit
        while word != value:
            _touch(m, word, LOCAL_READ, REMOTE_READ)
            word = m.heap[address_of(word)]
    return value


@inlined
def _bind(m: Core, variable: int, value: int) -> None:
    cell = address_of(variable)
    hook = address_of(m.heap[cell])
    time = _touch(m, variable, LOCAL_WRITE, REMOTE_WRITE)
    m.heap[cell] = value
    m.heap[cell + 1] = time << TAG_BITS
    while hook:
        if is_hooked(m.goals, m.heap, hook):
            activate(m, m.heap[hook] >> TAG_BITS, variable, time)
        hook = address_of(m.heap[hook + 2])


@inlined
def unify(m: Core, left: int, right: int) -> bool:
    unbound = tag_of(left) == VARIABLE and tag_of(m.heap[address_of(left)]) == HOOKS
    if unbound and tag_of(right) != VARIABLE:
        _bind(m, left, right)
        return True
    return walk(m, left, right, BIND) == EQUAL


@called
def walk(m: Core, left: int, right: int, purpose: int) -> int:
    """Go through two terms side by side: to PEEK at no cost, to COMPARE, or to BIND."""
    s = m.state
    outcome, depth = EQUAL, 0
    for _ in range(max(_LEAST_STEPS, 4 * s.heap_top)):
        if purpose == PEEK:
            left, right = _visible(m, left), _visible(m, right)
        else:
            left = _follow(m, left)
            right = _follow(m, right)
        if tag_of(left) != VARIABLE and tag_of(right) == VARIABLE:
            left, right = right, left
        tag = tag_of(left)
        if left == UNKNOWN or right == UNKNOWN:
            outcome = UNDECIDED
        elif left in (right, WILDCARD) or right == WILDCARD:
            pass
        elif tag == VARIABLE and purpose == BIND:
            _bind(m, left, right)
        elif tag == VARIABLE:
            if purpose == PEEK and (outcome == EQUAL or s.waits < SPARE_WAITS):
                _wait_for(m, left)
                _wait_for(m, right if tag_of(right) == VARIABLE else left)
            outcome = UNDECIDED
        elif tag != tag_of(right):
            return UNEQUAL
        elif LIST <= tag <= STRUCTURE:
            if purpose != PEEK:
                _touch(m, left, LOCAL_READ, REMOTE_READ)
                _touch(m, right, LOCAL_READ, REMOTE_READ)
            one, other, first, last = address_of(left), address_of(right), 0, 1
            if tag == STRUCTURE:
                if m.heap[one] != m.heap[other]:
                    return UNEQUAL
                first, last = 1, arity_of(m.heap[one])
            if depth + 2 * last + 2 > s.heap_size:
                break
            for index in range(last, first - 1, -1):
                m.spare[depth], m.spare[depth + 1] = m.heap[one + index], m.heap[other + index]
                depth += 2
        elif (tag != FLOAT and tag != LARGE) or boxed_bits(m.heap, left) != boxed_bits(
            m.heap, right
        ):
            return UNEQUAL
        if not depth:
            return outcome
        depth -= 2
        left, right = m.spare[depth], m.spare[depth + 1]
    s.fault = TANGLED
    return UNEQUAL
