"""The passes of the analysis, joined up for one project."""

from collections.abc import Callable, Mapping

from naraview.analysis.callgraph.callees import Callees
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.dependence.argument_overlap import Overlaps
from naraview.analysis.htg import Node
from naraview.analysis.judging.judge import Judge
from naraview.analysis.knowledge.facts import Knowledge
from naraview.analysis.knowledge.models import Models
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.progress import Phases
from naraview.analysis.summaries.consulted import Consulted
from naraview.analysis.summaries.store import Summaries
from naraview.frontends.ir import Routine
from naraview.frontends.project import Project


class Passes:
    def __init__(
        self,
        project: Project,
        knowledge: Knowledge,
        numbers: Mapping[Routine, int],
        htg: Callable[[Routine], Node],
        phases: Phases,
    ) -> None:
        self.project, self.numbers, self._knowledge = project, numbers, knowledge
        self.graph = CallGraph(Callees(project, Models(knowledge.effects)))
        self.summaries = Summaries(self.graph, htg, phases, Consulted(numbers))
        self.overlaps = Overlaps(self.summaries)
        self.liveness = Liveness(self.summaries, self.overlaps)
        self.judge = Judge(self.summaries, self.liveness, self.overlaps)

    def stated_facts(self) -> object:
        return self.project.options, self._knowledge.effects

    def whole_program_facts(self) -> object:
        """What a verdict may learn from routines that neither call its own nor are called by it.

        A pass that looks through all routines must add its outcome here, or an edit would leave
        stale verdicts. C's pointers are compared by `cache.reuse`, without being followed.
        """
        aliasing, late = self.summaries.modrefs.aliasing, self.liveness.late_readers
        pointers, state = aliasing.pointers, self.judge.thread_state
        return (
            (aliasing.may_pun, aliasing.origins.edges, pointers.pointed, pointers.punned),
            (
                self.graph.callees.is_whole_program,
                aliasing.origins.is_complete,
                self.project.links,
                self.project.unread_names,
            ),
            (late.buffers, late.at_exit, state.floating_point, state.errno),
            [(routine.key, what) for routine, what in state.passing_modes.items()],
            self.liveness.work_arrays.on_demand,
        )
