"""One row under one element. `RandomPose` moves the numbers; files and texts are opened for it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...symmetry.errors import InputError
from ...symmetry.kinds.fill_values import customary_fills
from ...symmetry.posing.field_kinds import GRIDS, FieldKind
from ...symmetry.posing.random_pose import RandomPose
from ..loading.errors import BadRowError, brief
from ..loading.formats.structure_text import parse_structure
from ..loading.records import Record, Row
from ..loading.records.values import is_missing
from .groups import GroupFacts
from .media import Media
from .values.texts import reordered_text, turned_text

# Beside a text, its atoms stand in the row under this name, so that lists can be matched to them.
TEXT_POINTS = "positions in the text"
_FORMER_PLACES = "former places"
# No customary fill value is nearer to 0.
_LEAST_FILL = 999
_OF_SPACE = {FieldKind.SIZE, FieldKind.FACES, FieldKind.SCALAR, FieldKind.ATOM_SCALAR, *GRIDS}


class Mover:
    """fields: as for `RandomPose`. numbers: the columns that it is shown.

    texts: the columns of structures as text. main_text: the one of them that the row is about.
    """

    def __init__(
        self,
        group: GroupFacts,
        fields: Mapping[str, str],
        numbers: Sequence[str],
        texts: Sequence[str],
        main_text: str | None,
        media: Media,
    ) -> None:
        self.group, self.numbers, self.texts = group, numbers, texts
        self._main_text, self._media = main_text, media
        self._fields = {**fields, TEXT_POINTS: FieldKind.POSITIONS} if main_text else fields
        self._measured = [name for name in numbers if fields.get(name) not in _OF_SPACE]
        own = {kind.value: kind for kind in FieldKind} | {_FORMER_PLACES: FieldKind.ATOM_SCALAR}
        self._pose = RandomPose(group.name, fields=self._fields, batched=False)
        self._by_kind = RandomPose(group.name, fields=own, batched=False)
        self._tracking = RandomPose(
            group.name, fields={**self._fields, _FORMER_PLACES: own[_FORMER_PLACES]}, batched=False
        )

    def drawing(self, seed: int) -> Callable[[Row], NDArray[Any]]:
        pose = RandomPose(self.group.name, seed=seed, fields=self._fields, batched=False)
        if not self.group.reorders:
            return lambda row: pose.draw()

        def draw(row: Row) -> NDArray[Any]:
            values = self._shown(row)
            drawn = _explained(pose.draw, values)
            # Padding stays where it is, so the places are those that the atoms really take.
            values[_FORMER_PLACES] = np.arange(len(drawn))
            return _explained(self._tracking.apply, values, drawn)[_FORMER_PLACES].argsort()

        return draw

    def moved(self, row: Row, element: NDArray[Any]) -> Record:
        """The columns that change. Raises BadRowError unless all that should, can."""

        def turn(kind: str, value: Any) -> Any:
            return _explained(self._by_kind.apply, {str(kind): value}, element)[kind]

        changed = self.moved_numbers(row, element) | self._media.moved(row, turn, element)
        for name in self.texts:
            if not is_missing(text := row.values[name]):
                changed[name] = (
                    reordered_text(text, name, element)
                    if self.group.reorders
                    else turned_text(text, name, turn)
                )
        return changed

    def moved_numbers(self, row: Row, element: NDArray[Any]) -> Record:
        if not self.numbers:
            return {}
        values = self._shown(row)
        for name in () if self.group.reorders else self._measured:
            if _is_unknown(values[name], name):
                values[name] = None
        moved = _explained(self._pose.apply, values, element)
        return {name: moved[name] for name in self.numbers if moved[name] is not values[name]}

    def _shown(self, row: Row) -> Record:
        values = {name: one_array(row.values[name]) for name in self.numbers}
        if self._main_text:
            values[TEXT_POINTS] = parse_structure(
                row.values[self._main_text], self._main_text
            ).positions
        return values


def one_array(value: Any) -> Any:
    """A row's lines come apart if those of any row in its batch differ in length."""
    if isinstance(value, list) and value:
        with suppress(ValueError):
            return np.array(value)
    return value


def _explained(act: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return act(*arguments)
    except InputError as error:
        # Its remedy is for Python.
        raise BadRowError(
            f"does not fit ({brief(InputError(str(error).partition('. ')[0]))})"
        ) from None


def _is_unknown(value: Any, name: str) -> bool:
    """Whether it is all a fill value such as -9999, which a turn would make look like a number."""
    if isinstance(value, float | int):
        if abs(value) >= _LEAST_FILL and customary_fills(np.array([value])).any():
            raise BadRowError(f"has a fill value in {name!r}")
        return False
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fi" or not value.size:
        return False
    if np.abs(value).max() < _LEAST_FILL:
        return False
    fills = customary_fills(np.nan_to_num(value, posinf=0, neginf=0)) | ~np.isfinite(value)
    # Whole points of it are padding, which stays where it is.
    lines = fills.reshape(-1, 3 if not fills.size % 3 else fills.size)
    if (lines.any(1) != lines.all(1)).any():
        raise BadRowError(f"has a fill value, or one that is not finite, in {name!r}")
    return bool(fills.all())
