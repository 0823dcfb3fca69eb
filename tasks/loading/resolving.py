"""From what the user typed to pinned targets."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import replace

from ...symmetry.errors import InputError
from .errors import listed
from .limits import MAX_CONFIGS
from .options import DataOptions
from .sources.address import parse_source
from .sources.fingerprint import fingerprint
from .sources.layout import Layout
from .sources.listing import Listing, list_files
from .target import Target

_log = logging.getLogger(__name__)
# Every entry of a card holds these names, and some datasets have thousands of configs.
_MOST_OTHERS = 50


def resolve_source(source: str, options: DataOptions) -> list[Target]:
    address = parse_source(source)
    address = replace(address, revision=options.revision or address.revision)
    options = replace(
        options, config=options.config or address.config, split=options.split or address.split
    )
    with list_files(address) as listing:
        layout = Layout(listing)
        config = layout.config_named(options.config) if options.config else layout.default_config()
        if config is None:
            chosen = _configs_with_geometry(listing, layout, options)
        else:
            chosen = [(config, layout.split_named(config, options.split))]
        return [
            Target(
                listing.source,
                listing.location,
                config,
                split,
                listing.revision,
                fingerprint(listing, layout, config, split),
                _others(layout.configs, config),
                _others(layout.splits(config), split),
                hashlib.sha256(ascii(layout.entry(config)).encode()).hexdigest(),
            )
            for config, split in chosen
        ]


def _others(names: Iterable[str], own: str) -> tuple[str, ...]:
    return tuple(name for name in names if name != own)[:_MOST_OTHERS]


def _configs_with_geometry(
    listing: Listing, layout: Layout, options: DataOptions
) -> list[tuple[str, str]]:
    from .peek import check_geometry

    chosen: list[tuple[str, str]] = []
    refusals: list[InputError] = []
    for number, config in enumerate(layout.configs):
        if len(chosen) == MAX_CONFIGS or number == 4 * MAX_CONFIGS:
            rest = listed(layout.configs[number:], 10)
            _log.warning("Left out of %s; name each with --config: %s.", listing.source, rest)
            break
        try:
            split = layout.split_named(config, options.split)
            check_geometry(listing, layout, config, split, options)
            chosen.append((config, split))
        except InputError as error:
            if type(error.__cause__).__module__.startswith("huggingface_hub"):
                raise
            _log.info("Leaving out config %r: %s", config, error)
            refusals.append(error)
    if not chosen:
        raise InputError(
            f"No config of {listing.source} can be audited ({listed(layout.configs, 10)}). "
            f"In the first: {refusals[0]}"
        )
    return chosen
