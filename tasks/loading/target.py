"""What goes into `load`, and what comes out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ...symmetry.results import Caveat
    from ...symmetry.sample import Sample
    from .records import Row

Location = Literal["hub", "folder", "file", "memory"]


@dataclass(frozen=True)
class Target:
    """One split of one config, pinned. `Target(**asdict(target))` restores it from JSON.

    source: `owner/name` on the Hub, else an absolute path. revision: the commit, on the Hub.
    fingerprint: a SHA-256 over the content of the files that the split's rows may come from.
    other_configs, other_splits (of this config): names of what else the dataset holds.
    declared: a hash of what the card says of the config, such as the names of its classes.
    """

    source: str
    location: Location
    config: str
    split: str
    revision: str | None
    fingerprint: str
    other_configs: tuple[str, ...] = field(default=(), compare=False)
    other_splits: tuple[str, ...] = field(default=(), compare=False)
    declared: str = field(default="", compare=False)


@dataclass(frozen=True)
class Origin:
    """other_splits: within the files. reasons: for each role's column. unused: the others.

    classes: those that a column declares, drawn or not.
    """

    format: str
    files: list[str]
    other_splits: list[str]
    reasons: dict[str, str]
    unused: list[str]
    first_row: Row
    classes: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Loaded:
    """A sample, and how it was drawn.

    columns: the column read for each role. unit: the column that gave `sample.units`.
    rows_total: None when the rows could not be counted within the download budget.
    row_numbers: of the rows used; their positions in the split when `rows_total` is known, and
    otherwise just numbers that stand for the same rows in every sample of the target.
    places: by its number, where a user would look for each row.
    turning: what `RandomPose` must be told of the columns, as its `fields`.
    """

    sample: Sample
    columns: dict[str, str]
    rows_total: int | None
    rows_used: int
    rows_skipped: int
    row_numbers: list[int]
    unit: str | None
    warnings: list[Caveat]
    origin: Origin
    places: dict[int, str]
    turning: dict[str, str] = field(default_factory=dict)
