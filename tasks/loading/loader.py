"""Draw the rows of a target and build the sample."""

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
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
from .columns.selection import Selection, select
from .columns.sources import build_sources
from .columns.turning import ROWS_JUDGED, as_fields, find_turning
from .columns.units import choose_unit
from .errors import BadRowError, LabelsOverBudgetError
from .limits import LimitError
from .options import DataOptions
from .peek import refuse_text
from .readers import choose_reader, find_readers
from .records import Record, Row
from .records.fields import Field, Fields
from .sources.address import Address
from .sources.converted import is_partial
from .sources.fingerprint import fingerprint
from .sources.layout import Layout
from .sources.listing import Listing, list_files
from .tables.opening import OpenSplit, open_split
from .tables.table import Draw, Request, Table, budget_caveat, over_budget
from .target import Loaded, Origin, Target

_NO_ROOM_FOR_LABELS = Caveat(
    "label_unread", "No label was read, as that would pass the download budget; use --label."
)
_PARTIAL = Caveat(
    "partial_split",
    "The Hub's Parquet copy holds only the first 5 GB of this split, and the sample is from those. "
    "If the rows are sorted, it does not represent them all.",
)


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


def load_target(
    target: Target,
    options: DataOptions,
    progress: Callable[[float], None],
    exclusions: Sequence[Collection[int]],
) -> Loaded:
    """One draw without each of the `exclusions`, all read as one sample."""
    progress(0.0)
    with ExitStack() as stack:
        address = Address(target.source, target.location, target.revision)
        listing = stack.enter_context(list_files(address))
        split = (listing, Layout(listing), target.config, target.split)
        if fingerprint(*split) != target.fingerprint:
            raise InputError(f"The data of {target.source} changed during the audit; run it again.")
        refuse_text(*split, options)
        request = Request(options.rows, options.seed, options.max_download)
        opened = stack.enter_context(open_split(*split, request))
        tables = [opened.table(replace(request, without=without)) for without in exclusions]
        opened.other_splits()  # refuses a split that the files turned out not to have

        def selected() -> Selection:
            return select(find_readers(Fields(tables[0].columns), options, listing.source))

        first = selected()
        loaded = _read(*_draw(tables, first), tables[0], opened, listing, progress)
        # Without a schema, a column such as the cell may first show in a late row.
        if (final := selected()) != first:
            loaded = _read(*_draw(tables, final), tables[0], opened, listing, progress)
    if arrow := sys.modules.get("pyarrow"):  # it would keep the memory of every batch for itself
        arrow.default_memory_pool().release_unused()
    progress(1.0)
    if is_partial(opened.files.paths):
        loaded = replace(loaded, rows_total=None, warnings=[_PARTIAL, *loaded.warnings])
    return replace(loaded, warnings=opened.caveats + loaded.warnings)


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


def _affordable(
    draw: Draw, cost: Callable[[Row], int], opened: OpenSplit, options: DataOptions
) -> Draw:
    """As many rows, chosen at random, as the budget has room for the files of."""
    kept: list[Row] = []
    for count in draw.parts:
        rows = list(islice(draw.rows, count))
        order = np.random.default_rng([options.seed, 2]).permutation(len(rows))
        costs = np.array([cost(row) for row in rows])[order].cumsum()
        if costs[0] > opened.spare:
            raise over_budget("one image", options.max_download + costs[0], options.max_download)
        kept += (rows[number] for number in np.sort(order[costs <= opened.spare]))
    caveats = [budget_caveat(len(kept), options.max_download)] * (len(kept) < draw.count)
    return replace(draw, rows=iter(kept), count=len(kept), caveats=draw.caveats + caveats)


def _read(
    draw: Draw,
    selection: Selection,
    table: Table,
    opened: OpenSplit,
    listing: Listing,
    progress: Callable[[float], None],
) -> Loaded:
    options, stored = selection.readers[0].options, selection.readers[0].fields.stored
    probe, rows = probe_of(draw.rows, selection.readers, opened.pictures)
    assembly, fields, reader_caveats, cost, kinds = choose_reader(
        selection.readers, probe, listing.source
    )
    draw = replace(draw, rows=rows)
    draw = _affordable(draw, cost, opened, options) if cost else draw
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
        _whole_records(table, selection, probe, listing.location == "hub"),
        table.columns,
        known,
        on_grid=False,
        file_named=lambda path: probe.file_named(path, probe.rows[0]) is not None,
    )
    origin = Origin(
        opened.files.format.name,
        opened.files.paths,
        opened.other_splits(),
        {role: _reason(role, field, options) for role, field in fields.items()},
        [name for name in stored if name not in used],
        probe.rows[0],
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
