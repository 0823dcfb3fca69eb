"""glTF and GLB, through trimesh. A row is the scene: each mesh where its nodes have put it."""

import io
import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from trimesh.exchange import gltf

from ..errors import BadRowError
from ..limits import MAX_POINTS, check_limit, check_unpacked
from ..records import Record
from . import Pending
from .piece import Piece

_PACKED_MESHES = {"KHR_draco_mesh_compression", "EXT_meshopt_compression"}
_NEEDED = ("asset", "scene", "scenes", "nodes", "meshes", "accessors", "bufferViews", "buffers")
# trimesh places each part in Python, however small it is.
_MOST_PARTS = 20_000


@dataclass(frozen=True)
class _Buffers:
    """A scene may name only files of its own dataset."""

    piece: Piece

    def __getitem__(self, uri: str) -> bytes:
        if not uri.endswith(".bin") or (content := self.piece.beside(unquote(uri))) is None:
            raise BadRowError(f"names a buffer that is no .bin file of the dataset, {uri[:60]!r}")
        return content


def scene(piece: Piece) -> Iterator[Pending]:
    yield partial(_vertices, piece)


def _vertices(piece: Piece) -> Record:
    data = piece.whole()
    binary = data.startswith(b"glTF")
    end = 20 + int.from_bytes(data[12:16], "little") if binary else len(data)
    header = _points_only(json.loads(data[20 * binary : end]), len(data))
    text, load = json.dumps(header).encode(), gltf.load_glb if binary else gltf.load_gltf
    if binary:
        sizes = struct.pack("<II", 20 + len(text) + len(data) - end, len(text))
        text = data[:8] + sizes + b"JSON" + text + data[end:]
    parts = load(io.BytesIO(text), _Buffers(piece), skip_materials=True, process=False)  # type: ignore[arg-type]
    graph = trimesh.scene.transforms.SceneGraph(parts["base_frame"])
    for edge in parts["graph"]:
        graph.update(**edge)
    normalized = any(header["accessors"][n].get("normalized") for n in _positions(header["meshes"]))
    placed = dict[bytes, None]()
    for node in graph.nodes_geometry:
        matrix, name = graph[node]
        vertices = parts["geometry"][name]["vertices"]
        if normalized and vertices.dtype.kind in "iu":
            vertices = vertices / np.iinfo(vertices.dtype).max
        placed[(vertices @ matrix[:3, :3].T + matrix[:3, 3]).tobytes()] = None
    return {"points": np.frombuffer(b"".join(placed)).reshape(-1, 3)}


def _positions(meshes: list[Any]) -> list[int]:
    """The accessors of their vertices. A mesh of several materials names one several times."""
    found = (part["attributes"].get("POSITION") for mesh in meshes for part in mesh["primitives"])
    return [number for number in dict.fromkeys(found) if number is not None]


def _points_only(stored: dict[str, Any], size: int) -> dict[str, Any]:
    """Without the cameras, faces and materials, some of which trimesh fails on or skips."""
    if packed := _PACKED_MESHES & {*stored.get("extensionsRequired", ())}:
        raise BadRowError(f"needs {min(packed)}; export it without mesh compression")
    header: Any = {"meshes": [], "accessors": []} | {
        key: stored[key] for key in _NEEDED if key in stored
    }
    used = [_positions([mesh]) for mesh in header["meshes"]]
    for mesh, numbers in zip(header["meshes"], used, strict=True):
        mesh["primitives"] = [{"attributes": {"POSITION": n}, "mode": 0} for n in numbers]
    for node in header.get("nodes", ()):
        node.pop("camera", None)
    placed = [used[node["mesh"]] for node in header.get("nodes", ()) if "mesh" in node]
    check_limit(sum(map(len, placed)), _MOST_PARTS, "parts", "merge its meshes")
    points = sum(header["accessors"][n]["count"] for numbers in placed for n in numbers)
    check_limit(points, MAX_POINTS, "points", "simplify it")
    # Each view is copied, and an accessor without one is filled with zeros.
    views, buffers = (sum(b["byteLength"] for b in header.get(k, ())) for k in _NEEDED[-2:])
    zeros = sum(64 * each["count"] for each in header["accessors"] if "bufferView" not in each)
    check_unpacked(views + zeros, max(size, buffers))
    return header
