"""Example programs and tours."""

from pathlib import Path


def example(name: str) -> Path:
    """The path of a file that ships with NaraView, such as `gauss.f`.

    >>> naraview.example("gauss.f").is_file()
    True
    """
    return Path(__file__).parent / name
