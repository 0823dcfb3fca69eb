"""What happens to the test of a model once it is done: files, MLflow, terminal."""

import hashlib
from dataclasses import replace
from pathlib import Path

from .. import tracking
from ..report.naming import folder_names
from ..runtime import terminal
from ..runtime.environment import home
from ..runtime.files import write_atomically
from ..tracking.models import JSON_FILE, PAGE_FILE, record_model
from .page import render_page
from .report import ModelReport
from .wording import summary


def deliver_model(report: ModelReport, out: Path | None, started: float) -> ModelReport:
    """The files come first, and stand even if MLflow fails."""
    folder, page = out or _default_folder(report), render_page(report)
    write_atomically(folder / PAGE_FILE, page.encode())
    write_atomically(folder / JSON_FILE, report.to_json(indent=2).encode())
    places = {"page": str(folder / PAGE_FILE)}
    try:
        report = replace(report, mlflow_run_id=record_model(report, page, started))
        write_atomically(folder / JSON_FILE, report.to_json(indent=2).encode())
        places["run"] = tracking.run_address(str(report.mlflow_run_id))
    except tracking.TrackingError as error:
        raise tracking.TrackingError(f"{error} The result is saved in {folder}.") from None
    finally:
        terminal.show_result(summary(report, places), report.to_json())
    return report


def _default_folder(report: ModelReport) -> Path:
    """Named by the result, so that a model that was trained further keeps both pages."""
    result = hashlib.sha256(ascii((report.command, report.result)).encode()).hexdigest()[:8]
    return home() / "reports" / f"{folder_names([report.dataset])[0]}-model-{result}"
