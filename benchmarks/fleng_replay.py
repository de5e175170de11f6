"""The replay beside plain PyVista, and seeking in a recording of ten million events."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyvista

import naraview
from naraview.data import example
from naraview.simulator.recordings import save_recording

SIZE = (1280, 720)
MESSAGES = 5000
FRAMES = 60


def each_ms(draw: Callable[[Any], object], times: Iterable[Any]) -> list[float]:
    """The CPU time of each frame after the first."""
    costs = []
    for at in times:
        started = time.process_time()
        draw(at)
        costs.append((time.process_time() - started) * 1000)
    return costs[1:]


def drawer(replay: naraview.Replay, viewer: naraview.Viewer, **how: Any) -> Callable[[float], None]:
    def draw(at: float) -> None:
        viewer.set_scene(replay.figure(at, **how), moving=True)
        viewer.plotter.render_window.WaitForCompletion()

    viewer.render()
    return draw


def crowded_frames() -> None:
    """A slow network and many contexts keep thousands of messages in flight."""
    fib = naraview.load_fleng(example("fleng/fib.fleng"))
    replay = fib.replay("main(20,R)", ["naive"], latency=3000, contexts=64, busy_load=200)

    def scene(at: float) -> naraview.Scene:
        return replay.figure(at, most_messages=10**6).scenes[0]

    cycles = np.linspace(0, replay.makespan, 3000)
    flying = np.array([len(scene(at).layers["messages"]) for at in cycles])
    nearest = np.sort(np.argsort(np.abs(flying - MESSAGES))[:FRAMES])
    times = cycles[nearest].tolist()
    with naraview.Viewer(scene(times[0]), size=SIZE, off_screen=True) as viewer:
        ours = fmean(each_ms(drawer(replay, viewer, most_messages=10**6), times))
    print(f"\n64 towers and {flying[nearest].mean():,.0f} messages: {ours:.0f} ms a frame")
    scenes = [scene(at) for at in times[:15]]
    for name, smooth in {"defaults": True, "multisampling off": False}.items():
        plotter = pyvista.Plotter(off_screen=True, window_size=list(SIZE))
        if not smooth:
            plotter.disable_anti_aliasing()
        plotter.show(auto_close=False)
        peer = fmean(each_ms(partial(_reglyph, plotter), scenes))
        plotter.close()
        print(f"PyVista, {name}: {peer:.0f} ms, so ours costs {ours / peer:.2f} of it")


def _reglyph(plotter: pyvista.Plotter, scene: naraview.Scene) -> None:
    """The peer is given the positions, and draws no floor, text or legend."""
    for name in ("towers", "messages"):
        layer = scene.layers[name]
        centres = pyvista.PolyData(layer.position)
        centres["category"], centres["side"] = layer.coded("category").codes, layer.size[:, 0]
        mesh = centres.glyph(geom=pyvista.Cube(), scale="side", orient=False)
        plotter.add_mesh(mesh, name=name, scalars="category", show_scalar_bar=False, render=False)
    plotter.reset_camera(render=False)
    plotter.render_window.Render()
    plotter.render_window.WaitForCompletion()


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def seeking() -> None:
    primes = naraview.load_fleng(example("fleng/primes.fleng"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.pie64")
        save_recording(primes.simulate("main(6900,R)", record=True, max_events=20_000_000), path)
        started = time.process_time()
        replay = naraview.Replay(path)
        events, opening = len(replay.players[0].history.log.events), time.process_time() - started
        with naraview.Viewer(replay.figure(), size=SIZE, off_screen=True) as viewer:
            draw = drawer(replay, viewer)
            frame = fmean(each_ms(draw, replay.makespan / 2 + np.arange(FRAMES)))
            seeks = each_ms(draw, np.random.default_rng(0).uniform(0, replay.makespan, FRAMES))
            play, memory = drawer(replay, viewer, step=replay.makespan // 300), []
            for part in np.array_split(np.linspace(0, replay.makespan, 300), 3):
                each_ms(play, part)
                memory.append(f"{resident_megabytes():.0f}")
    print(f"\n{events:,} events: opened in {opening:.2f} s; a frame takes {frame:.0f} ms")
    print(f"A seek: {fmean(seeks) / frame:.2f} frames, {max(seeks) / frame:.2f} at worst")
    print(f"Resident MB after each third of the play: {', '.join(memory)}")


def main() -> None:
    crowded_frames()
    seeking()
