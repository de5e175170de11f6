"""The event loop: goals arrive, start when their IU has room, and finish."""

from naraview.simulator.core import layout as op
from naraview.simulator.core.arithmetic import calculate
from naraview.simulator.core.body import run_body
from naraview.simulator.core.jit import inlined, prefetch
from naraview.simulator.core.layout import ARGUMENTS, NEXT, TAG_BITS, UNIT_WORDS, Core
from naraview.simulator.core.ledger import begin_goal, count, sample
from naraview.simulator.core.matching import choose_clause
from naraview.simulator.core.network import change_load
from naraview.simulator.core.references import read, unify
from naraview.simulator.core.scheduling import (
    free_record,
    new_record,
    next_time,
    schedule,
    suspend,
)
from naraview.simulator.core.tagged_words import address_of, home_of, tag_of
from naraview.simulator.events import BUSY_CYCLES, CONTEXTS, PROCESSOR_FREE, Kind

REDUCTION, BUILTIN, SUSPENSION = int(Kind.REDUCTION), int(Kind.BUILTIN), int(Kind.SUSPENSION)
QUERY_SITE = 0


@inlined
def advance(m: Core) -> int:
    """Run until the machine is quiet or faulty, or needs the host."""
    s = m.state
    while s.pending and not s.fault:
        # An event starts one goal at most, so this many are sure to fit.
        room = min(s.goals_left, op.OUTPUT_SLOTS - s.outputs)
        room = min(room, (s.heap_size - s.heap_top) // s.heap_reserve)
        room = min(room, (s.goals_size - s.goals_top) // s.goals_reserve)
        if room <= 0:
            return op.PAUSED
        s.room = room
        while s.room > 0:
            record = m.wheel[s.now & op.WHEEL_SLOTS - 1]
            if not record:
                if not s.pending:
                    break
                time = next_time(m)
                while s.stride and s.samples * s.sample_interval < min(time, s.until + 1):
                    sample(s, m.units, m.samples)
                if time > s.until:
                    return op.LATE
                s.now = time
                record = m.wheel[time & op.WHEEL_SLOTS - 1]
            m.wheel[s.now & op.WHEEL_SLOTS - 1] = m.goals[record + NEXT]
            prefetch(m.goals, m.goals[record + NEXT])
            s.pending -= 1
            if m.goals[record + op.TIME] > s.now:
                schedule(m, record, m.goals[record + op.TIME])
            else:
                _dispatch(m, _happen(m, record))
    return op.FAULTY if s.fault else op.QUIET


@inlined
def _happen(m: Core, record: int) -> int:
    """Queue the goals that an event brings. Returns its IU."""
    role, unit = tag_of(m.goals[record + op.INFO]), home_of(m.goals[record + op.INFO])
    row = unit * UNIT_WORDS
    first = last = record
    if role != op.READY:
        first, last = m.goals[record + op.FIRST_CHILD], m.goals[record + op.LAST_CHILD]
        free_record(m, record)
        finished = int(role == op.FINISH)
        m.units[row + CONTEXTS] -= finished
        change_load(m, unit, -finished)
    # Which way these choices go cannot be foreseen, so none of them is a branch.
    head, tail = m.units[row + op.QUEUE_HEAD], m.units[row + op.QUEUE_TAIL]
    m.goals[(tail if head else op.SCRATCH) + NEXT] = first
    m.goals[(last if first else op.SCRATCH) + NEXT] = 0
    m.units[row + op.QUEUE_HEAD] = head if head else first
    m.units[row + op.QUEUE_TAIL] = last if first else tail
    return unit


@inlined
def _dispatch(m: Core, unit: int) -> None:
    """Start the oldest ready goal, and see that the IU looks again when its processor is free."""
    s, units, row = m.state, m.units, unit * UNIT_WORDS
    goal, free = units[row + op.QUEUE_HEAD], units[row + PROCESSOR_FREE]
    if (goal != 0) & (units[row + CONTEXTS] < s.contexts) & (free <= s.now):
        following = units[row + op.QUEUE_HEAD] = m.goals[goal + NEXT]
        prefetch(m.goals, following)
        finish = new_record(m, op.FINISH, unit, 0)
        s.last_child = finish + op.FIRST_CHILD
        cycles = _execute(m, goal, unit)
        m.goals[s.last_child + NEXT] = 0
        m.goals[finish + op.LAST_CHILD] = s.last_child
        schedule(m, finish, s.clock)
        s.room -= 1
        units[row + CONTEXTS] += 1
        units[row + BUSY_CYCLES] += cycles
        free = units[row + PROCESSOR_FREE] = s.now + cycles * s.occupancy
        units[row + op.ALARM_TIME] = s.clock if s.clock == free else -1
        goal = following
        prefetch(m.heap, address_of(m.goals[goal + ARGUMENTS]))
        prefetch(m.goals, m.goals[goal + NEXT])
    if (goal != 0) & (units[row + CONTEXTS] < s.contexts) & (units[row + op.ALARM_TIME] != free):
        units[row + op.ALARM_TIME] = free
        alarm = new_record(m, op.ALARM, unit, 0)
        m.goals[alarm + op.FIRST_CHILD] = 0
        schedule(m, alarm, free)


@inlined
def _execute(m: Core, goal: int, unit: int) -> int:
    """Run one goal whole, moving `clock` to its end. Returns the processor's cycles."""
    s = m.state
    site = address_of(m.goals[goal + op.INFO])
    entry, arity = m.code[site * op.SITE_WORDS + op.ENTRY], m.code[site * op.SITE_WORDS + op.ARITY]
    s.goal, s.unit, s.site, s.clock, s.seen = goal, unit, site, s.now, m.goals[goal + op.SEEN]
    s.waits = 0
    begin_goal(s)
    if entry < 0:
        kind, cycles = BUILTIN, s.builtin_cycles
        s.clause = m.code[site * op.SITE_WORDS + op.OWNER]
        done = _builtin(m, goal + ARGUMENTS, arity, -1 - entry)
    else:
        kind, cycles = REDUCTION, s.reduction_cycles if site != QUERY_SITE else 0
        s.clause = op.NO_CLAUSE
        m.registers[op.HERE] = unit
        index = 0
        while True:
            for each in range(index, index + op.GROUP):
                m.registers[op.FIRST_ARGUMENT + 2 * each] = m.goals[goal + ARGUMENTS + each]
            index += op.GROUP
            if index >= arity:
                break
        body = choose_clause(m, entry)
        done = body != 0
        if done:
            s.clock += cycles
            run_body(m, body)
        elif not s.waits:
            s.fault = s.fault or op.NO_MATCH
    if s.fault:
        s.room = 0
        return 0
    if done:
        free_record(m, goal)
    else:
        kind, cycles = SUSPENSION, s.suspension_cycles
        s.clock += cycles
        m.goals[goal + op.SEEN] = s.seen
        suspend(m, goal)
    if site != QUERY_SITE:
        s.goals_left -= int(done)
        count(m, kind, unit, unit, site, s.now, s.clock)
    return cycles


@inlined
def _builtin(m: Core, arguments: int, arity: int, function: int) -> bool:
    """Bind the last argument from the others, unless one of them is unbound."""
    s = m.state
    left = right = op.DONE
    for index in range(arity - 1 if function != op.CURRENT_NODE else 0):
        right = read(m, m.goals[arguments + index], 1 << index)
        left = left if index else right
    if s.waits:
        return False
    s.clock += s.builtin_cycles
    first = arity - 1
    if function == op.CURRENT_NODE:
        first, result = 0, s.unit << TAG_BITS
    elif function == op.EMIT:
        m.outputs[s.outputs], result = left, op.DONE
        s.outputs += 1
    else:
        result = calculate(s, m.heap, function, left, right)
        if tag_of(result) == op.HOOKS:
            s.fault, s.culprit = op.BAD_ARITHMETIC, result
            return False
    for index in range(first, arity):
        if not unify(m, m.goals[arguments + index], result):
            s.fault, s.culprit = op.NO_UNIFIER, s.site
            s.left, s.right = m.goals[arguments + index], result
        result = s.units << TAG_BITS  # only current_node has a second output
    return True
