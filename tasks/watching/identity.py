"""The names of a watch's memory and of its deployment, which no new setting or test may change."""

from typing import Any

from ..measuring.cache import digest
from ..settings.model import Settings

# The settings that these names were first made from, at their defaults of that time.
_FIRST_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("config", "split", "revision", "unit", "atoms", "group", "device")),
    "rows": 10_000,
    "seed": 0,
    "max_download": 2_000_000_000,
    "labels": [],
    "columns": [],
    "tests": ["global", "local", "task", "diagnose"],
    "effort": "standard",
    "origin": "centroid",
    "ordered": False,
    "protocol": "paired",
    "scorer": "default",
}


def chosen_settings(settings: Settings) -> dict[str, Any]:
    """A stored deployment spells out the defaults of its day, and those are no choice either."""
    given = settings.model_dump(exclude_defaults=True).items()
    return dict(pair for pair in given if pair not in _FIRST_DEFAULTS.items())


def deployment_id(parameters: dict[str, Any]) -> str:
    settings = _FIRST_DEFAULTS | chosen_settings(parameters["settings"])
    return digest(parameters | {"settings": settings})[:6]
