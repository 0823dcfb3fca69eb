"""The portrait of a sample: what a reader should see beside the figures of the tests."""

import numpy as np
import torch
from numpy.typing import NDArray

from ..groups import MatrixGroup
from ..kinds.clouds.directions import direction_maps
from ..kinds.clouds.rows import CloudRows
from ..kinds.clouds.sketches import pictures, sketch
from ..kinds.figures import Comparison, Example, Picture, Portrait, Scores
from ..kinds.images.rows import turn_images
from ..kinds.preparing import check_options, prepare
from ..options import Options
from ..results import GlobalResult, RowScores
from ..sample import Clouds, Images, Sample
from ..stats.seeds import Seed

EXAMPLES = 4
_LAGS, _STRETCHES = 8, 5


def portray(
    sample: Sample, options: Options, overall: GlobalResult, row_numbers: list[int]
) -> Portrait:
    """`row_numbers` gives each row of the sample its number in the dataset."""
    prepared = prepare(sample, check_options(sample, options))
    data, rows, held_out = sample.data, prepared.rows, overall.rows
    seed = Seed(options.seed) / "portrait"

    def example(place: int) -> Example:
        row = held_out.index[place]
        return Example(
            row=row_numbers[row],
            score=round(held_out.score[place], 3),
            sketch=sketch(data, row, seed / row) if isinstance(data, Clouds) else None,
            picture=pictures(data.pixels[[row]])[0] if isinstance(data, Images) else None,
        )

    directions, profiles, means = [], [], []
    if isinstance(rows, CloudRows):
        directions = direction_maps(rows, prepared.units.ids, options, seed)
    elif isinstance(data, Clouds):
        profiles = order_profiles(data, seed)
    elif isinstance(data, Images) and isinstance(rows.group, MatrixGroup):
        means = _mean_pictures(data, rows.group)
    most, least = ([*map(example, places)] for places in _extremes(held_out))
    return Portrait(_scores(held_out, row_numbers), most, least, directions, profiles, means)


def _scores(rows: RowScores, row_numbers: list[int]) -> Scores:
    numbers = np.array(row_numbers)[rows.index]
    order = numbers.argsort(kind="stable")
    columns = (numbers, rows.unit, rows.score, rows.accuracy)
    return Scores(*(np.round(column, 3)[order].tolist() for column in columns))


def _extremes(rows: RowScores) -> tuple[list[int], list[int]]:
    """The places of the highest and the lowest scores. No unit is shown twice."""
    ranked = np.argsort(rows.score, kind="stable").tolist()
    count, shown = min(EXAMPLES, len(set(rows.unit)) // 2), set()
    most: list[int] = []
    least: list[int] = []
    for chosen, places in ((most, ranked[::-1]), (least, ranked)):
        for place in places:
            if len(chosen) < count and rows.unit[place] not in shown:
                shown.add(rows.unit[place])
                chosen.append(place)
    return most, least


def _mean_pictures(images: Images, group: MatrixGroup) -> list[Picture]:
    stored = torch.from_numpy(images.pixels.mean(0, np.float64, keepdims=True))
    assert group.members is not None
    turned = turn_images(stored, group.members[None]).mean(1)
    return pictures(torch.cat([stored, turned]).numpy())


def order_profiles(clouds: Clouds, seed: Seed) -> list[Comparison]:
    """How atoms that are listed near each other are related, as stored and shuffled."""
    owner = np.repeat(np.arange(len(clouds)), clouds.sizes)
    shuffled = np.lexsort((seed.numpy().random(len(owner)), owner))
    stored, turned = (
        _profiles(clouds, owner, order) for order in (np.arange(len(owner)), shuffled)
    )
    return [Comparison(name, stored[name], turned[name]) for name in stored if stored[name]]


def _profiles(
    clouds: Clouds, owner: NDArray[np.int64], order: NDArray[np.int64]
) -> dict[str, list[float]]:
    positions = clouds.positions[order]
    # Farther apart than a typical row is long, a few large rows would make the whole curve.
    lags = range(1, min(_LAGS + 1, int(np.median(clouds.sizes))))
    pairs = {lag: np.flatnonzero(owner[lag:] == owner[:-lag]) for lag in lags}
    found = {}
    if clouds.species is not None and np.ptp(clouds.species):
        species = clouds.species[order]
        found["same-element"] = [species[at] == species[at + lag] for lag, at in pairs.items()]
        place = np.arange(len(owner)) - (clouds.sizes.cumsum() - clouds.sizes)[owner]
        stretch = ((place + 0.5) / clouds.sizes[owner] * _STRETCHES).astype(int)
        if len(set(stretch.tolist())) == _STRETCHES:
            excess = species - (np.bincount(owner, species) / clouds.sizes)[owner]
            found["atomic-number"] = [excess[stretch == part] for part in range(_STRETCHES)]
    found["distance"] = [
        np.linalg.norm(positions[at] - positions[at + lag], axis=1) for lag, at in pairs.items()
    ]
    return {name: [float(f"{v.mean():.4g}") for v in values] for name, values in found.items()}
