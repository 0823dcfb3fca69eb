"""What earlier passes did: one JSON file per dataset, which a user may read or delete."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Self
from urllib.parse import quote

from huggingface_hub import constants
from pydantic import BaseModel, ConfigDict, ValidationError

from ..loading import Target
from ..publishing.freshness import has_same_data
from ..runtime import terminal
from ..runtime.environment import own_version
from ..runtime.files import write_atomically
from ..settings.model import Settings
from ..tracking.setbacks import Setback, Visit, log_visit
from .identity import chosen_settings
from .listing import Listed

FORMAT = 1
MOST_ATTEMPTS = 3
_UNDER_WAY = "The process ended during the audit."


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")


class Outcome(_Stored):
    """What became of one split.

    `status` is audited, refused, or blocked: audited, but not published or not logged, which is
    tried again at the next visit. `compared`: the fingerprint of each split in its shift test.
    """

    config: str
    split: str
    fingerprint: str
    status: str
    reason: str | None = None
    mlflow_run_id: str | None = None
    pr_url: str | None = None
    compared: dict[str, str] = {}


class Record(_Stored):
    """One dataset at `revision`. `status` is done, refused or failed.

    An attempt counts as failed until it ends, so a dataset that gets the process killed cannot
    hold up every later pass. `goes_last`: it may fail again where others do not. Without
    `blames_only_data`, a refusal may have been the fault of the token, the Hub or the machine.
    `is_shut`: it failed only in that it is gated or gone.
    """

    format: int = FORMAT
    source: str
    revision: str | None = None
    status: str = "failed"
    reason: str | None = None
    attempts: int = 0
    updated: str | None = None
    version: str | None = None
    splits: list[Outcome] = []
    goes_last: bool = False
    blames_only_data: bool = False
    is_shut: bool = False
    logged: list[Setback] = []

    @property
    def setbacks(self) -> list[Setback]:
        """What was skipped or failed. `logged` is what MLflow has been told of that."""
        if self.reason == _UNDER_WAY and not self.is_given_up:
            return self.logged  # It may be running still, and else the next pass tries again.
        if self.status != "done":
            has_failed = self.status == "failed" and not self.is_shut
            return [Setback(status="failed" if has_failed else "skipped", reason=self.reason or "")]
        return [
            Setback(
                status="skipped", reason=seen.reason or "", config=seen.config, split=seen.split
            )
            for seen in self.splits
            if seen.status == "refused"
        ]

    def as_visit(self) -> Visit:
        time = datetime.fromisoformat(self.updated).timestamp() if self.updated else 0
        return Visit(self.source, self.revision, int(1000 * time), self.setbacks)

    def is_due(self, revision: str | None) -> bool:
        return revision != self.revision or (self.status == "failed" and not self.is_given_up)

    @property
    def is_given_up(self) -> bool:
        return self.status == "failed" and self.attempts >= MOST_ATTEMPTS

    def begin(self, revision: str | None) -> None:
        self.attempts = self.attempts + 1 if revision == self.revision else 1
        self.revision, self.status, self.goes_last = revision, "failed", True
        self.reason, self.is_shut = _UNDER_WAY, False

    def end(self, status: str, reason: str | None = None) -> None:
        self.status, self.reason = status, reason
        if status != "failed":
            self.attempts, self.goes_last = 0, False

    def forget_setbacks(self) -> None:
        """Another release may be able to audit what this record's could not."""
        audited = [seen for seen in self.splits if seen.status == "audited"]
        if self.status != "done" or audited != self.splits:
            self.splits, self.revision, self.attempts = audited, None, 0

    def has_seen(self, target: Target) -> bool:
        """Whether this very data was dealt with. A commit to the card does not change it."""
        data = (target.config, target.split, target.fingerprint)
        settled = (seen for seen in self.splits if seen.status != "blocked")
        return any(
            (seen.config, seen.split, seen.fingerprint) == data
            and all(
                has_same_data(replace(target, split=split, fingerprint=held), target.revision)
                for split, held in seen.compared.items()
            )
            for seen in settled
        )

    def last_run(self, target: Target) -> str | None:
        where = (target.config, target.split)
        return next((s.mlflow_run_id for s in self.splits if (s.config, s.split) == where), None)

    def keep_only(self, targets: Iterable[Target]) -> None:
        """A split that the dataset no longer has is no longer skipped."""
        places = {(target.config, target.split) for target in targets}
        self.splits = [
            s for s in self.splits if s.status != "refused" or (s.config, s.split) in places
        ]

    def note(self, target: Target, status: str, **details: object) -> None:
        where = (target.config, target.split)
        outcome = {"config": target.config, "split": target.split, "status": status}
        self.splits = [
            *(seen for seen in self.splits if (seen.config, seen.split) != where),
            Outcome.model_validate(outcome | details | {"fingerprint": target.fingerprint}),
        ]


