"""What a pass of `watch` does with one dataset."""

import time
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import filterfalse

from ...symmetry.errors import SetupError
from .. import publishing
from ..delivering.delivery import Measured, deliver, publish_reports, raise_failure
from ..loading import NoRowsError, Target
from ..measuring.job import Job
from ..measuring.runners import Runner
from ..publishing import Published
from ..report import Report
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import home, with_cause
from ..runtime.errors import (
    HubUnavailableError,
    NoAccessError,
    OutageError,
    RefusalError,
    ServiceError,
    is_fault_of_data,
    one_line,
)
from ..settings.model import Settings
from ..tracking import Occasion
from ..tracking.history import Change
from ..tracking.setbacks import Setback
from .listing import Listed
from .memory import MOST_ATTEMPTS, Memory, Record
from .survey import Survey


@dataclass
class DatasetOutcome:
    """`status` is audited, unchanged, skipped or failed. `error` is why it failed."""

    source: str
    status: str = "unchanged"
    reports: list[Report] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    error: Exception | None = None
    setbacks: list[Setback] = field(default_factory=list)

    @property
    def ends_the_pass(self) -> bool:
        return isinstance(self.error, SetupError | OutageError) and not self.is_unanswered

    @property
    def is_unanswered(self) -> bool:
        return isinstance(self.error, HubUnavailableError | RefusalError)

    @property
    def counts_towards_limit(self) -> bool:
        return bool(self.reports) or (self.status == "failed" and not self.is_unanswered)


@dataclass(frozen=True)
class DatasetWatcher:
    """`namespaces` are those to publish to; None publishes nothing."""

    runner: Runner
    memory: Memory
    settings: Settings
    namespaces: set[str] | None
    card_only: bool = False
    _under_way: dict[str, Record] = field(default_factory=dict)

    def survey(self, listed: Listed) -> Survey:
        return Survey(listed, self.memory.read(listed.source), self.settings.data_options())

    def update(self, survey: Survey, following: Survey | None = None) -> DatasetOutcome:
        """Audit what is new in the dataset, and remember how that went."""
        listed, record, outcome = survey.listed, survey.record, DatasetOutcome(survey.listed.source)
        record.begin(listed.revision)
        self._under_way[listed.source] = record
        self.memory.write(record)
        try:
            self._audit_changes(survey, following, outcome)
            record.end("done")
        except CancelledError:
            raise
        except Exception as error:
            outcome = _after(with_cause(error), record, outcome)
        del self._under_way[listed.source]
        self.memory.write(record)
        return replace(outcome, setbacks=record.setbacks if outcome.status != "unchanged" else [])

    def break_off(self) -> None:
        """The audits that the end of a pass cuts short are no failed attempts."""
        for record in list(self._under_way.values()):
            self.memory.write(
                record.model_copy(update={"attempts": record.attempts - 1, "goes_last": False})
            )

    def _audit_changes(
        self, survey: Survey, following: Survey | None, outcome: DatasetOutcome
    ) -> None:
        record = survey.record
        record.keep_only(targets := survey.targets())
        measured: dict[Target, Measured] = {}
        crash = None
        for target in filterfalse(survey.has_seen, targets):
            occasion = Occasion(time.time(), since=record.last_run(target))
            try:
                survey.check_geometry(target)
                then = partial(self._job_after, target, survey, following)
                measured[target] = Measured(self.runner.measure(self._job(target), then), occasion)
            except CancelledError:
                raise
            except Exception as error:
                if not is_fault_of_data(error):
                    crash = error
                    if isinstance(with_cause(error), SetupError | ServiceError):
                        break
                    continue
                record.note(target, "refused", reason=one_line(error))
                self.memory.write(record)
                outcome.status = "skipped"
                terminal.say(f"{title(target)}: skipped. {one_line(error)}")
        self._deliver(measured, record, outcome)
        if crash:
            raise crash

    def _job(self, target: Target) -> Job:
        return Job(target, self.settings, home())

    def _job_after(self, target: Target, survey: Survey, following: Survey | None) -> Job | None:
        # A kill counts against the dataset under test, so one that has failed before goes alone.
        if survey.is_retry:
            return None
        found = survey.next_to_audit(after=target)
        if not found and following and not following.is_retry:
            found = following.next_to_audit()
        return self._job(found) if found else None

    def _deliver(
        self, measured: dict[Target, Measured], record: Record, outcome: DatasetOutcome
    ) -> None:
        publish = None if self.namespaces is None else partial(self._publish, list(measured))
        delivered = deliver(list(measured.values()), publish)
        for target, each in zip(measured, delivered, strict=True):
            outcome.status = "audited"
            outcome.reports.append(each.report)
            outcome.changes += filter(None, [each.change])
            status, reason = "audited", each.published.message if each.published else None
            if each.failure:
                status, reason = "blocked", one_line(each.failure)
                if is_fault_of_data(each.failure):
                    terminal.say(f"{title(target)}: not published. {reason}")
            # Even if it is tried again, so that a change is told once.
            run_id = each.report.mlflow_run_id or record.last_run(target)
            compared = {split.split: split.fingerprint for split in each.report.compared_splits()}
            links = {"mlflow_run_id": run_id, "pr_url": each.report.pr_url}
            record.note(target, status, reason=reason, compared=compared, **links)
        raise_failure([d for d in delivered if d.failure and not is_fault_of_data(d.failure)])

    def _publish(self, targets: list[Target], reports: list[Report]) -> list[Published]:
        """All that may be published goes into one commit."""
        source = targets[0].source
        if not publishing.may_publish_to(source, self.namespaces or ()):
            allow = f"--allow-namespace {source.partition('/')[0]}"
            told = f"Not published: not the token's namespace; see {allow}."
            return [Published("withheld", told)] * len(reports)
        to_confirm = list(map(publishing.tests_to_confirm, reports))
        if any(to_confirm):
            publishing.check_can_publish(targets, "pr")
        sound, reasons = [], []
        for target, report, tests in zip(targets, reports, to_confirm, strict=True):
            fresh = self._fresh_audit(self._job(target), tests) if tests else None
            reasons.append(publishing.withheld_reason(report, fresh))
            sound += [] if reasons[-1] else [publishing.screen(report, fresh)]
        if not sound:
            return [Published("withheld", str(reason)) for reason in reasons]
        done = publish_reports(sound, "pr", unattended=True, card_only=self.card_only)
        return [Published("withheld", reason) if reason else done for reason in reasons]

    def _fresh_audit(self, job: Job, tests: list[str]) -> Report | None:
        settings = job.settings.model_copy(update={"tests": tests})
        try:
            return self.runner.measure(replace(job, settings=settings, fresh=True))
        except NoRowsError:
            return None


def _after(error: Exception, record: Record, outcome: DatasetOutcome) -> DatasetOutcome:
    """Only what the data may have caused is held against it: a refusal, or a crash."""
    reason = one_line(error)
    record.attempts -= isinstance(error, SetupError | OutageError | HubUnavailableError)
    record.end("refused" if is_fault_of_data(error) else "failed", reason)
    record.is_shut = isinstance(error, NoAccessError)
    if is_fault_of_data(error) or record.is_shut:
        terminal.say(f"{record.source}: skipped. {reason}")
        return replace(outcome, status="skipped")
    outcome = replace(outcome, status="failed", error=error)
    record.goes_last = not outcome.ends_the_pass
    if record.goes_last:
        plan = f"Given up after {MOST_ATTEMPTS} attempts" if record.is_given_up else "Will retry"
        terminal.say(f"{record.source}: failed. {reason} ({plan}.)")
    return outcome
