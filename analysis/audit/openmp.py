"""Reads the OpenMP directives that a routine already has."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from naraview.analysis.htg import Kind, Node
from naraview.frontends import ir

_WORDS = (
    "parallel|do|for|simd|target|teams|distribute|taskloop|loop|masked|master|sections|section|"
    "single|workshare|taskgroup|taskwait|task|critical|atomic|ordered|barrier|flush|threadprivate"
)
_CONSTRUCT = re.compile(rf"\s*(end\s*)?((?:(?:{_WORDS})\s*)+)", re.IGNORECASE)
_CLAUSE = re.compile(r"([a-z_]+)\s*(?:\(( *)\))?", re.IGNORECASE)
_LOOP_WORDS = frozenset(("do", "for", "simd", "distribute", "taskloop", "loop"))
_TEAM_WORDS = frozenset(("parallel", "teams"))


@dataclass(frozen=True)
class Construct:
    words: tuple[str, ...]
    clauses: tuple[tuple[str, str], ...]
    is_end: bool
    directive: ir.Directive

    def arguments(self, *names: str) -> list[str]:
        return [argument for clause, argument in self.clauses if clause in names]


@dataclass(frozen=True)
class LoopDirective:
    construct: Construct
    region: Construct | None
    """The parallel construct whose threads run it: itself if combined, None if orphaned."""
    inside: tuple[Construct, ...] = ()

    @property
    def line(self) -> int:
        return self.construct.directive.span.line


def hollowed(text: str) -> str:
    """With blanks for all that stands inside brackets."""
    depths = accumulate((c in "([") - (c in ")]") for c in text)
    return "".join(
        c if depth <= (c in "([") else " " for c, depth in zip(text, depths, strict=True)
    )


def construct_of(directive: ir.Directive) -> Construct | None:
    found = _CONSTRUCT.match(directive.text) if directive.tool == "omp" else None
    if not found:
        return None
    words = re.findall(_WORDS, found[2].lower())
    rest = directive.text[found.end() :]
    if words[1:] and words[-1] == "ordered":  # a clause here
        rest = words.pop() + " " * (not rest.startswith("(")) + rest
    if words[0] in ("threadprivate", "critical", "flush"):
        rest = words[0] + rest
    matches = _CLAUSE.finditer(hollowed(rest))
    clauses = tuple((m[1].lower(), rest[slice(*m.span(2))].strip()) for m in matches)
    return Construct(tuple(words), clauses, bool(found[1]), directive)


@lru_cache(maxsize=64)
def constructs_in(routine: ir.Routine) -> list[Construct]:
    return [found for directive in routine.directives if (found := construct_of(directive))]


def is_loop_construct(construct: Construct) -> bool:
    return not construct.is_end and not _LOOP_WORDS.isdisjoint(construct.words)


def directive_on(loop: Node) -> LoopDirective | None:
    if not loop.routine.directives or not isinstance(loop.statement, ir.Loop):
        return None
    if own := _directly_on(loop):
        return own
    outer, depth = loop.parent, 2
    while outer is not None and outer.kind is Kind.LOOP and len(outer.children) == 1:
        if found := _directly_on(outer):
            reach = [int(n) for n in found.construct.arguments("collapse") if n.isdecimal()]
            if max(reach, default=1) < depth:
                return None
            return found
        outer, depth = outer.parent, depth + 1
    return None


def _directly_on(loop: Node) -> LoopDirective | None:
    span = loop.span
    constructs = [c for c in constructs_in(loop.routine) if c.directive.span.file is span.file]
    before = [c for c in constructs if c.directive.span.start < span.start]
    if not before or not is_loop_construct(construct := before[-1]):
        return None
    starts = (s.span.start for s in ir.walk(loop.routine.body) if s.span.file is span.file)
    if any(construct.directive.span.start < start < span.start for start in starts):
        return None
    inside = tuple(c for c in constructs if span.start < c.directive.span.start < span.end)
    around = [c for c in before if not c.directive.governs or c.directive.governs.end >= span.end]
    return LoopDirective(construct, _region(around or before), inside=inside)


def _region(before: list[Construct]) -> Construct | None:
    if not _TEAM_WORDS.isdisjoint(before[-1].words):
        return before[-1]
    regions: list[Construct] = []
    for construct in before:
        if not _TEAM_WORDS.isdisjoint(construct.words) and _LOOP_WORDS.isdisjoint(construct.words):
            regions = regions[:-1] if construct.is_end else [*regions, construct]
    return regions[-1] if regions else None
