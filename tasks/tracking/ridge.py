"""The ridge model's curves, as one run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ...symmetry.trial.ridge import RidgeResult
from ..runtime.steps import step
from . import store
from .writing import log, new_run


@step(lambda **_: "ridge model: record in MLflow")
def record_curves(points: Sequence[RidgeResult], settings: dict[str, Any]) -> str:
    """Returns the run's id. MLflow's steps are whole numbers: the weak variance in thousandths."""
    curves = [
        (name, value, round(1000 * point.weak_variance))
        for point in points
        for name, value in _figures(point)
    ]
    with (
        store.connection() as client,
        new_run(client, store.audits_experiment(client), "ridge model", {}) as run,
    ):
        run_id = run.run_id
        log(client, run_id, curves, {name: json.dumps(value) for name, value in settings.items()})
        client.log_text(run_id, json.dumps(list(map(asdict, points)), indent=2), "ridge.json")
    return run_id


def _figures(point: RidgeResult) -> Iterator[tuple[str, float]]:
    # The prefix keeps this m out of the column that ranks audited datasets.
    yield from (("ridge_m", point.m), ("ridge_best_m", point.best_m))
    yield "coupling", 1 - point.weak_variance
    for estimator in ("plain", "augmented", "averaged"):
        for name, value in asdict(getattr(point, estimator)).items():
            yield f"{name}_{estimator}", value
