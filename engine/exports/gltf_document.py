"""The glTF 2.0 container: unlit primitives with vertex colours, with y up."""

import base64
import io
import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np
from PIL import Image

from naraview.engine import atlas
from naraview.engine.layout import shapes
from naraview.scenes.layers import Array

_LINES, _TRIANGLES = 1, 4
_FLOAT, _UNSIGNED = 5126, 5125
_UNLIT = "KHR_materials_unlit"
_Y_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)], dtype=np.float32)

Entry = dict[str, Any]


class Document:
    def __init__(self) -> None:
        self._lists: dict[str, list[Entry]] = defaultdict(list)
        self._buffer = bytearray()

    def add(self, kind: str, entry: Entry) -> int:
        self._lists[kind].append(entry)
        return len(self._lists[kind]) - 1

    def triangles(
        self,
        batches: list[shapes.Polygons],
        sheet: atlas.Atlas | None = None,
        uv: Array | None = None,
    ) -> list[Entry]:
        if not any(len(batch.points) for batch in batches):
            return []
        primitive = self._primitive(_TRIANGLES, *shapes.triangles(batches))
        if sheet and uv is not None:
            Image.fromarray(sheet.image).save(png := io.BytesIO(), "PNG")
            image = {"mimeType": "image/png", "bufferView": self._view(png.getvalue())}
            sampler = self.add("samplers", {"magFilter": 9729, "minFilter": 9987})  # mipmapped
            texture = self.add(
                "textures", {"source": self.add("images", image), "sampler": sampler}
            )
            material = self._lists["materials"][primitive["material"]]
            material["pbrMetallicRoughness"]["baseColorTexture"] = {"index": texture}
            material["alphaMode"] = "BLEND"
            primitive["attributes"]["TEXCOORD_0"] = self._accessor(uv.reshape(-1, 2))
        return [primitive]

    def lines(self, curves: Array, colours: Array) -> list[Entry]:
        count, points, _ = curves.shape
        indices = shapes.repeated(np.arange(points).repeat(2)[1:-1], count, points)
        return [self._primitive(_LINES, curves, colours.repeat(points, axis=0), indices)]

    def text(self) -> bytes:
        content = base64.b64encode(self._buffer).decode()
        return self._index({"uri": f"data:application/octet-stream;base64,{content}"})

    def binary(self) -> bytes:
        index = self._index({})
        index += b" " * (-len(index) % 4)
        chunks = struct.pack("<I4s", len(index), b"JSON") + index
        chunks += struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _index(self, buffer: Entry) -> bytes:
        index = {
            "asset": {"version": "2.0", "generator": "NaraView"},
            "extensionsUsed": [_UNLIT],
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._lists["nodes"])))}],
            "buffers": [{"byteLength": len(self._buffer), **buffer}],
        }
        return json.dumps(index | self._lists, separators=(",", ":")).encode()

    def _primitive(self, mode: int, points: Array, colours: Array, indices: Array) -> Entry:
        material: Entry = {
            "pbrMetallicRoughness": {"metallicFactor": 0},
            "alphaMode": "OPAQUE" if (colours[:, 3] == 255).all() else "BLEND",
            "doubleSided": True,
            "extensions": {_UNLIT: {}},
        }
        linear = (colours / np.float32(255)) ** np.array([2.2, 2.2, 2.2, 1], dtype=np.float32)
        positions = self._accessor(points.reshape(-1, 3) @ _Y_UP)
        return {
            "mode": mode,
            "attributes": {"POSITION": positions, "COLOR_0": self._accessor(linear)},
            "indices": self._accessor(indices),
            "material": self.add("materials", material),
        }

    def _accessor(self, values: Array) -> int:
        """Of rows of numbers, or of indices."""
        if values.ndim == 1:
            values, entry = values.astype("<u4"), {"componentType": _UNSIGNED, "type": "SCALAR"}
        else:
            values = values.astype("<f4")
            entry = {"componentType": _FLOAT, "type": f"VEC{values.shape[1]}"}
            entry |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        view = self._view(values.tobytes())
        return self.add("accessors", {"bufferView": view, "count": len(values), **entry})

    def _view(self, content: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(content)}
        self._buffer += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view)
