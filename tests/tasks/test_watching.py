"""What `watch` remembers must be found and understood by every later release."""

import json
from collections import Counter

from symaudit.tasks.loading import Target
from symaudit.tasks.settings.model import Settings
from symaudit.tasks.watching.listing import Listed
from symaudit.tasks.watching.memory import Memory, Record

FORMAT_1 = {
    "format": 1,
    "source": "lab/molecules",
    "revision": "a" * 40,
    "status": "done",
    "reason": None,
    "attempts": 0,
    "updated": "2026-01-02T03:04:05+00:00",
    "version": "0.1.0",
    "splits": [
        {
            "config": "default",
            "split": "train",
            "fingerprint": "b" * 64,
            "status": "audited",
            "reason": None,
            "mlflow_run_id": "f" * 32,
            "pr_url": None,
        }
    ],
}


def due(memory, listed):
    return list(memory.due(listed, Counter()))


def test_a_format_1_record_is_found_and_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", "https://hub.example")
    stored = FORMAT_1 | {"of_a_later_release": 1}
    file = tmp_path / "watch" / "e056e116cccc" / "lab" / "molecules.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(stored))

    memory = Memory.of_watch(tmp_path, Settings(rows=500), "pr", ["lab"])
    record = memory.read("lab/molecules")
    assert record.model_dump(exclude_unset=True) == stored
    assert due(memory, [Listed("lab/molecules", "a" * 40)]) == []
    assert record.has_seen(Target("lab/molecules", "hub", "default", "train", "c" * 40, "b" * 64))


def test_a_dataset_that_kills_the_process_goes_last_and_is_given_up(tmp_path):
    memory, deadly, new = Memory(tmp_path), Listed("lab/deadly", "1"), Listed("lab/new", "1")
    queues = []
    for _ in range(3):
        record = memory.read(deadly.source)
        record.begin(deadly.revision)
        memory.write(record)
        queues.append(due(memory, [deadly, new]))
    assert queues == [[new, deadly], [new, deadly], [new]]


def test_a_new_release_tries_again_what_was_refused_or_given_up(tmp_path, monkeypatch):
    memory = Memory(tmp_path)
    listed = [Listed(f"lab/{name}", "1") for name in ("audited", "refused", "unread", "failed")]
    for each, status, split in zip(
        listed,
        ["done", "refused", "done", "failed"],
        ["audited", None, "refused", None],
        strict=True,
    ):
        record = Record(source=each.source, revision="1", status=status, attempts=3)
        if split:
            record.note(Target(each.source, "hub", "default", "train", "1", "data"), split)
        memory.write(record)
    assert due(memory, listed) == []

    monkeypatch.setattr("symaudit.tasks.watching.memory.own_version", lambda: "99.0")
    assert due(memory, listed) == listed[1:]
    assert memory.read("lab/unread").splits == []


def test_what_the_first_release_refused_is_tried_again_once(tmp_path):
    """It had this version number too, and also blamed a dataset for a 401 or 402."""
    [split], memory = FORMAT_1["splits"], Memory(tmp_path)
    listed = [Listed("lab/molecules", "a" * 40)]
    (tmp_path / "lab").mkdir()
    for change in (
        {"status": "refused", "splits": []},
        {"splits": [split | {"status": "refused"}]},
        {"splits": [split | {"status": "blocked"}]},
    ):
        (tmp_path / "lab/molecules.json").write_text(json.dumps(FORMAT_1 | change))
        assert (due(memory, listed), memory.read("lab/molecules").splits) == (listed, [])
        memory.write(Record.model_validate(FORMAT_1 | change))
        assert due(memory, listed) == []


def test_a_damaged_record_counts_as_none(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "cut.json").write_text('{"format": 1, "sour')
    assert Memory(tmp_path).read("lab/cut") == Record(source="lab/cut")
