"""All that was audited, skipped or failed on, in the order in which a curator wants it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from ..report.naming import title
from ..runtime.environment import home
from ..tracking import store
from ..tracking.history import History, LoggedAudit
from ..tracking.latest import read_histories
from ..tracking.setbacks import Visit, read_visits
from ..watching.memory import remembered_visits


@dataclass(frozen=True)
class Missed:
    """A dataset, or one split of it, that `watch` skipped or failed on."""

    source: str
    time: int
    status: str
    reason: str
    config: str | None
    split: str | None
    location: str = "hub"


@dataclass(frozen=True)
class Collection:
    """`audited` starts with the changed verdicts, the newest first; `missed` with the failures."""

    audited: list[History]
    missed: list[Missed]

    @classmethod
    def of(cls, audited: list[History], visits: list[Visit]) -> Self:
        newest = {visit.source: visit for visit in sorted(visits, key=lambda visit: visit.time)}
        missed = [
            Missed(visit.source, visit.time, **vars(setback))
            for visit in newest.values()
            for setback in visit.setbacks
        ]
        audited_at = _last_audited([history.current for history in audited])
        standing = (m for m in missed if audited_at.get((m.source, m.config, m.split), 0) < m.time)
        return cls(
            sorted(audited, key=_place),
            sorted(standing, key=lambda each: (each.status, title(each).lower())),
        )

    @property
    def tally(self) -> str:
        datasets = len({history.current.source for history in self.audited})
        changed = sum(history.change is not None for history in self.audited)
        parts = [
            f"{_counted(len(self.audited), 'verdict')} on {_counted(datasets, 'dataset')}",
            f"{changed:,} changed",
            *(f"{n:,} {status}" for status, n in Counter(m.status for m in self.missed).items()),
        ]
        return f"{', '.join(parts)}."


def read_collection() -> Collection:
    """Writes nothing, so an account that may only read is enough."""
    with store.connection() as client:
        experiment = store.live_experiment(client, store.experiment_name())
        audited = read_histories(client, experiment.experiment_id) if experiment else []
    return Collection.of(audited, [*read_visits(), *remembered_visits(home())])


def _last_audited(audits: list[LoggedAudit]) -> dict[tuple[str | None, ...], int]:
    """For each split and each dataset. What `watch` missed, someone may have audited since."""
    return {
        (audit.source, *place): audit.started
        for audit in sorted(audits, key=lambda audit: audit.started)
        for place in ((audit.config, audit.split), (None, None))
    }


def _place(history: History) -> tuple[object, ...]:
    current = history.current
    return -current.started if history.change else 0, title(current).lower(), current.subject


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