class Memory:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unlogged: set[str] = set()

    @classmethod
    def of_watch(
        cls, home: Path, settings: Settings, publish: str | None, allowed: list[str]
    ) -> Self:
        """Watches that test or publish differently each have their own memory."""
        given = chosen_settings(settings)
        given.pop("device", None)
        purpose = {"hub": constants.ENDPOINT, "publish": publish, "allowed": allowed} | given
        text = json.dumps(purpose, sort_keys=True)
        folder = home / "watch" / hashlib.sha256(text.encode()).hexdigest()[:12]
        write_atomically(folder / "purpose.txt", f"{text}\n".encode())
        return cls(folder)

    def due(self, listing: Iterable[Listed], counts: Counter[str]) -> Iterator[Listed]:
        """As they come, and then those that go last, the longest untried first.

        `counts` gains those that were listed, and those that are unchanged.
        """
        failed = []
        for each in listing:
            counts["listed"] += 1
            record = self.read(each.source)
            if not record.is_due(each.revision):
                counts["unchanged"] += 1
                self._note_if_unlogged(record)
            elif record.goes_last and record.revision == each.revision:
                failed.append((str(record.updated), each))
            else:
                yield each
        yield from (each for _, each in sorted(failed, key=itemgetter(0)))

    def read(self, source: str) -> Record:
        try:
            record = Record.model_validate_json(self._path(source).read_bytes())
        except FileNotFoundError:
            return Record(source=source)
        except ValidationError:
            terminal.say(f"{self._path(source)} is damaged; treating {source} as new.")
            return Record(source=source)
        if record.version != own_version() or not record.blames_only_data:
            record.forget_setbacks()
        return record

    def write(self, record: Record) -> None:
        record.updated = datetime.now(UTC).isoformat(timespec="milliseconds")
        record.version, record.blames_only_data = own_version(), True
        text = record.model_dump_json(indent=2)
        write_atomically(self._path(record.source), f"{text}\n".encode())
        self._note_if_unlogged(record)

    def log_setbacks(self) -> None:
        """Tell MLflow what is new about the records that this pass has come across."""
        for record in map(self.read, sorted(self._unlogged)):
            if record.setbacks != record.logged:
                log_visit(record.as_visit())
                record.logged = record.setbacks
                self.write(record)

    def _note_if_unlogged(self, record: Record) -> None:
        note = self._unlogged.add if record.setbacks != record.logged else self._unlogged.discard
        note(record.source)

    def _path(self, source: str) -> Path:
        owner, _, name = source.partition("/")
        return self.folder / quote(owner, safe="") / f"{quote(name, safe='')}.json"


def remembered_visits(home: Path) -> Iterator[Visit]:
    """What the watches of this home know and MLflow does not, such as all of release 0.1.0."""
    for path in sorted(home.glob("watch/*/*/*.json")):
        with suppress(ValidationError, FileNotFoundError):
            record = Record.model_validate_json(path.read_bytes())
            if record.setbacks != record.logged:
                yield record.as_visit()
