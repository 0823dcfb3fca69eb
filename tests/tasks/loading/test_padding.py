"""Files and plain arrays lose the same padding, since they share one rule."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from symaudit.symmetry.kinds.clouds.arrays import clouds_from
from symaudit.symmetry.kinds.rows import Arrays
from symaudit.tasks.loading import DataOptions, load, resolve


@pytest.mark.parametrize("filler", [0.0, -1.0, 999.0, np.nan])
@pytest.mark.parametrize("species_filler", [None, 0, 1])
def test_both_keep_the_real_points(tmp_path, filler, species_filler):
    random = np.random.default_rng(0)
    # One filler point of a real element could be an atom.
    sizes = np.tile([12, 10 if species_filler else 11, 9, 5], 5)
    is_padding = np.arange(12) >= sizes[:, None]
    points = np.where(is_padding[..., None], filler, random.normal(size=(20, 12, 3)))
    columns, species = {"positions": points.tolist()}, None
    if species_filler is not None:
        species = np.where(is_padding, species_filler, random.integers(6, 9, (20, 12)))
        columns["atomic_numbers"] = species.tolist()
    pq.write_table(pa.table(columns), tmp_path / "padded.parquet")
    [target] = resolve(str(tmp_path / "padded.parquet"), DataOptions())

    from_arrays, forces = clouds_from(Arrays(points, species=species, atom_vectors=points))
    for clouds in (load(target, DataOptions()).sample.data, from_arrays):
        assert clouds.sizes.tolist() == sizes.tolist()
        assert np.allclose(clouds.positions, points[~is_padding])
    assert list(map(len, forces)) == sizes.tolist()


def test_types_that_count_from_zero_are_no_padding():
    random = np.random.default_rng(0)
    given = Arrays(random.normal(size=(20, 12, 3)), species=random.integers(0, 3, (20, 12)))
    assert set(clouds_from(given)[0].sizes) == {12}
