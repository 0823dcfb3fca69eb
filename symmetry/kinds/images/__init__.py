"""Images under turns and flips."""

from ...groups.phrases import PLANAR_GROUPS
from ..base import Caption, Kind, Nouns

IMAGES = Kind(
    name="images",
    package=__name__,
    nouns={"image": Nouns("images")},
    groups=PLANAR_GROUPS,
    roles=("image",),
    scorers={"pretrained": "The pretrained scorer reads images; use the default."},
    captions={
        "whole": Caption("What the images show", "contents"),
        "frame": Caption("The frame alone", "their frames are aligned"),
        "parts": Caption(
            "Frame or contents",
            "The frame is an image's outline, such as 4:3, and any bars. It tells a turned copy "
            "from the stored one whatever the image shows, so it is tested apart. The verdict is "
            "that of the central squares.",
        ),
        "bias in frame": Caption(
            "The frames are aligned, as when most images are wide, or have a bar on one side; the "
            "verdict leaves that out, and concerns only what the images show."
        ),
        # For reports that count the pixels of a patch after shrinking, and not as stored.
        "shrunk": Caption("after shrinking to 32 pixels a side"),
        "o2": Caption("Any angle and flips"),
        "so2": Caption("Any angle"),
        "d4": Caption("Quarter turns and flips"),
        "c4": Caption("Quarter turns"),
        "c2": Caption("Half turn"),
        "flip": Caption("Left-right flip"),
        "flip-vertical": Caption("Up-down flip"),
    },
    diagnosed=True,
    tried=True,
)
