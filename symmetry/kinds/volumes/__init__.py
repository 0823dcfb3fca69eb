"""Scans and voxel grids. They are read, so as not to pass for images, but no group tests them."""

from ..base import Kind, Nouns

VOLUMES = Kind(
    name="volumes",
    package=__name__,
    nouns={"volume": Nouns("volumes", "voxels")},
    groups={},
    roles=("volume",),
)
