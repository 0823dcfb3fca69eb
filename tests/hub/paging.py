"""Listings, one page at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from .wire import Json, Reply, Request, json_reply

if TYPE_CHECKING:
    from .stub import HubStub


def page(hub: HubStub, request: Request, items: list[Json]) -> Reply:
    start = int(request.arg("cursor", "0"))
    stop = start + min(hub.page_size, max(1, int(request.arg("limit", "1000"))))
    following = urlencode({**request.query, "cursor": stop}, doseq=True)
    link = f'<{hub.url}{request.path}?{following}>; rel="next"'
    return json_reply(items[start:stop], headers={"Link": link} if stop < len(items) else {})
