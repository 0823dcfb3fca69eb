"""Meshes and point clouds, one per file. A mesh is read as its vertices, exactly as stored."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ....symmetry.results import Caveat
from ..errors import BadRowError
from ..limits import MAX_POINTS, check_limit
from ..records import DECLARED, Declaration, Record
from . import Pending
from .faces import faces_of
from .piece import Piece

POINT = re.compile(r"\s*(?:[-+.\deE]+[\s,;]+){2}[-+.\d]")
_DECIMAL_COMMAS = re.compile(r"\s*[-+]?\d+,\d+(?:[eE][-+]?\d+)?[\s;]+[-+]?\d")
_DECLARED_POINTS = re.compile(rb"(?m)^(?:element vertex|POINTS)\s*(\d+)")
_OBJ_VERTEX = re.compile(r"(?m)^[ \t]*v[ \t]+(.*)")
# Enough to hold any header, and so to tell a cloud from prose.
_HEAD_BYTES = 4096
_PLY_BYTES = {
    "char": 1,
    "uchar": 1,
    "short": 2,
    "ushort": 2,
    "int": 4,
    "uint": 4,
    "float": 4,
    "double": 8,
}
_HEADER_LINES = 100
_MOST_VALUES = 9
# Scanners add a colour, a normal, an intensity and a few fields of their own.
_WIDEST_LINE = 20
_ANY_TEXT = Caveat(
    "text_as_points",
    "Each .txt file was read as a cloud, with a point on each line. If other files hold the data, "
    "choose them with --config PATH.",
)


def mesh(piece: Piece) -> Iterator[Pending]:
    """trimesh would parse every face of OFF, and give OBJ's vertices once for each material."""
    read = {"off": _off, "obj": _obj}.get(piece.suffix, _trimesh)

    def record() -> Record:
        points = read(piece)
        return {"points": points} | (faces_of(piece, points) if piece.around.verbatim else {})

    yield record


def pcd(piece: Piece) -> Iterator[Pending]:
    yield partial(_points, piece)


def text_cloud(piece: Piece) -> Iterator[Pending]:
    yield partial(_text_cloud, piece)


def point_lines(lines: Iterable[str], most_values: int = 3) -> Any:
    """Lines of `x y z`, after any header. A lone number is the count of the points that follow."""
    rest = filter(str.strip, lines)
    start = list(islice(rest, _HEADER_LINES))
    first = next((number for number, line in enumerate(start) if POINT.match(line)), None)
    if first is None:
        raise BadRowError("has no lines of x, y and z")
    header = re.findall(r"[^\s,;/#\"]+", "".join(start[:first][-1:]).lower())
    marks = str.maketrans(",;", ". " if _DECIMAL_COMMAS.match(start[first]) else "  ")
    spaced = [
        line.translate(marks)
        for line in islice(chain(start[first:], rest), MAX_POINTS + 1)
        if not line.strip().isdecimal() and not line.lstrip().startswith(("#", "//"))
    ]
    check_limit(len(spaced), MAX_POINTS, "points or more", "thin the cloud first")
    if (width := len(spaced[0].split())) > _WIDEST_LINE:
        raise BadRowError(f"has {width} values in a line, so it is a matrix and no list of points")
    columns = list(range(min(width, most_values)))
    if len(header) == width and {*"xyz"} <= {*header}:
        columns = [*map(header.index, "xyz")]
    elif width > 3 and [line.split()[0] for line in spaced[:3]] in ([*"012"], [*"123"]):
        columns = [1, 2, 3]  # the points are numbered
    return np.loadtxt(spaced, usecols=columns, ndmin=2)


def starts_as_points(head: bytes) -> bool:
    lines = filter(str.strip, head.decode("utf-8-sig", "replace").splitlines())
    return any(map(POINT.match, islice(lines, _HEADER_LINES)))


