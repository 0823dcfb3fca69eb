"""What a pass of `watch` does with one dataset."""

import time
from dataclasses import dataclass, field, replace
from functools import partial

from ...symmetry.errors import InputError, SetupError
from .. import publishing
from ..delivering.delivery import deliver, publish_report
from ..loading import NoRowsError, Target, resolve
from ..measuring.job import Job
from ..measuring.runners import Runner
from ..publishing import Published
from ..report import Report
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import home
from ..runtime.errors import OutageError, one_line
from ..settings.model import Settings
from .listing import Listed
from .memory import MOST_ATTEMPTS, Memory, Record


@dataclass
class DatasetOutcome:
    """`status` is audited, unchanged, skipped or failed."""

    status: str = "unchanged"
    reports: list[Report] = field(default_factory=list)

    @property
    def counts_towards_limit(self) -> bool:
        return self.status in ("audited", "failed")


@dataclass(frozen=True)
class DatasetWatcher:
    """`namespaces` are those to publish to; None publishes nothing."""

    runner: Runner
    memory: Memory
    settings: Settings
    namespaces: set[str] | None

    def update(self, listed: Listed) -> DatasetOutcome:
        """Audit what is new in the dataset, and remember how that went. No failure gets out."""
        record, outcome = self.memory.read(listed.source), DatasetOutcome()
        record.begin(listed.revision)
        self.memory.write(record)
        try:
            self._audit_changes(listed, record, outcome)
            record.end("done")
        except Exception as error:
            if isinstance(error, InputError) and not isinstance(error, SetupError):
                record.end("refused", one_line(error))
                terminal.say(f"{listed.source}: skipped. {record.reason}")
                return replace(outcome, status="skipped")
            record.attempts -= isinstance(error, OutageError | SetupError)
            record.end("failed", one_line(error))
            outcome.status = "failed"
            next_step = f"Given up after {MOST_ATTEMPTS} attempts" if record.is_given_up else ""
            terminal.say(f"{listed.source}: failed. {record.reason} ({next_step or 'Will retry'}.)")
        except BaseException:
            record.attempts -= 1
            raise
        finally:
            self.memory.write(record)
        return outcome

    def _audit_changes(self, listed: Listed, record: Record, outcome: DatasetOutcome) -> None:
        # As a URL, so that a local folder of the same name is not taken for the dataset.
        for target in resolve(listed.url, self.settings.data_options()):
            if record.has_seen(target):
                continue
            try:
                self._audit(target, record, outcome)
            except SetupError:
                raise
            except InputError as error:
                record.note(target, "refused", reason=one_line(error))
                outcome.status = "audited" if outcome.reports else "skipped"
                terminal.say(f"{title(target)}: skipped. {one_line(error)}")
            self.memory.write(record)

    def _audit(self, target: Target, record: Record, outcome: DatasetOutcome) -> None:
        started, job = time.time(), Job(target, self.settings, home())
        publish = None if self.namespaces is None else partial(self._publish, job)
        delivered = deliver(self.runner.measure(job), started=started, publish=publish)
        outcome.status = "audited"
        outcome.reports.append(delivered.report)
        if isinstance(delivered.failure, InputError):
            status, reason = "blocked", one_line(delivered.failure)
            terminal.say(f"{title(target)}: not published. {reason}")
        elif delivered.failure:
            raise delivered.failure
        else:
            status, reason = "audited", delivered.published.message if delivered.published else ""
        record.note(
            target,
            status,
            reason=reason or None,
            mlflow_run_id=delivered.report.mlflow_run_id,
            pr_url=delivered.report.pr_url,
        )

    def _publish(self, job: Job, report: Report) -> Published:
        source = job.target.source
        if not publishing.may_publish_to(source, self.namespaces or ()):
            allow = f"--allow-namespace {source.partition('/')[0]}"
            return Published("withheld", f"Not published: not the token's namespace; see {allow}.")
        fresh = self._fresh_audit(job, publishing.tests_to_confirm(report))
        if reason := publishing.withheld_reason(report, fresh):
            return Published("withheld", reason)
        return publish_report(publishing.screen(report, fresh), "pr", unattended=True)

    def _fresh_audit(self, job: Job, tests: list[str]) -> Report | None:
        if not tests:
            return None
        settings = job.settings.model_copy(update={"tests": tests})
        try:
            return self.runner.measure(replace(job, settings=settings, fresh=True))
        except NoRowsError:
            return None
