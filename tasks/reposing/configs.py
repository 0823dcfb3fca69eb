"""The configs to copy, each with its splits open and a plan for its columns."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from ...symmetry.errors import InputError
from ..loading.errors import NoRowsError, NothingToReadError, listed
from ..loading.options import ALL, names_in
from ..loading.peek import refuse_text
from ..loading.sources.converted import is_partial
from ..loading.sources.layout import Layout
from ..loading.sources.listing import Listing
from ..loading.tables.opening import OpenSplit, open_split, splits_within
from ..loading.tables.table import Request, size_text
from ..runtime import terminal
from .order import Order
from .partners import Partners
from .planning import CopyPlan, plan_copy
from .stored import StoredSplit, stored_split

# No budget or count may thin the rows out. This is past any dataset, and fits 64 bits many times.
_EVERYTHING = Request(rows=1 << 50, seed=0, budget=1 << 56, verbatim=True)


@dataclass(frozen=True)
class OpenConfig:
    """used: the files whose contents reach the copy. dropped: what --drop found to leave out."""

    name: str
    splits: dict[str, StoredSplit]
    plan: CopyPlan
    used: set[str]
    dropped: set[str]


def open_configs(
    listing: Listing, layout: Layout, order: Order, stack: ExitStack, notes: list[str]
) -> list[OpenConfig]:
    asked = _asked(order.options.config, layout.configs)
    names = list(dict.fromkeys(map(layout.config_named, asked))) or layout.configs
    _check_download(listing, layout, names, order)
    found, refusals = [], []
    for name in names:
        try:
            found.append(_open_config(listing, layout, name, order, stack, notes))
        except NothingToReadError as error:
            if asked or len(names) == 1:
                raise
            refusals.append(error)
            notes.append(f"The config {listed([name])} is left out, as it has nothing to pose.")
    if not found:
        raise refusals[0]
    if unknown := set(order.dropped).difference(*(config.dropped for config in found)):
        columns = listed(found[0].plan.schema.names)
        raise InputError(f"There is no column {min(unknown)!r} for --drop. Columns: {columns}.")
    return found


def _asked(given: str | tuple[str, ...] | None, known: list[str]) -> tuple[str, ...]:
    """Nothing, if that means all."""
    return () if ALL in names_in(given) and ALL not in known else names_in(given)


def _named_splits(layout: Layout, config: str, order: Order) -> list[str]:
    asked = _asked(order.options.split, list(layout.splits(config)))
    return list(dict.fromkeys(layout.split_named(config, name) for name in asked))


def _check_download(listing: Listing, layout: Layout, configs: list[str], order: Order) -> None:
    if order.budget is None or listing.location != "hub":
        return
    paths: set[str] = set()
    for config in configs:
        for split in _named_splits(layout, config, order) or layout.splits(config):
            files = layout.files(config, split)
            paths.update(files.all_read(), layout.named_files(files))
    if (size := sum(listing.files[path].size for path in paths)) > order.budget:
        raise InputError(
            f"The copy needs all {size_text(size)} of {listing.source}, past --max-download "
            f"{size_text(order.budget)}; raise that, or copy less with --config and --split."
        )


def _open_config(
    listing: Listing, layout: Layout, config: str, order: Order, stack: ExitStack, notes: list[str]
) -> OpenConfig:
    names = _named_splits(layout, config, order)
    refuse_text(listing, layout, config, [*names, *layout.splits(config)][0], order.options)
    if not names and layout.may_hold_splits(config):
        names = splits_within(listing, layout, config, _EVERYTHING)
    splits: dict[str, StoredSplit] = {}
    used, dropped = set[str](), set[str]()
    for name in names or layout.splits(config):
        with terminal.progress(f"Reading {listed([config])} {listed([name])}") as progress:
            opened = stack.enter_context(open_split(listing, layout, config, name, _EVERYTHING))
            _check_whole(opened)
            partners = Partners(opened, order.dropped)
            try:
                split = stored_split(opened, _EVERYTHING, partners, progress)
            except NoRowsError:
                split = None
        opened.other_splits()  # refuses a split that the files turned out not to have
        used |= opened.files.all_read() | partners.paths()
        dropped |= partners.dropped
        if split and split.count:
            splits[name] = split
            notes += [note for note in _losses(split) if note not in notes]
        else:
            notes.append(f"The split {listed([name])} is left out, as it has no rows.")
    if not splits:
        raise NoRowsError(f"{listing.source} holds no rows; check that it was written out in full.")
    plan = plan_copy(list(splits.values()), order, listing.source, len(layout.configs) == 1)
    return OpenConfig(config, splits, plan, used, dropped | plan.dropped)


def _check_whole(opened: OpenSplit) -> None:
    if opened.files.missing:
        raise InputError(
            f"The dataset lists {listed(opened.files.missing, 5)}, but lacks it, so a copy would "
            "lack rows; download it again."
        )
    if is_partial(opened.files.paths):
        raise InputError(
            "The Hub's Parquet branch holds only the first 5 GB of a split, so a copy would lack "
            "rows; leave out --revision."
        )


def _losses(split: StoredSplit) -> Iterator[str]:
    form = split.opened.files.format
    if lost := listed(filter(None, [form.loses, *sorted(split.opened.around.unread)]), 8):
        yield f"The copy lacks what is not read of {form.name} files: {lost}."
    if split.unreadable:
        yield (
            f"{len(split.unreadable):,} row(s) could not be read, and are empty in the copy; "
            f"{split.unreadable[0]}."
        )
    for caveat in split.opened.caveats:
        if caveat.code in ("links_not_followed", "card_option_ignored", "splits_pooled"):
            yield caveat.message
