"""The task-dependent test: does the pose help to predict the label?"""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np

from ..kinds.preparing import check_options, prepare
from ..learning.progress import Progress, silent
from ..learning.targets import LabelTarget, make_target, other_readings, without_fill_values
from ..options import Options
from ..results import Recommendation, TaskResult, TaskVerdict, WholeRowResult
from ..sample import Label, Sample
from ..stats.levels import INFORMATIVE_T, MIN_UNITS_FOR_ABSENCE, TASK_ALPHA
from ..stats.seeds import Seed
from .measures.probe import PoseProbe
from .measures.ratio import Ratio, informative
from .measures.whole_ratio import WholeRatio
from .shortcuts import Shortcut, Sources, find_shortcut, possible_sources

# In aligned rows, landmarks also tell of the shape. On 2,000 of QM9's molecules they put the upper
# end for an invariant label at 1.17, where frames give 1.01, so their bound is that much higher.
_LANDMARK_T = 1.35
# Past this, t is mostly measured on frames that chance chose.
_MAX_DEGENERATE_SHARE = 0.5
# On random poses any real gain shows a label that turning changes. A smaller one may be rounding.
_SLIGHT_T = 1.05
# Among many classes a frame is right by chance so seldom that the interval of t is wide. One that
# allows no more gain in accuracy than this is no reason for doubt, once whole rows show none.
_SLIGHT_ACCURACY = 0.03
# With fewer, the predictor can fail to learn a class that needs the object, such as "upright" for
# furniture. It then does equally badly in all poses, and its interval lies close around 1.
_UNITS_TO_LEARN_A_CLASS = 350
_TOO_FEW = "the classes have too few rows to learn whether a turn changes them"
# A unit of fewer rows cannot teach a predictor its own label.
_ROWS_TO_LEARN_A_UNIT = 10


def run_task(
    sample: Sample, label: Label, options: Options, progress: Progress = silent
) -> TaskResult:
    check_options(replace(sample, labels=(label,)), options)
    prepared, seed = prepare(sample, options), Seed(options.seed) / "task"
    label = without_fill_values(label)
    result = TaskResult(
        label.name, label.kind, "balanced_accuracy" if label.kind == "class" else "mae"
    )
    target = make_target(sample, label, prepared.rows.device, seed / "atoms")
    target = prepared.rows.cannot_predict(label) or target
    if isinstance(target, str):
        progress(1)
        return replace(result, reason=target)
    probe = PoseProbe(prepared, options, seed)
    result = replace(result, degenerate_frames=probe.degenerate)
    ratio = probe.from_frames(target, least_t=0)
    progress(0.3)
    if ratio is None:
        progress(1)
        return replace(result, reason="no class could be predicted for a held-out unit")
    result = replace(result, **asdict(ratio))
    if whole := probe.from_whole_rows(target):
        found = whole.ratio
        result = replace(
            result, whole_row=WholeRowResult(found.t, found.low, found.high, found.p_value)
        )
    progress(0.7)
    if informative(ratio) or (whole and informative(whole.ratio)):
        sources = possible_sources(probe, prepared.units, sample)
        result = _explain_signal(result, probe, target, ratio, whole, sources)
    else:
        reason = _doubt(probe, target, ratio, whole) or _hidden_signal(probe, sample, label)
        result = replace(result, reason=reason)
        if reason is None:
            result = replace(
                result, verdict=TaskVerdict.UNINFORMATIVE, advice=Recommendation.AUGMENT
            )
        if shortcut := _shortcut_to_units(probe, target, label.name):
            result = replace(result, pose_identifies_source=True, warnings=[shortcut.caveat])
    progress(1)
    return result


def _explain_signal(
    result: TaskResult,
    probe: PoseProbe,
    target: LabelTarget,
    ratio: Ratio,
    whole: WholeRatio | None,
    sources: Iterable[Sources],
) -> TaskResult:
    """The pose predicts the label: through the rows' source, by deciding it, or by convention."""
    found = [ratio, whole.ratio if whole else None]
    for each in sources:
        if shortcut := find_shortcut(each, target, result.label, found):
            return replace(
                result,
                reason=f"the pose predicts it only by telling which {each.noun} a row is from",
                advice=Recommendation.AUGMENT if shortcut.all_there_is else Recommendation.UNKNOWN,
                pose_identifies_source=True,
                warnings=[shortcut.caveat],
            )
    # Aligned rows show each object in one pose, so only a label that is plainly a measure of the
    # posed row is known to change. A vector or tensor is turned along with its row.
    measured = whole is not None and whole.measured and informative(whole.ratio)
    changed = target.kind in ("class", "scalar") and (measured or probe.poses_look_random())
    return replace(
        result,
        verdict=TaskVerdict.INFORMATIVE,
        advice=Recommendation.CAREFUL,
        changed_by_turning=changed,
    )


