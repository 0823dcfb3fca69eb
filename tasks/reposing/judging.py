"""What becomes of each column: it moves as numbers, text or a file, or stays, or is refused."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...symmetry.errors import InputError
from ...symmetry.names import APPLIED_POSE
from ...symmetry.posing.field_kinds import GRIDS, REFUSED, UNTURNED, FieldKind
from ...symmetry.posing.random_pose import RandomPose
from ..loading.columns.turning import ColumnTurning, find_turning
from ..loading.errors import BadRowError
from ..loading.formats.structure_text import dialect_of, parse_structure
from ..loading.records import Column, Record, Row, names
from ..loading.records.values import is_missing
from .arrow_values import innermost
from .groups import GroupFacts
from .media import Media, is_bytes
from .moving import TEXT_POINTS, Mover, one_array
from .refusals import check_wide_points, doubt_of_numbers, doubt_of_text, may_number_atoms, refusal

_PLAIN = (FieldKind.SCALAR, FieldKind.ATOM_SCALAR)
_OF_THE_ROW = (FieldKind.CELL, FieldKind.VECTOR, FieldKind.PSEUDOVECTOR, FieldKind.TENSOR)
# A list of three flags, lengths or constants has as many entries as water has atoms.
_LONGEST_BY_CHANCE = 3
# By these, `RandomPose` tells which points are padding, and in which rows they are fractions.
_HINTS = names.PRESENCE | names.SPECIES | names.ATOM_COUNTS | {"cartesian"}


class Judge:
    """roles, asked: the kinds that the reader and the user gave. The first role is the data."""

    def __init__(
        self,
        columns: Mapping[str, Column],
        types: Mapping[str, pa.DataType],
        roles: Mapping[str, str],
        asked: Mapping[str, str],
        group: GroupFacts,
        media: Media,
    ) -> None:
        self._main = main = next(iter(roles))
        if asked.get(main, roles[main]) != roles[main]:
            raise InputError(f"{main!r} is the data itself; leave it out of --label.")
        self._columns = {n: c for n, c in columns.items() if not APPLIED_POSE.fullmatch(n)}
        self._types, self._asked, self._known = types, asked, {**asked, **roles}
        self._group, self._media = group, media
        self._main_text = main if roles[main] == FieldKind.UNTURNABLE else None
        self._has_grid = roles[main] in GRIDS
        self._numbers: dict[str, ColumnTurning] = {}
        self._texts: list[str] = []

    def judge(self, rows: Sequence[Row], only: str | None = None) -> None:
        """All the columns, or `only` one that the earlier rows left empty."""
        blanks = {name: found for name in self._columns if (found := self._blanks(name, rows))}
        records = [
            row.values | {name: each[at] for name, each in blanks.items()} | self._points(row)
            for at, row in enumerate(rows)
        ]
        columns, known = dict(self._columns), dict(self._known)
        if self._main_text:
            columns[TEXT_POINTS], known[TEXT_POINTS] = Column("array"), FieldKind.POSITIONS
        counts = [self._atoms(record, known) for record in records]
        for each in find_turning(records, columns, known, on_grid=self._group.on_grid):
            if each.name == TEXT_POINTS or only not in (None, *each.columns):
                continue
            values = [one_array(row.values.get(each.name)) for row in rows]
            self._numbers.pop(each.name, None)
            if each.name in blanks:
                self._take_files(each, blanks[each.name])
            elif self._asked.get(each.name) == FieldKind.SCALAR:
                continue
            elif any(map(dialect_of, values)):
                self._take_text(each.name, values)
            elif self._group.reorders:
                self._numbers[each.name] = replace(each, kind=self._in_order(each, values, counts))
            else:
                self._check_turnable(each, values)
                self._numbers[each.name] = each

    def moving(self) -> list[ColumnTurning]:
        """The fields of numbers that change."""
        still = (FieldKind.SCALAR, *_OF_THE_ROW) if self._group.reorders else UNTURNED
        return [each for each in self._numbers.values() if each.kind not in still]

    def mover(self) -> Mover:
        shown = {each.name: each for each in self.moving()}
        for name, each in self._numbers.items() if shown else ():
            if name == self._main or names.key(name) in _HINTS:
                shown[name] = each
        fields: dict[str, str] = {name: each.kind for name, each in shown.items()}
        numbers = [column for each in shown.values() for column in each.columns]
        return Mover(self._group, fields, numbers, self._texts, self._main_text, self._media)

    def _blanks(self, name: str, rows: Sequence[Row]) -> list[Any]:
        """For a column of files, what stands for that of each row."""
        item = innermost(self._types[name])
        if pa.types.is_string(item) or pa.types.is_large_string(item):
            # A column such as `file` only says where the row is from.
            if not self._media.files or any(str(row.values[name]) == row.file for row in rows):
                return []
        elif not is_bytes(item):
            return []
        blanks = [self._media.blank(row.values[name], row) for row in rows]
        return blanks if any(blank is not None for blank in blanks) else []

    def _points(self, row: Row) -> Record:
        if self._main_text:
            with suppress(BadRowError):
                return {TEXT_POINTS: parse_structure(row.values[self._main_text], "").positions}
        return {}

    def _atoms(self, record: Record, known: Mapping[str, str]) -> int | None:
        if self._group.reorders:
            with suppress(InputError):
                return len(RandomPose(self._group.name, fields=known).draw(record))
        return None

    def _take_files(self, each: ColumnTurning, blanks: Sequence[Any]) -> None:
        is_scan = any(isinstance(blank, np.ndarray) for blank in blanks)
        whole = FieldKind.VOLUME if is_scan else FieldKind.IMAGE
        self._media.scans |= {each.name} if is_scan else set()
        if self._group.reorders or self._asked.get(each.name) == FieldKind.SCALAR:
            self._media.kinds[each.name] = None
        elif whole != self._known[self._main]:
            raise refusal(each.name, "holds images or scans, on which this group does not act")
        elif each.kind in REFUSED:
            raise refusal(
                each.name, each.reason, "image or mask" * (each.kind == FieldKind.UNKNOWN)
            )
        else:
            self._media.kinds[each.name] = each.kind if each.kind in GRIDS else whole

    def _take_text(self, name: str, values: Sequence[Any]) -> None:
        for value in values:
            # What has no structure in space, such as a 2D drawing, is the same in any pose.
            with suppress(BadRowError):
                if parse_structure(value, name).oriented or self._group.reorders:
                    if self._has_grid:
                        raise refusal(name, "holds structures, on which this group does not act")
                    self._texts.append(name)
                return

    def _check_turnable(self, each: ColumnTurning, values: Sequence[Any]) -> None:
        name = each.name
        if each.kind in REFUSED:
            kinds = "vector, pseudovector, tensor or atom-vector" * (each.kind == FieldKind.UNKNOWN)
            raise refusal(name, each.reason or "cannot be turned", kinds)
        if each.kind == FieldKind.POSITIONS and name not in self._asked:
            check_wide_points(name, values)
        if each.kind not in _PLAIN or name in self._known or name not in self._columns:
            return
        item = innermost(self._types[name])
        is_numeric = pa.types.is_floating(item) or pa.types.is_integer(item)
        if is_numeric and (reason := doubt_of_numbers(name, self._columns, self._has_grid)):
            raise refusal(name, reason)
        if reason := doubt_of_text(name, values, self._has_grid):
            raise refusal(name, reason)
        if is_bytes(item) and not all(map(is_missing, values)):
            raise refusal(name, "holds files that are no images or scans, and may have a pose")

    def _in_order(
        self, each: ColumnTurning, values: Sequence[Any], counts: Sequence[int | None]
    ) -> FieldKind:
        """Under a reordering, all that counts is whether a list has an entry for each atom."""
        kind = each.kind
        if kind not in (*REFUSED, *_PLAIN) or each.name in self._known:
            return FieldKind.SCALAR if kind in REFUSED else kind
        lists = [
            (value, count)
            for value, count in zip(values, counts, strict=True)
            if isinstance(value, list | np.ndarray) and len(value) and count
        ]
        if not lists:
            return FieldKind.SCALAR if kind in REFUSED else kind
        arrays = [(value, count) for value, count in lists if isinstance(value, np.ndarray)]
        fits = all(len(value) == count for value, count in lists)
        on_second_axis = bool(arrays) and all(a.shape[1:2] == (count,) for a, count in arrays)
        for array, count in arrays[:1]:
            is_index = array.dtype.kind in "iu" and may_number_atoms(each.name, array.ndim)
            if is_index and (array.ndim > 1 or not fits):
                raise refusal(each.name, "may hold numbers of atoms", "atom-index or atom-scalar")
            if fits and on_second_axis and count > _LONGEST_BY_CHANCE:
                raise refusal(each.name, "has an entry for each pair of atoms")
        is_sure = len({count for _, count in lists}) > 1 or lists[0][1] > _LONGEST_BY_CHANCE
        # Several conformers in a row have their atoms on the second axis.
        is_likely = kind != FieldKind.SCALAR and (fits or on_second_axis)
        return FieldKind.ATOM_SCALAR if (fits and is_sure) or is_likely else FieldKind.SCALAR
