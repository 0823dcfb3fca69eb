"""What the tests return, and so what a report holds: plain JSON values, None where undefined."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

TURNING_KINDS = ("vector", "pseudovector", "tensor", "atom-vector")
LABEL_KINDS = ("class", "scalar", *TURNING_KINDS)


class BiasVerdict(StrEnum):
    STRONG = "strong"
    MODERATE = "moderate"
    WEAK = "weak"
    DETECTED = "detected"
    NONE = "none"
    INCONCLUSIVE = "inconclusive"


class TaskVerdict(StrEnum):
    INFORMATIVE = "informative"
    UNINFORMATIVE = "uninformative"
    INCONCLUSIVE = "inconclusive"


class SubgroupVerdict(StrEnum):
    PRESERVED = "preserved"
    BROKEN = "broken"
    INCONCLUSIVE = "inconclusive"


class Recommendation(StrEnum):
    AUGMENT = "augment"
    CAREFUL = "careful"
    UNKNOWN = "unknown"


class AugmentationScope(StrEnum):
    PRESERVED = "preserved"
    GROUP = "group"
    OFF = "off"


# The verdicts that claim a bias, ranked. One of unknown strength is at least a weak one.
BIAS_GRADES: dict[str, int] = {
    BiasVerdict.DETECTED: 1,
    BiasVerdict.WEAK: 1,
    BiasVerdict.MODERATE: 2,
    BiasVerdict.STRONG: 3,
}


def in_report(**rules: Any) -> dict[str, Any]:
    """Metadata for a field that a report does not simply hold as it is declared.

    `omit` leaves it out, and `optional` lets it be None. The rest goes to pydantic's `Field`.
    """
    return {"report": rules}


class Result:
    def __post_init__(self) -> None:
        # Users write results to YAML or pickle them, where a member of an enumeration is no str.
        vars(self).update({k: v.value for k, v in vars(self).items() if isinstance(v, StrEnum)})


@dataclass(frozen=True)
class Caveat:
    """Something that a reader of the result should know. `code` is stable, `message` is not."""

    code: str
    message: str


@dataclass(frozen=True)
class ClassResult:
    """The global scorer's accuracy within one class. The intervals hold for all classes at once."""

    name: str = field(metadata=in_report(alias="class"))
    m: float
    low: float
    high: float


@dataclass(frozen=True)
class PartResult(Result):
    """The global test on one part of the rows: a `cell` or its `contents`, or a `frame`."""

    part: str
    m: float
    low: float
    high: float
    p_value: float
    verdict: str


@dataclass(frozen=True)
class SourceResult(Result):
    """The global test on the rows that share one `value` of a column, such as their lab.

    `p_value` is corrected for the number of values. With too few rows, the figures are None.
    """

    value: str
    m: float | None
    low: float | None
    high: float | None
    p_value: float | None
    verdict: str


@dataclass(frozen=True)
class RowScores:
    """Per held-out row: its position in the sample, its unit, accuracy and stored-pose logit."""

    index: list[int]
    unit: list[int]
    accuracy: list[float]
    score: list[float]
    cross_fitted: bool
    cluster: list[int] | None = None
    ceiling: float = 1.0


@dataclass(frozen=True)
class GlobalResult(Result):
    """Can a stored row be told from a randomly transformed one?

    `m` is the held-out accuracy (0.5 is chance, `ceiling` the best possible), with its 95%
    interval. `verdict` is strong, moderate, weak, detected, none or inconclusive. With `none`,
    `detectable` is the smallest m that the audit could have seen. `scope` is `rows` when the data
    holds too few independent poses to be split by unit. `units` counts the independent units.
    `bits` is a lower bound on how confined the poses are: as if to 1 / 2**bits of all poses.
    """

    m: float
    low: float
    high: float
    ceiling: float = field(metadata=in_report(gt=0.5, le=1))
    p_value: float
    verdict: str
    detectable: float | None
    scope: str = field(metadata=in_report(default="units"))
    units: int = field(metadata=in_report(omit=True))
    group: str = field(metadata=in_report(omit=True))
    device: str = field(metadata=in_report(omit=True))
    rows: RowScores = field(repr=False, metadata=in_report(omit=True))
    per_class: list[ClassResult] = field(default_factory=list)
    parts: list[PartResult] = field(default_factory=list)
    warnings: list[Caveat] = field(default_factory=list, metadata=in_report(omit=True))
    bits: float | None = None
    by: list[SourceResult] = field(default_factory=list)