def _text_cloud(piece: Piece) -> Record:
    """Only .txt leaves open what its columns are, and whether it is a cloud at all."""
    if piece.file.path.lower().endswith(".txt") and piece.file.size > 16 * _HEAD_BYTES:
        point_lines(piece.file.read(0, _HEAD_BYTES).decode(errors="replace").splitlines()[:-1])
    with piece.lines("replace") as lines:
        points = point_lines(lines, _MOST_VALUES if piece.suffix == "txt" else 3)
    if piece.suffix != "txt":
        return {"points": points}
    if (points == points.round()).all():
        raise BadRowError("holds only whole numbers; if those are points, rename it to .pts")
    return {"points": points, DECLARED: Declaration({}, (_ANY_TEXT,))}


def _off(piece: Piece) -> Any:
    with piece.lines("replace") as lines:
        filled = (text for line in lines if (text := line.partition("#")[0].strip()))
        # ModelNet has no line break between the word and the counts.
        counts = re.sub("^[A-Z]*OFF", "", next(filled, "")) or next(filled, "")
        declared = int(counts.split()[0])
        check_limit(declared, MAX_POINTS, "points", "thin the cloud first")
        return _all_of(declared, np.loadtxt(islice(filled, declared), usecols=range(3), ndmin=2))


def _obj(piece: Piece) -> Any:
    found = _OBJ_VERTEX.finditer(piece.text().replace("\\\n", " "))
    return point_lines(match[1] for match in found)


def _trimesh(piece: Piece) -> Any:
    import trimesh

    data, declared = _content(piece)
    if piece.suffix == "ply":
        data = _ply_vertices(data, declared)
    loaded = trimesh.load(
        io.BytesIO(data), piece.suffix, process=False, skip_materials=True, fix_texture=False
    )
    parts: Any = loaded.geometry.values() if isinstance(loaded, trimesh.Scene) else [loaded]
    points = np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)])
    if piece.suffix == "stl":  # it repeats a vertex for each triangle that has it
        return points[np.sort(trimesh.grouping.unique_rows(points / (np.ptp(points) or 1))[0])]
    return _all_of(declared, points)


def _ply_vertices(data: bytes, count: int) -> bytes:
    """Without the faces, of which trimesh refuses a mix of sizes, and without any comments."""
    start, _, body = data.partition(b"end_header")
    header = re.sub(r"(?m)^(comment|obj_info).*\n", "", start.decode("ascii", "ignore"))
    above, first, *_ = re.split(r"(?m)^(?=element)", header)
    body = body.partition(b"\n")[2]
    if first.startswith("element vertex") and "list" not in first:
        header, types = above + first, re.findall(r"property\s+(\w+)", first)
        if "format ascii" in above:
            body = b"".join(islice((line for line in io.BytesIO(body) if line.strip()), count))
        else:
            body = body[
                : count * sum(_PLY_BYTES.get(t) or int(re.sub(r"\D", "", t)) // 8 for t in types)
            ]
    return f"{header}end_header\n".encode() + body


def _points(piece: Piece) -> Record:
    from pypcd4 import PointCloud

    data, declared = _content(piece)
    counts = re.search(rb"(?m)^COUNT(.*)", data[:8192])
    check_limit(
        sum(map(int, counts[1].split())) if counts else 0, 10_000, "values a point", "mend it"
    )
    if re.search(rb"(?m)^DATA +ascii", data[:8192]):
        # The library splits on single spaces.
        data = b"\n".join(b" ".join(line.split()) for line in data.splitlines() if line.strip())
    cloud = PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(data)))
    points = _all_of(declared, cloud.numpy(("x", "y", "z")))
    # In this format NaN marks a pixel of the scanner that saw nothing.
    return {"points": points[~np.isnan(points).all(1)]}


def _content(piece: Piece) -> tuple[bytes, int]:
    """The bytes, and the number of points that the header declares, checked before parsing."""
    data = piece.whole().removeprefix(b"\xef\xbb\xbf")
    match = _DECLARED_POINTS.search(data[:8192])
    declared = int(match[1]) if match else 0
    check_limit(declared, MAX_POINTS, "points", "thin the cloud first")
    return data, declared


def _all_of(declared: int, points: Any) -> Any:
    if len(points) < declared:
        raise EOFError(f"it has {len(points)} of its {declared} points")
    return points
