"""What a pass did: for the terminal, and as Markdown for Prefect."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..card import escaping
from ..report import Report
from ..report.naming import title
from ..tracking.history import Change, LoggedAudit, verdict_in_words
from .one_dataset import DatasetOutcome

# A pass over the whole Hub skips thousands of datasets.
_MOST_ROWS = 100


@dataclass
class Tally:
    """`setbacks` are the first few, as dataset, status and reason."""

    counts: Counter[str] = field(default_factory=Counter)
    reports: list[Report] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    setbacks: list[tuple[str, str, str]] = field(default_factory=list)
    remark: str = "The next pass takes up the rest."

    def add(self, outcome: DatasetOutcome) -> None:
        self.counts[outcome.status] += 1
        self.counts["spent"] += outcome.counts_towards_limit
        self.reports += outcome.reports
        self.changes += outcome.changes
        found = [(outcome.source, each.status, each.reason) for each in outcome.setbacks]
        self.setbacks += found[: _MOST_ROWS - len(self.setbacks)]

    @property
    def changed(self) -> list[LoggedAudit]:
        return [change.now for change in self.changes]

    @property
    def sources(self) -> list[str]:
        """The datasets that were audited or failed, those with a changed verdict first."""
        return [
            *(audit.source for audit in self.changed),
            *(report.dataset.source for report in self.reports),
            *(source for source, status, _ in self.setbacks if status == "failed"),
        ]

    def lines(self) -> Iterator[str]:
        yield from (f"{title(change.now)}: {change.in_words}." for change in self.changes)
        yield self._sentence()

    def markdown(self) -> str:
        changed = {change.now.run_id: change.in_words for change in self.changes}
        reports = sorted(self.reports, key=lambda report: report.mlflow_run_id not in changed)
        audited = [
            (title(report.dataset), "changed", changed[report.mlflow_run_id])
            if report.mlflow_run_id in changed
            else (title(report.dataset), "audited", _verdict(report))
            for report in reports[:_MOST_ROWS]
        ]
        rows = [list(map(escaping.text, row)) for row in (*audited, *self.setbacks)]
        table = escaping.table(("Dataset", "Status", "Verdict or reason"), rows)
        return f"{self._sentence()}\n\n{table}" if rows else self._sentence()

    def _sentence(self) -> str:
        if not (listed := self.counts["listed"]):
            return "The pass ended before any dataset." if self.remark else "No dataset matches."
        parts = ", ".join(
            f"{self.counts[status]:,} {status}"
            for status in ("skipped", "audited", "failed", "unchanged")
            if self.counts[status]
        )
        return f"{listed:,} listed: {parts or 'none done'}. {self.remark}".rstrip()


def _verdict(report: Report) -> str:
    return verdict_in_words(report.global_.verdict, report.global_.m) if report.global_ else ""
