"""The Fleng paper's example in pictures, and a race that shows what partitioning gains."""

from collections.abc import Iterator

from naraview.api.fleng.program import load_fleng
from naraview.api.replay import Replay
from naraview.data import example
from naraview.scenes.model import Figure


def fleng_figures() -> Iterator[tuple[str, Figure]]:
    program = load_fleng(example("fleng/two_branches.fleng"))
    yield "fleng-1-dataflow", program.figure("dataflow")
    yield "fleng-2-references", program.figure("references")


def race() -> Replay:
    return load_fleng(example("fleng/pipeline.fleng")).replay("main(200,R)", ["naive", "stream"])
