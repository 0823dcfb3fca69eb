"""From what the user typed to pinned targets."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from .choosing import Chooser
from .options import DataOptions
from .sources.address import Address, parse_source
from .sources.fingerprint import fingerprint
from .sources.layout import Layout
from .sources.listing import list_files
from .target import Target

# Every entry of a card holds these names, and some datasets have thousands of configs.
_MOST_OTHERS = 50


def read_source(source: str, options: DataOptions) -> tuple[Address, DataOptions]:
    """A link may name a revision, config and split too. The options win over it."""
    address = parse_source(source)
    address = replace(address, revision=options.revision or address.revision)
    options = replace(
        options, config=options.config or address.config, split=options.split or address.split
    )
    return address, options


def resolve_source(source: str, options: DataOptions, thrifty: bool) -> list[Target]:
    address, options = read_source(source, options)
    with list_files(address) as listing:
        layout = Layout(listing)
        return [
            Target(
                listing.source,
                listing.location,
                config,
                split,
                listing.revision,
                fingerprint(listing, layout, config, split),
                _others(layout.configs, config),
                # A split within the files learns of the others as it is read.
                _others(layout.splits(config), split) if split in layout.splits(config) else (),
                hashlib.sha256(ascii(layout.entry(config)).encode()).hexdigest(),
            )
            for config, split in Chooser(listing, layout, options, thrifty).chosen()
        ]


def check_target(target: Target, options: DataOptions) -> None:
    from .peek import require_geometry

    with list_files(Address(target.source, target.location, target.revision)) as listing:
        require_geometry(listing, Layout(listing), target.config, target.split, options)


def _others(names: Iterable[str], own: str) -> tuple[str, ...]:
    return tuple(name for name in names if name != own)[:_MOST_OTHERS]
