"""Order that can be observed in a loop: its ways out, input and output, and what is unseen."""

from collections.abc import Iterable, Iterator

from naraview.analysis.accesses.records import Event
from naraview.analysis.dependence.findings import Blocker
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symexec.scope import DEAD
from naraview.analysis.verdict import Reason
from naraview.frontends import ir

MAX_REASONS = 3


def reason_for(event: Event) -> Reason:
    message, origin = event.message, event.origin
    if event.kind == "unsure":
        message = f"perhaps {message}"
    if origin:
        message = f"this call leads to {origin.file.path}:{origin.line}, where {message}"
    return Reason.at(event.span, message)


def examine_events(query: LoopQuery, events: Iterable[Event]) -> None:
    findings, given = query.findings, len(query.loop.entry.condition)
    for event in events:
        reasons = findings.obstacles if event.kind == "order" else findings.doubts
        if event.kind == "unreadable" and not event.origin:
            findings.is_unreadable = True
        elif (
            len(reasons) >= MAX_REASONS
            or query.is_excused(event)
            or (DEAD in event.condition and not query.is_dead)
            or (answer := query.tester.solve(event.condition[given:])) is Answer.NEVER
        ):
            continue
        elif answer is Answer.UNSURE and event.kind == "order":
            reasons, event = findings.doubts, event._replace(kind="unsure")
        reasons.append(reason := reason_for(event))
        findings.blockers.append(Blocker(event.condition))
        if event.kind == "unsure":
            findings.unlikely.add(reason)


def examine_control(query: LoopQuery) -> None:
    loop, node, findings = query.loop, query.loop.node, query.findings
    for span, message in node.routine.doubts[:MAX_REASONS]:
        findings.is_unreadable = True
        place = f"{span.file.path}:{span.line}"
        findings.doubts.append(Reason(node.line, f"a declaration at {place} is unclear: {message}"))
    if node.entered_by_jump:
        findings.obstacles.append(Reason(node.line, "a jump from outside enters the loop"))
    elif node.counter and not loop.index:
        message = "the loop index is not an integer, so its values depend on rounding"
        findings.doubts.append(Reason(node.line, loop.doubt or message))
    elif not node.counter:
        is_tested = isinstance(node.statement, ir.Loop) and node.statement.condition
        line = node.line if is_tested or not loop.exits else loop.exits[0][0].line
        findings.obstacles.append(Reason(line, "the number of iterations is not known beforehand"))
        return
    findings.doubts += _indices_behind_pointers(node)
    given = len(loop.entry.condition)
    for child, state in loop.exits:
        is_dead = state.deaths > loop.entry.deaths
        if not is_dead and query.tester.solve(state.condition[given:]) is not Answer.NEVER:
            findings.obstacles.append(
                Reason.at(_jump_in(child).span, "control may jump out of the loop")
            )


def _indices_behind_pointers(loop: Node) -> Iterator[Reason]:
    """Threads get copies of the indices, and a pointer would still lead to the original."""
    indices = {each.counter.index.symbol for each in loop.loops() if each.counter}
    if pointed := {index for index in indices if ir.Trait.POINTED_AT in index.traits}:
        for part in ir.subexpressions(*(each for node in loop.walk() for each in node.expressions)):
            if isinstance(part, ir.Ref) and part.symbol in pointed:
                if part.span.text.lower() != part.symbol.name.lower():
                    message = f"the index '{part.symbol.name}' is used as '{part.span.text}'"
                    yield Reason.at(part.span, f"{message}; use the index itself")
                    return


def _jump_in(node: Node) -> Node:
    """The statement, perhaps deep in an inner loop, whose way out leaves the node's own loop."""
    leaving = [position for position, edge in enumerate(node.edges) if edge.onward >= 0]
    for child in node.children:
        if any(edge.onward in leaving for edge in child.edges):
            return _jump_in(child)
    return node
