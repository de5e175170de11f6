"""Triangles that come straight from NumPy arrays, with colours baked in."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkDataArray, vtkPoints, vtkTypeInt32Array
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkShaderProperty, vtkTexture

from naraview.engine.layout.shapes import Polygons, triangles
from naraview.scenes.layers import Array


class Mesh:
    """It keeps its buffers whichever actor draws it, or none."""

    def __init__(self, *, opaque: bool = False) -> None:
        """What is not opaque leaves the depth buffer alone, and so is painted in order."""
        self.shaders = vtkShaderProperty()
        self._opaque, self._data, self._mapper = opaque, vtkPolyData(), vtkPolyDataMapper()
        self._indices: Array = np.empty(0, dtype=np.int32)
        self._texture: vtkTexture | None = None
        self._actor: vtkActor | None = None
        self._mapper.SetInputData(self._data)
        self._mapper.SetColorModeToDirectScalars()
        self._mapper.SetVBOShiftScaleMethod(0)
        self._mapper.StaticOn()

    @property
    def is_empty(self) -> bool:
        return not len(self._indices)

    def give_to(self, actor: vtkActor) -> None:
        self._actor = actor
        actor.SetMapper(self._mapper)
        actor.SetShaderProperty(self.shaders)
        actor.SetTexture(self._texture)  # type: ignore[arg-type]
        actor.GetProperty().LightingOff()
        opaque = self._opaque and actor.GetProperty().GetOpacity() == 1
        actor.SetForceOpaque(opaque)
        actor.SetForceTranslucent(not opaque)

    def set(self, points: Array, colours: Array, indices: Array, uv: Array | None = None) -> None:
        """Take a position and a colour for each vertex, and three indices for each triangle."""
        vertices = vtkPoints()
        vertices.SetData(_shared(points.astype(np.float32, copy=False).reshape(-1, 3)))
        self._data.SetPoints(vertices)
        self._data.GetPointData().SetScalars(_shared(colours))
        if uv is not None:
            self._data.GetPointData().SetTCoords(_shared(uv.astype(np.float32).reshape(-1, 2)))
        if not np.array_equal(indices, self._indices):
            self._indices = indices
            connectivity, cells = vtkTypeInt32Array(), vtkCellArray()
            connectivity.SetVoidArray(indices, len(indices), 1)
            cells.SetData(3, connectivity)
            self._data.SetPolys(cells)

    def set_polygons(self, batches: list[Polygons]) -> None:
        self.set(*triangles(batches))

    def set_texture(self, pixels: Array, *, smooth: bool = True, mipmapped: bool = False) -> None:
        image = vtkImageData()
        image.SetDimensions(pixels.shape[1], pixels.shape[0], 1)
        image.GetPointData().SetScalars(_shared(pixels.reshape(-1, 4)))
        self._texture = self._texture or vtkTexture()
        self._texture.SetInputData(image)
        self._texture.SetInterpolate(smooth)
        self._texture.SetMipmap(mipmapped)
        if self._actor and self._actor.GetMapper() is self._mapper:
            self._actor.SetTexture(self._texture)


def _shared(array: Array) -> vtkDataArray:
    shared: vtkDataArray = numpy_to_vtk(np.ascontiguousarray(array))  # type: ignore[no-untyped-call]
    return shared
