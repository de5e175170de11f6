"""The watched run: the dependences that its log shows, in the terms of the source."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.observed.identity import callees_of, digest_of_callees
from naraview.analysis.observed.model import Picture, Seen, Watch
from naraview.analysis.program import Analysis
from naraview.analysis.variables import lineage
from naraview.analysis.verdict import DependenceKind
from naraview.frontends import ir
from naraview.frontends.ir import Symbol
from naraview.frontends.source import SourceFile
from naraview.transforms.observe.building import Instrumented, Probe, words_of
from naraview.transforms.observe.facts import false_facts
from naraview.transforms.observe.lines import Lines, Place
from naraview.transforms.observe.marking import Mark
from naraview.transforms.observe.naming import (
    Frame,
    Named,
    Site,
    element_text,
    frame_of,
    named,
    symbols_on,
)
from naraview.transforms.observe.pictures import (
    EARLY_ENTRIES,
    EARLY_ITERATIONS,
    EVENTS_AN_ITERATION,
    Event,
    Step,
    Touch,
    picture_of,
)

ENTRY, ITERATION, ACCESS, VARIABLES, DEPENDENCE = range(1, 6)
"""As in watching.c, like the kinds."""
_KINDS: list[DependenceKind] = ["flow", "anti", "output", "anti"]
_ANTI_OF_OWN_VALUE = 3
_STATE_WORDS, _LOG_WORDS = 6, 1 << 23
_MOST_DEPENDENCES = 24
_FLAGS = "-fsanitize=thread -Og -fno-inline"
"""-O1 hides local arrays and moves loads. Inlined locals would seem to outlast their calls."""
_OWN_FLAGS = {"c": "-fno-builtin -Dregister= -U_FORTIFY_SOURCE", "fortran": "-frecursive"}
_WRAPPED = ("memcpy", "memmove", "memset", "free", "realloc")


class Plan(NamedTuple):
    marks: dict[Node, Mark]
    """The watched loops, and those inside the pictured ones."""
    counts: dict[Node, tuple[int, int]]
    """The entries and the iterations that each watched loop will have."""
    pictured: Sequence[Node]
    budget: int
    """Accesses, for each loop."""
    seconds: float
    """Of CPU time, after which later entries are not waited for."""
    may_stop: bool
    """The program is one process, which may end as soon as there is nothing more to see."""


def files_reached(analysis: Analysis, loops: Collection[Node]) -> set[SourceFile]:
    below = (routine for loop in loops for routine in callees_of(analysis.call_graph, loop))
    files = {routine.span.file for routine in (*below, *(loop.routine for loop in loops))}
    sources = {*analysis.project.sources}
    return files if files <= sources else sources  # any source may include the others


def probe_for(analysis: Analysis, plan: Plan) -> Probe:
    """Only the files that the watched loops reach report their accesses."""
    files = files_reached(analysis, plan.counts)

    def listed(values: Iterator[int]) -> str:
        return f"{{{','.join(map(str, values))}}}"

    defines = {
        "LOOPS": len(plan.marks),
        "EXPECTED": listed(plan.counts.get(loop, (0, 0))[0] for loop in plan.marks),
        "PICTURED": listed(int(loop in plan.pictured) for loop in plan.marks),
        "BUDGET": f"{plan.budget}ul",
        "SECONDS": f"{plan.seconds:f}",
        "MAY_STOP": int(plan.may_stop),
        "LOG_WORDS": _LOG_WORDS,
        "EARLY_ENTRIES": EARLY_ENTRIES,
        "EARLY_ITERATIONS": EARLY_ITERATIONS,
        "EVENTS_AN_ITERATION": EVENTS_AN_ITERATION,
    }
    flags = {file: f"{_FLAGS} {_OWN_FLAGS[file.language]}" for file in files}
    return Probe(["watching.c"], defines, [f"--wrap={name}" for name in _WRAPPED], flags)


class _Pair(NamedTuple):
    kind: int
    address: int
    frame: Frame
    iterations: tuple[int, int]
    indices: tuple[int, int]
    sites: tuple[Site, Site]


@dataclass
class _Log:
    """Of one loop, in all processes."""

    entries: int = 0
    iterations: int = 0
    frames: list[Frame] = field(default_factory=list)
    pairs: list[_Pair] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


class Watched:
    def __init__(self, analysis: Analysis, build: Instrumented, lines: Lines, plan: Plan) -> None:
        self._analysis, self._plan, self._loops = analysis, plan, list(plan.marks)
        self._logs = {loop: _Log() for loop in plan.counts}
        self.is_done = True
        """Whether each process saw all that it was to watch."""
        for process in build.processes():
            words = words_of(process.with_suffix(".watched"))
            self.is_done &= bool(words[1])
            for loop, log in self._logs.items():
                at = 2 + _STATE_WORDS * plan.marks[loop].number
                log.entries, log.iterations = (
                    log.entries + words[at + 1],
                    log.iterations + words[at + 2],
                )
            start = 2 + _STATE_WORDS * len(self._loops)
            records = list(_records(words[start : start + words[0]]))
            addresses = {a for _, kind, _, own in records for a in _code_addresses(kind, own)}
            self._read(records, lines.places(process, addresses))

    def _read(
        self, records: list[tuple[int, int, int, list[int]]], places: Mapping[int, list[Place]]
    ) -> None:
        frames: dict[int, Frame] = {}
        pictured = {loop for loop, log in self._logs.items() if not log.events}

        def site(own: int, top: int) -> Site:
            return Site(next(iter(places[own]), None), next(reversed(places[top]), None))

        for at, kind, number, words in records:
            loop = self._loops[number]
            log = self._logs[loop]
            if kind == VARIABLES:
                frames[at] = frame_of(words, self._plan.marks[loop].variables)
                log.frames.append(frames[at])
                log.events += [frames[at]] * (loop in pictured)
            elif kind == DEPENDENCE and words[2] in frames:
                which, address, frame, earlier, now, first, index, *code = words
                indices = (first + (index - first) * (earlier - 1) // (now - 1), index)
                sites = (site(*code[:2]), site(*code[2:]))
                log.pairs.append(
                    _Pair(which, address, frames[frame], (earlier, now), indices, sites)
                )
            elif kind == ACCESS and loop in pictured:
                log.events.append(
                    Touch(site(*words[:2]), words[2], words[3] >> 1, bool(words[3] & 1))
                )
            elif kind in (ENTRY, ITERATION) and loop in pictured:
                log.events.append(Step(self._loops[words[0]], words[1], kind == ENTRY))

    def results(self) -> Iterator[tuple[Node, Watch, Picture | None]]:
        """For the loops of which enough was seen."""
        for loop, log in self._logs.items():
            entries, iterations = self._plan.counts[loop]
            if log.iterations > log.entries or (log.iterations and iterations <= entries):
                dependences = self._dependences(loop, log.pairs)
                watch = Watch(
                    digest_of_callees(self._analysis.call_graph, loop),
                    log.entries,
                    log.iterations,
                    dependences,
                    tuple(false_facts(self._analysis.facts(loop), log.frames)),
                )
                yield loop, watch, picture_of(loop, log.events, dependences)

    def _dependences(self, loop: Node, pairs: list[_Pair]) -> tuple[Seen, ...]:
        """Without those that a remedy removes."""
        remedies = self._analysis.remedies(loop) if pairs else []
        cures = {key: r.kind for r, symbol in remedies for key in (symbol, r.variable) if key}
        indices = {node.counter.index.symbol for node in loop.loops() if node.counter}
        found: dict[object, Seen] = {}
        kinds: dict[str, set[int]] = {}
        for pair in pairs:
            statements = [_statement(loop, site) for site in pair.sites]
            kind, name = _KINDS[pair.kind], _written(loop, pair)
            if name is None or name.symbol in indices or None in statements:
                continue
            if _is_cured(name.symbol, kind, cures):
                continue
            source, sink = (node.id - loop.id for node in statements if node)
            variable, element = name.symbol.name, element_text(name, pair.address)
            kinds.setdefault(variable, set()).add(pair.kind)
            if statements[0] and isinstance(statements[0].statement, ir.Rebind):
                kinds[variable].add(_ANTI_OF_OWN_VALUE)  # a pointer is read from a register
            where = ((source, sink), pair.frame.entry, pair.iterations, pair.indices)
            found.setdefault(
                (variable, kind, source, sink), Seen(variable, kind, *where, *element, False)
            )
        scratch = {
            n for n, own in kinds.items() if _ANTI_OF_OWN_VALUE in own and own.isdisjoint((0, 1))
        }
        seen = (replace(each, is_scratch=each.variable in scratch) for each in found.values())
        ranked = sorted(seen, key=lambda each: (each.is_scratch, _KINDS.index(each.kind)))
        firsts = {(each.variable, each.kind): each for each in reversed(ranked)}.values()
        ranked.sort(key=lambda each: (each.is_scratch, each not in firsts))
        return tuple(ranked[:_MOST_DEPENDENCES])


def _records(words: Sequence[int]) -> Iterator[tuple[int, int, int, list[int]]]:
    """Each with its position from 1, its kind and its loop."""
    at = 0
    while at < len(words):
        kind, loop, count = words[at : at + 3]
        yield at + 1, kind, loop, list(words[at + 3 : at + 3 + count])
        at += 3 + count


def _code_addresses(kind: int, words: list[int]) -> list[int]:
    return words[:2] if kind == ACCESS else words[7:] if kind == DEPENDENCE else []


def _statement(loop: Node, site: Site) -> Node | None:
    """None for what came after a jump out of the loop."""
    if site.top is None or site.top.root.routine is not loop.routine:
        return loop
    inside = tuple(filter(loop.holds, site.top.nodes))
    return site.top._replace(nodes=inside).node if inside else None


def _written(loop: Node, pair: _Pair) -> Named | None:
    writer = pair.sites[_KINDS[pair.kind] == "anti"]
    name = named(loop, pair.frame, pair.address, writer, is_write=True)
    if name or pair.address not in pair.frame.stack:
        return name or Named(Symbol("memory without a name"))
    # The rest of the frame is mostly the body's own variables, and the compiler's.
    targets = symbols_on(writer.top, is_write=True) if _KINDS[pair.kind] == "flow" else ()
    return next(map(Named, targets), None)


def _is_cured(symbol: Symbol, kind: DependenceKind, cures: Mapping[Symbol | str, str]) -> bool:
    """No private copy cures a flow."""
    cure = next(filter(None, (cures.get(s) or cures.get(s.name) for s in lineage(symbol))), None)
    return cure in ("reduction", "induction") or (cure is not None and kind != "flow")
