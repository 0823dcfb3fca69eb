"""The table of the kinds of data. Imports nothing heavy; a kind's `rows` load on first use."""

from ..errors import InputError
from .base import Kind
from .clouds import CLOUDS
from .images import IMAGES
from .orders import ORDERS
from .vectors import VECTORS
from .volumes import VOLUMES

# Data is tested as the first kind that takes it, unless the group that is asked for says otherwise.
KINDS = [CLOUDS, VECTORS, IMAGES, ORDERS, VOLUMES]


def group_names() -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for kind in KINDS for name in kind.groups))


def scorers() -> dict[str, str]:
    return {name: use for kind in KINDS for name, use in kind.scorers.items()}


def kinds_taking(data: str) -> list[Kind]:
    return [kind for kind in KINDS if data in kind.nouns]


def choose_group(data: str, asked: str | None) -> tuple[Kind, str]:
    """The group that was asked for, or else the natural one, and the kind that has it."""
    kinds = kinds_taking(data)
    fitting = {name: kind for kind in kinds for name in kind.groups}
    name = next(iter(fitting)) if asked is None else asked
    if name not in fitting:
        raise InputError(
            f"The group {name} does not act on {data} data. "
            f"{kinds[0].nouns[data].remark}Choose from: {', '.join(fitting)}."
        )
    return fitting[name], name


def kind_of(data: str, group: str) -> Kind:
    """The kind that has the words for a stored result, even for one of a later release."""
    with_group = [kind for kind in KINDS if group in kind.groups]
    with_data = [kind for kind in with_group or KINDS if data in kind.nouns]
    return [*with_data, *with_group, Kind(name=data, package="", nouns={}, groups={})][0]
