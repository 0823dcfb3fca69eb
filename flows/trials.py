"""The trial: does augmentation help small models on this label?"""

import time
from functools import partial
from pathlib import Path

from prefect import flow

from ..symmetry.errors import InputError
from ..tasks.delivering.delivery import deliver, publish_report
from ..tasks.delivering.planning import plan
from ..tasks.measuring.job import Job
from ..tasks.measuring.trial import try_label
from ..tasks.report.model import Report
from ..tasks.runtime.environment import home
from ..tasks.settings.model import DEFAULT_SETTINGS, Settings
from ..tasks.settings.modes import Mode


@flow(name="trial", persist_result=False)
def trial(
    source: str,
    *,
    settings: Settings = DEFAULT_SETTINGS,
    publish: Mode | None = None,
    out: Path | None = None,
    use_cache: bool = True,
) -> Report:
    """Compare the paper's six settings on one label. The report has them in `trials`.

    Args:
        source: A Hub id or URL, a dataset folder, or a data file.
        settings: Which rows and label, the group and the effort. `tests` is ignored: the global
            and the task test always run, so that the finding stands beside their advice.
        publish: Write the result to the card. Empty: nothing is written to the dataset.
        out: A folder for report.json, report.html and card.md.
        use_cache: Reuse each model's scores if its data, settings and code are unchanged.
    """
    started = time.time()
    settings = settings.model_copy(update={"tests": ["global", "task"]})
    planned, *others = plan([source], settings, publish, out)
    if others:
        configs = ", ".join(str(each.target.config) for each in (planned, *others))
        raise InputError(f"A trial takes one config; give --config, one of {configs}.")
    tried = try_label(Job(planned.target, settings, home(), use_cache))
    publisher = partial(publish_report, mode=publish) if publish else None
    delivered = deliver(
        tried.report, started=started, out=planned.out, publish=publisher, trained=tried.runs
    )
    if delivered.failure:
        raise delivered.failure
    return delivered.report
