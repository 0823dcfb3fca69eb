"""A quick look at whether a split holds geometry at all. Most of the Hub is text."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from ....symmetry.errors import InputError
from ...runtime.errors import is_fault_of_data
from ..columns.candidates import GENERIC
from ..columns.probe import probe_of
from ..columns.reader import Reader
from ..containers.archives import list_tar, list_zip
from ..containers.compression import is_compressed
from ..containers.files import DataFile
from ..errors import NothingToReadError, reading
from ..formats import IMAGE, PARQUET, TAR, TEXT, ZIP, Format, format_of
from ..formats.piece import MANY, SplitContext
from ..limits import PEEK_BYTES
from ..options import DataOptions
from ..readers import choose_reader, find_readers
from ..records import Column, Row
from ..records.fields import Fields
from ..records.names import is_geometry
from ..sources.card import declared_columns
from ..sources.layout import Layout, nothing_readable
from ..sources.listing import Listing
from ..sources.split_files import SplitFiles, is_visible, main_format, pictures_among
from .heads import glances, head_of
from .ration import Ration, RationedFile, RationSpent

__all__ = ["Ration", "Unsettled", "peek", "refuse_text", "require_geometry"]

_TEXT_BYTES = 4096
_TAR_BYTES = 160 << 10


class Unsettled(Exception):
    """Nothing that was seen speaks for geometry, but that was too little to be sure."""


def peek(
    listing: Listing, layout: Layout, config: str, split: str, options: DataOptions, ration: Ration
) -> None:
    """Return if there may be geometry. Raise InputError if there is none, or else Unsettled."""
    around = SplitContext(Path(mkdtemp(dir=listing.scratch)), card=layout.entry(config))
    files = layout.files(config, split)
    known = {p: RationedFile.of(listing.files[p], ration, around.scratch) for p in files.paths}
    try:
        _Peek(listing.source, pictures_among(listing.files), options, around).files(files, known)
    except RationSpent:
        raise Unsettled from None


def refuse_text(
    listing: Listing, layout: Layout, config: str, split: str, options: DataOptions
) -> None:
    """Before a large download. What a peek leaves open, the rows will settle."""
    sizes = (listing.files[path].size for path in layout.files(config, split).paths)
    if listing.location == "hub" and sum(sizes) > PEEK_BYTES:
        ration = Ration(min(PEEK_BYTES, options.max_download / 100))
        with suppress(Unsettled):
            peek(listing, layout, config, split, options, ration)


def require_geometry(
    listing: Listing, layout: Layout, config: str, split: str, options: DataOptions
) -> None:
    """For a pass, which downloads nothing on the off chance."""
    try:
        peek(listing, layout, config, split, options, Ration(PEEK_BYTES))
    except Unsettled:
        raise InputError(
            f"{listing.source} shows no geometry within 1 MB, which is all that a pass reads to "
            "find out; if it has some, audit it with `symaudit run`."
        ) from None


@dataclass(frozen=True)
class _Peek:
    source: str
    pictures: Mapping[str, DataFile]
    options: DataOptions
    around: SplitContext

    def files(self, files: SplitFiles, known: Mapping[str, DataFile]) -> None:
        """The first file may be an odd one, so a second must agree. Parquet shards are alike."""
        first, form = known[files.paths[0]], files.format
        by_size = sorted(map(known.__getitem__, files.paths), key=lambda file: file.size)
        second = by_size[-1 if form.holds == "files" else len(by_size) // 2]
        try:
            self._file(first, form, len(by_size))
        except (InputError, Unsettled) as error:
            is_about_data = isinstance(error, Unsettled) or is_fault_of_data(error)
            if second is first or form is PARQUET or not is_about_data:
                raise
            self._file(second, form, len(by_size))

    def _file(self, file: DataFile, form: Format, count: int) -> None:
        if form is TEXT:
            self._text(file)
        elif form is TAR:
            self._tar(file, is_shard=count > 1)
        elif form is ZIP and not is_compressed(file.path):
            self._zip(file)
        elif form is PARQUET and not is_compressed(file.path):
            self._parquet(file)
        elif form.holds == "table" and form.access in ("lines", "head"):
            self._table(file, form)

    def _zip(self, file: DataFile) -> None:
        with ExitStack() as stack:
            try:
                with reading(file, ZIP.name):
                    members = list_zip(file, self.around.scratch, stack, in_place=True)
            except RationSpent:
                return  # its thousands of files may be anything
            self._members(file, members)

    def _tar(self, file: DataFile, *, is_shard: bool) -> None:
        stop = _TAR_BYTES if file.size > _TAR_BYTES else None
        with reading(file, TAR.name):
            members = list_tar(file, stop, self.around.scratch)
        # Shards are the same throughout, but a lone archive may start with its notes or labels.
        fills_it = any(member.size + member.missing > 0.9 * file.size for member in members)
        if stop and not (members and (is_shard or fills_it)):
            return
        try:
            self._members(file, members)
        except InputError as error:
            is_sure = not stop or (fills_it and file.path.endswith(".tar"))
            if is_sure or not is_fault_of_data(error):
                raise
            raise Unsettled from None

    def _members(self, archive: DataFile, members: list[DataFile]) -> None:
        known = {member.path: member for member in members}
        if IMAGE in map(format_of, known):
            return
        names = {path: path.removeprefix(f"{archive.path}/") for path in known}
        inner = main_format({path: known[path] for path in known if is_visible(names[path])})
        if inner is None:
            raise nothing_readable(archive.path, list(names.values()))
        self.files(inner, known)

    def _text(self, file: DataFile) -> None:
        from ..formats.meshes import starts_as_points

        if not starts_as_points(head_of(file, self.around, _TEXT_BYTES)[0]):
            raise NothingToReadError(
                f"{self.source} holds text: {file.path} has no lines of x, y and z."
            )

    def _table(self, file: DataFile, form: Format) -> None:
        """Rows may be sorted, and need not all have the same columns, so two looks must agree."""
        refusals = 0
        for glance in glances(file, form, self.around):
            if len(self.pictures) >= MANY and not glance.is_all:
                return  # any row may name one
            try:
                readers = self._readers(glance.columns)
                if glance.has_whole_rows:
                    return self._judge([(readers, glance.rows)])
                if any(map(_is_likely, readers)):
                    return
            except InputError as error:
                empty = (name for name, column in glance.columns.items() if column.kind == "other")
                refusals += glance.has_whole_rows and not any(map(is_geometry, empty))
                if glance.is_all or refusals == 2 or not is_fault_of_data(error):
                    raise
        raise Unsettled

    def _parquet(self, file: DataFile) -> None:
        from .parquet import ParquetGlance

        try:
            shard = ParquetGlance(file)
        except RationSpent:
            return  # text has few columns, and so a small footer
        if shard.has_row_per_point:
            return
        readers = self._readers(shard.columns)
        if any(map(shard.is_evident, readers)):
            return
        try:
            self._judge(shard.samples(readers))
        except RationSpent:
            if not any(map(shard.is_likely, readers)):
                raise

    def _readers(self, columns: Mapping[str, Column]) -> list[Reader]:
        declared = declared_columns(self.around.card.get("features"))
        columns = {**columns, **{name: c for name, c in declared if name in columns}}
        return find_readers(Fields(columns), self.options, self.source)

    def _judge(self, trials: Iterable[tuple[list[Reader], Sequence[Row]]]) -> None:
        """Return as soon as one of the readers fits its rows."""
        refusals = []
        for readers, rows in trials:
            probe = probe_of(iter(rows), readers, self.pictures)[0]
            # A column that is empty at the start may be filled further on.
            if len(probe.rows) == 1 < len(rows) and any(map(_is_likely, readers)):
                return
            try:
                choose_reader(readers, probe, self.source)
                return
            except InputError as error:
                if not is_fault_of_data(error):
                    raise
                refusals.append(error)
        raise min(refusals, key=lambda error: isinstance(error, NothingToReadError))


def _is_likely(reader: Reader) -> bool:
    """Whether its name makes it worth a download to see the values."""
    return reader.rank < GENERIC or (reader.field.kind != "text" and reader.rank == GENERIC)
