"""What is to change on the main branch. Folders, commits and pull requests all use this plan."""

from dataclasses import dataclass, replace
from typing import Self

from ..card import Entry, Key, read_entries
from .changes import CARD, Changes, Edit, FileReader, card_with, differing, files_of

Entries = dict[Key, Entry]


@dataclass(frozen=True)
class Proposed:
    """The entries that the card is to have, and the hidden files that `main` lacks for them."""

    main: FileReader
    on_main: Entries
    entries: Entries
    files: Changes

    @classmethod
    def nothing(cls, main: FileReader) -> Self:
        held = _entries(main)
        return cls(main, held, held, {})

    @classmethod
    def by(cls, branch: FileReader, base: Entries, main: FileReader) -> Self:
        """A three-way merge of entries. Where both sides changed one, the main branch's stands."""
        ours, theirs = _entries(branch), _entries(main)
        keys = [k for k in {*base, *ours} if theirs.get(k) == base.get(k) != ours.get(k)]
        merged = {**theirs, **{key: ours.get(key) for key in keys}}
        linked = (key for key in keys if key not in ours or ours[key].has_files)
        files = differing({path: branch(path) for key in linked for path in files_of(key)}, main)
        return cls(main, theirs, {key: entry for key, entry in merged.items() if entry}, files)

    def after(self, edit: Edit) -> Self:
        def read(path: str) -> bytes | None:
            return self.files[path] if path in self.files else self.main(path)

        on_main, entries = self.on_main, edit.applied_to(self.entries)
        if edit.card_only:
            # What we proposed earlier goes without its files too.
            new = replace(self, entries=entries).new_entries()
            bare = {entry.key: replace(entry, has_files=False) for entry in new}
            return replace(self, entries=entries | bare, files={})
        files = dict(self.files)
        for key in edit.keys:
            if (entry := entries.get(key)) == on_main.get(key):
                files = {path: new for path, new in files.items() if path not in files_of(key)}
                files |= edit.hidden_files(key, entry, entry, self.main)
            else:
                files |= edit.hidden_files(key, entry, self.entries.get(key), read)
        return replace(self, entries=entries, files=differing(files, self.main))

    def changes(self, files_url: str) -> Changes:
        return self.files | self.card_in(self.main, files_url)

    def card_in(self, version: FileReader, files_url: str) -> Changes:
        """The change to one version's card, whose text outside our section stays as it is."""
        card = version(CARD) or b""
        after = card_with(card, self.entries, files_url)
        return {} if after == card else {CARD: after or None}

    def new_entries(self) -> list[Entry]:
        """In the card's order. Not those that are merely found to be out of date."""
        held = {key: replace(entry, is_outdated=False) for key, entry in self.on_main.items()}
        ordered = sorted(self.entries.values(), key=lambda entry: entry.key.order)
        return [e for e in ordered if replace(e, is_outdated=False) != held.get(e.key)]


def changes_for(edit: Edit, version: FileReader) -> Changes:
    """All that must be written to this version, with no pull request between."""
    return Proposed.nothing(version).after(edit).changes(edit.files_url)


def _entries(version: FileReader) -> Entries:
    return read_entries(version(CARD) or b"")
