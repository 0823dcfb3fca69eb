"""A quick look at whether a config holds geometry at all."""

from .columns.candidates import GENERIC
from .columns.probe import probe_of
from .columns.selection import needed_columns
from .options import DataOptions
from .readers import choose_reader, find_readers
from .records.fields import Fields
from .sources.layout import Layout
from .sources.listing import Listing
from .tables.opening import open_split
from .tables.table import Request

_PEEK_BYTES = 16 << 20
_PEEK_ROWS = 16


def check_geometry(
    listing: Listing, layout: Layout, config: str, split: str, options: DataOptions
) -> None:
    """Raise InputError if it has none. Mostly one Parquet footer tells."""
    form = layout.files(config, split).format
    if form.access in ("whole", "single"):
        return
    budget = (
        options.max_download if form.access == "any" else min(options.max_download, _PEEK_BYTES)
    )
    request = Request(_PEEK_ROWS, 0, budget)
    with open_split(listing, layout, config, split, request, most_files=1) as opened:
        table = opened.table(request)
        readers = find_readers(Fields(table.columns), options, listing.source)
        if not any(reader.rank < GENERIC and reader.field.kind != "text" for reader in readers):
            rows = table.draw(needed_columns(readers), ()).rows
            choose_reader(readers, probe_of(rows, readers, opened.pictures)[0], listing.source)
