"""A result is published only beside the data that it describes."""

from ...symmetry.errors import InputError
from ..loading import DataOptions, Target, resolve
from ..report.model import Dataset


def require_same_data(audited: Dataset | Target, revision: str | None = None) -> None:
    """Refuse unless the audited split has the same content now, or at the Hub's `revision`."""
    options = DataOptions(config=audited.config, split=audited.split, revision=revision)
    # As a URL, so that a local clone named like the dataset cannot answer for the Hub.
    source = f"hf://datasets/{audited.source}" if audited.location == "hub" else audited.source
    try:
        now = resolve(source, options)
    except InputError as error:
        raise InputError(
            f"The data of {audited.source} may have changed since the audit. {error}"
        ) from error
    if audited.fingerprint not in {target.fingerprint for target in now}:
        raise InputError(
            f"The data of {audited.source} has changed since the audited version, so the result "
            "would not describe it; audit the current data and publish that."
        )
