"""glTF and GLB, through trimesh. A row is the scene: each mesh where its nodes have put it."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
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
    header = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if binary else data)
    if packed := _PACKED_MESHES & {*header.get("extensionsRequired", ())}:
        raise BadRowError(f"needs {min(packed)}; export it without mesh compression")
    # An accessor without a buffer is filled with zeros, however long it is.
    unstored = (each["count"] for each in header.get("accessors", ()) if "bufferView" not in each)
    check_unpacked(64 * sum(unstored), len(data))
    load = gltf.load_glb if binary else gltf.load_gltf
    parts = load(io.BytesIO(data), _Buffers(piece), skip_materials=True, process=False)  # type: ignore[arg-type]
    graph = trimesh.scene.transforms.SceneGraph(parts["base_frame"])
    for edge in parts["graph"]:
        graph.update(**edge)
    placed, count = dict[bytes, None](), 0
    for node in graph.nodes_geometry:
        matrix, name = graph[node]
        vertices = np.asarray(parts["geometry"][name]["vertices"], float)
        check_limit(count := count + len(vertices), MAX_POINTS, "points or more", "simplify it")
        points = vertices @ matrix[:3, :3].T + matrix[:3, 3]
        placed[points.tobytes()] = None  # a mesh of several materials repeats its vertices
    return {"points": np.frombuffer(b"".join(placed)).reshape(-1, 3)}
