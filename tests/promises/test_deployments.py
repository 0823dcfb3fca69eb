"""A deployment that release 0.1.0 put on a Prefect server still starts."""

from pathlib import Path

import pytest
import yaml
from prefect.flows import load_flow_from_entrypoint

from symaudit import flows

from .compatibility import lost
from .release import INTERFACE, WATCHES

PREFECT_FILE = Path(__file__).parents[2] / "deployments" / "prefect.yaml"


@pytest.mark.parametrize(("export", "name"), INTERFACE["flow_names"].items())
def test_every_flow_keeps_its_name(export, name):
    assert getattr(flows, export).name == name


@pytest.mark.parametrize(("name", "entrypoint"), INTERFACE["deployments"].items())
def test_a_worker_finds_every_entrypoint(name, entrypoint):
    assert load_flow_from_entrypoint(entrypoint) is getattr(flows, name)


def test_deploying_again_updates_the_same_deployments():
    deployments = yaml.safe_load(PREFECT_FILE.read_text(encoding="utf-8"))["deployments"]
    entrypoints = {each["name"]: each["entrypoint"] for each in deployments}
    assert lost(INTERFACE["deployments"], entrypoints) == []


@pytest.mark.parametrize("stored", [w["deployment"] for w in WATCHES], ids=lambda d: d["name"])
def test_a_served_watch_still_takes_its_stored_parameters(stored):
    flow = load_flow_from_entrypoint(stored["entrypoint"])
    assert flow is flows.watch
    taken = flow.validate_parameters(stored["parameters"])
    assert lost(stored["parameters"], taken | {"settings": taken["settings"].model_dump()}) == []
