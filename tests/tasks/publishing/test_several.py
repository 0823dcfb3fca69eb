"""Several results in one commit, and what a pull request says of a verdict that changes."""

import pytest
from huggingface_hub import HfApi

from symaudit.symmetry.errors import InputError
from symaudit.tasks.loading import DataOptions, resolve
from symaudit.tasks.publishing import off_main, publish

from ...reports import report, task, whole

NONE = whole(0.5, "none", 0.4)
CHANGE = 'Whole molecules: was "No bias detected", m = 0.500 (0.490 to 0.510); is now "Strong bias"'


def said(remote, number):
    events = HfApi().get_discussion_details(remote.source, number, repo_type="dataset").events
    return [event.content for event in events if event.type == "comment"]


@pytest.mark.parametrize("mode", ["pr", "commit"])
def test_several_results_take_one_commit_and_so_does_retracting_them(remote, mode):
    reports = [remote.report(group=group) for group in ("so3", "o3", "so2-z")]
    publish(reports, mode)
    revision = "refs/pr/1" if mode == "pr" else "main"
    assert (remote.commits(), remote.groups(revision)) == (1, ["o3", "so2-z", "so3"])
    assert set(remote.hidden_files(revision)) == remote.linked_files(revision)
    assert publish(reports, mode).outcome == "unchanged"
    publish(reports[1:], mode, remove=True)
    assert (remote.commits(), remote.groups(revision)) == (2, ["so3"])
    assert len(remote.hidden_files(revision)) == 2


def test_one_stale_result_stops_them_all(local):
    stale = report(dataset=vars(local.target) | {"fingerprint": "0" * 64}, group="o3")
    with pytest.raises(InputError, match="has changed since"):
        publish([local.report(), stale])
    assert local.readme.read_bytes() == local.card


def test_a_new_pull_request_says_what_the_verdict_was(remote):
    publish(remote.report(global_=NONE), "commit")
    publish(remote.report(task=[task(t=3.0, verdict="informative", p_value=1e-9)]), "pr")
    [description] = said(remote, 1)
    assert CHANGE in description
    assert 'Label `cv`: was "No pose signal detected' in description
    assert "Patches" not in description


def test_an_open_pull_request_is_told_once_even_if_the_commit_fails_at_first(remote):
    publish(remote.report(global_=NONE), "pr")
    publish(remote.report(global_=whole(0.51, "none", 0.3)), "pr")
    assert len(said(remote, 1)) == 1
    remote.hub.fail("/commit/", status=503, times=1)
    publish(remote.report(), "pr")
    [description, comment] = said(remote, 1)
    assert "What changed" not in description
    assert 'was "No bias detected", m = 0.510 (0.500 to 0.520); is now "Strong bias"' in comment


def test_an_open_pull_request_is_told_of_a_new_result(remote):
    publish(remote.report(global_=NONE, local=[]), "pr")
    publish(remote.report(group="o3"), "pr")
    assert "Of the 2 audits, a bias was found in 1 and no bias" in said(remote, 1)[-1]


@pytest.mark.parametrize("where", ["local", "remote"])
def test_a_split_that_has_changed_or_gone_no_longer_speaks_for_the_dataset(where, request):
    dataset = request.getfixturevalue(where)
    rows = (dataset.folder / "rows.csv").rename(dataset.folder / "train.csv").read_text()
    for split in ("validation", "test"):
        (dataset.folder / f"{split}.csv").write_text(rows)

    def card_after(split, **fields):
        targets = resolve(dataset.source, DataOptions(split=split))
        publish([report(dataset=vars(target), **fields) for target in targets], "commit")
        return (dataset.readme.read_bytes() if where == "local" else dataset.read()).decode()

    assert "In each of the 3 splits audited: Strong" in card_after("all")
    (dataset.folder / "validation.csv").unlink()
    (dataset.folder / "test.csv").write_text(rows + rows.partition("\n")[2])
    card = card_after("train")
    assert ("In the `train` split: Strong" in card, card.count("Out of date; was: ")) == (True, 2)
    assert card_after("train") == card
    assert card_after("test").count("Out of date; was: ") == 1


def test_the_splits_of_an_old_revision_share_one_reading_of_the_history(remote):
    rows = (remote.folder / "rows.csv").rename(remote.folder / "train.csv").read_text()
    for split in ("validation", "test"):
        (remote.folder / f"{split}.csv").write_text(rows)
    _, *moved = splits = resolve(remote.source, DataOptions(split="all"))
    for target in moved:
        (remote.folder / f"{target.split}.csv").write_text(rows + rows.partition("\n")[2])
    assert off_main(splits) == dict.fromkeys(moved, "earlier")
    assert sum("/commits/" in entry.path for entry in remote.hub.log) == 1
