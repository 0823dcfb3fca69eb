from concurrent.futures import ThreadPoolExecutor

import pytest
from huggingface_hub import CommitOperationAdd

from symaudit.tasks.card import read_entries
from symaudit.tasks.publishing import check_can_publish, publish
from symaudit.tasks.publishing.changes import Edit
from symaudit.tasks.publishing.proposal import Proposal
from symaudit.tasks.publishing.repository import Repository
from symaudit.tasks.runtime.errors import HubUnavailableError

from ...reports import whole

FIRST = "refs/pr/1"


def accuracies(card):
    return {key.group: entry.combined().global_.m for key, entry in read_entries(card).items()}


@pytest.mark.parametrize("token", ["stub-write", "stub-read"])
def test_one_pull_request_gathers_every_result(remote, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    check_can_publish(remote.target, "pr")
    reports = [remote.report(), remote.report(), remote.report(group="o3")]
    done = [publish(each, "pr") for each in (*reports, remote.report(global_=whole(0.8)))]
    assert [each.outcome for each in done] == ["opened", "unchanged", "updated", "updated"]
    assert {each.pr_url for each in done} == {f"{remote.hub.url}/datasets/owner/set/discussions/1"}
    assert (remote.commits(), remote.pulls(), remote.read()) == (3, ["open"], remote.card)

    remote.owner("merge_pull_request", 1)
    assert accuracies(remote.read()) == {"so3": 0.8, "o3": 0.93}
    assert len(remote.hidden_files()) == 4
    assert publish(remote.report(group="o3"), "pr").outcome == "unchanged"
    assert publish(remote.report(), "pr", unattended=True).outcome == "opened"


def test_our_pull_request_is_found_among_the_users_own_and_under_another_title(remote):
    remote.hub.page_size = 1
    remote.owner_commits(b"# Mine", create_pr=True)
    assert publish(remote.report(), "pr").pr_url.endswith("/2")
    remote.hub.repos.get(remote.source).pulls[1].title = "Renamed"
    remote.owner_commits(b"# Mine too", create_pr=True)
    assert publish(remote.report(group="o3"), "pr").pr_url.endswith("/2")
    assert (remote.read(FIRST), len(remote.pulls())) == (b"# Mine", 3)


def test_a_closed_pull_request_stops_the_schedule_but_not_a_person(remote):
    publish(remote.report(), "pr")
    remote.owner("change_discussion_status", 1, "closed")
    remote.write_rows(2)
    remote.target = remote.resolve()
    declined = publish(remote.report(), "pr", unattended=True)
    assert (declined.outcome, declined.pr_url, remote.pulls()) == ("declined", None, ["closed"])
    assert publish(remote.report(), "pr").outcome == "opened"
    assert publish(remote.report(group="o3"), "pr", unattended=True).outcome == "updated"


def test_a_pull_request_closed_just_before_our_update_stays_closed(remote):
    publish(remote.report(), "pr")
    remote.once("/commit/", before=lambda: remote.owner("change_discussion_status", 1, "closed"))
    assert publish(remote.report(group="o3"), "pr", unattended=True).outcome == "declined"
    assert remote.pulls() == ["closed"]


def test_a_pull_request_merged_just_before_our_update_is_followed_by_a_new_one(remote):
    publish(remote.report(), "pr")
    remote.once("/commit/", before=lambda: remote.owner("merge_pull_request", 1))
    assert publish(remote.report(group="o3"), "pr").outcome == "opened"
    assert (remote.pulls(), remote.groups("refs/pr/2")) == (["merged", "open"], ["o3", "so3"])


def test_an_edit_elsewhere_in_the_main_card_is_left_to_the_merge(remote):
    publish(remote.report(), "pr")
    remote.readme.write_bytes(remote.card.replace(b"mit", b"apache-2.0"))
    assert publish(remote.report(group="o3"), "pr").outcome == "updated"
    assert remote.read(FIRST).startswith(remote.card)
    remote.owner("merge_pull_request", 1)
    assert remote.read().startswith(remote.readme.read_bytes())
    assert remote.groups() == ["o3", "so3"]


@pytest.mark.parametrize("killed_at", [None, "/comment", "/status"])
def test_a_pull_request_that_conflicts_is_replaced_with_all_that_it_held(remote, killed_at):
    publish(remote.report(), "pr")
    remote.edit_card()
    if killed_at:
        remote.hub.fail(killed_at, status=503, times=6)
        with pytest.raises(HubUnavailableError):
            publish(remote.report(group="o3"), "pr", unattended=True)
    assert publish(remote.report(group="o3"), "pr", unattended=True).pr_url.endswith("/2")
    assert remote.pulls() == ["closed", "open"]
    remote.owner("merge_pull_request", 2)
    assert remote.read().startswith(remote.readme.read_bytes())
    assert (remote.groups(), len(remote.hidden_files())) == (["o3", "so3"], 4)


def test_a_pull_request_onto_which_the_first_release_copied_text_is_replaced(remote):
    publish(remote.report(), "pr")
    remote.owner_commits(remote.card.replace(b"mit", b"secret"))
    summary = f"Update the result (symaudit), based on the card at {remote.repo.at('main').sha}"
    copied = [CommitOperationAdd("README.md", remote.read(FIRST).replace(b": mit", b": secret"))]
    remote.owner("create_commit", copied, commit_message=summary, revision=FIRST)
    remote.owner_commits(remote.card)
    assert publish(remote.report(), "pr").outcome == "opened"
    remote.owner("merge_pull_request", 2)
    assert (remote.pulls(), b"secret" in remote.read()) == (["closed", "merged"], False)


def test_an_edit_pushed_to_our_pull_request_survives(remote):
    publish(remote.report(), "pr")
    remote.owner_commits(remote.read(FIRST) + b"\r\n\r\nA remark.", revision=FIRST)
    publish(remote.report(global_=whole(0.8)), "pr")
    assert remote.read(FIRST).endswith(b"A remark.")
    publish(remote.report(), "pr", remove=True)
    assert (remote.groups(FIRST), remote.pulls()) == ([], ["open"])
    assert remote.read(FIRST).endswith(b"A remark.")


def test_entries_that_change_on_the_main_card_meanwhile_are_never_reverted(remote):
    publish(remote.report(group="so2-z"), "commit")
    publish(remote.report(), "pr")
    publish(remote.report(group="so2-z"), "commit", remove=True)
    publish(remote.report(group="o3", global_=whole(0.6)), "commit")
    publish(remote.report(global_=whole(0.8)), "pr")
    assert accuracies(remote.proposed()) == {"so3": 0.8, "o3": 0.6}
    publish(remote.report(group="o3", global_=whole(0.7)), "commit")
    publish(remote.report(global_=whole(0.9)), "pr")
    assert accuracies(remote.proposed()) == {"so3": 0.9, "o3": 0.7}


def test_removing_all_that_we_proposed_withdraws_the_pull_request(remote):
    for group in ("so3", "o3"):
        publish(remote.report(group=group), "pr")
    assert publish(remote.report(), "pr", remove=True).outcome == "updated"
    assert (remote.groups(FIRST), len(remote.hidden_files(FIRST))) == (["o3"], 2)
    assert publish(remote.report(group="o3"), "pr", remove=True).outcome == "withdrawn"
    assert remote.pulls() == ["closed"]
    assert publish(remote.report(), "pr", unattended=True).outcome == "opened"


def test_a_merged_entry_is_retracted_by_a_pull_request(remote):
    publish(remote.report(), "commit")
    assert publish(remote.report(), "pr", remove=True).outcome == "opened"
    assert publish(remote.report(), "pr", remove=True).outcome == "unchanged"
    remote.owner("merge_pull_request", 1)
    assert (remote.read(), remote.hidden_files()) == (remote.card, [])


def test_publishers_on_one_machine_take_turns(remote):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda group: publish(remote.report(group=group)), ["so3", "so3", "o3"]))
    assert (remote.pulls(), remote.commits(), remote.groups(FIRST)) == (["open"], 2, ["o3", "so3"])


@pytest.mark.parametrize("other_group", ["so3", "o3"])
def test_two_machines_that_both_open_one_end_with_one_open(remote, other_group):
    def other_machine():
        repository = Repository(remote.source)
        edit = Edit([remote.report(group=other_group)], files_url=repository.files_url)
        proposal = Proposal(repository, edit, unattended=True)
        while not proposal.advance():
            pass

    remote.once("/commit/", before=other_machine)
    assert publish(remote.report(), "pr", unattended=True).pr_url.endswith("/1")
    assert remote.pulls() == ["open", "closed"]
    assert remote.groups(FIRST) == sorted({"so3", other_group})
    remote.owner("merge_pull_request", 1)
    assert publish(remote.report(group="so2-x"), "pr", unattended=True).outcome == "opened"
