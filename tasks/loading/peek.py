"""A quick look at whether a config holds geometry at all."""

from dataclasses import replace

from .columns.candidates import GENERIC
from .columns.probe import probe_of
from .columns.selection import needed_columns
from .options import DataOptions
from .readers import choose_reader, find_readers
from .records.fields import Fields
from .sources.listing import Listing
from .sources.split_files import SplitFiles
from .tables.opening import open_table
from .tables.table import Request

_PEEK_BYTES = 16 << 20
_PEEK_ROWS = 16


def check_geometry(listing: Listing, split: SplitFiles, options: DataOptions) -> None:
    """Raise InputError if it has none. Mostly one Parquet footer tells."""
    if split.format.access in ("whole", "single"):
        return
    first = replace(split, paths=split.paths[:1])
    whole_group = split.format.access == "any"
    budget = options.max_download if whole_group else min(options.max_download, _PEEK_BYTES)
    with open_table(listing, first, Request(_PEEK_ROWS, 0, budget)) as (table, _):
        readers = find_readers(Fields(table.columns), options, listing.source)
        if not any(reader.rank < GENERIC and reader.field.kind != "text" for reader in readers):
            rows = table.draw(needed_columns(readers), ()).rows
            choose_reader(readers, probe_of(rows, readers, listing.files)[0], listing.source)
