"""What a publication does to the entries of a card, and to their files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...symmetry.errors import InputError
from ..audits import tests_in
from ..audits.base import changed
from ..card import Entry, Key, figure_path, read_entries, report_path, write_entries
from ..rendering import render_figure
from ..report.model import Dataset, Report, indented

CARD = "README.md"

FileReader = Callable[[str], bytes | None]
"""The content of a file in one version of a dataset; None if there is no such file."""

Changes = dict[str, bytes | None]
"""The new content per path; None deletes the file."""


@dataclass(frozen=True)
class Edit:
    """Put the `reports` of one dataset on its card, or `remove` their entries.

    `files_url` starts the card's links. With `card_only`, no other file is written or deleted.
    `is_current` tells from a config, split and fingerprint whether the dataset still has that data.
    """

    reports: Sequence[Report]
    remove: bool = False
    files_url: str = ""
    card_only: bool = False
    is_current: Callable[[str | None, str | None, str], bool] = lambda *_: True

    @property
    def keys(self) -> list[Key]:
        return list(map(Key.of, self.reports))

    @property
    def paths(self) -> list[str]:
        return [path for key in self.keys for path in files_of(key)]

    @property
    def datasets(self) -> list[Dataset]:
        """The audited splits, and then those that they were compared with."""
        compared = (split for report in self.reports for split in report.compared_splits())
        return [*(report.dataset for report in self.reports), *compared]

    def applied_to(self, entries: Mapping[Key, Entry]) -> dict[Key, Entry]:
        after = {key: self._checked(entry) for key, entry in entries.items()}
        for report in self.reports:
            held = after.pop(key := Key.of(report), None)
            if not self.remove:
                entry = held.updated(report) if held else Entry.of(report)
                keeps_files = self.card_only and entry == held
                after[key] = entry if keeps_files else replace(entry, has_files=not self.card_only)
        return after

    def _checked(self, entry: Entry) -> Entry:
        """The section speaks for all its entries at once, so none may pass for current unseen."""
        if self.remove:
            return entry

        def is_current(split: Dataset) -> bool:
            # The reports themselves are checked before they are published.
            return _data(split) in map(_data, self.datasets) or self.is_current(*_data(split))

        def without_stale_shifts(run: Report) -> Report:
            stale = {each.split for each in run.compared_splits() if not is_current(each)}
            return changed(run, shift=[each for each in run.shift if each.against not in stale])

        runs = tuple(filter(tests_in, map(without_stale_shifts, entry.runs)))
        is_outdated = not runs or not is_current(entry.runs[-1].dataset)
        return replace(entry, runs=runs or entry.runs, is_outdated=is_outdated)

    def card_after(self, card: bytes) -> bytes:
        return card_with(card, self.applied_to(read_entries(card)), self.files_url)

    def hidden_files(
        self, key: Key, entry: Entry | None, held: Entry | None, read: FileReader
    ) -> Changes:
        """The report and figure, if `entry` is not as `held`, or if they are missing or stale."""
        paths = files_of(key)
        if entry is None:
            return dict.fromkeys(paths)
        stored = _parsed(read(paths[0]))
        own = (each for each in self.reports if Key.of(each) == key)
        report = _completed(entry.combined(), [*own, *filter(None, [stored])])
        files: Changes = {paths[0]: indented(report.published()), paths[1]: render_figure(report)}
        if entry == held and stored and entry.updated(stored) == entry:
            return {path: content for path, content in files.items() if read(path) is None}
        return files


def card_with(card: bytes, entries: Mapping[Key, Entry], files_url: str) -> bytes:
    """Unchanged results leave the card alone, even if this release words them differently."""
    return card if read_entries(card) == entries else write_entries(card, entries, files_url)


def files_of(key: Key) -> tuple[str, str]:
    return report_path(key), figure_path(key)


def _data(dataset: Dataset) -> tuple[str | None, str | None, str]:
    return dataset.config, dataset.split, dataset.fingerprint


def _parsed(stored: bytes | None) -> Report | None:
    with suppress(InputError):
        return Report.from_json(stored or b"")
    return None


def _completed(combined: Report, sources: list[Report]) -> Report:
    """The card keeps abridged results and no figures. The report that each came from has all."""
    for test in tests_in(combined):
        kept = test.results(combined)
        found = [s for s in sources if list(map(test.abridged, test.results(s))) == kept]
        if found:
            combined = changed(combined, **test.holding(test.results(found[0])))
        if test.has_figures:
            combined = changed(
                combined, portrait=next((s.portrait for s in found if s.portrait), None)
            )
    return combined


def differing(changes: Changes, read: FileReader) -> Changes:
    return {path: content for path, content in changes.items() if read(path) != content}
