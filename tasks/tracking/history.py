"""The audits of one split over time: which is current, and what came before. Reads no artifact."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ...symmetry.results import BiasVerdict
from ..audits import grades
from ..report.naming import is_path
from ..settings import FIELDS, SETTINGS
from . import fields

if TYPE_CHECKING:
    from mlflow.entities import Run

_VARIANT_DEFAULTS = {
    name: fields.as_parameter(FIELDS[name].default) for name, how in SETTINGS.items() if how.heading
}


class Subject(NamedTuple):
    """As on a card, another group or variant is another question, and not a changed answer."""

    source: str
    config: str
    split: str
    group: str
    variant: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class LoggedAudit:
    """One finished run. `data` names the version of the data; `started` is in milliseconds."""

    run_id: str
    started: int
    subject: Subject
    revision: str | None
    data: str | None
    tags: Mapping[str, str]
    metrics: Mapping[str, float]
    artifact_uri: str

    @classmethod
    def of(cls, run: "Run") -> Self:
        given, inputs = run.data.params, run.inputs and run.inputs.dataset_inputs
        variant = tuple(
            (name, given[name])
            for name, default in _VARIANT_DEFAULTS.items()
            if given.get(name, default) != default
        )
        place = (given["source"], given.get("config", "default"), given.get("split", "train"))
        return cls(
            run.info.run_id,
            run.info.start_time,
            Subject(*place, given.get("group", ""), variant),
            given.get("revision"),
            inputs[0].dataset.digest if inputs else given.get("revision"),
            run.data.tags,
            run.data.metrics,
            run.info.artifact_uri,
        )

    @property
    def source(self) -> str:
        return self.subject.source

    @property
    def location(self) -> str:
        return "folder" if is_path(self.source) else "hub"

    @property
    def config(self) -> str:
        return self.subject.config

    @property
    def split(self) -> str:
        return self.subject.split

    @property
    def verdict(self) -> str | None:
        return self.tags.get("verdict")

    @property
    def m(self) -> float | None:
        return self.metrics.get("m")

    @property
    def off_main(self) -> str | None:
        return self.tags.get(fields.OFF_MAIN)

    @property
    def other_findings(self) -> dict[str, str]:
        """Such as {"local": "strong"}. Poses can be uniform as a whole, yet aligned in a part."""
        return {
            name.removesuffix("_verdict"): tag
            for name, tag in sorted(self.tags.items())
            if name.endswith("_verdict") and tag in grades()
        }

    @property
    def in_words(self) -> str:
        return verdict_in_words(self.verdict, self.m)

    def as_json(self, previous: "LoggedAudit | None") -> dict[str, Any]:
        def outcome(audit: LoggedAudit) -> dict[str, Any]:
            return {"revision": audit.revision, "verdict": audit.verdict, "m": audit.m}

        subject = self.subject._asdict() | {"variant": dict(self.subject.variant)}
        return {
            **subject,
            **outcome(self),
            "previous": previous and outcome(previous),
            "changed": Change.between(previous, self) is not None,
            "other_findings": self.other_findings,
            "off_main": self.off_main,
            "mlflow_run_id": self.run_id,
        }


@dataclass(frozen=True)
class Change:
    was: LoggedAudit
    now: LoggedAudit

    @classmethod
    def between(cls, was: LoggedAudit | None, now: LoggedAudit) -> Self | None:
        """A first verdict is no change, and neither is a run that gave none."""
        is_changed = was and was.verdict and now.verdict and was.verdict != now.verdict
        return cls(was, now) if was and is_changed else None

    @property
    def in_words(self) -> str:
        return f"was {self.was.in_words}, is now {self.now.in_words}"


@dataclass(frozen=True)
class History:
    """All the `audits` of one subject, oldest first. Those that were off the main branch lead."""

    audits: list[LoggedAudit]

    @cached_property
    def states(self) -> list[LoggedAudit]:
        """The last audit of each stretch in which neither the data nor the verdict changed."""
        states, on_main = [], [audit for audit in self.audits if audit.off_main != "branch"]
        for _, same_data in groupby(on_main or self.audits, key=lambda audit: audit.data):
            verdicts = groupby(_most_telling(list(same_data)), key=lambda audit: audit.verdict)
            states += [[*same][-1] for _, same in verdicts]
        return states

    @property
    def current(self) -> LoggedAudit:
        return self.states[-1]

    @property
    def previous(self) -> LoggedAudit | None:
        return next((state for state in reversed(self.states[:-1]) if state.verdict), None)

    @property
    def change(self) -> Change | None:
        return Change.between(self.previous, self.current)

    def change_by(self, run_id: str, since: str | None) -> Change | None:
        """What that run changed against the run `since`, else against what stood before it."""
        others = [each for each in self.audits if each.run_id != run_id and not each.off_main]
        if not others or self.current.run_id != run_id:
            return None
        before = History(others)
        standing = before.current if before.current.verdict else before.previous
        was = next((each for each in others if each.run_id == since), standing)
        return Change.between(was, self.current)


def verdict_in_words(verdict: str | None, m: float | None) -> str:
    """Such as `strong (m = 0.93)`."""
    return (verdict or "not tested") + ("" if m is None else f" (m = {m:.2f})")


def histories(runs: Iterable["Run"]) -> list[History]:
    audits = (LoggedAudit.of(run) for run in runs if "source" in run.data.params)
    by_subject = defaultdict(list)
    for audit in sorted(audits, key=lambda audit: (not audit.off_main, audit.started)):
        by_subject[audit.subject].append(audit)
    return list(map(History, by_subject.values()))


def _most_telling(audits: list[LoggedAudit]) -> list[LoggedAudit]:
    """On the same data, a lesser run does not push an audit aside.

    That is one without the global test, a trial, or one that far fewer rows left inconclusive.
    """
    most_rows = max(audit.metrics.get("rows_used", 0) for audit in audits)

    def rank(audit: LoggedAudit) -> tuple[bool, ...]:
        is_small = 2 * audit.metrics.get("rows_used", 0) < most_rows
        is_open = is_small and audit.verdict == BiasVerdict.INCONCLUSIVE
        return audit.verdict is not None, not is_open, "augmentation" not in audit.tags

    best = max(map(rank, audits))
    return [audit for audit in audits if rank(audit) == best]
