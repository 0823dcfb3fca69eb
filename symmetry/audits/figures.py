"""What a report draws beside the numbers: the poses, and the most and least aligned rows."""

import numpy as np

from ..kinds.figures import Example, FigureData, Scores
from ..kinds.preparing import check_options, prepare
from ..options import Options
from ..results import GlobalResult, RowScores
from ..sample import Sample
from ..stats.seeds import Seed

EXAMPLES = 4


def figure_data(
    sample: Sample, options: Options, overall: GlobalResult, row_numbers: list[int]
) -> FigureData:
    """`row_numbers` gives each row of the sample its number in the dataset."""
    prepared = prepare(sample, check_options(sample, options))
    data, rows, held_out = sample.data, prepared.rows, overall.rows
    seed = Seed(options.seed) / "portrait"

    def example(place: int) -> Example:
        row = held_out.index[place]
        drawn = rows.example(data, row, seed / row)
        return Example(row_numbers[row], round(held_out.score[place], 3), **drawn)

    poses = rows.pose_figures(data, prepared.units.ids, options, seed)
    most, least = ([*map(example, places)] for places in _extremes(held_out))
    return FigureData(_scores(held_out, row_numbers), most, least, **poses)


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
