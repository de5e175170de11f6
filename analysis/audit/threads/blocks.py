"""A routine's body with each construct as a statement, and what each construct means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from naraview.frontends import ir
from naraview.frontends.ir import Construct
from naraview.frontends.ir.directives import holds, parse_clauses
from naraview.frontends.ir.node import node
from naraview.frontends.source import Span

_NEEDS_TEAM = ("do", "for", "sections", "single", "workshare", "task", "taskloop", "taskgroup")
_OTHERWISE = re.compile(r"^[^!\n]*?\b(else(?!\s*if)|case\s*default)\b", re.I | re.M)
ASSUMED, CONCURRENT = "assumed", "concurrent"
"""The words of two constructs without a directive: a caller's team, and DO CONCURRENT."""


@node(kw_only=True)
class Marker(ir.Statement):
    """A directive that governs nothing, such as a barrier."""

    construct: Construct


@node(kw_only=True)
class Block(ir.Loop):
    """A construct with its statements. As a loop, it gets a level of the task graph to itself."""

    construct: Construct
    nest: tuple[ir.Loop, ...] = ()
    """The loops that it shares out, or fewer where it should have more."""
    around: tuple[Construct, ...] = ()

    def statements(self) -> Iterator[ir.Statement]:
        """At any depth, and those of the constructs in it too."""
        for each in ir.walk(self.body):
            yield from each.statements() if isinstance(each, Block) else [each]

    def has(self, *words: str) -> bool:
        return not set(words).isdisjoint(self.construct.words)

    @property
    def is_acc(self) -> bool:
        return self.construct.tool == "acc"

    @property
    def is_team(self) -> bool:
        return self.has("parallel", ASSUMED) and not self.is_acc

    @property
    def is_league(self) -> bool:
        """OpenACC's gangs are teams, in that nothing can make them wait for each other."""
        is_gangs = self.is_acc and self.construct.name == "parallel"
        has_several = self.construct.children or self.construct.named("num_gangs")
        return self.has("teams") or (is_gangs and bool(has_several))

    @property
    def is_device(self) -> bool:
        if self.is_acc:
            return self.has("parallel", "kernels", "serial")
        return self.has("target") and not self.has("data")

    @property
    def is_worksharing(self) -> bool:
        """Each part of its work goes to one thread of the team."""
        if any(clause.arguments == ("thread",) for clause in self.construct.named("bind")):
            return False
        return not self.is_acc and self.has("do", "for", "loop", "sections", "single", "workshare")

    @property
    def is_distributing(self) -> bool:
        """Each iteration goes to one team of the league."""
        return self.has("distribute") or (self.has("loop") and self.has_lanes)

    @property
    def has_lanes(self) -> bool:
        """Its iterations may run at once, whatever threads there are around it."""
        if not self.is_acc:
            return self.has("simd", "taskloop", "loop", CONCURRENT)
        construct = self.construct
        words = {word for each in (*self.around, construct) for word in each.words}
        is_claimed = construct.named("independent") or not words & {"kernels", "serial"}
        return self.has("loop") and bool(is_claimed) and not construct.named("seq", "auto")

    @property
    def is_task(self) -> bool:
        """It may still run when control has gone past it."""
        if self.is_device:
            return bool(self.construct.named("nowait"))
        return self.has("task") or bool(self.construct.named("nogroup"))

    @property
    def is_exclusive(self) -> bool:
        return self.has("critical", "atomic", "ordered")

    @property
    def ends_with_barrier(self) -> bool:
        is_alone = self.is_worksharing and not (self.is_team or self.is_league)
        return is_alone and not self.construct.named("nowait")

    @property
    def is_parallel(self) -> bool:
        """It starts work that may run at once, or elsewhere."""
        is_loop = self.construct.is_loop or self.has(CONCURRENT)
        return self.is_team or self.is_league or self.is_device or is_loop


def is_orphaned(construct: Construct) -> bool:
    """Whether it, or one in it, shares work among the threads of some caller."""
    if construct.tool == "acc" or construct.words[0] in ("parallel", "teams"):
        return False
    if construct.words[0] == "target" and "data" not in construct.words:
        return bool(construct.named("nowait")) and not construct.is_standalone  # then it is a task
    is_own = construct.words[0] in (*_NEEDS_TEAM, "master", "masked")
    return is_own or any(map(is_orphaned, construct.children))


def marked(routine: ir.Routine, in_team: bool) -> tuple[ir.Statement, ...]:
    """`in_team` puts all of it in the parallel region that its caller is taken to have."""
    marking = _Marking()
    body = marking.body(routine.body, routine.constructs, ())
    team = Construct("omp", (ASSUMED,), (), routine.header, routine.span)
    return (marking.block(team, body, ()),) if in_team else body


