"""What to do, from the verdicts: the paper's flowchart, extended to labels that need the pose."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple, cast

from ..errors import cut_short
from ..groups.phrases import Phrases, listed
from ..kinds.trainers import Trainers
from ..results import (
    BIAS_GRADES,
    Advice,
    Augmentation,
    BiasVerdict,
    Diagnosis,
    GlobalResult,
    Recommendation,
    TaskResult,
    TaskVerdict,
)
from ..stats.levels import INFORMATIVE_T, TASK_ALPHA, corrected
from ..trial.results import Trial, TrialVerdict
from .augmentations import Choices
from .shift.results import ShiftResult, ShiftVerdict

# What is left of an informative label whose evidence falls short.
NO_CLAIM: dict[str, Any] = {
    "verdict": TaskVerdict.INCONCLUSIVE.value,
    "advice": Recommendation.UNKNOWN.value,
    "changed_by_turning": False,
    "pose_identifies_source": False,
}
# A sentence stays readable with this many labels named.
_MOST_NAMED = 3


class Link(Enum):
    """How a label hangs on the pose, the gravest first. All words about a label follow from it."""

    FALSIFIED = auto()
    PREDICTED = auto()
    SUSPECTED = auto()
    UNKNOWN = auto()
    SHORTCUT = auto()
    NEGLIGIBLE = auto()


class _Counsel(NamedTuple):
    same_poses: Recommendation
    any_pose: Recommendation
    action: str
    finding: str
    then: str


_AUGMENT, _CAREFUL = Recommendation.AUGMENT, Recommendation.CAREFUL
_COPIES = "copies {done} (augmentation)"
_COMPARE = f"Compare training with and without {_COPIES}"
_MAY_HURT = (
    "If the model will meet only poses like these, augmentation or an equivariant model may hurt: "
    "compare with and without."
)
_ANY_POSE = (
    "If the model must handle any pose, augment or use an equivariant model, provided that "
    "{moving} a row leaves its label true."
)
_SOUND = (
    "Augmentation or an equivariant model is a sound default, whichever poses the model will meet."
)
_COUNSEL = {
    Link.FALSIFIED: _Counsel(
        _CAREFUL,
        _CAREFUL,
        f"Do not train on {_COPIES} that keep their label: {{moving}} a row would falsify it.",
        "{Moving} a row would falsify {labels}.",
        "Whichever poses the model will meet, a copy needs its label worked out anew, and a model "
        "that is blind to the pose cannot learn it.",
    ),
    Link.PREDICTED: _Counsel(
        _CAREFUL,
        _AUGMENT,
        f"{_COMPARE}: they can hide a clue to the label.",
        "The pose helps to predict {labels}.",
        f"{_MAY_HURT} {_ANY_POSE}",
    ),
    Link.SUSPECTED: _Counsel(
        _CAREFUL,
        _AUGMENT,
        f"{_COMPARE}: they might hide a clue to the label.",
        "The test of {labels} was inconclusive, with signs that the pose matters.",
        f"{_MAY_HURT} {_ANY_POSE}",
    ),
    # A label that was not tested is no safer than one whose test could not tell.
    Link.UNKNOWN: _Counsel(
        Recommendation.UNKNOWN,
        _AUGMENT,
        f"Before you train on {_COPIES}, check that {{moving}} a row leaves its label true.",
        "Whether augmentation helps a model that meets only poses like these is unknown, since "
        "{cause}.",
        _ANY_POSE,
    ),
    Link.SHORTCUT: _Counsel(
        _AUGMENT,
        _AUGMENT,
        f"Train on {_COPIES}, or a model may learn a shortcut that fails on new data.",
        "",  # `_shortcuts` tells of it, also beside graver labels.
        _SOUND,
    ),
    Link.NEGLIGIBLE: _Counsel(
        _AUGMENT,
        _AUGMENT,
        f"Training on {_COPIES} is a sound default for the {{noun}} tested.",
        "The pose showed little or no power to predict {labels}.",
        _SOUND,
    ),
}
# With no pose favoured, "any pose" is what the data already holds, so the caution covers both.
_AMONG_ALL_POSES = (
    "As no bias was detected overall, augmentation or an equivariant model may hurt whichever "
    "poses the model will meet: compare with and without."
)
# Once the shift test has answered which poses the model will meet.
_HURTS_THERE = "Augmentation or an equivariant model may hurt there: compare with and without."
_CLUE_FAILS = (
    "A clue in the pose will not carry over to them, so augment or use an equivariant model, "
    "provided that {moving} a row leaves its label true."
)
_WILL_MEET = "the model will meet other poses, in {others}"
_CHECKED = f"Train on {_COPIES}, once you know that {{moving}} a row keeps its label: {_WILL_MEET}."
_UNCHECKED = f"Train on {_COPIES}: {_WILL_MEET}."
_SO_AUGMENT = "So augment, or use an equivariant model."
_ANSWERED: dict[tuple[Link, ShiftVerdict], dict[str, str]] = {
    (Link.PREDICTED, ShiftVerdict.SAME): {"then": _HURTS_THERE},
    (Link.SUSPECTED, ShiftVerdict.SAME): {"then": _HURTS_THERE},
    (Link.UNKNOWN, ShiftVerdict.SAME): {
        "finding": "The effect of augmentation is unknown, since {cause}.",
        "then": "It is not needed for other poses there.",
    },
    (Link.PREDICTED, ShiftVerdict.SHIFTED): {"action": _CHECKED, "then": _CLUE_FAILS},
    (Link.SUSPECTED, ShiftVerdict.SHIFTED): {"action": _CHECKED, "then": _CLUE_FAILS},
    (Link.UNKNOWN, ShiftVerdict.SHIFTED): {
        "action": _CHECKED,
        "finding": "How the pose bears on a label is unknown, since {cause}.",
        "then": "So augment, or use an equivariant model, provided that {moving} a row leaves its "
        "label true.",
    },
    (Link.SHORTCUT, ShiftVerdict.SHIFTED): {"action": _UNCHECKED, "then": _SO_AUGMENT},
    (Link.NEGLIGIBLE, ShiftVerdict.SHIFTED): {"action": _UNCHECKED, "then": _SO_AUGMENT},
}
_MET = {
    ShiftVerdict.SAME: "No other poses were detected in {others}.",
    ShiftVerdict.SHIFTED: "There are other poses in {others}.",
}
_COMPARE_THEM = "Compare training with and without that."
_CAUTIONS = {
    Link.PREDICTED: _COMPARE_THEM,
    Link.SUSPECTED: _COMPARE_THEM,
    Link.UNKNOWN: "Check first that your labels stay true under that.",
}


class Circumstances(NamedTuple):
    """What else bears on the words of the advice. None of it changes a recommendation."""

    phrases: Phrases = Phrases()
    untested: str = "no label was tested"
    already_augmented: bool = False
    trials: Sequence[Trial] = ()
    trainers: Trainers | None = None
    group: str = ""
    warnings: Collection[str] = ()  # their codes
    shifts: Sequence[ShiftResult] = ()


def poses_met(shifts: Sequence[ShiftResult]) -> ShiftVerdict:
    """The flowchart's second question. Other poses anywhere count, and the same only everywhere."""
    verdicts = {each.verdict for each in shifts}
    if ShiftVerdict.SHIFTED in verdicts:
        return ShiftVerdict.SHIFTED
    return ShiftVerdict.SAME if verdicts == {ShiftVerdict.SAME} else ShiftVerdict.INCONCLUSIVE


