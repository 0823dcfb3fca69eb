"""Putting a report on its dataset's card, in a local folder or on the Hub."""

from .outcome import Published
from .policy import may_publish_to, own_namespaces, screen, tests_to_confirm, withheld_reason
from .publisher import check_can_publish, off_main, preview_card, publish

__all__ = [
    "Published",
    "check_can_publish",
    "may_publish_to",
    "off_main",
    "own_namespaces",
    "preview_card",
    "publish",
    "screen",
    "tests_to_confirm",
    "withheld_reason",
]
