"""The tests of models, in an experiment of their own, whose verdicts are not those of datasets."""

from dataclasses import replace

from ..models import wording
from ..models.report import FORMAT, ModelReport
from ..runtime.steps import step
from . import store
from .fields import DESCRIPTION, as_parameter
from .writing import log, new_run

JSON_FILE, PAGE_FILE = "model.json", "model.html"
_FLOORS = ("error", "noise", "rounding", "spread")
_FIGURES = (*_FLOORS, "changed", "stored", "turned", "averaged", "cost", "share")


@step(lambda report, **_: f"{wording.name(report)}: record in MLflow")
def record_model(report: ModelReport, page: str, started: float) -> str:
    """Returns the run's id."""
    result, dataset = report.result, report.dataset
    points = [(name, getattr(result, name), 0) for name in _FIGURES]
    if result.outputs[1:]:
        points += [(f"{n}/{o.output}", getattr(o, n), 0) for o in result.outputs for n in _FLOORS]
    given = {name: getattr(dataset, name) for name in ("source", "config", "split", "revision")}
    given |= {name: getattr(report, name) for name in ("model", "model_revision", "seed")}
    given |= {name: getattr(result, name) for name in ("group", "rows", "label", "metric")}
    tags = {
        # No name from a dataset or model, since MLflow shows it as Markdown.
        DESCRIPTION: f"{wording.headline(result)}. {wording.evidence(result)}",
        "verdict": str(result.verdict),
        "output": result.output,
        "warnings": ",".join(dict.fromkeys(each.code for each in result.warnings)),
        "symaudit.version": report.version,
        "symaudit.model_format": str(FORMAT),
    }
    with store.connection() as client:
        experiment = store.experiment(client, f"{store.experiment_name()} (models)").experiment_id
        with new_run(client, experiment, wording.name(report), tags, started) as run:
            run_id = run.run_id
            parameters = {name: as_parameter(it) for name, it in given.items() if it is not None}
            log(client, run_id, points, parameters)
            text = replace(report, mlflow_run_id=run_id).to_json(indent=2)
            with store.artifact_store(run.artifact_uri, run_id):
                client.log_text(run_id, text, JSON_FILE)
                client.log_text(run_id, page, PAGE_FILE)
    return run_id
