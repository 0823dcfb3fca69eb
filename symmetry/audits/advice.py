"""The paper's flowchart, mended for a pose that decides the label although m is one half."""

from dataclasses import replace
from typing import Any

from ..results import (
    BIAS_GRADES,
    Advice,
    BiasVerdict,
    Diagnosis,
    GlobalResult,
    Recommendation,
    TaskResult,
    TaskVerdict,
)
from ..stats.levels import ALPHA, INFORMATIVE_T, corrected

# What is left of an informative label whose evidence falls short.
NO_CLAIM: dict[str, Any] = {
    "verdict": TaskVerdict.INCONCLUSIVE.value,
    "advice": Recommendation.UNKNOWN.value,
    "changed_by_turning": False,
    "pose_identifies_source": False,
}
_AUGMENT, _CAREFUL = Recommendation.AUGMENT, Recommendation.CAREFUL
_ANY_POSE = "If the model must handle any pose, augment or use an equivariant model."


def advise(
    found: GlobalResult | None, tasks: list[TaskResult], diagnosis: Diagnosis | None = None
) -> Advice:
    """The most cautious advice over the labels, and the augmentation that the poses allow."""
    advice = _flowchart(found, tasks)
    if diagnosis is None or diagnosis.augmentation is None:
        return advice
    text = f"Augmenting with {diagnosis.augmentation} leaves the mix of poses as it is"
    if advice.same_poses == _CAREFUL:
        text += ", though not always their link to the label"
    return replace(advice, text=f"{advice.text} {text}.")


def _flowchart(found: GlobalResult | None, tasks: list[TaskResult]) -> Advice:
    verdict = None if found is None else found.verdict
    by_label = {task.advice for task in tasks}
    if _CAREFUL in by_label and verdict == BiasVerdict.NONE:
        return Advice(
            _CAREFUL,
            _CAREFUL,
            "No pose is favoured, yet the pose helps to predict the label. Augmentation or an "
            "equivariant model would discard that signal: compare with and without it.",
        )
    if _CAREFUL in by_label:
        return Advice(
            _CAREFUL,
            _AUGMENT,
            "The pose helps to predict the label. If the model will meet only poses like these, "
            f"augmentation or an equivariant model may hurt: compare with and without. {_ANY_POSE}",
        )
    if by_label == {_AUGMENT}:
        opening = "The poses are biased, but the" if verdict in BIAS_GRADES else "The"
        return Advice(
            _AUGMENT,
            _AUGMENT,
            f"{opening} pose showed little or no power to predict the label, so augmentation or "
            "an equivariant model is a sound default, whichever poses the model will meet.",
        )
    if not tasks and verdict == BiasVerdict.NONE:
        return Advice(
            _AUGMENT,
            _AUGMENT,
            "No bias was detected, so augmentation or an equivariant model is a sound default. "
            "No label was tested, and a pose can decide a label even then.",
        )
    cause = "the test of the label was inconclusive" if tasks else "no label was tested"
    return Advice(
        Recommendation.UNKNOWN,
        _AUGMENT,
        "Whether augmentation helps a model that meets only poses like these is unknown, "
        f"since {cause}. {_ANY_POSE}",
    )


def deciding_p_value(result: TaskResult) -> float | None:
    """The smaller p-value of the predictors whose t is large enough to count, if any is."""
    return min(
        (
            view.p_value
            for view in (result, result.whole_row)
            if view and view.p_value is not None and (view.t or 0) >= INFORMATIVE_T
        ),
        default=None,
    )


def correct_for_labels(results: list[TaskResult]) -> list[TaskResult]:
    """Share the level among the labels of one audit."""
    tested = sum(result.p_value is not None or result.whole_row is not None for result in results)

    def shared(result: TaskResult) -> TaskResult:
        if result.p_value is not None:
            result = replace(result, p_value=corrected(result.p_value, 1 / tested))
        if whole := result.whole_row:
            whole = replace(whole, p_value=corrected(whole.p_value, 1 / tested))
            result = replace(result, whole_row=whole)
        p_value = deciding_p_value(result)
        if result.verdict != TaskVerdict.INFORMATIVE or (p_value is not None and p_value <= ALPHA):
            return result
        reason = f"the signal is not significant among {tested} labels"
        warnings = [each for each in result.warnings if each.code not in NO_CLAIM]
        return replace(result, **NO_CLAIM, reason=reason, warnings=warnings)

    return [shared(result) for result in results]
