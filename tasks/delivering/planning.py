"""What an audit can refuse at once. Imports neither Prefect nor MLflow, so a typo costs no wait."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...symmetry.errors import InputError
from ..loading import Target, resolve
from ..publishing import check_can_publish
from ..settings.model import Settings
from .folders import out_folders


@dataclass(frozen=True)
class Planned:
    target: Target
    out: Path | None


def plan(
    sources: Sequence[str], settings: Settings, publish: str | None, out: Path | None
) -> list[Planned]:
    """Pin every source and check the right to publish, before any of them is trained on."""
    settings.check()
    if not sources:
        raise InputError("There is no source; give a Hub id, a dataset folder or a data file.")
    found = (target for source in sources for target in resolve(source, settings.data_options()))
    targets = list(dict.fromkeys(found))
    if publish:
        for target in targets:
            check_can_publish(target, publish)
    if out is None:
        return [Planned(target, None) for target in targets]
    return list(map(Planned, targets, out_folders(out, targets)))
