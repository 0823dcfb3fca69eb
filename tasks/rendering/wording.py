"""What a report says as a whole, in plain text, for a reader who never heard of the paper.

The terminal, the page, the card, MLflow and pull requests all open with `headline` and `action`,
and take their other sentences from here too.
"""

from ...symmetry.audits.advice import is_shortcut
from ...symmetry.groups.phrases import listed
from ...symmetry.results import BIAS_GRADES, Advice, Augmentation, BiasVerdict, GlobalResult
from ..audits import tests_in, vocabulary
from ..audits.base import Answer, Finding
from ..audits.bias import is_significant, shown_verdict
from ..audits.global_ import GlobalTest, bits_sentence
from ..drawing import formats
from ..report import Report
from ..settings import SETTINGS
from .pose_calls import PoseCall, pose_calls

PAPER_AUTHORS = "Lawrence, Hofgard et al."
PAPER_TITLE = "To Augment or Not to Augment? Diagnosing Distributional Symmetry Breaking"
PAPER_URL = "https://arxiv.org/abs/2510.01349"

_LIMITS: dict[str, str] = {
    BiasVerdict.MODERATE: "A better classifier could find more.",
    BiasVerdict.WEAK: "A better classifier could find more.",
    BiasVerdict.DETECTED: "The bias is statistically significant, but the classifier "
    "learned too little from these rows to measure it.",
    BiasVerdict.NONE: "The audit cannot rule out a bias too small for it to see.",
    BiasVerdict.INCONCLUSIVE: "The audit could have missed a bias in these rows, so this is "
    "no evidence of symmetry.",
}


def headline_answer(report: Report) -> Answer:
    return GlobalTest().answer_to(report.global_) if report.global_ else Answer("Not tested")


def result(report: Report) -> str:
    """The verdict, for a cell of a table."""
    if report.global_ is None:
        return "Whole rows not tested"
    few = " (few independent poses)" if report.global_.scope == "rows" else ""
    return headline_answer(report).phrase + few


def headline(report: Report) -> str:
    """What was found, in one sentence."""
    result, aspect = report.global_, vocabulary.phrases(report).aspect
    if result is None:
        sentence = "; ".join(test.clause(report) for test in tests_in(report)) or "no test was run"
        return f"{sentence[0].upper()}{sentence[1:]}."
    sentence = f"{headline_answer(report).phrase} in {aspect}"
    if result.verdict == BiasVerdict.INCONCLUSIVE:
        sentence = f"Inconclusive: the audit could not tell if there is a bias in {aspect}"
    if (yet := other_findings(report)) and result.verdict not in BIAS_GRADES:
        sentence += f", yet {', and '.join(yet)}"
    if result.scope == "rows":
        sentence += "; note that the rows hold few independent poses"
    return f"{sentence}."


def advice(report: Report) -> Advice:
    """From the verdicts as they stand: the words that an earlier release stored may not fit."""
    return report.readvised().advice


def action(report: Report) -> str:
    """What to do, in one sentence."""
    return advice(report).action


def calls(report: Report) -> list[PoseCall]:
    return pose_calls(report)


def trainer_names(report: Report) -> str:
    return listed([trainer.name for trainer in advice(report).augmentations[0].trainers])


def to_paste(augmentation: Augmentation) -> list[str]:
    """The lines of its settings where there is little room."""
    lines = []
    for trainer in augmentation.trainers:
        limit = "" if trainer.exact else ", which cannot draw all the turns that the data keeps"
        lines += [f"# {trainer.name}{limit}", *trainer.brief.splitlines()]
    return lines


def evidence(report: Report) -> str:
    """What the headline rests on, and what it does not say."""
    rows, done = vocabulary.nouns(report).rows, vocabulary.phrases(report).done
    if (result := report.global_) is None:
        return f"Whole {rows} were not tested for bias."
    best = f"{formats.percent(round(result.ceiling, 3))} the best possible"
    if round(result.m, 3) > round(result.ceiling, 3):
        best = "and no classifier can expect to do better than this one"
    measured = (
        f"Asked to tell the stored {rows} from copies {done}, a classifier was right "
        f"{formats.percent(result.m)} of the time (50% is guessing, {best})."
    )
    rest = (_limit(result), bits_sentence(result), _biased_parts(result, report))
    return " ".join(filter(None, [measured, *rest]))


