"""A NIfTI file. The voxels move and take their spacing along; the axes keep their directions.

A header that followed the voxels would let any loader that reorients undo the pose.
"""

import gzip
import io
import warnings
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.posing.grids import source_axes
from ...loading.errors import BadRowError, brief, is_verdict_on_data
from ...loading.limits import MAX_VOXELS, check_limit
from ...loading.readers.volume.nifti import REMEDY
from . import Turn

# NIfTI's codes for matrices, vectors, displacements, points and quaternions at each voxel.
_DIRECTED = {*range(1004, 1011), 2006, 2007}
_ABOUT_SLICES = ("dim_info", "slice_start", "slice_end", "slice_code", "slice_duration")
_GZIP = b"\x1f\x8b"


def turned_scan(content: bytes, kind: str, turn: Turn, element: NDArray[Any]) -> tuple[bytes, str]:
    """The new file, and its suffix."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return gzip.compress(_turned(content, kind, turn, element), 1, mtime=0), ".nii.gz"
    except Exception as error:
        if isinstance(error, BadRowError) or not is_verdict_on_data(error):
            raise
        raise BadRowError(f"is cut off or is not valid NIfTI ({brief(error)})") from error


def _turned(content: bytes, kind: str, turn: Turn, element: NDArray[Any]) -> bytes:
    header, stream = _opened(content)
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    check_limit(prod(shape), MAX_VOXELS, "voxels", REMEDY)
    if int(header["intent_code"]) in _DIRECTED:
        raise BadRowError("has a vector or tensor at each voxel")
    stream.seek(max(header.get_data_offset(), header.single_vox_offset))
    # As bytes, so that any type, byte order and scaling stays exactly as it is.
    stored = np.frombuffer(stream.read(prod(shape) * dtype.itemsize), np.uint8)
    frames = stored.reshape(-1, *shape[2::-1], dtype.itemsize).T
    turned = np.empty(
        (*frames.shape[:1], *_along(element, shape[:3]), frames.shape[4]), np.uint8, "F"
    )
    for byte, frame in np.ndindex(frames.shape[0], frames.shape[4]):
        turned[byte, ..., frame] = turn(kind, frames[byte, ..., frame])
    _describe(header, element)
    header.set_data_offset(header.single_vox_offset)
    return header.binaryblock + bytes(4) + turned.tobytes("F")


def _along(element: NDArray[Any], sizes: Any) -> NDArray[Any]:
    """What each axis had, in the order of the turned axes."""
    return np.asarray(sizes)[source_axes(element)]


def _describe(header: Any, element: NDArray[Any]) -> None:
    """The centre of the volume stays where it was."""
    shape, spacing = np.array(header.get_data_shape()), header["pixdim"][:4].copy()
    spacing = np.array(
        [spacing[0] or 1, *np.abs(spacing[1:])]
    )  # the standard reads a sign of 0 as 1
    header["pixdim"][:4] = spacing
    forms = {header.set_qform: header.get_qform(True), header.set_sform: header.get_sform(True)}
    header["dim"][1:4] = _along(element, shape[:3])
    for put, (affine, code) in forms.items():
        if code and (steps := np.linalg.norm(affine[:3, :3], axis=0)).all():
            centre = affine[:3, :3] @ (shape[:3] - 1) / 2 + affine[:3, 3]
            affine[:3, :3] *= _along(element, steps) / steps
            affine[:3, 3] = centre - affine[:3, :3] @ (header["dim"][1:4] - 1) / 2
            put(affine, code)
    header["pixdim"][1:4] = _along(element, spacing[1:])
    for name in _ABOUT_SLICES:
        header[name] = 0


def blank_scan(content: bytes) -> NDArray[np.uint8] | None:
    """An array of its shape that takes no memory, if its header can be read."""
    try:
        return np.broadcast_to(np.uint8(0), _opened(content)[0].get_data_shape()[:3])
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        return None


def _opened(content: bytes) -> tuple[Any, Any]:
    """The header, without its extensions, which are mostly a scanner's account of the old axes."""
    import nibabel

    stream: Any = io.BytesIO(content)
    stream = gzip.GzipFile(fileobj=stream) if content.startswith(_GZIP) else stream
    version: Any = nibabel.Nifti2Header if stream.read(7)[4:] == b"n+2" else nibabel.Nifti1Header
    stream.seek(0)
    return version(stream.read(version.sizeof_hdr), check=False), stream
