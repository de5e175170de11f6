"""Which routines a call through a pointer, a dummy procedure or a binding may reach."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from naraview.frontends import ir
from naraview.frontends.ir import slots
from naraview.frontends.project import Project

MAX_TARGETS = 32


class Reach(NamedTuple):
    keys: tuple[str, ...] = ()
    is_followed: bool = True
    outside: frozenset[str] = frozenset()
    """Which of `OTHER_FILES` and `OTHER_TYPES` could add to the keys."""


class Dispatch:
    """Follows the front ends' links, whatever the order of statements and calls."""

    def __init__(self, project: Project, is_unseen: Callable[[ir.Call, ir.Routine], bool]) -> None:
        self._project, self._is_unseen = project, is_unseen
        self._reaches: dict[tuple[str, ...], Reach] = {}

    def reach(self, call: ir.Call) -> Reach:
        if call.slots not in self._reaches:
            seen = self._closure(call.slots)
            keys = tuple(sorted(each for each in seen if not slots.is_slot(each)))
            is_followed = slots.ANY_ROUTINE not in seen and len(keys) <= MAX_TARGETS
            outside = frozenset(seen & {slots.OTHER_FILES, slots.OTHER_TYPES})
            self._reaches[call.slots] = Reach(keys, is_followed, outside)
        return self._reaches[call.slots]

    def _closure(self, start: Iterable[str]) -> set[str]:
        pending = list(start)
        seen = set(pending)
        for slot in filter(slots.is_slot, pending):
            fresh = {*self._sources_of(slot)} - seen
            pending += fresh
            seen |= fresh
        return seen

    @cached_property
    def escaped(self) -> set[str]:
        """The keys of the C functions whose address may reach code that is not seen."""
        owners = ((slot, slots.routine_with(slot)) for slot in self._sources)
        unseen = [
            s for s, key in owners if key and (key not in self._routines or key in self._held)
        ]
        unfollowed = [*self._sources.get(slots.ANY_ROUTINE, ()), slots.ANY_MEMBER]
        return self._closure([slots.UNSEEN_CODE, *unseen, *unfollowed])

    def is_complete(self, reach: Reach) -> bool:
        """Whether no file that is not given can add to it."""
        if slots.OTHER_FILES in reach.outside:
            return self.is_whole_program
        return self._has_main or not reach.outside

    def _sources_of(self, slot: str) -> Iterator[str]:
        if slot == slots.ANY_ROUTINE:
            return
        yield from self._sources.get(slot, ())
        if not self._project.unread_names.isdisjoint(re.findall(r"\w+", slot.partition("@")[0])):
            yield slots.ANY_ROUTINE
        if key := slots.routine_with(slot):
            if key not in self._routines or (key in self._held and not slot.endswith("()")):
                yield slots.ANY_ROUTINE  # it is unseen, or may be called by way of a slot
            elif not (
                self._routines[key].host
                or self._routines[key].linkage == "internal"
                or slot.endswith("()")
            ):
                yield slots.OTHER_FILES
                yield from [slots.ANY_ROUTINE] * (self._is_mixed and key.startswith("c:"))

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for slot, source in self._project.links:
            sources.setdefault(slot, []).append(source)
        return sources

    @cached_property
    def _held(self) -> set[str]:
        return {source for _, source in self._project.links}

    @cached_property
    def _routines(self) -> dict[str, ir.Routine]:
        return {routine.key: routine for routine in self._project.routines}

    @cached_property
    def _is_mixed(self) -> bool:
        """Fortran passes a function to C as an address, which is not followed."""
        return len({file.language for file in self._project.sources}) > 1

    @cached_property
    def _has_main(self) -> bool:
        return any(routine.kind == "program" for routine in self._project.routines)

    @cached_property
    def is_whole_program(self) -> bool:
        calls = ((call, each) for each in self._project.routines for call in each.calls)
        return self._has_main and not any(c.targets and self._is_unseen(c, r) for c, r in calls)
