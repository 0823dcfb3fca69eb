"""Meshes and point clouds, one per file. A mesh is read as its vertices, exactly as stored."""

import io
import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..limits import MAX_POINTS, check_limit
from ..records import Record
from . import Pending
from .piece import Piece

_DECLARED_POINTS = re.compile(rb"(?m)^(?:element vertex|POINTS|\w*OFF(?:\s*#.*)*)\s*(\d+)")


def mesh(piece: Piece) -> Iterator[Pending]:
    yield partial(_vertices, piece)


def pcd(piece: Piece) -> Iterator[Pending]:
    yield partial(_points, piece)


def _vertices(piece: Piece) -> Record:
    import trimesh

    data, declared = _content(piece)
    if piece.suffix == "ply":  # its comments may be in any encoding
        header, end, body = data.partition(b"end_header")
        data = header.decode("ascii", "ignore").encode() + end + body
    loaded = trimesh.load(
        io.BytesIO(data), piece.suffix, process=False, skip_materials=True, maintain_order=True
    )
    parts = loaded.geometry.values() if isinstance(loaded, trimesh.Scene) else [loaded]
    points = np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)])  # type: ignore[union-attr]
    if len(points) < declared:
        raise EOFError(f"it has {len(points)} of its {declared} vertices")
    return {"points": points}


def _points(piece: Piece) -> Record:
    from pypcd4 import PointCloud

    data, declared = _content(piece)
    if re.search(rb"(?m)^DATA +ascii", data[:8192]):
        # The library splits on single spaces.
        data = b"\n".join(b" ".join(line.split()) for line in data.splitlines() if line.strip())
    points = PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(data))).numpy(("x", "y", "z"))
    if len(points) < declared:
        raise EOFError(f"it has {len(points)} of its {declared} points")
    # In this format NaN marks a pixel of the scanner that saw nothing.
    return {"points": points[~np.isnan(points).all(1)]}


def _content(piece: Piece) -> tuple[bytes, int]:
    """The bytes, and the number of points that the header declares, checked before parsing."""
    data = piece.whole().removeprefix(b"\xef\xbb\xbf")
    match = _DECLARED_POINTS.search(data[:8192])
    declared = int(match[1]) if match else 0
    check_limit(declared, MAX_POINTS, "points", "thin the cloud first")
    return data, declared
