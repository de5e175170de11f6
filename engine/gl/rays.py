"""Boxes drawn by a ray through each pixel, compiled by numba.

Software OpenGL spends about half a microsecond on any triangle or sprite, however small. Here a
box of a few pixels takes a tenth of that. The shading is that of the shader in `boxes.py`.
"""

import numpy as np

from naraview.compiling import cached_jit
from naraview.scenes.layers import Array

FAR = 2.0
"""The depth where nothing is drawn. The clipping range runs from 0 to 1."""

_COVERED = 1 / 400  # once less light than this passes the ghosts, nothing behind them shows


@cached_jit(nogil=True, fastmath=True)
def cast(
    position: Array,
    size: Array,
    colours: Array,
    view: Array,
    slopes: Array,
    look: Array,
    solid_depth: Array,
    ghosts: bool,
    depth: Array,
    image: Array,
) -> None:
    """Paint boxes, the nearest first, into `image` (premultiplied, from 0 to 1) and `depth`.

    `view` takes a point to its pixel and depth. Row k of `slopes` is how the depth of a face that
    looks along axis k changes across and up the picture, and along that axis. `look` holds the
    brightness of the three faces and of an edge, and the width of an edge.
    """
    rows, columns = depth.shape
    ax, ay, az = slopes[0, 0], slopes[1, 0], slopes[2, 0]
    bx, by, bz = slopes[0, 1], slopes[1, 1], slopes[2, 1]
    # How fast a pixel's step takes two faces apart in depth.
    xy, xz = abs(ax - ay) + abs(bx - by) + 1e-20, abs(ax - az) + abs(bx - bz) + 1e-20
    yz = abs(ay - az) + abs(by - bz) + 1e-20
    for box in range(len(position)):
        px, py, pz = position[box, 0], position[box, 1], position[box, 2]
        hx, hy, hz = size[box, 0] * 0.5, size[box, 1] * 0.5, size[box, 2] * 0.5
        across = view[0, 0] * px + view[0, 1] * py + view[0, 2] * pz + view[0, 3]
        up = view[1, 0] * px + view[1, 1] * py + view[1, 2] * pz + view[1, 3]
        wide = abs(view[0, 0]) * hx + abs(view[0, 1]) * hy + abs(view[0, 2]) * hz
        high = abs(view[1, 0]) * hx + abs(view[1, 1]) * hy + abs(view[1, 2]) * hz
        left, right = np.ceil(max(across - wide, 0.0)), np.floor(min(across + wide, columns - 1.0))
        low, top = np.ceil(max(up - high, 0.0)), np.floor(min(up + high, rows - 1.0))
        if left > right or low > top:
            continue
        middle = view[2, 0] * px + view[2, 1] * py + view[2, 2] * pz + view[2, 3]
        nearest = middle - abs(view[2, 0]) * hx - abs(view[2, 1]) * hy - abs(view[2, 2]) * hz
        rx, ry, rz = hx * slopes[0, 2] + 1e-12, hy * slopes[1, 2] + 1e-12, hz * slopes[2, 2] + 1e-12
        for row in range(int(low), int(top) + 1):
            for column in range(int(left), int(right) + 1):
                before = solid_depth[row, column]
                if before <= nearest or (ghosts and image[row, column, 3] > 1 - _COVERED):
                    continue
                dx, dy = column - across, row - up
                mx, my, mz = ax * dx + bx * dy, ay * dx + by * dy, az * dx + bz * dy
                enter = max(mx - rx, my - ry, mz - rz)
                if enter > min(mx + rx, my + ry, mz + rz) or middle + enter >= before:
                    continue
                if enter == mz - rz:
                    shade = _shade(look, 2, enter - mx, rx, xz, enter - my, ry, yz)
                elif enter == my - ry:
                    shade = _shade(look, 1, enter - mx, rx, xy, enter - mz, rz, yz)
                else:
                    shade = _shade(look, 0, enter - my, ry, xy, enter - mz, rz, xz)
                kept = np.float32(1 if ghosts else 0)
                weight = colours[box, 3] * (1 / 255) * (1 - kept * image[row, column, 3])
                for part in range(3):
                    light = min(colours[box, part] * shade * (1 / 255), 1.0)
                    image[row, column, part] = kept * image[row, column, part] + light * weight
                image[row, column, 3] = kept * image[row, column, 3] + weight
                depth[row, column] = min(depth[row, column], middle + enter)


@cached_jit(fastmath=True, inline="always")
def _shade(
    look: Array,
    face: int,
    one: float,
    one_half: float,
    one_pace: float,
    other: float,
    other_half: float,
    other_pace: float,
) -> float:
    """For each way along a face: a pixel's place from its middle, half its side, and one pixel."""
    width = look[4]
    room = 2 * one_half * other_half / (one_pace * other_half + other_pace * one_half)
    if room <= 2 * width:
        return look[face]  # type: ignore[no-any-return]
    to_edge = min((one_half - abs(one)) / one_pace, (other_half - abs(other)) / other_pace)
    fade = min((room / width - 2) / 7, 1.0)
    edge = min(max(width + 0.5 - to_edge, 0.0), 1.0) * fade * fade * (3 - 2 * fade)
    return look[face] + (look[3] - look[face]) * edge  # type: ignore[no-any-return]


@cached_jit(nogil=True, fastmath=True)
def develop(depth: Array, image: Array, samples: int, texels: Array) -> None:
    """Two texels a pixel: the mean colour of its samples, and their least depth in three bytes.

    The samples are wiped for the next frame, all but their depth.
    """
    for row in range(texels.shape[0]):
        for column in range(texels.shape[1]):
            red, green, blue, cover, nearest = 0.0, 0.0, 0.0, 0.0, FAR
            for y in range(row * samples, (row + 1) * samples):
                for x in range(column * samples, (column + 1) * samples):
                    if depth[y, x] < FAR:
                        red, green = red + image[y, x, 0], green + image[y, x, 1]
                        blue, cover = blue + image[y, x, 2], cover + image[y, x, 3]
                        nearest = min(nearest, depth[y, x])
                        image[y, x, 0] = image[y, x, 1] = image[y, x, 2] = image[y, x, 3] = 0
            colour, scale = 0, 255 / (cover + 1e-9)
            if cover:
                colour = int(red * scale + 0.5) | int(green * scale + 0.5) << 8
                colour |= int(blue * scale + 0.5) << 16 | int(cover * 255 / samples**2 + 0.5) << 24
            texels[row, column, 0] = colour
            texels[row, column, 1] = int(min(max(nearest, 0.0), 1.0) * (2**24 - 1))