def compared_with(shifts: Sequence[ShiftResult]) -> str:
    """Such as "the split 'test'", for those that gave the answer."""
    met = poses_met(shifts)
    return listed(
        [
            f"the {'data' if each.outside else 'split'} {cut_short(each.against)!r}"
            for each in shifts
            if each.verdict == met
        ],
        _MOST_NAMED,
    )


def link_of(result: TaskResult) -> Link:
    is_informative = result.verdict == TaskVerdict.INFORMATIVE
    if is_informative and result.changed_by_turning:
        return Link.FALSIFIED
    if result.pose_identifies_source:
        # Beyond the shortcut, a signal may not have been ruled out.
        return Link.UNKNOWN if result.advice == Recommendation.UNKNOWN else Link.SHORTCUT
    if is_informative:
        return Link.PREDICTED
    if result.verdict == TaskVerdict.UNINFORMATIVE:
        return Link.NEGLIGIBLE
    return Link.SUSPECTED if result.advice == _CAREFUL else Link.UNKNOWN


def is_shortcut(result: TaskResult) -> bool:
    return result.pose_identifies_source and link_of(result) is not Link.FALSIFIED


def gravest_link(tasks: Sequence[TaskResult]) -> Link:
    return min(map(link_of, tasks), key=lambda link: link.value, default=Link.UNKNOWN)


def needs_every_pose(shifts: Sequence[ShiftResult], any_pose: str) -> bool:
    """A model that will meet other poses has no use for the stored mix."""
    return poses_met(shifts) == ShiftVerdict.SHIFTED and any_pose == _AUGMENT


