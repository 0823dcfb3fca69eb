"""Settle which column holds the geometry, by trying each candidate on the first rows drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..errors import BadRowError, listed
from ..files import DataFile
from ..formats.structure_text import parse_structure, parser_for
from ..readers.positions.layout import CloudSettler
from ..records.fields import Fields
from ..records.values import as_array, is_missing
from ..tables.table import Row
from .candidates import CHOSEN, GENERIC, NAMED, UNKNOWN, Candidate, Candidates, no_geometry
from .probe import Probe, ambiguous


@dataclass(frozen=True)
class Roles:
    """read: a row's Structure, or its pixels. used: the stored columns that geometry takes up."""

    read: Callable[[Row], Any]
    columns: dict[str, str]
    used: set[str]
    caveats: list[Caveat] = field(default_factory=list)


@dataclass(frozen=True)
class Settler:
    candidates: Candidates
    probe: Probe
    seed: int
    files: Mapping[str, DataFile]

    def roles(self, fields: Fields, source: str) -> Roles:
        shaped = [candidate for candidate in self.candidates.geometry if self._fits(candidate)]
        sure = [c for c in shaped if c.role != "positions" or self._cloud(c).is_evident()]
        # Arrays are the structure itself, and text beside them is a rendering of it.
        if any(c.role == "positions" and c.rank < GENERIC for c in sure):
            sure = [c for c in sure if c.role != "text"]
        if not sure:
            raise self._refusal(shaped, fields, source)
        best = self.probe.only(sure, as_array)
        # The picture may be a preview of the other column, or the other a note on the picture.
        if best.role == "image" and (others := [c for c in sure if c.role != "image"]):
            raise ambiguous([*others, best])
        if best.role == "positions":
            reader, chosen, caveats = self._cloud(best).settle()
            used = {column for found in chosen.values() for column in found.columns}
            return Roles(reader, {role: f.name for role, f in chosen.items()}, used, caveats)
        for other in (*self.candidates.species, *self.candidates.cells):
            if other.rank == CHOSEN:
                raise InputError(
                    f"--column {other.role} goes with positions, but {best.field.name!r} is "
                    f"read as {best.role}; add --column positions=NAME."
                )
        return Roles(self._reader(best), {best.role: best.field.name}, set(best.field.columns))

    def _cloud(self, candidate: Candidate) -> CloudSettler:
        return CloudSettler(candidate, self.candidates, self.probe, self.seed)

    def _reader(self, candidate: Candidate) -> Callable[[Row], Any]:
        column = candidate.field
        if candidate.role == "text":
            return lambda row: parse_structure(column.value(row.values), column.name)
        if candidate.role == "image":
            from ..readers.image import ImageReader

            return ImageReader(column, self.files)
        return self._cloud(candidate).bare.frames

    def _fits(self, candidate: Candidate) -> bool:
        column, rows = candidate.field, self.probe.rows
        if candidate.role == "text":
            return any(parser_for(column.value(row.values)) for row in rows)
        if candidate.role == "image" and column.kind == "image" and candidate.rank <= NAMED:
            return any(not is_missing(column.value(row.values)) for row in rows)
        if candidate.rank < GENERIC:
            return bool(self.probe.tried(self._reader(candidate)))
        arrays = self.probe.arrays(column)
        looks = _looks_like_points if candidate.role == "positions" else _looks_like_image
        return bool(arrays) and all(map(looks, arrays))

    def _refusal(self, shaped: list[Candidate], fields: Fields, source: str) -> InputError:
        if shaped:
            doubts = (
                f"Only the shape fits in {listed([c.field.name])}"
                if c.rank == UNKNOWN
                else f"{c.field.name!r} {self._cloud(c).doubt()}"
                for c in shaped[:3]
            )
            return no_geometry(fields, source, ". ".join(doubts) + ". ")
        named = [c for c in self.candidates.geometry if c.rank < GENERIC]
        named = [c for c in named if c.role != "image" or c.rank <= NAMED]  # bytes may be anything
        for candidate in sorted(named, key=lambda c: c.rank):
            row = self.probe.rows[0]
            try:
                self._reader(candidate)(row)
            except BadRowError as error:
                fault = f"{row.where} {row.problem or error}"
                if candidate.rank == CHOSEN:
                    return InputError(f"--column {candidate.role} does not fit: {fault}.")
                return InputError(
                    f"No usable {candidate.role} in {source}: {fault}. Mend that, or name another "
                    f"of its columns ({listed(fields.stored, 15)}) with --column ROLE=NAME."
                )
        return no_geometry(fields, source)


def _looks_like_points(array: NDArray[Any]) -> bool:
    if array.ndim != 2 or array.dtype.kind != "f":
        return False
    lines, width = array.shape
    return width == 3 or (lines >= 64 and width == 6) or (lines == 3 and width >= 64)


def _looks_like_image(array: NDArray[Any]) -> bool:
    sides = sorted(array.shape)[-2:]
    if array.ndim == 3:
        return sides[0] >= 8 and min(array.shape[0], array.shape[2]) in (1, 3, 4)
    return array.ndim == 2 and sides[0] >= 8 and (sides[0] == sides[1] or array.dtype == "uint8")
