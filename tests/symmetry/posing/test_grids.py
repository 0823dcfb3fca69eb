"""Images, volumes and masks move as the audit moves them."""

import nibabel
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from symaudit.symmetry import InputError, RandomPose
from symaudit.symmetry.groups.cubic import CUBE_MIRROR, turn_volumes
from symaudit.symmetry.groups.planar import D4, spin_images, turn_images

PIXELS = np.random.default_rng(0).integers(0, 255, (3, 9, 9), np.uint8)
QUARTER = [[0, -1], [1, 0]]
FORMS = {
    "tensor": (torch.tensor, np.asarray),
    "channels last": (lambda it: it.transpose(1, 2, 0), lambda it: it.transpose(2, 0, 1)),
    "lists": (np.ndarray.tolist, np.array),
    "picture": (
        lambda it: Image.fromarray(it.transpose(1, 2, 0)),
        lambda it: np.array(it).transpose(2, 0, 1),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_image_and_its_mask_move_exactly(form):
    there, back = FORMS[form]
    row = {"image": there(PIXELS), "mask": PIXELS[0] > 99, "label": 3, "velocity": [1.0, 0.0]}
    orbit = turn_images(torch.tensor(PIXELS)[None], D4.members[None])[0].numpy()
    for g, expected in zip(D4.members, orbit, strict=True):
        posed = RandomPose("d4").apply(row, g)
        assert type(posed["image"]) is type(row["image"])
        assert_array_equal(back(posed["image"]), expected)
        assert_array_equal(posed["mask"], expected[0] > 99)
        assert (posed["label"], posed["velocity"]) == (3, g[:, 0].tolist())


@pytest.mark.parametrize("form", FORMS)
def test_any_angle_blends_the_image_and_never_the_mask(form):
    there, back = FORMS[form]
    pose, classes = RandomPose("o2", seed=0), (PIXELS > 128) * np.uint8(7)
    for _ in range(4):
        posed = pose.apply({"image": there(PIXELS), "seg": there(classes)}, g := pose.draw())
        expected = spin_images(
            torch.tensor(PIXELS[None]).float(), torch.tensor(g).float()[None, None]
        )[0, 0]
        assert_allclose(back(posed["image"])[:, 2:7, 2:7], expected[:, 2:7, 2:7], atol=1.01)
        assert {*back(posed["seg"]).flat} == {0, 7}
        agree = (back(posed["seg"]) > 0) == (back(posed["image"]) > 128)
        assert agree[:, 2:7, 2:7].mean() > 0.7


def test_an_oblong_image_swaps_its_sides_on_the_grid_and_keeps_them_at_any_angle():
    row = {"img": PIXELS[0, :5], "width": 9, "height": 5}
    posed = RandomPose("c4").apply(row, QUARTER)
    assert (posed["img"].shape, posed["height"], posed["width"]) == ((9, 5), 9, 5)
    posed = RandomPose("so2").apply(row, QUARTER)
    assert (posed["height"], posed["width"]) == (5, 9)
    assert_array_equal(posed["img"][:, 2:7], np.rot90(row["img"][:, 2:7]))


def test_a_list_of_masks_turns_and_what_only_describes_the_image_does_not():
    picture = Image.fromarray(PIXELS[0])
    plain = {"image_embedding": np.arange(16.0), "y": [0, 1], "num_boxes": 2, "center": 3}
    posed = RandomPose("c4").apply({**plain, "image": picture, "masks": [picture] * 2}, QUARTER)
    assert posed["masks"] == [posed["image"]] * 2 != [picture] * 2
    assert all(posed[name] is value for name, value in plain.items())


def test_gradients_pass_through_an_image():
    image = torch.rand(1, 6, 6, generator=torch.Generator().manual_seed(0), requires_grad=True)
    RandomPose("so2", seed=0)(image).sum().backward()
    assert image.grad[0, 2:4, 2:4].min() > 0


@pytest.mark.parametrize("count", [1, 3, 6])
@pytest.mark.parametrize("form", ["stacked", "pictures", "grey lists", "flat"])
def test_each_image_of_a_batch_gets_its_own_element(form, count):
    one = {
        "stacked": PIXELS,
        "pictures": Image.fromarray(PIXELS[0]),
        "grey lists": PIXELS[0].tolist(),
        "flat": PIXELS[0].ravel().tolist(),
    }[form]
    images = np.stack([one] * count) if form == "stacked" else [one] * count
    posed, twin = (RandomPose("d4", seed=2) for _ in range(2))
    for image in posed({"image": images, "label": [*range(count)]})["image"]:
        assert_array_equal(image, twin({"image": one, "label": 0})["image"])


def test_the_channels_of_an_image_are_no_batch():
    row = {"image": PIXELS, "mask": PIXELS > 99, "label": np.eye(3)[0]}
    pose, twin = (RandomPose("d4", seed=2) for _ in range(2))
    assert_array_equal(pose(row)["image"], twin.apply(PIXELS, twin.draw()))


def test_the_slices_of_a_volume_are_no_batch():
    voxels, twin = np.random.default_rng(0).normal(size=(6, 7, 8)), RandomPose("cube", seed=1)
    posed = RandomPose("cube", seed=1)({"image": voxels.tolist(), "mask": (voxels * 9).round()})
    assert_array_equal(posed["image"], twin.apply(voxels, twin.draw()))


def test_a_volume_moves_with_its_mask_its_spacing_and_its_vectors():
    voxels = np.random.default_rng(0).normal(size=(2, 5, 5, 5))
    row = {"image": voxels, "label": voxels[0] > 0, "spacing": [1, 2, 3], "dipole": [1.0, 0, 0]}
    orbit = turn_volumes(torch.tensor(voxels)[None], CUBE_MIRROR.members[None])[0].numpy()
    for g, expected in zip(CUBE_MIRROR.members.numpy(), orbit, strict=True):
        posed = RandomPose("cube-mirror").apply(row, g)
        assert_array_equal(posed["image"], expected)
        assert_array_equal(posed["label"], expected[0] > 0)
        assert_allclose([posed["spacing"], posed["dipole"]], [abs(g) @ [1, 2, 3], g[:, 0]])


def test_a_volume_at_any_angle_moves_as_its_points_do():
    voxels, g = np.zeros((11, 13, 15)), RandomPose("so3", seed=0).draw()
    voxels[5 + 2, 6 - 1, 7 + 3] = 1
    posed = RandomPose("so3").apply({"voxels": voxels}, g)["voxels"]
    centre = (np.indices(posed.shape) * posed).sum((1, 2, 3)) / posed.sum() - [5, 6, 7]
    assert_allclose(centre, g @ [2, -1, 3], atol=0.15)


def test_a_scan_keeps_the_true_size_of_its_voxels():
    voxels = np.arange(210, dtype=np.int16).reshape(5, 6, 7)
    scan, g = nibabel.Nifti1Image(voxels, np.diag([1.0, 1, 3, 1])), np.eye(3)[[2, 0, 1]]
    posed = RandomPose("cube").apply({"nifti": scan, "label": 1}, g)["nifti"]
    assert_array_equal(posed.dataobj, voxels.transpose(2, 0, 1))
    assert posed.header.get_zooms() == (3, 1, 1)


@pytest.mark.parametrize(
    "drawn",
    [
        {"bbox": [1, 2, 3, 4]},
        {"objects": [{"id": 1, "boxes": [1.0, 2, 3, 4]}]},
        {"keypoints": np.ones((5, 3))},
        {"segmentation": [[1, 2, 3, 4, 5, 6], [1, 2]]},
        {"xmin": 3},
        {"flow": np.ones((2, 9, 9))},
        {"other": {"bytes": b"", "path": None}},
    ],
)
def test_what_is_drawn_on_an_image_is_refused_unless_it_is_to_be_left(drawn):
    with pytest.raises(InputError, match="cannot be turned"):
        RandomPose("c4")({"image": PIXELS, **drawn})
    [(name, value)] = drawn.items()
    posed = RandomPose("c4", fields={name: "scalar"})({"image": PIXELS, **drawn})
    assert posed[name] is value


def test_a_second_grid_of_whole_numbers_is_blended_only_if_it_is_named():
    row = {"image": PIXELS, "second": PIXELS[0]}
    assert_array_equal(RandomPose("c4").apply(row, QUARTER)["second"], np.rot90(PIXELS[0]))
    with pytest.raises(InputError, match="'second' may be an image"):
        RandomPose("so2")(row)
