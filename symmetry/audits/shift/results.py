"""What the shift test returns: plain JSON values, readable without torch."""

from dataclasses import dataclass, field
from enum import StrEnum

from ...results import Caveat, Result, in_report

# The most training rows that are compared, by effort, and half as many others. The verdicts need
# an effect that a few hundred rows show.
MOST_ROWS = {"quick": 1000, "standard": 2000, "thorough": 8000}


class ShiftVerdict(StrEnum):
    SAME = "same"
    SHIFTED = "shifted"
    INCONCLUSIVE = "inconclusive"


class Rival(StrEnum):
    RANDOM = "random"
    TURN = "turn"
    REVERSED = "reversed"
    PEER = "training row"


@dataclass(frozen=True)
class ShiftResult(Result):
    """Do other rows, such as a test split, come in the poses of the training rows?

    A scorer learns the training poses, and picks between a row as stored and a rival. It
    picks the stored one for the share `train_wins` of the held-out training rows, and `other_wins`
    of the others. `gap` is their difference, with its 95% interval; 0 is no shift. The `rival` is
    the row in a random pose, or what tells more: the row under a `turn`, the row with its atoms
    reversed, or a training row. Where a turn mostly wins, it undoes the shift.

    `verdict` is same, shifted or inconclusive, and `reason` says why when it is inconclusive.
    `covered`: the others keep to a part of the training poses, which is harmless and so `same`.
    `contents` is how well the two sets are told apart in any pose, from 0 to 1.

    `against` names the other `rows`. They are a split of the audited dataset unless `outside`.
    """

    gap: float | None
    low: float | None
    high: float | None
    p_value: float | None
    verdict: str
    reason: str | None = None
    rival: str = Rival.RANDOM.value
    train_wins: float | None = None
    other_wins: float | None = None
    turn: list[list[float]] | None = None
    covered: bool = False
    contents: float | None = None
    rows: int = 0
    against: str = ""
    outside: bool = False
    fingerprint: str | None = None
    warnings: list[Caveat] = field(default_factory=list, metadata=in_report(omit=True))
