"""The decorator of every IR node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

Node = TypeVar("Node")


@dataclass_transform(eq_default=False, frozen_default=True)
def node(*, kw_only: bool = False) -> Callable[[type[Node]], type[Node]]:
    """A slotted dataclass, compared by identity.

    mypy holds it frozen. A check at run time would make each node four times as slow to build.
    """
    return dataclass(slots=True, eq=False, kw_only=kw_only)
