"""The reports, MLflow runs, cards and watch records of release 0.1.0 open whole."""

import json
import re
import shutil

import pytest
from huggingface_hub import constants

from symaudit.flows import Settings
from symaudit.tasks.publishing import publish
from symaudit.tasks.report import Report
from symaudit.tasks.tracking.fields import metrics, parameters, tags
from symaudit.tasks.watching.memory import Memory

from . import release
from .compatibility import lost

ON_THE_CARD = ("molecules", "atom_order")


def stored_report(audit):
    return Report.read(release.report_path(audit))


def entries(card):
    """The data in a card's section, by group."""
    runs = map(json.loads, re.findall(rb"<!-- symaudit:data (.*?) -->", card))
    return {run["group"]: run for run in runs}


def linked_files(card):
    return set(re.findall(r"(\.symaudit/[^)]+)\)", card.decode()))


def memory_of(watch, home, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", release.HUB)
    given = watch["deployment"]["parameters"]
    allowed = [name.lower() for name in given.get("allow_namespaces", [])]
    return Memory.of_watch(home, Settings(**given["settings"]), given.get("publish"), allowed)


@pytest.mark.parametrize("audit", release.AUDITS)
def test_a_report_loses_nothing_when_read_and_written_again(audit, tmp_path):
    report = stored_report(audit)
    report.write(tmp_path / "report.json")
    for text in (report.to_json(), (tmp_path / "report.json").read_bytes()):
        assert lost(release.report_json(audit), json.loads(text)) == []


@pytest.mark.parametrize("audit", release.AUDITS)
def test_a_report_is_logged_under_the_names_and_with_the_values_of_its_old_run(audit):
    old, report = release.mlflow_run(audit), stored_report(audit)
    histories = {}
    for name, value, step in metrics(report):
        histories.setdefault(name, {})[step] = value
    own_tags = {name: text for name, text in old["tags"].items() if not name.startswith("mlflow.")}
    assert lost(old["metrics"], histories) == []
    assert lost(old["params"], parameters(report)) == []
    assert lost(own_tags, tags(report)) == []


@pytest.mark.parametrize("audit", ON_THE_CARD)
def test_a_card_is_known_to_hold_its_results(audit, hub):
    release.copy_datasets(hub)
    assert publish(stored_report(audit), "commit").outcome == "unchanged"


def test_a_new_result_keeps_the_old_entries_and_their_files(hub):
    folder = release.copy_datasets(hub)
    before = (folder / "README.md").read_bytes()
    assert publish(stored_report("trial"), "commit").outcome == "committed"

    after = hub.read("lab/molecules", "README.md")
    assert entries(after).keys() - {"o3"} == entries(before).keys() == {"so3", "permutation"}
    assert lost(entries(before), entries(after)) == []
    assert set() < linked_files(before) < linked_files(after)
    for path in linked_files(before):
        assert hub.read("lab/molecules", path) == (folder / path).read_bytes()


def test_retracting_the_old_entries_leaves_what_the_owner_wrote(hub):
    folder = release.copy_datasets(hub)
    for audit in ON_THE_CARD:
        publish(stored_report(audit), "commit", remove=True)
    card = hub.read("lab/molecules", "README.md")
    assert card.endswith(b"Written by the owner.\n")
    assert (folder / "README.md").read_bytes().startswith(card)
    assert set(hub.repos.get("lab/molecules").at("main").files) == {"README.md", "train.jsonl"}


@pytest.mark.parametrize("watch", release.WATCHES, ids=lambda watch: watch["folder"])
def test_a_watch_keeps_its_folder(watch, tmp_path, monkeypatch):
    assert memory_of(watch, tmp_path, monkeypatch).folder == tmp_path / "watch" / watch["folder"]


def test_a_watch_record_loses_nothing_when_read_and_written_again(tmp_path, monkeypatch):
    shutil.copytree(release.FOLDER / "watch", tmp_path / "watch")
    [path] = tmp_path.glob("watch/*/lab/molecules.json")
    old = json.loads(path.read_bytes())
    memory = memory_of(release.watch_with_a_record(), tmp_path, monkeypatch)
    memory.write(memory.read("lab/molecules"))
    # These two say who wrote the record last.
    del old["updated"], old["version"]
    assert lost(old, json.loads(path.read_bytes())) == []
