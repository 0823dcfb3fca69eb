"""A split's files as a table, in the way that suits their format."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..errors import listed, reading
from ..files import DataFile, ZipMember
from ..formats import PARQUET, ZIP
from ..sources.listing import Listing
from ..sources.split_files import SplitFiles, is_data, main_format
from ..sources.splits import implied_splits
from .table import Request, Table, over_budget


@contextmanager
def open_table(
    listing: Listing, split: SplitFiles, request: Request
) -> Iterator[tuple[Table, list[Caveat]]]:
    with ExitStack() as stack:
        known, ignored = listing.files, split.ignored
        if split.format == ZIP:
            members = _members([known[path] for path in split.paths], listing, request, stack)
            data = {path: file for path, file in members.items() if is_data(path)}
            splits = implied_splits(data)
            train = splits.get("train", list(data))
            ignored = ignored + sorted(data.keys() - set(train))
            inner = main_format({path: data[path] for path in train})
            if inner is None or inner.format == ZIP:
                raise InputError(
                    f"{listed(split.paths, 3)} holds no data file that can be read; "
                    f"it holds {listed(members, 5) or 'nothing'}."
                )
            known, split, ignored = members, inner, ignored + inner.ignored
        caveats = []
        if ignored:
            message = (
                f"{len(split.paths):,} {split.format.name} file(s) were read, but not "
                f"{listed(ignored, 5)}. Audit another file or folder with --config PATH."
            )
            caveats.append(Caveat("files_ignored", message))
        files = [known[path] for path in split.paths]
        if split.format == PARQUET:
            from .parquet import ParquetTable

            yield ParquetTable(files, request), caveats
        else:
            from .file_table import FileTable

            sidecars = [known[path] for path in split.sidecars]
            yield FileTable(files, split.format, sidecars, request), caveats


def _members(
    archives: list[DataFile], listing: Listing, request: Request, stack: ExitStack
) -> dict[str, DataFile]:
    if archives[0].remote and (cost := sum(file.size for file in archives)) > request.budget:
        raise over_budget(listed([file.path for file in archives], 3), cost, request.budget)
    members: dict[str, DataFile] = {}
    for file in archives:
        with reading(file, ZIP.name):
            archive = stack.enter_context(zipfile.ZipFile(file.fetch()))
        for member in archive.infolist():
            if not member.is_dir():
                path = f"{file.path}/{member.filename}"
                members[path] = ZipMember(path, member.file_size, archive, member, listing.scratch)
    return dict(sorted(members.items()))
