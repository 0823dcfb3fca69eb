"""What the search for odd rows returns: plain JSON values, readable without torch."""

from dataclasses import dataclass, field

from ...kinds.figures import Example


@dataclass(frozen=True)
class OddRow:
    """A row that is not in the common pose, with the probability `score`.

    `row` is its number in the dataset, and `where` its place in the files. `turn` is the matrix
    that brings it in line: it sends each point x of the stored row to turn @ x.
    """

    row: int
    score: float
    turn: list[list[float]]
    where: str | None = None

    def __post_init__(self) -> None:
        if len(self.turn) not in (2, 3) or {*map(len, self.turn)} != {len(self.turn)}:
            raise ValueError("the turn is no 2 x 2 or 3 x 3 matrix")


@dataclass(frozen=True)
class OddRows:
    """All of them, the surest first, and the few that are `shown` as they are stored."""

    listed: list[OddRow] = field(default_factory=list)
    shown: list[Example] = field(default_factory=list)
