"""A report in a few lines for the terminal."""

import textwrap

from ..drawing import formats
from ..report.model import BiasTest, Report, TaskTest, Trial
from ..report.naming import title
from . import glossary

_WIDTH = 100
_NEXT_LINE = "\n" + " " * 11
_WORDED = {
    "none": "no bias detected",
    "detected": "detected, strength unknown",
    "uninformative": "no pose signal detected",
}


def summary(report: Report, places: dict[str, str]) -> str:
    """The results, then the `places` where more is to be found, by their headings."""
    dataset = report.dataset
    lines: list[tuple[str, str]] = []
    if overall := report.global_:
        lines.append(("global", _accuracy(overall)))
        lines += [(part.part, _accuracy(part)) for part in overall.parts]
    lines += [("local", f"{_accuracy(at)}  ({at.scale_unit}: {at.scale})") for at in report.local]
    lines += [("task", _task(task)) for task in report.task]
    if report.diagnosis:
        lines.append(("diagnose", _wrapped(report.diagnosis.text)))
    lines.append(("advice", _wrapped(report.advice.text)))
    lines += [("trial", _trial(trial)) for trial in report.trials]
    lines += [("warning", _wrapped(warning.message)) for warning in report.warnings]
    lines += places.items()
    source = "cached" if report.cached else report.device
    heading = f"{title(dataset)}: {report.group}, {dataset.rows_used:,} rows ({source})"
    return "\n".join([heading, *(f"  {name:<9}{text}" for name, text in lines), ""])


def _accuracy(test: BiasTest) -> str:
    interval = f"m = {test.m:.3f} [{test.low:.3f}, {test.high:.3f}]"
    return f"{interval}  p = {test.p_value:<7.2g} {_WORDED.get(test.verdict, test.verdict)}"


def _task(task: TaskTest) -> str:
    figures = "t is undefined"
    if task.t is not None and task.low is not None and task.high is not None:
        figures = f"t = {task.t:.3f} [{task.low:.3f}, {task.high:.3f}]"
    if task.p_value is not None:
        figures += f"  p = {task.p_value:<7.2g}"
    line = f"{figures} {_WORDED.get(task.verdict, task.verdict)}  (label: {task.label})"
    return f"{line}{_NEXT_LINE}{_wrapped(task.reason)}" if task.reason else line


def _trial(trial: Trial) -> str:
    heading = f"{formats.metric(trial.metric)} (95% interval) for {trial.label}"
    scores = (
        f"{name:<13}{formats.trial_score(trial.scores.get(name)):<26} {model}; {poses} poses"
        for name, (model, poses) in glossary.TRIAL_SETTINGS.items()
    )
    return _NEXT_LINE.join([f"{heading}, {trial.seeds} seeds", *scores, _wrapped(trial.text)])


def _wrapped(text: str) -> str:
    return _NEXT_LINE.join(textwrap.wrap(text, _WIDTH - 11))