def coverage(report: Report) -> str:
    """Which rows were audited: "10,000 of 40,000 rows"."""
    dataset = report.dataset
    if dataset.rows_total is None:
        return f"{dataset.rows_used:,} rows"
    if dataset.rows_used >= dataset.rows_total:
        return f"all {dataset.rows_used:,} rows"
    return f"{dataset.rows_used:,} of {dataset.rows_total:,} rows"


def findings(report: Report, *, brief: bool = False) -> list[Finding]:
    return [line for test in tests_in(report) for line in test.findings(report, brief=brief)]


def upshots(report: Report) -> list[tuple[str, str]]:
    """What follows for training, by topic."""
    found = (upshot for test in tests_in(report) for upshot in test.upshots(report))
    return [*found, ("Advice", advice(report).text)]


def notes(report: Report) -> list[str]:
    """All that limits the result: the settings that change its meaning, and every warning."""
    chosen, nouns = report.settings.chosen().items(), vocabulary.nouns(report)._asdict()
    found = [SETTINGS[name].note.format(value=value, **nouns) for name, value in chosen]
    found += warnings(report)
    found += [note for test in tests_in(report) for note in test.notes(report)]
    return [formats.one_line(note) for note in (*found, remedy(report)) if note]


def warnings(report: Report) -> list[str]:
    """On a card, a later run can replace the result that a warning was about."""
    void = None if any(map(is_shortcut, report.task)) else "pose_identifies_source"
    messages = (each.message for each in report.warnings if each.code != void)
    return [vocabulary.without_remedy(formats.one_line(message)) for message in messages]


def remedy(report: Report) -> str:
    """Only if a result is open, and the split is known to hold rows that --rows would bring."""
    dataset = report.dataset
    left = (dataset.rows_total or 0) - dataset.rows_used - dataset.rows_skipped
    is_held_back = any(warning.code == "download_budget" for warning in report.warnings)
    verdicts = {
        getattr(r, "verdict", "") for test in tests_in(report) for r in test.results(report)
    }
    if left <= 0 or is_held_back or not verdicts & {BiasVerdict.INCONCLUSIVE, BiasVerdict.DETECTED}:
        return ""
    return f"Where too few rows left a result open, audit more with --rows: {left:,} were not read."


def legend(reports: list[Report]) -> list[str]:
    """How to read the scores, for those that `reports` hold."""
    pose = ", or ".join(
        sorted({vocabulary.phrases(report).pose for report in reports}, reverse=True)
    )
    scores = (
        line
        for test in tests_in(*reports)
        for report in reports
        if test.results(report)
        for line in test.legends(report)
    )
    return [
        f"A row's pose is {pose}. A bias means that some poses are more common than others. "
        "That is no error in the data, but a model may come to rely on it.",
        *dict.fromkeys(filter(None, scores)),
    ]


def method(report: Report) -> list[str]:
    return list(dict.fromkeys(line for test in tests_in(report) for line in test.method(report)))


def other_findings(report: Report) -> list[str]:
    """Poses can be uniform as a whole, yet aligned in a part or able to decide a label."""
    return [clause for test in tests_in(report) for clause in test.despite(report)]


def _biased_parts(result: GlobalResult, report: Report) -> str:
    """The kind's sentence for the parts that are biased, if the others are clearly not."""
    open_ = [part for part in result.parts if part.verdict != BiasVerdict.NONE]
    found = vocabulary.kind(report).captions.get(f"bias in {', '.join(p.part for p in open_)}")
    return found.title if found and all(part.verdict in BIAS_GRADES for part in open_) else ""


def _limit(result: GlobalResult) -> str:
    if result.verdict == BiasVerdict.NONE and result.detectable is not None:
        return (
            "The audit would probably have seen a bias that lifts this to "
            f"{formats.percent(result.detectable)}; it cannot rule out a smaller one."
        )
    if result.verdict == BiasVerdict.INCONCLUSIVE and is_significant(result.p_value):
        return f"That was significant here, but was not confirmed. {_LIMITS[result.verdict]}"
    if result.verdict in BIAS_GRADES and round(result.low, 3) <= 0.5:
        return (
            "The interval alone does not rule out guessing. The finding rests on the p-value, "
            "which also counts a test that needs no classifier."
        )
    return _LIMITS.get(shown_verdict(result), "")
