"""Names for routines and loops that last exactly as long as their code stays the same."""

import os
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.source import encode


def identities(root: Node) -> dict[Node, str]:
    """Of a routine and its loops. Comments, layout, directives and other loops do not count."""
    home = f"{os.path.basename(root.span.file.path)} {root.routine.name}"
    found, alike = {root: home}, Counter[str]()
    for loop in root.loops():
        digest = _digest(node.text for node in loop.walk())
        alike[digest] += 1
        found[loop] = f"{home} {digest} {alike[digest]}"
    return found


def callees_of(graph: CallGraph, loop: Node) -> list[ir.Routine]:
    """At any depth."""
    parts = (part for node in loop.walk() for part in ir.subexpressions(*node.expressions))
    calls = (part for part in parts if isinstance(part, ir.Call))
    below = graph.below(callee for call in calls for callee in graph.callees.of(call, loop.routine))
    return [routine for routine in below if not graph.callees.is_model(routine)]


def digest_of_callees(graph: CallGraph, loop: Node) -> str:
    routines = sorted(callees_of(graph, loop), key=lambda routine: routine.name)
    statements = (each for routine in routines for each in ir.walk(routine.body))
    return _digest(arm.text for each in statements for arm in getattr(each, "arms", [each]))


def _digest(texts: Iterable[str]) -> str:
    return sha256(encode("\n".join("".join(text.split()) for text in texts))).hexdigest()[:16]
