"""What release 0.1.0 offered and what it wrote. See the README in its folder."""

import json
import shutil
from itertools import starmap
from pathlib import Path

import yaml
from mlflow.entities import Metric, Param

FOLDER = Path(__file__).parent / "release_0_1_0"
# The address of the stand-in Hub at the time, which the name of a watch's folder depends on.
HUB = "http://127.0.0.1:18765"
AUDITS = ("molecules", "periodic", "atom_order", "trial")


def _read_yaml(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


INTERFACE = _read_yaml(FOLDER / "interface.yaml")
WATCHES = _read_yaml(FOLDER / "watches.yaml")


def report_path(audit):
    return FOLDER / "audits" / audit / "report.json"


def report_json(audit):
    return json.loads(report_path(audit).read_bytes())


def log_run(client, experiment, audit, started=None, **params):
    """Log the run as the release did, but for these parameters."""
    old = mlflow_run(audit)
    old["params"] |= params
    name = old["name"].replace("lab/molecules", old["params"]["source"])
    tags = old["tags"] | {"mlflow.runName": name}
    run_id = client.create_run(experiment, started, tags).info.run_id
    points = [(n, v, 0, step) for n, steps in old["metrics"].items() for step, v in steps.items()]
    params = list(starmap(Param, old["params"].items()))
    client.log_batch(run_id, list(starmap(Metric, points)), params)
    client.log_artifact(run_id, report_path(audit))
    client.set_terminated(run_id)
    return run_id


def mlflow_run(audit):
    return _read_yaml(FOLDER / "audits" / audit / "mlflow_run.yaml")


def copy_datasets(hub):
    """As lab/crystals and lab/molecules. Returns the second, whose card has two entries."""
    return shutil.copytree(FOLDER / "datasets", hub.root / "lab") / "molecules"


def watch_with_a_record():
    """The one watch that found a dataset: lab/molecules."""
    [watch] = [each for each in WATCHES if (FOLDER / "watch" / each["folder"] / "lab").is_dir()]
    return watch
