"""Scenes made without any view builder, with every kind of layer."""

from dataclasses import replace

import numpy as np

from naraview.scenes import fonts, layers
from naraview.scenes.model import Axes, Camera, LegendEntry, Node, Scene, Sheet, Timeline
from naraview.scenes.theme import FACE_BRIGHTNESS, theme_named

ROOT, LOOP, WRITE, READ = 2**40, 2**40 + 1, 2**40 + 2, 2**40 + 3
NODES = (
    Node(ROOT, -1, "elim", "subroutine elim", "elim.f", 1, 12),
    Node(LOOP, ROOT, "elim/k", "do k = 2, n", "elim.f", 5, 10),
    Node(WRITE, LOOP, "elim/k/1", "m = a(k,1)", "elim.f", 6, 6),
    Node(READ, LOOP, "elim/k/2", "a(k,j) = m", "elim.f", 8, 8),
)


def tower(title="Elimination", rounds=4):
    """Like a dependence view: a scalar written and read in each round, beside a row of an array."""
    cubes = []
    for k in range(rounds):
        cubes += [(-2, 1, 2 * k + 1.5, "write", WRITE), (-2, 1, 2 * k + 2.5, "read", READ)]
        cubes += [(j, k, 2 * k + 2.5, "both", READ) for j in range(5)]
    *xyz, category, htg = zip(*cubes, strict=True)
    position = np.column_stack(xyz)
    bars = [(-2, 1, z) for z in range(2, 2 * rounds + 1)]
    kinds = [("lifetime", "anti")[index % 2] for index in range(len(bars))]
    grids = [(1, (rounds - 1) / 2, 2 * k + 1) for k in range(rounds)]
    extent = (8, rounds + 1, 0)
    cells = [(-2, 1, 0)] + [(j, k, 0) for j in range(5) for k in range(rounds)]
    letters = ["m"] + ["a"] * (len(cells) - 1)
    names = [f"k = {k + 2}" for k in range(rounds)]
    return Scene(
        {
            "avd": layers.planes(cells, 0.9, "cell", letter=letters, variable=letters),
            "grids": layers.planes(grids, extent, "grid", opacity=0.09, outline=1, htg=LOOP),
            "stems": layers.lines(position - (0, 0, 0.5), position, "line"),
            "rings": layers.rings([(-2, 1, z) for *_, z in grids[1:]], 0.45, "anti", htg=READ),
            "cubes": layers.boxes(
                position,
                0.46,
                category,
                htg=htg,
                ghost=position[:, 0] == 4,
                element=[f"a({x},{y})" for x, y, *_ in cubes],
            ),
            "bars": layers.boxes(bars, (0.22, 0.22, 1), kinds, htg=READ),
            "labels": layers.labels(grids, names, "muted", side="right", size=extent, htg=LOOP),
        },
        NODES,
        title=title,
        subtitle="An anti-dependence on m pierces every plane",
        tone="anti",
        legend=(
            *(LegendEntry(name, name) for name in ("read", "write", "both")),
            *(LegendEntry(name, name, "bar") for name in ("lifetime", "anti")),
            LegendEntry("both", "may happen", ghost=True),
            LegendEntry("anti", "carried", "ring"),
            LegendEntry("grid", "iteration", "plane"),
        ),
        axes=Axes("columns", "rows", "access time"),
        timeline=Timeline(("cubes", "bars", "stems"), 2 * rounds, base=1.0),
        companions={"grids": ("labels", "rings")},
    )


def chart():
    """Like a CFG view."""
    texts, places = ["m = a(k,1)", "a(k,j) = m"], [(0, 0), (0, -4)]
    size = (fonts.width(texts[0], "mono") + 1.5, 2)
    routes = [[(0, -1), (0, -3)], [(3.75, -4), (6, -4), (6, 0), (3.75, 0)]]
    htg = [WRITE, READ]
    return Scene(
        {
            "arcs": layers.paths(routes, "line", arrow=True, width=1.5, htg=LOOP),
            "nodes": layers.planes(
                places, size, "loop", opacity=0.2, outline=1.5, corner=0.5, htg=htg
            ),
            "text": layers.text(places, texts, face="mono", align=0.5, htg=htg),
        },
        NODES,
        title="Control flow",
        legend=(LegendEntry("line", "arc", "line"),),
        flat=True,
    )


NAMES = [f"long_name_{number}" for number in range(20)]


def named_row():
    """Things so close that their names would collide, and a label with a box in its way."""
    row = [(x, 0, 0) for x in range(len(NAMES))]
    return Scene(
        {
            "cubes": layers.boxes([*row, (9, 0, 4)], 0.8, "read"),
            "wall": layers.boxes([(9, 0, 7.6)], (9, 0.1, 3.4), "write"),
            "names": layers.labels(row, NAMES, side="below", size=1),
            "note": layers.labels([(9, 0, 4)], "first\nsecond\nthird", side="above", size=1),
        },
        axes=Axes("across", "", "up"),
        camera=Camera(0, 10),
    )


def comparison():
    after = replace(tower("After", rounds=3), subtitle="消去法 <b>$x$</b> & more", tone="parallel")
    return Sheet((tower("Before"), after), title="Scalar expansion", linked=True)


def lattice(side):
    """`side` cubed cubes."""
    position = np.indices((side,) * 3, dtype=np.float32).reshape(3, -1).T.copy()
    codes = (position[:, 0] * 3 // side).astype(np.uint8)
    category = layers.Coded(codes, ("read", "write", "both"))
    return Scene({"cubes": layers.boxes(position, 0.46, category, htg=np.arange(side**3))})


def pixel_of(viewer, point, scene=0):
    x, y = viewer.picture().panels[scene].projection.pixels(np.array(point))
    return int(x), int(y)


def count_near(image, colour, within=3):
    """How many pixels have this colour."""
    return int(
        (np.abs(np.asarray(image)[..., :3].astype(int) - colour).max(axis=2) <= within).sum()
    )


def front_of(category, theme="dark"):
    """The colour of a box's largest face from the usual camera."""
    return np.array(theme_named(theme).colour(category)) * FACE_BRIGHTNESS[1]
