"""The task-dependent test: does the pose alone help to predict the label?"""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import torch
from torch import Tensor

from ..kinds.preparing import Prepared, check_options, prepare
from ..learning.progress import Progress, silent
from ..learning.targets import LabelTarget, class_target, make_target, other_readings
from ..options import Options
from ..results import Recommendation, TaskResult, TaskVerdict
from ..sample import Label, Sample
from ..stats.levels import ALPHA, INFORMATIVE_T, MIN_UNITS_FOR_ABSENCE
from ..stats.seeds import Seed, normal
from .measures.ratio import Ratio, measure_ratio

CANONICALIZERS = 5
# In aligned rows, landmarks also tell of the shape. On 2,000 of QM9's molecules they put the upper
# end for an invariant label at 1.17, where frames give 1.01, so their bound is that much higher.
_LANDMARK_HIGH = 1.35
_DRAWS = 7
# Past this, t is mostly measured on frames that chance chose.
_MAX_DEGENERATE_SHARE = 0.5


class PoseProbe:
    """The frames of one sample, from which any label can be predicted."""

    def __init__(self, prepared: Prepared, seed: Seed) -> None:
        self.rows, self.seed = prepared.rows, seed
        self.units = prepared.units.ids
        self.groupings = [ids for ids in (self.units, prepared.clusters) if ids is not None]
        self.frames = [self.rows.frames(seed / number) for number in range(CANONICALIZERS)]
        self.degenerate = round(np.mean([int(frame.degenerate.sum()) for frame in self.frames]))
        self.elements = self._draws(seed / "poses")

    def _draws(self, seed: Seed) -> Tensor:
        generator = seed.on(self.rows.device)
        orbits = self.rows.group.drawn_orbits(int(self.units.max()) + 1, _DRAWS, generator)
        return orbits[torch.as_tensor(self.units, device=self.rows.device)]

    def _views(self, elements: Tensor) -> Iterator[Tensor]:
        for number, frames in enumerate(self.frames):
            yield self.rows.frame_features(frames.elements, elements, self.seed / number / "waves")

    def from_frames(self, target: LabelTarget) -> Ratio | None:
        """The paper's t: from one frame at a time."""
        views = self._views(self.elements)
        return measure_ratio(views, self.elements, target, self.groupings, self.seed / "split")

    def from_landmarks(self, target: LabelTarget, elements: Tensor | None = None) -> Ratio | None:
        """The same ratio from axes, first bonds and the like, which one random frame can miss."""
        elements = self.elements if elements is None else elements
        view = self.rows.landmarks(elements)
        return measure_ratio([view], elements, target, self.groupings, self.seed / "split")

    def finds_planted_label(self, labelled: Tensor) -> bool:
        """Pose the `labelled` rows at random, let the pose decide a class, and look for it."""
        # Draws alone are exchangeable too, so the first of them can play the stored pose.
        elements = self._draws(self.seed / "planted")[:, 1:]
        landmarks = self.rows.landmarks(elements)
        weights = normal((self.seed / "planted").on("cpu"), landmarks.shape[2]).to(landmarks)
        decider = (landmarks[:, 0] - landmarks.mean(1)) @ weights
        codes = (decider > decider.median()).long().masked_fill(~labelled, -1)
        target = class_target(codes.cpu().numpy(), self.rows.device)
        return not isinstance(target, str) and _informative(self.from_landmarks(target, elements))


def _informative(ratio: Ratio | None) -> bool:
    return ratio is not None and ratio.p_value <= ALPHA and ratio.t >= INFORMATIVE_T


def _caution(ratio: Ratio) -> Recommendation:
    return Recommendation.CAREFUL if ratio.low >= INFORMATIVE_T else Recommendation.UNKNOWN


def run_task(
    sample: Sample, label: Label, options: Options, progress: Progress = silent
) -> TaskResult:
    check_options(replace(sample, labels=(label,)), options)
    prepared, seed = prepare(sample, options), Seed(options.seed) / "task"
    metric = "balanced_accuracy" if label.kind == "class" else "mae"
    undefined = TaskResult(label.name, label.kind, metric)
    target = make_target(sample, label, prepared.rows.device, seed / "atoms")
    target = prepared.rows.cannot_predict(label) or target
    if isinstance(target, str):
        progress(1)
        return replace(undefined, reason=target)
    probe = PoseProbe(prepared, seed)
    progress(0.3)
    ratio = probe.from_frames(target)
    progress(0.7)
    if ratio is None:
        result = replace(undefined, reason="no class could be predicted for a held-out unit")
    else:
        verdict, advice, reason = _judge(probe, target, ratio)
        if verdict == TaskVerdict.UNINFORMATIVE and (doubt := _doubt(probe, sample, label)):
            verdict, (advice, reason) = TaskVerdict.INCONCLUSIVE, doubt
        result = replace(undefined, **asdict(ratio), verdict=verdict, advice=advice, reason=reason)
    progress(1)
    return replace(result, degenerate_frames=probe.degenerate)


def _judge(probe: PoseProbe, target: LabelTarget, ratio: Ratio) -> tuple[str, str, str | None]:
    """The verdict, the advice, and the reason if it is inconclusive."""
    if _informative(ratio):
        return TaskVerdict.INFORMATIVE, Recommendation.CAREFUL, None
    richer = probe.from_landmarks(target)
    if richer is not None and _informative(richer):
        reason = (
            "a random frame shows little, but a richer view of the pose predicts the label "
            f"(t = {richer.t:.3g} from that)"
        )
        return TaskVerdict.INCONCLUSIVE, _caution(richer), reason
    labelled = target.weights.sum(1) > 0
    count = len(np.unique(probe.units[labelled.cpu().numpy()]))
    if count < MIN_UNITS_FOR_ABSENCE:
        reason = f"{count} independent units are too few to rule out a pose signal"
    elif ratio.high >= INFORMATIVE_T or richer is None or richer.high >= _LANDMARK_HIGH:
        reason = f"t could be as high as {INFORMATIVE_T}; audit more rows"
    elif probe.degenerate > _MAX_DEGENERATE_SHARE * len(probe.rows):
        reason = "most rows are too symmetric to have a frame"
    elif probe.rows.blurred:
        reason = "the coordinates are rounded too coarsely to rule out a pose signal"
    elif not probe.finds_planted_label(labelled):
        reason = "the test missed a pose-decided label planted in these rows; audit more rows"
    else:
        return TaskVerdict.UNINFORMATIVE, Recommendation.AUGMENT, None
    return TaskVerdict.INCONCLUSIVE, Recommendation.UNKNOWN, reason


def _doubt(probe: PoseProbe, sample: Sample, label: Label) -> tuple[str, str] | None:
    """The advice and the reason, if the pose predicts another reading of the label."""
    if (readings := other_readings(label)) is None:
        return (
            Recommendation.UNKNOWN,
            "the label has too many columns to rule out a pose signal in each",
        )
    for reading in readings:
        target = make_target(sample, reading, probe.rows.device, probe.seed / "atoms")
        if isinstance(target, str):
            continue
        for view, floor in (
            (probe.from_frames, INFORMATIVE_T),
            (probe.from_landmarks, _LANDMARK_HIGH),
        ):
            ratio = view(target)
            if ratio is not None and ratio.p_value <= ALPHA and ratio.t >= floor:
                reason = (
                    "the mean error hides it, but the pose predicts the label's ranks, rare "
                    f"values or direction (t = {ratio.t:.3g} for those)"
                )
                return _caution(ratio), reason
    return None
