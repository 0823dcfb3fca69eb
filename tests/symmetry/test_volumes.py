"""Volumes: what counts as their contents, and what the tests make of those."""

from base64 import b64decode

import numpy as np
import pytest
import torch
from scipy.ndimage import label

from benchmarks.volumes import ball, blob, hippocampus, organ, texture, thick, turned
from symaudit.symmetry import InputError, global_test
from symaudit.symmetry.arrays import usable_sample
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.measures.moments import moment_p_value
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.preparing import prepare
from symaudit.symmetry.kinds.rows import Arrays
from symaudit.symmetry.kinds.volumes.data import Volumes
from symaudit.symmetry.kinds.volumes.subgroups import OF_VOLUMES
from symaudit.symmetry.kinds.volumes.trial import VolumeInputs
from symaudit.symmetry.kinds.volumes.views import pictures
from symaudit.symmetry.learning.scoring import initialized
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Label, Sample
from symaudit.symmetry.stats.seeds import Seed

from .tables import BY_NAME

SUBGROUPS = {subgroup.name: subgroup for subgroup in OF_VOLUMES}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def prepared(volumes, spacing=(1, 1, 1), group="cube"):
    return prepare(Sample(Volumes.from_rows(volumes, spacing)), Options(group=group))


def p_value(rows):
    return moment_p_value(rows, np.arange(len(rows)), Seed(0))


def codes(found):
    return [caveat.code for caveat in (*found.rows.caveats, *found.units.caveats)]


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.7, 0.9, 2)])
@pytest.mark.parametrize("is_mask", [False, True])
def test_reducing_a_volume_commutes_with_turning_it(rng, spacing, is_mask):
    volume = np.pad(texture(rng, (37, 30, 13), 2 / np.array(spacing)), [(0, 5), (0, 0), (0, 0)])
    volume = np.digitize(volume, [0.3, 1]) if is_mask else volume
    stored = Volumes.from_rows([volume], spacing)
    moved = Volumes.from_rows([np.rot90(volume, 1, (0, 2)).copy()], spacing[::-1])
    assert stored.masks == is_mask
    for part in ("cubes", "wholes"):
        expected = np.rot90(getattr(stored, part), 1, (2, 4))
        np.testing.assert_allclose(getattr(moved, part), expected, atol=1e-5)


def test_aligned_volumes_are_strong_and_turned_ones_none(rng):
    scans = [organ(rng, (8, 8, 10)) for _ in range(420)]
    aligned = global_test(scans, group="cube", effort="quick")
    assert (aligned.verdict, aligned.ceiling) == ("strong", 1 - 1 / 48)
    assert 2 < aligned.bits < np.log2(24) + 0.1
    found = global_test([turned(scan, rng) for scan in scans], group="cube", effort="quick")
    assert [(part.part, part.verdict) for part in found.parts] == [("frame", "none")]
    assert found.verdict == "none"


@pytest.mark.parametrize(
    ("make", "spacing", "parts"),
    [
        (lambda rng: texture(rng, (10, 13, 20), 1), (1, 1, 1), ["frame"]),
        (lambda rng: np.pad(texture(rng, (16, 16, 9), 1), [(0, 0), (0, 0), (0, 7)]), 1, ["frame"]),
        (lambda rng: thick(rng, averaged=True), (1, 1, 4), ["frame", "spacing"]),
    ],
    ids=["oblong", "padded", "thick slices"],
)
def test_the_frame_and_the_spacing_are_named_apart_from_the_contents(rng, make, spacing, parts):
    rows = prepared((make(rng) for _ in range(40)), np.broadcast_to(spacing, 3)).rows
    assert p_value(rows) > 0.01
    assert [name for name, part in rows.parts().items() if p_value(part) < 0.001] == parts


def test_a_spacing_that_the_voxels_belie_is_not_followed(rng):
    found = prepared((texture(rng, (24, 24, 24), 1.5) for _ in range(60)), (1, 1, 2))
    assert "spacing_ignored" in codes(found)
    assert p_value(found.rows) > 0.01


def test_fibres_are_a_bias_in_the_contents(rng):
    assert p_value(prepared(texture(rng, (12,) * 3, (1, 1, 2)) for _ in range(40)).rows) < 0.001


def test_a_mirror_sees_what_lies_outside_the_central_cube(rng):
    shape = (8, 8, 32)
    scans = [texture(rng, shape, 1) + 5 * blob(shape, (2, 0, 12), 2) for _ in range(40)]
    found = prepared(scans)
    assert "cropped" in codes(found)
    assert p_value(found.rows) > 0.01 > p_value(found.rows.under(BY_NAME["mirror-x"]))


def test_half_a_voxel_off_the_middle_is_no_bias_but_two_voxels_are(rng):
    near, far = (prepared(ball(rng, (20,) * 3, off) for _ in range(50)) for off in (0.5, 2))
    assert ("offset" in codes(near), "offset" in codes(far)) == (True, False)
    assert p_value(near.rows) > 0.01 > p_value(far.rows)
    assert p_value(near.rows.viewed(ordered=False, stored_origin=True)) < 0.01


def test_the_numbers_of_a_mask_are_not_averaged():
    mixed = np.indices((32, 32, 32)).sum(0) % 2 * 2 + 1
    first, second = Volumes.from_rows([mixed, np.full_like(mixed, 2)]).cubes.mean((2, 3, 4))
    np.testing.assert_allclose([first, second], [[1, 0.5, 0, 0.5], [1, 0, 1, 0]], atol=0.01)


def test_objects_numbered_along_an_axis_do_not_tell_the_pose(rng):
    found = prepared(label(texture(rng, (14,) * 3, 1) > 1.8)[0] for _ in range(50))
    assert "numbered_objects" in codes(found)
    assert p_value(found.rows) > 0.01


