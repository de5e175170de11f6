"""Who calls each routine, and whether that is all who can."""

from collections.abc import Iterator
from functools import cached_property

from naraview.analysis.callgraph.callees import closure
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.variables import EVERYTHING, OUTSIDE
from naraview.frontends import ir
from naraview.frontends.project import Project


class Callers:
    def __init__(self, project: Project, summaries: Summaries) -> None:
        self._project = project
        self._summaries = summaries

    @cached_property
    def _calls(self) -> dict[ir.Routine, list[tuple[ir.Routine, ir.Call]]]:
        calls: dict[ir.Routine, list[tuple[ir.Routine, ir.Call]]] = {}
        for caller in self._project.routines:
            for call in caller.calls:
                for callee in self._summaries.callees.of(call, caller):
                    calls.setdefault(callee, []).append((caller, call))
        return calls

    @cached_property
    def _passed(self) -> set[str]:
        calls = (call for routine in self._project.routines for call in routine.calls)
        given = (argument for call in calls for argument in call.arguments)
        return {key for one in given if isinstance(one, ir.Procedure) for key in one.targets}

    @cached_property
    def _programs(self) -> list[ir.Routine]:
        return [routine for routine in self._project.routines if routine.kind == "program"]

    def calls_to(self, routine: ir.Routine) -> list[tuple[ir.Routine, ir.Call]]:
        return self._calls.get(routine, [])

    def sites(self, caller: ir.Routine, call: ir.Call) -> Iterator[CallSite]:
        return (site for site in self._summaries.run(caller).calls if site.call is call)

    def related_to(self, changed: set[ir.Routine]) -> set[ir.Routine]:
        """The routines whose verdicts may rest on these.

        Effects go up to callers. Overlap, liveness and how often a routine runs go down to callees,
        and in a whole program from any caller that has changed.
        """
        above = closure(changed, lambda routine: [c for c, _ in self.calls_to(routine)])
        is_whole = any(routine.kind == "program" or routine.host for routine in above)
        return above | closure(above if is_whole else changed, self._summaries.callees.called_by)

    def are_all_seen(self, routine: ir.Routine) -> bool:
        """A routine that is not seen might call this one, or read what it leaves behind."""
        if routine.host is not None:
            return not self._summaries.callees.lent(routine)
        modrefs = map(self._summaries.modrefs.of, self._programs)
        reaching = [modref for modref in modrefs if routine in modref.descendants]
        unseen = (OUTSIDE, EVERYTHING)
        return (
            bool(reaching)
            and not any(
                root in modref.alias_classes.roots for modref in reaching for root in unseen
            )
            and routine.key not in self._passed
        )