def advise(
    found: GlobalResult | None,
    tasks: list[TaskResult],
    diagnosis: Diagnosis | None = None,
    given: Circumstances | None = None,
) -> Advice:
    """The most cautious advice over the labels, and the augmentation that the poses allow."""
    given, link = given or Circumstances(), gravest_link(tasks)
    if not found or found.verdict != BiasVerdict.NONE:
        given = given._replace(already_augmented=False)  # or not enough
    met = poses_met(given.shifts)
    counsel = _COUNSEL[link]._replace(**cast(Any, _ANSWERED.get((link, met), {})))
    if found and found.verdict == BiasVerdict.NONE and link in (Link.PREDICTED, Link.SUSPECTED):
        counsel = _COUNSEL[link]._replace(any_pose=_CAREFUL, then=_AMONG_ALL_POSES)
    trials = {trial.augmentation for trial in given.trials}
    needs_all = needs_every_pose(given.shifts, counsel.any_pose)
    if counsel.same_poses == _AUGMENT and TrialVerdict.HURTS in trials and not needs_all:
        counsel = counsel._replace(action=f"{_COMPARE}: they hurt the small models of the trial.")
    labels = _named([task for task in tasks if link_of(task) is link])
    words = given.phrases._asdict() | {
        "Moving": given.phrases.moving.capitalize(),
        "labels": labels,
        "others": compared_with(given.shifts) if met in _MET else "",
        "noun": "labels" if len(tasks) > 1 else "label",
        "cause": f"the test of {labels} left that open" if tasks else given.untested,
    }
    sentences = [
        *_shortcuts(tasks),
        *(each.format(**words) for each in (counsel.finding, _MET.get(met), counsel.then) if each),
        *_beside_trials(link, trials),
        *_which_augmentation(link, None if needs_all else diagnosis, given),
    ]
    action = counsel.action.format(**words)
    augmentations = _augmentations(found, link, diagnosis, given, needs_all)
    return Advice(counsel.same_poses, counsel.any_pose, " ".join(sentences), action, augmentations)


def _augmentations(
    found: GlobalResult | None,
    link: Link,
    diagnosis: Diagnosis | None,
    given: Circumstances,
    needs_all: bool,
) -> list[Augmentation]:
    if diagnosis is None or given.trainers is None:
        return []
    # The diagnosis shares its level among subgroups, and can leave open what the headline found.
    broken = [*diagnosis.broken, *([given.group] if found and found.verdict in BIAS_GRADES else [])]
    choices = Choices(given.trainers, given.group, diagnosis.preserved, broken, given.warnings)
    if link is Link.FALSIFIED:
        return [choices.nothing()]
    if needs_all:
        return [choices.for_any_pose(_CAUTIONS[Link.UNKNOWN] if link in _CAUTIONS else "")]
    if link in _CAUTIONS:
        return [choices.kept(_CAUTIONS[link])]
    if any(trial.augmentation == TrialVerdict.HURTS for trial in given.trials):
        return [choices.kept(_COMPARE_THEM)]
    return [choices.kept(""), *choices.whole()]


def _named(tasks: Sequence[TaskResult]) -> str:
    """Such as "the label 'cv'". `repr` spells out what a name has of control characters."""
    names = [repr(cut_short(task.label)) for task in tasks]
    return f"the label{'s' * (len(names) > 1)} {listed(names, _MOST_NAMED)}"


def _shortcuts(tasks: Sequence[TaskResult]) -> Iterator[str]:
    if found := list(filter(is_shortcut, tasks)):
        yield (
            f"The pose predicts {_named(found)} by telling which trajectory or "
            "source a row is from. That is a shortcut that will not carry over to new data, and "
            "no reason to avoid an equivariant model."
        )


def _beside_trials(link: Link, trials: set[str]) -> Iterator[str]:
    """A trial measures small models on the stored poses, and can point the other way."""
    if _COUNSEL[link].same_poses == _AUGMENT and TrialVerdict.HURTS in trials:
        yield "Yet it hurt the trial's small models on the stored poses: compare with and without."
    if link is Link.FALSIFIED and TrialVerdict.HELPS in trials:
        yield "A gain in the trial does not make the labels of such copies true."


def _which_augmentation(
    link: Link, diagnosis: Diagnosis | None, given: Circumstances
) -> Iterator[str]:
    if link is Link.FALSIFIED:
        return
    if given.already_augmented:
        yield "The data already holds such copies, so more of them may add little."
    if diagnosis and diagnosis.augmentation:
        caution = ", but may still cut their link to a label"
        yield (
            f"Augmenting with {diagnosis.augmentation} made no change to the mix of poses that the "
            f"tests could see{'' if _COUNSEL[link].same_poses == _AUGMENT else caution}."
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
        if result.verdict != TaskVerdict.INFORMATIVE or (
            p_value is not None and p_value <= TASK_ALPHA
        ):
            return result
        reason = f"the signal is not significant among {tested} labels"
        warnings = [each for each in result.warnings if each.code not in NO_CLAIM]
        return replace(result, **NO_CLAIM, reason=reason, warnings=warnings)

    return [shared(result) for result in results]