class _Marking:
    def __init__(self) -> None:
        self._numbers = count()

    def body(
        self,
        statements: Sequence[ir.Statement],
        constructs: Sequence[Construct],
        around: tuple[Construct, ...],
    ) -> tuple[ir.Statement, ...]:
        done: list[ir.Statement] = []
        rest, pending = list(statements)[::-1], list(constructs)[::-1]
        while rest or pending:
            if pending and not (rest and _precedes(rest[-1].span, pending[-1].span)):
                construct, inside = pending.pop(), []
                while rest and _belongs(rest[-1].span, construct):
                    inside.append(rest.pop())
                done.append(self._construct(construct, inside, around))
                continue
            statement, hosted = rest.pop(), []
            while pending and _hosts(statement, pending[-1]):
                hosted.append(pending.pop())
            done.append(self._statement(statement, hosted, around))
        return tuple(done)

    def block(
        self, construct: Construct, body: tuple[ir.Statement, ...], around: tuple[Construct, ...]
    ) -> Block:
        number = next(self._numbers)
        depth = max(construct.value("collapse") or 1, *map(_tiles, construct.clauses), 1)
        nest = list(loops_under(body))[: depth if construct.is_loop else 0]
        if construct.words == (CONCURRENT,):
            nest = [loop for loop in loops_under(body) if loop.header == construct.span]
        return Block(
            span=construct.extent,
            text=construct.name,
            body=body,
            header=construct.span,
            end=construct.span,
            exit_label=f"$after block {number}",
            next_label=f"$end of block {number}",
            construct=construct,
            nest=tuple(nest),
            around=around,
        )

    def _construct(
        self, construct: Construct, inside: list[ir.Statement], around: tuple[Construct, ...]
    ) -> ir.Statement:
        if construct.is_standalone or (construct.fault and not inside):
            return Marker(span=construct.span, text=construct.name, construct=construct)
        body = self.body(inside, construct.children, (*around, construct))
        return self.block(construct, body, around)

    def _statement(
        self, statement: ir.Statement, hosted: list[Construct], around: tuple[Construct, ...]
    ) -> ir.Statement:
        if isinstance(statement, ir.If):
            starts = [*(arm.span.start for arm in statement.arms), _otherwise_at(statement)]
            shares: list[list[Construct]] = [[] for _ in starts]
            for construct in hosted:
                shares[starts.index(max(s for s in starts if s <= construct.span.start))] += [
                    construct
                ]
            pairs = zip(ir.bodies_of(statement), shares, strict=True)
            *bodies, otherwise = [self.body(body, share, around) for body, share in pairs]
            arms = (replace(a, body=b) for a, b in zip(statement.arms, bodies, strict=True))
            return replace(statement, arms=tuple(arms), otherwise=otherwise)
        if not isinstance(statement, ir.Loop):
            return statement
        is_directed = bool(around) and around[-1].span == statement.header
        if not statement.concurrent or is_directed:
            return replace(statement, body=self.body(statement.body, hosted, around))
        clauses = parse_clauses(statement.text.lower())
        clauses = tuple(c for c in clauses if c.name in ("reduce", "shared"))
        construct = Construct("omp", (CONCURRENT,), clauses, statement.header, statement.span)
        loop = self._statement(statement, hosted, (*around, construct))
        return self.block(construct, (loop,), around)


def loops_under(body: tuple[ir.Statement, ...]) -> Iterator[ir.Loop]:
    """The first loop, then the first in that, and so on."""
    while loop := next((each for each in body if isinstance(each, ir.Loop)), None):
        if not isinstance(loop, Block):
            yield loop
        body = loop.body


def _tiles(clause: ir.Clause) -> int:
    return len(clause.arguments) if clause.name == "tile" else 1


def _precedes(statement: Span, directive: Span) -> bool:
    return statement.file is not directive.file or statement.start < directive.start


def _belongs(statement: Span, construct: Construct) -> bool:
    """An included statement goes with those before it."""
    is_included = statement.file is not construct.span.file
    return holds(construct.extent, statement) or (is_included and not construct.is_standalone)


def _hosts(statement: ir.Statement, construct: Construct) -> bool:
    """A C `switch` only jumps: the statements of its cases follow it."""
    if isinstance(statement, ir.If) and statement.text.startswith("switch"):
        return False
    return isinstance(statement, ir.Loop | ir.If) and holds(statement.span, construct.span)


def _otherwise_at(statement: ir.If) -> int:
    """The IR does not keep where ELSE stands, but a directive may be on either side of it."""
    span, last = statement.span, statement.arms[-1]
    first = next((each.span.start for each in statement.otherwise), span.end)
    start = max([last.span.end, *(each.span.end for each in last.body)])
    found = _OTHERWISE.search(span.file.text[start if start <= first else span.start : first])
    return (start if start <= first else span.start) + found.start(1) if found else first
