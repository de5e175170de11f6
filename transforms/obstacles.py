"""What stands in a step's way, in the words of a refusal."""

from naraview.analysis.sentences import site_text
from naraview.analysis.verdict import Dependence, Reason

Obstacle = Dependence | Reason


def described(obstacle: Obstacle) -> str:
    if isinstance(obstacle, Reason):
        return f"line {obstacle.line}: {obstacle.message}"
    text = (
        f"{'the' if obstacle.witness else 'a possible'} {obstacle.kind} dependence on "
        f"'{obstacle.variable}' from {site_text(obstacle.source)} to {site_text(obstacle.sink)}"
    )
    if not obstacle.witness:
        return text
    source, sink = (
        ", ".join(f"{name} = {value}" for name, value in indices.items())
        for indices in (obstacle.witness.source, obstacle.witness.sink)
    )
    return f"{text} ({source}, then {sink})"
