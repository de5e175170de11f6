"""One try of a program in the workbench: its runs, and the text that says where things went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from naraview.api.fleng.figures import clause_figure
from naraview.api.fleng.program import FlengProgram, loads_fleng
from naraview.api.replay import Replay
from naraview.errors import NaraViewError
from naraview.frontends.fleng.program import Program
from naraview.frontends.fleng.reader import with_modules
from naraview.frontends.source import SourceFile
from naraview.scenes.model import Figure
from naraview.simulator.results import Progress

LISTING_NAME = "(annotated).fleng"


@dataclass(frozen=True)
class Attempt:
    replay: Replay
    listed: FlengProgram
    """Read from the annotated text of the last run, whose clause numbers it shares."""
    written: Program | None
    """The user's own files, if the runs are of them."""

    def flow_of(self, clauses: Sequence[int]) -> Figure:
        """The data flow of the largest of these clauses."""
        core = self.listed.core
        sizes = {n: len(core.clauses[n].body) for n in clauses if n < len(core.clauses)}
        if not any(sizes.values()):
            raise NaraViewError("This clause has no goals, or belongs to the library.")
        largest, strategy = max(sizes, key=sizes.__getitem__), self.replay.runs[-1].strategy
        return clause_figure(self.listed.mode_analysis, core, strategy, "dataflow", [largest])


def recorded_attempt(replay: Replay, written: Program | None = None) -> Attempt:
    return Attempt(replay, loads_fleng(replay.runs[-1].listing, LISTING_NAME), written)


def attempt(
    files: Sequence[SourceFile],
    goal: str,
    strategies: Sequence[str],
    settings: Mapping[str, Any],
    keep_text: bool,
    progress: Progress,
) -> Attempt:
    """With `keep_text`, the first file is itself the annotated text."""
    program = FlengProgram(with_modules(files))
    goal = goal.strip() or program.suggested_goal
    replay = program.replay(goal, strategies, progress=progress, **settings)
    return Attempt(replay, program, None) if keep_text else recorded_attempt(replay, program.core)
