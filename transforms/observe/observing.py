"""Times a program in one run, and watches its doubtful loops in a second."""

import json
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

from naraview.analysis.htg import Node
from naraview.analysis.observed.evidence import picture_name
from naraview.analysis.observed.identity import identities
from naraview.analysis.observed.model import Context, Level, Observation, Picture, Watch
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.errors import NaraViewError, UsageError
from naraview.frontends import ir
from naraview.frontends.source import SourceFile
from naraview.names import unknown
from naraview.runs.model import MOST_RUNS, Trace
from naraview.runs.stored import members_of
from naraview.transforms.edits import Refusal
from naraview.transforms.observe import timing
from naraview.transforms.observe.building import Instrumented, Probe
from naraview.transforms.observe.c_marks import CMarker
from naraview.transforms.observe.fortran_marks import FortranMarker
from naraview.transforms.observe.lines import Lines
from naraview.transforms.observe.marking import Mark, Marker, marked
from naraview.transforms.observe.parallel import ranks
from naraview.transforms.observe.parallel.threads import MOST_THREADS, thread_trace
from naraview.transforms.observe.parallel.variants import variants
from naraview.transforms.observe.watching import Plan, Watched, files_reached, probe_for
from naraview.transforms.verify.running import Finished
from naraview.transforms.verify.settings import VerifyOptions

Watching = Literal["unknown", "approved", "all", "none"]
COSTLY_SHARE, FEWEST_WATCHED = 0.005, 8
"""An `unknown` loop is watched if it takes this share of the time, or is among the costliest."""
_ACCESSES_A_SECOND, _FEWEST_ACCESSES, _LONGEST_SECONDS = 5e7, 5e7, 120
"""All watched loops together get so many for each second of the timed run."""
_PATIENCE, _LEAST_PATIENCE = 2.5, 2.0
"""Watching aims to end after so many times the timed run, or so many seconds."""
_LATE, _WORTH_A_BUILD = 0.5, 0.2
"""A share of the run, and seconds of it that would otherwise be slowed for nothing."""
_MOST_PICTURED, _MOST_VARIABLES, _MOST_CONTEXTS, _FEW_SAMPLES = 32, 200, 20_000, 25
_READS_INPUT = re.compile(
    r"^read\s*(\(\s*(unit\s*=\s*)?)?(\*|5\b|input_unit)|\b(scanf|getchar|stdin)\b", re.I
)


@dataclass(frozen=True)
class ObserveOptions:
    commands: VerifyOptions = field(default_factory=VerifyOptions)
    """Its `build`, `run`, `root` and `time_limit`."""
    watch: Watching = "unknown"
    loops: Sequence[Node] = ()
    """If any, these are watched and no others."""
    stdin: Path | None = None
    threads: int = 0
    """If not 0, the program is also modelled on so many OpenMP threads."""
    schedules: Sequence[str] = ()
    """Each is put on every loop directive, and they race."""
    steps: Sequence[str] = ()
    """For the first of `loops`. The program races before and after them."""

    def __post_init__(self) -> None:
        if self.watch not in get_args(Watching):
            raise UsageError(unknown("choice for watch", self.watch, get_args(Watching)))
        if not 0 <= self.threads <= MOST_THREADS:
            raise UsageError(f"--threads must lie between 1 and {MOST_THREADS}")
        if (self.schedules or self.steps) and not self.threads:
            raise UsageError("--schedule and --apply need --threads")
        if self.steps and len(self.loops) != 1:
            raise UsageError("--apply needs one --loop to apply its steps to")


