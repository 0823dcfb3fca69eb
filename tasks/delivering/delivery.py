"""What happens to a dataset's reports once they are computed: files, card, MLflow, terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import publishing, tracking
from ..publishing import Published
from ..rendering import render_html
from ..rendering.summary import summary
from ..report import Report, odd_rows
from ..report.naming import dataset_name
from ..runtime import terminal
from ..runtime.errors import one_line
from ..runtime.files import write_atomically
from ..runtime.steps import step
from ..settings.modes import Mode
from ..tracking.history import Change
from . import events, folders

Publisher = Callable[[list[Report]], list[Published]]
"""Says for each of a dataset's reports what became of it."""

publish_reports = step(lambda reports, **_: f"{dataset_name(reports[0].dataset)}: write the card")(
    publishing.publish
)


@dataclass(frozen=True)
class Measured:
    report: Report
    occasion: tracking.Occasion
    out: Path | None = None

    @property
    def folder(self) -> Path:
        return self.out or folders.default_folder(self.report)


@dataclass(frozen=True)
class Delivered:
    """`failure` is what kept the report from the card or from MLflow. Its files exist anyway."""

    report: Report
    published: Published | None
    failure: Exception | None
    change: Change | None


def in_one_commit(mode: Mode | None, *, card_only: bool) -> Publisher | None:
    def publish(reports: list[Report]) -> list[Published]:
        return [publish_reports(reports, mode, card_only=card_only)] * len(reports)

    return publish if mode else None


def deliver(
    measured: Sequence[Measured], publish: Publisher | None, *, card_only: bool = False
) -> list[Delivered]:
    """The files come first, and a failure of the card or of MLflow does not stop the other."""
    reports = [each.report for each in measured]
    pages = list(map(_write_files, measured))
    if outs := [each.out for each in measured if each.out]:
        folders.write_cards(reports, outs, card_only=card_only)

    published: Sequence[Published | None] = [None] * len(reports)
    failure = None
    try:
        published = publish(reports) if publish and reports else published
    except Exception as error:
        failure = error
    return [_record(*each, failure) for each in zip(measured, pages, published, strict=True)]


def raise_failure(delivered: Sequence[Delivered]) -> None:
    for each in delivered:
        if each.failure:
            raise each.failure


def _write_files(measured: Measured) -> str:
    page, folder = render_html(measured.report), measured.folder
    measured.report.write(folder / "report.json")
    write_atomically(folder / "report.html", page.encode())
    if listed := measured.report.odd_rows:
        write_atomically(folder / odd_rows.FILE, odd_rows.table(listed).encode())
    else:
        (folder / odd_rows.FILE).unlink(missing_ok=True)
    return page


def _record(
    measured: Measured, page: str, published: Published | None, failure: Exception | None
) -> Delivered:
    report, folder, change = measured.report, measured.folder, None
    places = {"report": str(folder / "report.html")}
    if report.odd_rows:
        places = {"odd rows": f"{odd_rows.count(report)}: {folder / odd_rows.FILE}", **places}
    if published:
        report = report.model_copy(update={"pr_url": published.pr_url})
        places["card"] = published.message
    try:
        report, change = tracking.record(report, page, measured.occasion)
        places["run"] = tracking.run_address(str(report.mlflow_run_id))
    except tracking.TrackingError as error:
        remedy = "The report is saved; repeat the command to log it, and no test will run again."
        if failure:
            terminal.say(f"Not published. {one_line(failure)}")
        failure = tracking.TrackingError(f"{error} {remedy}")
    if change:
        events.emit_change(change, report.pr_url)
        places = {"changed": change.in_words, **places}

    report.write(folder / "report.json")
    terminal.show_result(summary(report, places), report.to_json())
    return Delivered(report, published, failure, change)
