"""Counting what happens, and recording it in bounded space."""

from typing import Any

from naraview.simulator.core.jit import called, inlined
from naraview.simulator.core.layout import UNIT_WORDS, Core, State, Words
from naraview.simulator.core.tagged_words import next_random
from naraview.simulator.events import KINDS, UNIT_COLUMNS, Kind

LOCAL_READ, REMOTE_READ = int(Kind.LOCAL_READ), int(Kind.REMOTE_READ)
_LONGEST = 0xFFFFFFFF


@inlined
def count(m: Core, kind: int, source: int, target: int, site: int, start: int, end: int) -> None:
    s = m.state
    m.units[source * UNIT_WORDS + kind] += 1
    m.clauses[(s.clause + 1) * KINDS + kind] += 1
    if s.logging:
        _log(s, m.log, kind, source, target, site, start, end)


@inlined
def begin_goal(s: State) -> None:
    """A log that has been halved takes the events of one goal in `stride`."""
    s.first_row = s.rows
    if s.stride:
        s.log_random = next_random(s.log_random)
        s.logging = int(s.log_random * s.stride >> 32 == 0)


@inlined
def credit(m: Core, clause: int) -> None:
    """Put the reads of a head match on the clause that it ended at."""
    s = m.state
    s.clause = clause
    row = (clause + 1) * KINDS
    m.clauses[row + LOCAL_READ] += m.clauses[LOCAL_READ]
    m.clauses[row + REMOTE_READ] += m.clauses[REMOTE_READ]
    m.clauses[LOCAL_READ] = m.clauses[REMOTE_READ] = 0
    for index in range(s.first_row, s.rows):
        m.log[index].clause = clause


@inlined
def _log(
    s: State, log: Any, kind: int, source: int, target: int, site: int, start: int, end: int
) -> None:
    row = log[s.rows]
    row.time = s.now
    row.delay = min(start - s.now, _LONGEST)
    row.duration = min(end - start, _LONGEST)
    row.source = source
    row.target = target
    row.site = site
    row.clause = s.clause & 0xFFFF
    row.kind = kind
    s.rows += 1
    if s.rows == len(log):
        _halve_log(s, log)


@called
def _halve_log(s: State, log: Any) -> None:
    """Keep one row, at random, of each two."""
    s.rows //= 2
    for index in range(s.rows):
        s.log_random = next_random(s.log_random)
        log[index] = log[2 * index + (s.log_random >> 31)]
    s.first_row //= 2
    s.stride *= 2


@called
def sample(s: State, units: Words, samples: Words) -> None:
    """Copy every IU's row. When there is no more room, samples become half as frequent."""
    size = s.units * UNIT_COLUMNS
    for unit in range(s.units):
        for column in range(UNIT_COLUMNS):
            place = s.samples * size + unit * UNIT_COLUMNS + column
            samples[place] = units[unit * UNIT_WORDS + column]
    s.samples += 1
    if s.samples == s.sample_slots:
        s.samples //= 2
        s.sample_interval *= 2
        for kept in range(1, s.samples):
            for word in range(size):
                samples[kept * size + word] = samples[2 * kept * size + word]
