"""What a reader must know of how the volumes were prepared."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...groups.phrases import listed
from ...results import Caveat
from .data import Volumes

# Less is a few of the rows, or a few slices of each.
_NOTABLE = 0.05


def storage_caveats(volumes: Volumes, *, central: bool) -> Iterator[Caveat]:
    """`central`: whether the verdict is that of the central cubes."""
    thick = np.ptp(volumes.spacings, axis=1) > 0
    sizes = volumes.spacings if volumes.spaced else np.ones((len(volumes), 3))
    extents = volumes.frames * sizes
    if (volumes.frames.max(1) > volumes.side).mean() > _NOTABLE:
        equalized = central and volumes.spaced and thick.mean() > _NOTABLE
        blur = ", and blurred along every axis as much as across its slices" if equalized else ""
        message = (
            f"Each volume was reduced to {volumes.side} voxels a side{blur}. Finer detail was not "
            "tested; --side sets that."
        )
        yield Caveat("shrunk", message)
    if central and (cut := 1 - np.mean(extents.min(1) ** 3 / extents.prod(1))) > _NOTABLE:
        message = (
            f"The verdict is that of each volume's central cube, which leaves out {cut:.0%} of the "
            "voxels. Mirrors and half turns keep a frame's shape, so the diagnosis tests those on "
            "whole volumes."
        )
        yield Caveat("cropped", message)
    if (padded := volumes.paddings.any((1, 2))).mean() > _NOTABLE:
        message = f"Flat padding was cut off {padded.sum():,} volumes, and counts as their frame."
        yield Caveat("padded", message)
    if central and not volumes.spaced and thick.mean() > _NOTABLE:
        message = (
            f"The headers of {thick.sum():,} volumes give unequal voxel sizes, but the contents "
            "do not look squeezed to match, so voxels were taken as cubes. That happens when "
            "arrays are turned or resampled and their headers kept."
        )
        yield Caveat("spacing_ignored", message)
    yield from _about_values(volumes)


def _about_values(volumes: Volumes) -> Iterator[Caveat]:
    if volumes.objects:
        message = (
            "The masks number their objects along an axis, which would tell the pose. So only "
            "the objects' shapes were tested, and not their numbers."
        )
        yield Caveat("numbered_objects", message)
    elif not volumes.masks and (channels := volumes.cubes.shape[1]) > 1:
        message = (
            f"The {channels} channels keep their values when a volume is turned. If they are the "
            "components of a vector, such as a velocity, that alone reads as a bias; audit its "
            "length instead."
        )
        yield Caveat("channels", message)


def offset_caveat(offsets: Sequence[float]) -> Caveat:
    axes = listed([axis for axis, offset in zip("xyz", offsets, strict=True) if offset])
    message = (
        f"The contents are centred up to half a voxel off the array's middle along {axes}. They "
        "were turned about their own centre, so that this is not mistaken for alignment."
    )
    return Caveat("offset", message)
