"""What the test of a model gives. Imports nothing heavy."""

from dataclasses import dataclass, field
from enum import StrEnum

from ...results import Caveat


class ModelVerdict(StrEnum):
    EQUIVARIANT = "equivariant"
    POSE_DEPENDENT = "pose-dependent"


@dataclass(frozen=True, kw_only=True)
class WorstRow:
    """`turn` is the matrix of the pose in which the output was farthest from the stored one's."""

    row: int
    where: str
    error: float
    turn: list[list[float]]


@dataclass(frozen=True, kw_only=True)
class OutputResult:
    """One output of a model. Its figures are roots of mean squares, in the output's own unit.

    error: between the output of a row as stored, and that of the turned row, turned back.
    noise: between two outputs for the same input.
    rounding: what rounding alone does to the output; under turns by any angle, interpolation.
    spread: the size of the outputs themselves; if they do not turn, around their mean.
    changed: for classes, the share of turns that change the predicted one.
    """

    output: str
    kind: str
    verdict: ModelVerdict
    error: float
    noise: float
    rounding: float
    spread: float
    changed: float | None
    worst: list[WorstRow]


@dataclass(frozen=True, kw_only=True)
class SquaredErrors:
    """Mean squared errors against the label; of classes, those of the probabilities.

    `turned` is exactly `averaged` + `variance`, that of the outputs over the poses of a row.
    """

    stored: float
    turned: float
    averaged: float
    variance: float


@dataclass(frozen=True, kw_only=True)
class LabelScores:
    """The label's `metric`, "mae" or "accuracy". All is None without a label that fits.

    stored, turned: on the rows as stored, and in random poses.
    averaged: of the prediction that is averaged over those poses.
    cost, cost_low, cost_high: how much worse `turned` is than `stored`, and its 95% interval.
    share: of the squared error in random poses, the part that is variance over the poses.
    """

    label: str | None = None
    metric: str | None = None
    stored: float | None = None
    turned: float | None = None
    averaged: float | None = None
    cost: float | None = None
    cost_low: float | None = None
    cost_high: float | None = None
    share: float | None = None
    squared: SquaredErrors | None = None


@dataclass(frozen=True, kw_only=True)
class ModelResult(LabelScores, OutputResult):
    """The scores, and the figures of the output that decides the verdict.

    Of several `outputs`, such as energy and forces, that is one which depends on the pose if any
    does, and otherwise the label's. `poses` are those of each row that `turned` is taken over.
    """

    group: str
    rows: int
    poses: int
    outputs: list[OutputResult]
    warnings: list[Caveat] = field(default_factory=list)
