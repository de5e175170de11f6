"""From source text to a dependence scene, beside the time PyVista takes to glyph its cubes.

python -m benchmarks.views
"""

import time
from collections.abc import Callable
from contextlib import suppress

import pyvista

import naraview

STRIDED = """\
subroutine rows(a, n)
  real :: a(n, n)
  do i = 2, n
    call add(n, a(1, 1), a(i, 1), n)
  end do
end
subroutine add(n, x, y, stride)
  integer :: stride
  real :: x(*), y(*)
  k = 1
  do j = 1, n
    y(k) = y(k) + x(k)
    k = k + stride
  end do
end
"""
SEARCH = """\
subroutine search(a, b, n)
  real :: a(n, n), b(n)
  do j = 1, n
    do i = 1, n
      if (a(i, j) < 0) exit
      b(j) = b(j) + a(i, j)
    end do
  end do
end
"""
# A name, the source, its loop, and values for about a tenth of its cubes and for all.
CASES = [
    ("elimination", "elim.f", "elim/k", {"n": 224}, {"n": 708}),
    ("wavefront", "wavefront.f90", "relax/j", {"n": 224}, {"n": 708}),
    ("stencil", "stencil.f90", "smooth/sweep", {"n": 44, "sweeps": 10}, {"n": 132, "sweeps": 10}),
    ("whole solver", "gauss.f", "gauss/i.2", {"n": 47}, {"n": 100}),
    ("strided callee", STRIDED, "rows/i", {"n": 224}, {"n": 708}),
    ("early exit", SEARCH, "search/j", {"n": 316}, {"n": 1000}),
]


def cpu(work: Callable[..., object], *arguments: object) -> float:
    """The least of three runs, in milliseconds of CPU time."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work(*arguments)
        times.append(time.process_time() - started)
    return min(times) * 1000


def scene_of(source: str, loop: str, values: dict[str, int]) -> naraview.Scene:
    program = naraview.loads(source) if "\n" in source else naraview.load(naraview.example(source))
    return program.loop(loop).dependence_scene(values=values)


def refuse(source: str, loop: str) -> None:
    with suppress(naraview.NaraViewError):
        scene_of(source, loop, {"n": 20_000})
        raise AssertionError("it was drawn")


def glyph(scene: naraview.Scene) -> None:
    centres = pyvista.PolyData(scene.layers["cubes"].position)
    centres.glyph(geom=pyvista.Cube(), scale=False, orient=False)


def main() -> None:
    print("| Loop | Default | A tenth | Cubes | Scene | `glyph` | Ratio | Refusal |")
    print("|---|" + "---:|" * 7)
    for name, source, loop, small, large in CASES:
        default, tenth, ours = (cpu(scene_of, source, loop, v) for v in ({}, small, large))
        scene = scene_of(source, loop, large)
        cubes, theirs = len(scene.layers["cubes"]), cpu(glyph, scene)
        figures = f"{default:.0f} | {tenth:.0f} | {cubes:,} | {ours:.0f} | {theirs:.0f}"
        print(f"| {name} | {figures} | {ours / theirs:.2f} | {cpu(refuse, source, loop):.0f} |")


if __name__ == "__main__":
    main()
