"""An actor whose triangles come straight from NumPy arrays, with colours baked in."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkDataArray, vtkPoints, vtkTypeInt32Array
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkTexture

from naraview.engine.atlas import Atlas
from naraview.engine.layout.shapes import Polygons, triangles
from naraview.scenes.layers import Array


class Mesh:
    def __init__(self, *, opaque: bool = False) -> None:
        """What is not opaque leaves the depth buffer alone, and so is painted in order."""
        self._data = vtkPolyData()
        self._indices: Array = np.empty(0, dtype=np.int32)
        mapper = vtkPolyDataMapper()
        mapper.SetInputData(self._data)
        mapper.SetColorModeToDirectScalars()
        mapper.SetVBOShiftScaleMethod(0)
        mapper.StaticOn()
        self.actor = vtkActor()
        self.actor.SetMapper(mapper)
        self.actor.GetProperty().LightingOff()
        self.actor.SetForceOpaque(opaque)
        self.actor.SetForceTranslucent(not opaque)
        self.actor.VisibilityOff()

    def show(self, visible: bool) -> None:
        self.actor.SetVisibility(visible and len(self._indices) > 0)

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
        self.show(True)

    def set_polygons(self, batches: list[Polygons]) -> None:
        self.set(*triangles(batches))

    def set_texture(self, atlas: Atlas, *, mipmapped: bool) -> None:
        image = vtkImageData()
        image.SetDimensions(atlas.image.shape[1], atlas.image.shape[0], 1)
        image.GetPointData().SetScalars(_shared(atlas.image.reshape(-1, 4)))
        texture = self.actor.GetTexture() or vtkTexture()
        texture.SetInputData(image)
        texture.InterpolateOn()
        texture.SetMipmap(mipmapped)
        self.actor.SetTexture(texture)


def _shared(array: Array) -> vtkDataArray:
    shared: vtkDataArray = numpy_to_vtk(np.ascontiguousarray(array))  # type: ignore[no-untyped-call]
    return shared
