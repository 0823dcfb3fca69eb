"""What a report says as a whole, in plain text, for a reader who never heard of the paper."""

from ...symmetry.results import BIAS_GRADES, BiasVerdict, GlobalResult
from ..audits import tests_in, vocabulary
from ..audits.base import Answer, Finding
from ..audits.global_ import GlobalTest
from ..drawing import formats
from ..report import Report
from ..settings import SETTINGS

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
    return GlobalTest().answer(report.global_.verdict) if report.global_ else Answer("Not tested")


def headline(report: Report) -> str:
    """The verdict in one sentence."""
    result, aspect = report.global_, vocabulary.phrases(report).aspect
    if result is None:
        sentence = "; ".join(test.clause(report) for test in tests_in(report)) or "no test was run"
        return f"{sentence[0].upper()}{sentence[1:]}."
    sentence = f"{headline_answer(report).phrase} in {aspect}"
    if result.verdict == BiasVerdict.INCONCLUSIVE:
        sentence = f"Inconclusive: the audit could not tell if there is a bias in {aspect}"
    # Poses can be uniform as a whole and still decide a label.
    yet = [
        t.despite for t in tests_in(report) if t.despite and any(map(t.finds, t.results(report)))
    ]
    if yet and result.verdict not in BIAS_GRADES:
        sentence += f", yet {yet[-1]}"
    if result.scope == "rows":
        sentence += "; note that the rows hold few independent poses"
    return f"{sentence}."


def evidence(report: Report) -> str:
    """What the headline rests on, and what it does not say."""
    rows, done = vocabulary.nouns(report).rows, vocabulary.phrases(report).done
    if (result := report.global_) is None:
        return f"Whole {rows} were not tested for bias."
    measured = (
        f"Asked to tell the stored {rows} from copies {done}, a classifier was right "
        f"{formats.percent(result.m)} of the time (50% is guessing, "
        f"{formats.percent(round(result.ceiling, 3))} the best possible)."
    )
    return " ".join(filter(None, [measured, _limit(result), _biased_parts(result, report)]))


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
    return [*found, ("Advice", report.advice.text)]


def notes(report: Report) -> list[str]:
    """All that limits the result: the settings that change its meaning, and every warning."""
    chosen, nouns = report.settings.chosen().items(), vocabulary.nouns(report)._asdict()
    found = [SETTINGS[name].note.format(value=value, **nouns) for name, value in chosen]
    found += [warning.message for warning in report.warnings]
    found += [note for test in tests_in(report) for note in test.notes(report)]
    return [formats.one_line(note) for note in found if note]


def legend(reports: list[Report]) -> list[str]:
    """How to read the scores, for those that `reports` hold."""
    pose = ", or ".join(sorted({vocabulary.kind(report).pose for report in reports}, reverse=True))
    return [
        f"A row's pose is {pose}. A bias means that some poses are more common than others. "
        "That is no error in the data, but a model may come to rely on it.",
        *dict.fromkeys(test.legend for test in tests_in(*reports) if test.legend),
    ]


def method(report: Report) -> list[str]:
    return list(dict.fromkeys(line for test in tests_in(report) for line in test.method(report)))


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
    return _LIMITS.get(result.verdict, "")
