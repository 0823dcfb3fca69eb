"""Open the files of a target as tables, and read its sample from them."""

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace

from ...symmetry.errors import InputError
from ...symmetry.results import Caveat
from .assembling import Whereabouts, read_sample
from .columns.reader import Reader
from .options import DataOptions
from .peek import refuse_text
from .sources.address import Address
from .sources.converted import is_partial
from .sources.fingerprint import fingerprint
from .sources.layout import Layout
from .sources.listing import list_files
from .tables.opening import open_split
from .tables.table import Request
from .target import Loaded, Target

_PARTIAL = Caveat(
    "partial_split",
    "The Hub's Parquet copy holds only the first 5 GB of this split, and the sample is from those. "
    "If the rows are sorted, it does not represent them all.",
)


def load_target(
    target: Target,
    options: DataOptions,
    progress: Callable[[float], None],
    exclusions: Sequence[Collection[int]] = ((),),
    adapted: Callable[[Reader], Reader] | None = None,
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
        place = Whereabouts(
            listing.source,
            opened.files.format.name,
            opened.files.paths,
            opened.other_splits,
            opened.pictures,
            opened.spare,
            is_remote=listing.location == "hub",
        )
        loaded = read_sample(tables, place, options, progress, adapted)
    if arrow := sys.modules.get("pyarrow"):  # it would keep the memory of every batch for itself
        arrow.default_memory_pool().release_unused()
    progress(1.0)
    if is_partial(opened.files.paths):
        loaded = replace(loaded, rows_total=None, warnings=[_PARTIAL, *loaded.warnings])
    return replace(loaded, warnings=opened.caveats + loaded.warnings)
