"""The trial and the ridge model, from the command line or Python to MLflow and the card."""

import json
from statistics import fmean
from unittest import mock

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from symaudit import flows
from symaudit.symmetry import ridge_model
from symaudit.tasks.servers import orchestration

from .helpers import CARD, QUICK, write_molecules

TRIAL_SETTINGS = {"FF", "TF", "TT", "FT", "averaged", "equivariant"}


def trained(finished):
    return [line for line in finished.err.splitlines() if " model, seed " in line]


def test_a_trial_is_printed_logged_cached_and_published(symaudit, home, mlflow_client, tmp_path):
    data = write_molecules(tmp_path / "tried", rows=60)
    command = ("trial", data, *QUICK, "--label", "gap")
    first = symaudit(*command, "--json", "--out", tmp_path / "out")
    line = first.report
    [trial] = line["trials"]
    assert (line["label"], line["metric"], line["higher_is_better"]) == ("gap", "mae", False)
    assert line["scores"] == trial["scores"]
    assert set(line["scores"]) == TRIAL_SETTINGS
    assert all(0 <= s["low"] < s["mean"] < s["high"] for s in line["scores"].values())
    assert (trial["seeds"], trial["rows"], trial["augmentation"]) == (3, 60, "unclear")
    assert line["global"]["m"] > 0.5
    assert [task["label"] for task in line["task"]] == ["gap"]
    assert (len(trained(first)), line["cached"]) == (9, False)
    assert json.loads((tmp_path / "out" / "report.json").read_text())["trials"] == [trial]
    assert (data / "README.md").read_text() == CARD

    parent = mlflow_client.get_run(line["mlflow_run_id"])
    assert parent.data.metrics["trial_FT"] == line["scores"]["FT"]["mean"]
    nested = mlflow_client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    assert (parent.info.run_name, parent.data.tags["augmentation"]) == ("tried: trial", "unclear")
    assert sorted(run.info.run_name for run in nested) == sorted(TRIAL_SETTINGS)
    for run in nested:
        mean = line["scores"][run.info.run_name]["mean"]
        by_seed = mlflow_client.get_metric_history(run.info.run_id, "score_by_seed")
        assert (run.info.status, run.data.metrics["score"]) == ("FINISHED", mean)
        assert len({point.value for point in by_seed}) == 3
        assert fmean(point.value for point in by_seed) == pytest.approx(mean)

    def refuse_a_nested_run(client, *arguments, create=MlflowClient.create_run, **options):
        if options["run_name"] == "TT":
            raise MlflowException("the store is full")
        return create(client, *arguments, **options)

    with mock.patch.object(MlflowClient, "create_run", refuse_a_nested_run):
        assert symaudit(*command).code == 1
    parents = mlflow_client.search_runs([parent.info.experiment_id], "run_name = 'tried: trial'")
    assert [run.info.status for run in parents] == ["FAILED", "FINISHED"]

    # As if the first trial had been interrupted before its last model.
    max((home / "cache").glob("train_model-*"), key=lambda file: file.stat().st_mtime_ns).unlink()
    second = symaudit(*command, "--publish", "commit")
    assert second.code == 0, second.err
    assert trained(second) == trained(first)[-1:]
    assert trial["text"] in " ".join(second.out.split())
    assert f"{trial['scores']['FT']['mean']:#.3g}" in second.out
    card_rows = [row for row in (data / "README.md").read_text().splitlines() if row[:1] == "|"]
    assert any(f"{trial['scores']['FF']['mean']:#.3g}" in row for row in card_rows)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--label", "gap", "--group", "permutation"), "no model for atom order"),
        (("--label", "gap", "--label", "energy"), "one label"),
        (("--label", "gap", "--rows", 30), "needs 50 rows"),
    ],
)
def test_what_a_trial_cannot_do_is_refused_before_any_training(symaudit, tmp_path, options, cause):
    refused = symaudit("trial", write_molecules(tmp_path / "refused", rows=60), *options)
    assert (refused.code, refused.out) == (2, "")
    assert cause in refused.error
    assert trained(refused) == refused.computed == []


def test_the_ridge_flow_logs_its_curves(mlflow_client):
    small = {"rows": 10, "dimensions": 30, "invariant": 12, "coupled": 4, "repeats": 5}
    with orchestration.session() as connect:
        connect()
        points = flows.ridge((0.01, 0.5), **small)
    assert points == ridge_model((0.01, 0.5), **small)
    experiment = mlflow_client.get_experiment_by_name("symaudit").experiment_id
    [run] = mlflow_client.search_runs([experiment], "attributes.run_name = 'ridge model'")
    assert (run.info.status, run.data.params["dimensions"]) == ("FINISHED", "30")
    for name, values in {
        "risk_plain": [point.plain.risk for point in points],
        "bias_augmented": [point.augmented.bias for point in points],
        "variance_averaged": [point.averaged.variance for point in points],
        "ridge_m": [point.m for point in points],
    }.items():
        curve = mlflow_client.get_metric_history(run.info.run_id, name)
        assert {at.step: at.value for at in curve} == dict(zip((10, 500), values, strict=True))
