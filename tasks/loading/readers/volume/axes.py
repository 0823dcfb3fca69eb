"""What x, y and z are, and whether the headers agree on that."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .....symmetry.kinds.volumes.shapes import MOST_CHANNELS
from .....symmetry.results import Caveat
from ...errors import listed
from .nifti import Header

_RUNS = {
    "R": "left to right",
    "L": "right to left",
    "A": "back to front",
    "P": "front to back",
    "S": "foot to head",
    "I": "head to foot",
}
# In degrees. Scanners tilt slices by less than this without anyone's asking.
_OBLIQUE = 5
_PLAIN_ARRAYS = Caveat(
    "array_axes",
    "x, y and z are each array's first, second and third axis. Arrays state no spacing, so "
    "voxels were taken as cubes, and thick slices would read as a bias in the contents.",
)


def axes_caveats(headers: Sequence[Header]) -> Iterator[Caveat]:
    if not headers:
        yield _PLAIN_ARRAYS
        return
    stated = Counter(header.orientation for header in headers if header.orientation)
    message = (
        "The array's axes were audited, not the header's: x, y and z are i, j and k as nibabel "
        "gives them. "
    )
    if len(stated) == 1:
        [letters] = stated
        x, y, z = (_RUNS[letter] for letter in letters)
        message += f"By the headers ({letters}), x runs from {x}, y from {y}, and z from {z}."
    else:
        message += f"The headers {'differ in' if stated else 'do not state'} where those point."
    yield Caveat("nifti_axes", message)
    if len(stated) > 1:
        counts = listed((f"{count:,} {letters}" for letters, count in stated.most_common()), 4)
        message = (
            f"The files disagree in orientation ({counts}), so one axis of the arrays is not one "
            "direction in the body. A trainer that reorients them meets other poses than were "
            "audited; for that, audit copies made with nibabel's as_closest_canonical."
        )
        yield Caveat("mixed_orientation", message)
    if tilts := [header.tilt for header in headers if header.tilt > _OBLIQUE]:
        message = (
            f"{len(tilts):,} of {len(headers):,} files are oblique, by up to {max(tilts):.0f} "
            "degrees. They were not resampled, so their axes only come near those of the body."
        )
        yield Caveat("oblique", message)
    if series := sum(header.frames > MOST_CHANNELS for header in headers):
        message = f"{series:,} files hold a series of volumes, and only the first of each was read."
        yield Caveat("first_frame", message)
