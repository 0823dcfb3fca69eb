"""The test of a trained model: does it depend on the pose, and what does that cost?"""

import time
from collections.abc import Callable

from ..symmetry.audits.model.options import ModelOptions
from ..tasks.delivering.planning import Planned
from ..tasks.loading import DataOptions
from ..tasks.models.checking import check_model
from ..tasks.models.delivery import deliver_model
from ..tasks.models.finding import FoundModel
from ..tasks.models.report import ModelReport
from ..tasks.report.naming import named, title
from ..tasks.runtime.flows import flow


def _run_name(name: str, planned: list[Planned], **_: object) -> str:
    return f"{named(title(each.target) for each in planned)}: model {name}"


@flow("model", _run_name, validate_parameters=False)
def check_planned(
    name: str,
    found: Callable[[], FoundModel],
    planned: list[Planned],
    data: DataOptions,
    options: ModelOptions,
) -> list[ModelReport]:
    """One report per split and label. Nothing is cached, since a model may change unseen.

    `found` gives the model, which Prefect would search and store if it were a parameter.
    """
    reports = []
    for each in planned:
        started = time.time()
        for number, report in enumerate(check_model(found(), each.target, data, options), 1):
            out = each.out / f"label-{number}" if each.out and data.labels[1:] else each.out
            reports.append(deliver_model(report, out, started))
            started = time.time()
    return reports
