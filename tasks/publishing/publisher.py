"""The entry points: choose the place and the mode, and take turns with other publishers."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...symmetry.errors import InputError, unknown_name
from ..audits import tests_in
from ..audits.base import changed
from ..loading import Target
from ..report.model import Dataset, Report
from ..runtime.locks import locked
from ..runtime.names import as_path
from ..settings.modes import MODES
from . import folder, policy
from .changes import CARD, Edit
from .freshness import has_same_data, require_same_data
from .outcome import ConcurrentEditError, Published

if TYPE_CHECKING:
    from .repository import Repository

_MOST_STEPS = 12


def preview_card(*reports: Report, card_only: bool = False) -> bytes:
    """The whole card as it would become; for a single file, the section alone. Writes nothing.

    Raises InputError if the card's markers are damaged.
    """
    dataset, edit = reports[0].dataset, _edit(reports, card_only=card_only)
    if dataset.location == "hub":
        from ..runtime import hub

        remote = _repository(dataset)
        card = hub.call(lambda: remote.reader("main")(CARD), remote.id)
        return replace(edit, files_url=remote.files_url).card_after(card or b"")
    card = folder.reader(as_path(dataset.source))(CARD) if dataset.location == "folder" else None
    return edit.card_after(card or b"")


def off_main(splits: Sequence[Target]) -> dict[Target, str]:
    """`earlier` or `branch`, for those of one dataset's splits whose data its main branch lacks."""
    from ..runtime import hub

    remote = _repository(splits[0])
    head, has_on_main = hub.call(remote.head, remote.id), cache(remote.has_on_main)
    return {
        split: "earlier" if has_on_main(str(split.revision)) else "branch"
        for split in splits
        if head != split.revision and not has_same_data(split, head)
    }


def check_can_publish(targets: Target | Sequence[Target], mode: str | None) -> None:
    """Raise now what `publish` would raise after the training: token, rights, card, revision."""
    targets = [targets] if isinstance(targets, Target) else targets
    target = targets[0]
    mode = _checked_mode(target, mode)
    if target.location == "folder":
        folder.check(as_path(target.source))
        return
    from ..runtime import hub
    from . import discussions

    remote, user = _repository(target), hub.account()["name"]
    hub.call(partial(remote.check, mode), remote.id)
    if mode == "pr":
        hub.call(partial(discussions.ours, remote, user), remote.id)
    head = hub.call(remote.head, remote.id)
    require_same_data((each for each in targets if each.revision != head), head)


def publish(
    reports: Report | Sequence[Report],
    mode: str | None = None,
    *,
    remove: bool = False,
    unattended: bool = False,
    card_only: bool = False,
) -> Published:
    """Put one dataset's reports on its card in one commit, or `remove` them. Safe to repeat.

    `mode` None is `pr` on the Hub and `commit` in a folder. `unattended` withholds a bias above
    p = 0.001 and opens no pull request after the owner has closed one; the confirmation on fresh
    rows is the caller's part (see `policy`). `card_only` touches no file but README.md.
    """
    reports = [reports] if isinstance(reports, Report) else reports
    dataset = reports[0].dataset
    mode = _checked_mode(dataset, mode)
    if not remove and not all(tests_in(each.within_its_dataset()) for each in reports):
        raise InputError("A comparison with another source is not published; add other --tests.")
    if unattended and not remove:
        if not (sound := [each for each in reports if not policy.withheld_reason(each)]):
            return Published("withheld", str(policy.withheld_reason(reports[0])))
        reports = list(map(policy.screen, sound))
    edit = _edit(reports, remove=remove, card_only=card_only)
    # Not under SYMAUDIT_HOME, so that publishers with different homes take turns too.
    locks = Path(tempfile.gettempdir(), f"symaudit-{getattr(os, 'getuid', str)()}")
    with locked(locks, dataset.source.lower(), f"another publisher of {dataset.source}"):
        if dataset.location == "folder":
            return _finish(partial(folder.commit, as_path(dataset.source), edit), dataset)
        return _on_the_hub(edit, mode, unattended=unattended)


def _edit(reports: Sequence[Report], *, remove: bool = False, card_only: bool) -> Edit:
    own = reports[0].dataset

    @cache
    def head() -> str | None:
        from ..runtime import hub

        return hub.call(_repository(own).head, own.source) if own.location == "hub" else None

    @cache
    def is_current(config: str | None, split: str | None, fingerprint: str) -> bool:
        return has_same_data(
            changed(own, config=config, split=split, fingerprint=fingerprint), head()
        )

    return Edit(reports, remove, card_only=card_only, is_current=is_current)


def _on_the_hub(edit: Edit, mode: str, *, unattended: bool) -> Published:
    from ..runtime import hub
    from . import proposal, repository

    dataset, remote, remark = edit.datasets[0], _repository(edit.datasets[0]), ""
    hub.account()
    edit = replace(edit, files_url=remote.files_url)
    added = () if edit.card_only or edit.remove else edit.paths
    if hub.call(partial(remote.ignored, added, mode), remote.id):
        edit = replace(edit, card_only=True)
        remark = " (with no figure, as its .gitignore keeps our files out)"
    if mode == "pr":
        done = _finish(proposal.Proposal(remote, edit, unattended=unattended).advance, dataset)
    else:
        done = _finish(partial(repository.commit, remote, edit), dataset)
        # Merged as it stands, an open pull request of ours could now add a second section.
        upkeep = proposal.Proposal(remote, edit, unattended=True, only_upkeep=True)
        with suppress(InputError):  # pull requests may be off
            _finish(upkeep.advance, dataset)
    return replace(done, message=done.message + remark)


def _finish(step: Callable[[], Published | None], dataset: Dataset) -> Published:
    for _ in range(_MOST_STEPS):
        with suppress(ConcurrentEditError):
            if published := step():
                return published
    raise ConcurrentEditError(f"The card of {dataset.source} keeps changing; publish again later.")


def _checked_mode(dataset: Dataset | Target, mode: str | None) -> str:
    if mode not in (None, *MODES):
        raise unknown_name("publishing mode", str(mode), MODES)
    if dataset.location == "hub":
        return mode or "pr"
    if dataset.location == "memory":
        raise InputError("Data in memory has no dataset card; save it and audit its folder.")
    if dataset.location != "folder":
        raise InputError(
            f"{dataset.source} has no dataset card; put the file in a folder and audit the folder."
        )
    if mode == "pr":
        raise InputError(f"The folder {dataset.source} takes no pull request; use commit, not pr.")
    return "commit"


def _repository(dataset: Dataset | Target) -> "Repository":
    """Imported here, so that an audit of local data never loads the Hub client for its card."""
    from .repository import Repository

    return Repository(dataset.source)
