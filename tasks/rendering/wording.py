"""What a report says, in plain text, for a reader who has never heard of the paper.

A grade is a lower bound, so it reads "at least". A test that found nothing reads "detected",
never "symmetric". Verdicts, groups and kinds of later releases are quoted as they are.
"""

from dataclasses import dataclass

from ..drawing import formats
from ..report.model import BiasTest, GlobalTest, LocalTest, Report, TaskTest, Trial

PAPER_AUTHORS = "Lawrence, Hofgard et al."
PAPER_TITLE = "To Augment or Not to Augment? Diagnosing Distributional Symmetry Breaking"
PAPER_URL = "https://arxiv.org/abs/2510.01349"

BIAS_VERDICTS = {
    "strong": "Strong bias",
    "moderate": "At least moderate bias",
    "weak": "At least weak bias",
    "detected": "Bias of unknown strength",
}
_OTHER_VERDICTS = {
    "none": "No bias detected",
    "informative": "Pose helps to predict it",
    "uninformative": "No pose signal detected",
    "inconclusive": "Inconclusive",
    "preserved": "No break detected",
    "broken": "Broken",
    "helps": "Augmentation helped",
    "hurts": "Augmentation hurt",
    "unclear": "No clear effect of augmentation",
}
_LIMITS = {
    "moderate": "A better classifier could find more.",
    "weak": "A better classifier could find more.",
    "detected": "The bias is statistically significant, but the classifier learned too little "
    "from these rows to measure it.",
    "none": "The audit cannot rule out a bias too small for it to see.",
    "inconclusive": "The audit could have missed a bias in these rows, so this is no evidence of "
    "symmetry.",
}
_ROWS = {
    "molecule": "molecules",
    "point-cloud": "point clouds",
    "periodic": "structures",
    "crystal-text": "crystals",
    "image": "images",
}
# Per group: the respect in which the rows may be biased, and what was done to their copies.
_GROUPS = {
    "so3": ("how the {rows} are oriented", "rotated at random"),
    "o3": ("how the {rows} are oriented or mirrored", "rotated and mirrored at random"),
    **{
        f"so2-{axis}": (
            f"how the {{rows}} are turned about the {axis} axis",
            f"turned at random about {axis}",
        )
        for axis in "xyz"
    },
    **{
        f"mirror-{axis}": (
            f"which way the {{rows}} face along the {axis} axis",
            f"mirrored at random along {axis}",
        )
        for axis in "xyz"
    },
    "c4": ("how the {rows} are turned", "given random quarter turns"),
    "d4": ("how the {rows} are turned or mirrored", "given random quarter turns and flips"),
    "flip": ("whether the {rows} face left or right", "flipped left to right at random"),
    "permutation": ("the order in which the {rows} list their {parts}", "with shuffled {parts}"),
}
_PART_QUESTIONS = {"cell": "The cell alone", "contents": "The atoms within the cell"}


@dataclass(frozen=True)
class Finding:
    """One line of the results table. `label` is foreign text and follows `subject`."""

    subject: str
    verdict: str
    score: str
    p_value: str
    label: str | None = None

    @property
    def answer(self) -> str:
        # A tiny signal can be significant, and its p-value would seem to contradict the verdict.
        bound = " (t under 1.2)" if self.verdict == "uninformative" else ""
        return verdict_phrase(self.verdict) + bound


def verdict_phrase(verdict: str) -> str:
    known = BIAS_VERDICTS.get(verdict) or _OTHER_VERDICTS.get(verdict)
    return known or f'Verdict "{formats.short_name(verdict)}"'


def rows_noun(report: Report) -> str:
    return _ROWS.get(report.dataset.kind, "rows")


def aspect(report: Report) -> str:
    """The respect in which the audit looked for a bias: "how the molecules are oriented"."""
    return _group_phrases(report)[0]


def transformed(report: Report) -> str:
    """What was done to the copies: "rotated at random"."""
    return _group_phrases(report)[1]


