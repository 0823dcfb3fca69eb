"""The column of sources, and the sample that confirms a finding."""

import numpy as np
import pytest

from symaudit.symmetry.options import Options
from symaudit.tasks.loading import DataOptions, NoRowsError, resolve
from symaudit.tasks.measuring.sample import FreshSample, LazySample

RNG = np.random.default_rng(0)
CLOUDS = RNG.normal(size=(600, 12, 3))


def test_sources_are_named_and_change_no_row(parquet, read, refusal):
    columns = {"lab": [0, 1, -1, None] * 150, "note": [None] * 600}
    path = parquet({"positions": CLOUDS.tolist(), **columns}, classes={"lab": ["Oslo", "Lima"]})
    loaded = read(path, by="lab", rows=50)
    assert loaded.row_numbers == read(path, rows=50).row_numbers
    names = ["Oslo", "Lima", "(no value)", "(no value)"]
    assert loaded.sample.sources.tolist() == [names[row % 4] for row in loaded.row_numbers]
    assert "for --by. Did you mean 'lab'?" in refusal(path, by="labs")
    assert "several values" in refusal(path, by="positions")
    assert "no single value" in refusal(path, by="note")


def first_and_fresh(path, rows):
    options = DataOptions(rows=rows)
    first = LazySample(resolve(str(path), options)[0], options)
    numbers = first.loaded.row_numbers
    return np.array(numbers), np.array(FreshSample(first, numbers, Options()).loaded.row_numbers)


@pytest.mark.parametrize("shown_by", ["column", "likeness"])
def test_a_fresh_sample_shares_no_unit_with_the_first(parquet, shown_by):
    units = np.arange(600) // 3
    columns = {"positions": CLOUDS.tolist(), "molecule_id": units}
    if shown_by == "likeness":
        columns = {"positions": (CLOUDS[units] + 0.005 * CLOUDS[::-1]).tolist()}
    first, fresh = first_and_fresh(parquet(columns), 150)
    assert len(fresh) > 50
    assert not set(units[first]) & set(units[fresh])


def test_other_rows_of_the_same_units_confirm_nothing(parquet):
    path = parquet({"positions": CLOUDS.tolist(), "molecule_id": np.arange(600) // 30})
    with pytest.raises(NoRowsError):
        first_and_fresh(path, 150)


def test_a_finding_about_the_rows_of_one_trajectory_is_confirmed_on_other_rows(parquet):
    first, fresh = first_and_fresh(
        parquet({"positions": (CLOUDS[0] + 0.005 * CLOUDS).tolist()}), 150
    )
    assert len(set(fresh) - set(first)) == 150
