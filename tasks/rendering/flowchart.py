"""The path of a report through the paper's flowchart. It only traces the report's own advice."""

from dataclasses import dataclass

from ...symmetry.results import BiasVerdict, Recommendation, TaskVerdict
from ..audits.base import Tone
from ..report import Report
from . import wording

_ACTIONS: dict[str, str] = {
    Recommendation.AUGMENT: "Augment, or use an equivariant model",
    Recommendation.CAREFUL: "Be careful: augmenting may discard a useful signal",
    Recommendation.UNKNOWN: "The audit cannot say",
}


@dataclass(frozen=True)
class Arrow:
    """An answer. `taken` says whether it is on this dataset's path."""

    answer: str
    taken: bool


@dataclass(frozen=True)
class Step:
    """A question with two ways on: `aside` to the `action` beside it, or `down` to the next."""

    question: str
    aside: Arrow
    action: str
    down: Arrow

    @property
    def reached(self) -> bool:
        return self.aside.taken or self.down.taken


def steps(report: Report) -> list[Step]:
    """Only the reader can answer the second question, so the path takes both of its ways."""
    advice, verdict = report.advice, report.global_ and report.global_.verdict
    ends_at_once = (
        verdict == BiasVerdict.NONE
        and advice.same_poses == advice.any_pose == Recommendation.AUGMENT
    )
    goes_on, label_is_harmless = not ends_at_once, advice.same_poses == Recommendation.AUGMENT
    return [
        Step(
            "Are some poses more common than others?",
            Arrow("Not detected", ends_at_once),
            _ACTIONS[Recommendation.AUGMENT],
            Arrow(_bias_answer(report) if goes_on else "Yes", goes_on),
        ),
        Step(
            "Will your model meet poses other than the stored ones?",
            Arrow("If it will", goes_on),
            _action(advice.any_pose),
            Arrow("If it will not", goes_on),
        ),
        Step(
            "Does pose alone help to predict a label?",
            Arrow("Not detected", goes_on and label_is_harmless),
            _ACTIONS[Recommendation.AUGMENT],
            Arrow(_label_answer(report), goes_on and not label_is_harmless),
        ),
    ]


def last_action(report: Report) -> str:
    advice = report.advice.same_poses
    return _action(Recommendation.CAREFUL if advice == Recommendation.AUGMENT else advice)


def _action(advice: str) -> str:
    return _ACTIONS.get(advice, advice)


def _bias_answer(report: Report) -> str:
    answer = wording.headline_answer(report)
    if answer.tone is Tone.NOT_FOUND:
        return "Not detected, but pose can still decide a label"
    return f"Yes: {answer.phrase.lower()}" if answer.tone is Tone.FOUND else answer.phrase


def _label_answer(report: Report) -> str:
    verdicts = [task.verdict for task in report.task]
    if report.advice.same_poses == Recommendation.AUGMENT:
        return "Yes"
    if count := verdicts.count(TaskVerdict.INFORMATIVE):
        return f"Yes, for {count} of {len(verdicts)} labels" if len(verdicts) > 1 else "Yes"
    return "Inconclusive" if verdicts else "No label was tested"