def observe(
    analysis: Analysis,
    options: ObserveOptions | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Observation:
    with tempfile.TemporaryDirectory(prefix="naraview-", ignore_cleanup_errors=True) as folder:
        return _Observer(analysis, options or ObserveOptions(), Path(folder), say).observation()


class _Observer:
    def __init__(
        self, analysis: Analysis, options: ObserveOptions, folder: Path, say: Callable[[str], None]
    ) -> None:
        self._analysis, self._options, self._folder, self._say = analysis, options, folder, say
        self._project, self._notes = analysis.project, list[str]()
        self._traces: list[Trace] = []
        self._markers: dict[SourceFile, Marker] = {}
        for file in self._project.sources:
            try:
                is_c = file.language == "c"
                self._markers[file] = CMarker(file) if is_c else FortranMarker(self._project, file)
            except Refusal as refusal:
                self._notes.append(
                    f"The loops of {file.path} are timed but not counted: {refusal}."
                )

    def observation(self) -> Observation:
        options = self._options
        racing = (
            variants(self._analysis, options.schedules, options.loops, options.steps)
            if options.threads
            else {}
        )
        if len(racing) > MOST_RUNS:
            raise UsageError(f"at most {MOST_RUNS} versions can be compared; give fewer schedules")
        timed, finished, processes = self._time()
        seconds = dict.fromkeys(self._analysis.loops(), 0.0)
        for levels, own in timed.contexts.items():
            seconds |= {level: seconds[level] + own for level in levels if level in seconds}
        chosen = self._chosen(timed, seconds)
        watches: dict[Node, tuple[Watch, Picture | None]] = {}
        for name, loops in self._passes(chosen, timed).items():
            watches |= self._watch(name, loops, timed, finished, processes) if loops else {}
        roots = map(self._analysis.htg, self._project.routines)
        names = {node: name for root in roots for node, name in identities(root).items()}
        places = {node: place for place, node in enumerate(names)}
        stored = (
            Level(name, entries, iterations, watches[node][0] if node in watches else None)
            for node, name in names.items()
            for entries, iterations in [timed.counts.get(node, (None, None))]
        )
        longest = sorted(timed.contexts.items(), key=lambda each: -each[1])[:_MOST_CONTEXTS]
        contexts = (Context(tuple(places[node] for node in path), own) for path, own in longest)
        pictures = {
            picture_name(places[loop]): json.dumps(asdict(picture)).encode()
            for loop, (_, picture) in watches.items()
            if picture
        }
        self._model_threads(racing)
        pictures |= members_of(self._traces) if self._traces else {}
        notes = tuple(self._notes)
        return Observation(timed.seconds, processes, notes, (*stored,), (*contexts,), pictures)

    def _can_mark(self, loop: Node, is_watched: bool) -> bool:
        marker = self._markers.get(loop.span.file)
        return marker is not None and marker.can_mark(loop, is_watched)

    def _built(
        self, name: str, marks: dict[Node, Mark], probe: Probe
    ) -> tuple[Instrumented, Finished]:
        texts = marked(self._project, marks, self._markers) if marks else {}
        build = Instrumented(
            self._folder / name, self._project, self._options.commands, texts, probe
        )
        return build, build.build()

    def _time(self) -> tuple[timing.Timing, Finished, int]:
        commands = self._options.commands
        loops = [n for n in self._analysis.loops() if self._can_mark(n, False)][: timing.MOST_LOOPS]
        self._say("Building the program, with a counter on each loop")
        build, built = self._built(
            "timed", {n: Mark(at) for at, n in enumerate(loops)}, timing.PROBE
        )
        if built.status and loops:
            loops, failure = [], built.failure
            build, built = self._built("plain", {}, timing.PROBE)
            self._notes.append(
                f"Loops are timed but not counted. The build with counters {failure}"
            )
        if built.status != 0:
            raise NaraViewError(f"in a copy of {build.scratch.root}, the build {built.failure}")
        if ranks.uses_mpi(self._analysis, commands.run):
            try:
                ranks.preload(build)
            except NaraViewError as error:
                self._notes.append(f"MPI messages are not recorded: {error}")
        self._say("Running it, to time the loops")
        finished = build.run(commands.time_limit, self._options.stdin)
        if not (processes := len(build.processes())):
            raise NaraViewError(
                f"the run {finished.failure}"
                if finished.status
                else "--run did not start a program that --build had made. Check that --build "
                "compiles and links with GCC, and that --run names the program by a relative path"
            )
        timed = timing.timing_of(build, Lines(self._analysis, build), loops)
        self._traces += filter(None, [ranks.rank_trace(self._analysis, build, self._name)])
        if finished.status != 0:
            self._notes.append(
                f"The results cover only part of a run: the program {finished.failure}"
            )
        if (finished.status != 0 or timed.samples < _FEW_SAMPLES) and self._lacks_input():
            self._notes.append(
                "The program may have wanted standard input, and it was given none. "
                "To give it a file, use --run './program < FILE'."
            )
        if _is_elsewhere(timed):
            self._notes.append(
                "None of the time could be traced to the given sources, so no loop was watched. "
                "Check that --build compiles them under their own names, and keeps the debug data."
            )
        if timed.samples < _FEW_SAMPLES:
            self._notes.append("The run was too short for reliable times. Try a larger input.")
            if finished.status == 0 and finished.complaint:
                self._say(f"The program ended at once. Its last lines were:{finished.complaint}")
        return timed, finished, processes

    @property
    def _name(self) -> str:
        mains = (routine for routine in self._project.routines if routine.kind == "program")
        return Path(next((main.span.file for main in mains), self._project.sources[0]).path).name

    def _model_threads(self, racing: dict[str, Analysis]) -> None:
        options = self._options
        if racing and any(trace.units > 1 for trace in self._traces):
            self._notes.append(
                "--threads is ignored, because the program ran on several MPI ranks."
            )
        elif racing:
            self._traces.clear()
            for number, (variant, analysis) in enumerate(racing.items()):
                self._say(f"Running it on {options.threads} threads {variant}".strip())
                place = self._folder / f"threads-{number}", options.stdin, self._name, variant
                self._traces.append(
                    thread_trace(analysis, options.commands, options.threads, *place, len(racing))
                )

    def _lacks_input(self) -> bool:
        if self._options.stdin or re.search("[<|]", self._options.commands.run or ""):
            return False
        statements = (s for routine in self._project.routines for s in ir.walk(routine.body))
        return any(_READS_INPUT.search(statement.text) for statement in statements)

    def _chosen(self, timed: timing.Timing, seconds: dict[Node, float]) -> list[Node]:
        """The costliest first."""
        options, wanted = self._options, list[Node]()
        least = COSTLY_SHARE * timed.seconds * (timed.samples >= _FEW_SAMPLES)
        ran = [n for n in options.loops or seconds if timed.counts.get(n, (0, seconds[n]))[1]]
        ran.sort(key=lambda loop: (-seconds[loop], -timed.counts.get(loop, (0, 0))[1]))

        def is_wanted(loop: Node) -> bool:
            if options.loops or options.watch in ("all", "none"):
                return bool(options.loops) or options.watch == "all"
            is_costly = seconds[loop] >= least or len(wanted) < FEWEST_WATCHED
            facts = {fact.text for fact in self._analysis.facts(loop)}
            facts.update(" ".join(text.split()) for text in self._project.options.assumptions)
            if not (is_costly or facts or options.watch == "approved"):
                return False
            report = self._analysis.static_report(loop)
            if report.verdict.approved:
                return options.watch == "approved" or not facts.isdisjoint(report.assumptions)
            return options.watch == "unknown" and is_costly and report.verdict is Verdict.UNKNOWN

        self._say("Judging the loops that ran")
        for loop in ran:
            options.commands.pause()
            wanted += [loop] * is_wanted(loop)
        if barred := [loop for loop in wanted if not self._can_mark(loop, True)]:
            self._notes.append(
                "Dependences cannot be watched in a loop that is made of GOTOs, or that is in "
                f"a macro or an included file: {_listed(barred)}."
            )
        return [
            loop
            for loop in wanted
            if loop not in barred and timed.counts and not _is_elsewhere(timed)
        ]

    def _passes(self, loops: list[Node], timed: timing.Timing) -> dict[str, list[Node]]:
        """Loops that start late get a run of their own, if it can leave the hot files fast."""
        late = [loop for loop in loops if timed.starts.get(loop, 0) > _LATE]
        spared = files_reached(self._analysis, loops) - files_reached(self._analysis, late)
        inside = (s for path, s in timed.contexts.items() if path and path[-1].span.file in spared)
        if sum(inside) < _WORTH_A_BUILD:
            return {"watched": loops}
        return {"watched": [loop for loop in loops if loop not in late], "watched-late": late}

    def _watch(
        self, name: str, loops: list[Node], timed: timing.Timing, first: Finished, processes: int
    ) -> dict[Node, tuple[Watch, Picture | None]]:
        pictured = [] if self._options.watch in ("approved", "none") else loops[:_MOST_PICTURED]
        inner = (each for loop in pictured for each in loop.loops() if self._can_mark(each, True))
        marks = {n: Mark(at, True) for at, n in enumerate(dict.fromkeys((*loops, *inner)))}
        for loop in loops:
            variables = islice(self._markers[loop.span.file].variables(loop), _MOST_VARIABLES)
            marks[loop] = marks[loop]._replace(variables=tuple(variables))
        total = max(_FEWEST_ACCESSES, _ACCESSES_A_SECOND * min(timed.seconds, _LONGEST_SECONDS))
        counts = {loop: timed.counts.get(loop, (2**61, 2**62)) for loop in loops}
        patience = max(_LEAST_PATIENCE, _PATIENCE * timed.seconds / processes)
        plan = Plan(marks, counts, pictured, int(total / len(loops)), patience, processes == 1)
        self._say(f"Building it again, to watch {len(loops)} of its loops for dependences")
        build, built = self._built(name, marks, probe_for(self._analysis, plan))
        if built.status != 0:
            self._notes.append(f"No dependences were watched: the second build {built.failure}")
            return {}
        self._say("Running it again")
        finished = build.run(self._options.commands.time_limit, self._options.stdin)
        watched = Watched(self._analysis, build, Lines(self._analysis, build), plan)
        if not watched.is_done and finished.status not in (0, first.status):
            self._notes.append(
                f"Dependences were watched only until the program {finished.failure}"
            )
        found = {loop: (watch, picture) for loop, watch, picture in watched.results()}
        if missed := [loop for loop in loops if loop not in found]:
            self._notes.append(
                f"Too few iterations of {_listed(missed)} were watched. "
                "To watch one loop for longer, name it with --loop."
            )
        return found


def _is_elsewhere(timed: timing.Timing) -> bool:
    return timed.samples >= _FEW_SAMPLES and not any(timed.contexts)


def _listed(loops: Iterable[Node]) -> str:
    names = list(dict.fromkeys(f"{loop.span.file.path}:{loop.line}" for loop in loops))
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
