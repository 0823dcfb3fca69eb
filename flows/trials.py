"""The trial: does augmentation help small models on this label?"""

import time
from pathlib import Path
from typing import Any, cast

from ..symmetry.errors import InputError
from ..tasks.audits.trial import TrialTest
from ..tasks.delivering.delivery import Measured, deliver, in_one_commit, raise_failure
from ..tasks.delivering.planning import plan
from ..tasks.loading.errors import listed
from ..tasks.measuring.conducting import report_of
from ..tasks.measuring.job import Job, run_tests
from ..tasks.report import Report
from ..tasks.runtime.environment import home
from ..tasks.runtime.flows import flow
from ..tasks.settings.model import DEFAULT_SETTINGS, Settings
from ..tasks.settings.modes import Mode
from ..tasks.tracking import Occasion


class TrialReport(Report):
    """A report whose line for `--json` also has the trial's scores at the top level."""

    def to_json(self) -> str:
        headline = cast(Any, self.trials[0]).model_dump(
            include={"label", "metric", "higher_is_better", "scores"}
        )
        return Report(**headline, **dict(self)).to_json()


@flow("trial", lambda source, **_: f"{source}: trial")
def trial(
    source: str,
    *,
    settings: Settings = DEFAULT_SETTINGS,
    publish: Mode | None = None,
    out: Path | None = None,
    use_cache: bool = True,
    card_only: bool = False,
) -> Report:
    """Compare the paper's six settings on one label. The report has them in `trials`.

    Args:
        source: A Hub id or URL, a dataset folder, or a data file.
        settings: Which rows and label, the group and the effort. `tests` is ignored: the global
            and the task test always run, so that the finding stands beside their advice.
        publish: Write the result to the card. Empty: nothing is written to the dataset.
        out: A folder for report.json, report.html and card.md.
        use_cache: Reuse each model's scores if its data, settings and code are unchanged.
        card_only: Publish nothing but README.md.
    """
    started = time.time()
    settings = settings.model_copy(update={"tests": ["global", "task"], "against": None})
    planned, *others = plan([source], settings, publish, out)
    if others:
        found = listed(f"{p.target.config} / {p.target.split}" for p in (planned, *others))
        raise InputError(f"A trial takes one config and split; give --config and --split: {found}.")
    audit = run_tests(Job(planned.target, settings, home(), use_cache), first=[TrialTest()])
    report = TrialReport.model_validate(dict(report_of(audit)))
    occasion = Occasion(started, audit.trained, off_main=planned.off_main)
    measured = Measured(report, occasion, planned.out)
    delivered = deliver(
        [measured], in_one_commit(publish, card_only=card_only), card_only=card_only
    )
    raise_failure(delivered)
    return delivered[0].report
