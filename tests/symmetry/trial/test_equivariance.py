"""Each check moves the raw rows and prepares them anew, so it covers the features too."""

from functools import partial

import numpy as np
import pytest
import torch
from scipy.ndimage import rotate
from scipy.spatial.transform import Rotation

from benchmarks.rows import made_up_images
from symaudit.symmetry.groups.phrases import SPATIAL_GROUPS
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.options import Options
from symaudit.symmetry.results import LABEL_KINDS
from symaudit.symmetry.stats.seeds import Seed
from symaudit.symmetry.trial.fitting import build
from symaudit.symmetry.trial.problem import TrialProblem

from .samples import ROWS, clouds, images, moved_label, sample_of

EXACT, BROKEN = 2e-3, 2e-2
TURN = Rotation.from_rotvec([0.7, -1.1, 0.5]).as_matrix()
SPINS = {axis: Rotation.from_euler(axis, 1.3).as_matrix() for axis in "xyz"}
MIRRORS = {axis: np.diag([-1.0 if each == axis else 1.0 for each in "xyz"]) for axis in "xyz"}
HALF_TURNS = {axis: -mirror for axis, mirror in MIRRORS.items()}
# Per group: elements of it, then elements of the groups just above it.
SPATIAL = {"so3": ([TURN], [-TURN]), "o3": ([TURN, -TURN], [])}
for axis, other in zip("xyz", "yzx", strict=True):
    beyond = [MIRRORS[axis], MIRRORS[other], HALF_TURNS[other]]
    SPATIAL[f"so2-{axis}"] = ([SPINS[axis]], beyond)
    SPATIAL[f"mirror-{axis}"] = ([MIRRORS[axis]], [HALF_TURNS[axis], MIRRORS[other]])
# A move of the pixels, and the same move of a (right, up) vector.
QUARTER, FLIP = (np.rot90, np.array([[0, -1], [1, 0]])), (np.fliplr, np.diag([-1, 1]))
PLANAR = {"c4": ([QUARTER], [FLIP]), "d4": ([QUARTER, FLIP], []), "flip": ([FLIP], [QUARTER])}


@torch.no_grad()
def outputs(sample, group, *, equivariant=True, element=None):
    problem = TrialProblem(sample, sample.labels[0], Options(group=group, device="cpu"))
    network = build(problem, 16, Seed(0), equivariant=equivariant)
    element = problem.group.identity(problem.device) if element is None else torch.tensor(element)
    elements = element.float().expand(ROWS, -1, -1)
    return network(*problem.inputs.posed(torch.arange(ROWS), elements)).numpy()


def error(found, expected):
    return np.abs(found - expected).mean() / expected.std(0).mean()


def cloud_error(data_kind, kind, group, matrix, **how):
    before = outputs(clouds(data_kind, kind), group, **how)
    after = outputs(clouds(data_kind, kind, matrix=matrix), group, **how)
    return error(after, moved_label(kind, before, matrix))


def image_error(side, kind, group, element, **how):
    move, matrix = element
    before = outputs(images(side, kind), group, **how)
    after = outputs(images(side, kind, move=move), group, **how)
    return error(after, moved_label(kind, before, matrix))


@pytest.mark.parametrize("group", SPATIAL_GROUPS)
def test_the_model_is_equivariant_to_its_spatial_group_and_to_no_larger_one(group):
    inside, outside = SPATIAL[group]
    under = partial(cloud_error, "molecule", "vector", group)
    assert all(under(matrix) < EXACT for matrix in inside)
    assert all(under(matrix) > BROKEN for matrix in outside)


@pytest.mark.parametrize(
    ("data_kind", "kind"),
    [
        *(("molecule", kind) for kind in LABEL_KINDS),
        ("point-cloud", "class"),
        ("periodic", "tensor"),
    ],
)
def test_every_label_turns_with_its_row_and_the_plain_model_fails_that_check(data_kind, kind):
    assert cloud_error(data_kind, kind, "o3", -TURN) < EXACT
    assert cloud_error(data_kind, kind, "o3", -TURN, equivariant=False) > BROKEN


@pytest.mark.parametrize("data_kind", ["molecule", "point-cloud", "periodic"])
def test_turning_the_features_is_turning_the_row(data_kind):
    by_features = outputs(clouds(data_kind, "scalar"), "o3", equivariant=False, element=-TURN)
    by_row = outputs(clouds(data_kind, "scalar", matrix=-TURN), "o3", equivariant=False)
    assert error(by_features, by_row) < EXACT


@pytest.mark.parametrize("group", PLANAR)
@pytest.mark.parametrize(("side", "kind"), [(28, "class"), (13, "vector"), (3, "scalar")])
def test_the_cnn_is_equivariant_to_its_group_alone_and_the_plain_one_is_not(group, side, kind):
    inside, outside = PLANAR[group]
    under = partial(image_error, side, kind, group)
    assert all(under(element) < 1e-4 for element in inside)
    assert all(under(element) > BROKEN for element in outside)
    assert all(under(element, equivariant=False) > BROKEN for element in inside)


@pytest.mark.parametrize(("group", "mirrored"), [("so2", False), ("o2", True)])
def test_at_any_angle_the_cnn_is_equivariant_but_for_resampling(group, mirrored):
    def found(move, **how):
        pixels = made_up_images(ROWS, side=40).changed(move).data
        labels = np.random.default_rng(0).normal(size=(ROWS, 2))
        return outputs(sample_of(Images.from_rows(pixels), "vector", labels), group, **how)

    def move(image):
        return rotate(image[:, :: -1 if mirrored else 1], 33, reshape=False, mode="nearest")

    matrix = Rotation.from_euler("z", 33, degrees=True).as_matrix()[:2, :2]
    matrix = matrix @ FLIP[1] if mirrored else matrix
    assert error(found(move), found(np.copy) @ matrix.T) < 0.1
    plain = partial(found, equivariant=False)
    assert error(plain(move), plain(np.copy) @ matrix.T) > 0.5
