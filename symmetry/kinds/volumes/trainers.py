"""Mirrors as a trainer class of nnU-Net. docs/trainers.md has the sources."""

from collections.abc import Collection, Iterator
from itertools import permutations

from ...groups.phrases import listed
from ...results import TrainerSettings
from ..trainers import Trainers

# nnU-Net mirrors the axes of a patch. Only its plans tell which those are, so the class asks them.
_TRAINER = """\
# Save this as a .py file in a folder, and set nnUNet_extTrainer to that folder.
# Then: nnUNetv2_train DATASET CONFIGURATION FOLD -tr {name}
{notes}from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer


class {name}(nnUNetTrainer):
    def configure_rotation_dummyDA_mirroring_and_inital_patch_size(self):
        usual = super().configure_rotation_dummyDA_mirroring_and_inital_patch_size()
        rotation, dummy_2d, patch_size, mirror_axes = usual
{body}
        self.inference_allowed_mirroring_axes = mirror_axes
        rotation = (0, 0)  # without this line, patches turn by up to 180 degrees
        return rotation, dummy_2d, patch_size, mirror_axes"""
_OF_NIFTI = ('as_read = "zyx"  # nnU-Net reads the axes of NIfTI in reverse',)
_OF_ARRAYS = (
    "# For arrays that you save with tifffile or SimpleITK's GetImageFromArray.",
    'as_read = "xyz"  # if you save them with nibabel, write "zyx"',
)


def _mirror_axes(axes: str, warnings: Collection[str]) -> list[str]:
    """nnU-Net's prediction fails on an empty tuple, so no axis is None."""
    if not axes:
        return ["mirror_axes = None"]
    if len(axes) == 3:
        return ["mirror_axes = tuple(range(len(patch_size)))"]
    return [
        'reader = self.plans_manager.plans["image_reader_writer"]',
        'assert "Reorient" not in reader, "Use a reader that never reorients the axes."',
        *(_OF_NIFTI if "nifti_axes" in warnings else _OF_ARRAYS),
        "planned = [as_read[i] for i in self.plans_manager.transpose_forward]",
        "axes = planned[-len(patch_size):]  # a 2d patch has the last two",
        f'mirror_axes = tuple(i for i, a in enumerate(axes) if a in "{axes}") or None',
    ]


def _settings(on: set[str], warnings: Collection[str]) -> list[TrainerSettings]:
    axes = "".join(axis for axis in "xyz" if f"mirror-{axis}" in on)
    is_exact = TRAINERS.implied([f"mirror-{axis}" for axis in axes]) == on
    notes = []
    if not is_exact:
        notes.append("The data keeps turns too. They are left out: rotation draws from a range.")
    if axes:
        notes.append("Masks are mirrored with their labels, so no label may name a side.")
    if "mixed_orientation" in warnings:
        notes.append("The files differ in orientation. If you reorient them, audit them again.")
    name = f"nnUNetTrainer_mirror_{axes or 'none'}"
    code = _TRAINER.format(
        name=name,
        notes="".join(f"# {note}\n" for note in notes),
        body="\n".join(f"        {line}" for line in _mirror_axes(axes, warnings)),
    )
    # Numbers alone would mirror the wrong axis under some plans.
    gist = f"along {listed(list(axes))}" if axes else "None"
    brief = f"# mirror_axes: {gist}. Paste the trainer class from the full report."
    return [TrainerSettings("nnU-Net", code, brief, is_exact)]


def _rules() -> Iterator[tuple[set[str], set[str]]]:
    for a, b, c in permutations("xyz"):
        yield {"cube-mirror"}, {"cube", f"mirror-{a}"}
        yield {"cube"}, {f"c4-{a}"}
        yield {f"c4-{a}"}, {f"c2-{a}"}
        yield {"cube", f"mirror-{a}"}, {"cube-mirror"}
        yield {f"c4-{a}", f"c4-{b}"}, {"cube"}
        yield {f"c2-{a}", f"c2-{b}"}, {f"c2-{c}"}
        yield {f"mirror-{a}", f"mirror-{b}"}, {f"c2-{c}"}
        yield {f"mirror-{a}", f"c2-{c}"}, {f"mirror-{b}"}


TRAINERS = Trainers(
    switches={f"mirror-{axis}": f"mirroring along {axis}" for axis in "xyz"},
    rules=list(_rules()),
    settings=_settings,
)
