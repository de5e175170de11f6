"""A Fleng or KL1 program: its modes, its partitions and its runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from naraview.analysis.fleng.modes import Modes
from naraview.errors import UsageError
from naraview.frontends.fleng.printer import goal_text, program_text
from naraview.frontends.fleng.program import Goal, Program, describe
from naraview.frontends.fleng.reader import parse_program, read_program
from naraview.frontends.fleng.terms import Variable
from naraview.frontends.source import Problem, SourceFile
from naraview.names import unknown
from naraview.simulator import strategies, sweeps
from naraview.simulator.machine import Job, Limits, Machine
from naraview.simulator.results import Progress, Run
from naraview.simulator.sweeps import COMPARED, Row

if TYPE_CHECKING:
    from naraview.api.replay import Replay
    from naraview.scenes.model import Figure

PathLike = str | os.PathLike[str]
_MODE_SIGNS = "?+-"  # by mode: unknown, in, out
_SETTINGS = ("input", "train", *(each.name for kind in (Machine, Limits) for each in fields(kind)))


class FlengProgram:
    """A Fleng or KL1 program. `load_fleng` and `loads_fleng` make one.

    The `settings` of its methods are the machine's settings and limits, and `input` and `train`.

    >>> fleng.simulate("fib(5,R)", seed=1).status
    'done'
    """

    def __init__(self, core: Program) -> None:
        self.core = core

    def __repr__(self) -> str:
        return f"FlengProgram({self.core.files[0].path!r}, {len(self.core.clauses)} clauses)"

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.core.warnings

    @property
    def default_strategy(self) -> str:
        return "annotated" if self.core.annotated else "stream"

    @cached_property
    def mode_analysis(self) -> Modes:
        return Modes(self.core)

    @property
    def modes(self) -> dict[str, str]:
        """`{"fib/2": "fib(+,-)"}`: + is an input, - an output, and ? is unknown."""
        shown = {}
        for signature in self.core.predicates:
            signs = (
                Variable(_MODE_SIGNS[mode]) for mode in self.mode_analysis.arguments(signature)
            )
            shown[describe(signature)] = goal_text(Goal(signature[0], tuple(signs)))
        return shown

    @property
    def suggested_goal(self) -> str:
        """`main` if there is one; else a call of the first predicate, with 10 for each input."""
        if ("main", 0) in self.core.predicates:
            return "main"
        first = next((key for key in self.core.predicates if key[0] == "main"), None)
        name, arity = first or next(iter(self.core.predicates))
        modes = self.mode_analysis.arguments((name, arity))
        outputs = (f"R{index or ''}" for index in range(arity))
        return goal_text(
            Goal(name, tuple(Variable("10" if m > 0 else next(outputs)) for m in modes))
        )

    @property
    def mode_conflicts(self) -> list[Problem]:
        return self.mode_analysis.conflicts

    def partition(
        self,
        strategy: str | None = None,
        goal: str = "main",
        *,
        progress: Progress | None = None,
        **settings: Any,
    ) -> str:
        """Give the program's text with annotations. Only `tuned` uses the goal and the settings.

        >>> "@[" in fleng.partition("paper")
        True
        """
        job, machine = _split_settings(goal, settings)
        strategy = strategy or self.default_strategy
        return program_text(strategies.partition(self.core, strategy, job, machine, progress))

    def simulate(
        self,
        goal: str = "main",
        strategy: str | None = None,
        *,
        record: bool = False,
        progress: Progress | None = None,
        **settings: Any,
    ) -> Run:
        """Run a goal. A fault in the program raises nothing: see `status` and `problems`.

        >>> fleng.simulate("fib(5,R)", "naive", units=4).status
        'done'
        """
        job, machine = _split_settings(goal, settings)
        strategy = strategy or self.default_strategy
        placed = strategies.partition(self.core, strategy, job, machine, progress)
        return strategies.run_placed(placed, strategy, job, machine, record, progress)

    def sweep(
        self,
        goal: str,
        over: Mapping[str, Sequence[int]],
        strategies: Sequence[str] = (),
        *,
        jobs: int = 1,
        progress: Progress | None = None,
        **settings: Any,
    ) -> list[Row]:
        """Give a row for each strategy and each combination of the settings in `over`.

        >>> len(fleng.sweep("fib(5,R)", {"units": [1, 4]}))
        2
        """
        job, machine = _split_settings(goal, settings)
        chosen = strategies or [self.default_strategy]
        return sweeps.sweep(self.core, chosen, job, machine, over, jobs, progress)

    @property
    def compared_strategies(self) -> tuple[str, ...]:
        return (*COMPARED, "annotated") if self.core.annotated else COMPARED

    def compare(
        self, goal: str = "main", strategies: Sequence[str] = (), seeds: int = 5, **settings: Any
    ) -> list[Row]:
        """Give a row for each strategy, with its means over several seeds.

        >>> len(fleng.compare("fib(5,R)", ["naive", "stream"], seeds=2))
        2
        """
        first = settings.get("seed", 0)
        over, chosen = {"seed": range(first, first + seeds)}, strategies or self.compared_strategies
        return sweeps.over_seeds(self.sweep(goal, over, chosen, **settings))

    def figure(
        self,
        view: str = "dataflow",
        line: int | None = None,
        strategy: str | None = None,
        goal: str = "main",
        **settings: Any,
    ) -> "Figure":
        """`dataflow`, `references` or `all`, of the clause at a line or of the largest clauses.

        The strategy is the file's own annotations if it has any, and `paper` if not.

        >>> fleng.figure().save("clauses.svg")
        """
        from naraview.api.fleng.figures import clause_figure, clauses_at

        strategy = strategy or ("annotated" if self.core.annotated else "paper")
        placed = strategies.partition(self.core, strategy, *_split_settings(goal, settings))
        return clause_figure(
            self.mode_analysis, placed, strategy, view, clauses_at(self.core, line)
        )

    def replay(
        self, goal: str = "main", strategies: Sequence[str] = (), **settings: Any
    ) -> "Replay":
        """Run and record under each strategy. Two or more are shown side by side.

        >>> race = fleng.replay("fib(5,R)", ["naive", "stream"])
        """
        from naraview.api.replay import Replay

        chosen = strategies or [self.default_strategy]
        return Replay(*(self.simulate(goal, each, record=True, **settings) for each in chosen))


def _split_settings(goal: str, settings: Mapping[str, Any]) -> tuple[Job, Machine]:
    rest = dict(settings)
    machine, limits = (
        {each.name: rest.pop(each.name) for each in fields(kind) if each.name in rest}
        for kind in (Machine, Limits)
    )
    job = Job(goal, rest.pop("input", ""), rest.pop("train", None), Limits(**limits))
    if rest:
        raise UsageError(unknown("setting", min(rest), _SETTINGS))
    return job, Machine(**machine)


def load_fleng(path: PathLike, *linked: PathLike) -> FlengProgram:
    """Read a program. A missing module M is looked for in `M.kl1` beside the first file.

    >>> fleng = naraview.load_fleng(naraview.example("fleng/fib.fleng"))
    >>> fleng.modes["fib/2"]
    'fib(+,-)'
    """
    return FlengProgram(read_program(path, linked))


def loads_fleng(text: str, name: str = "program.fleng") -> FlengProgram:
    """Read a program's text. The extension of `name` gives its dialect.

    >>> list(naraview.loads_fleng("main :- true.").modes)
    ['main/0']
    """
    return FlengProgram(parse_program([SourceFile(name, text, "fleng")]))