@dataclass(frozen=True)
class LocalResult(Result):
    """The global test on patches of one size: `scale` bonds, points, pixels or atoms.

    `p_value` is corrected for the number of scales.
    """

    scale: int
    scale_unit: str = field(metadata=in_report(default=""))
    m: float
    low: float
    high: float
    p_value: float
    verdict: str


@dataclass(frozen=True)
class WholeRowResult:
    """`t` for a predictor that sees the whole posed row, and not only its frame."""

    t: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class TaskResult(Result):
    """Does the pose alone help to predict a label?

    `t` is 1 when it does not. `loss` and `loss_rot` are the held-out `metric` (mae or
    balanced_accuracy) as stored and transformed. `verdict` is informative, uninformative or
    inconclusive, and `reason` says why when it is inconclusive. `advice` (augment, careful or
    unknown) is for a model that will meet only poses like the stored ones.

    Either `t` or `whole_row` can make a label informative. It is `changed_by_turning` if a turned
    row would have another label, as for a height. With `pose_identifies_source`, the pose predicts
    it only by telling which trajectory or source a row is from.
    """

    label: str
    kind: str
    metric: str = field(metadata=in_report(optional=True))
    t: float | None = None
    low: float | None = None
    high: float | None = None
    loss: float | None = None
    loss_rot: float | None = None
    p_value: float | None = None
    verdict: str = TaskVerdict.INCONCLUSIVE.value
    reason: str | None = None
    advice: str = Recommendation.UNKNOWN.value
    degenerate_frames: int = 0
    whole_row: WholeRowResult | None = None
    changed_by_turning: bool = False
    pose_identifies_source: bool = False
    warnings: list[Caveat] = field(default_factory=list, metadata=in_report(omit=True))


@dataclass(frozen=True)
class SubgroupResult(Result):
    """The test of one subgroup. `verdict` is preserved, broken or inconclusive.

    `axis` is the unit axis of a spin or a half turn, or the normal of a mirror. `p_value` is
    corrected for the number of subgroups. `detectable` is as in `GlobalResult`.
    """

    group: str
    axis: list[float] | None = field(metadata=in_report(min_length=2, max_length=3))
    m: float = field(metadata=in_report(optional=True))
    p_value: float = field(metadata=in_report(optional=True))
    verdict: str
    detectable: float | None


@dataclass(frozen=True)
class Diagnosis:
    """Which symmetries the data keeps. `text` says it in words.

    `augmentation` names the transforms that leave the distribution as it is, and is None when no
    subgroup is known to be preserved. In a report, `code` is the call of `RandomPose` that applies
    them to the dataset's columns, unless that would falsify a label.
    """

    preserved: list[str]
    broken: list[str]
    tests: list[SubgroupResult]
    text: str = field(metadata=in_report(default=""))
    augmentation: str | None
    code: str | None


@dataclass(frozen=True)
class TrainerSettings:
    """`code` is Python to paste, and `brief` its gist in a line or two.

    They are not `exact` if the trainer can draw only a subgroup of what was asked.
    """

    name: str
    code: str
    brief: str
    exact: bool


@dataclass(frozen=True)
class Augmentation(Result):
    """Settings that switch on these `subgroups`. `text` says what they are for.

    `scope` is preserved (what the diagnosis allows), group (the audited group as well), or off.
    """

    scope: str
    subgroups: list[str]
    text: str
    trainers: list[TrainerSettings]


@dataclass(frozen=True)
class Advice(Result):
    """augment, careful or unknown: for a model that meets the `same_poses`, and `any_pose`.

    `action` is what to do, in one plain sentence, and `text` gives the reasons. `code` is the call
    of `RandomPose` for the audited group, unless that would falsify a label.
    """

    same_poses: str
    any_pose: str
    text: str
    action: str = ""
    augmentations: list[Augmentation] = field(default_factory=list)
    code: str | None = None
