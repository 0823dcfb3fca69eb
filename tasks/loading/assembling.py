"""Draw rows from tables, wherever those are, and build the sample."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from ...symmetry.errors import InputError
from ...symmetry.posing.field_kinds import FieldKind
from ...symmetry.results import Caveat
from ...symmetry.sample import Sample
from ...symmetry.spoiled import skip_spoiled
from .columns.default_label import default_label
from .columns.label_values import build_label, stored_value
from .columns.labels import LabelSpec
from .columns.probe import Probe, probe_of
from .columns.reader import Reader
from .columns.selection import Selection, select
from .columns.sources import build_sources
from .columns.turning import ROWS_JUDGED, as_fields, find_turning
from .columns.units import choose_unit
from .containers.files import DataFile
from .errors import BadRowError, LabelsOverBudgetError
from .limits import LimitError
from .options import DataOptions
from .readers import choose_reader, find_readers
from .records import Record, Row
from .records.fields import Field, Fields
from .tables.table import Draw, Table, budget_caveat, over_budget
from .target import Loaded, Origin

_NO_ROOM_FOR_LABELS = Caveat(
    "label_unread", "No label was read, as that would pass the download budget; use --label."
)


@dataclass(frozen=True)
class Whereabouts:
    """Where tables are from. A row may name `pictures`, for which `spare` bytes are left."""

    source: str
    format: str
    paths: list[str]
    other_splits: Callable[[], list[str]]
    pictures: Mapping[str, DataFile]
    spare: int = 0
    is_remote: bool = False


class _Skipped:
    """Counts the unusable rows, and stops the reading as soon as they are most of the draw."""

    def __init__(self, drawn: int) -> None:
        self.count, self._drawn, self._first = 0, drawn, ""

    def add(self, row: Row, error: BadRowError) -> None:
        self.count += 1
        self._first = self._first or f"{row.where} {error}"
        if self.count > self._drawn / 2:
            raise InputError(
                f"Most of the {self._drawn:,} rows drawn are unusable: {self._first}. "
                "Mend the data, or choose other columns with --column."
            )

    def caveats(self) -> list[Caveat]:
        message = f"{self.count:,} of the {self._drawn:,} rows drawn were skipped; {self._first}."
        return [Caveat("rows_skipped", message)] if self.count else []


def read_sample(
    tables: Sequence[Table],
    place: Whereabouts,
    options: DataOptions,
    progress: Callable[[float], None],
    adapted: Callable[[Reader], Reader] | None = None,
) -> Loaded:
    """A draw from each table, read as one sample. Each reader is first `adapted`."""

    def selected() -> Selection:
        readers = find_readers(Fields(tables[0].columns), options, place.source)
        return select(list(map(adapted, readers)) if adapted else readers)

    first = selected()
    loaded = _read(*_draw(tables, first), tables[0], place, progress)
    # Without a schema, a column such as the cell may first show in a late row.
    if (final := selected()) != first:
        loaded = _read(*_draw(tables, final), tables[0], place, progress)
    return loaded


def _draw(tables: Sequence[Table], selection: Selection) -> tuple[Draw, Selection]:
    def drawn(extra: Collection[str]) -> Draw:
        draws = [table.draw(selection.essential(), extra) for table in tables]
        rows, counts = chain.from_iterable(d.rows for d in draws), tuple(d.count for d in draws)
        return replace(draws[-1], rows=rows, count=sum(counts), parts=counts)

    try:
        return drawn(selection.extra()), selection
    except LabelsOverBudgetError:
        if selection.asked or selection.source:
            raise
        draw = drawn(())
        draw.caveats.append(_NO_ROOM_FOR_LABELS)
        return draw, replace(selection, evident=[])


def _affordable(draw: Draw, cost: Callable[[Row], int], spare: int, options: DataOptions) -> Draw:
    """As many rows, chosen at random, as the budget has room for the files of."""
    kept: list[Row] = []
    for count in draw.parts:
        rows = list(islice(draw.rows, count))
        order = np.random.default_rng([options.seed, 2]).permutation(len(rows))
        costs = np.array([cost(row) for row in rows])[order].cumsum()
        if costs[0] > spare:
            raise over_budget("one image", options.max_download + costs[0], options.max_download)
        kept += (rows[number] for number in np.sort(order[costs <= spare]))
    caveats = [budget_caveat(len(kept), options.max_download)] * (len(kept) < draw.count)
    return replace(draw, rows=iter(kept), count=len(kept), caveats=draw.caveats + caveats)


def _read(
    draw: Draw,
    selection: Selection,
    table: Table,
    place: Whereabouts,
    progress: Callable[[float], None],
) -> Loaded:
    options, stored = selection.readers[0].options, selection.readers[0].fields.stored
    probe, rows = probe_of(draw.rows, selection.readers, place.pictures)
    assembly, fields, reader_caveats, cost, kinds = choose_reader(
        selection.readers, probe, place.source
    )
    draw = replace(draw, rows=rows)
    draw = _affordable(draw, cost, place.spare, options) if cost else draw
    used = {column for field in fields.values() for column in field.columns}
    values: dict[LabelSpec, list[Any]] = {spec: [] for spec in selection.specs()}
    kept = [(spec, spec in selection.asked, column) for spec, column in values.items()]
    numbers, clusters, places, skipped = [], [], {}, _Skipped(draw.count)
    for done, row in enumerate(draw.rows, 1):
        try:
            if row.problem:
                raise BadRowError(row.problem)
            assembly.add(row)
        except BadRowError as error:
            skipped.add(row, error)
        except LimitError as error:
            raise error.about(row.where) from None
        else:
            numbers.append(row.number)
            clusters.append(row.cluster)
            places[row.number] = row.where
            for spec, asked, column in kept:
                column.append(stored_value(spec, row.values, asked))
        if not done % 100:
            progress(done / draw.count)
    data, data_caveats = assembly.finish()

    free = [[s for s in tier if not s.columns() & used] for tier in selection.evident]
    labels, label_caveats = default_label(free, values, assembly.structures)
    labels += [build_label(spec, values[spec], assembly.structures) for spec in selection.asked]
    groupings = {spec.field: values[spec] for spec in selection.units}
    if not options.unit and any(sequences := [row.sequence for row in assembly.structures or ()]):
        groupings = {Field("sequence", "sequence", (), "text"): sequences} | groupings
    classes = [values[spec] for spec in selection.classes]
    unit, codes, unit_caveats = choose_unit(groupings, classes, asked=bool(options.unit))
    by = selection.source
    sources = None if by is None else build_sources(by.field, values[by])
    blocks = np.array(clusters) if draw.clustered else None
    sample = Sample(data, tuple(labels), codes, blocks, sources)
    sample, used_numbers, fill_caveats = skip_spoiled(sample, numbers)
    caveats = [*draw.caveats, *reader_caveats, *data_caveats, *skipped.caveats(), *fill_caveats]
    known = {field.name: kinds.get(role, role) for role, field in fields.items()}
    known = {name: kind for name, kind in known.items() if kind in {*FieldKind}}
    known |= {
        spec.field.name: spec.kind
        for spec in selection.asked
        if spec.kind and spec.field.name not in known
    }
    turning = find_turning(
        _whole_records(table, selection, probe, place.is_remote),
        table.columns,
        known,
        on_grid=False,
        file_named=lambda path: probe.file_named(path, probe.rows[0]) is not None,
    )
    origin = Origin(
        place.format,
        place.paths,
        place.other_splits(),
        {role: _reason(role, field, options) for role, field in fields.items()},
        [name for name in stored if name not in used],
        probe.rows[0],
        {name: column.classes for name, column in table.columns.items() if column.classes},
    )
    return Loaded(
        sample,
        {role: field.name for role, field in fields.items()},
        draw.total,
        len(sample),
        skipped.count + len(numbers) - len(sample),
        used_numbers.tolist(),
        unit,
        caveats + label_caveats + unit_caveats,
        origin,
        places,
        as_fields(turning),
    )


def _whole_records(table: Table, selection: Selection, probe: Probe, remote: bool) -> list[Record]:
    """The first rows. From a disk, they also have the lists and files that no test needs."""
    lists = {name for name, it in table.columns.items() if it.kind in ("array", "image")}
    if not remote and lists.difference(*(row.values for row in probe.rows)):
        with suppress(InputError):
            rows = table.draw(selection.essential(), table.columns).rows
            return [row.values for row in islice(rows, ROWS_JUDGED)]
    return [row.values for row in probe.rows]


def _reason(role: str, field: Field, options: DataOptions) -> str:
    if role in options.roles():
        return "as asked"
    return (
        "as the format declares"
        if field.role == role or field.kind == role
        else "by its name and values"
    )
