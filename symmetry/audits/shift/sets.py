"""Two sets as one sample, so that they are prepared alike and copies across them are found."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...kinds.preparing import find_kind, prepare
from ...options import Options
from ...sample import Sample
from ...stats.copies import dominated
from ...stats.ids import Ids, numbered
from ...stats.levels import MIN_UNITS
from ...stats.seeds import Seed
from ...stats.splits import spread_over_units
from ..measures.accuracy import Experiment
from .results import MOST_ROWS

# A downloaded model takes about a tenth of a second for each row.
_MOST_ROWS_FOR_A_MODEL = 300


@dataclass(frozen=True)
class TwoSets:
    """`poses`: how many independent ones the set with fewer holds. `units`: likewise, units."""

    experiment: Experiment
    is_train: NDArray[np.bool_]
    poses: int
    units: int

    @classmethod
    def of(cls, train: Sample, other: Sample, options: Options) -> "TwoSets":
        check_comparable(train, other, options)
        most = MOST_ROWS[options.effort]
        counts = (_MOST_ROWS_FOR_A_MODEL,) * 2 if options.model else (most, most // 2)
        seed = Seed(options.seed) / "shift"
        train, other = (_thinned(*pair, seed) for pair in zip((train, other), counts, strict=True))
        sizes = len(train), len(other)
        units = _apart(train.units, other.units, sizes)
        clusters = _apart(train.clusters, other.clusters, sizes)
        prepared = prepare(Sample(train.data.joined(other.data), (), units, clusters), options)
        rows = prepared.rows.viewed(
            ordered=options.ordered, stored_origin=options.origin == "stored"
        )
        experiment = Experiment.of(prepared, rows, rows.learner(options.effort))
        is_train = np.arange(len(rows)) < len(train)
        ids, runs = experiment.units.copy(), experiment.runs
        runs = experiment.units if runs is None else runs
        for side in (is_train, ~is_train):
            # As in the global test, a set of few independent poses is split by row.
            if len(set(ids[side])) < MIN_UNITS or dominated(ids[side]):
                ids[side] = ids.max() + 1 + np.arange(side.sum())
        counted = runs if experiment.stated else ids
        poses, count = (
            min(len(set(each[is_train])), len(set(each[~is_train]))) for each in (runs, counted)
        )
        return cls(replace(experiment, units=numbered(ids)), is_train, poses, count)

    @property
    def groupings(self) -> list[Ids]:
        return [ids for ids in (self.experiment.units, self.experiment.clusters) if ids is not None]


def check_comparable(train: Sample, other: Sample, options: Options) -> None:
    if type(train.data) is not type(other.data):
        raise InputError(
            f"The poses of {train.data.kind} data cannot be compared with those of "
            f"{other.data.kind} data; give two sets of one kind."
        )
    kind, group = find_kind(other.data, options.group)
    kind.rows.check(other.data, group, options)
    if len(other) < MIN_UNITS:
        raise InputError(f"Give at least {MIN_UNITS} rows to compare with, not {len(other)}.")


def _thinned(sample: Sample, count: int, seed: Seed) -> Sample:
    if len(sample) <= count:
        return sample
    units = np.arange(len(sample)) if sample.units is None else numbered(sample.units)
    return sample.take(np.sort(spread_over_units(units, count, seed)))


def _apart(first: Ids | None, second: Ids | None, sizes: tuple[int, int]) -> Ids | None:
    """Each set numbers its own, so equal numbers in the two mean nothing."""
    if first is None and second is None:
        return None
    before, after = (
        np.arange(size) if ids is None else numbered(ids)
        for ids, size in zip((first, second), sizes, strict=True)
    )
    return np.concatenate([before, after + before.max() + 1])
