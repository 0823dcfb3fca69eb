"""A split's files, taken out of any archives and opened as a table."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..containers.archives import list_tar, list_zip
from ..containers.compression import is_compressed, unpacked
from ..containers.files import DataFile, ahead
from ..errors import NothingToReadError, listed, reading
from ..formats import IMAGE, NUMPY, PARQUET, TAR, Format, format_of
from ..formats.piece import MANY, InnerSplits, Piece, SplitContext
from ..sources.card import declared_columns
from ..sources.layout import Layout, nothing_readable
from ..sources.listing import Listing
from ..sources.quantities import quantity_of
from ..sources.split_files import SplitFiles, is_visible, main_format
from ..sources.splits import implied_splits
from .file_table import FileTable
from .folders import Describe, describe_files
from .pieces import plan_pieces
from .table import Request, Table, over_budget

# A zip of shards that are tars is common; anything deeper is a trap.
_MOST_NESTING = 3
_NOT_FOLLOWED = ("filters", "columns", "usecols", "nrows", "decimal", "comment")


@dataclass
class OpenSplit:
    """partial: only some archives, or their heads, are within the budget."""

    files: SplitFiles
    around: SplitContext
    caveats: list[Caveat] = field(default_factory=list)
    partial: bool = False
    archives: dict[str, int] = field(default_factory=dict)  # the number of each member's
    pieces: list[Piece] = field(default_factory=list)
    describe: Describe = dict
    names_files: bool = False

    def table(self, request: Request) -> Table:
        form, pieces = self.files.format, self.pieces
        files = [piece.file for piece in pieces]
        if self.names_files:
            request = replace(request, budget=request.budget // 2)
        declared = dict(declared_columns(self.around.card.get("features")))
        if form is PARQUET:
            from ..formats.arrow import has_row_per_point
            from .parquet import ParquetTable

            table = ParquetTable(files, request, declared)
            if not has_row_per_point(table.columns):
                return table
            form = replace(form, access="head")
            # `datasets` cuts its shards anywhere, even within a structure.
            if (
                all("-of-" in f.path for f in files)
                and sum(f.size for f in files) <= request.budget
            ):
                pieces = [replace(pieces[0], mates={file.path: file for file in files})]
        return FileTable(
            pieces,
            form,
            self.describe,
            request,
            declared,
            self.archives if self.partial else None,
        )

    def cost(self, budget: int) -> int:
        """A table whose rows may name pictures leaves them half of the budget."""
        return min(sum(piece.size for piece in self.pieces), budget // 2)

    def pictures(self) -> dict[str, DataFile]:
        files = self.around.files.items()
        return {path: file for path, file in files if format_of(path) is IMAGE and is_visible(path)}

    def other_splits(self) -> list[str]:
        return [name for name in self.around.splits.found if name != self.around.splits.chosen]

    def all_caveats(self) -> list[Caveat]:
        """Complete once the table is open, as the splits within files show only then."""
        splits, files, caveats = self.around.splits, self.files, list(self.caveats)
        if splits.required and splits.chosen is None:
            splits.choose(["train"])
        return caveats + [Caveat("files_ignored", _about_ignored(files))] * bool(files.ignored)


@contextmanager
def open_split(
    listing: Listing,
    layout: Layout,
    config: str,
    split: str,
    request: Request,
    most_files: int | None = None,
) -> Iterator[OpenSplit]:
    card, splits = layout.entry(config), InnerSplits(split, split not in layout.splits(config))
    files = layout.files(config, split)
    files = replace(files, paths=files.paths[:most_files])
    opened = OpenSplit(files, SplitContext(listing.scratch, listing.files, card, splits))
    opened.names_files = files.format.holds == "table" and bool(layout.named_files(files))
    if listing.links:
        opened.caveats.append(Caveat("links_not_followed", listing.about_links()))
    if options := [name for name in _NOT_FOLLOWED if card.get(name)]:
        message = f"The card's {listed(options)} is not applied; all that the files hold was read."
        opened.caveats.append(Caveat("card_option_ignored", message))
    with ExitStack() as stack:
        for _ in range(_MOST_NESTING):
            if opened.files.format.holds == "files":
                _unpack(opened, request, stack)
        if opened.files.format.holds == "files":
            raise InputError(f"{opened.files.paths[0]} lies too deep in archives; unpack it first.")
        _gather(opened, request)
        try:
            yield opened
        except NothingToReadError as error:
            if not opened.files.ignored:
                raise
            raise NothingToReadError(f"{error} {_about_ignored(opened.files)}") from error


def _about_ignored(files: SplitFiles) -> str:
    return (
        f"{len(files.paths):,} {files.format.name} file(s) were read, but not "
        f"{listed(files.ignored, 5)}. Audit others with --config PATH, or a pattern like '*.png'."
    )


def _unpack(opened: OpenSplit, request: Request, stack: ExitStack) -> None:
    outer, around = opened.files, opened.around
    archives = _within_budget(opened, outer.format, request)

    def members(piece: Piece) -> list[DataFile]:
        with reading(piece.file, outer.format.name):
            if outer.format is TAR:
                return list_tar(piece.file, piece.stop, around.scratch)
            return list_zip(unpacked(piece.file, around.scratch), around.scratch, stack)

    files, names = {}, {}
    threads = 8 if archives[0].file.remote else 1
    for number, found in enumerate(ahead(members, archives, threads)):
        for member in sorted(found, key=lambda member: member.path):
            files[member.path], opened.archives[member.path] = member, number
            names[member.path] = member.path.removeprefix(f"{archives[number].file.path}/")
    inner = main_format({path: file for path, file in files.items() if is_visible(names[path])})
    if inner is None and opened.partial:
        raise over_budget(
            outer.paths[0], sum(around.files[p].size for p in outer.paths), request.budget
        )
    if inner is None:
        raise nothing_readable(listed(outer.paths, 3), list(names.values()))
    if splits := implied_splits(inner, names):
        inner = splits[chosen := around.splits.choose(splits) or ""]
        message = (
            f"The names within {listed(outer.paths, 3)} give the splits {listed(splits)}, and "
            f"{chosen} was read. Choose another with --split."
        )
        opened.caveats += [Caveat("inner_splits", message)] * (len(splits) > 1)
    sidecars, ignored = inner.sidecars + outer.sidecars, inner.ignored + outer.ignored
    opened.files = replace(inner, sidecars=sidecars, ignored=ignored)
    opened.around = replace(around, files={**around.files, **files})


def _within_budget(opened: OpenSplit, form: Format, request: Request) -> list[Piece]:
    """Files that are of use only once they are unpacked."""
    pieces = [Piece(opened.around.files[path], opened.around) for path in opened.files.paths]
    cost = sum(piece.size for piece in pieces)
    if form is not TAR:
        if pieces[0].file.remote and cost > request.budget:
            raise over_budget(listed(opened.files.paths, 3), cost, request.budget)
        return pieces
    plan = plan_pieces(pieces, form, request, partial(_rows_in_tar, opened))
    opened.partial |= plan.extent != "all"
    opened.caveats += plan.caveats(form, request)
    return list(plan.pieces.values())


def _rows_in_tar(opened: OpenSplit, piece: Piece) -> int:
    with reading(piece.file, TAR.name):
        members = list_tar(piece.file, None, opened.around.scratch)
    found = main_format({member.path: member for member in members})
    return len(found.paths) if found else 0


def _gather(opened: OpenSplit, request: Request) -> None:
    files, known = opened.files, opened.around.files
    if files.format is PARQUET and any(map(is_compressed, files.paths)):
        known = dict(known)
        for piece in _within_budget(opened, PARQUET, request):
            with reading(piece.file, PARQUET.name):
                known[piece.file.path] = unpacked(piece.file, opened.around.scratch)
    opened.around = around = replace(opened.around, files=known, many=len(files.paths) >= MANY)
    opened.files, opened.describe, caveats = describe_files(files, around)
    opened.caveats += caveats + _mate_caveats(opened.files)
    for path in opened.files.paths:
        mates = {name: known[mate] for name, mate in files.mates.get(path, {}).items()}
        opened.pieces.append(
            Piece(known[path], around, mates, known[path].size * known[path].cut or None)
        )


def _mate_caveats(files: SplitFiles) -> list[Caveat]:
    first, caveats = files.paths[0], []
    mates = {name: path for name, path in files.mates.get(first, {}).items() if path != first}
    if pictures := [name for name, path in mates.items() if format_of(path) is IMAGE]:
        message = (
            f"Each row has several pictures, and those like {first} were read. "
            f"Choose another with --column image={listed(pictures[:1])}."
        )
        caveats.append(Caveat("one_picture", message))
    arrays = [name for name, path in mates.items() if format_of(path) is NUMPY is files.format]
    if unknown := [mates[name] for name in arrays if not quantity_of(name).name]:
        message = (
            f"{listed(unknown, 4)} were read as further columns of {first}, and not as further "
            "rows. Read one of them alone with --config PATH."
        )
        caveats.append(Caveat("files_joined", message))
    return caveats
