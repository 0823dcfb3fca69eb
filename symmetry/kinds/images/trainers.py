"""Flips and turns as settings of torchvision and Ultralytics. docs/trainers.md has the sources."""

from collections.abc import Collection

from ...results import TrainerSettings
from ..trainers import Trainers

_QUARTER_TURNS = (
    "# An oblong image swaps its sides: for a batch, crop it to a square.",
    "v2.RandomChoice([v2.RandomRotation([90 * k] * 2, expand=True) for k in range(4)]),",
)
_ANY_ANGLE = (
    "# This leaves the corners black, unless you crop the centre afterwards.",
    "v2.RandomRotation(180, interpolation=v2.InterpolationMode.BILINEAR),",
)


def _torchvision(on: set[str]) -> TrainerSettings:
    """One flip at most and then a turn, so that every pose comes up equally often."""
    steps: list[str] = []
    if "flip" in on:
        steps.append("v2.RandomHorizontalFlip(),")
    elif "flip-vertical" in on:
        steps.append("v2.RandomVerticalFlip(),")
    if "so2" in on:
        steps += _ANY_ANGLE
    elif "c4" in on:
        steps += _QUARTER_TURNS
    elif "c2" in on:
        steps.append("v2.RandomApply([v2.RandomRotation((180, 180))]),")
    steps = steps or ["v2.Identity(),  # no flip and no turn"]
    code = [
        "from torchvision.transforms import v2",
        "",
        "flips_and_turns = v2.Compose([",
        *(f"    {step}" for step in steps),
        "])",
    ]
    brief = (step for step in steps if not step.startswith("#"))
    return TrainerSettings("torchvision", "\n".join(code), "\n".join(brief), exact=True)


def _ultralytics(on: set[str]) -> TrainerSettings:
    """Every value is written out, since `fliplr` and `auto_augment` are on by default."""
    values: dict[str, float | None] = {
        "fliplr": 0.5 * ("flip" in on),
        "flipud": 0.5 * ("flip-vertical" in on),
        "degrees": 180.0 * ("so2" in on),
    }
    is_exact = TRAINERS.implied(on & {"flip", "flip-vertical", "so2"}) == on
    notes = []
    if not is_exact:
        turns = TRAINERS.switches["c4" if "c4" in on else "c2"]
        notes.append(f"This leaves out {turns}: degrees would draw every angle between.")
    if "so2" in on:
        notes.append("The task classify ignores degrees, and upright boxes grow as they turn.")
    else:
        values["auto_augment"] = None
        notes.append("In the task classify, auto_augment would tilt the images.")
    if values["fliplr"] or values["flipud"]:
        notes.append("Keypoints are flipped only if data.yaml has flip_idx.")
    arguments = [f"{name}={value}" for name, value in values.items()]
    code = [
        "# Use as model.train(..., **flips_and_turns).",
        *(f"# {note}" for note in notes),
        f"flips_and_turns = dict({', '.join(arguments)})",
    ]
    return TrainerSettings("Ultralytics", "\n".join(code), " ".join(arguments), is_exact)


def _settings(on: set[str], warnings: Collection[str]) -> list[TrainerSettings]:
    return [_torchvision(on), _ultralytics(on)]


TRAINERS = Trainers(
    switches={
        "flip": "left-right flips",
        "flip-vertical": "up-down flips",
        "c2": "half turns",
        "c4": "quarter turns",
        "so2": "turns by any angle",
    },
    rules=[
        ({"o2"}, {"so2", "d4"}),
        ({"so2"}, {"c4"}),
        ({"d4"}, {"c4", "flip"}),
        ({"c4"}, {"c2"}),
        ({"so2", "flip"}, {"o2"}),
        ({"c4", "flip"}, {"d4"}),
        ({"flip", "flip-vertical"}, {"c2"}),
        ({"c2", "flip"}, {"flip-vertical"}),
        ({"c2", "flip-vertical"}, {"flip"}),
    ],
    settings=_settings,
)
