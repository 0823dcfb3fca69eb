"""Writing a report to MLflow, and reading it back."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from ...symmetry.errors import InputError
from ...symmetry.trial.results import Run
from ..rendering.public import PublicPage, public_page
from ..report import Report, odd_rows
from ..report.naming import title
from ..runtime.environment import own_version
from ..runtime.steps import step
from ..servers.announcement import running_ui
from . import drafts, fields, recorder, store, view
from .history import Change, LoggedAudit
from .trials import settings_of

_LONGEST_DIGEST = 36
_PUBLIC, _PUBLIC_BY = "public.json", "symaudit.public"


@dataclass(frozen=True)
class Occasion:
    """What a run needs to know beside its report.

    `trained`: the models of its trial. `since`: the run to compare with, if not the latest.
    `off_main`: the data is that of an `earlier` revision or of a `branch`.
    """

    started: float
    trained: Sequence[Run] = ()
    since: str | None = None
    off_main: str | None = None


@step(lambda report, **_: f"{title(report.dataset)}: record in MLflow")
def record(report: Report, page: str, occasion: Occasion) -> tuple[Report, Change | None]:
    """Log one run. Returns the report with its id, and how it changed the verdict."""
    run_id, change = recorder.call(drafts.write, _draft(report, page, occasion))
    return report.model_copy(update={"mlflow_run_id": run_id}), change


def _draft(report: Report, page: str, occasion: Occasion) -> drafts.RunDraft:
    report = report.model_copy(update={"mlflow_run_id": (stand_in := uuid4().hex)})
    tags = fields.tags(report) | ({fields.OFF_MAIN: occasion.off_main} if occasion.off_main else {})
    files = {"report.json": report.model_dump_json(indent=2), "report.html": page}
    # Drawn now, a site of thousands of datasets has only to copy them.
    files[_PUBLIC] = json.dumps(public_page(report))
    if scores := report.portrait and report.portrait.scores:
        files["row_scores.csv"] = fields.scores_table(scores)
    if report.odd_rows:
        files[odd_rows.FILE] = odd_rows.table(report.odd_rows)
    return drafts.RunDraft(
        name=title(report.dataset) + (": trial" if report.trials else ""),
        started=occasion.started,
        tags=tags | {_PUBLIC_BY: own_version()},
        points=fields.metrics(report),
        parameters=fields.parameters(report),
        dataset=_dataset_input(report),
        files=files,
        stand_in=stand_in,
        nested=list(settings_of(report, occasion.trained)) if occasion.trained else [],
        since=occasion.since,
    )


def run_address(run_id: str) -> str:
    """Where a person finds the run."""
    server = store.shown_uri() if store.is_served() else None
    if (ui := running_ui()) and ui.mlflow and ui.store == store.shown_uri():
        server = ui.mlflow
    if not server:
        return f"{run_id} (`symaudit ui` opens it)"
    return view.run_page(server, recorder.call(drafts.experiment_of, run_id), run_id)


def report_of_run(run_id: str) -> Report:
    with store.connection() as client:
        from mlflow.exceptions import MlflowException

        try:
            run = client.get_run(run_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            raise InputError(
                f"MLflow at {store.shown_uri()} has no run {run_id}; check the id and "
                "MLFLOW_TRACKING_URI."
            ) from None
        if "symaudit.format" not in run.data.tags or run.info.status != "FINISHED":
            raise InputError(f"Run {run_id} is not a finished audit; run the audit again.")
    return _stored_report(run_id, run.info.artifact_uri)


def public_page_of(audit: LoggedAudit) -> PublicPage:
    """That of another release is drawn anew, by this one's rules for what may be shown."""
    if audit.tags.get(_PUBLIC_BY) == own_version():
        with suppress(store.TrackingError, ValueError, TypeError):
            return PublicPage(*json.loads(_artifact(audit.run_id, audit.artifact_uri, _PUBLIC)))
    return public_page(_stored_report(audit.run_id, audit.artifact_uri))


def _stored_report(run_id: str, artifact_uri: str) -> Report:
    text = _artifact(run_id, artifact_uri, "report.json")
    return Report.from_json(text, f"The report of run {run_id}")


def _artifact(run_id: str, artifact_uri: str, name: str) -> bytes:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    with store.artifact_store(artifact_uri, run_id), TemporaryDirectory() as folder:
        artifacts = get_artifact_repository(artifact_uri, tracking_uri=store.tracking_uri())
        # `download_artifacts` would first ask the store whether it is a folder.
        artifacts._download_file(name, str(Path(folder, name)))
        return Path(folder, name).read_bytes()


def link_pull_request(run_id: str, url: str) -> None:
    with store.connection() as client:
        client.set_tag(run_id, "pr_url", url)


def _dataset_input(report: Report) -> dict[str, str]:
    """What `mlflow.log_input` would write for a MetaDataset, which needs no download."""
    dataset = report.dataset
    source_type = "local" if dataset.location == "file" else "hugging_face"
    source = {
        "path": dataset.source,
        "config_name": dataset.config,
        "split": dataset.split,
        "revision": dataset.revision,
    }
    return {
        # Of the columns that a server shows to a browser with no saved view, the only wide one.
        "name": f"{fields.at_a_glance(report)} | {title(dataset)}",
        "digest": dataset.fingerprint[:_LONGEST_DIGEST],
        "source_type": source_type,
        "source": json.dumps({"uri": dataset.source} if source_type == "local" else source),
        "profile": json.dumps({"num_rows": dataset.rows_total}),
    }
