"""A report as MLflow's parameters, metrics and tags, under the same names for every dataset."""

import csv
import io
import json

from ...symmetry.kinds.figures import Scores
from ..audits import tests_in
from ..audits.base import Point
from ..card import summary
from ..report import Report

FORMAT = 1
LATEST, OFF_MAIN = "latest", "off_main"
DESCRIPTION = "mlflow.note.content"  # in Markdown


def parameters(report: Report) -> dict[str, str]:
    dataset = report.dataset.model_dump(include={"source", "config", "split", "revision"})
    given = dataset | {"group": report.group} | report.settings.model_dump()
    return {name: as_parameter(value) for name, value in given.items() if value is not None}


def as_parameter(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def metrics(report: Report) -> list[Point]:
    counts = [(name, getattr(report.dataset, name), 0) for name in ("rows_used", "rows_skipped")]
    points = (*counts, *(point for test in tests_in(report) for point in test.metrics(report)))
    return [point for point in points if point[1] is not None]


def tags(report: Report) -> dict[str, str]:
    given = {
        DESCRIPTION: summary.description(report),
        "group": report.group,
        "kind": report.dataset.kind,
        "advice_same_poses": report.advice.same_poses,
        "advice_any_pose": report.advice.any_pose,
        "warnings": ",".join(dict.fromkeys(warning.code for warning in report.warnings)),
        "device": report.device,
        "cached": json.dumps(report.cached),
        "pr_url": report.pr_url,
        "symaudit.version": report.version,
        "symaudit.format": FORMAT,
    }
    for test in tests_in(report):
        given |= test.tags(report)
    return {name: str(value) for name, value in given.items() if value}


def at_a_glance(report: Report) -> str:
    """Such as `strong m 0.93 bits 4.1 t 1.03`, which just fits a cell of MLflow's table."""
    values = {name: value for name, value, _ in metrics(report)}
    digits = {"m": 2, "bits": 1, "t": 2}
    shown = (f"{name} {values[name]:z.{n}f}" for name, n in digits.items() if name in values)
    return " ".join([report.global_.verdict if report.global_ else "no verdict", *shown])


def scores_table(scores: Scores) -> str:
    """The held-out rows as CSV, the most aligned first."""
    rows = zip(scores.row, scores.unit, scores.score, scores.accuracy, strict=True)
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["row", "unit", "score", "accuracy"])
    table.writerows(sorted(rows, key=lambda row: -row[2]))
    return text.getvalue()
