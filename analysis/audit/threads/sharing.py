"""Which construct, if any, gives a variable a copy: OpenMP's data-sharing rules."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from naraview.analysis.audit.threads.blocks import ASSUMED, Block, loops_under
from naraview.frontends import ir
from naraview.frontends.ir import Clause, Item, Storage, Symbol, Trait
from naraview.frontends.ir.directives import holds

REDUCING = ("reduction", "in_reduction", "reduce")
_COPYING = ("private", "firstprivate", "lastprivate", "linear", *REDUCING)


class Copy(NamedTuple):
    """A variable of which each thread, task or lane of a construct has its own."""

    level: int
    """The construct's place among those around a reference, outermost first."""
    kinds: tuple[str, ...]
    """The clauses that ask for it, or `index`, or `local` if the construct declares it."""


class DataSharing:
    def __init__(self, routine: ir.Routine) -> None:
        self._routine = routine
        self._names = {s: name.partition("#")[0] for name, s in routine.symbols.items()}
        self._indices: dict[Block, set[Symbol]] = {}
        self._declared: dict[Block, set[Symbol]] = {}
        self._copies: dict[tuple[tuple[Block, ...], Symbol], Copy | None] = {}

    def name(self, root: Symbol) -> str:
        return self._names.get(root, root.name).lstrip("*")

    def naming(self, construct: ir.Construct, root: Symbol) -> Iterator[tuple[Clause, Item]]:
        """The clauses that list a variable, by its name or by its COMMON block's."""
        names = (self.name(root), root.placement and root.placement.block)
        for clause in construct.clauses:
            yield from ((clause, item) for item in clause.items if item.name in names)

    def copy(self, blocks: tuple[Block, ...], root: Symbol) -> Copy | None:
        """The copy that a reference in the innermost of these means. None for the original."""
        if not blocks:
            return None
        if (blocks, root) not in self._copies:
            kinds = self._kinds(blocks, root)
            found = Copy(len(blocks) - 1, kinds) if kinds else self.copy(blocks[:-1], root)
            self._copies[blocks, root] = found
        return self._copies[blocks, root]

    def is_local(self, root: Symbol) -> bool:
        """Whether each call of the routine has its own."""
        is_own = root.storage in (Storage.LOCAL, Storage.RESULT) or Trait.BY_VALUE in root.traits
        return is_own and root.owner == self._routine.key and Trait.POINTEE not in root.traits

    def is_shared(self, blocks: tuple[Block, ...], root: Symbol) -> bool:
        """Whether all threads of the innermost team surely mean one and the same."""
        team = max((n for n, block in enumerate(blocks) if block.is_team), default=-1)
        if Trait.THREADPRIVATE in root.traits:
            return False
        if (copy := self.copy(blocks, root)) and copy.level >= team:
            return False
        is_orphaned = team < 0 or blocks[team].has(ASSUMED)
        return not (is_orphaned and (self.is_local(root) or _is_dummy(root)))

    def _kinds(self, blocks: tuple[Block, ...], root: Symbol) -> tuple[str, ...]:
        block = blocks[-1]
        if block.has(ASSUMED):
            return ("local",) * self.is_local(root)
        if self._is_declared_in(block, root):
            return ("local",)
        clauses = [clause.name for clause, _ in self.naming(block.construct, root)]
        if _is_pointed_to(root):
            # A clause copies the pointer. Only memory that the construct allocates is its own.
            is_copied = any(each.endswith("private") and each != "copyprivate" for each in clauses)
            is_fresh = is_copied and root in self._declarations(block)
            return ("local",) if is_fresh else tuple(c for c in clauses if c in REDUCING)
        if root in self._indices_of(block) and not {"lastprivate", "shared"} & {*clauses}:
            return ("index", *(clause for clause in clauses if clause in _COPYING))
        if clauses and clauses != ["depend"] * len(clauses):
            return tuple(clause for clause in clauses if clause in _COPYING)
        return () if Trait.THREADPRIVATE in root.traits else self._implicit(blocks, root)

    def _implicit(self, blocks: tuple[Block, ...], root: Symbol) -> tuple[str, ...]:
        block = blocks[-1]
        for clause in block.construct.named("default"):
            if not block.is_acc:
                return tuple(kind for kind in clause.arguments if kind in _COPYING)
        if block.has("task", "taskloop") and not block.is_team:
            return () if self.is_shared(blocks[:-1], root) else ("firstprivate",)
        is_scalar = not root.dimensions and root.type is not ir.Type.DERIVED
        if block.is_acc and is_scalar and (block.has_lanes or block.is_league):
            is_mapped = any(
                clause.name not in _COPYING
                for construct in block.around
                for clause, _ in self.naming(construct, root)
            )
            outer = self.copy(blocks[:-1], root)
            is_reduced = outer and "reduction" in outer.kinds
            return () if is_mapped or is_reduced else ("firstprivate",)
        return ()

    def _is_declared_in(self, block: Block, root: Symbol) -> bool:
        if not self.is_local(root):
            return False
        if Trait.SYNTHETIC in root.traits and root.storage is not Storage.RESULT:
            # A pointer may bring in a compound literal from outside.
            is_literal = root.is_c and root.traits & (Trait.TARGET | Trait.POINTED_AT)
            return root in self._declarations(block) if is_literal else _sets(block, root)
        if root.pointer_declared and not holds(block.span, root.pointer_declared):
            # Whoever allocates it, all that share the pointer share the block.
            is_copied = block.has("task", "taskloop") or block.is_acc
            is_named = any(self.naming(block.construct, root))
            return bool(is_copied and not is_named) and root in self._declarations(block)
        if root.declared:
            return holds(block.span, root.declared)
        return root in self._declarations(block)

    def _declarations(self, block: Block) -> set[Symbol]:
        if block not in self._declared:
            statements = (s for s in block.statements() if isinstance(s, ir.Declare))
            self._declared[block] = {symbol for each in statements for symbol in each.symbols}
        return self._declared[block]

    def _indices_of(self, block: Block) -> set[Symbol]:
        """Those that need no clause."""
        if block not in self._indices:
            depth = max(len(block.nest), block.construct.value("ordered") or 0)
            counters = [loop.counter for loop in islice(loops_under(block.body), depth)]
            is_scope = block.is_team or block.is_league or block.has("task") or block.has_lanes
            is_scope |= block.is_device and not block.is_acc
            if is_scope and (block.is_acc or self._routine.span.file.language == "fortran"):
                counters += _counters_in(block.body)
            self._indices[block] = {counter.index.symbol for counter in counters if counter}
        return self._indices[block]


def _is_dummy(root: Symbol) -> bool:
    return root.storage is Storage.DUMMY and root.rules.passes_by_reference


def _is_pointed_to(root: Symbol) -> bool:
    return root.rules.has_free_pointers and bool(root.traits & (Trait.POINTEE | Trait.ASSUMED_SIZE))


def _sets(block: Block, temporary: Symbol) -> bool:
    """A temporary of the front end's belongs where it is given its value."""
    for statement in ir.walk(block.body):
        if isinstance(statement, ir.Assign):
            targets = [statement.target, *(counter.index for counter in statement.over)]
            if any(target.symbol.root is temporary for target in targets):
                return True
    return False


def _counters_in(body: Sequence[ir.Statement]) -> Iterator[ir.Counter | None]:
    """Without those of the parallel regions and tasks in it."""
    for statement in body:
        if isinstance(statement, Block) and (statement.is_team or statement.has("task")):
            continue
        if isinstance(statement, ir.Loop):
            yield statement.counter
        elif isinstance(statement, ir.Transfer):
            parts = ir.subexpressions(*ir.expressions_of(statement))
            yield from (part.counter for part in parts if isinstance(part, ir.ImpliedDo))
        for inner in ir.bodies_of(statement):
            yield from _counters_in(inner)
