"""Whether two runs printed and wrote the same."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import NamedTuple

from naraview.frontends.source import decode

IF_REALS = ". If it holds reals, give --binary-reals 4 or 8"
Output = Mapping[str, bytes]
"""Each stream and each written file, by a name for messages."""
_NUMBER = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]\d))(?:[eEdD][-+]?\d{1,4}\b)?)")
_CLOCK = re.compile(r"(?i)time|elapsed|wall|cpu|\bsec|flop|\bdate|/s\b")
_TIME_OF_DAY = r"\d:\d\d:\d\d"
_SHOWN = 100


class Tolerance(NamedTuple):
    relative: float = 0.0
    absolute: float = 0.0
    binary_reals: int | None = None

    def __str__(self) -> str:
        return f"{self.relative:g}" + f", or {self.absolute:g} absolute" * bool(self.absolute)


def differences(
    old: Output, new: Output, tolerance: Tolerance, ignore: Sequence[str]
) -> Iterator[str]:
    is_loose = tolerance.relative or tolerance.absolute
    for name in {**old, **new}:
        if name not in old or name not in new:
            yield f"only one of the two runs writes {name}"
        elif old[name] != new[name] and b"\0" in old[name]:
            if len(old[name]) != len(new[name]):
                yield f"{name} has a different size"
            elif not tolerance.binary_reals:
                yield f"the bytes of {name} differ{IF_REALS}"
            elif (offset := _first_far_real(old[name], new[name], tolerance)) is not None:
                yield f"{name} differs at byte {offset}"
        elif old[name] != new[name]:
            lines = (_kept_lines(output[name], ignore) for output in (old, new))
            for (number, one), (_, other) in zip_longest(*lines, fillvalue=(0, "(nothing)")):
                if one != other and not (is_loose and _is_close(one, other, tolerance)):
                    place = f"line {number}" if number else "the end"
                    yield f"{name} differs at {place}:\n  - {one[:_SHOWN]}\n  + {other[:_SHOWN]}"


class Compared(NamedTuple):
    """How much of a run's output a comparison covers."""

    lines: int
    files: int
    ignored_lines: int


def compared(output: Output, ignore: Sequence[str]) -> Compared:
    texts = [content for content in output.values() if b"\0" not in content]
    lines = sum(len(decode(text).splitlines()) for text in texts)
    kept = sum(1 for text in texts for _ in _kept_lines(text, ignore)) if ignore else lines
    return Compared(kept, len(output) - 1, lines - kept)


def timing_patterns(found: Iterable[str]) -> list[str]:
    """For `--ignore`: those of the differing lines that seem to give a time or a date.

    A pattern has the line's own words, so that it spares results such as a simulated time.
    """
    patterns, last = [], ("", 0)
    for difference in found:
        heading, _, lines = difference.partition(":\n  - ")
        line, (name, _, number) = lines.partition("\n")[0], heading.rpartition(" at line ")
        words, clock = list(re.finditer(r"[A-Za-z_]{2,}", line)), _CLOCK.search(line)
        place = (name, int(number) if number.isdecimal() else 0)
        is_row = last == (name, place[1] - 1)  # of a table of times, whose first row has said so
        if re.search(_TIME_OF_DAY, line):
            patterns.append(_TIME_OF_DAY)
        elif clock or is_row:
            kept = (w for w in words if w in words[:4] or (clock and w.start() <= clock.start()))
            patterns.append(".*".join(word[0] for word in kept))
            last = place
    return list(dict.fromkeys(filter(None, patterns)))


def is_in_last_digits(difference: str) -> bool:
    old, _, new = difference.partition("\n  - ")[2].partition("\n  + ")
    is_long = re.search(r"\.\d{10}", old)
    return bool(is_long) and _is_close(old, new, Tolerance(1e-9))


def _kept_lines(content: bytes, ignore: Sequence[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(decode(content).splitlines(), 1):
        if not any(re.search(pattern, line) for pattern in ignore):
            yield number, line


def _is_close(one: str, other: str, tolerance: Tolerance) -> bool:
    """Words and integers must be equal."""
    old, new = _NUMBER.split(one), _NUMBER.split(other)
    if [text.split() for text in old[::2]] != [text.split() for text in new[::2]]:
        return False
    for pair in zip(old[1::2], new[1::2], strict=True):
        first, second = (Decimal(text.lower().replace("d", "e")) for text in pair)
        # The least change can round the last printed digit the other way.
        last_digit = min(Decimal(1).scaleb(int(n.as_tuple().exponent)) for n in (first, second))
        allowed = Decimal(tolerance.relative) * max(abs(first), abs(second))
        if abs(first - second) > max(allowed, Decimal(tolerance.absolute), last_digit):
            return False
    return True


def _first_far_real(old: bytes, new: bytes, tolerance: Tolerance) -> int | None:
    """A real may start at any multiple of 4 bytes, as the marks of Fortran's records make it."""
    import numpy as np

    size, count = tolerance.binary_reals or 4, len(old) // 4
    is_far = np.frombuffer(old, "u4", count) != np.frombuffer(new, "u4", count)
    for start in range(0, min(size, len(old) - size + 1), 4):
        reals = (len(old) - start) // size
        one, other = (np.frombuffer(data, f"f{size}", reals, start) for data in (old, new))
        with np.errstate(all="ignore"):
            is_close = np.isclose(one, other, tolerance.relative, tolerance.absolute)
            is_close &= (abs(one) >= np.finfo(one.dtype).tiny) | (one == 0)  # else an integer
            is_close &= (abs(other) >= np.finfo(one.dtype).tiny) | (other == 0)
        is_far[start // 4 :][: reals * size // 4] &= ~is_close.repeat(size // 4)
    if is_far.any():
        return 4 * int(is_far.argmax())
    return None if old[4 * count :] == new[4 * count :] else 4 * count
