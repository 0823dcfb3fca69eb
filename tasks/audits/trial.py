"""The trial: small models with and without augmentation, a cached task per model and seed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...symmetry.errors import InputError
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.trial.results import MODELS, SEEDS, Run, Score, Trial, TrialVerdict
from ..drawing import formats, plots
from .base import Answer, Finding, Point, SymmetryTest, Tone

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample
    from ..measuring.audit import Audit
    from ..report import Report

_ANSWERS: dict[str, Answer] = {
    TrialVerdict.HELPS: Answer("Augmentation helped", Tone.NOT_FOUND),
    TrialVerdict.HURTS: Answer("Augmentation hurt", Tone.FOUND),
    TrialVerdict.UNCLEAR: Answer("No clear effect of augmentation"),
}
# How the model was trained, and on which poses it was tested.
_ARMS = {
    "FF": ("Plain", "stored"),
    "TF": ("Augmented", "stored"),
    "averaged": ("Augmented, then averaged over poses", "stored"),
    "equivariant": ("Equivariant", "stored"),
    "TT": ("Augmented", "random"),
    "FT": ("Plain", "random"),
}


class TrialTest(SymmetryTest[Trial]):
    name, key = "trial", "trials"
    result, many, selectable, answers = Trial, True, False, _ANSWERS
    legend = (
        "The small models were trained with and without augmentation, and tested on the stored "
        "poses."
    )

    def run(self, audit: Audit) -> list[Trial]:
        from ...symmetry.trial.comparing import compare

        labels, effort = audit.described.labels, audit.settings.effort
        if not labels:
            raise InputError(
                f"{audit.name} has no evident label; name one with --label COL[:KIND]."
            )
        if len(labels) > 1:
            names = ", ".join(label.name for label in labels)
            raise InputError(f"A trial learns one label; give one --label, of {names}.")
        [label] = labels
        audit.run(self, check_label, label)
        audit.trained = [
            audit.run(self, train_model, label, model, seed, doing=f"{model} model, seed {seed}")
            for seed in range(SEEDS[effort])
            for model in MODELS
        ]
        return [compare(audit.trained, label=label.name, kind=label.kind, effort=effort)]

    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        def finding(trial: Trial) -> Finding:
            plain, augmented = (trial_score(trial.scores.get(name)) for name in ("FF", "TF"))
            score = f"{formats.metric(trial.metric)} {augmented} with it, {plain} without"
            return Finding(
                "Small models for", self.answer(trial.augmentation), score, label=trial.label
            )

        return list(map(finding, report.trials))

    def table(self, trial: Trial) -> list[tuple[str, str, str, str]]:
        return [(name, *how, trial_score(trial.scores.get(name))) for name, how in _ARMS.items()]

    def lines(self, report: Report) -> list[tuple[str, str]]:
        def text(trial: Trial) -> Iterator[str]:
            metric = formats.metric(trial.metric)
            yield f"{metric} (95% interval) for {trial.label}, {trial.seeds} seeds"
            for name, model, poses, score in self.table(trial):
                yield f"{name:<13}{score:<26} {model}; {poses} poses"
            yield formats.wrapped(trial.text)

        return [(self.name, "\n".join(text(trial))) for trial in report.trials]

    def clause(self, report: Report) -> str:
        return "small models were trained with and without augmentation"

    def chart(self, trial: Trial, width: int) -> str | None:
        """The settings that were tested on random poses are set apart in grey."""
        tones = {"stored": Tone.PLAIN, "random": Tone.UNSURE}
        rows = [
            plots.estimate(name, score.mean, score.low, score.high, tones[poses])
            for name, (_, poses) in _ARMS.items()
            if (score := trial.scores.get(name)) and score.mean is not None
        ]
        if not rows:
            return None
        marks = {row.value: "plain" for row in rows if row.name == "FF"}
        axis = plots.linear_axis(
            [end for row in rows for end in (row.low, row.value, row.high)], marks
        )
        return plots.interval_chart("The score of each setting of the trial", rows, axis, width)

    def metrics(self, report: Report) -> Iterator[Point]:
        return ((f"trial_{name}", score.mean, 0) for name, score in report.trials[0].scores.items())

    def tags(self, report: Report) -> dict[str, str]:
        return {"augmentation": report.trials[0].augmentation, "metric": report.trials[0].metric}

    def claims(self, report: Report) -> dict[object, Any]:
        return {}

    def subject(self, result: Trial) -> str:
        return result.label


def check_label(sample: Sample, options: Options, _: Progress, label: Label) -> None:
    from ...symmetry.trial.problem import check_trial

    check_trial(sample, label, options)


def train_model(
    sample: Sample, options: Options, progress: Progress, label: Label, model: str, seed: int
) -> Run:
    from ...symmetry.trial.fitting import run_model

    return run_model(sample, label, options, model, seed, progress)


def trial_score(score: Score | None) -> str:
    if score is None or score.mean is None:
        return "n/a"
    if score.low is None or score.high is None:
        return formats.quantity(score.mean)
    return "{} ({} to {})".format(*map(formats.quantity, (score.mean, score.low, score.high)))
