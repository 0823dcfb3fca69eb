"""Images under quarter turns and flips."""

from ...groups.phrases import PLANAR_GROUPS
from ..base import Caption, Kind, Nouns

IMAGES = Kind(
    name="images",
    package=__name__,
    nouns={"image": Nouns("images")},
    groups=PLANAR_GROUPS,
    roles=("image",),
    captions={
        "d4": Caption("Quarter turns and flips"),
        "c4": Caption("Quarter turns"),
        "c2": Caption("Half turn"),
        "flip": Caption("Left-right flip"),
        "flip-vertical": Caption("Up-down flip"),
    },
    diagnosed=True,
    tried=True,
)
