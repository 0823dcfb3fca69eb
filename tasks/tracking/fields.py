"""A report as MLflow's parameters, metrics and tags, under the same names for every dataset."""

import csv
import io
import json
from collections.abc import Iterator

from ..report.model import BiasTest, Diagnosis, Report, Scores, TaskTest

FORMAT = 1


def parameters(report: Report) -> dict[str, str]:
    dataset = report.dataset.model_dump(include={"source", "config", "split", "revision"})
    given = dataset | {"group": report.group} | report.settings.model_dump()
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in given.items()
        if value is not None
    }


def metrics(report: Report) -> list[tuple[str, float, int]]:
    """(name, value, step) for every figure that is defined."""
    return [(name, value, step) for name, value, step in _figures(report) if value is not None]


def tags(report: Report) -> dict[str, str]:
    task = _largest_t(report)
    given = {
        "verdict": report.global_ and report.global_.verdict,
        "local_verdict": report.local[0].verdict if report.local else None,
        "task_verdict": task and task.verdict,
        "label": task and task.label,
        "group": report.group,
        "kind": report.dataset.kind,
        "advice_same_poses": report.advice.same_poses,
        "advice_any_pose": report.advice.any_pose,
        "warnings": ",".join(warning.code for warning in report.warnings),
        "device": report.device,
        "cached": json.dumps(report.cached),
        "pr_url": report.pr_url,
        "symaudit.version": report.version,
        "symaudit.format": FORMAT,
        **(_diagnosis_tags(report.diagnosis) if report.diagnosis else {}),
    }
    for trial in report.trials[:1]:
        given |= {"augmentation": trial.augmentation, "metric": trial.metric}
    return {name: str(value) for name, value in given.items() if value}


def scores_table(scores: Scores) -> str:
    """The held-out rows as CSV, the most aligned first."""
    rows = zip(scores.row, scores.unit, scores.score, scores.accuracy, strict=True)
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["row", "unit", "score", "accuracy"])
    table.writerows(sorted(rows, key=lambda row: -row[2]))
    return text.getvalue()


def _diagnosis_tags(diagnosis: Diagnosis) -> dict[str, str]:
    """The lists are for reading. In a filter, `flip` would also match `flip-vertical` in them."""
    lists = {"preserved": ", ".join(diagnosis.preserved), "broken": ", ".join(diagnosis.broken)}
    return lists | {f"subgroup.{test.group}": test.verdict for test in diagnosis.tests}


def _figures(report: Report) -> Iterator[tuple[str, float | None, int]]:
    yield "rows_used", report.dataset.rows_used, 0
    yield "rows_skipped", report.dataset.rows_skipped, 0
    if overall := report.global_:
        yield from _accuracy("", overall, 0)
        yield "ceiling", overall.ceiling, 0
        yield "detectable", overall.detectable, 0
        for part in overall.parts:
            yield f"{part.part}_m", part.m, 0
    for patch in report.local:
        yield from _accuracy("local_", patch, patch.scale)
    if task := _largest_t(report):
        yield "t", task.t, 0
        yield "t_low", task.low, 0
        yield "t_high", task.high, 0
        yield "t_p_value", task.p_value, 0
    for number, each in enumerate(report.task):
        yield "t_by_label", each.t, number
    for trial in report.trials[:1]:
        yield from ((f"trial_{name}", score.mean, 0) for name, score in trial.scores.items())


def _accuracy(prefix: str, test: BiasTest, step: int) -> Iterator[tuple[str, float, int]]:
    yield f"{prefix}m", test.m, step
    yield f"{prefix}m_low", test.low, step
    yield f"{prefix}m_high", test.high, step
    yield f"{prefix}p_value", test.p_value, step


def _largest_t(report: Report) -> TaskTest | None:
    """The label that the pose says most about, so that a filter on `informative` misses none."""
    return max(
        report.task, key=lambda task: (task.verdict == "informative", task.t or 0), default=None
    )
