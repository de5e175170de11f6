"""Boxes, as the three faces that look at the camera: seven vertices and six triangles each."""

from functools import cache

import numpy as np

from naraview.engine.gl.mesh import Mesh
from naraview.engine.layout.shapes import colours_of, repeated
from naraview.scenes.layers import Array, Layer
from naraview.scenes.theme import EDGE_BRIGHTNESS, FACE_BRIGHTNESS, Theme

_MOST_IN_A_MESH = 1 << 16

# Corner c has the bits of c + 1 for x, y and z, set on the camera's side; corner 6 is the nearest.
_CORNERS = np.array([[(c >> axis & 1) - 0.5 for axis in range(3)] for c in range(1, 8)], np.float32)
_TRIANGLES = np.array([6, 2, 0, 6, 0, 4, 6, 4, 3, 6, 3, 5, 6, 5, 1, 6, 1, 2])

# A fragment's place in its box tells which face it is on and how near an edge: no normals, no
# lights and no lines are needed. Edges fade out on boxes too small to have room for them.
# VTK's own fragment shader writes depth and may discard, so it would shade hidden boxes too.
_VERTEX = """
  int corner = gl_VertexID % 7 + 1;
  inBox = vec3(corner & 1, corner >> 1 & 1, corner >> 2);
  colour = scalarColor;
"""
_FRAGMENT = f"""//VTK::System::Dec
//VTK::CustomUniforms::Dec
//VTK::Output::Dec
uniform float opacityUniform;
in vec3 inBox;
flat in vec4 colour;
void main() {{
  vec3 face = step(max(inBox.yzx, inBox.zxy), inBox);
  float brightness = dot(face, vec3{FACE_BRIGHTNESS}) / dot(face, vec3(1.0));
  vec3 perPixel = fwidth(inBox) + 1e-6;
  vec3 toEdge = min(inBox, 1.0 - inBox) / perPixel + face * 1e6;
  float edge = clamp(edgeWidth + 0.5 - min(toEdge.x, min(toEdge.y, toEdge.z)), 0.0, 1.0);
  float across = 1.0 / min(dot(perPixel, vec3(1.0)), 1.0);
  edge *= smoothstep(2.0, 9.0, across / edgeWidth);
  brightness = mix(brightness, {EDGE_BRIGHTNESS}, edge);
  gl_FragData[0] = vec4(colour.rgb * brightness, colour.a * opacityUniform);
}}
"""


class BoxMesh(Mesh):
    def __init__(self, *, opaque: bool) -> None:
        super().__init__(opaque=opaque)
        shaders = self.shaders
        outputs = "out vec3 inBox; flat out vec4 colour;"
        shaders.AddVertexShaderReplacement("//VTK::Normal::Dec", True, outputs, False)
        shaders.AddVertexShaderReplacement("//VTK::Normal::Impl", True, _VERTEX, False)
        shaders.SetFragmentShaderCode(_FRAGMENT)
        self._edge_width = 0.0

    def set_edge_width(self, pixels: float) -> None:
        if pixels != self._edge_width:
            self._edge_width = pixels
            self.shaders.GetFragmentCustomUniforms().SetUniformf("edgeWidth", pixels)

    def set_boxes(self, position: Array, size: Array, colours: Array, signs: Array) -> None:
        points = np.empty((len(position), 7, 3), dtype=np.float32)
        np.multiply(size[:, None], _CORNERS * signs, out=points)
        points += position[:, None]
        self.set(
            points,
            colours.repeat(7, axis=0),
            _indices(_MOST_IN_A_MESH)[: len(position) * len(_TRIANGLES)],
        )


class BoxMeshes:
    """A layer's solid boxes or its ghosts, in meshes small enough to share one list of indices."""

    def __init__(self, *, opaque: bool) -> None:
        self._opaque = opaque
        self.meshes: list[BoxMesh] = []

    def set(self, layer: Layer, theme: Theme, octant: tuple[int, ...]) -> None:
        signs = np.array(octant, dtype=np.float32)
        # Near boxes first spares the hidden ones their shading; ghosts blend from the back.
        rows = near_first(layer, octant, ghosts=not self._opaque)[:: 1 if self._opaque else -1]
        starts, colours = range(0, len(rows), _MOST_IN_A_MESH), colours_of(layer, theme)
        self.meshes += [BoxMesh(opaque=self._opaque) for _ in starts[len(self.meshes) :]]
        for number, mesh in enumerate(self.meshes):
            part = rows[number * _MOST_IN_A_MESH : (number + 1) * _MOST_IN_A_MESH]
            mesh.set_boxes(layer.position[part], layer.size[part], colours[part], signs)


def near_first(layer: Layer, octant: tuple[int, ...], *, ghosts: bool) -> Array:
    """The rows of the solid boxes or of the ghosts, from the corner that the camera looks at."""
    rows = np.flatnonzero(layer["ghost"] == ghosts)
    away = (layer.position @ -np.array(octant, dtype=np.float32))[rows]
    if not len(rows):
        return rows
    # NumPy sorts two bytes in linear time, and the order need not be finer.
    ranks = (away - away.min()) * (0xFFFF / (np.ptp(away) or 1))
    return rows[np.argsort(ranks.astype(np.uint16), kind="stable")]


def edge_width(pen: float, oversampling: int) -> float:
    return max(0.5, pen * oversampling * 0.55)


@cache
def _indices(count: int) -> Array:
    return repeated(_TRIANGLES, count, 7)
