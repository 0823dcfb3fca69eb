"""Molecules, periodic structures and point clouds, under rotations and reflections."""

from ...groups.phrases import SPATIAL_GROUPS
from ..base import Caption, Kind, Nouns

CLOUDS = Kind(
    name="clouds",
    package=__name__,
    nouns={
        "molecule": Nouns("molecules"),
        "point-cloud": Nouns("point clouds", "points"),
        "periodic": Nouns("structures"),
    },
    groups=SPATIAL_GROUPS,
    roles=("positions", "species", "cell"),
    scorers={"transformer": "The transformer scores turned molecules and clouds; use the default."},
    captions={
        "long-axis": Caption("Where the longest axis points"),
        "short-axis": Caption("Where the shortest axis points"),
        "cell-a": Caption("Where the first cell vector points"),
        "cell-c": Caption("Where the third cell vector points"),
        "neighbour": Caption("From {one} to its nearest"),
        "first-step": Caption("From the first {part} to the second"),
        "centroid": Caption("From the origin to the centre"),
        "cell": Caption("The cell alone", "the periodic cell is aligned"),
        "contents": Caption("The atoms within the cell", "the atoms within the cell are aligned"),
        "parts": Caption(
            "Cell or contents",
            "A liquid in a fixed box is aligned only through its cell. In a slab or a crystal the "
            "atoms are aligned too.",
        ),
        "bias in cell, contents": Caption(
            "Both the periodic cell and the atoms within it are aligned."
        ),
        "bias in cell": Caption(
            "It is the periodic cell that is aligned; no bias was detected in the atoms within."
        ),
        "bias in contents": Caption(
            "It is the atoms that are aligned; no bias was detected in the periodic cell."
        ),
        "so3": Caption("Any rotation"),
        "o3": Caption("Any rotation or mirroring"),
        "so2": Caption("Spin about {axis}"),
        "c4": Caption("Quarter turns about {axis}"),
        "c2": Caption("Half turn about {axis}"),
        "mirror": Caption("Mirroring in {axis}"),
    },
    diagnosed=True,
    tried=True,
    own_groups=True,
)
