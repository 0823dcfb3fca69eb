"""Publishing an audit that was stored, and perhaps reviewed, earlier."""

import re
from pathlib import Path

from ..symmetry.errors import InputError
from ..tasks import tracking
from ..tasks.card import Key
from ..tasks.delivering.delivery import publish_reports
from ..tasks.publishing import Published
from ..tasks.report import Report
from ..tasks.report.naming import dataset_name
from ..tasks.runtime import terminal
from ..tasks.runtime.flows import flow, rename_run
from ..tasks.settings.modes import Mode


@flow("publish", lambda report, **_: f"{report}: publish")
def publish(
    report: str, *, mode: Mode | None = None, remove: bool = False, card_only: bool = False
) -> Published:
    """Write a stored audit to its dataset's card. Refuses if the data has changed since.

    Args:
        report: The id of an MLflow run, the path of a report.json, or the --out of an audit.
        mode: Empty: a pull request on the Hub, a commit in a local folder.
        remove: Retract the report's entry from the card instead.
        card_only: Publish nothing but README.md.
    """
    stored = stored_reports(report)
    rename_run(f"{dataset_name(stored[0].dataset)}: {'retract' if remove else 'publish'}")
    published = publish_reports(stored, mode, remove=remove, card_only=card_only)
    terminal.show_result(published.message)
    if published.pr_url and stored[0].mlflow_run_id == report and not remove:
        try:
            tracking.link_pull_request(report, published.pr_url)
        except tracking.TrackingError as error:
            terminal.say(f"The run lacks its pr_url tag. {error}")
    return published


def stored_reports(run_or_path: str) -> list[Report]:
    """One report, or those of one dataset that an audit wrote to the subfolders of its --out."""
    path = Path(run_or_path).expanduser()
    if path.is_dir():
        return _reports_in(path)
    if path.exists():
        return [Report.read(path)]
    if re.fullmatch(r"[0-9a-f]{32}", run_or_path):
        return [tracking.report_of_run(run_or_path)]
    raise InputError(
        f"{run_or_path!r} is neither a file nor a run id; give a report.json, or the 32 characters "
        "that the audit printed as its run."
    )


def _reports_in(folder: Path) -> list[Report]:
    """The folder may have been the --out of several commands, so each split's newest counts."""
    own, below = folder / "report.json", sorted(folder.glob("*/report.json"))
    reports = list(map(Report.read, [own, *below] if own.exists() or not below else below))
    sources = {report.dataset.source for report in reports}
    if len(sources) > 1 and not own.exists():
        raise InputError(f"{folder} holds audits of {len(sources)} datasets; give a subfolder.")
    ours = (report for report in reports if report.dataset.source == reports[0].dataset.source)
    return list({Key.of(r): r for r in sorted(ours, key=lambda r: r.created or "")}.values())
