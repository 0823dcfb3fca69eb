"""What an audit can refuse at once. Imports neither Prefect nor MLflow, so a typo costs no wait."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...symmetry.errors import InputError
from ..loading import Target, resolve
from ..loading.sources.address import parse_source
from ..publishing import check_can_publish, off_main
from ..settings.model import Settings
from .folders import out_folders


@dataclass(frozen=True)
class Planned:
    """`off_main`: the data is that of an `earlier` revision or of a `branch`."""

    target: Target
    out: Path | None
    off_main: str | None = None


def plan(
    sources: Sequence[str], settings: Settings, publish: str | None, out: Path | None
) -> list[Planned]:
    """Pin every source and check the right to publish, before any of them is trained on.

    The splits of one dataset come together.
    """
    settings.check()
    if not sources:
        raise InputError("There is no source; give a Hub id, a dataset folder or a data file.")
    pinned: dict[Target, bool] = {}
    for source in sources:
        is_pinned = bool(settings.revision or parse_source(source).revision)
        pinned |= dict.fromkeys(resolve(source, settings.data_options()), is_pinned)
    datasets: dict[str, list[Target]] = defaultdict(list)
    for target in pinned:
        datasets[target.source].append(target)
    if publish:
        for splits in datasets.values():
            check_can_publish(splits, publish)
    targets = [target for splits in datasets.values() for target in splits]
    folders = out_folders(out, targets) if out else [None] * len(targets)
    places: dict[Target, str] = {}
    for splits in datasets.values():
        if at_a_revision := [target for target in splits if pinned[target]]:
            places |= off_main(at_a_revision)
    return list(map(Planned, targets, folders, map(places.get, targets)))
