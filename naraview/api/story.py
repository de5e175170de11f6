"""The paper's example in pictures: Gaussian elimination, and the scalar that holds it back."""

from collections.abc import Iterator
from dataclasses import replace

from naraview.api.program import load
from naraview.data import example
from naraview.scenes.model import Figure

_LESSONS = {
    "stencil.f90": "smooth/sweep/j",
    "wavefront.f90": "relax/j",
    "reduction.f90": "moments/i",
    "recurrence.f90": "tridiagonal/i",
}


def demo_figures() -> Iterator[tuple[str, Figure]]:
    """Each figure under a name that sorts in the order of the story."""
    program = load(example("gauss.f"))
    loop = program.loop("gauss/i.2/k.2")
    yield "1-structure", program.structure_scene()
    yield "2-loops-without-branches", loop.structure_scene(dim_branching=True)
    yield "3-cfg", program.cfg_scene("gauss/i.2")
    yield "4-dependence", loop.dependence_scene()
    yield "5-source", loop.source_scene(whole_file=True)
    comparison = loop.compare("expand(m)")
    before, after = comparison.scenes
    titled = replace(before, title="Gaussian elimination, the k loop")
    yield "6-expand-m", replace(comparison, scenes=(titled, after))
    yield "7-structure-after", loop.apply("expand(m)").structure_scene()
    yield "8-all-views", loop.figure("all")
    for file, name in _LESSONS.items():
        yield file.removesuffix(".f90"), load(example(file)).loop(name).dependence_scene()
