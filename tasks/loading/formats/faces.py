"""The faces of a mesh, as triangles of its vertices. An audit needs none, but a copy does."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import is_verdict_on_data
from ..records import Record
from .piece import Piece


def faces_of(piece: Piece, points: NDArray[Any]) -> Record:
    """No column if there are none, or if they cannot be read."""
    try:
        faces = {"off": _off, "obj": _obj}.get(piece.suffix, _trimesh)(piece, points)
        if faces.size and not 0 <= faces.min() <= faces.max() < len(points):
            raise IndexError("a face has a vertex that the mesh lacks")
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        piece.around.unread.add("faces that are not valid")
        return {}
    return {"faces": faces.astype(np.int32)} if faces.size else {}


def _triangles(polygons: Iterable[Sequence[int]]) -> NDArray[np.int64]:
    fans = [(p[0], *p[at : at + 2]) for p in polygons for at in range(1, len(p) - 1)]
    return np.array(fans, np.int64).reshape(-1, 3)


def _off(piece: Piece, points: NDArray[Any]) -> NDArray[np.int64]:
    with piece.lines("replace") as lines:
        filled = (words for line in lines if (words := line.partition("#")[0].split()))
        first = next(filled)
        is_word_alone = len(first) == 1 and first[0].endswith("OFF")
        rest = islice(filled, len(points) + is_word_alone, None)
        return _triangles([*map(int, words[1 : 1 + int(words[0])])] for words in rest)


def _obj(piece: Piece, points: NDArray[Any]) -> NDArray[np.int64]:
    def polygons() -> Iterator[list[int]]:
        vertices = 0
        for words in map(str.split, piece.text().replace("\\\n", " ").splitlines()):
            vertices += words[:1] == ["v"]
            if words[:1] == ["f"]:
                numbers = (int(word.partition("/")[0]) for word in words[1:])
                # A negative number counts back from the last vertex so far.
                yield [number - 1 if number > 0 else vertices + number for number in numbers]

    return _triangles(polygons())


def _trimesh(piece: Piece, points: NDArray[Any]) -> NDArray[np.int64]:
    import trimesh
    from scipy.spatial import KDTree

    mesh: Any = trimesh.load(
        io.BytesIO(piece.whole()),
        piece.suffix,
        process=False,
        skip_materials=True,
        fix_texture=False,
    )
    mesh = mesh.to_mesh() if isinstance(mesh, trimesh.Scene) else mesh
    faces = np.asarray(getattr(mesh, "faces", ()), np.int64)
    # STL repeats a vertex for each triangle, while the points have it once.
    return KDTree(points).query(mesh.vertices)[1][faces] if piece.suffix == "stl" else faces
