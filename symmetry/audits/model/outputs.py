"""How one output of a model is read: its kind, its shape, and the distance between two."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...columns import is_absent
from ...results import LABEL_KINDS, TURNING_KINDS
from ...sample import Label
from .calling import ModelError

GIVE_KIND = "give kind= (--kind on the command line)"

Values = NDArray[Any]


class OutputShapeError(ModelError):
    """The output does not have the shape of its kind."""


@dataclass(frozen=True)
class Output:
    """`dimension` is that of the group. `named`: it is a class itself, and no score for each."""

    name: str
    kind: str
    dimension: int
    named: bool = False

    def read(self, raw: Values, points: int | None, where: str) -> Values:
        """In float64 and in the shape of its kind; a class as text."""
        if self.named and raw.size == 1 and not is_absent(raw.item()):
            return np.array(class_name(raw.item()), object)
        if raw.dtype.kind not in "biuf" or not raw.size:
            raise OutputShapeError(
                f"The model's {self.name} for {where} is {raw.tolist()!r:.40}; return numbers."
            )
        if not np.isfinite(raw).all():
            raise ModelError(
                f"The model's {self.name} for {where} is not finite (NaN or infinity); mend the "
                "model, or leave out that row."
            )
        if (values := self._shaped(raw.astype(np.float64), points)) is None:
            raise OutputShapeError(
                f"The model's {self.name} for {where} has shape {raw.shape}, which is not one "
                f"{self.kind}; mend the model, or {GIVE_KIND} as what it is."
            )
        return values

    def _shaped(self, values: Values, points: int | None) -> Values | None:
        size, side = values.size, self.dimension
        if self.kind == "scalar":
            return values.ravel()
        if self.kind == "class":
            return values.ravel() if values.squeeze().ndim <= 1 and not self.named else None
        if self.kind == "atom-vector":
            fits = points and size == side * points and values.shape[-1] in (side, size)
            return values.reshape(-1, side) if fits else None
        if self.kind != "tensor":
            return values.ravel() if size == side else None
        if side == 3 and values.squeeze().shape == (6,):
            return Label.from_rows(self.name, self.kind, values.reshape(1, 6)).values[0]
        return values.reshape(side, side) if size == side**2 else None

    def gap(self, first: Values, second: Values) -> float:
        """The mean square of the difference. Two classes differ by 1."""
        return float(first != second) if self.named else float(np.mean((first - second) ** 2))

    def fits(self, raws: Mapping[int, Values], points: Mapping[int, int | None]) -> bool:
        return all(self._shaped(raw, points[index]) is not None for index, raw in raws.items())

    def alternatives(
        self, raws: Mapping[int, Values], points: Mapping[int, int | None]
    ) -> list["Output"]:
        """The other ways to turn, or not to turn, that outputs of these shapes allow."""
        own = self.kind if self.kind in TURNING_KINDS else "scalar"
        others = [replace(self, kind=kind) for kind in (*TURNING_KINDS, "scalar") if kind != own]
        return [] if self.named else [each for each in others if each.fits(raws, points)]


def output_of(
    name: str,
    kind: str | None,
    dimension: int,
    raws: Mapping[int, Values],
    points: Mapping[int, int | None],
) -> Output:
    """`raws` are its values for the stored rows. Without a `kind`, they must leave no doubt."""
    for index, raw in raws.items():
        if points[index] is None and raw.squeeze().ndim > 1 and raw.size > dimension**2:
            raise ModelError(
                f"The {name} of a row has shape {raw.shape}, and one on a grid, such as a mask, "
                "cannot be tested; return a summary of it, such as the area of each class."
            )
    is_text = any(raw.dtype.kind in "USO" for raw in raws.values())
    if kind is None:
        kind = "class" if is_text else evident_kind(name, dimension, raws, points)
    is_single = all(raw.size == 1 for raw in raws.values())
    is_named = kind == "class" and is_single and (is_text or all(map(_is_whole, raws.values())))
    return Output(name, kind, dimension, is_named)


def evident_kind(
    name: str, dimension: int, raws: Mapping[int, Values], points: Mapping[int, int | None]
) -> str:
    shapes = {index: np.squeeze(raw).shape for index, raw in raws.items()}
    if not any(shapes.values()):
        return "scalar"
    fitting = [kind for kind in TURNING_KINDS if Output(name, kind, dimension).fits(raws, points)]
    is_flat = all(len(shape) <= 1 for shape in shapes.values())
    if not is_flat and len(fitting) == 1:
        return fitting[0]
    # In a plane, two or four numbers are mostly the scores of classes. A vector is found out later.
    if is_flat and (not fitting or dimension == 2):
        is_per_atom = all(raw.size == points[index] for index, raw in raws.items())
        is_equal = len(set(shapes.values())) == 1
        return "class" if is_equal and not is_per_atom else "scalar"
    choices = [kind for kind in LABEL_KINDS if kind in (*fitting, "scalar", "class")]
    raise ModelError(
        f"The {name} of a row has shape {next(iter(raws.values())).shape}, which does not tell "
        f"whether it turns with the row; {GIVE_KIND} as one of {', '.join(choices)}."
    )


def class_name(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_whole(raw: Values) -> bool:
    return raw.dtype.kind in "biu" or bool(raw == np.round(raw))
