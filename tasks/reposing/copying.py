"""From a source to a finished folder. All that can be refused is, before anything is written."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ...symmetry.errors import InputError
from ..loading.errors import listed
from ..loading.formats import format_of
from ..loading.resolving import read_source
from ..loading.sources.layout import DEFAULT_CONFIG, Layout
from ..loading.sources.listing import Listing, list_files
from ..loading.sources.split_files import is_visible
from ..runtime import terminal
from ..runtime.names import inline
from .card import CARD, card_of, legal_files, original_text
from .configs import OpenConfig, open_configs
from .destination import Draft, check_destination, drafting
from .order import Order
from .outcome import CopiedConfig, CopiedSplit, Copy
from .posing import SplitPosing
from .shards import write_shards


def write_copy(order: Order, out: Path) -> Copy:
    address, options = read_source(order.source, order.options)
    order, out = replace(order, options=options), check_destination(out, address)
    notes: list[str] = []
    files: dict[str, Path] = {}
    with ExitStack() as stack:
        listing = stack.enter_context(list_files(address))
        layout, original = Layout(listing), original_text(listing)
        configs = open_configs(listing, layout, order, stack, notes)
        draft = stack.enter_context(drafting(out))
        copied = [
            _write_config(config, folder, layout, draft, files, notes)
            for config, folder in zip(configs, _safe_names(_folders(configs)), strict=True)
        ]
        if order.dropped:
            notes.append(f"Left out on request: {listed(order.dropped)}.")
        if not (options.config or options.split):
            notes += _files_left(listing, configs)
        name = listing.source if listing.location == "hub" else inline(Path(listing.source).name)
        command = order.command(name, listing.revision)
        copy = Copy(name, listing.revision, options.seed, command, copied, notes)
        for legal in legal_files(listing):
            files[legal.path] = Path(shutil.copyfile(legal.fetch(), draft.new_file()))
        files[CARD] = draft.new_file()
        files[CARD].write_text(card_of(copy, listing, original), "utf-8", "backslashreplace")
        draft.finish(files, out)
    return copy


def _folders(configs: list[OpenConfig]) -> list[str]:
    return ["data" if len(configs) == 1 else config.name for config in configs]


def _safe_names(names: Iterable[str]) -> list[str]:
    """No name in a dataset decides where we write. `datasets` takes these as names of splits."""
    found: list[str] = []
    for name in names:
        safe = re.sub(r"\W+", "_", name)[:60].strip("_") or "data"
        while safe.lower() in map(str.lower, found):
            safe += "_"
        found.append(safe)
    return found


def _write_config(
    config: OpenConfig,
    folder: str,
    layout: Layout,
    draft: Draft,
    files: dict[str, Path],
    notes: list[str],
) -> CopiedConfig:
    plan, splits, digest = config.plan, [], hashlib.sha256()
    for (name, split), safe in zip(config.splits.items(), _safe_names(config.splits), strict=True):
        title = f"{listed([config.name])} {listed([name])}"
        posing = SplitPosing(plan, split, (config.name, name))
        with terminal.progress(f"Posing the {split.count:,} rows of {title}") as progress:
            shards = write_shards(posing.batches(progress), draft)
        if posing.done != split.count:
            raise InputError(f"The data of {title} changed while it was copied; run this again.")
        for number, shard in enumerate(shards):
            files[f"{folder}/{safe}-{number:05}-of-{len(shards):05}.parquet"] = shard
            with shard.open("rb") as written:
                digest.update(hashlib.file_digest(written, "sha256").digest())
        name = name if re.fullmatch(r"\w+(\.\w+)*", name) else safe
        splits.append(CopiedSplit(name, split.count, f"{folder}/{safe}-*.parquet"))
        notes += (f"{title}: {note}" for note in posing.notes())
    notes += [note for note in plan.group.notes() if note not in notes]
    # --config also takes a path or a pattern, which `datasets` allows as no name.
    name = config.name if config.name in layout.configs else folder
    name = DEFAULT_CONFIG if name != config.name and folder == "data" else name
    is_default = bool(layout.entry(config.name).get("default"))
    return CopiedConfig(
        name,
        is_default,
        splits,
        plan.group.name,
        plan.changed,
        plan.output.pose.name,
        plan.group.to_restore,
        digest.hexdigest()[:16],
    )


def _files_left(listing: Listing, configs: list[OpenConfig]) -> Iterator[str]:
    splits = [split for config in configs for split in config.splits.values()]
    used = {CARD, *(file.path for file in legal_files(listing))}
    used.update(*(config.used for config in configs), *(c.plan.media.used for c in configs))
    left = [
        path
        for path in sorted({path for split in splits for path in split.opened.around.files} - used)
        if is_visible(path) and not ((form := format_of(path)) and form.holds == "files")
    ]
    if left:
        yield f"{len(left):,} file(s) of the original are not in the copy: {listed(left, 4)}."
