"""The shift test in an audit: what it compares with, and what reaches a card."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from symaudit.tasks.card import read_entries
from symaudit.tasks.measuring.others import held_out_splits

from .helpers import QUICK, write_molecules

TESTS = [*QUICK, "--tests", "global,shift", "--json"]


def write_split(dataset, split, **how):
    rows = write_molecules(dataset.parents[1] / ".made" / split, **how) / "data" / "train.parquet"
    return rows.rename(dataset / "data" / f"{split}.parquet")


@pytest.fixture
def dataset(tmp_path):
    return write_molecules(tmp_path / "shifts" / "flat", rows=450)


@pytest.mark.parametrize(
    ("own", "others", "chosen"),
    [
        ("train", ["validation", "test", "test_hard"], ["test"]),
        ("train", ["extra", "val"], ["val"]),
        ("train_300K", ["test_300K", "test_600K"], ["test_300K", "test_600K"]),
        ("train", ["extra"], []),
        ("test", ["train", "validation"], []),
    ],
)
def test_the_default_is_the_test_split_else_validation(own, others, chosen):
    assert held_out_splits(own, others) == chosen


def test_a_test_split_is_compared_and_a_changed_one_anew(symaudit, dataset, mlflow_client):
    write_split(dataset, "test", aligned=False)
    done = symaudit("run", dataset, *TESTS, "--fail-on", "shifted", "--out", dataset.parent / "out")
    [report] = done.reports
    assert done.code == 3
    assert [(it["against"], it["verdict"]) for it in report["shift"]] == [("test", "shifted")]
    assert "the model will meet other poses, in the split 'test'" in report["advice"]["action"]
    run = mlflow_client.get_run(report["mlflow_run_id"]).data
    assert (run.tags["shift_verdict"], run.metrics["shift_gap"]) == (
        "shifted",
        report["shift"][0]["gap"],
    )
    assert symaudit("publish", dataset.parent / "out").code == 0
    assert "Other poses than in training" in (dataset / "README.md").read_text()

    write_split(dataset, "test")
    assert "has changed" in symaudit("publish", dataset.parent / "out").error
    assert symaudit("run", dataset, *QUICK, "--tests", "global", "--publish", "commit").code == 0
    assert "Other poses than in training" not in (dataset / "README.md").read_text()
    again = symaudit("run", dataset, *TESTS)
    assert (again.report["shift"][0]["verdict"], again.computed[-1]) == (
        "same",
        "shift test against test",
    )


def test_a_users_own_data_is_compared_and_never_published(symaudit, dataset, tmp_path):
    mine = write_molecules(tmp_path / "secret project", aligned=False) / "data" / "train.parquet"
    table = pq.read_table(mine).select(["positions", "atomic_numbers"])
    pq.write_table(table.rename_columns(["coords", "z"]), mine)
    options = ["--label", "gap", "--column", "positions=positions", "--publish", "commit"]
    report = symaudit("run", dataset, *TESTS, *options, "--against", mine.parents[1]).report
    [shift] = report["shift"]
    assert (shift["against"], shift["outside"], shift["verdict"]) == (
        "secret project",
        True,
        "shifted",
    )
    [entry] = read_entries((dataset / "README.md").read_bytes()).values()
    assert entry.runs[0].shift == []
    assert not any(
        b"secret" in path.read_bytes() for path in dataset.rglob("*.*") if path.is_file()
    )


def test_a_split_that_cannot_be_read_fails_only_an_audit_that_named_it(symaudit, dataset):
    test = write_split(dataset, "test")
    pq.write_table(pq.read_table(test).select(["energy"]), test)
    report = symaudit("run", dataset, *TESTS).report
    assert report["shift"] == []
    assert "not_compared" in [each["code"] for each in report["warnings"]]
    assert "cannot be compared" in symaudit("run", dataset, *TESTS, "--against", "test").error


def test_a_wrong_name_is_refused_before_any_training(symaudit, dataset, tmp_path):
    write_split(dataset, "test")
    np.save(tmp_path / "images.npy", np.random.default_rng(0).random((20, 12, 12)))
    for arguments, message in [
        (["--against", "tset"], "its other splits: test"),
        (["--against", "train"], "is the audited split"),
        (["--against", tmp_path / "images.npy"], "holds image data"),
        (["--against", "test", "--tests", "global"], "needs the shift test"),
    ]:
        done = symaudit("run", dataset, "--no-cache", *arguments)
        assert (done.code, done.computed, message in done.error) == (2, [], True), done.err


def test_a_watch_audits_again_when_only_the_test_split_changes(symaudit, hub):
    dataset = write_molecules(hub.root / "shifts" / "flat", rows=450)

    def verdicts():
        done = symaudit("watch", "--author", "shifts", *TESTS)
        assert done.code == 0, done.err
        return [shift["verdict"] for report in done.reports for shift in report["shift"]]

    write_split(dataset, "test", aligned=False)
    assert verdicts() == ["shifted"]
    (dataset / "README.md").write_text("# A new card\n")
    assert verdicts() == []
    write_split(dataset, "test")
    assert verdicts() == ["same"]
