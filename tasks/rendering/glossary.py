"""Plain names for the codes in a portrait, a diagnosis and a trial."""

from ..drawing import formats
from ..report.model import Report, SubgroupTest
from . import wording

_DIRECTIONS = {
    "long-axis": "Where the longest axis points",
    "short-axis": "Where the shortest axis points",
    "cell-a": "Where the first cell vector points",
    "cell-c": "Where the third cell vector points",
    "neighbour": "From {one} to its nearest",
    "first-step": "From the first {part} to the second",
    "centroid": "From the origin to the centre",
}
_SUBGROUPS = {
    "so3": "Any rotation",
    "o3": "Any rotation or mirroring",
    "c4": "Quarter turns",
    "c2": "Half turn",
    "d4": "Quarter turns and flips",
    "flip": "Left-right flip",
    "flip-vertical": "Up-down flip",
    "permutation": "Any reordering",
}
_ABOUT_AN_AXIS = {
    "so2": "Spin about",
    "c4": "Quarter turns about",
    "c2": "Half turn about",
    "mirror": "Mirroring in",
}
# How the model was trained, and on which poses it was tested.
TRIAL_SETTINGS = {
    "FF": ("Plain", "stored"),
    "TF": ("Augmented", "stored"),
    "averaged": ("Augmented, then averaged over poses", "stored"),
    "equivariant": ("Equivariant", "stored"),
    "TT": ("Augmented", "random"),
    "FT": ("Plain", "random"),
}


def direction(name: str, report: Report) -> str:
    part = wording.parts_noun(report).removesuffix("s")
    if name not in _DIRECTIONS:
        return formats.short_name(name)
    return _DIRECTIONS[name].format(part=part, one=f"{'an' if part == 'atom' else 'a'} {part}")


def turned(group: str) -> str:
    """A caption for the rows after a random element of the group."""
    verb = {"mirror": "mirrored", "flip": "flipped"}.get(group.partition("-")[0], "turned")
    return f"{verb} at random"


def subgroup(test: SubgroupTest) -> str:
    family, _, axis = test.group.partition("-")
    if test.group in _SUBGROUPS or family not in _ABOUT_AN_AXIS:
        return _SUBGROUPS.get(test.group, formats.short_name(test.group))
    if axis == "axis" and test.axis:
        axis = f"({', '.join(f'{value:z.2f}' for value in test.axis)})"
    return f"{_ABOUT_AN_AXIS[family]} {axis}"
