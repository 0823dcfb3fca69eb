"""What a trial returns. Imports nothing heavy, so a cached trial never loads torch."""

from dataclasses import dataclass, field
from enum import StrEnum

from ..results import Result, in_report

# In FF, TF, TT and FT the first letter says whether training was augmented, and the second
# whether the test rows were transformed.
TRIAL_SETTINGS = ("FF", "TF", "TT", "FT", "averaged", "equivariant")
MODEL_OF_SETTING = {
    "FF": "plain",
    "FT": "plain",
    "TF": "augmented",
    "TT": "augmented",
    "averaged": "augmented",
    "equivariant": "equivariant",
}
MODELS = tuple(dict.fromkeys(MODEL_OF_SETTING.values()))
SEEDS = {"quick": 3, "standard": 3, "thorough": 5}


class TrialVerdict(StrEnum):
    HELPS = "helps"
    HURTS = "hurts"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Run:
    """One model trained from one seed.

    `scores` holds, per setting, one value per test row whose mean is the score. `groupings` number
    the test rows that are not independent. `curve` is the validation score by training step.
    """

    model: str
    seed: int
    rows: int
    weights: int
    curve: dict[int, float]
    scores: dict[str, list[float]]
    groupings: list[list[int]]


@dataclass(frozen=True)
class Score:
    """A mean over seeds and test rows, with its 95% interval. Stored as None if not finite."""

    mean: float = field(metadata=in_report(optional=True))
    low: float = field(metadata=in_report(optional=True))
    high: float = field(metadata=in_report(optional=True))


@dataclass(frozen=True)
class Trial(Result):
    """The six settings for one label. `rows` counts the labelled rows of all three splits.

    `augmentation` is helps, hurts or unclear: TF against FF, on the same test rows.
    """

    label: str
    kind: str
    metric: str
    higher_is_better: bool
    seeds: int
    effort: str
    rows: int
    scores: dict[str, Score]
    augmentation: str
    text: str
