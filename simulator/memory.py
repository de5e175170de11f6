"""The arrays that the core works on, and their growth."""

import random
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from naraview.simulator.compiler.image import Image
from naraview.simulator.core import layout as op
from naraview.simulator.core.entry import COLLECT, Step
from naraview.simulator.core.tagged_words import pointer
from naraview.simulator.events import EVENT, KINDS, LOAD, UNIT_COLUMNS, Array
from naraview.simulator.machine import Limits, Machine

FIRST_HEAP_WORDS = 1 << 15
FIRST_RECORDS = 1 << 12
_HEAP_PER_LIVE_WORD = 3
_LARGE_HEAP_WORDS = 1 << 22
_WORDS_PER_MEGABYTE = 1 << 17


def _words(count: int) -> Array:
    return np.zeros(count, np.int64)


class Memory:
    def __init__(self, image: Image, machine: Machine, limits: Limits, record: bool) -> None:
        self.states = np.zeros(1, op.STATE).view(np.recarray)
        s = self.state = cast(op.State, self.states[0])
        for name, value in asdict(machine).items():
            if name != "seed":
                setattr(s, name, value)
        s.random = random.Random(machine.seed).getrandbits(32)
        s.until, s.occupancy = limits.max_cycles, 1
        self.allowed_words = limits.max_memory * _WORDS_PER_MEGABYTE
        self.code = np.array(image.code, np.int64)
        self.registers = np.array(image.registers, np.int64)
        self.clauses = _words((len(image.clauses) + 1) * KINDS)
        self.outputs = _words(op.OUTPUT_SLOTS)
        self._lay_out_machine(machine)
        self._lay_out_data(image)
        self._lay_out_recording(machine, limits.max_events if record else 0)

    def _lay_out_machine(self, machine: Machine) -> None:
        s, bits = self.state, (machine.units - 1).bit_length()
        s.switch_bits, s.groups = max(2, (bits + 2) // 3), 1 << max(0, bits - 6)
        s.lines = 8**s.switch_bits
        self.links = _words(3 * s.lines)
        self.units = _words(machine.units * op.UNIT_WORDS)
        self.units[LOAD] = 1  # the goal that starts the run
        self.loads = np.full(64 * s.groups, op.FULL, np.uint8)
        self.loads[: machine.units] = self.units[LOAD :: op.UNIT_WORDS]

    def _lay_out_data(self, image: Image) -> None:
        s = self.state
        self.waits = _words(image.longest_predicate + 2 * op.SPARE_WAITS)
        s.heap_reserve = image.longest_predicate + 3 * len(self.waits)
        s.static_top = s.heap_top = len(image.heap)
        self._set_heap(np.array(image.heap), FIRST_HEAP_WORDS + s.heap_top + 2 * s.heap_reserve)
        s.record_words = op.ARGUMENTS + op.padded(max(len(g.arguments) for _, g in image.sites))
        longest_body = max(len(clause.body) for clause in image.clauses)
        s.goals_reserve = (longest_body + 4) * s.record_words
        self._set_goals(_words(0), FIRST_RECORDS * s.record_words + 2 * s.goals_reserve)
        start, s.goals_top, s.pending = s.record_words, 2 * s.record_words, 1
        self.goals[start + op.INFO] = pointer(op.READY, 0, 0)
        self.wheel = _words(op.WHEEL_SLOTS + op.WHEEL_SLOTS // 64)
        self.wheel[0] = start

    def _lay_out_recording(self, machine: Machine, events: int) -> None:
        s = self.state
        s.stride, s.sample_interval = int(events > 0), 8
        s.sample_slots = 256 if machine.units <= 64 else 128
        self.samples = _words(s.stride * s.sample_slots * machine.units * UNIT_COLUMNS)
        self.log = np.empty(events, EVENT).view(np.recarray)

    def _set_heap(self, old: Array, size: int) -> None:
        self.spare = _words(size)  # frees the old one before the copy is made
        self.heap = _words(size)
        self.heap[: self.state.heap_top] = old[: self.state.heap_top]
        self.state.heap_size = size

    def _set_goals(self, old: Array, size: int) -> None:
        # Alarms are set without a goal starting, so they get room of their own: two an IU.
        self.goals = _words(size + 2 * self.state.units * self.state.record_words)
        self.goals[: len(old)] = old
        self.state.goals_size = size

    def arrays(self) -> tuple[Any, ...]:
        return self.states, *(getattr(self, name) for name in op.Core._fields[1:])

    @property
    def megabytes(self) -> float:
        return (2 * len(self.heap) + len(self.goals)) / _WORDS_PER_MEGABYTE

    def make_room(self, step: Step) -> bool:
        """Collect and grow as the core needs. False if the limit does not allow it."""
        s = self.state
        if s.goals_top + s.goals_reserve > s.goals_size:
            size = min(2 * len(self.goals), self.allowed_words - 2 * len(self.heap))
            if size < len(self.goals) * 1.1:
                return False
            self._set_goals(self.goals, size)
        if s.heap_top + s.heap_reserve > s.heap_size:
            step(COLLECT, self.arrays())
            self.heap, self.spare = self.spare, self.heap
            if len(self.heap) > _LARGE_HEAP_WORDS:
                self.spare = _words(len(self.heap))  # takes no real memory until it is written
            # The goals are scanned too, so collections get rarer as they get more.
            wanted = _HEAP_PER_LIVE_WORD * s.heap_top + s.goals_top
            size = min(wanted + s.heap_reserve, (self.allowed_words - len(self.goals)) // 2)
            if size > len(self.heap) * 1.25:
                self._set_heap(self.heap, size)
            return bool(s.heap_top + s.heap_reserve < s.heap_size * 0.9)
        return True
