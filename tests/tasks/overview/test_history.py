"""Which audit is current, what it changed, and how the overview lists it."""

import json
import shutil
import time

from symaudit.tasks.overview import text
from symaudit.tasks.overview.collection import read_collection
from symaudit.tasks.runtime.environment import home
from symaudit.tasks.tracking import store
from symaudit.tasks.tracking.setbacks import Setback, Visit, log_visit
from symaudit.tasks.watching.memory import Memory, Record

from ...promises import release
from ...promises.compatibility import lost
from ...reports import log, trial


def lines():
    return [json.loads(line) for line in text.json_lines(read_collection()).splitlines()]


def latest(client):
    return {run.info.run_id for run in client.search_runs(["1"], "tags.latest = 'true'")}


def test_a_change_comes_first_and_outlasts_a_repeated_audit(client):
    steady, first = log("lab/a")
    log("lab/z", "none", 0.5)
    _, change = log("lab/z", "strong", 0.9, "b")
    again, repeated = log("lab/z", "strong", 0.91, "b")
    assert (first, repeated) == (None, None)
    assert change.in_words == "was none (m = 0.50), is now strong (m = 0.90)"
    assert latest(client) == {steady, again}

    changed, other = lines()
    expected = {"source": "lab/z", "config": "default", "split": "train", "revision": "b" * 40}
    previous = {"revision": "a" * 40, "verdict": "none", "m": 0.5}
    assert lost(expected | {"verdict": "strong", "m": 0.91, "previous": previous}, changed) == []
    assert (other["source"], other["previous"], other["changed"]) == ("lab/a", None, False)

    assert log("lab/z", "strong", 0.92, "c")[1] is None
    assert [line["changed"] for line in lines()] == [False, False]


def test_another_question_is_no_changed_answer(client):
    runs = [
        log("lab/a"),
        log("lab/a", "none", group="so2-z"),
        log("lab/a", "none", settings={"atoms": "tags=2"}),
        log("lab/a", "none", dataset={"split": "test"}),
        log("lab_a", "none"),
        log("/data/it's 100%", "none", dataset={"location": "folder"}),
    ]
    assert [change for _, change in runs] == [None] * len(runs)
    assert latest(client) == {run_id for run_id, _ in runs}
    assert log("/data/it's 100%", version="b", dataset={"location": "folder"})[1]


def test_a_lesser_run_or_an_old_revision_does_not_replace_the_verdict(client):
    audit, _ = log("lab/a", version="b")
    later = [
        log("lab/a", version="b", global_=None),
        log("lab/a", "weak", version="b", trials=[trial()]),
        log("lab/a", "inconclusive", version="b", dataset={"rows_used": 24}),
        log("lab/a", "none", 0.5, "a", {"off_main": "earlier"}),
        log("lab/a", "weak", 0.6, "d", {"off_main": "branch"}),
    ]
    assert ([change for _, change in later], latest(client)) == ([None] * 5, {audit})
    assert lines()[0]["previous"]["revision"] == "a" * 40

    log("lab/a", version="c", global_=None)
    assert lines()[0]["verdict"] is None
    assert log("lab/a", "none", 0.5, "c")[1].was.run_id == audit


def test_a_watch_compares_with_its_own_last_audit(client):
    own, _ = log("lab/a", "none")
    log("lab/a", version="b")
    assert log("lab/a", version="b", occasion={"since": own})[1].was.run_id == own


def test_deleted_and_unfinished_runs_do_not_count(client):
    kept, _ = log("lab/a", "none")
    client.delete_run(log("lab/a", version="b")[0])
    client.set_terminated(log("lab/a", version="c")[0], "FAILED")
    assert [line["mlflow_run_id"] for line in lines()] == [kept]


def test_the_runs_of_the_first_release_are_listed_and_only_gain_a_tag(client):
    experiment = client.create_experiment("symaudit", (home() / "artifacts").as_uri())
    old = [release.log_run(client, experiment, name) for name in ("molecules", "periodic")]
    before = [client.get_run(run_id).to_dictionary() for run_id in old]
    assert {line["mlflow_run_id"] for line in lines()} == {*old}

    new, change = log("lab/molecules", "none", 0.5)
    assert (change.was.run_id, latest(client)) == (old[0], {old[1], new})
    assert lost(before, [client.get_run(run_id).to_dictionary() for run_id in old]) == []


def visit(source, *setbacks):
    log_visit(Visit(source, "a" * 40, int(time.time() * 1000), setbacks))


def test_what_was_missed_comes_last_until_it_is_mended(client):
    for source in ("lab/text", "lab/retried", "lab/by-hand"):
        visit(source, Setback(status="skipped", reason="No geometry."))
    visit("lab/odd", Setback(status="skipped", reason="Empty.", config="a\xadb", split="train"))
    visit("lab/retried")
    log("lab/by-hand")
    log("lab/crash")
    visit("lab/crash", Setback(status="failed", reason="Out of memory."))
    # As release 0.1.0 left it, which told MLflow nothing.
    shutil.copytree(release.FOLDER / "watch", home() / "watch")
    [stored] = home().glob("watch/*/lab/molecules.json")
    refused = json.loads(stored.read_bytes()) | {"status": "refused", "reason": "Too large."}
    stored.write_text(Record(**refused).model_dump_json(exclude_unset=True))

    under_way = Record(source="lab/running")
    under_way.begin("a" * 40)
    Memory(stored.parents[1]).write(under_way)

    *_, missed, tally = text.in_words(read_collection()).split("\n\n")
    assert [" ".join(line.split()) for line in missed.splitlines()] == [
        "Skipped or failed",
        "lab/crash failed Out of memory.",
        "lab/molecules skipped Too large.",
        r"lab/odd a\xadb skipped Empty.",
        "lab/text skipped No geometry.",
    ]
    assert tally == "2 verdicts on 2 datasets, 0 changed, 1 failed, 3 skipped."


def test_no_bias_as_a_whole_does_not_hide_one_in_patches(client):
    log("lab/a", "none", 0.5)
    assert lines()[0]["other_findings"] == {"local": "moderate"}
    assert "local: moderate" in text.in_words(read_collection())


def test_an_empty_store_is_left_empty(client):
    assert "has no audit in the experiment symaudit" in text.in_words(read_collection())
    assert store.live_experiment(client, "symaudit") is None
