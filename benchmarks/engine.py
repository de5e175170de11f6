"""The engine beside plain PyVista, on the dependence views of real loops.

python -m benchmarks.engine [LOOP...]
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import pyvista
from vtkmodules.vtkRenderingCore import vtkCellPicker

import naraview
from naraview.data import example
from naraview.engine import detail
from naraview.engine.gl.probe import find_opengl
from naraview.scenes.layers import Layer

SIZE = (1280, 720)
TURN = 5
FRAMES, BASELINE_FRAMES = 72, 3
PICKS, BASELINE_PICKS = 200, 4


class Case(NamedTuple):
    file: str
    loop: str
    time: str
    small: dict[str, int]
    large: dict[str, int]


CASES = {
    "stencil": Case(
        "stencil.f90", "smooth/sweep", "", {"n": 52, "sweeps": 10}, {"n": 116, "sweeps": 20}
    ),
    "gauss": Case("gauss.f", "gauss/i.2", "statement", {"n": 45}, {"n": 98}),
    "wavefront": Case("wavefront.f90", "relax/j", "statement", {"n": 184}, {"n": 579}),
}


def cpu(work: Callable[[], object], times: int = 1) -> float:
    """Milliseconds of CPU time a call, in all threads."""
    started = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started) / times * 1000


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def scene_of(case: Case, values: dict[str, int]) -> naraview.Scene:
    loop = naraview.load(example(case.file)).loop(case.loop)
    return loop.dependence_scene(values=values, time=case.time)


def boxes_in(scene: naraview.Scene) -> list[Layer]:
    return [layer for layer in scene.layers.values() if layer.kind == "boxes" and len(layer)]


def pixels_on(viewer: naraview.Viewer, count: int) -> np.ndarray:
    """Those of cubes chosen at random."""
    cubes = np.random.default_rng(0).choice(viewer.figure.layers["cubes"].position, count)
    return viewer.picture().panels[0].projection.pixels(cubes)


def ours(case: Case, values: dict[str, int]) -> dict[str, float]:
    scene = scene_of(case, values)
    figures: dict[str, float] = {
        "cubes": len(scene.layers["cubes"]),
        "boxes": sum(map(len, boxes_in(scene))),
    }
    with naraview.Viewer(scene, size=SIZE, off_screen=True) as viewer:
        figures["first"] = cpu(viewer.render)
        figures["grab"] = cpu(lambda: viewer.orbit(TURN))
        figures["orbit"] = cpu(lambda: viewer.orbit(TURN), FRAMES)
        figures["rest"] = cpu(viewer.render)
        pixels = iter(pixels_on(viewer, PICKS + 1))
        figures["index"] = cpu(lambda: viewer.pick(*next(pixels)))
        figures["pick"] = cpu(lambda: viewer.pick(*next(pixels)), PICKS)
    figures["memory"] = peak_megabytes()
    return figures | {
        "build": statistics.median(cpu(lambda: scene_of(case, values)) for _ in range(3))
    }


def filming(seconds: float) -> float:
    """The peak memory of a tour."""
    tour = naraview.Tour({"file": example("elim.f"), "loop": 5}, size=(320, 240), fps=25)
    with tempfile.TemporaryDirectory() as folder:
        tour.step(seconds=seconds, orbit=360, sweep=True).save(f"{folder}/tour.gif")
    return peak_megabytes()


def unmerged(case: Case, values: dict[str, int]) -> float:
    """An orbit in which every box is drawn."""
    detail.MOST_UNMERGED = sys.maxsize
    with naraview.Viewer(scene_of(case, values), size=SIZE, off_screen=True) as viewer:
        viewer.orbit(TURN)
        return cpu(lambda: viewer.orbit(360 / 24), 24)


def glyphed(layer: Layer) -> pyvista.PolyData:
    centres = pyvista.PolyData(layer.position)
    centres["category"] = layer.coded("category").codes
    return centres.glyph(geom=pyvista.Cube(), scale=False, orient=False)


def baseline_plotter(viewer: naraview.Viewer, multisampling: bool = True) -> pyvista.Plotter:
    """The same boxes from the same camera, without the planes, floor and text."""
    plotter = pyvista.Plotter(off_screen=True, window_size=list(SIZE))
    if not multisampling:
        plotter.disable_anti_aliasing()
    for layer in boxes_in(viewer.figure):
        mesh, centres = glyphed(layer), layer.position[:, None]
        corners = mesh.points.reshape(len(layer), -1, 3)
        corners[:] = centres + (corners - centres) * layer.size[:, None]  # glyph cannot stretch
        plotter.add_mesh(mesh, scalars="category", show_scalar_bar=False)
    view = viewer.picture().panels[0].projection
    middle = view.point_at(SIZE[0] / 2, SIZE[1] / 2)
    plotter.enable_parallel_projection()
    plotter.camera_position = [middle + view.toward * plotter.length * 2, middle, (0, 0, 1)]
    plotter.camera.parallel_scale = SIZE[1] / 2 / view.scale
    plotter.reset_camera_clipping_range()
    return plotter


def baseline_orbit(case: Case, multisampling: bool) -> float:
    plotter = baseline_plotter(
        naraview.Viewer(scene_of(case, case.small), size=SIZE), multisampling
    )

    def frame() -> None:
        plotter.camera.Azimuth(TURN)
        plotter.render_window.Render()
        plotter.render_window.WaitForCompletion()

    frame()
    return cpu(frame, BASELINE_FRAMES)


def baseline_large(case: Case) -> dict[str, float]:
    viewer = naraview.Viewer(scene_of(case, case.large), size=SIZE)
    glyph = statistics.median(cpu(lambda: glyphed(viewer.figure.layers["cubes"])) for _ in range(3))
    plotter, picker = baseline_plotter(viewer), vtkCellPicker()
    plotter.render_window.SetSize(*SIZE)
    pixels = iter(pixels_on(viewer, BASELINE_PICKS + 1))

    def pick() -> None:
        x, y = next(pixels)
        assert picker.Pick(x, SIZE[1] - y, 0, plotter.renderer)

    pick()
    return {"glyph": glyph, "pick": cpu(pick, BASELINE_PICKS)}


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that memory is counted afresh."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def row(what: str, own: float, peer: str, other: float) -> None:
    print(
        f"  {what:42}{own:8.1f} ms   {peer:26}{other:8.1f} ms   ratio {own / other:.4f}", flush=True
    )


def report(name: str, case: Case) -> None:
    small, large = (apart(ours, case, values) for values in (case.small, case.large))
    counts = (f"{one['cubes']:,} cubes ({one['boxes']:,} boxes)" for one in (small, large))
    print(f"{name}: small {next(counts)}, large {next(counts)}")
    defaults, plain = (apart(baseline_orbit, case, smooth) for smooth in (True, False))
    exact, peer = apart(unmerged, case, case.small), apart(baseline_large, case)
    row("orbit, small", small["orbit"], "glyph at its defaults", defaults)
    row("orbit, small", small["orbit"], "glyph, no multisampling", plain)
    row("orbit, small, nothing merged", exact, "glyph at its defaults", defaults)
    row("orbit, small, nothing merged", exact, "glyph, no multisampling", plain)
    row("orbit, large", large["orbit"], "our small orbit", small["orbit"])
    row("source to scene, large", large["build"], "glyph of its cubes", peer["glyph"])
    row("pick, large", large["pick"], "vtkCellPicker", peer["pick"])
    print(
        "  large, once: first picture {first:.0f} ms, first frame of a drag {grab:.0f} ms, "
        "picture at rest {rest:.0f} ms, first pick {index:.0f} ms; "
        "peak memory {memory:.0f} MB".format(**large)
    )


def main() -> None:
    opengl = find_opengl()
    assert opengl is not None, "see naraview doctor"
    os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = opengl.window_class
    print(f"CPU time at {SIZE[0]}x{SIZE[1]}; {opengl.renderer}; PyVista {pyvista.__version__}")
    for name in sys.argv[1:] or CASES:
        report(name, CASES[name])
    short, long = (apart(filming, seconds) for seconds in (2, 20))
    print(f"tour to GIF: peak memory {short:.0f} MB for 50 frames, {long:.0f} MB for 500")


if __name__ == "__main__":
    main()
