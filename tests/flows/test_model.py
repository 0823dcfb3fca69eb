"""`symaudit model`, from the command to MLflow."""

import json
import shlex

from .helpers import deaf_address, write_molecules


def test_a_model_is_logged_apart_from_the_audits(symaudit, mlflow_client, tmp_path, monkeypatch):
    source = write_molecules(tmp_path / "lab" / "for a model", rows=6)
    (tmp_path / "net.py").write_text(
        "def energy(rows):\n    print('busy')\n    return [r['positions'][0, 0] for r in rows]"
    )
    monkeypatch.chdir(tmp_path)
    line = symaudit("model", source, "--model", "net:energy", "--out", "out", "--json").report
    assert (line["verdict"], line["noise"], line["label"]) == ("pose-dependent", 0, "energy")
    assert json.loads((tmp_path / "out" / "model.json").read_text()) == line

    run = mlflow_client.get_run(line["mlflow_run_id"])
    keys = ("error", "noise", "stored", "turned", "averaged")
    assert [run.data.metrics[key] for key in keys] == [line[key] for key in keys]
    assert mlflow_client.get_experiment(run.info.experiment_id).name == "symaudit (models)"
    artifacts = mlflow_client.list_artifacts(run.info.run_id)
    assert [each.path for each in artifacts] == ["model.html", "model.json"]
    assert "not a finished audit" in symaudit("publish", run.info.run_id).error

    again = symaudit(*shlex.split(line["command"])[1:], "--json").report
    assert [again[key] for key in keys] == [line[key] for key in keys]
    failed = symaudit("model", source, "--model", "ase.calculators.emt:EMT", "--kind", "vector")
    assert (failed.code, "and so no vector" in failed.error) == (2, True)


def test_the_result_outlasts_an_outage_of_mlflow(symaudit, tmp_path, monkeypatch):
    source = write_molecules(tmp_path / "lab" / "for a model", rows=2)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with deaf_address() as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{address}")
        done = symaudit("model", source, "--model", "ase.calculators.emt:EMT", "--out", tmp_path)
    assert (done.code, "The result is saved" in done.error) == (1, True)
    assert "The model is equivariant" in done.out
    assert "The model is equivariant" in (tmp_path / "model.html").read_text()
