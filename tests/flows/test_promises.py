"""The promises of tests/promises that only a whole command can show."""

import hashlib
import json
import shutil
import signal

import prefect
import pytest

from ..promises import release
from ..promises.compatibility import key_paths, lost
from .helpers import GLOBAL_ONLY, deaf_address, write_molecules

EXIT_CODES = release.INTERFACE["exit_codes"]


def names_in(run, client):
    held = {"params": run.data.params, "metrics": run.data.metrics, "tags": run.data.tags}
    return held | {"artifacts": [file.path for file in client.list_artifacts(run.info.run_id)]}


def folder_of(watch, hub):
    """The name that release 0.1.0 gives the watch's folder when the Hub has this address."""
    purpose = (release.FOLDER / "watch" / watch["folder"] / "purpose.txt").read_text().strip()
    then, now = (
        hashlib.sha256(purpose.replace(release.HUB, url).encode()).hexdigest()[:12]
        for url in (release.HUB, hub.url)
    )
    assert then == watch["folder"]
    return now


@pytest.mark.parametrize("audit", ["molecules", "trial"])
def test_an_old_command_still_writes_every_key_and_name(audit, symaudit, hub, mlflow_client):
    release.copy_datasets(hub)
    old_report, old_run = release.report_json(audit), release.mlflow_run(audit)
    report = symaudit(*old_run["command"].split(), "--json").report
    assert key_paths(old_report) - key_paths(report) == set()
    # By default all tests run, and later ones follow those of that release.
    tests = report["settings"]["tests"][: len(old_report["settings"]["tests"])]
    assert lost(old_report["settings"], report["settings"] | {"tests": tests}) == []
    # Otherwise no old report could be published, and every watch would audit everything again.
    assert report["dataset"]["fingerprint"] == old_report["dataset"]["fingerprint"]

    run = mlflow_client.get_run(report["mlflow_run_id"])
    nested = mlflow_client.search_runs(
        [run.info.experiment_id], f"tags.mlflow.parentRunId = '{run.info.run_id}'"
    )
    runs = {each.info.run_name: each for each in (run, *nested)}
    for old in (old_run, *old_run["nested"]):
        for kind, names in names_in(runs[old["name"]], mlflow_client).items():
            # Whether there is anything to say under these two depends on the verdicts.
            assert set(old[kind]) - {"preserved", "detectable"} <= set(names), kind


def test_an_old_run_is_published_by_its_id(symaudit, hub, mlflow_client, tmp_path):
    release.copy_datasets(hub)
    experiment = mlflow_client.create_experiment("of release 0.1.0", tmp_path.as_uri())
    run_id = release.log_run(mlflow_client, experiment, "trial")

    assert symaudit("publish", run_id, "--mode", "commit").code == EXIT_CODES["done"]
    assert b"symaudit trial lab/molecules" in hub.read("lab/molecules", "README.md")


@pytest.mark.parametrize("watch", release.WATCHES, ids=lambda watch: watch["folder"])
def test_an_old_watch_command_finds_its_folder(watch, symaudit, hub, home):
    folder = home / "watch" / folder_of(watch, hub)
    shutil.rmtree(folder, ignore_errors=True)
    assert symaudit(*watch["command"].split()).code == EXIT_CODES["done"]
    assert folder.is_dir()


def test_an_old_record_spares_its_dataset_until_the_data_changes(symaudit, hub, home):
    watch, dataset = release.watch_with_a_record(), release.copy_datasets(hub)
    folder = home / "watch" / folder_of(watch, hub)
    shutil.copytree(release.FOLDER / "watch" / watch["folder"], folder, dirs_exist_ok=True)
    record = folder / "lab" / "molecules.json"
    audited = json.loads(record.read_bytes())["splits"]
    command = [*watch["command"].split(), "--json"]

    spared = symaudit(*command)
    assert (spared.code, spared.reports) == (EXIT_CODES["done"], [])
    assert lost(audited, json.loads(record.read_bytes())["splits"]) == []

    _, *rows = (dataset / "train.jsonl").read_text().splitlines(keepends=True)
    (dataset / "train.jsonl").write_text("".join(rows))
    assert symaudit(*command).report["dataset"]["source"] == "lab/molecules"


@pytest.mark.parametrize("watch", release.WATCHES, ids=lambda watch: watch["deployment"]["name"])
def test_cron_replaces_its_old_deployment_instead_of_adding_one(
    watch, symaudit, hub, servers, monkeypatch
):
    served = []
    monkeypatch.setenv("PREFECT_API_URL", f"{servers.prefect}/api")
    monkeypatch.setattr(prefect, "serve", lambda deployment, **_: served.append(deployment.name))
    assert symaudit(*watch["command"].split(), "--cron", "0 0 1 1 *").code == EXIT_CODES["done"]
    assert served == [watch["deployment"]["name"]]


def test_the_exit_codes(symaudit, hub, monkeypatch):
    write_molecules(hub.root / "lab" / "gated", rows=100)
    command, answer = ("run", "lab/gated", *GLOBAL_ONLY), hub.handle

    def interrupt(request):
        hub.handle = answer
        signal.raise_signal(signal.SIGINT)
        return answer(request)

    codes = {
        "done": symaudit(*command).code,
        "fail-on met": symaudit(*command, "--fail-on", "weak").code,
        "bad input": symaudit(*command, "--rows", "0").code,
    }
    hub.handle = interrupt
    # A process that starts in the background ignores Ctrl-C.
    on_sigint = signal.signal(signal.SIGINT, signal.default_int_handler)
    codes["interrupted"] = symaudit(*command).code
    signal.signal(signal.SIGINT, on_sigint)
    with deaf_address() as address:
        monkeypatch.setenv("PREFECT_API_URL", f"http://{address}/api")
        codes["failure"] = symaudit(*command).code
    assert codes == EXIT_CODES