def _shortcut_to_units(probe: PoseProbe, target: LabelTarget, name: str) -> Shortcut | None:
    """What held-out units do not show: a model that is split by row can know each by its pose."""
    if len(probe.units) < _ROWS_TO_LEARN_A_UNIT * (probe.units.max() + 1):
        return None
    by_row = probe.split_by_row()
    ratio = by_row.from_frames(target)
    if not informative(ratio):
        return None
    return find_shortcut(Sources(probe.units, "unit", by_row), target, name, [ratio])


def _doubt(
    probe: PoseProbe, target: LabelTarget, ratio: Ratio, whole: WholeRatio | None
) -> str | None:
    """Why a pose signal that was not found cannot be ruled out, if that is so."""
    richer = probe.from_landmarks(target)
    if richer and informative(richer):
        return (
            "a random frame shows little, but a richer view of the pose predicts the label "
            f"(t = {richer.t:.3g} from that)"
        )
    labelled = target.weights.sum(1) > 0
    count = len(np.unique(probe.units[labelled.cpu().numpy()]))
    if count < MIN_UNITS_FOR_ABSENCE:
        return f"{count} independent units are too few to rule out a pose signal"
    if whole is None or whole.ratio.high >= INFORMATIVE_T or _could_matter(ratio, target):
        return f"t could be {INFORMATIVE_T} or more"
    # No predictor can gain a fifth on an accuracy that is this high already.
    settled = whole.ratio.loss_rot * INFORMATIVE_T > 1
    if target.kind == "class" and not settled and _too_few_to_learn(probe, target):
        return _TOO_FEW
    for column in filter(informative, whole.columns):
        return f"the whole row predicts one column of the label (t = {column.t:.3g} for that)"
    significant = whole.ratio.p_value <= TASK_ALPHA
    if whole.coincides or (significant and whole.measured):
        return "the label follows a measure that a turn changes, such as a height"
    if significant and whole.ratio.t >= _SLIGHT_T and probe.poses_look_random():
        return "the poses look random, yet they tell a little of the label, so a turn may change it"
    if probe.degenerate > _MAX_DEGENERATE_SHARE * len(probe.rows):
        return "most rows are too symmetric to have a frame"
    if probe.rows.blurred:
        return "the coordinates are rounded too coarsely to rule out a pose signal"
    if not probe.finds_planted_label(labelled):
        return "the test missed a pose-decided label planted in these rows"
    return None


def _could_matter(ratio: Ratio, target: LabelTarget) -> bool:
    if target.kind == "class" and (ratio.high - 1) * ratio.loss_rot < _SLIGHT_ACCURACY:
        return ratio.t >= INFORMATIVE_T
    return ratio.high >= INFORMATIVE_T


def _too_few_to_learn(probe: PoseProbe, classes: LabelTarget) -> bool:
    """Unequal classes count for fewer units, since the rare ones limit what can be learnt."""
    weights = np.bincount(probe.units, classes.weights[:, 0].cpu().numpy())
    return bool(weights.sum() ** 2 < _UNITS_TO_LEARN_A_CLASS * np.square(weights).sum())


def _hidden_signal(probe: PoseProbe, sample: Sample, label: Label) -> str | None:
    """The reason for doubt, if the pose predicts another reading of the label."""
    if (readings := other_readings(label)) is None:
        return "the label has too many columns to rule out a pose signal in each"
    for reading in readings:
        target = make_target(sample, reading, probe.rows.device, probe.seed / "atoms")
        if isinstance(target, str):
            continue
        # A number with two values is a class in all but name.
        if (
            target.values.shape[2] == 2
            and label.kind == "scalar"
            and _too_few_to_learn(probe, target)
        ):
            return _TOO_FEW
        for view, floor in (
            (probe.from_frames, INFORMATIVE_T),
            (probe.from_landmarks, _LANDMARK_T),
        ):
            ratio = view(target)
            if ratio and informative(ratio) and ratio.t >= floor:
                return (
                    "the mean error hides it, but the pose predicts the label's ranks, rare "
                    f"values or direction (t = {ratio.t:.3g} for those)"
                )
    return None
