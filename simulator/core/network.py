"""The network: three stages of switches, 4x4 for 64 IUs, that also find the least loaded IU."""

from naraview.simulator.core.jit import equal_bytes, inlined, lowest_bit
from naraview.simulator.core.layout import FULL, UNIT_WORDS, Core, State, Words
from naraview.simulator.core.ledger import count
from naraview.simulator.core.tagged_words import next_random
from naraview.simulator.events import LOAD


@inlined
def departure(s: State, links: Words, source: int, target: int, ready: int) -> int:
    """When a message gets its circuit: once each link has served the messages before it."""
    now, hold, lines = s.now, s.link_cycles, s.lines
    # Each stage swaps one digit of the source's number for one of the target's.
    route = source * lines | target
    first = route >> 2 * s.switch_bits & lines - 1
    second = route >> s.switch_bits & lines - 1 | lines
    third = target + 2 * lines
    one, two, three = links[first], links[second], links[third]
    links[first] = max(one, now) + hold
    links[second] = max(two, now) + hold
    links[third] = max(three, now) + hold
    return max(max(ready, one), max(two, three))


@inlined
def send(m: Core, kind: int, source: int, target: int, site: int, ready: int) -> int:
    """A message that nobody waits for. Returns when it arrives."""
    arrival = departure(m.state, m.links, source, target, ready) + m.state.latency
    count(m, kind, source, target, site, ready, arrival)
    return arrival


@inlined
def ask(m: Core, kind: int, target: int) -> int:
    """A message whose reply the goal under way waits for. Returns when it arrives."""
    s = m.state
    arrival = departure(s, m.links, s.unit, target, s.clock) + s.latency
    count(m, kind, s.unit, target, s.site, s.clock, arrival + s.latency)
    s.clock = arrival + s.latency
    return arrival


@inlined
def change_load(m: Core, unit: int, goals: int) -> None:
    load = m.units[unit * UNIT_WORDS + LOAD] + goals
    m.units[unit * UNIT_WORDS + LOAD] = load
    m.loads[unit] = min(load, FULL)


@inlined
def least_loaded(m: Core) -> int:
    """An IU with less load than this one, unless all are busy. The seed breaks ties."""
    s = m.state
    for level in range(min(s.busy_load, m.units[s.unit * UNIT_WORDS + LOAD])):
        for step in range(s.groups):
            first = 64 * (step + (s.random >> 16) & s.groups - 1)
            mask = equal_bytes(m.loads, first, level)
            if mask:
                s.random = next_random(s.random)
                later = mask & -1 << (s.random * min(s.units, 64) >> 32)
                return first + lowest_bit(later if later else mask)
    return s.unit
