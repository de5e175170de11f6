"""Variables that are used where no statement shows it: by MPI, a destructor or a clause."""

import re
from collections.abc import Iterator
from functools import cached_property

from naraview.analysis.callgraph.callees import bind, handed_on
from naraview.analysis.htg import Node
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.symbolic.atoms import is_tracked
from naraview.analysis.variables import EVERYTHING, OUTSIDE, UNLISTED, is_dummy_of, is_global
from naraview.analysis.verdict import Reason
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

_KEEPS_BUFFER = re.compile(
    r"(?i)mpi_(\w+_init|i(?!n|probe|mprobe|s_)\w+|win_(create|attach)|buffer_attach|r?(put|get|"
    r"accumulate|get_accumulate)|file_i\w+|file_\w+_begin|(get_)?address)"
)
_READING_CLAUSE = re.compile(r"(?i)\b(?:if|num_\w+|schedule|final)\s*\(((?:[^()]|\([^()]*\))*)")
_SETS_HANDLER = re.compile(r"(__cxa_)?atexit|at_quick_exit|on_exit|signal|sigaction|sigset|alarm")
_FILLS_LATER = re.compile(r"(?i)mpi_(p?recv_init|bcast_init|win_create)")


class LateReaders:
    def __init__(self, modrefs: ModRefSets) -> None:
        self._modrefs, self._graph = modrefs, modrefs.graph

    def may_read(self, root: Symbol) -> bool:
        if _storage(root) in self.buffers:
            return True
        is_lasting = is_global(root) or root.storage is Storage.SAVED
        reached = self.at_exit
        return is_lasting and (_storage(root) in reached or "any" in reached)

    def doubts(self, loop: Node) -> Iterator[Reason]:
        """A symbolic run would keep an integer's value across the call in which MPI replaces it."""
        for call in loop.routine.calls:
            ref = next(iter(call.arguments), None)
            if isinstance(ref, ir.Ref) and _FILLS_LATER.fullmatch(call.name):
                if is_tracked(ref.symbol) and any(
                    isinstance(each, ir.Assign) and each.target.symbol is ref.symbol
                    for each in ir.walk(loop.routine.body)
                ):
                    message = f"MPI may change '{ref.symbol.name}' after line {call.span.line}"
                    yield Reason(loop.line, message)

    @cached_property
    def buffers(self) -> set[object]:
        """What is given to a call that returns before MPI has done with it, or a clause reads."""
        pending = [
            (routine, argument.symbol.root)
            for routine in self._graph.routines
            for call in routine.calls
            if call.name[:4].lower() == "mpi_" and _KEEPS_BUFFER.fullmatch(call.name)
            for argument in _buffers_of(call)
            if isinstance(argument, ir.Ref)
        ]
        roots = set[Symbol]()
        for routine, root in pending:
            if root not in roots and is_dummy_of(routine, root):
                given = (
                    (c, bind(call, routine).get(root)) for c, call in self._graph.calls_to(routine)
                )
                pending += [(c, ref.symbol.root) for c, ref in given if isinstance(ref, ir.Ref)]
            roots.add(root)
        return set(map(_storage, roots | self._in_clauses))

    @cached_property
    def _in_clauses(self) -> set[Symbol]:
        """What a directive reads, as its `if` does."""
        return {
            symbol.root
            for routine in self._graph.routines
            for directive in routine.directives
            for clause in _READING_CLAUSE.findall(directive.text)
            for word in re.findall(r"\w+", clause)
            if (symbol := routine.symbols.get(word) or routine.symbols.get(word.lower()))
        }

    @cached_property
    def _held(self) -> set[str]:
        """The keys of the routines whose addresses are taken."""
        return {key for routine in self._graph.routines for key in handed_on(routine)} | {
            source for _, source in self._graph.callees.project.links
        }

    @cached_property
    def at_exit(self) -> set[object]:
        """What constructors, destructors and the handlers of exits and signals reach."""
        graph = self._graph
        hooks = [each for each in graph.routines if each.is_hook]
        for routine, call in ((each, call) for each in graph.routines for call in each.calls):
            if _SETS_HANDLER.fullmatch(call.name) and not graph.callees.of(call, routine):
                held = () if "SIG_" in call.span.text else self._held  # as in SIG_IGN
                hooks += graph.run_by(call, routine) or (r for r in graph.routines if r.key in held)
        roots = [root for each in set(hooks) for root in self._modrefs.of(each).shared]
        is_open = any(
            r in (OUTSIDE, EVERYTHING, UNLISTED) or Trait.POINTEE in r.traits for r in roots
        )
        return {"any"} if is_open else set(map(_storage, roots))


def _buffers_of(call: ir.Call) -> tuple[ir.Expr, ...]:
    is_point_to_point = re.search(r"(?i)(send|recv)(_init)?$", call.name) and not call.keywords
    return call.arguments[: 1 if is_point_to_point else None]


def _storage(root: Symbol) -> object:
    """Names it in the same way in each routine that sees it."""
    return root.placement.block if root.placement else (root.owner, root.name)
