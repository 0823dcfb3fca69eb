"""From a source to a Sample: `resolve` says what to audit, and `load` reads it."""

from collections.abc import Callable, Collection

from .errors import NoRowsError
from .options import DataOptions, parse_size
from .target import Loaded, Target

__all__ = [
    "DataOptions",
    "Loaded",
    "NoRowsError",
    "Target",
    "check_geometry",
    "load",
    "parse_size",
    "resolve",
]


def resolve(source: str, options: DataOptions, *, thrifty: bool = False) -> list[Target]:
    """Pin a Hub id or URL, a folder or a file to one target per split that is to be audited.

    `thrifty` gives up once 1 MB of the configs' data has shown no geometry.
    """
    from .resolving import resolve_source

    return resolve_source(source, options, thrifty)


def check_geometry(target: Target, options: DataOptions) -> None:
    """Raise InputError unless 1 MB of the data, or its format, shows that it may have geometry."""
    from .resolving import check_target

    check_target(target, options)


def load(
    target: Target,
    options: DataOptions,
    progress: Callable[[float], None] | None = None,
    *,
    without: Collection[int] = (),
    after_first: bool = False,
) -> Loaded:
    """Draw a seeded sample of the target's rows.

    Pass the `row_numbers` of an earlier sample as `without` to draw only fresh rows; NoRowsError
    says that there are none. With `after_first`, that earlier sample is read again and comes first,
    so that units can be found across the two.
    """
    from .loader import load_target

    exclusions = [(), without] if after_first else [without]
    return load_target(target, options, progress or (lambda fraction: None), exclusions)
