"""A trial's six settings, as runs nested under the run of its report."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from ...symmetry.trial.results import MODEL_OF_SETTING, TRIAL_SETTINGS, Run, Score
from ..audits.base import Point
from ..report import Report
from .drafts import NestedDraft


def settings_of(report: Report, trained: Sequence[Run]) -> Iterator[NestedDraft]:
    [trial] = report.trials
    common = {"label": trial.label, "metric": trial.metric, "group": report.group}
    for setting in TRIAL_SETTINGS:
        own = [run for run in trained if run.model == MODEL_OF_SETTING[setting]]
        given = common | {"setting": setting, "model": own[0].model, "effort": trial.effort}
        given |= {"seeds": str(trial.seeds), "weights": str(own[0].weights)}
        yield NestedDraft(setting, list(_figures(setting, trial.scores[setting], own)), given)


def _figures(setting: str, score: Score, runs: Sequence[Run]) -> Iterator[Point]:
    yield from (
        ("score", score.mean, 0),
        ("score_low", score.low, 0),
        ("score_high", score.high, 0),
    )
    for run in runs:
        yield "score_by_seed", fmean(run.scores[setting]), run.seed
        yield from ((f"validation_seed_{run.seed}", value, at) for at, value in run.curve.items())
