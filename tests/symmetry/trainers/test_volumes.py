"""The trainer class for nnU-Net mirrors the preserved axes of the stored array, and no other."""

import re
from itertools import combinations, permutations
from types import SimpleNamespace

import numpy as np
import pytest

from symaudit.symmetry.kinds.volumes import VOLUMES
from symaudit.symmetry.kinds.volumes.subgroups import OF_VOLUMES

TRAINERS = VOLUMES.trainers


def quarter_turn(axis):
    along = np.eye(3, dtype=int)[axis]
    return np.outer(along, along) + np.cross(np.eye(3, dtype=int), along)


GENERATORS = {
    **{f"mirror-{a}": [np.diag(1 - 2 * np.eye(3, dtype=int)[i])] for i, a in enumerate("xyz")},
    **{f"c4-{a}": [quarter_turn(i)] for i, a in enumerate("xyz")},
    **{f"c2-{a}": [quarter_turn(i) @ quarter_turn(i)] for i, a in enumerate("xyz")},
    "cube": [quarter_turn(0), quarter_turn(1)],
    "cube-mirror": [quarter_turn(0), quarter_turn(1), -np.eye(3, dtype=int)],
}


def within(names):
    """The subgroups that lie in the group which these generate."""
    steps = [step for name in names for step in GENERATORS[name]]
    found, new = {}, [np.eye(3, dtype=int)]
    while fresh := {g.tobytes(): g for g in new if g.tobytes() not in found}:
        found |= fresh
        new = [g @ step for g in fresh.values() for step in steps]
    return {name for name in GENERATORS if all(g.tobytes() in found for g in GENERATORS[name])}


def test_the_rules_agree_with_the_matrices():
    assert {each.name for each in OF_VOLUMES} == set(GENERATORS)
    for size in range(len(GENERATORS) + 1):
        for names in combinations(GENERATORS, size):
            assert TRAINERS.implied(names) == within(names)


def test_mirrors_that_together_make_a_broken_turn_stay_off():
    mirrors = ["mirror-x", "mirror-y", "mirror-z"]
    assert TRAINERS.allowed(mirrors, ["c2-z"]) == {"mirror-z"}
    assert TRAINERS.allowed(["mirror-z", "c2-z", "c2-x"], ["mirror-x"]) == set()


def configured(axes, warning, transpose=(0, 1, 2), dimension=3, reader="SimpleITKIO"):
    """The pasted class, on a base with those members of nnU-Net's that it uses."""

    class Base:
        plans_manager = SimpleNamespace(
            plans={"image_reader_writer": reader}, transpose_forward=list(transpose)
        )

        def configure_rotation_dummyDA_mirroring_and_inital_patch_size(self):
            self.inference_allowed_mirroring_axes = tuple(range(dimension))
            return (-0.5, 0.5), False, np.full(dimension, 64), tuple(range(dimension))

    [offered] = TRAINERS.settings(TRAINERS.implied([f"mirror-{a}" for a in axes]), [warning])
    exec(re.sub(r"(?m)^from nnunetv2.*", "", offered.code), names := {"nnUNetTrainer": Base})
    trainer = names[re.search(r"-tr (\w+)", offered.code)[1]]()
    rotation, *_, mirror_axes = trainer.configure_rotation_dummyDA_mirroring_and_inital_patch_size()
    assert rotation == (0, 0)
    assert mirror_axes == trainer.inference_allowed_mirroring_axes != ()
    return mirror_axes or ()


@pytest.mark.parametrize("warning", ["nifti_axes", "array_axes"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_the_axes_are_followed_through_the_reader_and_the_plans(warning, dimension):
    lengths = {"x": 2, "y": 3, "z": 4}
    stored = np.empty(list(lengths.values()))
    read = stored.T if warning == "nifti_axes" else stored
    for transpose in permutations(range(3)):
        patch = read.transpose(transpose) if dimension == 3 else read.transpose(transpose)[0]
        for axes in ("", "x", "y", "z", "xy", "xz", "yz", "xyz"):
            mirrored = {patch.shape[i] for i in configured(axes, warning, transpose, dimension)}
            assert mirrored == {lengths[axis] for axis in axes} & set(patch.shape)


def test_a_reader_that_reorients_is_refused_where_the_axis_matters():
    assert configured("xyz", "nifti_axes", reader="NibabelIOWithReorient") == (0, 1, 2)
    with pytest.raises(AssertionError, match="reorients"):
        configured("x", "nifti_axes", reader="NibabelIOWithReorient")


def test_it_says_what_nnunet_cannot_draw_and_when_files_disagree():
    [whole] = TRAINERS.settings(TRAINERS.implied(["cube-mirror"]), ["mixed_orientation"])
    [mirror] = TRAINERS.settings({"mirror-x"}, ["nifti_axes"])
    assert (whole.exact, mirror.exact) == (False, True)
    for note in ("They are left out", "differ in orientation"):
        assert note in whole.code
        assert note not in mirror.code