def headline(report: Report) -> str:
    """The verdict in one sentence."""
    result = report.global_
    if result is None:
        return _headline_without_global_test(report)
    if result.verdict == "inconclusive":
        sentence = f"Inconclusive: the audit could not tell if there is a bias in {aspect(report)}"
    else:
        sentence = f"{verdict_phrase(result.verdict)} in {aspect(report)}"
    if result.verdict not in BIAS_VERDICTS:
        # Poses can be uniform as a whole and still decide a label.
        if any(task.verdict == "informative" for task in report.task):
            sentence += ", yet pose alone helps to predict a label"
        elif any(scale.verdict in BIAS_VERDICTS for scale in report.local):
            sentence += ", yet small patches of them are biased"
    if result.scope == "rows":
        sentence += "; note that the rows hold few independent poses"
    return f"{sentence}."


def evidence(report: Report) -> str:
    """What the headline rests on, and what it does not say."""
    result = report.global_
    if result is None:
        return f"Whole {rows_noun(report)} were not tested for bias."
    measured = (
        f"Asked to tell the stored {rows_noun(report)} from copies {transformed(report)}, a "
        f"classifier was right {formats.percent(result.m)} of the time (50% is guessing, "
        f"{formats.percent(round(result.ceiling, 3))} the best possible)."
    )
    return " ".join(filter(None, [measured, _limit(result), _aligned_parts(result)]))


def findings(report: Report, *, every_scale: bool = True) -> list[Finding]:
    """The results table. Without `every_scale`, only the smallest and the largest patches."""
    table = []
    if result := report.global_:
        table.append(_bias_finding(f"Whole {rows_noun(report)}", result))
        table += [_bias_finding(part_name(part.part), part) for part in result.parts]
    scales = report.local if every_scale else report.local[:1] + report.local[1:][-1:]
    table += [_bias_finding(f"Patches of {patch_size(scale)}", scale) for scale in scales]
    return [*table, *map(_task_finding, report.task), *map(_trial_finding, report.trials)]


def upshots(report: Report) -> list[tuple[str, str]]:
    """What follows for training, by topic."""
    found = [("Advice", report.advice.text)]
    if report.diagnosis and report.diagnosis.text:
        found.insert(0, ("Symmetries", report.diagnosis.text))
    return found


def part_name(part: str) -> str:
    return _PART_QUESTIONS.get(part, formats.short_name(part))


def patch_size(result: LocalTest) -> str:
    if result.scale_unit == "pixels":
        return f"{result.scale}x{result.scale} pixels"
    unit = result.scale_unit.removesuffix("s") if result.scale == 1 else result.scale_unit
    return f"{result.scale:,} {unit}" if unit else f"size {result.scale:,}"


def coverage(report: Report) -> str:
    """Which rows were audited: "10,000 of 40,000 rows"."""
    dataset = report.dataset
    if dataset.rows_total is None:
        return f"{dataset.rows_used:,} rows"
    if dataset.rows_used >= dataset.rows_total:
        return f"all {dataset.rows_used:,} rows"
    return f"{dataset.rows_used:,} of {dataset.rows_total:,} rows"


def notes(report: Report) -> list[str]:
    """All that limits the result: the settings that change its meaning, and every warning."""
    settings = report.settings
    found = []
    if settings.atoms:
        found.append(f"Only the atoms with {settings.atoms} were audited.")
    if settings.origin == "stored":
        found.append("The rows were not centred, so an offset from the origin counts as bias too.")
    if settings.ordered and report.group != "permutation":
        found.append(f"The classifier also saw the order of the {parts_noun(report)} in each row.")
    found += [warning.message for warning in report.warnings]
    found += [
        f"No verdict on the label '{formats.short_name(task.label)}': {task.reason.rstrip('.')}."
        for task in report.task
        if task.reason
    ]
    return [formats.one_line(note) for note in found]


