"""The decorator of every IR node."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

Node = TypeVar("Node")


@dataclass_transform(eq_default=False, frozen_default=True)
def node(*, kw_only: bool = False) -> Callable[[type[Node]], type[Node]]:
    """A slotted dataclass, compared by identity.

    mypy holds it frozen. A check at run time would make each node four times as slow to build.
    """

    def make(plain: type[Node]) -> type[Node]:
        made: Any = dataclass(slots=True, eq=False, kw_only=kw_only)(plain)
        if not kw_only:  # pickled by position, which is quicker and smaller
            values = attrgetter(*made.__match_args__)
            made.__reduce__ = lambda self: (made, values(self))
        return cast(type[Node], made)

    return make
