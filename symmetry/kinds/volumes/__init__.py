"""Scans, masks and voxel grids, under the turns and flips of their three axes."""

from ...groups.phrases import SPATIAL_GROUPS, Phrases
from ..base import Caption, Kind, Nouns

_FRAME = "The frames are aligned, as when one axis is mostly the longest"
_SPACING = "The voxel spacing is aligned, as when slices are thick"
_APART = "; the verdict leaves that out, and concerns only what the volumes show."

VOLUMES = Kind(
    name="volumes",
    package=__name__,
    nouns={"volume": Nouns("volumes", "voxels")},
    groups={
        "cube": Phrases(
            "how the {rows} are turned in space",
            "given random quarter turns",
            "turned",
            "turning",
            "the way it is turned",
        ),
        "cube-mirror": Phrases(
            "how the {rows} are turned or mirrored in space",
            "given random quarter turns and flips",
            "turned",
            "turning or mirroring",
            "the way it is turned and whether it is mirrored",
        ),
        **{f"mirror-{axis}": SPATIAL_GROUPS[f"mirror-{axis}"] for axis in "xyz"},
    },
    roles=("volume",),
    captions={
        "whole": Caption("What the volumes show", "contents"),
        "frame": Caption("The frame alone", "their frames are aligned"),
        "spacing": Caption("The voxel spacing alone", "their voxel spacing is aligned"),
        "parts": Caption(
            "Frame, spacing or contents",
            "The frame is an array's shape, such as 512 x 512 x 90, and any padding. The spacing "
            "is the size of a voxel along each axis. Either tells a turned copy from the stored "
            "one whatever the volume shows, so each is tested apart from the contents.",
        ),
        "bias in frame": Caption(_FRAME + _APART),
        "bias in spacing": Caption(_SPACING + _APART),
        "bias in frame, spacing": Caption("The frames and the voxel spacing are aligned" + _APART),
        "patches": Caption("Patches are cut from the volumes as reduced, not as stored."),
        "picture": Caption(
            "Each picture has three views: x across and z up at the top left, y across and z up "
            "beside it, and x across and y up below it. They are the middle slices of a scan, and "
            "the mean through a mask."
        ),
        "cube-mirror": Caption("Quarter turns and flips"),
        "cube": Caption("Quarter turns about any axis"),
        "c4": Caption("Quarter turns about {axis}"),
        "c2": Caption("Half turn about {axis}"),
        "mirror": Caption("Mirroring in {axis}"),
    },
    diagnosed=True,
    tried=True,
)
