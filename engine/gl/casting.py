"""Many boxes on a machine without a GPU: cast into two images with depth, which OpenGL shows."""

from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from vtkmodules.vtkRenderingCore import vtkRenderer

from naraview.engine.atlas import QUAD
from naraview.engine.gl.boxes import near_first
from naraview.engine.gl.mesh import Mesh
from naraview.engine.gl.probe import find_opengl
from naraview.engine.layout.extents import Box
from naraview.engine.layout.shapes import colours_of
from naraview.scenes.layers import Array, Layer
from naraview.scenes.theme import EDGE_BRIGHTNESS, FACE_BRIGHTNESS, Theme

FEWEST_CAST = 20_000
"""Fewer boxes are drawn as triangles in less time than numba takes to load."""

_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], dtype=np.int32)
_MOST_SMOOTHED = 4_000_000  # pixels
_FRAGMENT = """//VTK::System::Dec
//VTK::CustomUniforms::Dec
//VTK::Output::Dec
uniform sampler2D actortexture;
void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy - corner) * ivec2(2, 1);
  vec4 colour = texelFetch(actortexture, texel, 0);
  if (colour.a == 0.0) discard;
  vec3 bytes = texelFetch(actortexture, texel + ivec2(1, 0), 0).rgb * 255.0;
  gl_FragDepth = dot(bytes, vec3(1.0, 256.0, 65536.0)) / 16777215.0;
  gl_FragData[0] = colour;
}
"""


@cache
def is_software() -> bool:
    found = find_opengl()
    return bool(found and any(n in found.renderer for n in ("llvmpipe", "softpipe", "SWR")))


class _Sorted(NamedTuple):
    inputs: tuple[Theme, tuple[int, ...]]
    box: Box
    parts: list[tuple[Array, Array, Array]]
    """The positions, sizes and colours of the solid boxes, then of the ghosts."""


class Casting:
    """The boxes of one scene's layers."""

    def __init__(self) -> None:
        self.meshes = [Mesh(opaque=True), Mesh(opaque=False)]
        for mesh in self.meshes:
            mesh.shaders.SetFragmentShaderCode(_FRAGMENT)
            mesh.shaders.GetFragmentCustomUniforms().SetUniform2f("corner", (0, 0))
        self._sorted: WeakKeyDictionary[Layer, _Sorted] = WeakKeyDictionary()
        self._layers: list[_Sorted] = []
        self._edge_width, self._samples = 1.0, 1
        self._drawn: object = None
        self._blank: Array = np.zeros(0, dtype=np.float32)

    def set(
        self, layers: list[Layer], theme: Theme, octant: tuple[int, ...], edge: float, samples: int
    ) -> list[Mesh]:
        """Take the layers in their painting order, and give the meshes that will show them."""
        self._layers = [self._sort(layer, theme, octant) for layer in reversed(layers)]
        self._edge_width, self._samples, self._drawn = edge, samples, None
        return [mesh for at, mesh in enumerate(self.meshes) if self._parts(at)]

    def draw(self, renderer: vtkRenderer) -> None:
        """Make the images for the frame that this renderer begins."""
        from naraview.engine.gl import rays

        view, extent = _view_of(renderer), renderer.GetSize()
        inputs = view.tobytes(), extent, renderer.GetOrigin()
        if not self._layers or inputs == self._drawn:
            return
        self._drawn = inputs
        seen = np.concatenate([one.box.corners() for one in self._layers]) @ view[:2, :3].T
        low = np.floor(seen.min(axis=0) + view[:2, 3]).clip(0, np.subtract(extent, 1))
        high = np.ceil(seen.max(axis=0) + view[:2, 3]).clip(low + 1, extent)
        columns, rows = (high - low).astype(int).tolist()
        frame = np.column_stack([low + QUAD * (high - low), np.full(4, 0.5), np.ones(4)])
        quad = (frame @ np.linalg.inv(view).T)[:, :3]
        samples = self._samples if columns * rows <= _MOST_SMOOTHED else 1
        view[:2, 3] -= low
        view[:2] *= samples
        view[:2, 3] -= 0.5  # so that the middles of samples are whole numbers
        look = np.array([*FACE_BRIGHTNESS, EDGE_BRIGHTNESS, self._edge_width * samples])
        shape, slopes = (rows * samples, columns * samples), _slopes(view)
        solid = np.full(shape, rays.FAR, dtype=np.float32)
        for at, mesh in enumerate(self.meshes):
            if parts := self._parts(at):
                depth = np.full_like(solid, rays.FAR) if at else solid
                image, texels = self._image(shape), np.empty((rows, columns, 2), dtype="<u4")
                for part in parts:
                    rays.cast(*part, view, slopes, look, solid, bool(at), depth, image)
                rays.develop(depth, image, samples, texels)
                mesh.set(quad, np.full((4, 4), 255, np.uint8), _TRIANGLES, QUAD)
                mesh.set_texture(texels.view(np.uint8).reshape(rows, -1, 4), smooth=False)
                corner = (low + renderer.GetOrigin()).tolist()
                mesh.shaders.GetFragmentCustomUniforms().SetUniform2f("corner", corner)

    def _parts(self, at: int) -> list[tuple[Array, Array, Array]]:
        return [one.parts[at] for one in self._layers if len(one.parts[at][0])]

    def _image(self, shape: tuple[int, int]) -> Array:
        """Fresh memory would cost more than the boxes do."""
        if len(self._blank) < (length := shape[0] * shape[1] * 4):
            self._blank = np.zeros(length * 3 // 2, dtype=np.float32)
        return self._blank[:length].reshape(*shape, 4)

    def _sort(self, layer: Layer, theme: Theme, octant: tuple[int, ...]) -> _Sorted:
        known = self._sorted.get(layer)
        if known is None or known.inputs != (theme, octant):
            colours, parts = colours_of(layer, theme), []
            for ghosts in (False, True):
                rows = near_first(layer, octant, ghosts=ghosts)
                position, size = layer.position.take(rows, axis=0), layer.size.take(rows, axis=0)
                parts.append((position, size, colours.take(rows, axis=0)))
            box = known.box if known else Box.around(layer.position, layer.size)
            known = self._sorted[layer] = _Sorted((theme, octant), box, parts)
        return known


def _view_of(renderer: vtkRenderer) -> Array:
    """From the scene to the renderer's pixels, and to depth from 0 to 1."""
    aspect = renderer.GetTiledAspectRatio()
    matrix = renderer.GetActiveCamera().GetCompositeProjectionTransformMatrix(aspect, -1, 1)
    view = np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])
    view[:3, 3] += 1
    view[:3] *= np.array([*renderer.GetSize(), 1])[:, None] / 2
    return view


def _slopes(view: Array) -> Array:
    back = np.linalg.inv(view[:3, :3])
    least = np.abs(back[:, 2]).max() * 1e-7  # a face that is seen edge on
    ray = np.where(np.abs(back[:, 2]) < least, least, back[:, 2])
    return np.column_stack([-back[:, 0] / ray, -back[:, 1] / ray, 1 / np.abs(ray)])
