import json
from base64 import b64decode
from dataclasses import asdict

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from scipy.stats import chisquare

from symaudit.symmetry.audits.figures import figure_data
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.clouds.directions import cell_counts
from symaudit.symmetry.kinds.clouds.sketches import MOST_POINTS, sketch
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.orders.profiles import order_profiles
from symaudit.symmetry.options import Options
from symaudit.symmetry.results import GlobalResult, RowScores
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.seeds import Seed

# Longest along x with its tail on +x, and flat in z.
KITE = np.array([[4, 0, 0], [-1, 1.5, 0], [-1, -1.5, 0], [-1, 0, 0.3], [-1, 0, -0.3], [0, 0, 0.0]])
BOX = np.array([[x, y, z] for x in (-3, 3) for y in (-2, 2) for z in (-1, 1)], float)


def portrait_of(data, units=None, **options):
    """With every second row held out, and a score that rises with the row."""
    units = np.arange(len(data)) if units is None else units
    index = list(range(0, len(data), 2))[::-1]
    rows = RowScores(index, units[index].tolist(), [1.0] * len(index), index, cross_fitted=False)
    overall = GlobalResult(0.9, 0.8, 1, 1, 0.001, "strong", None, "units", 9, "", "cpu", rows)
    numbers = [1000 + 3 * row for row in range(len(data))]
    return figure_data(
        Sample(data, units=units), Options(device="cpu", **options), overall, numbers
    )


def maps(portrait):
    return {found.name: found for found in portrait.directions}


def cell_of(*vector):
    return cell_counts(torch.tensor([vector], dtype=torch.float32)).index(1)


def jittered(shape, rows):
    return shape + 0.01 * np.random.default_rng(0).normal(size=(rows, *shape.shape))


def test_the_cells_have_equal_areas_and_each_axis_lies_well_inside_one():
    generator = torch.Generator().manual_seed(0)
    assert chisquare(cell_counts(torch.randn(300_000, 3, generator=generator))).pvalue > 0.001
    for axis in (*torch.eye(3), *-torch.eye(3)):
        assert max(cell_counts(axis + 0.02 * torch.randn(200, 3, generator=generator))) == 200


@pytest.mark.parametrize("shape", [KITE, BOX], ids=["lopsided", "symmetric"])
@pytest.mark.parametrize("cell", [False, True])
def test_random_poses_fill_every_map_evenly(shape, cell):
    turns = Rotation.random(3000, rng=0).as_matrix()
    clouds = Clouds.from_rows(50 + shape @ turns, cell=9 * turns if cell else None)
    found = portrait_of(clouds, ordered=True).directions
    assert len(found) == 4
    for each in found:
        assert sum(each.stored) == sum(each.turned) == 3000
        assert min(chisquare(each.stored).pvalue, chisquare(each.turned).pvalue) > 1e-4


def test_an_axis_points_to_the_rows_tail_and_either_way_if_it_has_none():
    found = maps(portrait_of(Clouds.from_rows(jittered(-KITE, 400))))
    assert found["long-axis"].stored[cell_of(-1, 0, 0)] == 400
    up, down = (found["short-axis"].stored[cell_of(0, 0, sign)] for sign in (1, -1))
    assert (up + down, up) == (400, pytest.approx(200, abs=40))


def test_the_rows_are_turned_by_the_audited_group_and_by_unit():
    clouds = Clouds.from_rows(jittered(KITE, 400))
    mirrored = maps(portrait_of(clouds, group="mirror-x"))["long-axis"].turned
    assert set(np.flatnonzero(mirrored)) == {cell_of(1, 0, 0), cell_of(-1, 0, 0)}
    by_unit = maps(portrait_of(clouds, units=np.arange(400) // 40))["long-axis"].turned
    assert 5 < np.count_nonzero(by_unit) < 20


def test_the_stored_origin_and_the_cell_get_maps_of_their_own():
    clouds = Clouds.from_rows(jittered(KITE, 20) + np.array([0, 30, 0]), cell=9 * np.eye(3))
    found = maps(portrait_of(clouds, origin="stored"))
    peaks = [np.argmax(found[name].stored) for name in ("centroid", "cell-a", "cell-c")]
    assert peaks == [cell_of(0, 1, 0), cell_of(1, 0, 0), cell_of(0, 0, 1)]


def test_rows_carry_their_dataset_numbers_and_no_unit_is_shown_twice():
    clouds = Clouds.from_rows(jittered(KITE, 40))
    found = portrait_of(clouds, units=np.arange(40) // 4)
    assert [(each.row - 1000) / 3 for each in found.most] == [38, 34, 30, 26]
    assert [(each.row - 1000) / 3 for each in found.least] == [0, 4, 8, 12]
    assert found.scores.row == [1000 + 3 * score for score in found.scores.score]
    assert found.scores.row == sorted(found.scores.row)
    assert json.loads(json.dumps(asdict(found), allow_nan=False)) == asdict(found)
    assert portrait_of(clouds, units=np.arange(40) // 4) == found


@pytest.mark.parametrize(
    ("group", "turned"), [("c4", [64, 64, 64, 64]), ("flip", [128, 128, 0, 0])]
)
def test_the_mean_picture_as_stored_and_turned_shares_one_scale(group, turned):
    found = portrait_of(Images.from_rows([[[7, 0], [0, 0]]] * 20), group=group)
    assert [list(b64decode(mean.pixels)) for mean in found.means] == [[255, 0, 0, 0], turned]
    assert found.most[0].picture == found.means[0]


def test_sorted_atoms_show_in_the_order_profiles_and_shuffled_ones_do_not():
    line, species = np.arange(10.0)[:, None] * [1, 0, 0], [8] * 5 + [1] * 5
    clouds = Clouds.from_rows([line] * 2000, species=[species] * 2000)
    same, number, distance = order_profiles(clouds, Seed(0))
    assert (same.stored[0], same.stored[4]) == (pytest.approx(8 / 9, abs=1e-3), 0)
    assert same.turned == pytest.approx([4 / 9] * 8, abs=0.03)
    assert number.stored == [3.5, 3.5, 0, -3.5, -3.5]
    assert distance.stored == list(range(1, 9))
    assert distance.turned == pytest.approx([11 / 3] * 8, abs=0.15)


def test_rows_of_one_point_have_nothing_to_map():
    found = portrait_of(Clouds.from_rows(np.ones((20, 1, 3)), species=[[6]] * 20))
    assert (found.profiles, found.most[0].sketch.elements) == ([], ["C"])


def test_a_sketch_keeps_shape_order_and_bonds_and_thins_a_large_cloud():
    water = [[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]]
    drawn = sketch(Clouds.from_rows([BOX, water], species=[[6] * 8, [8, 1, 1]]), 1, Seed(0))
    assert (drawn.elements, drawn.bonds) == (["O", "H", "H"], [0, 1, 0, 2])
    points = np.reshape(list(b64decode(drawn.points)), (3, 3))
    assert (points - points[0]) * 1.2 / 255 == pytest.approx(np.array(water), abs=0.01)
    large = Clouds.from_rows(np.random.default_rng(0).normal(size=(1, 5000, 3)))
    assert len(b64decode(sketch(large, 0, Seed(0)).points)) == 3 * MOST_POINTS
