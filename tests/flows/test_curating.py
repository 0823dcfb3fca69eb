"""Whole datasets, a collection, and being told of a change."""

import json

import httpx
import pyarrow as pa
import pyarrow.parquet as pq

from symaudit.tasks.card import read_entries

from .helpers import GLOBAL_ONLY, wait_for, write_molecules, write_table

EVERYTHING = [*GLOBAL_ONLY, "--config", "all", "--split", "all", "--json"]


def write_splits(folder, aligned=True):
    """The configs a and b, of which only a's train split can be `aligned`; and one of text."""
    card = "".join(f"- config_name: {n}\n  data_dir: {n}\n" for n in ("a", "b", "notes"))
    for place in ("a/train", "a/test", "b/train"):
        made = write_molecules(folder.parents[2] / place, aligned=aligned and place == "a/train")
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (made / "data" / "train.parquet").replace(folder / f"{place}.parquet")
    (folder / "notes").mkdir(exist_ok=True)
    pq.write_table(pa.table({"text": ["Words."]}), folder / "notes" / "train.parquet")
    (folder / "README.md").write_text(f"---\nconfigs:\n{card}---\n")
    return folder


def commits(hub):
    return sum("/commit/" in entry.path for entry in hub.log)


def places(card):
    return {f"{key.config}/{key.split}" for key in read_entries(card)}


def test_a_whole_dataset_takes_one_commit_even_if_a_split_fails(symaudit, hub, tmp_path):
    folder = write_splits(hub.root / "owner" / "splits")
    (folder / "b" / "test.parquet").write_bytes(b"cut off")
    done = symaudit("run", "owner/splits", *EVERYTHING, "--publish", "pr", "--out", tmp_path)
    assert (done.code, len(done.reports), commits(hub)) == (2, 3, 1)
    assert "owner/splits b test: " in done.error
    card = hub.read("owner/splits", "README.md", "refs/pr/1")
    assert places(card) == {"a/train", "a/test", "b/train"}
    assert b"| `b` | `test` | Not audited" in card
    assert b"| `notes` | all | Not audited" in card
    assert {path.read_bytes() for path in tmp_path.glob("*/card.md")} == {card}

    earlier = done.reports[0] | {"created": "2000", "global": None}
    (tmp_path / "report.json").write_text(json.dumps(earlier))
    assert symaudit("publish", tmp_path, "--mode", "commit").code == 0
    assert (hub.read("owner/splits", "README.md"), commits(hub)) == (card, 2)


def test_a_pass_tells_of_a_change_once(symaudit, hub, servers, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "curated")
    folder = write_splits(hub.root / "owner" / "splits", aligned=False)
    write_table(hub.root / "owner" / "prose", {"sentence": ["Words."]})
    gates = ["--fail-on", "changed", "--fail-on", "informative"]
    assert "needs the task test" in symaudit("watch", *EVERYTHING, *gates).error
    command = ["watch", *EVERYTHING, "--publish", "pr", "--fail-on", "changed"]
    first = symaudit(*command)
    assert (first.code, len(first.reports), commits(hub)) == (0, 3, 1)
    before = first.reports[0]["dataset"]["revision"]

    write_splits(folder)
    hub.fail("/commit/", status=403, times=1)
    second = symaudit(*command)
    assert (second.code, len(second.reports)) == (3, 1)
    assert "--fail-on changed is met by owner/splits a." in second.err
    assert "The token may not" in second.err
    third = symaudit(*command)
    assert (third.code, len(third.reports), commits(hub)) == (0, 1, 3)

    api = httpx.Client(base_url=f"{servers.prefect}/api", timeout=60)
    changes = {"event": {"name": ["symaudit.verdict.changed"]}}
    changes["resource"] = {"labels": {"symaudit.source": "owner/splits"}}
    [event] = wait_for(
        lambda: api.post("/events/filter", json={"filter": changes}).json()["events"], "the event"
    )
    told = event["payload"]
    assert (told["previous"]["verdict"], told["verdict"]) == ("none", "strong")
    newest = {"artifacts": {"key": {"any_": ["symaudit-pass"]}}, "sort": "CREATED_DESC", "limit": 3}
    tallies = api.post("/artifacts/filter", json=newest).json()
    retried, changed, start = (each["data"] for each in tallies)
    assert retried.startswith("2 listed: 1 audited, 1 unchanged.")
    assert "| owner/splits a | changed | was none" in changed
    assert "| owner/prose | skipped | owner/prose has no positions" in start

    # An audit of the earlier revision is history, and no second change.
    old = symaudit("run", "owner/splits", *GLOBAL_ONLY, "--config", "a", "--revision", before)
    assert (old.code, "changed" in old.out) == (0, False)

    # The card's own command names a commit that is no longer the newest, but whose data is.
    (folder / "README.md").write_text((folder / "README.md").read_text() + "More words.")
    pinned = ["--config", "a", "--revision", third.report["dataset"]["revision"], "--json"]
    repeated = symaudit("run", "owner/splits", *GLOBAL_ONLY, *pinned).report

    # As on another machine, which has only MLflow.
    monkeypatch.setenv("SYMAUDIT_HOME", str(tmp_path))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", servers.mlflow)
    overview = symaudit("overview", "--json", "--out", tmp_path / "site")
    assert [(line["config"], line["split"], line["changed"]) for line in overview.reports] == [
        ("a", "train", True),
        ("a", "test", False),
        ("b", "train", False),
    ]
    assert overview.reports[0]["previous"]["revision"] == before
    assert overview.reports[0]["mlflow_run_id"] == repeated["mlflow_run_id"]
    assert "owner/prose has no positions" in overview.err
    assert len(list(tmp_path.glob("site/reports/*.html"))) == 3


def test_a_pass_fails_on_a_grade_among_its_own_audits(symaudit, hub):
    write_molecules(hub.root / "graded" / "aligned", rows=100)
    command = ("watch", "--author", "graded", *GLOBAL_ONLY, "--fail-on", "moderate")
    assert [symaudit(*command).code for _ in range(2)] == [3, 0]
