"""Whether two runs printed and wrote the same."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest

from naraview.frontends.source import decode

Output = Mapping[str, bytes]
"""Each stream and each written file, by a name for messages."""
_NUMBER = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]\d))(?:[eEdD][-+]?\d{1,4}\b)?)")
_SHOWN = 100


def differences(old: Output, new: Output, tolerance: float, ignore: Sequence[str]) -> Iterator[str]:
    for name in {**old, **new}:
        if name not in old or name not in new:
            yield f"only one of them makes {name}"
        elif old[name] != new[name] and b"\0" in old[name]:
            yield f"the bytes of {name} differ"
        elif old[name] != new[name]:
            lines = (_kept_lines(output[name], ignore) for output in (old, new))
            for (number, one), (_, other) in zip_longest(*lines, fillvalue=(0, "(nothing)")):
                if one != other and not (tolerance and _is_close(one, other, tolerance)):
                    place = f"line {number}" if number else "the end"
                    yield f"at {place} of {name}\n  - {one[:_SHOWN]}\n  + {other[:_SHOWN]}"


def _kept_lines(content: bytes, ignore: Sequence[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(decode(content).splitlines(), 1):
        if not any(re.search(pattern, line) for pattern in ignore):
            yield number, line


def _is_close(one: str, other: str, tolerance: float) -> bool:
    """Words and integers must be equal."""
    old, new = _NUMBER.split(one), _NUMBER.split(other)
    if [text.split() for text in old[::2]] != [text.split() for text in new[::2]]:
        return False
    for pair in zip(old[1::2], new[1::2], strict=True):
        first, second = (Decimal(text.lower().replace("d", "e")) for text in pair)
        # The least change can round the last printed digit the other way.
        last_digit = min(Decimal(1).scaleb(int(n.as_tuple().exponent)) for n in (first, second))
        if abs(first - second) > max(Decimal(tolerance) * max(abs(first), abs(second)), last_digit):
            return False
    return True
