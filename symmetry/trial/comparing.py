"""From the runs of every model and seed to six scores, their intervals and a finding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..stats.ids import Ids
from ..stats.intervals import LEVEL, margin
from .results import MODEL_OF_SETTING, TRIAL_SETTINGS, Run, Score, Trial, TrialVerdict


def compare(runs: Sequence[Run], *, label: str, kind: str, effort: str) -> Trial:
    """The runs must share their test rows, and every model must have the same seeds."""
    runs = sorted(runs, key=lambda run: run.seed)
    values = {
        setting: np.array([r.scores[setting] for r in runs if r.model == MODEL_OF_SETTING[setting]])
        for setting in TRIAL_SETTINGS
    }
    groupings = [np.array(ids) for ids in runs[0].groupings]
    is_accuracy = kind == "class"
    size = {name: 1.0 if is_accuracy else float(each.mean()) for name, each in values.items()}
    scores = {}
    for setting, each in values.items():
        mean, half = float(each.mean()), half_width(each, groupings, size[setting])
        high = min(mean + half, 1.0) if is_accuracy else mean + half
        scores[setting] = Score(mean, max(mean - half, 0.0), high)

    gains = (values["TF"] - values["FF"]) * (1 if is_accuracy else -1)
    augmentation = TrialVerdict.UNCLEAR
    if abs(gains.mean()) > half_width(gains, groupings, size["FF"]):
        augmentation = TrialVerdict.HELPS if gains.mean() > 0 else TrialVerdict.HURTS
    return Trial(
        label=label,
        kind=kind,
        metric="balanced_accuracy" if is_accuracy else "mae",
        higher_is_better=is_accuracy,
        seeds=len(gains),
        effort=effort,
        rows=runs[0].rows,
        scores=scores,
        augmentation=augmentation,
        text=_in_words(scores, augmentation, is_accuracy),
    )


def half_width(values: NDArray[np.float64], groupings: list[Ids], size: float) -> float:
    """Of the 95% interval of the mean of (seeds, rows) values, each about `size` at most.

    The rows and the seeds each give a margin with their own degrees of freedom. The root of the
    summed squares errs on the wide side.
    """
    size = size or 1.0
    of_rows = size * margin(values.mean(0) / size, groupings, cross_fitted=False)
    seeds = len(values)
    of_seeds = stdtrit(seeds - 1, 1 - LEVEL / 2) * values.mean(1).std(ddof=1) / seeds**0.5
    return float(np.hypot(of_rows, of_seeds))


def _in_words(scores: dict[str, Score], augmentation: str, is_accuracy: bool) -> str:
    figure = {
        setting: f"{score.mean:.1%}" if is_accuracy else f"{score.mean:.3g}"
        for setting, score in scores.items()
    }
    finding = "makes no clear difference" if augmentation == TrialVerdict.UNCLEAR else augmentation
    metric = "balanced accuracy" if is_accuracy else "mean absolute error"
    return (
        f"On the stored poses, augmentation {finding} for these small models: {metric} "
        f"{figure['TF']} with it, {figure['FF']} without, and {figure['equivariant']} for the "
        "equivariant model."
    )
