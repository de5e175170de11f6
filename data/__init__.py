"""Example programs and tours."""

from pathlib import Path


def example(name: str) -> Path:
    """The path of a file that ships with NaraView, such as `gauss.f`."""
    return Path(__file__).parent / name
