"""The sample of one target, read only if some result is missing from the cache."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import Caveat
from ..loading import DataOptions, Loaded, Target, load, resolve
from ..loading.options import LEAST_SIDE
from ..report.naming import address_of, title
from ..runtime import terminal
from ..runtime.names import inline
from .cache import Cache, digest, keyed, loading_code_hash

if TYPE_CHECKING:
    from ...symmetry.sample import Label, Sample


@dataclass(frozen=True)
class LabelInfo:
    name: str
    kind: str
    fingerprint: str


@dataclass(frozen=True)
class Description:
    """All that the cache keys and the report need to know of the sample.

    `group` is the given one, else the data's natural one. `fingerprint` leaves the labels out.
    `inner_splits` are the other splits that showed within the files.
    """

    fingerprint: str
    kind: str
    side: int | None
    group: str
    columns: dict[str, str]
    labels: list[LabelInfo]
    rows_total: int | None
    rows_used: int
    rows_skipped: int
    row_numbers: list[int]
    places: list[str]
    unit: str | None
    warnings: list[Caveat]
    inner_splits: list[str]
    turning: dict[str, str]

    def in_words(self) -> str:
        total = "" if self.rows_total is None else f" of {self.rows_total:,}"
        skipped = f", {self.rows_skipped:,} skipped" if self.rows_skipped else ""
        chosen = [f"{role}={name}" for role, name in self.columns.items()]
        chosen += [f"label={label.name}:{label.kind}" for label in self.labels]
        chosen += [f"unit={self.unit}"] if self.unit else []
        rows = f"{self.rows_used:,}{total} rows{skipped}"
        named = inline(", ".join(dict.fromkeys(chosen)))
        side = f", side {self.side}" if self.side else ""
        return f"{rows} ({self.kind}{side}); {named}".removesuffix("; ")


class LazySample:
    without: Collection[int] = ()

    def __init__(self, target: Target, options: DataOptions) -> None:
        self.target, self.options = target, options

    @cached_property
    def loaded(self) -> Loaded:
        with terminal.progress(f"{title(self.target)}: reading rows") as progress:
            return self._load(progress)

    def _load(self, progress: Progress) -> Loaded:
        return load(self.target, self.options, progress)

    def described(self, options: Options, cache: Cache) -> Description:
        call, name = partial(describe_rows, self, options), f"{title(self.target)}: read rows"
        return cache.run(describe_rows, call, Description, name, self._key(options))

    def is_described(self, options: Options, cache: Cache) -> bool:
        """If so, the rows are read only for a test that the cache lacks."""
        return cache.has(describe_rows, self._key(options))

    def _key(self, options: Options) -> tuple[object, ...]:
        # A card edit changes the revision, and a move the path. Neither changes the rows.
        content = replace(self.target, source="", revision=None, other_configs=(), other_splits=())
        return (loading_code_hash(), content, keyed(self.options), options, self.without)

    def of_split(self, split: str, options: DataOptions) -> LazySample:
        """Another split of the same config, at the same revision."""
        own = self.target
        pinned = replace(options, config=own.config, split=split, revision=own.revision)
        return LazySample(resolve(address_of(own), pinned)[0], options)

    @cached_property
    def unlabelled(self) -> Sample:
        """What every step gets. A label comes as an argument, and so into the step's key."""
        return replace(self.loaded.sample, labels=())

    def label(self, info: LabelInfo) -> Label:
        labels = self.loaded.sample.labels
        return next(label for label in labels if (label.name, label.kind) == (info.name, info.kind))


class FreshSample(LazySample):
    """Other units than the `first` sample's, whose rows have the numbers `without`; at its side."""

    def __init__(
        self, first: LazySample, without: Collection[int], tested: Options, side: int | None = None
    ) -> None:
        super().__init__(first.target, replace(first.options, side=side and max(side, LEAST_SIDE)))
        self.without, self.tested = without, tested

    def _load(self, progress: Progress) -> Loaded:
        from .fresh import fresh_units

        both = load(self.target, self.options, progress, without=self.without, after_first=True)
        return fresh_units(both, self.without, self.tested)


def describe_rows(rows: LazySample, options: Options) -> Description:
    """Read the rows, and refuse options that do not fit them before anything is trained."""
    loaded = rows.loaded
    sample = loaded.sample
    from ...symmetry.torch_state import torch_defaults

    with torch_defaults():
        from ...symmetry.kinds.preparing import check_options

        group = check_options(sample, options).group
    return Description(
        fingerprint=sample.fingerprint,
        kind=sample.data.kind,
        side=sample.data.side,
        group=str(group),
        columns=loaded.columns,
        labels=[LabelInfo(label.name, label.kind, _fingerprint(label)) for label in sample.labels],
        rows_total=loaded.rows_total,
        rows_used=loaded.rows_used,
        rows_skipped=loaded.rows_skipped,
        row_numbers=loaded.row_numbers,
        places=[loaded.places[number] for number in loaded.row_numbers],
        unit=loaded.unit,
        warnings=loaded.warnings,
        inner_splits=loaded.origin.other_splits,
        turning=loaded.turning,
    )


def _fingerprint(label: Label) -> str:
    values = hashlib.sha256(label.values.tobytes()).hexdigest()
    return digest(values, label.values.shape, label.classes)