def legend(reports: list[Report]) -> list[str]:
    """How to read the scores, for those that `reports` hold."""
    order_only = all(report.group == "permutation" for report in reports)
    pose = "the order of its atoms" if order_only else "the way it is turned"
    if not order_only and any(report.group == "permutation" for report in reports):
        pose += ", or the order of its atoms"
    lines = [
        f"A row's pose is {pose}. A bias means that some poses are more common than others. "
        "That is no error in the data, but a model may come to rely on it."
    ]
    if any(report.global_ or report.local for report in reports):
        lines.append("m is the classifier's accuracy on unseen rows; 0.5 means no bias was found.")
    if any(report.task for report in reports):
        lines.append(
            "t is how many times better a label is predicted from the stored pose alone than "
            "from a random pose; 1 means no better, and under 1.2 is too little to count."
        )
    if any(report.trials for report in reports):
        lines.append(
            "The small models were trained with and without augmentation, and tested on the "
            "stored poses."
        )
    return lines


def _limit(result: GlobalTest) -> str:
    if result.verdict == "none" and result.detectable is not None:
        return (
            "The audit would probably have seen a bias that lifts this to "
            f"{formats.percent(result.detectable)}; it cannot rule out a smaller one."
        )
    return _LIMITS.get(result.verdict, "")


def _aligned_parts(result: GlobalTest) -> str:
    verdicts = {part.part: part.verdict for part in result.parts}
    cell, contents = verdicts.get("cell"), verdicts.get("contents")
    if cell in BIAS_VERDICTS and contents in BIAS_VERDICTS:
        return "Both the periodic cell and the atoms within it are aligned."
    if cell in BIAS_VERDICTS and contents == "none":
        return "It is the periodic cell that is aligned; no bias was detected in the atoms within."
    if cell == "none" and contents in BIAS_VERDICTS:
        return "It is the atoms that are aligned; no bias was detected in the periodic cell."
    return ""


def parts_noun(report: Report) -> str:
    return "points" if report.dataset.kind == "point-cloud" else "atoms"


def _group_phrases(report: Report) -> list[str]:
    phrases = _GROUPS.get(report.group, ("the poses of the {rows}", "transformed at random"))
    return [phrase.format(rows=rows_noun(report), parts=parts_noun(report)) for phrase in phrases]


def _headline_without_global_test(report: Report) -> str:
    clauses = []
    if scales := {result.verdict for result in report.local}:
        if scales & BIAS_VERDICTS.keys():
            clauses.append(f"small patches show a bias in {aspect(report)}")
        elif scales == {"none"}:
            clauses.append(f"no bias detected in small patches of the {rows_noun(report)}")
        else:
            clauses.append(f"inconclusive on small patches of the {rows_noun(report)}")
    if labels := {task.verdict for task in report.task}:
        if "informative" in labels:
            clauses.append("pose alone helps to predict a label")
        elif labels == {"uninformative"}:
            clauses.append("no pose signal detected in the labels tested")
        else:
            clauses.append("inconclusive on whether pose helps to predict the labels")
    if report.diagnosis and not clauses:
        broken, tested = len(report.diagnosis.broken), len(report.diagnosis.tests)
        clauses.append(f"{broken} of the {tested} symmetries tested were found broken")
    if report.trials and not clauses:
        clauses.append("small models were trained with and without augmentation")
    sentence = "; ".join(clauses) or "no test was run"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _bias_finding(subject: str, result: BiasTest) -> Finding:
    return Finding(
        subject, result.verdict, formats.m_score(result), formats.p_value(result.p_value)
    )


def _task_finding(task: TaskTest) -> Finding:
    return Finding(
        "Label", task.verdict, formats.t_score(task), formats.p_value(task.p_value), task.label
    )


def _trial_finding(trial: Trial) -> Finding:
    plain, augmented = (formats.trial_score(trial.scores.get(name)) for name in ("FF", "TF"))
    score = f"{formats.metric(trial.metric)} {augmented} with it, {plain} without"
    return Finding("Small models for", trial.augmentation, score, "n/a", trial.label)
