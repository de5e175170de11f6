"""A copying collector. It keeps bound variables and homes, so it changes no counter."""

from naraview.simulator.core import layout as op
from naraview.simulator.core.jit import called
from naraview.simulator.core.layout import Core, State, Words
from naraview.simulator.core.scheduling import is_hooked
from naraview.simulator.core.tagged_words import address_of, arity_of, home_of, pointer, tag_of


@called
def collect(m: Core) -> None:
    """Copy all that the goals and the answer can reach from `heap` to `spare`."""
    s = m.state
    for cell in range(s.static_top):
        m.spare[cell] = m.heap[cell]
    s.heap_top = s.static_top
    for record in range(s.record_words, s.goals_top, s.record_words):
        info = m.goals[record + op.INFO]
        if op.READY <= tag_of(info) <= op.WAITING:
            first = record + op.ARGUMENTS
            for slot in range(first, first + m.code[address_of(info) * op.SITE_WORDS + op.ARITY]):
                m.goals[slot] = _moved(s, m.heap, m.spare, m.goals, m.goals[slot])
    cell = 0
    while cell < s.heap_top:
        if tag_of(m.spare[cell]) > op.ATOM:
            m.spare[cell] = _moved(s, m.heap, m.spare, m.goals, m.spare[cell])
        cell += 1


@called
def _moved(s: State, old: Words, new: Words, goals: Words, word: int) -> int:
    tag, cell = tag_of(word), address_of(word)
    if tag <= op.ATOM:
        return word
    while tag == op.HOOKS and cell and not is_hooked(goals, old, cell):
        cell = address_of(old[cell + 2])
    if cell < s.static_top:
        return pointer(tag, home_of(word), cell)
    # A cell that has moved holds its new address, negated, as no term does.
    if tag_of(old[cell]) != op.HOOKS or old[cell] >= 0:
        size = 1 + arity_of(old[cell]) if tag == op.STRUCTURE else 3 if tag == op.HOOKS else 2
        for index in range(size):
            new[s.heap_top + index] = old[cell + index]
        old[cell] = pointer(op.HOOKS, 0, -s.heap_top)
        s.heap_top += size
    return pointer(tag, home_of(word), -address_of(old[cell]))
