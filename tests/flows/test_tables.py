"""A kind, a test and a setting each reach every output through their table. See tests/toy."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from symaudit.flows import Settings
from symaudit.tasks.audits.global_ import GlobalTest
from symaudit.tasks.loading import resolve
from symaudit.tasks.measuring import audit as running
from symaudit.tasks.measuring.cache import digest
from symaudit.tasks.measuring.job import Job, run_tests
from symaudit.tasks.settings import SETTINGS

from .helpers import CARD, QUICK, write_molecules, write_table

ROOT = Path(__file__).parents[2]


def toy(*arguments):
    command = [sys.executable, "-m", "tests.toy", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_toy_kind_test_and_setting_show_everywhere(mlflow_client, tmp_path):
    random = np.random.default_rng(0)
    signals = random.normal(size=(300, 12))
    signals[:, -1] += 5  # only the last step shows which way they run
    columns = {"signal": signals.tolist(), "label": random.choice(["a", "b"], 300).tolist()}
    data, out = write_table(tmp_path / "signals", columns), tmp_path / "out"
    command = ("run", data, *QUICK, "--json", "--publish", "commit", "--fail-on", "tilted")

    whole = toy(*command)
    assert whole.returncode == 3, whole.stderr
    report = json.loads(whole.stdout)
    assert (report["dataset"]["kind"], report["group"]) == ("signal", "reverse")
    assert (report["global"]["verdict"], report["slope"]["verdict"]) == ("strong", "tilted")
    assert [scale["scale_unit"] for scale in report["local"]] == ["steps", "steps"]
    assert [task["label"] for task in report["task"]] == ["label"]

    trimmed = toy(*command, "--trim", 1, "--out", out)
    assert trimmed.returncode == 0, trimmed.stderr
    report = json.loads(trimmed.stdout)
    assert (report["settings"]["trim"], report["slope"]["verdict"]) == (1, "level")
    computed = [line for line in trimmed.stderr.splitlines() if line.endswith("test ...")]
    assert computed == ["signals: slope test ..."]

    page, card = (out / "report.html").read_text(), (data / "README.md").read_text()
    for text in (page, card):
        assert "Strong bias in which way the signals run." in text
        assert f"{report['slope']['rising']:.0%} rise" in text
        assert "Half of the signals rise by chance." in text
        assert "1 steps at each end were left out." in text
        assert "--effort quick --trim 1" in re.sub("</?span>", "", text)
    assert "<h2>Rising signals</h2>" in page
    assert card.startswith(CARD)
    assert "| Slope | Tilted |" in card
    assert "`reverse`, trimmed by `1`" in card

    run = mlflow_client.get_run(report["mlflow_run_id"]).data
    assert (run.tags["kind"], run.tags["slope_verdict"]) == ("signal", "level")
    assert (run.params["trim"], run.metrics["slope_rising"]) == ("1", report["slope"]["rising"])


def given(sample, options, progress, *labels) -> str:
    """A result that changes with all that a step is given."""
    values = [(label.name, label.values.tolist()) for label in labels]
    return digest(sample.fingerprint, replace(options, device=None), values)


class Echo(GlobalTest):
    def run(self, audit):
        audit.units = 0
        return [audit.run(self, given, *audit.described.labels)]


OTHER_VALUES = {
    "rows": 30,
    "seed": 1,
    "labels": ["gap"],
    "unit": "batch",
    "by": "family",
    "columns": ["positions=moved"],
    "coordinates": "fractional",
    "atoms": "species=C,N,O",
    "side": 16,
    "group": "o3",
    "effort": "quick",
    "origin": "stored",
    "ordered": True,
    "protocol": "paper",
    "scorer": "transformer",
}
# The first four choose targets, whose content is in the keys. The others reach no step of a local
# audit, or decide only where it runs.
NOT_TRIED = {"config", "split", "revision", "against", "max_download", "tests", "device"}


@pytest.fixture
def is_stale(servers, tmp_path):
    """Whether a change of this setting is answered with the result from before the change."""
    data = write_molecules(tmp_path / "keyed", rows=40)
    columns = pq.read_table(data / "data").to_pydict()
    moved = (np.array(columns["positions"]) + 1).tolist()
    write_table(
        data,
        columns
        | {"moved": moved, "cell": [(20 * np.eye(3)).tolist()] * 40, "batch": np.arange(40) // 2},
    )
    pictures = np.random.default_rng(0).random((40, 20, 20)).tolist()
    sources = {"side": write_table(tmp_path / "pictures", {"image": pictures})}

    def result(name, **changes):
        settings = Settings(tests=[], **changes)
        [target] = resolve(str(sources.get(name, data)), settings.data_options())
        return run_tests(Job(target, settings, tmp_path / "home"), first=[Echo()]).results

    with temporary_settings({PREFECT_API_URL: f"{servers.prefect}/api"}):
        yield lambda name: result(name) == result(name, **{name: OTHER_VALUES[name]})


def test_every_setting_that_changes_a_result_changes_its_key(is_stale):
    assert OTHER_VALUES.keys() | NOT_TRIED == SETTINGS.keys(), "give the new setting another value"
    assert [name for name in OTHER_VALUES if is_stale(name)] == []


def test_a_setting_that_is_left_out_of_the_key_is_caught(is_stale, monkeypatch):
    monkeypatch.setattr(running, "keyed", lambda options: replace(options, effort="quick"))
    assert is_stale("effort")
