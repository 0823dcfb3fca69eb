"""How the rows of one config are posed and written, settled on its first rows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import pyarrow as pa

from ...symmetry.errors import InputError
from ..loading.columns.probe import Probe
from ..loading.columns.reader import Reading
from ..loading.columns.turning import ROWS_JUDGED
from ..loading.errors import BadRowError
from ..loading.formats.arrow import leaf_types
from ..loading.limits import LimitError
from ..loading.readers import choose_reader, find_readers
from ..loading.records import Column, Row
from ..loading.records.fields import Fields
from ..loading.records.values import is_missing
from .changed_types import moved_types
from .examples import first_rows, late_rows, part_of
from .features import features_for, known_columns, text_classes
from .groups import GroupFacts, group_for
from .judging import Judge
from .known_kinds import asked_kinds, role_kinds
from .media import Media, embedding, is_bytes
from .moving import Mover
from .order import Order
from .output import CopyColumns
from .stored import StoredSplit, release_memory

_POSE_COLUMN = "applied_pose"


@dataclass(frozen=True)
class CopyPlan:
    """schema: of the stored rows. needed: the columns of it that are read to move a row.

    changed: the fields that follow the pose. dropped: what --drop found among the columns.
    """

    schema: pa.Schema
    needed: list[str]
    seed: int
    group: GroupFacts
    mover: Mover
    media: Media
    output: CopyColumns
    changed: list[str]
    dropped: set[str]


def plan_copy(splits: Sequence[StoredSplit], order: Order, source: str, alone: bool) -> CopyPlan:
    """alone: there is no other config, whose columns the options could mean."""
    if len({*map(type, splits)}) > 1:
        raise InputError("The splits are in different formats; copy one at a time with --split.")
    schema = splits[0].common_schema(splits)
    types, stored = leaf_types(schema), known_columns(splits, schema)
    gone = {name: found for name in order.dropped if (found := _leaves_named(name, stored))}
    dropped = {leaf for found in gone.values() for leaf in found}
    columns = {name: column for name, column in stored.items() if name not in dropped}
    media = Media({path: file for split in splits for path, file in split.opened.pictures.items()})

    readers = find_readers(fields := Fields(columns), order.options, source)
    rows = first_rows(splits, schema, {reader.field.columns[0] for reader in readers})
    release_memory()
    if not rows:
        raise InputError(f"{readers[0].field.name!r} is empty in every row; give --column.")
    reading = choose_reader(readers, Probe(rows, media.files), source)
    _try(reading.assembly.add, rows, "Mend the data, or choose other columns with --column.")
    group = group_for(reading.assembly.finish()[0], order.group)
    asked = asked_kinds(fields, order.options.labels, lenient=not alone)
    judge = Judge(columns, types, role_kinds(reading), asked, group, media)
    examples = _judge_all(judge, splits, schema, columns, reading, rows[:ROWS_JUDGED])
    mover = judge.mover()
    _try(
        lambda row: mover.moved(row, mover.drawing(0)(row)),
        rows,
        "Store that column as arrays, say how it moves with --label COL:KIND, or leave it out "
        "with --drop.",
    )

    changed = moved_types(judge.moving(), types, mover, examples)
    changed |= {name: types[name] for name in mover.texts}
    changed |= {name: embedding(types[name]) for name in media.kinds}
    classes = text_classes(splits, part_of(schema, columns), stored)
    output = CopyColumns(
        {**changed, **dict.fromkeys(dropped)},
        classes,
        pa.field(_free_name(schema.names), group.stored),
        features_for(splits, columns, types | changed, classes, media),
        _roles(columns, reading, media),
    )
    needed = part_of(schema, {*mover.numbers, *changed}).names
    names = [name for name, kind in media.kinds.items() if kind]
    names += [*mover.texts, *(each.name for each in judge.moving())]
    return CopyPlan(schema, needed, order.options.seed, group, mover, media, output, names, {*gone})


def _judge_all(
    judge: Judge,
    splits: Sequence[StoredSplit],
    schema: pa.Schema,
    columns: Mapping[str, Column],
    reading: Reading,
    rows: list[Row],
) -> list[Row]:
    """Returns the rows that it went by."""
    judge.judge(rows)
    examples, types = list(rows), leaf_types(schema)
    filled = {name for row in rows for name, value in row.values.items() if not is_missing(value)}
    empty = [n for n, c in columns.items() if c.kind not in ("number", "other") and n not in filled]
    data = [name for field in reading.fields.values() for name in field.columns]
    beside = [name for name in data if name in types and not is_bytes(types[name])]
    for name, late in late_rows(splits, schema, rows[0], empty, beside):
        judge.judge(late[:ROWS_JUDGED], name)
        examples.append(late[0])
    return examples


def _try(act: Callable[[Row], object], rows: Sequence[Row], remedy: str) -> None:
    """Until it works on a row. What fails on all, as a dialect of text may, is refused."""
    faults = []
    for row in rows:
        try:
            act(row)
        except BadRowError as error:
            faults.append(f"{row.where} {error}")
        except LimitError as error:
            raise error.about(row.where) from None
        else:
            return
    raise InputError(f"The rows cannot take a pose: {faults[0]}. {remedy}")


def _roles(columns: Mapping[str, Column], reading: Reading, media: Media) -> dict[str, str]:
    """Those that the format declared. Also which picture or scan is meant, as its files showed."""
    declared = {name: column.role for name, column in columns.items() if column.role}
    return declared | {f.name: role for role, f in reading.fields.items() if f.name in media.kinds}


def _leaves_named(name: str, columns: dict[str, Column]) -> list[str]:
    """A column, a record of them, or a vector that is spread over several."""
    found = [leaf for leaf in columns if leaf == name or leaf.startswith(f"{name}.")]
    return found or [c for f in Fields(columns).all if f.name == name for c in f.columns]


def _free_name(taken: Collection[str]) -> str:
    spellings = (_POSE_COLUMN + f"_{number}" * (number > 1) for number in count(1))
    return next(name for name in spellings if name not in taken)
