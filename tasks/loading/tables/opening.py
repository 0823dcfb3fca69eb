"""A split's files as a table, with all that a user should know of how they were chosen."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace

from ....symmetry.results import Caveat
from ..containers.files import DataFile, LocalFile
from ..errors import NothingToReadError, listed
from ..formats import IMAGE, NUMPY, PARQUET, format_of
from ..formats.piece import MANY, InnerSplits, Piece, SplitContext
from ..sources.card import declared_columns
from ..sources.layout import Layout
from ..sources.listing import Listing
from ..sources.quantities import quantity_of
from ..sources.split_files import SplitFiles, is_sidecar, pictures_among
from .file_table import FileTable
from .folders import describe_files
from .table import Request, Table
from .unpacking import Unpacked, unpack

_NOT_FOLLOWED = ("filters", "columns", "usecols", "nrows", "decimal", "comment")


class OpenSplit:
    """pictures: those that a row may name, for which `spare` bytes of the budget are left."""

    def __init__(self, found: Unpacked, budget: int) -> None:
        files, known = found.files, found.around.files
        # A folder that a link within the dataset leads to is listed under both names.
        once = {
            known[p].location if type(known[p]) is LocalFile else p: p for p in files.paths[::-1]
        }
        # A table that may be about anything is not worth most of the budget.
        tables = [p for p in files.sidecars if is_sidecar(p) or known[p].size < budget / 4]
        files = replace(files, paths=[*once.values()][::-1], sidecars=tables)
        self.around = around = replace(found.around, many=len(files.paths) >= MANY)
        self.files, self._describe, caveats = describe_files(files, around)
        self.caveats, self._blocks = (
            found.caveats + caveats + _file_caveats(self.files),
            found.blocks,
        )
        self._pieces = [self._piece(known[path]) for path in self.files.paths]
        self.pictures = pictures_among(known)
        named = self.pictures if files.format.holds == "table" else ()
        self._budget = budget - min(
            sum(known[path].size for path in (*tables, *named)), budget // 2
        )
        self.spare = budget - min(sum(piece.size for piece in self._pieces), self._budget)

    def table(self, request: Request) -> Table:
        form, pieces, request = (
            self.files.format,
            self._pieces,
            replace(request, budget=self._budget),
        )
        declared = dict(declared_columns(self.around.card.get("features")))
        if form is PARQUET:
            from ..formats.arrow import has_row_per_point
            from .parquet import ParquetTable

            shards = {piece.file.path: piece.file for piece in pieces}
            table = ParquetTable([*shards.values()], request, declared)
            if not has_row_per_point(table.columns):
                return table
            form, fit = replace(form, access="head"), sum(p.size for p in pieces) <= request.budget
            # `datasets` cuts its shards anywhere, even within a structure.
            if fit and all("-of-" in path for path in shards):
                pieces = [replace(pieces[0], mates=shards)]
        return FileTable(pieces, form, self._describe, request, declared, self._blocks)

    def other_splits(self) -> list[str]:
        """Known once a table is open. Refuses a wanted split that was not in the files."""
        splits = self.around.splits
        chosen = splits.chosen or (splits.choose(["train"]) if splits.required else None)
        return [name for name in splits.found if name != chosen]

    def _piece(self, file: DataFile) -> Piece:
        mates = {
            name: self.around.files[p] for name, p in self.files.mates.get(file.path, {}).items()
        }
        return Piece(file, self.around, mates, file.size if file.missing else None)


def open_split(
    listing: Listing, layout: Layout, config: str, split: str, request: Request
) -> AbstractContextManager[OpenSplit]:
    splits = InnerSplits(split, required=split not in layout.splits(config))
    return _opened(listing, layout, config, splits, request)


def splits_within(listing: Listing, layout: Layout, config: str, request: Request) -> list[str]:
    """Those that show once the files are open."""
    splits = InnerSplits(exploring=True)
    with _opened(listing, layout, config, splits, request) as opened:
        opened.table(request)
    return list(splits.found) or [splits.wanted]


@contextmanager
def _opened(
    listing: Listing, layout: Layout, config: str, splits: InnerSplits, request: Request
) -> Iterator[OpenSplit]:
    card, files = layout.entry(config), layout.files(config, splits.wanted)
    around = SplitContext(listing.scratch, listing.files, card, splits, verbatim=request.verbatim)
    with ExitStack() as stack:
        found = unpack(files, around, request, stack)
        if listing.links:
            found.caveats.append(Caveat("links_not_followed", listing.about_links()))
        if options := listed(name for name in _NOT_FOLLOWED if card.get(name)):
            message = f"The card's {options} is not applied; all that the files hold was read."
            found.caveats.append(Caveat("card_option_ignored", message))
        opened = OpenSplit(found, request.budget)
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


def _file_caveats(files: SplitFiles) -> list[Caveat]:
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
    if files.missing:
        message = f"The dataset lists {listed(files.missing, 5)}, but lacks it; download it again."
        caveats.append(Caveat("files_missing", message))
    return caveats + [Caveat("files_ignored", _about_ignored(files))] * bool(files.ignored)
