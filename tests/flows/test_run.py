"""`symaudit run`: its outputs, its cache and its refusals."""

import functools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from prefect import Flow
from prefect.settings import PREFECT_API_URL, temporary_settings

from symaudit import flows
from symaudit.tasks.delivering.planning import plan
from symaudit.tasks.measuring import cache

from .helpers import (
    ALL_TESTS,
    CARD,
    GLOBAL_ONLY,
    SYMAUDIT,
    THREE_TESTS,
    prefect_runs,
    result_of,
    wait_for,
    write_molecules,
    write_table,
)

REPORT_KEYS = {
    *("format", "version", "group", "settings", "created", "device", "cached", "mlflow_run_id"),
    *("pr_url", "dataset", "global", "local", "task", "diagnosis", "advice", "warnings"),
}


def imported_by(*arguments):
    """The finished command, and the top-level packages that it imported."""
    command = [sys.executable, "-X", "importtime", *SYMAUDIT, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = done.stderr.splitlines()
    imports = [line for line in lines if line.startswith("import time:")]
    done.stderr = "\n".join(line for line in lines if not line.startswith("import time:"))
    return done, {line.rpartition("|")[2].strip().split(".")[0] for line in imports}


def test_help_imports_nothing_heavy():
    done, packages = imported_by("run", "--help")
    assert "--fail-on" in done.stdout
    assert "symaudit" in packages
    assert not packages & {"torch", "numpy", "prefect", "mlflow", "datasets", "pydantic", "rich"}


def test_an_audit_writes_its_files_and_leaves_the_dataset_alone(symaudit, tmp_path):
    data, out = write_molecules(tmp_path / "lab" / "whole"), tmp_path / "out"
    done = symaudit("run", data, *ALL_TESTS, "--json", "--out", out)

    report = done.report
    assert report.keys() >= REPORT_KEYS
    assert (report["group"], report["device"]) == ("so3", "cpu")
    assert "so3" in report["diagnosis"]["broken"]
    assert report["global"]["verdict"] == "strong"
    assert [entry["class"] for entry in report["global"]["per_class"]] == ["acid", "base"]
    assert report["local"]
    assert [(task["label"], task["kind"]) for task in report["task"]] == [("family", "class")]
    assert "positions=positions" in done.err
    assert json.loads((out / "report.json").read_text()) == report
    assert "<html" in (out / "report.html").read_text()
    assert (out / "card.md").read_text().startswith(CARD)
    assert "## Symmetry bias" in (out / "card.md").read_text()
    assert sorted(path.name for path in data.iterdir()) == ["README.md", "data"]
    assert (data / "README.md").read_text() == CARD


def test_the_cache_recomputes_just_what_a_change_touches(symaudit, tmp_path):
    data = write_molecules(tmp_path / "cached")

    def audit(*options, source=data):
        done = symaudit("run", source, *THREE_TESTS, "--label", "energy", "--json", *options)
        assert done.report["cached"] == (not done.computed)
        return done

    first = audit()
    assert first.computed == ["global test", "local test", "task test for energy"]

    (data / "README.md").write_text(f"{CARD}\nAn edit.\n")
    again = audit()
    assert again.computed == []
    assert "reading rows" not in again.err
    assert result_of(again.report) == result_of(first.report)

    assert audit("--group", "so3", "--device", "cpu").computed == []
    assert audit(source=shutil.copytree(data, tmp_path / "moved")).computed == []
    assert audit("--label", "gap").computed == ["task test for gap"]
    assert audit("--ordered").computed == ["global test"]
    assert audit("--tests", "task", "--seed", 1).computed == ["task test for energy"]

    afresh = audit("--no-cache")
    assert afresh.computed == first.computed
    assert result_of(afresh.report) == result_of(first.report)

    write_molecules(data, version=1)
    assert audit("--tests", "task").computed == ["task test for energy"]


def test_a_damaged_cache_file_is_computed_again(symaudit, home, tmp_path):
    command = ("run", write_molecules(tmp_path / "damaged"), *GLOBAL_ONLY, "--json")
    before = set(home.glob("cache/*"))
    first = symaudit(*command)
    for file in set(home.glob("cache/*")) - before:
        file.write_bytes(file.read_bytes()[:100])
    second = symaudit(*command)
    assert second.computed == ["global test"]
    assert result_of(second.report) == result_of(first.report)


def test_a_cached_run_is_quiet_imports_no_torch_and_shows_in_the_ui(symaudit, servers, tmp_path):
    command = ("run", write_molecules(tmp_path / "lab" / "whole"), *ALL_TESTS)
    assert symaudit(*command).code == 0
    done, packages = imported_by(*command)

    assert done.returncode == 0
    assert "prefect" in packages
    assert not packages & {"torch", "e3nn", "mlflow", "scipy", "pandas", "pyarrow", "fastapi"}
    assert len(done.stderr.splitlines()) == 1
    assert done.stderr.startswith("whole: 200 of 200 rows")
    assert done.stdout.startswith("whole: ")
    assert done.stdout.splitlines()[2] == "  audited  so3, all 200 rows (cached)"
    [page] = [line[11:] for line in done.stdout.splitlines() if line.startswith("  report ")]
    assert Path(page).is_file()

    [flow_run] = prefect_runs(servers, "flow_runs", limit=1)
    assert (flow_run["name"], flow_run["state_name"]) == ("whole: audit", "Completed")

    def cached_tasks():
        runs = prefect_runs(servers, "task_runs", flow_runs={"id": {"any_": [flow_run["id"]]}})
        return {run["name"] for run in runs if run["state_name"] == "Cached"}

    tests = {
        f"whole: {it}" for it in ("global test", "local test", "task test for family", "diagnosis")
    }
    wait_for(lambda: cached_tasks() >= tests, "the cached task runs", 60)


@pytest.mark.parametrize(
    "file", ["symmetry/groups/__init__.py", "tasks/measuring/audit.py", "tasks/audits/global_.py"]
)
def test_changed_code_is_not_answered_from_the_cache(symaudit, tmp_path, monkeypatch, file):
    command = ("run", write_molecules(tmp_path / "recoded"), *GLOBAL_ONLY, "--json")
    assert symaudit(*command).code == 0
    read = Path.read_text

    def read_edited(path, **options):
        return read(path, **options) + "# an edit\n" * path.as_posix().endswith(file)

    monkeypatch.setattr(Path, "read_text", read_edited)
    # As in a new process, which has not hashed the code yet.
    for name in ("test_code_hash", "shared_code_hash"):
        monkeypatch.setattr(cache, name, functools.cache(getattr(cache, name).__wrapped__))
    assert symaudit(*command).computed == ["global test"]
    assert symaudit(*command).computed == []


def test_one_bad_dataset_does_not_cost_the_others_their_reports(symaudit, tmp_path):
    first, twin = write_molecules(tmp_path / "a" / "set"), write_molecules(tmp_path / "b" / "Set")
    prose = write_table(tmp_path / "prose", {"sentence": ["No geometry here."] * 50})
    out = tmp_path / "out"
    done = symaudit("run", first, prose, *GLOBAL_ONLY, twin, "--json", "--out", out)

    assert done.code == 2
    assert "prose" in done.error
    assert "sentence" in done.error
    assert [report["dataset"]["source"] for report in done.reports] == [str(first), str(twin)]
    assert sorted(path.parent.name for path in out.glob("*/report.json")) == ["Set-2", "set"]


def test_fail_on_exits_with_3_at_that_grade_or_a_stronger_one(symaudit, tmp_path):
    biased = write_molecules(tmp_path / "gated")
    fair = write_molecules(tmp_path / "fair", aligned=False)
    met = symaudit("run", biased, *GLOBAL_ONLY, "--fail-on", "Moderate", "--json")
    assert met.code == 3
    assert met.reports[0]["global"]["verdict"] == "strong"
    assert symaudit("run", fair, *GLOBAL_ONLY, "--fail-on", "weak").code == 0


def test_fail_on_for_a_label_that_was_never_tested_does_not_pass(symaudit, tmp_path):
    data = write_molecules(tmp_path / "unlabelled")
    write_table(data, pq.read_table(data / "data", columns=["positions"]).to_pydict())
    done = symaudit("run", data, *GLOBAL_ONLY, "--tests", "global,task", "--fail-on", "informative")
    assert done.code == 2
    assert "--label" in done.error


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--group", "so4"], "Did you mean 'so3'?"),
        (["--group", "c4"], "c4"),
        (["--tests", "global,lokal"], "Did you mean 'local'?"),
        (["--tests", ","], "No test"),
        (["--rows", "0"], "--rows"),
        (["--rows", "many"], "--rows"),
        (["--max-download", "lots"], "500MB"),
        (["--split", "valid"], "train"),
        (["--label", "enrgy"], "energy"),
        (["--column", "positions=xyz"], "atomic_numbers"),
        (["--device", "cuda:99"], "cpu"),
        (["--publish", "pr"], "commit"),
        (["--fail-on", "informative", "--tests", "global"], "task test"),
        (["--out", __file__], "--out"),
        (["--colour"], "--colour"),
        (["/no/such/folder"], "/no/such/folder"),
    ],
)
def test_bad_input_gets_one_line_before_any_training(symaudit, tmp_path, options, cause):
    done = symaudit("run", write_molecules(tmp_path / "refused"), *options)
    assert (done.code, done.out, done.computed) == (2, "", [])
    assert cause in done.error