@pytest.mark.parametrize("missing", [np.nan, -np.inf, -9999, 1e20])
def test_what_is_missing_leaves_the_scale_alone(rng, missing):
    scan, inside = texture(rng, (16,) * 3), ball(rng, (16,) * 3)
    [found], [usual] = (
        Volumes.from_rows([np.where(inside, scan, fill)]).cubes for fill in (missing, np.nan)
    )
    np.testing.assert_allclose(found, usual, atol=1e-5)
    assert (found[0][inside].min(), found.max()) == (0, 1)


def test_the_round_padding_of_ct_is_no_bias(rng):
    outside = np.square(np.indices((16, 16)) - 7.5).sum(0)[..., None] > 64
    bodies = (1040 * blob((16,) * 3, 0, rng.uniform(2, 4)) for _ in range(40))
    scans = (np.where(outside, -2048, rng.normal(body - 1000, 8)) for body in bodies)
    assert p_value(prepared(scans).rows) > 0.01


def test_each_scan_may_have_a_scale_of_its_own(rng):
    scans = [organ(rng) for _ in range(9)]
    scaled = [1e9 + 10.0**power * scan for power, scan in enumerate(scans)]
    torch.testing.assert_close(
        *(prepared(each).rows.view.clean for each in (scans, scaled)), atol=1e-3, rtol=0
    )


def test_turned_copies_are_one_unit(rng):
    scans = [turned(texture(rng, (9, 10, 12), 1), rng) for _ in range(20)]
    found = prepared(turned(scan, rng) for _ in range(3) for scan in scans)
    assert "turned_copies" in codes(found)
    assert found.units.independent == 20


def test_aligned_masks_of_different_people_are_no_copies(shared_data):
    found = prepared(hippocampus(shared_data, "labels")[:150])
    assert (found.units.scope, found.units.caveats) == ("units", ())


def test_a_label_that_the_pose_decides_is_informative(rng):
    flipped = rng.integers(2, size=120)
    scans = [organ(rng, (8, 8, 8))[:: 1 - 2 * flip] for flip in flipped]
    side = Label.from_rows("side", "class", flipped)
    found = run_task(Sample(Volumes.from_rows(scans)), side, Options(group="mirror-x"))
    assert found.verdict == "informative"


def test_volumes_that_are_symmetric_in_x_alone_are_diagnosed_so(rng, monkeypatch):
    monkeypatch.setattr("symaudit.symmetry.audits.diagnosis.search._MIN_STEPS", 40)
    scans = (organ(rng, (6, 6, 6))[:: rng.choice([-1, 1])] for _ in range(420))
    found = run_diagnosis(Sample(Volumes.from_rows(scans)), Options(effort="quick"))
    assert found.preserved == ["mirror-x"]
    assert set(found.broken) == SUBGROUPS.keys() - {"mirror-x"}


def test_quarter_turns_about_two_axes_imply_all_turns_and_no_mirror():
    both = SUBGROUPS["c4-x"], SUBGROUPS["c4-y"]
    assert SUBGROUPS["cube"].within(*both)
    assert not SUBGROUPS["mirror-z"].within(*both)


@pytest.mark.parametrize(("name", "side"), [("cube", 16), ("cube-mirror", 7), ("mirror-y", 10)])
@torch.no_grad()
def test_the_trials_network_is_equivariant_and_the_plain_one_is_not(name, side):
    group, generator = BY_NAME[name], Seed(0).on("cpu")
    inputs = VolumeInputs(torch.randn(8, 2, side, side, side, generator=generator), group)
    index, g = torch.arange(8), group.draw(8, generator)

    def error(equivariant):
        network = initialized(inputs.network("vector", 3, 48, equivariant=equivariant), Seed(1))
        before, after = network(inputs.voxels), network(*inputs.posed(index, g))
        return (after - (g @ before[..., None])[..., 0]).norm() / before.norm()

    assert error(True) < 1e-3 < 0.1 < error(False)


def test_the_three_views_are_as_their_caption_says():
    volume = np.zeros((1, 1, 4, 4, 4))
    volume[0, 0, 3, 1, 2] = 1
    [picture] = pictures(volume, masks=True)
    pixels = np.frombuffer(b64decode(picture.pixels), np.uint8).reshape(9, 9)
    assert np.argwhere(pixels == 255).tolist() == [[1, 3], [1, 6], [7, 3]]


@pytest.mark.parametrize(
    ("shape", "group", "kind"),
    [
        ((16, 20, 24), None, "volume"),
        ((2, 9, 9, 9), None, "volume"),
        ((6, 30, 30), "mirror-z", "volume"),
        ((13, 64, 64), None, "image"),
        ((16, 16, 16), "c4", "image"),
        ((30, 3), "mirror-z", "point-cloud"),
    ],
)
def test_the_shape_or_the_group_tells_volumes_from_other_arrays(rng, shape, group, kind):
    assert usable_sample(Arrays(rng.normal(size=(2, *shape)), group), None)[0].data.kind == kind


def test_a_row_that_is_no_volume_is_named(rng):
    with pytest.raises(InputError, match=r"Row 1 has shape \(8, 8, 3\)"):
        global_test([np.ones((8, 8, 8)), np.ones((8, 8, 3))], group="cube")


def test_square_tiles_of_many_bands_stay_images():
    tiles = np.random.default_rng(0).random((9, 20, 20, 16))
    with pytest.warns(UserWarning, match='For volumes, give group="cube"'):
        assert usable_sample(Arrays(tiles), None)[0].data.kind == "image"
