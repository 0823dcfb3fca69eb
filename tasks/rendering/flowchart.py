"""The path of a report through our extension of the paper's flowchart. It traces the advice."""

from dataclasses import dataclass

from ...symmetry.audits.advice import Link, gravest_link, link_of, poses_met
from ...symmetry.audits.shift.results import ShiftVerdict
from ...symmetry.results import BiasVerdict, Recommendation
from ..audits.base import Tone
from ..report import Report
from . import wording

_ACTIONS: dict[str, str] = {
    Recommendation.AUGMENT: "Augment, or use an equivariant model",
    Recommendation.CAREFUL: "Be careful: augmenting may discard a useful signal",
    Recommendation.UNKNOWN: "The audit cannot say",
}
_WILL_IT = {
    ShiftVerdict.SHIFTED: ("Yes, by the shift test", "No"),
    ShiftVerdict.SAME: ("Yes", "None detected by the shift test"),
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
    """Unless the shift test answers the second question, the path takes both of its ways.

    There are none for a label that turning would falsify, since the chart assumes otherwise.
    """
    advice, link = wording.advice(report), gravest_link(report.task)
    if link is Link.FALSIFIED:
        return []
    verdict = report.global_ and report.global_.verdict
    ends_at_once = verdict == BiasVerdict.NONE and link is Link.NEGLIGIBLE
    goes_on, label_is_harmless = not ends_at_once, advice.same_poses == Recommendation.AUGMENT
    met = poses_met(report.shift)
    will, will_not = _WILL_IT.get(met, ("If it will", "If it will not"))
    meets_others = goes_on and met != ShiftVerdict.SAME
    meets_the_same = goes_on and met != ShiftVerdict.SHIFTED
    harmless = "Only as a shortcut" if link is Link.SHORTCUT else "Little or not at all"
    return [
        Step(
            "Are some poses more common than others?",
            Arrow("Not detected, nor a link to a label", ends_at_once),
            _ACTIONS[Recommendation.AUGMENT],
            Arrow(_bias_answer(report) if goes_on else "Yes", goes_on),
        ),
        Step(
            "Will your model meet poses other than the stored ones?",
            Arrow(will, meets_others),
            _action(advice.any_pose),
            Arrow(will_not, meets_the_same),
        ),
        Step(
            "Does pose alone help to predict a label?",
            Arrow(harmless, meets_the_same and label_is_harmless),
            _ACTIONS[Recommendation.AUGMENT],
            Arrow(_label_answer(report), meets_the_same and not label_is_harmless),
        ),
    ]


def last_action(report: Report) -> str:
    advice = wording.advice(report).same_poses
    return _action(Recommendation.CAREFUL if advice == Recommendation.AUGMENT else advice)


def _action(advice: str) -> str:
    return _ACTIONS.get(advice, advice)


def _bias_answer(report: Report) -> str:
    answer = wording.headline_answer(report)
    if answer.tone is Tone.NOT_FOUND:
        return "Not detected, but pose can still decide a label"
    return f"Yes: {answer.phrase.lower()}" if answer.tone is Tone.FOUND else answer.phrase


def _label_answer(report: Report) -> str:
    links, gravest = list(map(link_of, report.task)), gravest_link(report.task)
    if gravest is Link.PREDICTED and len(links) > 1:
        return f"Yes, for {links.count(gravest)} of {len(links)} labels"
    if gravest in (Link.SUSPECTED, Link.UNKNOWN):
        return "Inconclusive" if links else "No label was tested"
    return "Yes"
