"""The whole audit of data in memory. It is no flow: it starts no server and writes no file."""

from typing import Any

from ..tasks.measuring.audit import Audit
from ..tasks.measuring.cache import Cache
from ..tasks.measuring.conducting import conduct, report_of
from ..tasks.measuring.given import GivenSample
from ..tasks.report import Report
from ..tasks.runtime.environment import configured_imports
from ..tasks.settings.model import DEFAULT_SETTINGS, Settings


def audit_data(data: Any, *, settings: Settings = DEFAULT_SETTINGS) -> Report:
    """Audit rows that a program holds. The report shows as its page, and prints as its summary.

    Args:
        data: A `datasets.Dataset`, a DataFrame, a list of ASE's `Atoms`, or a torch dataset. Or
            several of these by the names of their splits, as in a `DatasetDict`.
        settings: What to audit and how, as for `audit`.
    """
    settings = Settings.model_validate(settings)  # a flow takes a dict too
    settings.check()
    with configured_imports():
        sample, uncached = GivenSample.of(data, settings.data_options()), Cache(None)
        described = sample.described(settings.test_options(), uncached)
        return report_of(conduct(Audit(sample, described, settings, uncached, None)))
