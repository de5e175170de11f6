"""The text of a loop's directive, with the statements that stand around it and in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from naraview.frontends import ir
from naraview.transforms.clauses import OF_THE_TEAM, Clauses, clause_of
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.macros import WORD, macros_of
from naraview.transforms.parallel.accumulators import Accumulators
from naraview.transforms.parallel.cost import SizeTest
from naraview.transforms.steps.legality import indices_in
from naraview.transforms.target_loop import TargetLoop

_OPENMP_WORDS = (
    *("omp", "parallel", "for", "do", "end", "private", "firstprivate", "lastprivate", "copyin"),
    *("reduction", "schedule", "static", "dynamic", "collapse", "shared", "critical", "atomic"),
    *("if", "max", "min", "ordered", "nowait", "write"),
)


@dataclass
class DirectiveCode:
    loop: TargetLoop
    clauses: Clauses
    edits: list[Edit] = field(default_factory=list)
    first: Code = field(default_factory=list)
    """What the conditions need."""
    before: Code = field(default_factory=list)
    after: Code = field(default_factory=list)
    team_start: Code = field(default_factory=list)
    team_end: Code = field(default_factory=list)
    """What each thread does before and after its share of the loop."""
    team_copies: list[str] = field(default_factory=list)
    """Each thread's copies of these last until its `team_end`."""
    in_last_iteration: Code = field(default_factory=list)
    after_any_iteration: Code = field(default_factory=list)
    sums: Accumulators | None = None
    needs_copy: bool = False
    """The clauses would be wrong where the conditions fail, so a serial copy must run then."""
    elsewhere: list[Edit] = field(default_factory=list)
    """Edits away from the loop, which other loops may ask for too."""

    def add_team_code(self, declarations: list[Edit], alone: Code, each: Code) -> None:
        self.edits += declarations
        self.before += alone
        self.team_start += each

    def keep_copyable(self, variable: ir.Symbol) -> None:
        for mending in self.loop.dialect.kept_copyable(self.loop.node, variable):
            self.elsewhere += mending.elsewhere
            self.edits += mending.declare
            self.first += mending.first
            self.clauses.conditions += mending.conditions
            self.needs_copy |= bool(mending.conditions)

    @property
    def is_bare(self) -> bool:
        """Whether clauses are all that it needs."""
        loop, extras = self.loop, (self.edits, self.before, self.after, self.clauses.copyin)
        if any(extras) or self.needs_copy or loop.fixed_text or (self.sums and self.sums.edits):
            return False
        return not (loop.is_live_after(loop.index) or loop.dialect.entry_test(loop.node))

    def written(self, test: SizeTest | None) -> list[Edit]:
        loop, dialect = self.loop, self.loop.dialect
        conditions = self.clauses.conditions
        choice = conditions * self.needs_copy
        conditions = conditions * (not self.needs_copy)
        if test:
            (choice if test.needs_copy or choice else conditions).append(test.condition)
        opening, closing = self._directives(replace(self.clauses, conditions=conditions))
        loads, stores = self.sums.around() if self.sums else ([], [])
        edits = self.edits + (self.sums.edits if self.sums else [])
        if self.in_last_iteration:
            is_last = dialect.compare(loop.range.index, "==", loop.range.last)
            last = nested(dialect.when(is_last), self.in_last_iteration)
            edits += dialect.inside(loop.node, [], last)
            stores = stores + nested(dialect.when(loop.runs), self.after_any_iteration)
        before = self.before + loads + opening
        after = closing + stores + loop.final_index() + self.after
        if loop.fixed_text:  # the closing directive may be left out
            if len(before + after) > 1 + len(closing) or len(opening) > 1 or edits or choice:
                raise Refusal(f"{loop.fixed_text}, and it needs more than a directive")
            return [dialect.above_fixed(loop.node, opening)]
        if condition := dialect.entry_test(loop.node):
            start, end = dialect.when(condition)
            if loop.is_live_after(loop.index):  # a loop of no trips still sets it
                after += [dialect.otherwise(), *dialect.assign(loop.range.index, loop.range.start)]
            before, after = [start, *before], [*after, end]
        if choice:
            loop.check_runs_through()
            loop.check_one_build()
            serial = nested(dialect.repeat(loop.written_range), dialect.body_copy(loop.node))
            start, end = dialect.when(dialect.all_of(choice))
            before, after = [start, *before], [*after, dialect.otherwise(), *serial, end]
        return edits + dialect.around(loop.node, self.first + before, after)

    def _directives(self, clauses: Clauses) -> tuple[Code, Code]:
        loop, dialect = self.loop, self.loop.dialect
        dialect.check_directive(clauses)
        listed = clauses.listed(dialect.all_of, dialect.keyword)
        if not (self.team_start or self.team_end):
            return construct(loop, "parallel do", listed)
        team = [clause_of("firstprivate", self.team_copies), self._kept_shared()]
        team = [each for each in team if each.items] + [c for c in listed if c.name in OF_THE_TEAM]
        start, end = construct(loop, "parallel", team)
        first, last = construct(loop, "do", [c for c in listed if c.name not in OF_THE_TEAM])
        return [*start, *self.team_start, *first], [*last, *self.team_end, *end]

    def _kept_shared(self) -> ir.Clause:
        """Fortran's `parallel` makes each index inside it private, unless it is told otherwise."""
        names = map(self.loop.dialect.name_of, (self.loop.index, *indices_in(self.loop)))
        return clause_of("shared", [name for name in names if name in self.clauses.firstprivate])


def construct(loop: TargetLoop, words: str, clauses: Sequence[ir.Clause] = ()) -> tuple[Code, Code]:
    """Macros are expanded in directives too."""
    opening, closing = loop.dialect.construct(words, clauses)
    macros = macros_of(loop.analysis.project)
    for word in WORD.finditer(text := " ".join([*opening, *closing])):
        if word[0].lower() in _OPENMP_WORDS and word[0] in macros.bodies:
            if text.startswith("(", word.end()) or not macros.takes_arguments(word[0]):
                if word[0].lower() not in ("max", "min") or text.startswith(":", word.end()):
                    raise Refusal(f"the program's macro '{word[0]}' would change the directive")
    if words.startswith("parallel") and _precedes_an_entry(loop):
        start, end = loop.dialect.when(loop.dialect.keyword(".true."))
        return [start, *opening], [*closing, end]
    return opening, closing


def _precedes_an_entry(loop: TargetLoop) -> bool:
    """flang 19 compiles a parallel region there only inside another construct."""
    rest = dropwhile(lambda each: each is not loop.statement, loop.node.routine.body)
    return any(isinstance(each, ir.Entry) for each in rest)
