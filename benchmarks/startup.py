"""How soon a command answers, beside PyVista's first screenshot.

python -m benchmarks.startup
"""

import shutil
import sys
import tempfile
from statistics import median

import naraview
from benchmarks.processes import NARAVIEW, measure

ROUNDS = 5
PEER = "`import pyvista` and a screenshot of a cube"
SCREENSHOT = """
import pyvista
plotter = pyvista.Plotter(off_screen=True)
plotter.add_mesh(pyvista.Cube())
plotter.screenshot("cube.png")
"""
LINES = (
    "--help",
    "loops gauss.f",
    "explain gauss.f:54",
    "render gauss.f:54 -o a.png --size 1024x768",
)


def main() -> None:
    commands = {PEER: [sys.executable, "-c", SCREENSHOT]}
    commands |= {f"`naraview {line}`": [*NARAVIEW, *line.split()] for line in LINES}
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(naraview.example("gauss.f"), scratch)
        # In turns, so that a busy machine weighs on all alike. The first round fills the caches.
        _, *rounds = (
            {name: measure(command, scratch) for name, command in commands.items()}
            for _ in range(ROUNDS + 1)
        )
    if failed := [cost.err for costs in rounds for cost in costs.values() if cost.status]:
        sys.exit(failed[0])
    cpu = {name: median(costs[name].seconds for costs in rounds) for name in commands}
    wall = {name: median(costs[name].wall_seconds for costs in rounds) for name in commands}
    print("| Process | CPU s | Wall s | The peer's wall time over this |\n|---|---|---|---|")
    for name in commands:
        print(f"| {name} | {cpu[name]:.2f} | {wall[name]:.2f} | {wall[PEER] / wall[name]:.1f} |")


if __name__ == "__main__":
    main()
