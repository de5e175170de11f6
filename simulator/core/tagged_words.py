"""Taking tagged words apart and putting them together."""

import numpy as np

from naraview.simulator.core.jit import inlined
from naraview.simulator.core.layout import (
    ADDRESS_SHIFT,
    ARITY_BITS,
    HOME_MASK,
    TAG_BITS,
    TAG_MASK,
    Words,
)


@inlined
def pointer(tag: int, home: int, address: int) -> int:
    return address << ADDRESS_SHIFT | home << TAG_BITS | tag


@inlined
def tag_of(word: int) -> int:
    return word & TAG_MASK


@inlined
def home_of(word: int) -> int:
    return word >> TAG_BITS & HOME_MASK


@inlined
def address_of(word: int) -> int:
    return word >> ADDRESS_SHIFT


@inlined
def arity_of(functor: int) -> int:
    return functor >> TAG_BITS & (1 << ARITY_BITS) - 1


@inlined
def halves(bits: int) -> tuple[int, int]:
    return bits >> 32 << TAG_BITS, (bits & 0xFFFFFFFF) << TAG_BITS


@inlined
def boxed_bits(heap: Words, word: int) -> int:
    address = address_of(word)
    return heap[address] >> TAG_BITS << 32 | heap[address + 1] >> TAG_BITS


@inlined
def float_bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@inlined
def boxed_float(heap: Words, word: int) -> float:
    return float(np.int64(boxed_bits(heap, word)).view(np.float64))


@inlined
def next_random(previous: int) -> int:
    """A linear congruence of 32 bits, whose upper half is random enough to break ties."""
    return previous * 1664525 + 1013904223 & 0xFFFFFFFF
