"""What the figures of a report are drawn from: plain JSON values, readable without torch."""

from base64 import b64decode
from dataclasses import dataclass, field

from ..results import in_report

# The hemisphere around (1, 1, 1) is a disc in Lambert's projection, cut into rings of equal width
# and these, clockwise from the top, into cells of equal area. With seven rings, each coordinate
# axis lies in the middle of a cell. A direction map lists these cells, and then their antipodes.
RING_CELLS = tuple(3 * (2 * ring + 1) for ring in range(7))
DISC_RIGHT = (-(2**-0.5), 2**-0.5, 0.0)
DISC_UP = (-(6**-0.5), -(6**-0.5), 2 * 6**-0.5)
DISC_CENTRE = (3**-0.5, 3**-0.5, 3**-0.5)


@dataclass(frozen=True)
class Comparison:
    """One quantity of the rows as `stored`, and of the same rows `turned` by the group."""

    name: str
    stored: list[float] = field(metadata=in_report(min_length=1))
    turned: list[float] = field(metadata=in_report(min_length=1))


@dataclass(frozen=True)
class Picture:
    """`pixels` is base64 of side x side x channels bytes, top line first; 1 or 3 channels."""

    side: int
    pixels: str

    def __post_init__(self) -> None:
        if self.side < 1 or len(b64decode(self.pixels)) not in (self.side**2, 3 * self.side**2):
            raise ValueError("the pixels do not fill the picture")


@dataclass(frozen=True)
class Sketch:
    """A row's points in their stored order, thinned if they are many.

    `points` is base64 of x, y, z bytes on one scale. `bonds` lists pairs of points, end to end.
    `cell` holds the cell's corner and the tips of its three vectors, on the same scale.
    """

    points: str
    elements: list[str] = field(default_factory=list)
    bonds: list[int] = field(default_factory=list)
    cell: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Example:
    """A held-out row: its number in the dataset, and the logit that its pose is the stored one."""

    row: int
    score: float
    sketch: Sketch | None = None
    picture: Picture | None = None


@dataclass(frozen=True)
class Scores:
    """Per held-out row: its number in the dataset, its unit, its logit and its share of m."""

    row: list[int]
    unit: list[int]
    score: list[float]
    accuracy: list[float]


@dataclass(frozen=True)
class FigureData:
    """`directions` count rows per cell of the sphere, and `profiles` follow the list of atoms.

    `means` is the mean picture as stored and as turned. A kind of data has one of the three.
    `odd` draws the first of the report's odd rows, each with its score there. A published report
    has neither these nor `scores`, and its examples keep only their row numbers and scores.
    """

    scores: Scores | None
    most: list[Example]
    least: list[Example]
    directions: list[Comparison] = field(default_factory=list)
    profiles: list[Comparison] = field(default_factory=list)
    means: list[Picture] = field(default_factory=list)
    odd: list[Example] = field(default_factory=list)
