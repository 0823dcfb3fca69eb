"""A diagnosis in words, and as lines of torch."""

from collections.abc import Sequence
from typing import NamedTuple

from ...groups.subgroups import Subgroup


class _Words(NamedTuple):
    """What the rows are, what the augmentation is, and the lines that draw or apply it."""

    state: str
    augmentation: str
    lines: tuple[str, ...]


_ORTHOGONAL = ("q, r = torch.linalg.qr(torch.randn(3, 3))", "g = q * r.diagonal().sign()")
_TURN = "g = torch.matrix_exp(torch.linalg.cross(torch.eye(3), angle * axis[None])) @ g"
_AXIS = "axis = torch.tensor({numbers})"
_ROT90 = "image = image.rot90({turns}, (-2, -1))"
_FLIP = "image = image.flip({side}) if torch.rand(()) < 0.5 else image"
_QUARTER_TURN = _ROT90.format(turns="int(torch.randint(4, ()))")
_BY_FAMILY = {
    "o3": _Words("free to rotate and reflect", "random rotations and reflections", _ORTHOGONAL),
    "so3": _Words("free to rotate", "random rotations", (*_ORTHOGONAL, "g = g * g.det().sign()")),
    "so2": _Words(
        "free to spin about {axis}",
        "spins about {axis}",
        (_AXIS, "angle = 2 * torch.pi * torch.rand(())", _TURN),
    ),
    "c4": _Words(
        "symmetric under quarter turns about {axis}",
        "quarter turns about {axis}",
        (_AXIS, "angle = torch.pi / 2 * torch.randint(4, ())", _TURN),
    ),
    "c2": _Words(
        "symmetric under half turns about {axis}",
        "half turns about {axis}",
        (_AXIS, "angle = torch.pi * torch.randint(2, ())", _TURN),
    ),
    "mirror": _Words(
        "mirror-symmetric in {axis}",
        "mirroring in {axis}",
        (_AXIS, "g = g - 2 * torch.randint(2, ()) * torch.outer(axis, axis) @ g"),
    ),
}
_OF_IMAGES = {
    "d4": _Words(
        "symmetric under quarter turns and flips",
        "quarter turns and flips",
        (_QUARTER_TURN, _FLIP.format(side=-1)),
    ),
    "c4": _Words("symmetric under quarter turns", "quarter turns", (_QUARTER_TURN,)),
    "c2": _Words(
        "symmetric under half turns",
        "half turns",
        (_ROT90.format(turns="2 * int(torch.randint(2, ()))"),),
    ),
    "flip": _Words("left-right symmetric", "left-right flips", (_FLIP.format(side=-1),)),
    "flip-vertical": _Words("up-down symmetric", "up-down flips", (_FLIP.format(side=-2),)),
}


def _words(subgroup: Subgroup) -> _Words:
    words = (_OF_IMAGES if subgroup.group.dimension == 2 else _BY_FAMILY)[subgroup.family]
    if subgroup.axis is None:
        return words
    numbers = [round(value, 5) + 0.0 for value in subgroup.axis.tolist()]
    return _Words(
        words.state.format(axis=_axis_name(subgroup)),
        words.augmentation.format(axis=_axis_name(subgroup)),
        tuple(line.format(numbers=numbers) for line in words.lines),
    )


def _axis_name(subgroup: Subgroup) -> str:
    assert subgroup.axis is not None
    if not subgroup.name.endswith("axis"):
        return subgroup.name[-1]
    numbers = (f"{round(value, 3) + 0.0:.3f}" for value in subgroup.axis.tolist())
    return f"the direction ({', '.join(numbers)})"


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def sentence(kept: Sequence[Subgroup], broken: Sequence[str], undecided: int) -> str:
    """`kept` are preserved subgroups that imply all the other preserved ones."""
    states = [
        f"upright along {_axis_name(subgroup)}, free to spin about it"
        if subgroup.family == "so2" and "so3" in broken
        else _words(subgroup).state
        for subgroup in kept
    ]
    if states:
        return f"As far as the tests can tell, the poses are {_listed(states)}."
    if not undecided:
        return "Every symmetry that was tested is broken."
    if not broken:
        return "The tests could not tell which symmetries hold; more independent rows would help."
    return f"No symmetry was shown to hold: {len(broken)} are broken and {undecided} undecided."


def augmentation(kept: Sequence[Subgroup]) -> str:
    return _listed([_words(subgroup).augmentation for subgroup in kept])


def code(kept: Sequence[Subgroup], stored_origin: bool) -> str:
    """A function `augment` of one row."""
    lines = [line for subgroup in kept for line in _words(subgroup).lines]
    if kept[0].group.dimension == 2:
        head, lines = "def augment(image):  # (..., height, width)", [*lines, "return image"]
    else:
        head = "def augment(points):  # (n, 3); turn a cell or a vector label by the same g"
        start = [] if kept[0].axis is None else ["g = torch.eye(3)"]
        turned = "points" if stored_origin else "(points - points.mean(0))"
        back = "" if stored_origin else " + points.mean(0)"
        lines = [*start, *lines, f"return {turned} @ g.to(points).T{back}"]
    return "\n".join(["import torch", "", head, *(f"    {line}" for line in lines)])
