"""Goal records, the timing wheel, and the life of a goal: placed, suspended, activated."""

from naraview.simulator.core.jit import inlined, lowest_bit
from naraview.simulator.core.layout import (
    FREE,
    HOOKS,
    INFO,
    NEXT,
    READY,
    TAG_BITS,
    TAG_MASK,
    TIME,
    UNIT_WORDS,
    WAITING,
    WHEEL_SLOTS,
    Core,
    Words,
)
from naraview.simulator.core.ledger import count
from naraview.simulator.core.network import ask, change_load, send
from naraview.simulator.core.tagged_words import address_of, home_of, pointer, tag_of
from naraview.simulator.events import SUSPENDED, Kind

LOCAL_GOAL, TRANSFER = int(Kind.LOCAL_GOAL), int(Kind.TRANSFER)
LOCAL_ACTIVATION, ACTIVATION = int(Kind.LOCAL_ACTIVATION), int(Kind.ACTIVATION)
FAILED_READ, HOOK = int(Kind.FAILED_READ), int(Kind.HOOK)
_NEVER = 1 << 62


@inlined
def new_record(m: Core, role: int, unit: int, site: int) -> int:
    s = m.state
    record = s.free_record
    if record:
        s.free_record = m.goals[record + NEXT]
    else:
        record = s.goals_top
        s.goals_top += s.record_words
    m.goals[record + INFO] = pointer(role, unit, site)
    return record


@inlined
def free_record(m: Core, record: int) -> None:
    m.goals[record + INFO] = FREE
    m.goals[record + NEXT] = m.state.free_record
    m.state.free_record = record


@inlined
def schedule(m: Core, record: int, time: int) -> None:
    """An event beyond the wheel's reach waits in its last slot, and is scheduled again."""
    slot = min(time, m.state.now + WHEEL_SLOTS - 1) & WHEEL_SLOTS - 1
    m.goals[record + TIME] = time
    m.goals[record + NEXT] = m.wheel[slot]
    m.wheel[slot] = record
    m.wheel[WHEEL_SLOTS + (slot >> 6)] |= 1 << (slot & 63)
    m.state.pending += 1


@inlined
def next_time(m: Core) -> int:
    """The next cycle with an event, given that there is one and that this cycle has none left."""
    time = m.state.now
    slot = time & WHEEL_SLOTS - 1
    m.wheel[WHEEL_SLOTS + (slot >> 6)] &= ~(1 << (slot & 63))
    while True:
        ahead = m.wheel[WHEEL_SLOTS + ((time & WHEEL_SLOTS - 1) >> 6)] >> (time & 63)
        if ahead:
            return time + lowest_bit(ahead)
        time = (time | 63) + 1


@inlined
def _keep(m: Core, goal: int) -> None:
    """The goal joins this IU's queue when the goal under way ends."""
    m.goals[m.state.last_child + NEXT] = goal
    m.state.last_child = goal


@inlined
def place(m: Core, goal: int, unit: int, site: int) -> None:
    s = m.state
    if unit == s.unit:
        count(m, LOCAL_GOAL, unit, unit, site, s.clock, s.clock)
        _keep(m, goal)
    else:
        schedule(m, goal, send(m, TRANSFER, s.unit, unit, site, s.clock))


@inlined
def is_hooked(goals: Words, heap: Words, hook: int) -> bool:
    """A hook is stale once another variable has woken its goal."""
    goal = heap[hook] >> TAG_BITS
    waiting = tag_of(goals[goal + INFO]) == WAITING
    return waiting and goals[goal + TIME] == heap[hook + 1] >> TAG_BITS


@inlined
def activate(m: Core, goal: int, variable: int, time: int) -> None:
    s = m.state
    info = m.goals[goal + INFO]
    unit, site = home_of(info), address_of(info)
    m.goals[goal + INFO] = info & ~TAG_MASK | READY
    m.units[unit * UNIT_WORDS + SUSPENDED] -= 1
    change_load(m, unit, 1)
    if home_of(variable) == unit:
        count(m, LOCAL_ACTIVATION, unit, unit, site, time, time)
    else:
        time = send(m, ACTIVATION, home_of(variable), unit, site, time)
    time = max(time, m.goals[goal + TIME])
    if unit == s.unit and time <= s.clock:
        _keep(m, goal)
    else:
        schedule(m, goal, time)


@inlined
def suspend(m: Core, goal: int) -> None:
    """Hook the goal on each variable that it waits for."""
    s = m.state
    first, first_time = 0, _NEVER
    for index in range(s.waits):
        variable = m.waits[index]
        if home_of(variable) != s.unit:
            ask(m, FAILED_READ, home_of(variable))
            # The hook goes through the circuit that the read has set up.
            count(m, HOOK, s.unit, home_of(variable), s.site, s.clock, s.clock + s.latency)
        cell = address_of(variable)
        if tag_of(m.heap[cell]) != HOOKS and m.heap[cell + 1] >> TAG_BITS < first_time:
            first, first_time = variable, m.heap[cell + 1] >> TAG_BITS
    m.goals[goal + INFO] = pointer(WAITING, s.unit, s.site)
    m.goals[goal + TIME] = s.clock
    m.units[s.unit * UNIT_WORDS + SUSPENDED] += 1
    if first:  # a binding is already on its way
        activate(m, goal, first, first_time)
        return
    for index in range(s.waits):
        cell, hook = address_of(m.waits[index]), s.heap_top
        s.heap_top += 3
        m.heap[hook] = goal << TAG_BITS
        m.heap[hook + 1] = s.clock << TAG_BITS
        m.heap[hook + 2] = m.heap[cell]
        m.heap[cell] = pointer(HOOKS, 0, hook)
