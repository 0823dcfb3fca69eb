"""NIfTI-1 and NIfTI-2, from bytes. nibabel reads the header; its claims are checked first."""

import gzip
import io
import warnings
from math import prod
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .....symmetry.kinds.volumes.shapes import MOST_CHANNELS
from ...errors import BadRowError, brief, is_verdict_on_data
from ...limits import MAX_VOXELS, check_limit

REMEDY = "crop or resample the volumes first"
_GZIP = b"\x1f\x8b"
_HEADER_BYTES = 540
# Deflate cannot pack tighter than this, and an empty mask comes close.
_TIGHTEST_PACKING = 1100
_CHUNK_BYTES = 1 << 24


class Header(NamedTuple):
    """`orientation` has the letter that each axis runs towards, such as RAS, if that is stated.

    `tilt` is the largest angle in degrees between an axis and that direction.
    """

    spacing: NDArray[np.float64]
    orientation: str
    tilt: float
    frames: int


def is_nifti(content: bytes) -> bool:
    """By the first few kB."""
    try:
        return _version(_stream(content).read(_HEADER_BYTES)) is not None
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        return False


def read_nifti(content: bytes) -> tuple[NDArray[Any], Header]:
    """(channels, x, y, z) voxels. Of a long series, only the first frame is unpacked."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(content)
    except Exception as error:
        if isinstance(error, BadRowError) or not is_verdict_on_data(error):
            raise
        raise BadRowError(f"is cut off or is not valid NIfTI ({brief(error)})") from error


def _stream(content: bytes) -> IO[bytes]:
    stream = io.BytesIO(content)
    return gzip.GzipFile(fileobj=stream) if content.startswith(_GZIP) else stream  # type: ignore[return-value]


def _version(head: bytes) -> int | None:
    return 1 if head[344:347] == b"n+1" else 2 if head[4:7] == b"n+2" else None


def _read(content: bytes) -> tuple[NDArray[Any], Header]:
    import nibabel

    stream = _stream(content)
    if (version := _version(head := stream.read(_HEADER_BYTES))) is None:
        pointer = content.startswith(b"version https://git-lfs")
        raise BadRowError("is a Git LFS pointer; run `git lfs pull`" if pointer else "is not NIfTI")
    header_type: Any = nibabel.Nifti1Header if version == 1 else nibabel.Nifti2Header
    header = header_type(head[: header_type.sizeof_hdr], check=False)
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    if len(shape) < 3 or min(shape[:3]) <= MOST_CHANNELS or min(shape) < 1:
        raise BadRowError(f"has shape {shape}, not a volume's")
    frames = prod(shape[3:])
    count = prod(shape[:3]) * (frames if frames <= MOST_CHANNELS else 1)
    check_limit(count, MAX_VOXELS, "voxels", REMEDY)
    start = max(header.get_data_offset(), header_type.single_vox_offset)
    room = len(content) * (_TIGHTEST_PACKING if content.startswith(_GZIP) else 1)
    if start + count * dtype.itemsize > room:
        raise EOFError("it is shorter than its shape")
    stream.seek(start)
    voxels = _values(
        _exactly(stream, count * dtype.itemsize).view(dtype), *header.get_slope_inter()
    )
    return voxels.reshape(-1, *shape[2::-1]).transpose(0, 3, 2, 1), _geometry(header, frames)


def _exactly(stream: IO[bytes], size: int) -> NDArray[np.uint8]:
    found = np.empty(size, np.uint8)
    for start in range(0, size, _CHUNK_BYTES):
        part = found[start : start + _CHUNK_BYTES]
        if len(chunk := stream.read(len(part))) < len(part):
            raise EOFError("it is shorter than its shape")
        part[:] = np.frombuffer(chunk, np.uint8)
    return found


def _values(stored: NDArray[Any], slope: float | None, intercept: float | None) -> NDArray[Any]:
    if stored.dtype.names:
        return np.stack([stored[colour] for colour in "RGB"])
    values = np.abs(stored) if stored.dtype.kind == "c" else stored
    if slope is None or (slope, intercept) == (1, 0):
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    scaled = values.astype(np.float32)
    scaled *= slope
    scaled += intercept or 0
    return scaled


def _geometry(header: Any, frames: int) -> Header:
    import nibabel

    unstated = Header(np.abs(header["pixdim"][1:4], dtype=np.float64), "", 0.0, frames)
    if not (header["sform_code"] or header["qform_code"]):
        return unstated
    # The standard reads a sign of 0 as 1.
    header["pixdim"][:4] = [header["pixdim"][0] or 1, *unstated.spacing]
    affine = header.get_best_affine()
    if not np.isfinite(affine).all() or None in (letters := nibabel.aff2axcodes(affine)):
        return unstated
    tilt = float(np.degrees(nibabel.affines.obliquity(affine).max()))
    return Header(nibabel.affines.voxel_sizes(affine), "".join(letters), tilt, frames)