def test_a_missing_token_is_refused_before_any_training(symaudit, hub, monkeypatch):
    write_molecules(hub.root / "lab" / "tokenless")
    monkeypatch.delenv("HF_TOKEN")
    done = symaudit("run", "lab/tokenless", "--publish", "pr")
    assert (done.code, done.computed) == (2, [])
    assert "HF_TOKEN" in done.error


def test_the_flow_can_be_called_from_python(home, servers, tmp_path):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from symaudit.flows import Settings, audit

    data = write_molecules(tmp_path / "python")
    with temporary_settings({PREFECT_API_URL: f"{servers.prefect}/api"}):
        [report] = audit(str(data), settings=Settings(tests=["global"], effort="quick"))
    assert report.global_.verdict == "strong"
    assert report.mlflow_run_id


def test_a_run_without_the_global_test_still_warns_of_few_poses(symaudit, tmp_path):
    random = np.random.default_rng(0)
    frames = 2 * random.normal(size=(6, 3)) + 0.01 * random.normal(size=(60, 6, 3))
    columns = {"positions": frames.tolist(), "energy": random.normal(size=60)}
    data = write_table(tmp_path / "frames", columns)
    report = symaudit("run", data, "--tests", "task", "--label", "energy", "--json").report
    assert "few_independent_poses" in [warning["code"] for warning in report["warnings"]]
    assert report["dataset"]["units"] == 1


def test_a_program_may_give_paths_and_sees_the_splits_within_a_file(servers, home, tmp_path):
    random = np.random.default_rng(0)
    np.savez(
        tmp_path / "a.npz", **{f"x_{s}": random.normal(size=(20, 9, 3)) for s in ("train", "test")}
    )
    with temporary_settings({PREFECT_API_URL: f"{servers.prefect}/api"}):
        [report] = flows.audit(
            [tmp_path / "a.npz"], settings=flows.Settings(tests=["global"], effort="quick")
        )
    assert (report.dataset.split, list(report.dataset.other_splits)) == ("train", ["test"])


def test_parameters_show_in_prefect_as_it_would_show_them(tmp_path):
    settings = flows.Settings(labels=["gap"], effort="quick")
    planned = plan([str(write_molecules(tmp_path / "shown"))], settings, None, tmp_path / "out")
    for given in ({"planned": planned, "settings": settings, "dask": None}, {"odd": object()}):
        shown = flows.audit.serialize_parameters(given)
        assert shown == Flow.serialize_parameters(flows.audit, given)
