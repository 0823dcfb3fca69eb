"""The shift test tells other poses from other contents."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from benchmarks import shift_cases as cases
from benchmarks.rows import DEFAULT_FOLDER, made_up_images, made_up_molecules
from benchmarks.volumes import organ
from symaudit.symmetry import InputError, MatrixGroup, shift_test
from symaudit.symmetry.audits.shift import contests
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.volumes.data import Volumes

MOLECULES, IMAGES = made_up_molecules(1500), made_up_images(900)


def compared(train, other, **options):
    options = {
        "effort": "quick",
        "species": train.species,
        "other_species": other.species,
    } | options
    return shift_test(train.data, other.data, **options)


@pytest.mark.parametrize("rows", [MOLECULES, IMAGES], ids=["molecules", "images"])
@pytest.mark.parametrize(
    ("case", "verdict", "is_covered"),
    [
        (cases.alike, "same", False),
        (cases.both_random, "same", False),
        (cases.covered, "same", True),
        (cases.in_random_poses(cases.alike), "shifted", False),
    ],
)
def test_the_plain_cases(rows, case, verdict, is_covered):
    result = compared(*case(rows, 450, 0))
    assert (result.verdict, result.covered, result.turn) == (verdict, is_covered, None)
    assert result.low <= result.gap <= result.high
    assert result.gap == pytest.approx(result.train_wins - result.other_wins)
    assert (result.p_value < 0.01) == (verdict == "shifted")


def test_other_molecules_are_no_shift_until_they_are_turned():
    same = compared(*cases.other_sizes(MOLECULES, 450, 0))
    assert (same.verdict, same.contents > 0.9) == ("same", True)
    for change in (cases.in_random_poses, cases.quarter_turned):
        assert compared(*change(cases.other_sizes)(MOLECULES, 450, 0)).verdict == "shifted"


def test_the_turn_that_is_named_brings_the_rows_back():
    train, other = cases.alike(IMAGES, 450, 0)
    result = compared(train, other.changed(np.rot90))
    assert (result.verdict, result.turn) == ("shifted", [[0, 1], [-1, 0]])  # clockwise

    train, other = cases.quarter_turned(cases.alike)(MOLECULES, 450, 0)
    back = np.tile(compared(train, other).turn, (len(other), 1, 1))
    assert compared(train, other.rotated(back)).verdict == "same"


def test_a_tidy_pose_of_another_convention_is_a_shift():
    frames = MOLECULES[np.array([0])].copied(600, 0.02, 0)[0]
    train, other = cases.alike(frames, 300, 0)
    tilt = np.tile(Rotation.from_euler("x", 15, degrees=True).as_matrix(), (300, 1, 1))
    assert compared(train, other).verdict == "same"
    assert compared(train, other.rotated(tilt)).verdict == "shifted"

    train, other = cases.alike(MOLECULES, 450, 0)
    backwards = replace(other.changed(np.flipud), species=list(map(np.flip, other.species)))
    result = compared(train, backwards, group="permutation")
    assert (result.verdict, result.rival, result.turn) == ("shifted", "reversed", None)


def test_a_turn_that_training_covers_is_no_shift():
    train, other = cases.alike(MOLECULES, 450, 0)
    quarter = np.tile(Rotation.from_euler("z", 90, degrees=True).as_matrix(), (450, 1, 1))
    result = compared(train.spun(np.eye(3)[2], 0), other.rotated(quarter))
    assert (result.verdict, result.covered) == ("same", True)


def test_two_single_objects_are_not_called_shifted():
    """Whatever their poses, one of the cube's turns would fit better than none."""
    first, second = (MOLECULES[np.array([row])].copied(150, 0.02, 0)[0] for row in (0, 1))
    assert compared(first, second.turned(0, np.zeros(150, int))).verdict == "inconclusive"


def test_few_rows_or_units_are_never_the_same():
    assert compared(*cases.alike(MOLECULES, 25, 0)).verdict == "inconclusive"
    result = compared(*cases.alike(MOLECULES, 300, 0), other_units=np.arange(300) % 10)
    assert (result.verdict, "too few" in result.reason) == ("inconclusive", True)


def test_a_scorer_that_learns_nothing_never_says_same(monkeypatch):
    monkeypatch.setattr(
        contests.Scorer, "score", lambda _, index, elements: torch.zeros(elements.shape[:2])
    )
    for case in (cases.alike, cases.both_random):
        assert compared(*case(MOLECULES, 450, 0)).verdict == "inconclusive"


def test_volumes_orders_and_a_group_of_ones_own():
    rng = np.random.default_rng(0)
    organs = [organ(rng) for _ in range(120)]
    turned = [np.rot90(each) for each in organs[60:]]
    assert shift_test(organs[:60], turned, effort="quick").verdict == "shifted"

    train, other = cases.alike(MOLECULES, 300, 0)
    orders = [rng.permutation(len(row)) for row in other.data]
    rows, species = ([*map(np.take, it, orders, [0] * 300)] for it in (other.data, other.species))
    result = shift_test(
        train.data,
        rows,
        species=train.species,
        other_species=species,
        group="permutation",
        effort="quick",
    )
    assert result.verdict == "shifted"

    signs = MatrixGroup(
        name="sign", dimension=5, members=torch.stack([torch.eye(5), -torch.eye(5)])
    )
    first, second = rng.normal(1, size=(2, 450, 5))
    assert [shift_test(first, way * second, group=signs).verdict for way in (1, -1)] == [
        "same",
        "shifted",
    ]


def test_sets_that_are_stored_differently_are_joined():
    plain = Clouds.from_rows(MOLECULES.data[:2], species=MOLECULES.species[:2])
    both = plain.joined(Clouds.from_rows(MOLECULES.data[2:5], cell=9 * np.eye(3)))
    assert (len(both), both.species, both.pbc.any(1).tolist()) == (5, None, [0, 0, 1, 1, 1])

    rng = np.random.default_rng(0)
    grey, colour = Images.from_rows(IMAGES.data[:2]), Images.from_rows(rng.random((3, 24, 24, 3)))
    assert colour.joined(grey).pixels.shape == (5, 1, 16, 16)
    assert np.array_equal(colour.joined(grey).pixels[3:], grey.pixels)

    small, large = (Volumes.from_rows(rng.random((2, n, n, n))) for n in (8, 12))
    assert large.joined(small).cubes.shape == (4, 1, 8, 8, 8)


@pytest.mark.parametrize(
    ("other", "message"),
    [(IMAGES.data[:20], "two sets of one kind"), (MOLECULES.data[:3], "8 rows")],
)
def test_what_cannot_be_compared_is_refused(other, message):
    with pytest.raises(InputError, match=message):
        shift_test(MOLECULES.data[:20], other)


@pytest.mark.skipif(not DEFAULT_FOLDER.is_dir(), reason="needs the real data in ../shared/data")
@pytest.mark.parametrize(
    ("name", "case", "verdict"),
    [
        ("qm9", cases.other_elements, "same"),
        ("aspirin", cases.other_temperatures, "same"),
        # About y, which QM9 nearly keeps.
        ("qm9", cases.quarter_turned(cases.alike), "shifted"),
    ],
)
def test_real_rows(name, case, verdict):
    pair = case(cases.half_of(DEFAULT_FOLDER, name, 0), 500, 1)
    assert compared(*pair, effort="standard").verdict == verdict
