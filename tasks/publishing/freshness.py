"""A result is published only beside the data that it describes."""

from collections.abc import Iterable

from ...symmetry.errors import InputError
from ..loading import DataOptions, Target, resolve
from ..loading.sources.converted import CONVERTED, is_current
from ..report.model import Dataset
from ..report.naming import address_of
from ..runtime.errors import NoAccessError, is_fault_of_data


def require_same_data(splits: Iterable[Dataset | Target], revision: str | None = None) -> None:
    """Refuse unless each audited split has the same content now, or at the Hub's `revision`."""
    for audited in splits:
        _require_same(audited, revision)


def has_same_data(audited: Dataset | Target, revision: str | None = None) -> bool:
    try:
        _require_same(audited, revision)
    except InputError as error:
        if not is_fault_of_data(error):
            raise
        return False
    return True


def _require_same(audited: Dataset | Target, revision: str | None) -> None:
    doubt = (
        f"The data of {audited.source} has changed since the audited version, so the result "
        "would not describe it; audit the current data and publish that."
    )
    try:
        if _is_at(audited, revision):
            return
    except InputError as error:
        if not is_fault_of_data(error):
            raise
        doubt = f"The data of {audited.source} may have changed since the audit. {error}"
    if not (revision and _is_of_current_copy(audited, revision)):
        raise InputError(doubt)


def _is_at(audited: Dataset | Target, revision: str | None) -> bool:
    options = DataOptions(config=audited.config, split=audited.split, revision=revision)
    return audited.fingerprint in {
        each.fingerprint for each in resolve(address_of(audited), options)
    }


def _is_of_current_copy(audited: Dataset | Target, revision: str) -> bool:
    """Whether it is an audit of the viewer's Parquet copy, and that is a copy of `revision`."""
    try:
        return _is_at(audited, CONVERTED) and is_current(audited.source, revision)
    except InputError as error:
        if not (is_fault_of_data(error) or isinstance(error, NoAccessError)):
            raise
        return False
